"""Joins a Joulescope's signals, which come apart and at different rates, into one trace."""

from typing import Any

import numpy as np

from coapjoule_analysis.trace import Samples, Trace
from coapjoule_rig.meters.averager import Averager
from coapjoule_rig.meters.meter import Capture
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.meters.streaming import Inbox

TICK_S = 1e-6
"""Every signal of every model has a whole number of samples in this time."""
RANGE_A = 10.0

Piece = tuple[str, dict[str, Any]]
"""The signal, which is "i", "v" or "gpi", and the maker's message."""

_NAMES = {"i": "current", "v": "voltage", "gpi": "marker"}
_LONGEST_GAP_S = 2.0
_VOLTAGE_TOLERANCE = 0.1
_REVERSED_A = -1e-6
"""Beyond any offset, and less than a sleeping board draws."""


class _Signal:
    """Means over intervals that begin at the same sample ids for every signal."""

    def __init__(self, message: dict[str, Any], ticks: int) -> None:
        self.rate, self.step = message["sample_rate"], message["decimate_factor"]
        ids = round(self.rate * TICK_S * ticks)
        if not ids or ids % self.step:
            raise ValueError(f"comes at {self.rate / self.step:g} Hz")
        self.first = -(-message["sample_id"] // ids)
        self.averager = Averager(ids // self.step)
        self.start_id = self.first * ids
        self.next_id: int = message["sample_id"]

    @property
    def end(self) -> int:
        return int(self.first + self.averager.count)

    def add(self, message: dict[str, Any], samples: Samples) -> int:
        """Gives the number of samples that are missing before these."""
        if (message["sample_rate"], message["decimate_factor"]) != (self.rate, self.step):
            raise ValueError("changed its rate")
        skipped = message["sample_id"] - self.next_id
        if not 0 <= skipped <= _LONGEST_GAP_S * self.rate:
            raise ValueError(f"jumped by {skipped / self.rate:.3g} s")
        if missing := -(-skipped // self.step):
            samples = np.append(np.full(missing, np.nan), samples)
        early = max(-((self.next_id - self.start_id) // self.step), 0)
        self.averager.add(samples[early:])
        self.next_id = message["sample_id"] + (len(samples) - missing) * self.step
        return int(missing)


class Recording:
    def __init__(self, settings: MeterSettings, ticks: int, inbox: Inbox[Piece]) -> None:
        self.loss: str | None = None
        self._settings = settings
        self._ticks = ticks
        self._inbox = inbox
        self._expected = 2 if settings.marker_channel is None else 3
        self._signals: dict[str, _Signal] = {}
        self._taken = 0

    @property
    def count(self) -> int:
        if len(self._signals) < self._expected:
            return 0
        return max(min(signal.end for signal in self._signals.values()) - self._first, 0)

    def feed(self, piece: Piece) -> float | None:
        name, message = piece
        samples = message["data"]
        if name == "gpi":
            samples = np.unpackbits(samples, bitorder="little")
        elif name == "i":
            samples = np.where(np.abs(samples) >= RANGE_A, np.inf, samples)
        try:
            if name not in self._signals:
                self._signals[name] = _Signal(message, self._ticks)
            signal = self._signals[name]
            missing = signal.add(message, samples)
        except ValueError as error:
            raise self._inbox.fail(f"cannot be followed: its {_NAMES[name]} {error}") from error
        if missing:
            self.loss = self.loss or f"the Joulescope's {_NAMES[name]} skips {missing}"
        if name != "i" or len(self._signals) < self._expected:
            return None
        return float(signal.next_id / signal.rate - self._first * self._ticks * TICK_S)

    def finish(self) -> Capture:
        length, self._taken = self.count - self._taken, self.count
        signals = {}
        for name, signal in self._signals.items():
            means = signal.averager.means(self._first + self.count - signal.first)
            signals[name] = means = means[len(means) - length :]
            if not self.loss and (blanks := np.count_nonzero(np.isnan(means))):
                self.loss = f"the Joulescope's {_NAMES[name]} is not a number in {blanks}"
        logged = self._settings.log_voltage
        trace = Trace(
            interval_s=self._ticks * TICK_S,
            current_a=signals["i"],
            voltage_v=signals["v"] if logged else self._settings.voltage,
            voltage_source="logged" if logged else "declared",
            marker=signals.get("gpi"),
        )
        return Capture(trace, self._wiring_fault(trace))

    @property
    def _first(self) -> int:
        return int(max(signal.first for signal in self._signals.values()))

    def _wiring_fault(self, trace: Trace) -> str | None:
        """Either mistake gives a clean trace and a wrong energy."""
        if not len(trace.current_a):
            return None
        voltage_v, expected_v = float(np.mean(trace.voltage_v)), self._settings.voltage
        if abs(voltage_v - expected_v) > _VOLTAGE_TOLERANCE * expected_v:
            return (
                f"the Joulescope measures {voltage_v:.2f} V where meter.voltage is {expected_v:g}; "
                "check the supply and the voltage leads"
            )
        if trace.current_a.mean() < _REVERSED_A:
            return "the current is negative; swap the Joulescope's current leads"
        return None
