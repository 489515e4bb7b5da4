import shutil
import stat
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.x509.verification import PolicyBuilder, Store

from coapjoule_analysis.errors import InputError
from coapjoule_rig.credentials import Credentials
from rig_support import coapjoule


@pytest.mark.parametrize(("address", "depth"), [("127.0.0.1", 1), ("2001:db8::1", 4)])
def test_a_chain_verifies_for_its_address(address, depth):
    identity = Credentials().server("rsa2048", address, depth)
    leaf, *intermediates = x509.load_pem_x509_certificates(identity.chain.read_bytes())
    policy = PolicyBuilder().store(Store([x509.load_der_x509_certificate(identity.ca_der)]))
    verifier = policy.build_server_verifier(x509.IPAddress(ip_address(address)))
    assert len(verifier.verify(leaf, intermediates)) == depth + 1
    assert leaf.public_key().key_size == 2048


def test_each_user_has_their_own_keys_and_the_same_sizes(tmp_path):
    first, second = Credentials(), Credentials(tmp_path)
    chains = [c.server("rsa2048", "127.0.0.1").chain.read_bytes() for c in (first, second)]
    assert first.oscore_secret() != second.oscore_secret() == Credentials(tmp_path).oscore_secret()
    assert chains[0] != chains[1]
    assert len(chains[0]) == len(chains[1])


def test_certs_makes_private_files_and_renews_without_losing_any(tmp_path, monkeypatch):
    folder = tmp_path / "credentials"
    monkeypatch.setenv("COAPJOULE_CREDENTIALS", str(folder))
    assert str(folder / "rsa2048" / "ca.pem") in coapjoule("certs", umask=0).stdout
    for path in [folder, *folder.rglob("*")]:
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600)

    key = (folder / "rsa2048" / "ca.key").read_bytes()
    assert coapjoule("certs").returncode == 0
    assert (folder / "rsa2048" / "ca.key").read_bytes() == key
    assert coapjoule("certs", "--renew").returncode == 0
    assert (folder / "rsa2048" / "ca.key").read_bytes() != key
    assert [path.read_bytes() for path in folder.glob("retired-*/rsa2048/ca.key")] == [key]


@pytest.mark.parametrize(
    ("profile", "other"),
    [("ecdsa256", "ecdsa384"), ("static-p256", "ed25519"), ("rsa3072", "rsa2048")],
)
def test_a_key_of_another_kind_cannot_pass_for_the_profiles(tmp_path, profile, other):
    shutil.copytree(Credentials().client(other).key.parent, tmp_path / profile)
    with pytest.raises(InputError, match=r"client\.key is not the \d+-bit .*--renew"):
        Credentials(tmp_path).client(profile)


@pytest.mark.parametrize("content", [b"", b"not hex", b"00ff"])
def test_a_damaged_secret_is_named_and_left_alone(tmp_path, content):
    (tmp_path / "oscore.secret").write_bytes(content)
    with pytest.raises(InputError, match=r"oscore\.secret is missing or damaged.*--renew"):
        Credentials(tmp_path).oscore_secret()
    assert (tmp_path / "oscore.secret").read_bytes() == content
