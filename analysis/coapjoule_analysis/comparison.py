"""Two campaigns, case by case and phase by phase: has anything become dearer?"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coapjoule_analysis.changes import changes
from coapjoule_analysis.differences import Difference, proportional, runs_needed, unpaired
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.summary import PHASE_METRICS, is_lossy, is_primitive, per_run, phase_totals
from coapjoule_analysis.tables import Tables
from coapjoule_analysis.trace import Samples

LOSS_RATE = "loss_rate"
"""The share of messages that were not delivered: like every other figure, worse when higher."""


@dataclass(frozen=True)
class Comparison:
    figures: pd.DataFrame
    """NEW less OLD, for each total of a case (whose `phase` is empty) and for each phase."""
    unmatched: pd.DataFrame
    """The cases and phases that only one campaign has."""
    changes: pd.DataFrame
    unit: str
    """J or instructions if both campaigns have them, else s."""

    @property
    def regressions(self) -> pd.DataFrame:
        return self.figures[self.figures["regression"]]


class _Test(NamedTuple):
    case: str
    metric: str
    phase: str
    old: Samples
    new: Samples
    timing_error: float = 0.0


def compare(old: Tables, new: Tables, fail_over: float = 0.05) -> Comparison:
    """A regression is a rise that is significant, and more than `fail_over` of the old mean."""
    if not 0 <= fail_over < math.inf:
        raise InputError("the rise to fail over must be 0 % or more")
    if old.source != new.source:
        raise InputError(
            f"the old campaign is {old.source} and the new one is {new.source}, so their "
            "difference says nothing of a change; run both on the same bench"
        )
    if old.counted != new.counted:
        raise InputError(
            "only one campaign has counted instructions, and it has no times; run both with the "
            "same --metric"
        )
    old_cases, new_cases = old.by_case(), new.by_case()
    shared = [case for case in new_cases if case in old_cases]
    if not any(min(len(old_cases[case]), len(new_cases[case])) > 1 for case in shared):
        raise InputError(
            "no case has at least 2 valid runs in both campaigns; run the same plan for both"
        )
    column = "energy_j" if old.metered and new.metered else "duration_s"
    column = "instructions" if new.counted else column
    # Sampled alike, a phase's timing error is the same bias in both, or else part of the spread.
    resampled = column == "energy_j" and _sampling(old) != _sampling(new)
    tests: list[_Test] = []
    unmatched = [*_lone_cases(old, new, "old"), *_lone_cases(new, old, "new")]
    for case in shared:
        sides = (old, old_cases[case]), (new, new_cases[case])
        for metric in _totals(column, old.metered == new.metered, old_cases[case], new_cases[case]):
            before, after = (_values(tables, runs, metric) for tables, runs in sides)
            if not np.isnan([*before, *after]).any():
                tests.append(_Test(case, metric, "", before, after))
        if is_primitive(new_cases[case]):
            continue  # Its one phase is its total, times a count that may have changed.
        was, now = (phase_totals(runs, tables.phases, column) for tables, runs in sides)
        unmatched += [(case, phase, "old", "") for phase in map(str, was) if phase not in now]
        unmatched += [(case, phase, "new", "") for phase in map(str, now) if phase not in was]
        errors = [phase_totals(runs, t.phases, "energy_error_j").mean() for t, runs in sides]
        for phase in (phase for phase in map(str, now) if phase in was):
            error = max(side[phase] for side in errors) if resampled else 0.0
            values = was[phase].to_numpy(float), now[phase].to_numpy(float)
            tests.append(_Test(case, f"{PHASE_METRICS[column]}:{phase}", phase, *values, error))
    figures = _figures(tests, new.source, fail_over)
    return Comparison(
        figures.assign(for_study=figures["case"].isin(old.for_study | new.for_study)),
        pd.DataFrame(unmatched, columns=["case", "phase", "only_in", "reason"]),
        changes(old, new, shared),
        {"energy_j": "J", "duration_s": "s"}.get(column, column),
    )


def runs_to_show(figure: Mapping[Any, Any], share: float) -> int:
    """The runs that would show a rise by that share, in one row of `Comparison.figures`."""
    detectable = figure["detectable"] / figure["old"]
    if _is_proportional(figure["metric"]):
        share, detectable = math.log1p(share), math.log1p(detectable)
    return runs_needed(figure["n"], detectable, share, figure["tests"], figure["freedom"])


def _is_proportional(metric: str) -> bool:
    """Two builds of a primitive can be a hundred times apart, and their spreads with them."""
    return metric.startswith("operation_")


def _sampling(tables: Tables) -> tuple[object, ...]:
    campaign = tables.campaign
    channels = set(tables.valid["align_channel"].dropna())
    return (campaign.meter or {}).get("interval_s"), channels, campaign.attached


def _lone_cases(own: Tables, other: Tables, side: str) -> Iterator[tuple[str, str, str, str]]:
    usable, tried = other.by_case(), other.cases
    for case in (case for case in own.by_case() if case not in usable):
        yield case, "", side, "the other has no valid run of it" if case in tried else ""


def _totals(column: str, same_window: bool, *cases: pd.DataFrame) -> list[str]:
    """Only a meter sees the boot, and a run that gives up early is cheap but delivers nothing."""
    if column == "instructions":
        return ["operation_instructions" if all(map(is_primitive, cases)) else column]
    if all(map(is_primitive, cases)):
        return ["operation_j", "operation_s"] if column == "energy_j" else ["operation_s"]
    lossy = any(map(is_lossy, cases))
    if column == "energy_j":
        totals = ["energy_j", "protocol_j", *(["delivered_j"] if lossy else [])]
    else:
        totals = ["duration_s", "protocol_s"] if same_window else ["protocol_s"]
    return [*totals, LOSS_RATE] if lossy else totals


def _values(tables: Tables, runs: pd.DataFrame, metric: str) -> Samples:
    if metric == LOSS_RATE:
        return 1 - per_run(runs, tables.phases, "delivery_rate")
    return per_run(runs, tables.phases, metric)


def _figures(tests: list[_Test], source: str, fail_over: float) -> pd.DataFrame:
    """Totals and phases each get half of the risk, so that many phases do not blunt the totals."""
    phases = sum(bool(test.phase) for test in tests)
    rows = []
    for case, metric, phase, old, new, timing_error in tests:
        judge = proportional if _is_proportional(metric) else unpaired
        found = judge(new, old, 2 * (phases if phase else len(tests) - phases))
        least = max(fail_over * old.mean(), timing_error)
        regression = found.different and found.difference > least
        rows.append((case, source, metric, phase, old.mean(), new.mean(), *found, regression))
    columns = ["case", "source", "metric", "phase", "old", "new", *Difference._fields, "regression"]
    return pd.DataFrame(rows, columns=columns).astype({"runs_to_halve": "Int64"})
