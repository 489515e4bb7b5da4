"""Directs the wolfSSL gateway, which ends (D)TLS in front of Californium."""

import sys
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from coapjoule_rig import build
from coapjoule_rig.credentials import Identity
from coapjoule_rig.device import lines
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.server import Progress, Server
from coapjoule_rig.servers.service import ServerError, Service

_MTU_FOR_A_TICKET = 512
_PART_BYTES = 2048
_ED25519_KEY_PAIR = bytes.fromhex("3050 020101 300506032b6570 04220420") + b"%s\x81\x20%s"
_FLAGS = ("resumed", "early_data", "connection_id", "client_authenticated")


class Gateway(Server):
    """It has every suite and group that a case can name."""

    name = "gateway"

    def __init__(self, address: str, port: int, upstream: Californium) -> None:
        """The port is for both UDP and TCP. Upstream listens on the same address."""
        self.needs = (upstream,)
        self._address, self._port, self._upstream = address, port, upstream
        self._ids = count(1)

    @staticmethod
    def refusal(service: Service) -> str:
        if sys.platform != "linux":
            return build.GATEWAY_NEEDS_LINUX
        kind = service.kind
        if not kind.tls:
            return f"the gateway ends only TLS and DTLS, not {service.protocol}"
        if service.early_data and not (kind.stream and kind.tls13):
            return "the gateway takes early data only in TLS 1.3"
        offers_ticket = not kind.stream and service.resumption and service.tickets
        if offers_ticket and service.mtu < _MTU_FOR_A_TICKET:
            return f"a ClientHello with the gateway's ticket needs an mtu of {_MTU_FOR_A_TICKET}"
        return ""

    def command(self) -> list[str]:
        return [str(build.gateway())]

    def _listen(self) -> tuple[dict[str, int], dict[str, str]]:
        reply = self._ask("start", {"address": self._address, "port": self._port})
        ports = {listener: int(reply[listener]) for listener in ("dtls", "tls")}
        return ports, {**self._upstream.versions, "wolfssl": reply["wolfssl"]}

    def _offer(self, service: Service) -> None:
        self._ask("withdraw", {})
        self._upstream.offer(_without_security(service))
        for credential, data in _credentials(service).items():
            for start in range(0, len(data), _PART_BYTES):
                part = data[start : start + _PART_BYTES]
                self._ask("add", {"credential": credential, "data": part})
        port = self._upstream.ports["tcp" if service.kind.stream else "udp"]
        self._ask("offer", _fields(service) | {"upstream_port": port})

    def restart_statistics(self) -> None:
        self._ask("restart", {})
        self._upstream.restart_statistics()

    def statistics(self) -> dict[str, Any]:
        """Also `operations`, by name, and `failures`: why the first failed connections failed."""
        own, upstream = self._ask("report", {}), self._upstream.statistics()
        return upstream | {
            "name": self.name,
            "connections": int(own["connections"]),
            "retransmissions": int(own["retransmissions"]),
            "busy_s": int(own["busy_ns"]) / 1e9 + upstream["busy_s"],
            "handshakes": [
                handshake | {flag: handshake[flag] == "1" for flag in _FLAGS}
                for handshake in _entries(own, "handshakes")
            ],
            "failures": [failure["reason"] for failure in _entries(own, "failures")],
            "operations": {
                entry["name"]: {"count": int(entry["count"]), "cpu_s": int(entry["cpu_ns"]) / 1e9}
                for entry in _entries(own, "operations")
            },
        }

    def advance(self, received: int, duration_ms: int) -> Progress:
        reply = self._ask("advance", {"received": received, "duration_ms": duration_ms})
        timer = reply.get("next_timer_ms")
        return Progress(int(reply["sent"]), None if timer is None else int(timer))

    def _ask(self, verb: str, fields: Mapping[str, lines.Value]) -> dict[str, str]:
        command = lines.encode(verb, {"id": next(self._ids), **fields}).decode()
        _, reply = lines.decode(self.process.exchange(command, "@cj").encode())
        if reply is None or reply.verb != "ok":
            reason = reply.fields["reason"] if reply else "its reply is damaged"
            raise ServerError(f"the gateway cannot {verb}: {reason}")
        return reply.fields


def _without_security(service: Service) -> Service:
    return Service(service.identity, service.payload_bytes, "coap", mtu=service.mtu)


def _credentials(service: Service) -> dict[str, bytes]:
    if service.psk:
        return {"psk": service.psk.key}
    raw, own, client = service.auth == "raw_key", service.identity, service.client
    credentials = {"chain": own.public_key_der if raw else own.chain_der, "key": _key_der(own)}
    if client:
        credentials["client"] = client.public_key_der if raw else client.ca_der
    return credentials


def _key_der(identity: Identity) -> bytes:
    """wolfSSL seeks an Ed25519 key's public half in a certificate, unless the key has it."""
    key = identity.private_key
    if not isinstance(key, Ed25519PrivateKey):
        return identity.key_der
    return _ED25519_KEY_PAIR % (key.private_bytes_raw(), key.public_key().public_bytes_raw())


def _fields(service: Service) -> dict[str, lines.Value]:
    return {
        "datagrams": not service.kind.stream,
        "tls13": service.kind.tls13,
        "suite": service.suite,
        "group": service.group,
        "raw_keys": service.auth == "raw_key",
        "psk_identity": service.psk.identity if service.psk else "",
        "ecdhe": service.ecdhe,
        "cookie": service.cookie,
        "tickets": service.tickets,
        "resumption": service.resumption,
        "early_data": service.early_data,
        "connection_id": service.connection_id,
        "mtu": service.mtu,
        "retransmit_ms": round(service.retransmit_s * 1000),
        "max_retransmit": service.max_retransmit,
        "paced": service.paced,
    }


def _entries(fields: Mapping[str, str], name: str) -> Iterator[dict[str, str]]:
    """A list comes as fields such as `handshakes.0.suite`."""
    entries: dict[str, dict[str, str]] = {}
    for key, value in fields.items():
        if key.startswith(f"{name}."):
            _, index, field = key.split(".")
            entries.setdefault(index, {})[field] = value
    return iter(entries.values())
