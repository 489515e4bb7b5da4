"""Every run's phases and current for the trace viewer, within a fixed number of bytes."""

import base64
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from coapjoule_analysis.errors import InvalidRunError
from coapjoule_analysis.marks import family, is_protocols
from coapjoule_analysis.raw_run import read_trace
from coapjoule_analysis.report.decimation import CUT, Stretch, pack
from coapjoule_analysis.report.palette import WIFI
from coapjoule_analysis.report.study import Record, Study
from coapjoule_analysis.trace import Trace

BUDGET_BYTES = 11_000_000
"""For all traces, before base64 makes them a third larger."""
TYPICAL_SHARE = 0.2
"""Of the budget, for the one typical run of each case."""
MOST_TYPICAL_BYTES = 100_000
MOST_OTHER_BYTES = 14_000
FRAMING_BYTES = 80
"""What a run takes in the page besides its packed bytes."""
UNMETERED_INTERVAL_S = 1e-6
UNALIGNED = "(the whole recording, with the bench's bursts)"


def budgets(runs: int, cases: int) -> tuple[int, int]:
    """The bytes for a case's typical run, and for any other."""
    typical = min(int(BUDGET_BYTES * TYPICAL_SHARE / max(cases, 1)), MOST_TYPICAL_BYTES)
    other = (BUDGET_BYTES - typical * cases) // max(runs - cases, 1) - FRAMING_BYTES
    return typical, min(other, typical, MOST_OTHER_BYTES)


def run_folders(study: Study) -> dict[int, Path]:
    shelf = study.folder / "runs"
    return {run: shelf / f"{run:04d}" for run in study.tables.runs["run"].tolist()}


def load_run(folder: Path, phases: pd.DataFrame | None) -> tuple[list[Stretch], Trace | None]:
    """A run that is invalid has no phases, and shows its whole trace if it has a sound one."""
    trace = None
    if phases is None or phases["trace_start_s"].notna().all():
        with suppress(InvalidRunError):
            trace = read_trace(folder)
    if trace is not None and not (len(trace.current_a) and math.isfinite(trace.current_a.sum())):
        trace = None
    if phases is None:
        return [Stretch(UNALIGNED, 0, len(trace.current_a))] if trace else [], trace
    interval_s = trace.interval_s if trace else UNMETERED_INTERVAL_S
    start = phases["trace_start_s" if trace else "start_s"].to_numpy() / interval_s
    end = start + phases["duration_s"].to_numpy() / interval_s
    rows = zip(phases["phase"].tolist(), start, end, phases["energy_j"].tolist(), strict=True)
    return [Stretch(*row) for row in rows], trace


def viewer_data(study: Study) -> dict[str, Any]:
    """What `page/viewer.js` calls the campaign."""
    typical = {case: study.typical_run(case) for case in study.cases}
    names: dict[str, int] = {}
    runs: dict[str, list[Record]] = {case: [] for case in study.tables.cases}
    for case, run in _packed_runs(study, typical, names):
        runs[case].append(run)
    # The case with the most phases shows best what the viewer is for.
    richest = max(runs, key=lambda case: len(study.phases_of(case)))
    return {
        "label": study.provenance.label,
        "first": list(runs).index(richest),
        "cases": [
            {"name": study.provenance.flagged(c), "typical": typical.get(c), "runs": own}
            for c, own in runs.items()
        ],
        "phases": [
            {
                "name": name,
                "colour": colour_of(study, name),
                "protocol": is_protocols(name),
                "cut": name == CUT,
            }
            for name in names
        ],
    }


def colour_of(study: Study, name: str) -> str:
    """Merged stretches take their family's."""
    kin = (group for phase, group in study.groups.items() if family(phase) == family(name))
    return (study.groups.get(name) or next(kin, WIFI)).colour


def _packed_runs(
    study: Study, typical: Mapping[str, int], names: dict[str, int]
) -> Iterator[tuple[str, Record]]:
    runs = study.tables.runs
    # Taking a few rows of Arrow's strings costs as much as taking them all.
    phases = study.tables.phases.drop(columns="source").astype({"phase": object})
    typical_bytes, other_bytes = budgets(len(runs), len(typical))
    rows_of = phases.groupby("run").indices
    folders = run_folders(study)
    for run, case, reason in zip(runs["run"].tolist(), runs["case"], runs["reason"], strict=True):
        entry: dict[str, object] = {"run": run} | ({"reason": reason} if reason else {})
        own = phases.iloc[rows_of[run]] if run in rows_of else None
        stretches, trace = load_run(folders[run], own)
        if stretches:
            # An invalid run's reason is in the page twice, and comes out of its own share.
            budget = typical_bytes if run == typical.get(case) else other_bytes - 2 * len(reason)
            packed = pack(stretches, trace.net_current_a if trace else None, budget, names)
            entry["packed"] = [
                packed.start,
                trace.interval_s if trace else UNMETERED_INTERVAL_S,
                *(float(f"{amps:.6g}") for amps in (packed.low_a, packed.high_a)),
                len(packed.records),
                base64.b64encode(packed.records.tobytes() + packed.levels).decode(),
            ]
        yield case, entry
