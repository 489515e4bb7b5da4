"""Brings a meter's fixed rate down to the interval that was asked for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.trace import Samples

DEFAULT_INTERVAL_S = 100e-6
"""A capture can then last 33 minutes."""


def samples_per_interval(interval_s: float | None, shortest_s: float, name: str) -> int:
    samples = (interval_s or DEFAULT_INTERVAL_S) / shortest_s
    if samples < 0.999:
        raise InputError(f"{name} cannot sample faster than {shortest_s:g} s; raise interval_s")
    return round(samples)


class Averager:
    """Means over groups of samples. Unlike picking samples, that keeps their charge."""

    def __init__(self, group: int) -> None:
        self.count = 0
        self._group = group
        self._open_count, self._open_sum = 0, 0.0
        self._means: list[Samples] = [np.empty(0)]
        self._taken = 0

    def add(self, samples: NDArray[Any]) -> None:
        if not len(samples):
            return
        starts = np.arange(-self._open_count, len(samples), self._group).clip(0)
        sums = np.add.reduceat(samples, starts, dtype=np.float64)
        sums[0] += self._open_sum
        whole, self._open_count = divmod(self._open_count + len(samples), self._group)
        self._open_sum = float(sums[whole:].sum())
        if whole:
            self._means.append(sums[:whole] / self._group)
            self.count += whole

    def means(self, end: int | None = None) -> Samples:
        """Gives and forgets those before the one of this number, or else all."""
        means = np.concatenate(self._means)
        length = len(means) if end is None else max(end - self._taken, 0)
        self._means = [means[length:].copy()]
        self._taken += min(length, len(means))
        return means[:length]
