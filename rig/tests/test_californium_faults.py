"""Faults that others have met with Californium, and what it must refuse."""

import json
import socket
import ssl
import time
from contextlib import ExitStack

import aiocoap
import pytest
from aiocoap.oscore import FilesystemSecurityContext

from coapjoule_rig.bench import Ports
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.service import CLIENT_ID, SERVER_ID, OscoreContext, Service
from rig_support import perform
from wire_relay import DOWN, UP, relayed

HOST = "127.0.0.1"
CSM = bytes.fromhex("40e1 220480 20")
"""Max-Message-Size 1,152 and Block-Wise-Transfer."""


@pytest.fixture
def identity():
    return Credentials().server("rsa2048", HOST)


@pytest.fixture
def client():
    with socket.socket(type=socket.SOCK_DGRAM) as opened:
        opened.bind((HOST, 0))
        opened.settimeout(30)
        yield opened


def ask(client, server, request, message_id):
    datagram = request[:2] + message_id.to_bytes(2) + request[4:]
    client.sendto(datagram, (HOST, server.ports["udp"]))
    return aiocoap.Message.decode(client.recv(2048))


def protected_requests(folder, oscore, count):
    """Made by aiocoap, with the sequence numbers from 0."""
    settings = {"secret_hex": oscore.secret.hex(), "salt_hex": oscore.salt.hex()}
    settings |= {"sender-id_hex": CLIENT_ID.hex(), "recipient-id_hex": SERVER_ID.hex()}
    (folder / "settings.json").write_text(json.dumps(settings))
    context = FilesystemSecurityContext(str(folder))
    requests = []
    for _ in range(count):
        message, _ = context.protect(aiocoap.Message(code=aiocoap.GET, uri_path=["s"]))
        message.mtype, message.mid = aiocoap.CON, 0
        requests.append(message.encode())
    return requests


def test_streams_begin_with_a_csm_and_outlast_ten_idle_seconds(server, identity):
    server.offer(Service(identity, payload_bytes=1))
    trust = ssl.create_default_context(cafile=identity.ca)
    with ExitStack() as stack:
        tcp, beneath_tls = (
            stack.enter_context(socket.create_connection((HOST, server.ports[name]), 30))
            for name in ("tcp", "tls")
        )
        streams = [tcp, stack.enter_context(trust.wrap_socket(beneath_tls, server_hostname=HOST))]
        assert [stream.recv(100) for stream in streams] == [CSM, CSM]
        time.sleep(10.5)
        for stream in streams:
            stream.sendall(bytes.fromhex("00e1 2001 b172"))
            assert stream.recv(100) == b"\x20\x45\xffa"
    seen = server.statistics()
    assert (seen["connections"], len(seen["handshakes"]), seen["requests"]) == (2, 1, 2)


def test_a_server_that_offers_large_messages_costs_the_client_no_heap(station):
    def boast(direction, unit):
        return [(direction, unit.replace(CSM, bytes.fromhex("40e1 22ffff 20")))]

    fields = {"requests": 2, "method": "PUT", "request_payload_bytes": 4096}
    usual = perform(station, "coap-tcp", **fields)
    with relayed(station, "coap-tcp", boast) as relay:
        tempted = perform(station, "coap-tcp", **fields)
    assert relay.units(DOWN)[0].startswith(CSM)
    assert relay.units(UP)[0][1:5] == CSM[1:5]
    assert tempted.outcome.device["peak_heap_bytes"] <= usual.outcome.device["peak_heap_bytes"]


def test_a_restarted_server_refuses_a_recorded_request(identity, client, tmp_path):
    oscore = OscoreContext(bytes(range(16)))
    (recorded,) = protected_requests(tmp_path, oscore, 1)
    with Californium(HOST, Ports()) as server:
        server.offer(Service(identity, oscore=oscore))
        assert ask(client, server, recorded, 1).code == aiocoap.CHANGED
        server.stop()
        server.start()
        assert ask(client, server, recorded, 2).code == aiocoap.UNAUTHORIZED
        server.offer(Service(identity, oscore=OscoreContext(oscore.secret)))
        assert ask(client, server, recorded, 3).code == aiocoap.BAD_REQUEST
        assert server.statistics()["requests"] == 0


def test_oscore_requests_may_overtake_but_never_come_twice(server, identity, client, tmp_path):
    oscore = OscoreContext(bytes(range(16)))
    requests = protected_requests(tmp_path, oscore, 6)
    server.offer(Service(identity, protocol="oscore", oscore=oscore))
    codes = [ask(client, server, requests[n], i).code for i, n in enumerate([3, 5, 4, 5])]
    assert codes == [aiocoap.CHANGED] * 3 + [aiocoap.UNAUTHORIZED]
    server.restart_statistics()
    assert ask(client, server, requests[5], 1).code == aiocoap.UNAUTHORIZED


def test_our_clients_oscore_request_cannot_be_replayed_or_sent_plain(station, server, client):
    with relayed(station, "oscore") as relay:
        perform(station, "oscore")
    plain = bytes.fromhex("4001 0000 b173")
    for message_id, request in enumerate([relay.units(UP)[0], plain]):
        assert ask(client, server, request, message_id).code == aiocoap.UNAUTHORIZED
    assert server.statistics()["requests"] == 1


def test_a_restarted_client_may_use_its_port_and_message_id_again(server, identity, client):
    for run in range(20):
        if run % 2:
            server.restart_statistics()
        else:
            server.offer(Service(identity, protocol="coap"))
        request = bytes.fromhex("4102 0000") + bytes([run]) + b"\xb1r\xffbody"
        tokens = [ask(client, server, request, 7).token for _duplicate in range(2)]
        assert tokens == [bytes([run])] * 2
        seen = server.statistics()
        assert (seen["requests"], seen["payload_bytes"]) == (1, 4)
