"""Notices samples that a stream loses without a sign."""

import math
from collections import deque

JITTER_S = 0.005
"""How much the quickest delivery may vary."""

_CLOCK_TOLERANCE = 200e-6
_TRANSIT_S = 0.05
"""More than the quickest delivery, whose own length cannot be seen."""


class Pace:
    """Compares the stream's length with this computer's clock.

    Late samples catch up and lost ones never do, so a loss shows as a lasting rise in the delay.
    """

    def __init__(self) -> None:
        self._origin: float | None = None
        self._began_by = math.inf
        self._delays: deque[tuple[float, float]] = deque(maxlen=4096)

    def note(self, arrived_at: float, received_s: float) -> None:
        if self._origin is None:
            self._origin = arrived_at
        began_by = self._slowed(arrived_at) - received_s
        self._began_by = min(self._began_by, began_by)
        self._delays.append((arrived_at, began_by - self._began_by))

    def due_s(self, at: float) -> float:
        """A length that reaches past the given time."""
        if self._origin is None:
            return math.inf
        return self._slowed(at) - self._began_by + _TRANSIT_S

    def missing_s(self, since: float) -> float:
        """The least delay of the pieces that came after the given time."""
        return min((delay for at, delay in self._delays if at >= since), default=math.inf)

    def _slowed(self, at: float) -> float:
        """The time on the slowest clock that a sound meter can have."""
        assert self._origin is not None
        return at - (at - self._origin) * _CLOCK_TOLERANCE
