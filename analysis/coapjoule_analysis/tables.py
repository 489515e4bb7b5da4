"""A campaign's tables, rebuilt from its raw runs alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from coapjoule_analysis.campaign import Campaign, Description
from coapjoule_analysis.csv_text import to_csv
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.files import write_whole
from coapjoule_analysis.raw_run import Facts
from coapjoule_analysis.rows import baseline_row, run_rows
from coapjoule_analysis.schema import (
    BASELINE_COLUMNS,
    OPERATION_COLUMNS,
    OUTLIER_COLUMNS,
    PHASE_COLUMNS,
    RUN_COLUMNS,
    SERVER_OPERATION_COLUMNS,
    SUMMARY_COLUMNS,
    typed,
)
from coapjoule_analysis.summary import is_lossy, summarise_case

_DETAILS = ("phases", "operations", "server_operations")
"""The tables that have rows for each valid run."""


@dataclass(frozen=True)
class Tables:
    runs: pd.DataFrame
    phases: pd.DataFrame
    summary: pd.DataFrame
    baselines: pd.DataFrame
    campaign: Description
    operations: pd.DataFrame
    server_operations: pd.DataFrame
    """In this computer's CPU time, whatever the bench."""
    outliers: pd.DataFrame = field(default_factory=lambda: typed(None, OUTLIER_COLUMNS))
    """The runs that `without_outliers` dropped."""

    @classmethod
    def of(
        cls,
        campaign: Description,
        runs: pd.DataFrame,
        phases: pd.DataFrame,
        baselines: pd.DataFrame,
        operations: pd.DataFrame | None = None,
        server_operations: pd.DataFrame | None = None,
    ) -> Self:
        """Gives the rows their columns and types, and summarises them."""
        runs = _with_borrowed_power(typed(runs, RUN_COLUMNS))
        operations = typed(operations, OPERATION_COLUMNS)
        power_w = operations["run"].map(runs.set_index("run")["cpu_power_w"]).astype(float)
        bare = cls(
            runs,
            typed(phases, PHASE_COLUMNS),
            pd.DataFrame(),
            typed(baselines, BASELINE_COLUMNS),
            campaign,
            operations.assign(cpu_energy_j=operations["duration_s"] * power_w),
            typed(server_operations, SERVER_OPERATION_COLUMNS),
        )
        return bare._without(_in_another_mode(bare.valid))

    @property
    def source(self) -> str:
        return self.campaign.source

    @property
    def valid(self) -> pd.DataFrame:
        return self.runs[self.runs["valid"]]

    @property
    def metered(self) -> bool:
        return bool(self.runs["energy_j"].notna().any())

    @property
    def counted(self) -> bool:
        """Whether the runs have instructions in place of times."""
        return "valgrind" in self.campaign.device

    @property
    def cases(self) -> list[str]:
        """Those that have runs, in the plan's order and not the shuffled one."""
        places = {case.get("name"): place for place, case in enumerate(self._plan())}
        return sorted(self.runs["case"].unique(), key=lambda name: places.get(name, len(places)))

    @property
    def for_study(self) -> frozenset[str]:
        """The cases whose suites are for study only."""
        return frozenset(self.runs.loc[self.runs["for_study"], "case"])

    def by_case(self) -> dict[str, pd.DataFrame]:
        """The valid runs of each case that has any."""
        groups = dict(iter(self.valid.groupby("case")))
        return {case: groups[case] for case in self.cases if case in groups}

    def planned(self, case: str) -> Facts:
        """The case's fields in the plan."""
        return next((c for c in self._plan() if c.get("name") == case), {})

    def write(self, folder: Path | str) -> None:
        """Saves each table as CSV."""
        for name in ("runs", "summary", "baselines", *_DETAILS):
            write_whole(Path(folder) / f"{name}.csv", to_csv(getattr(self, name)))

    def without_outliers(self, z: float) -> Self:
        """Makes runs invalid that lie more than `z` standard deviations from their case's mean.

        Cases with loss keep every run, since their rare dear runs are what they measure.
        """
        if not 1 <= z < math.inf:
            raise InputError(f"an outlier's z-score must be 1 or more, such as 3, not {z:g}")
        metric = "energy_j" if self.metered else "instructions" if self.counted else "duration_s"
        steady = [case for case, runs in self.by_case().items() if not is_lossy(runs)]
        runs = self.valid[self.valid["case"].isin(steady)]
        values = runs.groupby("case")[metric]
        scores = (runs[metric] - values.transform("mean")) / values.transform("std")
        found = runs.assign(metric=metric, value=runs[metric], z=scores)[scores.abs() > z]
        reasons = {
            run: f"dropped on request as an outlier: its {metric} has a z-score of {score:.1f}"
            for run, score in zip(found["run"], found["z"], strict=True)
        }
        outliers = pd.concat([self.outliers, typed(found, OUTLIER_COLUMNS)], ignore_index=True)
        return replace(self._without(reasons), outliers=outliers)

    def _plan(self) -> list[Facts]:
        cases = self.campaign.plan.get("case")
        return [case for case in cases if isinstance(case, dict)] if isinstance(cases, list) else []

    def _without(self, reasons: Mapping[int, str]) -> Self:
        """With these runs invalid, and the summary made anew."""
        runs = self.runs.copy()
        dropped = runs["run"].isin(list(reasons))
        runs.loc[dropped, "valid"] = False
        runs.loc[dropped, "reason"] = [reasons[run] for run in runs.loc[dropped, "run"]]
        details = {name: getattr(self, name) for name in _DETAILS}
        kept = {name: rows[~rows["run"].isin(list(reasons))] for name, rows in details.items()}
        studied = self.for_study
        rows = [
            {"case": case, "source": self.source, "for_study": case in studied, **row}
            for case in self.cases
            for row in summarise_case(runs[(runs["case"] == case) & runs["valid"]], kept["phases"])
        ]
        summary = typed(pd.DataFrame(rows), SUMMARY_COLUMNS)
        return replace(self, runs=runs, summary=summary, **kept)


def analyze(folder: Path | str) -> Tables:
    """Reads a campaign folder, and changes nothing in it."""
    campaign = Campaign.open(Path(folder))
    description = campaign.description
    rows = [run_rows(run, description) for run in campaign.folders()]
    baselines = [baseline_row(capture, description) for capture in campaign.folders("baselines")]

    def joined(table: str) -> pd.DataFrame:
        parts = [pd.DataFrame(details[table]) for _, details in rows if table in details]
        return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()

    return Tables.of(
        description,
        pd.DataFrame([row for row, _ in rows]),
        baselines=pd.DataFrame(baselines),
        **{table: joined(table) for table in _DETAILS},
    )


def _with_borrowed_power(runs: pd.DataFrame) -> pd.DataFrame:
    """A run whose radio never rests takes the CPU's power from the others at its frequency."""
    usual_w = runs.groupby("cpu_mhz")["cpu_power_w"].transform("median")
    borrows = runs["cpu_power_w"].isna() & runs["energy_j"].notna() & usual_w.notna()
    return runs.assign(
        cpu_power_w=runs["cpu_power_w"].mask(borrows, usual_w),
        cpu_power_from=runs["cpu_power_from"].mask(borrows, "other_runs"),
    )


def _in_another_mode(valid: pd.DataFrame) -> dict[int, str]:
    """Power saving changes every wait, so runs in different modes are never pooled."""
    known = valid.dropna(subset="power_save")
    usual = known.groupby("case")["power_save"].transform(lambda modes: modes.mode().iloc[0])
    return {
        run: f"the board ran with power_save {mode}, and the rest of its case with {rest}"
        for run, mode, rest in zip(known["run"], known["power_save"], usual, strict=True)
        if mode != rest
    }
