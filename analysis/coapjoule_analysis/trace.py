"""A recording of the supply, sampled at a fixed interval."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float64]
VoltageSource = Literal["logged", "set_point", "declared"]


@dataclass(frozen=True)
class Trace:
    """Sample k is the mean over [k, k + 1) x `interval_s`."""

    interval_s: float
    current_a: Samples
    """As the meter read it, with `zero_a` still in it."""
    voltage_v: Samples | float
    voltage_source: VoltageSource
    marker: Samples | None = None
    """The marker pin in any unit: a voltage, or a logic level."""
    zero_a: float = 0.0
    """What the meter read on this range with no current flowing."""
    modelled: bool = False
    """Whether a virtual meter recorded it."""

    @property
    def source(self) -> str:
        return "modelled" if self.modelled else "measured"

    @property
    def duration_s(self) -> float:
        return len(self.current_a) * self.interval_s

    @property
    def net_current_a(self) -> Samples:
        return self.current_a - self.zero_a

    @property
    def power_w(self) -> Samples:
        return self.net_current_a * self.voltage_v
