"""The gateway's flights, timers and limits, seen through a socket of the test's own."""

import random
import socket
import ssl
from contextlib import ExitStack
from itertools import pairwise

import pytest

from gateway_support import (
    DATAGRAM_GET,
    HOST,
    PATIENCE_S,
    PAYLOAD,
    answered,
    handshakes,
    make_service,
    openssl,
    openssl_credentials,
    openssl_get,
    python_connection,
    python_context,
    python_get,
    running_gateway,
)

gateway = pytest.fixture(scope="module")(running_gateway)

SERVER_HELLO, HELLO_VERIFY_REQUEST = 2, 3
MOST_HANDSHAKING, MOST_ESTABLISHED = 16, 48


def hello_fragments(size=1000, random_byte=1, sequence=0):
    """A DTLS 1.2 ClientHello for ECDHE-RSA with AES-128-GCM, P-256 and SHA-256."""
    body = b"\xfe\xfd" + bytes([random_byte]) * 32 + bytes.fromhex("00 00 0002c02f 0100")
    body += bytes.fromhex("0010 000a000400020017 000d000400020401")
    for number, offset in enumerate(range(0, len(body), size), sequence):
        part = body[offset : offset + size]
        message = b"\x01" + len(body).to_bytes(3) + bytes(2) + offset.to_bytes(3)
        message += len(part).to_bytes(3) + part
        yield b"\x16\xfe\xfd\0\0" + number.to_bytes(6) + len(message).to_bytes(2) + message


class Peer:
    """Counts datagrams as the virtual bench does."""

    def __init__(self, gateway, link):
        self.gateway, self.link = gateway, link
        self.sent = self.received = 0
        self.timer_ms = None

    def send(self, datagrams):
        for datagram in datagrams:
            self.link.send(datagram)
            self.sent += 1
        return self.wait(0)

    def wait(self, duration_ms):
        sent, self.timer_ms = self.gateway.advance(self.sent, duration_ms)
        flight = [self.link.recv(65535) for _ in range(self.received, sent)]
        self.received = sent
        return flight


@pytest.fixture
def peer(gateway):
    with socket.socket(type=socket.SOCK_DGRAM) as link:
        link.settimeout(PATIENCE_S)
        link.connect((HOST, gateway.ports["dtls"]))
        yield Peer(gateway, link)


def offer_paced(gateway, **fields):
    gateway.offer(make_service("dtls12", "rsa2048", **{"cookie": False, "paced": True} | fields))


@pytest.mark.parametrize(("cookie", "first"), [(True, HELLO_VERIFY_REQUEST), (False, SERVER_HELLO)])
def test_a_hello_in_shuffled_fragments_gets_a_cookie_only_if_asked(gateway, peer, cookie, first):
    offer_paced(gateway, cookie=cookie)
    *others, last = reversed(list(hello_fragments(20)))
    assert peer.send(others) == []
    assert peer.send([last])[0][13] == first
    assert (peer.timer_ms is None) == cookie


@pytest.mark.parametrize("mtu", [256, 600, 1280])
def test_a_flight_fills_its_datagrams(gateway, peer, mtu):
    offer_paced(gateway, depth=3, mtu=mtu)
    *full, last = map(len, peer.send(hello_fragments()))
    assert full
    assert all(mtu - 57 < size <= mtu for size in full)
    assert last <= mtu


def test_a_paced_timer_doubles_and_then_gives_up(gateway, peer):
    offer_paced(gateway, retransmit_s=0.001, max_retransmit=3)
    sizes = list(map(len, peer.send(hello_fragments())))
    for interval_ms in (1, 2, 4):
        assert peer.timer_ms == interval_ms
        assert peer.wait(interval_ms - 1) == []
        assert list(map(len, peer.wait(1))) == sizes
    assert (peer.timer_ms, peer.wait(100_000), peer.timer_ms) == (8, [], None)
    statistics = gateway.statistics()
    assert (statistics["retransmissions"], len(statistics["failures"])) == (3, 1)


def test_a_timer_that_is_not_paced_runs_by_itself(gateway, peer):
    offer_paced(gateway, paced=False, retransmit_s=0.01, max_retransmit=2, mtu=4000)
    peer.link.send(*hello_fragments())
    flights = [peer.link.recv(65535) for _ in range(3)]
    assert all(one[13:60] == other[13:60] for one, other in pairwise(flights))
    assert gateway.statistics()["retransmissions"] == 2


def test_a_repeated_hello_draws_the_same_flight_and_a_new_one_another(gateway, peer):
    offer_paced(gateway)
    server_random = slice(27, 59)
    first = peer.send(hello_fragments())[0][server_random]
    assert peer.send(hello_fragments(sequence=1))[0][server_random] == first
    assert peer.send(hello_fragments(random_byte=2))[0][server_random] != first
    statistics = gateway.statistics()
    assert (statistics["connections"], statistics["retransmissions"]) == (2, 1)


def test_an_old_run_sends_nothing_into_the_next(gateway, peer):
    offer_paced(gateway)
    assert peer.send(hello_fragments())
    gateway.restart_statistics()
    assert gateway.advance(0, 100_000) == (0, None)


def test_a_new_handshake_may_come_from_the_address_of_an_old_connection(gateway):
    gateway.offer(service := make_service("dtls12"))
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.bind((HOST, 0))
        port = probe.getsockname()[1]
    for _ in range(2):
        assert openssl_get(gateway, service, "-bind", f"{HOST}:{port}")
    assert handshakes(gateway, "resumed") == [(False,), (False,)]


@pytest.mark.parametrize("tickets", [False, True])
@pytest.mark.parametrize("cookie", [False, True])
def test_dtls12_resumes(gateway, tmp_path, tickets, cookie):
    gateway.offer(
        service := make_service("dtls12", resumption=True, tickets=tickets, cookie=cookie)
    )
    assert openssl_get(gateway, service, "-sess_out", tmp_path / "session")
    assert openssl_get(gateway, service, "-sess_in", tmp_path / "session", "-mtu", 256)
    assert handshakes(gateway, "resumed", "group") == [(False, "secp256r1"), (True, "")]


def test_garbage_harms_no_connection(gateway, peer):
    gateway.offer(service := make_service("dtls12", "psk", connection_id=True))
    chance, (hello,) = random.Random(1), hello_fragments()
    with openssl(gateway.ports["dtls"], "dtls12", *openssl_credentials(service)) as process:
        process.stdin.write(DATAGRAM_GET)
        assert answered(process)
        gateway.restart_statistics()
        for _ in range(300):
            damaged = bytearray(hello)
            damaged[chance.randrange(len(hello))] = chance.randrange(256)
            noise = chance.randbytes(chance.randrange(2000))
            peer.send([damaged, hello[: chance.randrange(len(hello))], noise])
        with socket.create_connection((HOST, gateway.ports["tls"])) as stream:
            stream.sendall(chance.randbytes(5000))
        process.stdin.write(DATAGRAM_GET.replace(b"\0\1", b"\0\2"))
        assert answered(process)
    assert handshakes(gateway) == []


def test_half_open_connections_displace_only_each_other(gateway):
    gateway.offer(service := make_service("tls13"))
    with ExitStack() as stack:
        working = stack.enter_context(python_connection(gateway, python_context(service)))
        assert working.recv(100)
        silent = [
            stack.enter_context(socket.create_connection((HOST, gateway.ports["tls"]), PATIENCE_S))
            for _ in range(MOST_HANDSHAKING + 60)
        ]
        assert [link.recv(1) for link in silent[:60]] == [b""] * 60
        working.sendall(b"\x00\xe1\x21\x01T\xb1r")
        assert PAYLOAD in working.recv(100)
        assert openssl_get(gateway, service)


def test_the_idlest_connection_makes_way(gateway):
    gateway.offer(service := make_service("tls13", group="x25519"))
    context, connections = python_context(service), []
    with ExitStack() as stack:
        for _ in range(MOST_ESTABLISHED + 1):
            connections.append(stack.enter_context(python_connection(gateway, context)))
            assert PAYLOAD in python_get(connections[-1])[1]
        assert connections[0].recv(1) == b""
        connections[1].settimeout(0)
        with pytest.raises(ssl.SSLWantReadError):
            connections[1].recv(1)
