"""What autoranging meters share when they send samples unasked, at one fixed rate.

The stream runs for as long as the connection is open, and a capture is a stretch of it.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar

import numpy as np

from coapjoule_analysis.errors import CoapjouleError
from coapjoule_rig.meters.meter import Capture, Description, Meter, MeterError
from coapjoule_rig.meters.pace import JITTER_S, Pace

SILENCE_S = 3.0
CATCH_UP_S = 2.0
"""How long a stream that is only late may take to reach the present."""

_BACKLOG_S = 0.05
_POLL_S = 0.005

Piece = TypeVar("Piece")
Fed = TypeVar("Fed", contravariant=True)


class Inbox(Generic[Piece]):
    """Passes pieces of the stream from the thread that receives them to the one that drains."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.failure: str | None = None
        self.keeping = False
        self._pieces: deque[tuple[float, Piece]] = deque()
        self._heard_at = time.perf_counter()

    def put(self, piece: Piece) -> None:
        self._heard_at = now = time.perf_counter()
        if self.keeping and not self.failure:
            self._pieces.append((now, piece))

    def take(self) -> list[tuple[float, Piece]]:
        """The pieces that are waiting, each with the time when it came."""
        return [self._pieces.popleft() for _ in range(len(self._pieces))]

    def fail(self, reason: str) -> MeterError:
        """The first failure ends the connection, and stays its reason."""
        self.failure = self.failure or f"{self.name} {reason}"
        return MeterError(self.failure)

    def check(self) -> None:
        if self.failure or time.perf_counter() - self._heard_at > SILENCE_S:
            raise self.fail("sends no samples; check its USB cable, or plug it in again")

    def await_next(self) -> None:
        since = self._heard_at = time.perf_counter()
        while self._heard_at == since:
            time.sleep(_POLL_S)
            self.check()


class Recording(Protocol[Fed]):
    """Turns pieces of the stream into a trace."""

    loss: str | None
    """The first sign of lost samples. They are NaN in the trace."""

    @property
    def count(self) -> int:
        """Samples of the trace so far."""

    def feed(self, piece: Fed) -> float | None:
        """Gives the seconds of stream that are now in, if the piece adds to them."""

    def finish(self) -> Capture:
        """The samples since the last call, with any fault but their loss and their range."""


class Connection(Protocol[Piece]):
    """An instrument that was opened with its output off, and set up, and now streams."""

    inbox: Inbox[Piece]
    description: Description
    interval_s: float
    range_a: float
    hides_losses: bool
    """Whether samples can go missing without a sign in the stream."""

    def switch(self, on: bool) -> None: ...
    def record(self) -> Recording[Piece]: ...
    def close(self) -> None: ...


@contextmanager
def streaming_meter(open_connection: Callable[[], Connection[Piece]]) -> Iterator[Meter]:
    meter = StreamingMeter(open_connection)
    try:
        yield meter
    finally:
        meter.shut_down()


class StreamingMeter(Generic[Piece]):
    modelled = False

    def __init__(self, open_connection: Callable[[], Connection[Piece]]) -> None:
        self._open = open_connection
        self._lock = threading.RLock()
        self._connection = open_connection()
        self._description = self._connection.description
        self._wanted_on = self._may_be_on = False
        self._capture: _Capturing[Piece] | None = None

    def describe(self) -> Description:
        return dict(self._description)

    def power(self, on: bool) -> None:
        with self._lock:
            self._wanted_on = on
            if self._connection.inbox.failure:
                self._reconnect()
            self._may_be_on |= on
            self._connection.switch(on)
            self._may_be_on = on

    def start(self, low_range: bool = False) -> None:
        with self._lock:
            if self._connection.inbox.failure:
                self.power(self._wanted_on)
            self._capture = None
            self._capture = _Capturing(self._connection, low_range)

    def drain(self) -> int:
        return self._running().drain()

    def take(self) -> Capture:
        return self._running().take()

    def stop(self) -> Capture:
        capture, self._capture = self._running(), None
        return capture.end()

    def shut_down(self) -> None:
        try:
            if self._may_be_on:
                try:
                    self.power(False)
                except (CoapjouleError, KeyboardInterrupt):
                    self.power(False)  # On a new connection, if that one broke.
        except CoapjouleError as error:
            raise MeterError(f"the board may still be powered, so unplug it: {error}") from error
        finally:
            self._connection.close()

    def _running(self) -> "_Capturing[Piece]":
        if self._capture is None:
            raise MeterError("the meter is not recording; start it first")
        return self._capture

    def _reconnect(self) -> None:
        self._connection.close()
        try:
            connection = self._open()
        except CoapjouleError as error:
            raise MeterError(str(error)) from error
        now, before = connection.description, self._description
        if changed := [key for key in before if now[key] != before[key]]:
            connection.close()
            self._may_be_on = False
            raise MeterError(
                f"{connection.inbox.name} came back with another {changed[0]}; start a new campaign"
            )
        self._connection = connection


class _Capturing(Generic[Piece]):
    def __init__(self, connection: Connection[Piece], low_range: bool) -> None:
        self._connection = connection
        self._inbox = connection.inbox
        self._low_range = low_range
        self._recording = connection.record()
        self._pace = Pace()
        # What piled up while this process was busy may have gaps that are no fault of the run.
        self._inbox.keeping = False
        time.sleep(_BACKLOG_S)
        self._inbox.take()
        self._inbox.keeping = True
        if not self._wait(lambda: self._recording.count > 0, SILENCE_S + 2 * connection.interval_s):
            raise self._inbox.fail("sends no samples that make sense; plug it in again")

    def drain(self) -> int:
        self._inbox.check()
        for arrived_at, piece in self._inbox.take():
            if (received_s := self._recording.feed(piece)) is not None:
                self._pace.note(arrived_at, received_s)
        return self._recording.count

    def take(self) -> Capture:
        lateness = self._reach(time.perf_counter())
        capture = self._recording.finish()
        loss, self._recording.loss = self._recording.loss or lateness, None
        if loss:
            self._pace = Pace()  # Or every later piece would seem late too.
        faults = [loss and f"lost samples: {loss}", capture.fault]
        return Capture(capture.trace, "; ".join(filter(None, faults)) or None)

    def end(self) -> Capture:
        try:
            capture = self.take()
        finally:
            self._inbox.keeping = False
        faults = [capture.fault]
        if not self._low_range and (over := np.count_nonzero(np.isinf(capture.trace.current_a))):
            range_a = self._connection.range_a
            faults.append(f"the current was over the {range_a:g} A range in {over} samples")
        return Capture(capture.trace, "; ".join(filter(None, faults)) or None)

    def _reach(self, now: float) -> str | None:
        """Drains until the trace covers `now`. Says so if the stream has fallen behind for good."""
        recording, pace, interval_s = self._recording, self._pace, self._connection.interval_s

        def in_step() -> bool:
            return not self._connection.hides_losses or pace.missing_s(now) <= JITTER_S

        def covered() -> bool:
            return recording.count * interval_s >= pace.due_s(now)

        def done() -> bool:
            return covered() and (in_step() or recording.loss is not None)

        if self._wait(done, CATCH_UP_S + interval_s):
            return None
        if covered():
            return f"the stream is {pace.missing_s(now) * 1e3:.0f} ms behind this computer's clock"
        return "the stream did not reach the end of the capture"

    def _wait(self, done: Callable[[], bool], patience_s: float) -> bool:
        deadline = time.perf_counter() + patience_s
        while True:
            too_late = time.perf_counter() > deadline
            self.drain()
            if (finished := done()) or too_late:
                return finished
            time.sleep(_POLL_S)
