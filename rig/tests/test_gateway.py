"""What the gateway offers and refuses, as OpenSSL finds it."""

import socket
import ssl
import subprocess
from dataclasses import replace

import pytest

from coapjoule_rig.credentials import Credentials, Psk
from coapjoule_rig.servers.gateway import Gateway
from coapjoule_rig.servers.service import ServerError
from coapjoule_rig.suites import SUITES
from gateway_support import (
    HOST,
    PAYLOAD,
    handshakes,
    make_service,
    openssl_get,
    python_connection,
    python_context,
    python_get,
    running_gateway,
)

gateway = pytest.fixture(scope="module")(running_gateway)

VERSIONS = {"tls12": "TLSv1.2", "tls13": "TLSv1.3", "dtls12": "DTLSv1.2"}


def openssl_names():
    listing = subprocess.check_output(["openssl", "ciphers", "-stdname", "ALL"], text=True)
    return {line.split()[0]: line.split()[2] for line in listing.splitlines()}


def test_it_has_every_suite_and_openssl_agrees_on_those_that_it_knows(gateway):
    names, tried = openssl_names(), 0
    for suite, exchange, _ in SUITES.values():
        profile = "psk" if "PSK" in exchange else "rsa2048" if "RSA" in exchange else "ecdsa256"
        fields = {"group": "ffdhe2048"} if exchange.startswith("DHE_") else {}
        service = make_service("tls12" if exchange else "tls13", profile, suite=suite, **fields)
        gateway.offer(service)
        if not exchange:
            assert openssl_get(gateway, service, "-ciphersuites", suite), suite
        elif suite in names:
            assert openssl_get(gateway, service, "-cipher", f"{names[suite]}:@SECLEVEL=0"), suite
        else:
            continue
        assert handshakes(gateway, "suite") == [(suite,)]
        tried += 1
    assert tried > 30


@pytest.mark.parametrize("protocol", VERSIONS)
@pytest.mark.parametrize(
    ("profile", "group"),
    [("rsa2048", "secp384r1"), ("ecdsa384", "x25519"), ("ed25519", "secp256r1")],
)
def test_both_ends_prove_themselves_in_the_exact_group(gateway, protocol, profile, group):
    gateway.offer(service := make_service(protocol, profile, depth=2, mutual=True, group=group))
    assert openssl_get(gateway, service)
    seen = handshakes(gateway, "version", "group", "client_authenticated", "resumed")
    assert seen == [(VERSIONS[protocol], group, True, False)]


def test_the_larger_finite_field(gateway):
    suite = "TLS_DHE_RSA_WITH_AES_128_GCM_SHA256"
    gateway.offer(service := make_service("dtls12", "rsa2048", suite=suite, group="ffdhe3072"))
    if suite not in openssl_names():
        pytest.skip(f"this OpenSSL has no {suite}")
    assert openssl_get(gateway, service, "-cipher", openssl_names()[suite])
    assert handshakes(gateway, "group") == [("ffdhe3072",)]


@pytest.mark.parametrize("group", ["secp256r1", "secp384r1", "x25519"])
def test_a_psk_in_tls12_has_the_exact_group(gateway, group):
    suite = "TLS_ECDHE_PSK_WITH_CHACHA20_POLY1305_SHA256"
    gateway.offer(service := make_service("tls12", "psk", suite=suite, group=group))
    assert openssl_get(gateway, service, "-cipher", "kECDHEPSK")
    assert handshakes(gateway, "group") == [(group,)]


@pytest.mark.parametrize(("ecdhe", "group"), [(False, ""), (True, "x25519")])
def test_a_psk_in_tls13_has_a_key_exchange_only_if_asked(gateway, ecdhe, group):
    gateway.offer(service := make_service("tls13", "psk", ecdhe=ecdhe, group="x25519"))
    assert openssl_get(gateway, service, "-allow_no_dhe_kex")
    assert handshakes(gateway, "group", "resumed") == [(group, False)]
    assert ("x25519" in gateway.statistics()["operations"]) == ecdhe


def assert_refused(gateway, client, *options):
    assert not openssl_get(gateway, client, *options)
    statistics = gateway.statistics()
    assert (statistics["handshakes"], statistics["requests"]) == ([], 0)
    assert statistics["failures"]


@pytest.mark.parametrize("protocol", VERSIONS)
@pytest.mark.parametrize("foreign", [False, True])
def test_a_client_without_our_certificate_is_refused(gateway, tmp_path, protocol, foreign):
    gateway.offer(service := make_service(protocol, mutual=True))
    stranger = Credentials(tmp_path).client("ecdsa256") if foreign else None
    assert_refused(gateway, replace(service, client=stranger))


@pytest.mark.parametrize("protocol", ["tls12", "tls13"])
@pytest.mark.parametrize("fault", ["key", "identity"])
def test_a_wrong_psk_is_refused(gateway, protocol, fault):
    gateway.offer(service := make_service(protocol, "psk", ecdhe=True))
    wrong = Psk(bytes(16)) if fault == "key" else Psk(service.psk.key, "stranger")
    assert_refused(gateway, replace(service, psk=wrong))


@pytest.mark.parametrize(
    ("offered", "options"),
    [
        ({"protocol": "tls13", "suite": "TLS_AES_128_GCM_SHA256"}, []),
        ({"suite": "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"}, ["-cipher", "AES128+aRSA"]),
        ({"group": "x25519"}, ["-groups", "P-256"]),
        ({}, ["-cipher", "kRSA:kDHE:SHA1:SHA256:SHA384"]),
    ],
)
def test_nothing_but_the_service_is_on_offer(gateway, offered, options):
    client = make_service("tls12", "rsa2048")
    gateway.offer(replace(client, **offered))
    assert_refused(gateway, client, *options)


def test_the_csm_and_the_response_are_a_record_each_and_all_is_counted(gateway):
    gateway.offer(service := make_service("tls13", "rsa2048", group="x25519"))
    context = python_context(service)
    context.set_alpn_protocols(["coap"])
    with python_connection(gateway, context) as connection:
        csm, response = python_get(connection)
        assert connection.selected_alpn_protocol() == "coap"
        assert not connection.session.has_ticket
    assert (csm[1], len(csm)) == (0xE1, 2 + (csm[0] >> 4))
    assert response == b"\xc1\x45T\xff" + PAYLOAD
    statistics = gateway.statistics()
    assert [statistics[key] for key in ("name", "connections", "requests")] == ["gateway", 1, 1]
    operations = statistics["operations"]
    assert [operations[name]["count"] for name in ("rsa_sign", "x25519_keygen", "x25519")] == [
        1
    ] * 3
    assert 0 < sum(entry["cpu_s"] for entry in operations.values()) < statistics["busy_s"]


@pytest.mark.parametrize(
    ("protocol", "profile", "fields", "reason"),
    [
        ("oscore", "psk", {}, "only TLS and DTLS"),
        ("dtls13", "ecdsa256", {"early_data": True}, "only in TLS 1.3"),
        ("dtls13", "ecdsa256", {"mtu": 384, "resumption": True, "tickets": True}, "mtu of 512"),
    ],
)
def test_what_it_lacks_is_refused_with_the_reason(gateway, protocol, profile, fields, reason):
    service = make_service(protocol, profile, **fields)
    assert reason in Gateway.refusal(service)
    with pytest.raises(ServerError, match=reason):
        gateway.offer(service)


@pytest.mark.parametrize(
    ("fields", "reason"),
    [({"suite": "TLS_NONE"}, "the suite"), ({"group": "none"}, "the group")],
)
def test_what_no_case_can_ask_for_is_still_an_error(gateway, fields, reason):
    with pytest.raises(ServerError, match=reason):
        gateway.offer(make_service("dtls12", **fields))


def test_a_damaged_key_is_an_error_and_leaves_nothing_on_offer(gateway):
    service = make_service("tls13")
    with pytest.raises(ServerError, match="the server's chain or key"):
        gateway.offer(replace(service, identity=replace(service.identity, chain_der=b"junk")))
    with pytest.raises((ssl.SSLError, ConnectionError)):
        python_connection(gateway, python_context(service))


def test_a_port_in_use_is_named(server):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(ServerError, match=f"{port}: Address already in use"):
            Gateway(HOST, port, server).start()


def test_it_exits_when_its_input_closes(server):
    with Gateway(HOST, 0, server) as own:
        own.offer(make_service("tls13"))
        own.process.popen.stdin.close()
        assert own.process.popen.wait(30) == 0
