"""Our servers: which of them takes a case, and each running from when it is first needed."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Self

from coapjoule_analysis.errors import InputError
from coapjoule_rig.bench import Ports
from coapjoule_rig.case import Case
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.edhoc import EdhocResponder
from coapjoule_rig.servers.gateway import Gateway
from coapjoule_rig.servers.server import Server
from coapjoule_rig.servers.service import Service


class Pool:
    """On leaving, it stops those that it started."""

    def __init__(self, californium: Californium, address: str, ports: Ports) -> None:
        self.address = address
        self._californium = californium
        self._by_preference = (
            californium,
            EdhocResponder(address, ports.edhoc),
            Gateway(address, ports.gateway, californium),
        )
        self._started = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._started.close()

    def __iter__(self) -> Iterator[Server]:
        """Those that are running."""
        return (server for server in self._by_preference if server.running)

    @property
    def californium(self) -> Server:
        return self.started(self._californium)

    def choose(self, case: Case, service: Service) -> Server:
        reasons = []
        for server in self._by_preference:
            if case.server in (None, server.name):
                if not (refusal := server.refusal(service)):
                    return server
                reasons.append(f"{server.name}: {refusal}")
        raise InputError(f"no server can offer the case {case.name!r} ({'; '.join(reasons)})")

    def started(self, server: Server) -> Server:
        for each in (*server.needs, server):
            if not each.running:
                self._started.enter_context(each)
        return server

    def restart(self) -> None:
        """All that were running, since one may stand on another's ports."""
        servers = list(self)
        for server in servers:
            server.stop()
        for server in servers:
            self.started(server).warm_up()
