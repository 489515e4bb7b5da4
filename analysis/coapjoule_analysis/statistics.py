"""A metric's summary over the runs of a case. The run is the unit: its requests are not."""

import math
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv, stdtrit

from coapjoule_analysis.trace import Samples

TAIL = 0.025
RESAMPLES = 2000
MIN_DISTINCT_FOR_BOOTSTRAP = 10
"""With fewer, resamples of nearly no spread make the bootstrap's interval absurdly wide."""
MIN_RUNS_FOR_MEDIAN_INTERVAL = 5
MIN_RUNS_FOR_P95 = 60
"""With fewer than either, even the whole range of the runs misses the quantile too often."""


class Estimate(NamedTuple):
    """A figure, and its 95 % interval if it has one."""

    value: float
    low: float = math.nan
    high: float = math.nan


UNKNOWN = Estimate(math.nan)


class Summary(NamedTuple):
    n: int
    mean: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    median: float = math.nan
    p95: float = math.nan
    std: float = math.nan
    median_low: float = math.nan
    median_high: float = math.nan
    p95_low: float = math.nan
    p95_high: float = math.nan


def summarise(values: Samples, further: float = 0.0) -> Summary:
    """Whatever cannot be told from this few runs is NaN. `further` is as for `mean_of`."""
    n = len(values)
    if n == 0:
        return Summary(0)
    median = _quantile(values, 0.5)
    if n < MIN_RUNS_FOR_MEDIAN_INTERVAL:
        median = Estimate(median.value)
    p95 = _quantile(values, 0.95) if n >= MIN_RUNS_FOR_P95 else UNKNOWN
    std = float(values.std(ddof=1)) if n > 1 else math.nan
    mean = mean_of(values, further)
    return Summary(n, *mean, median.value, p95.value, std, *median[1:], *p95[1:])


def mean_of(values: Samples, further: float = 0.0) -> Estimate:
    """No interval of a cost goes below 0. It allows for a run `further` beyond the dearest."""
    if len(values) < 2:
        return Estimate(float(values[0])) if len(values) else UNKNOWN
    mean = float(values.mean())
    low, high = _interval(values, mean, float(values.std(ddof=1)) / math.sqrt(len(values)))
    found = Estimate(mean, 0.0 if low < 0 <= values.min() else low, high)
    return allowing_for(found, values, values.max() + further) if further > 0 else found


def _interval(values: Samples, mean: float, error: float) -> tuple[float, float]:
    """From a studentised bootstrap, which follows the long upper tail that energies have."""
    n = len(values)
    _, repeats = np.unique(values, return_counts=True)
    if len(repeats) < MIN_DISTINCT_FOR_BOOTSTRAP or repeats.max() > n / 2:
        reach = float(stdtrit(n - 1, 1 - TAIL)) * error
        return mean - reach, mean + reach
    # A fixed seed makes the tables the same each time that they are rebuilt.
    resamples = np.random.default_rng(0).choice(values - mean, (RESAMPLES, n))
    spread = np.maximum(resamples.std(axis=1, ddof=1), np.finfo(float).eps * error)
    t_values = np.quantile(resamples.mean(axis=1) / spread * math.sqrt(n), [1 - TAIL, TAIL])
    # One outlier among near-equal runs would otherwise push a bound far beyond every run.
    low, high = np.clip(mean - t_values * error, values.min(), values.max())
    return float(low), float(high)


def _quantile(values: Samples, share: float) -> Estimate:
    """Its bounds are ranks among the runs, which hold whatever the distribution."""
    n = len(values)
    low, high = np.interp(_bounding_ranks(n, share), np.arange(1, n + 1), np.sort(values))
    return Estimate(float(np.quantile(values, share)), float(low), float(high))


@cache
def _bounding_ranks(n: int, share: float) -> Samples:
    """The k-th of n runs lies at a beta-distributed share of the whole, also for a fractional k."""
    ranks = np.linspace(1, n, 20 * n)
    chance_above = 1 - betainc(ranks, n + 1 - ranks, share)
    return np.interp([TAIL, 1 - TAIL], chance_above, ranks)


def rate_of(successes: Samples, trials: Samples) -> Estimate:
    """Successes over trials, with Clopper and Pearson's interval.

    Trials of one run fail together, so they count for as many independent ones as the spread
    between runs shows (Korn and Graubard), and a run counts as one if all went the same way.
    """
    runs, rate = len(trials), float(successes.sum() / trials.sum())
    worth = float(runs)
    if 0 < rate < 1 and runs > 1:
        variance = float((successes - rate * trials).var(ddof=1) / runs / trials.mean() ** 2)
        doubt = float(stdtrit(trials.sum() - 1, TAIL) / stdtrit(runs - 1, TAIL)) ** 2
        shown = rate * (1 - rate) / variance * doubt if variance > 0 else math.inf
        worth = min(max(shown, runs), float(trials.sum()))
    good, bad = rate * worth, (1 - rate) * worth
    low = float(betaincinv(good, bad + 1, TAIL)) if good else 0.0
    high = float(betaincinv(good + 1, bad, 1 - TAIL)) if bad else 1.0
    return Estimate(rate, low, high)


def ratio_of(above: Samples, below: Samples, divisor: Estimate | None = None) -> Estimate:
    """One total over another from the same runs. `divisor` stands in for the mean of `below`.

    The two means' own intervals are combined, so that the ratio keeps their skew.
    """
    top, bottom = mean_of(above), divisor or mean_of(below)
    if not (top.value > 0 and bottom.value > 0):
        return UNKNOWN
    varied = np.ptp(above) > 0 and np.ptp(below) > 0
    correlation = float(np.corrcoef(above, below)[0, 1]) if varied else 0.0

    def factor(top_bound: float, bottom_bound: float) -> float:
        if top_bound <= 0 or bottom_bound <= 0:
            return math.inf
        a, b = abs(math.log(top_bound / top.value)), abs(math.log(bottom_bound / bottom.value))
        return math.exp(math.sqrt(max(a * a + b * b - 2 * correlation * a * b, 0)))

    ratio = top.value / bottom.value
    low, high = ratio / factor(top.low, bottom.high), ratio * factor(top.high, bottom.low)
    return Estimate(ratio, low, high)


def allowing_for(
    estimate: Estimate, costs: Samples, unseen: float, delivered: Samples | None = None
) -> Estimate:
    """Raises the upper bound of a mean, or of a cost per delivery, for a run that none was like.

    This is Gaffke's bound: one more run, which costs `unseen` and delivers nothing, gets a random
    weight like each of the others. For runs that only fail or not, it is Clopper and Pearson's.
    """
    if not math.isfinite(estimate.high + unseen):
        return estimate
    weights = np.random.default_rng(0).standard_exponential((RESAMPLES, len(costs) + 1))
    shared_by = weights.sum(axis=1) if delivered is None else weights[:, :-1] @ delivered
    high = np.quantile(weights @ np.append(costs, unseen) / shared_by, 1 - TAIL)
    return estimate._replace(high=max(estimate.high, float(high)))


def weighted_sum(terms: Iterable[tuple[float, Estimate]]) -> Estimate:
    """Of estimates from separate runs. Their reaches add in quadrature, each side by itself."""
    total = down = up = 0.0
    for weight, (value, low, high) in terms:
        below, above = (value - low, high - value) if weight > 0 else (high - value, value - low)
        total += weight * value
        down, up = math.hypot(down, weight * below), math.hypot(up, weight * above)
    return Estimate(total, total - down, total + up)
