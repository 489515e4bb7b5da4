"""Directs the EDHOC responder, and makes the credentials of both its ends."""

import sys
from typing import Any

import cbor2
from cryptography.hazmat.primitives.asymmetric import ec

from coapjoule_rig.credentials import Identity
from coapjoule_rig.protocols import COSE_SUITE
from coapjoule_rig.servers.server import Progress, Server
from coapjoule_rig.servers.service import CLIENT_ID, SERVER_ID, Service

VERSION, GROUP = "EDHOC", "secp256r1"
_FIELD_BYTES = 32


class EdhocResponder(Server):
    name = "aiocoap"

    def __init__(self, address: str, port: int) -> None:
        self._address, self._port = address, port

    @staticmethod
    def refusal(service: Service) -> str:
        if service.kind.version != VERSION:
            return "it has only EDHOC"
        if service.auth != "static_dh" or service.client is None:
            return "it needs a static Diffie-Hellman key at each end"
        if service.suite not in (COSE_SUITE, "") or service.group not in (GROUP, ""):
            return f"it has only {COSE_SUITE} with {GROUP}"
        return ""

    def command(self) -> list[str]:
        # -P keeps a user's own aiocoap.py or cbor2.py, in the working folder, off the path.
        return [sys.executable, "-P", "-m", f"{__name__}_process"]

    def _listen(self) -> tuple[dict[str, int], dict[str, str]]:
        reply = self.process.ask("start", address=self._address, port=self._port)
        return reply.pop("ports"), reply

    def _offer(self, service: Service) -> None:
        credentials = board_credentials(service)
        self.process.ask(
            "offer",
            credential=credentials["credential"].hex(),
            private_key=_scalar(service.identity).hex(),
            initiator_credential=credentials["own_credential"].hex(),
            payload_bytes=service.payload_bytes,
            block_bytes=service.block_bytes,
        )

    def restart_statistics(self) -> None:
        self.process.ask("restart_statistics")

    def statistics(self) -> dict[str, Any]:
        counts = self.process.ask("statistics")
        handshake = {"version": VERSION, "suite": COSE_SUITE, "group": GROUP}
        flags = dict.fromkeys(("resumed", "early_data", "connection_id"), False)
        handshakes = [
            {**handshake, **flags, "client_authenticated": True}
            for _ in range(counts["handshakes"])
        ]
        return {"name": self.name, **counts, "handshakes": handshakes}

    def advance(self, received: int, duration_ms: int) -> Progress:
        """It only ever answers, so it has no timer for the clock to fire."""
        return Progress(self.process.ask("settle", received=received)["sent"], None)


def board_credentials(service: Service) -> dict[str, bytes]:
    """By the field of `run` that names each."""
    if service.client is None:
        raise ValueError("EDHOC needs the client's identity")
    return {
        "credential": _claims_set(service.identity, "server", SERVER_ID),
        "own_credential": _claims_set(service.client, "board", CLIENT_ID),
        "own_key": _scalar(service.client),
    }


def _key(identity: Identity) -> ec.EllipticCurvePrivateKey:
    assert isinstance(identity.private_key, ec.EllipticCurvePrivateKey)
    return identity.private_key


def _scalar(identity: Identity) -> bytes:
    return _key(identity).private_numbers().private_value.to_bytes(_FIELD_BYTES)


def _claims_set(identity: Identity, subject: str, kid: bytes) -> bytes:
    """RFC 9528, 3.5.2: `sub`, and `cnf` with a COSE_Key of `kty`, `kid`, `crv`, `x` and `y`."""
    point = _key(identity).public_key().public_numbers()
    x, y = point.x.to_bytes(_FIELD_BYTES), point.y.to_bytes(_FIELD_BYTES)
    return cbor2.dumps({2: subject, 8: {1: {1: 2, 2: kid, -1: 1, -2: x, -3: y}}}, canonical=True)
