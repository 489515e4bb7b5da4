"""Whether cases differ, and how small a difference the runs could have shown."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.statistics import TAIL
from coapjoule_analysis.summary import per_run
from coapjoule_analysis.tables import Tables
from coapjoule_analysis.trace import Samples

POWER = 0.8
"""A difference counts as detectable if it would be found this often."""
_ROUNDING = 1e-9
"""A difference below this share of the means comes from arithmetic alone."""
_NO_BOUND = math.log(1e6)
"""Two runs can put a bound at 10^100 times the mean, which is no bound."""

Pair = tuple[str, str]


class Difference(NamedTuple):
    """Its interval and its p-value allow for `tests` comparisons, by Bonferroni's rule."""

    n: int
    tests: int
    difference: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan
    relative: float = math.nan
    p_value: float = math.nan
    different: bool = False
    detectable: float = math.nan
    runs_to_halve: float = math.nan
    freedom: float = math.nan
    """The test's degrees of freedom."""


def paired(values: Samples, others: Samples, tests: int = 1) -> Difference:
    """`values` less `others`, over the blocks in which neither is NaN."""
    both = ~np.isnan(values - others)
    gaps, n = (values - others)[both], int(both.sum())
    if n == 0:
        return Difference(0, tests)
    error = float(gaps.std(ddof=1)) / math.sqrt(n) if n > 1 else math.nan
    return _judge(n, tests, float(gaps.mean()), float(others[both].mean()), error, n - 1)


def unpaired(values: Samples, others: Samples, tests: int = 1) -> Difference:
    """Welch's test, for runs that share no block."""
    n, base = min(len(values), len(others)), float(others.mean())
    error, freedom = math.nan, n - 1.0
    if n > 1:
        parts = [(float(runs.var(ddof=1)) / len(runs), len(runs) - 1) for runs in (values, others)]
        if error := math.sqrt(sum(variance for variance, _ in parts)):
            freedom = 1 / sum((variance / error**2) ** 2 / own for variance, own in parts)
    return _judge(n, tests, float(values.mean()) - base, base, error, freedom)


def proportional(values: Samples, others: Samples, tests: int = 1) -> Difference:
    """Welch's test on the logarithms of the means, for costs whose spread grows with them.

    Not for runs with rare retransmissions, a few of which would pass for a change.
    """
    mean, base = float(values.mean()), float(others.mean())
    if not (mean > 0 and base > 0):
        return unpaired(values, others, tests)
    # To first order, a run moves the logarithm of its mean by its own share of that mean.
    logs = unpaired(math.log(mean / base) + values / mean, others / base, tests)

    def rise(log: float) -> float:
        return math.inf if log > _NO_BOUND else base * math.expm1(log)

    return logs._replace(
        difference=mean - base,
        ci_low=rise(logs.ci_low),
        ci_high=rise(logs.ci_high),
        relative=mean / base - 1,
        detectable=rise(logs.detectable),
    )


def _judge(n: int, tests: int, gap: float, base: float, error: float, freedom: float) -> Difference:
    relative = gap / base if base else math.nan
    if n < 2:
        return Difference(n, tests, gap, relative=relative)
    error = max(error, _ROUNDING * abs(base), math.ulp(0))
    reach = float(stdtrit(freedom, 1 - TAIL / tests)) * error
    p_value = min(2 * tests * float(stdtr(freedom, -abs(gap) / error)), 1.0)
    detectable = _errors_to_detect(freedom, tests) * error
    return Difference(
        *(n, tests, gap, gap - reach, gap + reach, relative, p_value, abs(gap) > reach),
        detectable=detectable,
        runs_to_halve=runs_needed(n, 2, 1, tests, freedom),
        freedom=freedom,
    )


def _errors_to_detect(freedom: float, tests: int) -> float:
    return float(stdtrit(freedom, 1 - TAIL / tests) + stdtrit(freedom, POWER))


@lru_cache
def runs_needed(
    n: int, detectable: float, wanted: float, tests: int = 1, freedom: float | None = None
) -> int:
    """The runs of each case that would show `wanted`, where `n` could show `detectable`.

    `freedom` is that of the test on those `n`, if it was not a paired one.
    """
    if n < 2 or not wanted > 0 or not 0 <= detectable < math.inf:
        raise InputError("the runs needed follow from at least 2 runs and a difference above 0")
    freedom_per_run = 1 if freedom is None else freedom / (n - 1)

    def resolution(runs: int) -> float:
        return _errors_to_detect(freedom_per_run * (runs - 1), tests) / math.sqrt(runs)

    now = resolution(n)
    too_few, enough = 1, max(n, math.ceil(n * (detectable / wanted) ** 2))
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        if detectable * resolution(middle) <= wanted * now:
            enough = middle
        else:
            too_few = middle
    return enough


def by_block(tables: Tables, metric: str) -> dict[str, Samples]:
    """Each case's value in every block, NaN where it has none. A retry keeps its block."""
    blocks = tables.runs["block"].unique()
    columns: dict[str, Samples] = {}
    for case, runs in tables.by_case().items():
        values = pd.Series(per_run(runs, tables.phases, metric), index=runs["block"])
        if values.notna().any():
            columns[case] = np.asarray(values.groupby(level=0).mean().reindex(blocks), np.float64)
    return columns


def differences(
    tables: Tables, metric: str = "energy_j", pairs: Sequence[Pair] | None = None
) -> pd.DataFrame:
    """`case` less `other`, for the pairs given, or for each case against every earlier one."""
    if unknown := sorted({case for pair in pairs or () for case in pair} - set(tables.cases)):
        raise InputError(f"the campaign has no case {unknown[0]!r}")
    values = by_block(tables, metric)
    if pairs is None:
        pairs = [(case, other) for other, case in combinations(values, 2)]
    pairs = [pair for pair in pairs if set(pair) <= values.keys()]
    return _tabulate(tables, metric, values, pairs, len(pairs))


def neighbours(tables: Tables, metric: str = "energy_j") -> pd.DataFrame:
    """Each case less the next dearer one. The data chose these pairs, so all pairs are counted."""
    values = by_block(tables, metric)
    ranked = sorted(values, key=lambda case: float(np.nanmean(values[case])))
    return _tabulate(tables, metric, values, list(pairwise(ranked)), math.comb(len(ranked), 2))


def _tabulate(
    tables: Tables, metric: str, values: Mapping[str, Samples], pairs: Sequence[Pair], tests: int
) -> pd.DataFrame:
    servers = {case: set(runs["server"].dropna()) for case, runs in tables.by_case().items()}
    rows = [
        (
            *(case, other, tables.source, metric),
            *paired(values[case], values[other], tests),
            servers[case] != servers[other],
        )
        for case, other in pairs
    ]
    columns = ["case", "other", "source", "metric", *Difference._fields, "crosses_servers"]
    types = {"different": "bool", "crosses_servers": "bool", "runs_to_halve": "Int64"}
    return pd.DataFrame(rows, columns=columns).astype(types)
