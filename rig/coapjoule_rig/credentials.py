"""A user's own CAs, certificates, keys and secrets, each made when it is first needed."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat
from filelock import FileLock

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.files import write_whole
from coapjoule_rig import locations
from coapjoule_rig.certificates import PrivateKey, Signer, generate_key, is_of_kind, issue
from coapjoule_rig.credential_profiles import CredentialProfile, load_profiles

SECRET_BYTES = 16
PSK_IDENTITY = "board"

Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Identity:
    """One end's PEM files. A profile of raw keys has certificates too, and never sends them."""

    kind: CredentialProfile
    ca: Path
    ca_der: bytes
    chain: Path
    """Leaf first, without the CA."""
    chain_der: bytes
    key: Path
    private_key: PrivateKey = field(repr=False, compare=False)

    @property
    def key_der(self) -> bytes:
        return _private_bytes(self.private_key, Encoding.DER)

    @property
    def public_key_der(self) -> bytes:
        public = self.private_key.public_key()
        return public.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)


@dataclass(frozen=True)
class Psk:
    key: bytes = field(repr=False)
    identity: str = PSK_IDENTITY


class Credentials:
    """A file that exists is used as it is, so a user may put their own in its place."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = (folder or locations.credentials()).absolute()
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.oscore_secret_file = self.folder / "oscore.secret"
        self._lock = FileLock(self.folder / ".lock", mode=0o600)
        self._keys: dict[bytes, PrivateKey] = {}

    def oscore_secret(self) -> bytes:
        return self._secret(self.oscore_secret_file, SECRET_BYTES)

    def psk_file(self, profile: str = "psk") -> Path:
        return self.folder / profile / "psk.secret"

    def psk(self, profile: str = "psk") -> Psk:
        return Psk(self._secret(self.psk_file(profile), load_profiles()[profile].bits // 8))

    def server(self, profile: str, address: str, chain_depth: int = 1) -> Identity:
        """`chain_depth` counts the certificates that the server sends."""
        chain_name = f"server-{address.replace(':', '_')}-{chain_depth}"
        return self._identity(profile, "server", chain_name, address, chain_depth)

    def client(self, profile: str) -> Identity:
        return self._identity(profile, "client", "client", None, 1)

    def retire(self) -> Path:
        """Moves everything into a dated folder, so that new credentials are made."""
        retired = self.folder / f"retired-{datetime.now(UTC):%Y%m%dT%H%M%S%f}"
        with self._lock:
            retired.mkdir(mode=0o700)
            for path in (self.oscore_secret_file, *(self.folder / n for n in load_profiles())):
                if path.exists():
                    path.rename(retired / path.name)
        return retired

    def _identity(
        self, profile: str, end: str, chain_name: str, address: str | None, depth: int
    ) -> Identity:
        folder, kind = self.folder / profile, load_profiles()[profile]
        ca_file, chain_file = folder / "ca.pem", folder / f"{chain_name}.pem"
        key_file = folder / f"{end}.key"

        def make_chain() -> bytes:
            issuer = kind.issuer_kind
            signers = [self._signer(folder, "ca", issuer, None)]
            for level in range(1, depth):
                signers.append(self._signer(folder, f"intermediate-{level}", issuer, signers[-1]))
            key, name = self._key(key_file, kind), f"coapjoule {end}"
            uses = {"client": address is None, "static": kind.static}
            leaf = issue(name, key, signers[-1], kind.valid_days, address, None, **uses)
            links = [leaf, *(signer.certificate for signer in reversed(signers[1:]))]
            return b"".join(link.public_bytes(Encoding.PEM) for link in links)

        chain = self._obtain(chain_file, make_chain, x509.load_pem_x509_certificates)
        ca = self._obtain(ca_file, None, x509.load_pem_x509_certificate)
        key = self._obtain(key_file, None, self._parse_key)
        if not is_of_kind(key, kind):
            raise InputError(
                f"{key_file} is not the {kind.bits}-bit {kind.key} key that results would name; "
                "`coapjoule certs --renew` makes new credentials"
            )
        return Identity(
            kind,
            ca_file,
            ca.public_bytes(Encoding.DER),
            chain_file,
            b"".join(link.public_bytes(Encoding.DER) for link in chain),
            key_file,
            key,
        )

    def _secret(self, path: Path, size: int) -> bytes:
        return self._obtain(path, lambda: secrets.token_hex(size).encode() + b"\n", _parse_secret)

    def _key(self, path: Path, kind: CredentialProfile) -> PrivateKey:
        return self._obtain(
            path, lambda: _private_bytes(generate_key(kind), Encoding.PEM), self._parse_key
        )

    def _parse_key(self, content: bytes) -> PrivateKey:
        """Remembered, since checking an RSA key takes longer than a run on the virtual bench."""
        if content not in self._keys:
            key = serialization.load_pem_private_key(content, password=None)
            if not isinstance(key, PrivateKey):
                raise TypeError("not an RSA, ECDSA or Ed25519 key")
            self._keys[content] = key
        return self._keys[content]

    def _signer(
        self, folder: Path, name: str, kind: CredentialProfile, parent: Signer | None
    ) -> Signer:
        key = self._key(folder / f"{name}.key", kind)
        certificate = self._obtain(
            folder / f"{name}.pem",
            lambda: issue(f"coapjoule {name}", key, parent, kind.valid_days).public_bytes(
                Encoding.PEM
            ),
            x509.load_pem_x509_certificate,
        )
        return Signer(certificate, key)

    def _obtain(
        self, path: Path, make: Callable[[], bytes] | None, parse: Callable[[bytes], Parsed]
    ) -> Parsed:
        with self._lock:
            if make is not None and not path.exists():
                path.parent.mkdir(mode=0o700, exist_ok=True)
                write_whole(path, make(), mode=0o600)
        try:
            return parse(path.read_bytes())
        except (OSError, ValueError, TypeError, UnsupportedAlgorithm) as error:
            raise InputError(
                f"{path} is missing or damaged; `coapjoule certs --renew` makes new credentials"
            ) from error


def _parse_secret(content: bytes) -> bytes:
    secret = bytes.fromhex(content.decode())
    if len(secret) < SECRET_BYTES:
        raise ValueError("too short")
    return secret


def _private_bytes(key: PrivateKey, encoding: Encoding) -> bytes:
    return key.private_bytes(encoding, PrivateFormat.PKCS8, serialization.NoEncryption())
