"""The real client against servers that are not ours: libcoap's own, and aiocoap's."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pandas as pd
import pytest

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.marks import split_phases
from coapjoule_rig import build
from coapjoule_rig.bench import load_bench
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.external.server import ExternalServer
from coapjoule_rig.plan import load_plan
from coapjoule_rig.runner import run_campaign
from rig_support import attempt, coapjoule, make_case, make_plan, perform

PSK = b"0123456789abcdef"


def free_port_pair():
    """libcoap's server takes a port for CoAP and the next for (D)TLS, on both UDP and TCP."""
    while True:
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        try:
            for kind in (socket.SOCK_STREAM, socket.SOCK_DGRAM):
                for number in (port, port + 1):
                    with socket.socket(type=kind) as probe:
                        probe.bind(("127.0.0.1", number))
        except (OSError, OverflowError):
            continue
        return port


@contextmanager
def coap_server(address, *options):
    program = shutil.which("coap-server-openssl")
    if program is None and not os.environ.get("CI"):
        pytest.skip("needs libcoap's server: apt install libcoap3-bin")
    port = free_port_pair()
    command = [program, "-A", address, "-p", str(port), *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                try:
                    socket.create_connection((address, port)).close()
                    break
                except ConnectionRefusedError:
                    time.sleep(0.02)
            yield port
        finally:
            process.kill()


def certificate_options(identity):
    return ["-c", identity.chain, "-j", identity.key]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The user's, some as PEM and some as DER."""
    folder = tmp_path_factory.mktemp("user's files")
    client = Credentials().client("ecdsa256")
    (folder / "ca.der").write_bytes(client.ca_der)
    (folder / "client.der").write_bytes(client.key_der)
    shutil.copy(client.chain, folder / "client.pem")
    (folder / "psk.hex").write_text(PSK.hex() + "\n")
    return folder


def test_a_campaign_against_libcoaps_server_starts_none_of_ours(files, monkeypatch):
    identity = Credentials().server("ecdsa256", "127.0.0.1")
    monkeypatch.setattr(build, "server_jar", lambda: pytest.fail("Californium was wanted"))
    options = [*certificate_options(identity), "-n", "-k", PSK.decode()]
    with coap_server("127.0.0.1", *options) as port:
        plain, secure = f"127.0.0.1:{port}/time?ticks", f"127.0.0.1:{port + 1}/time?ticks"
        (files / "plan.toml").write_text(
            f"""runs = 2
            case = [
              {{protocol = "coap", uri = "coap://{plain}"}},
              {{protocol = "coap-tcp", uri = "coap+tcp://{plain}"}},
              {{protocol = "dtls12", uri = "coaps://{secure}", ca_file = "ca.der"}},
              {{protocol = ["tls12", "tls13"], uri = "coaps+tcp://{secure}", ca_file = "ca.der"}},
            ]""".replace(
                "\n            ]",
                f"""{{name = "psk", protocol = "dtls12", uri = "coaps://{secure}", """
                """psk_file = "psk.hex", psk_identity = "me"}]""",
            )
        )
        runs = run_campaign(load_plan(files / "plan.toml"), load_bench("virtual"), files / "c").runs
    assert list(runs["reason"]) == [""] * 12
    assert set(runs["server"]) == {"external"}
    assert runs[["server_s", "server_retransmissions", "server_requests"]].isna().all().all()
    assert (runs["energy_j"] > 0).all()
    by_case = runs.groupby("case").first()
    assert by_case.loc["psk", "suite"] == "TLS_PSK_WITH_AES_128_GCM_SHA256"
    assert by_case.loc["dtls12-external", "suite"].startswith("TLS_ECDHE_ECDSA_WITH_")
    assert by_case.loc["coap-external", "request_bytes"] == 5 + len("/time?ticks")
    assert by_case.loc["coap-external", "response_bytes"] > 5 + len("1700000000")
    assert pd.isna(by_case.loc["tls13-external", "key_bits"])
    recorded = "".join(path.read_text("utf-8") for path in (files / "c").rglob("*.json"))
    assert PSK.hex() not in recorded
    assert json.loads((files / "c" / "campaign.json").read_text("utf-8"))["server"]["ports"] == {}
    for command in (["report"], ["advise", "--interval", "60s", "--battery", "2Ah"]):
        finished = coapjoule(command[0], files / "c", *command[1:])
        assert finished.returncode == 0, finished.stderr


@pytest.mark.parametrize(
    ("protocol", "scheme"), [("dtls12", "coaps"), ("tls12", "coaps+tcp"), ("tls13", "coaps+tcp")]
)
def test_the_users_certificate_is_shown_to_a_server_that_asks(station, files, protocol, scheme):
    identity = Credentials().server("ecdsa256", "127.0.0.1")
    fields = {"ca_file": str(identity.ca), "timeout_s": 5}
    own = {"certificate_file": str(files / "client.pem"), "key_file": str(files / "client.der")}
    with coap_server("127.0.0.1", *certificate_options(identity), "-C", identity.ca) as port:
        fields["uri"] = f"{scheme}://127.0.0.1:{port + 1}/time"
        assert perform(station, protocol, **fields, **own).outcome.settings["mutual"]
        assert attempt(station, protocol, **fields).outcome.device["responses"] == 0
    with coap_server("127.0.0.1", *certificate_options(identity), "-n") as port:
        fields["uri"] = f"{scheme}://127.0.0.1:{port + 1}/time"
        assert "did not ask for" in attempt(station, protocol, **fields, **own).outcome.reason


def test_an_ipv6_address_works(station):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("this computer has no IPv6 loopback")
    identity = Credentials().server("ecdsa256", "::1")
    with coap_server("::1", *certificate_options(identity), "-n") as port:
        assert perform(station, "coap", uri=f"coap://[::1]:{port}/time").outcome.device["responses"]
        for protocol, scheme in (("dtls12", "coaps"), ("tls13", "coaps+tcp")):
            uri = f"{scheme}://[::1]:{port + 1}/time"
            raw = perform(station, protocol, uri=uri, ca_file=str(identity.ca))
            assert "dns" not in [phase.name for phase in split_phases(raw.marks)]


def test_looking_up_a_name_is_a_phase_and_the_certificate_must_have_that_name(station):
    identity = Credentials().server("ecdsa256", "127.0.0.1")
    with coap_server("127.0.0.1", *certificate_options(identity), "-n") as port:
        raw = perform(station, "coap", uri=f"coap://localhost:{port}/time")
        uri = f"coaps+tcp://localhost:{port + 1}/time"
        refused = attempt(station, "tls13", uri=uri, ca_file=str(identity.ca))
    (lookup,) = (phase for phase in split_phases(raw.marks) if phase.name == "dns")
    assert lookup.end_s - lookup.start_s > 0.003  # A modelled round trip.
    assert "for another name or address" in refused.outcome.reason


def test_a_request_with_no_path_is_as_short_as_it_was_sent(station):
    with coap_server("127.0.0.1") as port:
        raw = perform(station, "coap", uri=f"coap://127.0.0.1:{port}")
    sent = [mark.value for mark in raw.marks if mark.name == "net.send"]
    assert [raw.outcome.settings["request_bytes"]] == sent == [5]


def test_a_virtual_board_that_computes_past_its_time_out_is_no_valid_run(station):
    identity = Credentials().server("ecdsa256", "127.0.0.1")
    with coap_server("127.0.0.1", *certificate_options(identity), "-n") as port:
        fields = {"uri": f"coaps://127.0.0.1:{port + 1}/time", "ca_file": str(identity.ca)}
        perform(station, "dtls12", cpu_mhz=80, **fields)
        assert attempt(station, "dtls12", cpu_mhz=80, timeout_s=0.2, **fields).outcome.reason


def test_an_error_code_makes_the_run_invalid(station):
    with coap_server("127.0.0.1") as port:
        raw = attempt(station, "coap", uri=f"coap://127.0.0.1:{port}/absent")
    assert raw.outcome.reason == "the server answered 4.04"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"uri": "https://example.org/"}, "coap://, coaps://"),
        ({"uri": "coap://localhost/"}, "must begin with coaps://"),
        ({"uri": "coaps://me:hunter22@localhost/"}, "no user"),
        ({"uri": "coaps://::1/"}, r"in \[ \]"),
        ({"uri": "coaps://[fe80::1]/"}, "link-local"),
        ({"uri": "coaps://localhost/" + "a" * 127}, "limit of 127"),
        ({"uri": "coaps://localhost/a%2Fb"}, "escaped"),
        ({"ca_file": None}, "either a ca_file or a psk_file"),
        ({"psk_file": "psk"}, "either a ca_file or a psk_file"),
        ({"key_file": "key"}, "certificate_file and key_file go together"),
        ({"cipher": "aes128-gcm"}, "name the suite"),
        ({"response_bytes": 17}, "external server's to decide"),
        ({"loss": 0.1}, "needs the relay"),
        ({"delay_s": 0.1}, "needs the relay"),
        ({"uri": None}, "ca_file needs a uri"),
    ],
)
def test_a_case_that_cannot_be_is_refused(fields, words):
    with pytest.raises(ValueError, match=words):
        given = {"uri": "coaps://localhost/", "ca_file": "ca"} | fields
        make_case("dtls12", **{key: value for key, value in given.items() if value is not None})


def test_files_that_cannot_serve_are_named_before_the_first_run(files, tmp_path):
    server = Credentials().server("rsa2048", "127.0.0.1", 2)
    good = {"uri": "coaps://127.0.0.1:1/", "ca_file": str(files / "ca.der")}
    own = {"certificate_file": str(files / "client.pem"), "key_file": str(files / "client.der")}
    psk = {"ca_file": None, "psk_identity": "me"}
    for fields, words in [
        ({"ca_file": str(files / "absent")}, "cannot read"),
        ({"ca_file": str(files / "psk.hex")}, "is not a certificate in PEM or DER"),
        ({"ca_file": str(server.chain)}, "has 2 certificates"),
        (own | {"key_file": str(server.key)}, "is not the key of the first certificate"),
        (own | {"key_file": str(server.chain)}, "is not an unencrypted private key"),
        (psk | {"psk_file": str(files / "ca.der")}, "16 to 64 bytes, as text in hex"),
    ]:
        with pytest.raises(InputError, match=words):
            run_campaign(make_plan("dtls12", **good | fields), load_bench("virtual"), tmp_path)
    with pytest.raises(InputError, match="--pcap needs the relay"):
        run_campaign(make_plan("dtls12", **good), load_bench("virtual"), tmp_path, pcap=True)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_files_saved_on_windows_read_the_same(files, tmp_path, encoding):
    def credentials(folder):
        fields = {"uri": "coaps://localhost/"}
        cases = (
            make_case("dtls12", ca_file=str(folder / "client.pem"), **fields),
            make_case("dtls12", psk_file=str(folder / "psk.hex"), psk_identity="me", **fields),
        )
        return [ExternalServer(case, tmp_path).credentials for case in cases]

    for name in ("client.pem", "psk.hex"):
        (tmp_path / name).write_text((files / name).read_text(), encoding, newline="\r\n")
    assert credentials(tmp_path) == credentials(files)
