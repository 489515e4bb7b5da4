"""The responder, sent what our own client never sends."""

import logging
import socket
from dataclasses import replace
from itertools import count

import aiocoap
import lakers
import pytest
from aiocoap.edhoc import EdhocInitiatorContext, OwnCredStyle

from coapjoule_rig.servers.edhoc import EdhocResponder, board_credentials
from coapjoule_rig.servers.service import ServerError
from edhoc_support import edhoc_service

EDHOC_PATH = (".well-known", "edhoc")
G_X = "5820741a13d7ba048fbb615e94386aa3b61bea5b3d8f65f32620b749bee8d278efa9"
NO_POINT = "5820a04e73601df544a70ba7ea1e57030f7d4b4eb7f673924e58d54ca77a5e7d4d4a"

_ids = count(1)


@pytest.fixture(scope="module")
def responder():
    with EdhocResponder("127.0.0.1", 0) as running:
        yield running


@pytest.fixture
def link(responder):
    responder.offer(edhoc_service())
    with socket.socket(type=socket.SOCK_DGRAM) as opened:
        opened.settimeout(60)
        opened.connect(("127.0.0.1", responder.ports["udp"]))
        yield opened


def ask(link, message, kind=aiocoap.CON):
    message.mtype, message.mid = kind, next(_ids)
    message.token = message.mid.to_bytes(2)
    link.send(message.encode())
    return aiocoap.Message.decode(link.recv(2048))


def post(link, payload):
    return ask(link, aiocoap.Message(code=aiocoap.POST, uri_path=EDHOC_PATH, payload=payload))


def shake_hands(link):
    """A context whose first request will carry message 3."""
    keys, initiator = board_credentials(edhoc_service()), lakers.EdhocInitiator()
    message_2 = post(link, b"\xf5" + initiator.prepare_message_1(b"\x00")).payload
    responder_id, _, _ = initiator.parse_message_2(message_2)
    initiator.verify_message_2(keys["own_key"], keys["own_credential"], keys["credential"])
    context = EdhocInitiatorContext(
        initiator, b"\x00", responder_id, OwnCredStyle.ByKeyId, logging.getLogger()
    )
    context.complete_without_message_4()
    return context


def protected(context, number):
    context.sender_sequence_number = number
    return context.protect(aiocoap.Message(code=aiocoap.GET, uri_path=["s"]))[0]


def test_the_order_3_5_4_passes_and_a_second_5_does_not(responder, link):
    context = shake_hands(link)
    codes = [ask(link, protected(context, number)).code for number in (3, 5, 4, 5)]
    assert codes == [aiocoap.CHANGED] * 3 + [aiocoap.UNAUTHORIZED]
    assert responder.statistics()["requests"] == 3


def test_a_recorded_request_is_refused_after_a_new_offer(responder, link):
    recorded = protected(shake_hands(link), 0)
    assert ask(link, recorded).code == aiocoap.CHANGED
    responder.offer(edhoc_service())
    assert ask(link, recorded).code == aiocoap.UNAUTHORIZED


def test_message_3_may_ride_on_a_second_request(responder, link):
    context = shake_hands(link)
    first, second = protected(context, 0), protected(context, 1)
    second.opt.edhoc, second.payload = True, first.payload[:19] + second.payload
    responses = [ask(link, request, aiocoap.NON) for request in (first, second)]
    assert [(r.mtype, r.code) for r in responses] == [(aiocoap.NON, aiocoap.CHANGED)] * 2
    statistics = responder.statistics()
    assert (statistics["requests"], len(statistics["handshakes"])) == (2, 1)


def test_a_duplicate_is_answered_again_and_handled_once(responder, link):
    request = protected(shake_hands(link), 0)
    first = ask(link, request)
    link.send(b"\xff")
    link.send(request.encode())
    assert aiocoap.Message.decode(link.recv(2048)).payload == first.payload
    assert responder.advance(4, 0) == (3, None)
    assert responder.statistics()["requests"] == 1


def test_an_unprotected_request_is_refused(responder, link):
    response = ask(link, aiocoap.Message(code=aiocoap.GET, uri_path=["s"]))
    assert (response.mtype, response.code) == (aiocoap.ACK, aiocoap.UNAUTHORIZED)
    assert responder.statistics()["requests"] == 0


@pytest.mark.parametrize(
    "message_1",
    [f"0702{G_X}0e", f"0002{G_X}0e", f"0306{G_X}0e", f"840302{G_X}0e", f"0302{NO_POINT}0e", "03"],
    ids=["no such method", "another method", "another suite", "array", "no point", "truncated"],
)
def test_a_bad_message_1_is_refused_and_a_good_one_still_served(link, message_1):
    assert post(link, bytes.fromhex("f5" + message_1)).code == aiocoap.BAD_REQUEST
    assert post(link, bytes.fromhex(f"f50302{G_X}0e")).code == aiocoap.CHANGED


def test_it_says_what_it_cannot_offer():
    service = edhoc_service()
    assert EdhocResponder.refusal(service) == ""
    assert "only EDHOC" in EdhocResponder.refusal(replace(service, protocol="oscore"))
    assert "each end" in EdhocResponder.refusal(replace(service, client=None))
    assert "secp256r1" in EdhocResponder.refusal(replace(service, group="x25519"))


def test_a_port_in_use_is_named(responder):
    port = responder.ports["udp"]
    with pytest.raises(ServerError, match=f"UDP port {port} of 127.0.0.1"):
        EdhocResponder("127.0.0.1", port).start()
