"""Runs the virtual board, the relay and the server's timers as events on one virtual clock.

The client tells its marks as it makes them, so its work takes the time that the board's would.
Nobody waits for a real timer, and nobody acts until the others have come to rest.
"""

import math
import socket
import struct
import time
from collections import deque
from typing import NamedTuple, cast

from coapjoule_analysis.errors import CoapjouleError, InvalidRunError
from coapjoule_analysis.marks import Kind, Mark
from coapjoule_rig.network.datagram_relay import DatagramRelay
from coapjoule_rig.network.passage import DOWN, UP, Direction
from coapjoule_rig.network.relay import Parcel
from coapjoule_rig.servers.server import Server
from coapjoule_rig.virtual.timeline import Arrival, Timeline

LOOPBACK_LIMIT_S = 10.0
"""For a datagram that has been sent to show up at the relay."""

_ANSWER = struct.Struct("!II")


class _Outbound(NamedTuple):
    send: int
    """Which of the client's it is."""
    parcel: Parcel


class _Inbound(NamedTuple):
    arrival: Arrival
    parcel: Parcel


class Conductor:
    """For one run, with a paced server whose statistics have just restarted.

    The whole round trip of the board's profile is spent on the way up. That only shifts the
    server's clock, which nobody can tell.
    """

    def __init__(self, relay: DatagramRelay, server: Server) -> None:
        self.failure: CoapjouleError | None = None
        self._relay = relay
        self._server = server
        self._outbound: deque[_Outbound] = deque()
        self._inbound: deque[_Inbound] = deque()
        self._sends = self._served = self._answers = self._last_served = 0
        self._client_ms = 0
        self._server_s = self._relay_s = 0.0
        self._timer_ms: int | None = None

    def conduct(self, client: socket.socket, timeline: Timeline) -> None:
        """Speaks with main/host/conductor.c until its window closes."""
        self._timeline = timeline
        started_s = time.time()
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._relay.passage.clock = lambda: started_s + self._relay_s
        with client.makefile(encoding="utf-8") as lines:
            for line in lines:
                verb, name, number = line.split()
                if verb != "ask":
                    self._hear(Mark(0, cast(Kind, verb), name, int(number)))
                else:
                    client.sendall(self._answer(name == "wait", int(number)))
        try:
            while self._outbound and self.failure is None:
                self._step()
        except CoapjouleError as error:
            self.failure = error

    def _hear(self, mark: Mark) -> None:
        try:
            if self.failure is None:
                self._timeline.follow(mark)
                if mark.name == "net.send":
                    self._relay_s = self._timeline.now_s
                    self._outbound += [_Outbound(self._sends, sent) for sent in self._take(UP)]
                    self._sends += 1
        except CoapjouleError as error:
            self.failure = error

    def _answer(self, waiting: bool, timeout_ms: int) -> bytes:
        """After a failure every wait runs out, so that the client soon gives up."""
        until_s = None
        try:
            if self.failure is None and waiting:
                until_s = self._await_data(self._timeline.now_s + timeout_ms / 1000)
        except CoapjouleError as error:
            self.failure = error
        if self.failure is not None:
            return _ANSWER.pack(timeout_ms, False)
        now_ms = round(1000 * (self._timeline.now_s if until_s is None else until_s))
        elapsed_ms = max(now_ms + (timeout_ms if until_s is None else 0) - self._client_ms, 0)
        self._client_ms += elapsed_ms
        return _ANSWER.pack(elapsed_ms, until_s is not None)

    def _await_data(self, deadline_s: float) -> float | None:
        """When the next datagram has reached the client, if that is in time."""
        timeline = self._timeline
        while not self._inbound and self._next_event_s() <= deadline_s:
            self._step()
        if not self._inbound:
            return None
        arrival, parcel = self._inbound[0]
        readable_s = timeline.readable_s(arrival)
        if readable_s > deadline_s:
            return None
        self._inbound.popleft()
        timeline.expect(arrival)
        self._relay.deliver(parcel)
        return readable_s

    def _next_datagram_s(self) -> float:
        return self._timeline.served_s(self._outbound[0].send) if self._outbound else math.inf

    def _next_timer_s(self) -> float:
        return math.inf if self._timer_ms is None else self._server_s + self._timer_ms / 1000

    def _next_event_s(self) -> float:
        return min(self._next_datagram_s(), self._next_timer_s())

    def _step(self) -> None:
        """The next thing that happens at the server."""
        datagram_s = self._next_datagram_s()
        if self._timer_ms is not None and self._next_timer_s() <= datagram_s:
            self._advance(max(self._timer_ms, 1))
            return
        if self._timer_ms is None:
            self._server_s = datagram_s
        elif (duration_ms := math.floor(1000 * (datagram_s - self._server_s))) > 0:
            self._advance(duration_ms)
        self._last_served, parcel = self._outbound.popleft()
        self._relay.deliver(parcel)
        self._served += 1
        self._advance(0)

    def _advance(self, duration_ms: int) -> None:
        sent, self._timer_ms = self._server.advance(self._served, duration_ms)
        self._server_s += duration_ms / 1000
        served_s = self._timeline.served_s(self._last_served)
        after_s = max(self._server_s - served_s, 0)
        self._relay_s = served_s + after_s
        for _ in range(self._answers, sent):
            self._inbound += [
                _Inbound(Arrival(self._last_served, after_s, len(parcel.data)), parcel)
                for parcel in self._take(DOWN)
            ]
        self._answers = sent

    def _take(self, direction: Direction) -> list[Parcel]:
        parcels = self._relay.expect(direction, LOOPBACK_LIMIT_S)
        if parcels is None:
            sender = "client" if direction == UP else "server"
            raise InvalidRunError(f"a datagram that the {sender} sent never reached the relay")
        return parcels
