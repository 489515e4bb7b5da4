"""Californium serves the real client whatever it does not refuse."""

from dataclasses import replace
from itertools import cycle

import pytest

from coapjoule_rig.credentials import Credentials
from coapjoule_rig.protocols import PROTOCOLS
from coapjoule_rig.servers import californium_limits
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.service import ServerError, service_for
from coapjoule_rig.suites import SUITES
from network_support import disturbed
from rig_support import make_case

CERTIFICATES = {"ECDHE_RSA": ["rsa2048"], "ECDHE_ECDSA": ["ecdsa256", "ed25519", "ecdsa384"]}
RAW_KEYS = ["raw-ecdsa256", "raw-ed25519"]


def accepted_cases():
    """Each suite with each kind of key. The other fields take turns."""
    groups, turns = cycle(californium_limits.GROUPS), cycle(range(4))
    for protocol in ("tls13", "tls12", "dtls12"):
        names = californium_limits.SUITES[PROTOCOLS[protocol].version]
        for suite in (suite for suite in SUITES.values() if suite.name in names):
            for profile in profiles_for(protocol, suite.exchange):
                turn = next(turns)
                case = {"protocol": protocol, "suite": suite.name, "credentials": profile}
                if suite.exchange != "PSK":
                    case["group"] = next(groups)
                if profile != "psk":
                    case["mutual"] = turn < 2 and profile != "rsa2048"
                if protocol == "dtls12":
                    case |= {"cookie": turn != 1, "connection_id": turn % 2 == 0, "mtu": 256}
                else:
                    case |= {"ecdhe": True} if protocol == "tls13" else {"tickets": turn % 2 == 0}
                yield case | {"session": "resumed"}
            next(groups)


def profiles_for(protocol, exchange):
    if not exchange:
        return [profile for profiles in CERTIFICATES.values() for profile in profiles]
    raw = RAW_KEYS if (protocol, exchange) == ("dtls12", "ECDHE_ECDSA") else []
    return CERTIFICATES.get(exchange, ["psk"]) + raw


def service(protocol, **fields):
    return service_for(make_case(protocol, **fields), Credentials(), "127.0.0.1")


def served(station, protocol, **fields):
    outcome = disturbed(station, protocol, server="californium", **fields).outcome
    assert outcome.reason == ""
    return outcome


@pytest.mark.parametrize(
    "case", list(accepted_cases()), ids=lambda c: "-".join(map(str, c.values()))
)
def test_a_full_handshake_and_a_resumed_one_are_as_the_case_says(station, case):
    served(station, **case)


@pytest.mark.parametrize("protocol", ["tls12", "tls13", "dtls12"])
def test_both_ends_may_have_rsa_certificates(station, protocol):
    outcome = served(station, protocol, mutual=True, chain_depth=3)
    assert outcome.server["handshakes"][0]["client_authenticated"]


def test_a_kept_connection_needs_no_handshake(station):
    assert served(station, "dtls12", session="kept").server["handshakes"] == []


@pytest.mark.parametrize("protocol", ["tls12", "tls13"])
def test_a_ticket_near_the_limit_fits_the_board(station, protocol):
    fields = {"credentials": "ecdsa256", "chain_depth": 3, "session": "resumed", "tickets": True}
    fields |= {"ecdhe": True} if protocol == "tls13" else {}
    ticket_bytes = californium_limits.ticket_bytes(service(protocol, **fields))
    assert ticket_bytes > californium_limits.LONGEST_TICKET_BYTES - 200
    served(station, protocol, **fields)


@pytest.mark.parametrize("confirmable", [True, False])
@pytest.mark.parametrize("protocol", ["coap", "oscore", "dtls12"])
def test_bodies_go_both_ways_within_the_mtu(station, protocol, confirmable):
    fields = {"method": "POST", "request_payload_bytes": 1500, "response_bytes": 1500}
    outcome = served(station, protocol, confirmable=confirmable, mtu=256, requests=2, **fields)
    assert (outcome.server["requests"], outcome.server["payload_bytes"]) == (2, 3000)


@pytest.mark.parametrize(
    ("protocol", "fields", "cause"),
    [
        ("dtls13", {}, "no dtls13"),
        ("edhoc", {}, "no edhoc"),
        ("dtls12", {"tickets": True}, "no tickets"),
        ("dtls12", {"cipher": "chacha20-poly1305"}, "no suite"),
        ("tls12", {"credentials": "psk"}, "no suite"),
        ("tls13", {"credentials": "psk"}, "only by certificates"),
        ("tls12", {"credentials": "raw-ed25519"}, "only by certificates"),
        ("tls13", {"cipher": "aes128-ccm8"}, "no suite"),
        ("tls13", {"group": "secp256r1mlkem768"}, "no group"),
        ("tls13", {"session": "early_data", "ecdhe": True}, "no early data"),
        ("tls13", {"session": "resumed"}, "only with a key exchange"),
        ("tls13", {"session": "resumed", "ecdhe": True, "chain_depth": 2}, "too long"),
        ("tls12", {"session": "resumed", "tickets": True, "mutual": True}, "too long"),
    ],
)
def test_what_it_cannot_offer_is_refused_with_the_cause(server, protocol, fields, cause):
    wanted = service(protocol, **fields)
    assert cause in Californium.refusal(wanted)
    with pytest.raises(ServerError, match=cause):
        server.offer(wanted)
    server.offer(replace(wanted, protocol="coap"))


def test_the_longest_client_hello_fits_the_smallest_mtu_and_a_smaller_one_is_refused(station):
    mtu = californium_limits.SMALLEST_MTU
    fields = {"credentials": "raw-ecdsa256", "mutual": True, "group": "x25519", "mtu": mtu}
    served(station, "dtls12", session="resumed", connection_id=True, **fields)
    assert "mtu" in Californium.refusal(replace(service("dtls12"), mtu=mtu - 1))
