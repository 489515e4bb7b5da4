"""What every one of our servers can do, and how it is started and stopped."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

from coapjoule_rig.servers.process import ServerProcess
from coapjoule_rig.servers.service import ServerError, Service


class Progress(NamedTuple):
    sent: int
    """Datagrams sent to the client since `offer` or `restart_statistics`."""
    next_timer_ms: int | None
    """How far the paced clock must move for a timer to fire."""


class Server(ABC):
    """Making one builds and starts nothing."""

    name: str
    needs: tuple["Server", ...] = ()
    """Those that must be running before it starts."""
    running = False
    process: ServerProcess
    ports: dict[str, int]
    """By listener: udp, dtls, tcp or tls."""
    versions: dict[str, str]

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        """Returns once every port listens."""
        self.process = ServerProcess(self.command())
        try:
            self.ports, self.versions = self._listen()
        except BaseException:
            self.stop()
            raise
        self.running = True

    def stop(self) -> None:
        self.running = False
        self.process.stop()

    def offer(self, service: Service) -> None:
        """Forgets every connection, session and context, and restarts the statistics."""
        if reason := self.refusal(service):
            raise ServerError(reason)
        self._offer(service)

    def warm_up(self) -> None:  # noqa: B027
        """For a server whose code is compiled as it runs: has it talk to itself for a while."""

    @staticmethod
    @abstractmethod
    def refusal(service: Service) -> str:
        """Why it cannot offer this. Empty if it can."""

    @abstractmethod
    def command(self) -> list[str]:
        """Builds the program, if need be."""

    @abstractmethod
    def _listen(self) -> tuple[dict[str, int], dict[str, str]]:
        """Has the new process open its ports. Returns `ports` and `versions`."""

    @abstractmethod
    def _offer(self, service: Service) -> None: ...

    @abstractmethod
    def restart_statistics(self) -> None:
        """Keeps the sessions and the datagram connections, for a board that comes back."""

    @abstractmethod
    def statistics(self) -> dict[str, Any]:
        """`name`, `requests`, `payload_bytes` received, `connections`, `retransmissions`, `busy_s`
        and `handshakes`, each with `version`, `suite`, `group`, `resumed`, `early_data`,
        `connection_id` and `client_authenticated`."""

    @abstractmethod
    def advance(self, received: int, duration_ms: int) -> Progress:
        """Waits until `received` datagrams have come and been fully dealt with, then moves the
        paced clock, and returns once all that is due has been sent."""
