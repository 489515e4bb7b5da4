"""Directs the Californium server."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from coapjoule_rig import build, tools
from coapjoule_rig.bench import Ports
from coapjoule_rig.credential_profiles import DEFAULT_PROFILE
from coapjoule_rig.credentials import Credentials, Identity
from coapjoule_rig.protocols import SCHEMES
from coapjoule_rig.servers import californium_limits
from coapjoule_rig.servers.server import Progress, Server
from coapjoule_rig.servers.service import CLIENT_ID, SERVER_ID, Service

_JAVA_OPTIONS = ("-XX:+UseSerialGC", "-Xms64m", "-Xmx256m", "-XX:-UsePerfData")
_WARM_PROFILES = ("ecdsa256", "ed25519")
"""Beside the user's default credentials. These take no time to make."""


class Californium(Server):
    name = "californium"
    refusal = staticmethod(californium_limits.refusal)

    def __init__(self, address: str, ports: Ports) -> None:
        self._address, self._wanted_ports = address, ports.model_dump(include=set(SCHEMES))

    def command(self) -> list[str]:
        return [tools.find_java(), *_JAVA_OPTIONS, "-jar", str(build.server_jar())]

    def _listen(self) -> tuple[dict[str, int], dict[str, str]]:
        """The identity is for the warm-up. Each offer names its own."""
        fields = _fields(Service(Credentials().server(DEFAULT_PROFILE, "127.0.0.1")))
        reply = self.process.ask("start", address=self._address, ports=self._wanted_ports, **fields)
        return reply.pop("ports"), reply

    def warm_up(self) -> None:
        with TemporaryDirectory() as folder:
            throw_away = Credentials(Path(folder))
            samples = [_sample(throw_away, profile) for profile in _WARM_PROFILES]
            self.process.ask("warm_up", samples=samples)

    def _offer(self, service: Service) -> None:
        self.process.ask("configure", **_fields(service))

    def restart_statistics(self) -> None:
        self.process.ask("restart_stats")

    def advance(self, received: int, duration_ms: int) -> Progress:
        return Progress(**self.process.ask("advance", received=received, duration_ms=duration_ms))

    def statistics(self) -> dict[str, Any]:
        return {"name": self.name, **self.process.ask("stats")}


def _fields(service: Service) -> dict[str, object]:
    oscore = service.oscore and {
        "master_secret": service.oscore.secret.hex(),
        "master_salt": service.oscore.salt.hex(),
        "sender_id": SERVER_ID.hex(),
        "recipient_id": CLIENT_ID.hex(),
    }
    fields: dict[str, object] = {
        "payload_bytes": service.payload_bytes,
        "mtu": service.mtu,
        "block_bytes": service.block_bytes,
        "paced": service.paced,
        "oscore": oscore,
    }
    if not service.protocol:
        return fields | _security(service) | {"protocol": "all"}
    if not service.kind.tls:
        return fields | {"protocol": "none"}
    version = "13" if service.kind.tls13 else "12"
    return fields | _security(service) | {"protocol": service.kind.listener + version}


def _security(service: Service) -> dict[str, object]:
    psk = service.psk and {"identity": service.psk.identity, "key": service.psk.key.hex()}
    return {
        **({} if service.psk else _files(service.identity)),
        "raw_key": service.auth == "raw_key",
        "client": service.client and _trust(service.client),
        "psk": psk,
        "suite": service.suite,
        "group": service.group,
        "cookie": service.cookie,
        "tickets": service.tickets,
        "resumption": service.resumption,
        "connection_id": service.connection_id,
        "retransmit_ms": round(service.retransmit_s * 1000),
        "max_retransmit": service.max_retransmit,
    }


def _sample(credentials: Credentials, profile: str) -> dict[str, object]:
    server, client = credentials.server(profile, "127.0.0.1"), credentials.client(profile)
    return {**_files(server), "client": _trust(client), "client_files": _files(client)}


def _files(identity: Identity) -> dict[str, str]:
    return {"certificate_chain": str(identity.chain), "private_key": str(identity.key)}


def _trust(client: Identity) -> dict[str, str]:
    if client.kind.auth == "raw_key":
        return {"public_key": client.public_key_der.hex()}
    return {"ca": str(client.ca)}
