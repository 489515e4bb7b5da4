"""A campaign as the sections of the report look things up in it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from coapjoule_analysis.battery import Usage
from coapjoule_analysis.costs import security_cost
from coapjoule_analysis.report.palette import Group, group_phases
from coapjoule_analysis.report.provenance import Provenance, provenance_of
from coapjoule_analysis.report.table import Column, Table
from coapjoule_analysis.security import security
from coapjoule_analysis.statistics import UNKNOWN, Estimate
from coapjoule_analysis.summary import is_primitive
from coapjoule_analysis.tables import Tables

Record = Mapping[Any, Any]


class Quantity(NamedTuple):
    """What the cases are compared by, and its metrics."""

    noun: str
    unit: str
    whole: str
    protocol: str
    phase: str
    """The prefix of a phase's metric."""


ENERGY = Quantity("energy", "J", "energy_j", "protocol_j", "phase_j:")
TIME = Quantity("time", "s", "duration_s", "protocol_s", "phase_s:")
WHOLE_RUN = "Whole run"
PROTOCOL_PART = "Without boot and Wi-Fi"
LONG_TABLE_ROWS = 20
"""The page shows a longer table only on request."""


@dataclass(frozen=True)
class Study:
    folder: Path
    tables: Tables
    usage: Usage

    @cached_property
    def provenance(self) -> Provenance:
        return provenance_of(self.tables)

    @cached_property
    def quantity(self) -> Quantity:
        return ENERGY if self.tables.metered else TIME

    @cached_property
    def runs_of(self) -> dict[str, pd.DataFrame]:
        """The valid runs of each case that has any."""
        return self.tables.by_case()

    @cached_property
    def cases(self) -> list[str]:
        """Those with a valid run, in the plan's order."""
        return list(self.runs_of)

    @cached_property
    def planned(self) -> dict[str, int]:
        """How many runs each case was to have, even one that has none yet."""
        plan = self.tables.campaign.plan
        listed, runs = plan.get("case"), plan.get("runs")
        entries = listed if isinstance(listed, list) else []
        names = [str(case.get("name")) for case in entries if isinstance(case, dict)]
        made = self.tables.runs[self.tables.runs["retry_of"].isna()]["case"].value_counts()
        least = runs if isinstance(runs, int) else 0
        return {case: max(least, int(made.get(case, 0))) for case in [*names, *self.tables.cases]}

    @cached_property
    def own_firmware(self) -> bool:
        return bool(self.tables.runs["protocol"].isna().all())

    @cached_property
    def primitives(self) -> bool:
        return is_primitive(self.tables.runs)

    @cached_property
    def has_wake(self) -> bool:
        """Whether leaving out boot and Wi-Fi changes anything. A computer only pretends to join."""
        valid = self.tables.valid[self.tables.valid["target"].fillna("") != "host"]
        return bool((valid["protocol_s"] < valid["duration_s"] * (1 - 1e-9)).any())

    @cached_property
    def groups(self) -> dict[str, Group]:
        return group_phases(self.tables.phases["phase"].unique(), self.own_firmware)

    @cached_property
    def security_costs(self) -> dict[str, Record]:
        costs = security_cost(self.tables, self.quantity.protocol)
        return {row["case"]: row for row in costs.to_dict("records")}

    @cached_property
    def security(self) -> pd.DataFrame:
        return security(self.tables)

    @cached_property
    def summaries(self) -> dict[str, dict[str, Record]]:
        """By case, then by metric."""
        found: dict[str, dict[str, Record]] = {case: {} for case in self.planned}
        for row in self.tables.summary.to_dict("records"):
            found[row["case"]][row["metric"]] = row
        return found

    def estimate(self, case: str, metric: str) -> Estimate:
        row = self.summaries[case].get(metric)
        return estimate_in(row, "mean") if row else UNKNOWN

    def phases_of(self, case: str) -> dict[str, Estimate]:
        prefix = self.quantity.phase
        own = (metric for metric in self.summaries[case] if metric.startswith(prefix))
        return {metric.removeprefix(prefix): self.estimate(case, metric) for metric in own}

    def fact(self, case: str, column: str) -> str:
        """What its valid runs have in a column of text."""
        return ", ".join(self.runs_of[case][column].dropna().unique())

    @cached_property
    def cases_by_protocol(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for case in self.cases:
            found.setdefault(self.fact(case, "protocol"), []).append(case)
        return found

    def typical_run(self, case: str) -> int:
        """The middle one, when its valid runs are sorted by the protocol's part."""
        runs = self.runs_of[case].sort_values(self.quantity.protocol)["run"]
        return int(runs.iloc[(len(runs) - 1) // 2])

    def tally(self, case: str) -> str:
        return f"{len(self.runs_of.get(case, ()))} of {self.planned[case]}"

    @property
    def tally_note(self) -> str:
        """For a chart that has no room for each case's count."""
        valid = [len(runs) for runs in self.runs_of.values()]
        ends = " to ".join(map(str, dict.fromkeys([min(valid), max(valid)])))
        return f"Each case has {ends} valid of {max(self.planned.values())} planned runs."

    @property
    def early_data_note(self) -> str:
        """For a table with transactions. It is empty, or begins with a space."""
        early = self.tables.valid["early_data"].any()
        return " A request sent as early data is waited for within the handshake." * bool(early)

    def metric(self, metric: str, heading: str, unit: str) -> Column:
        """A column for `case_table`. A part that a case does not have is left blank."""
        cells = [self.estimate(case, metric) for case in self.cases]
        return Column(metric, heading, [cell if cell.value else None for cell in cells], unit)

    def case_table(
        self,
        name: str,
        title: str,
        columns: Sequence[Column],
        note: str = "",
        cases: Sequence[str] | None = None,
        folded: bool = False,
    ) -> Table:
        """A row for each case, which begins with its name and its count of runs."""
        cases = self.cases if cases is None else cases
        folded = folded or len(cases) > LONG_TABLE_ROWS
        tallies = Column("valid_runs", "Valid runs", [self.tally(case) for case in cases])
        leading = [Column("case", "Case", cases), tallies]
        return Table(name, title, self.provenance, [*leading, *columns], note, folded)


def estimate_in(row: Record, mean: str, low: str = "ci_low", high: str = "ci_high") -> Estimate:
    return Estimate(*(math.nan if pd.isna(row[k]) else float(row[k]) for k in (mean, low, high)))


def rough_column(frame: pd.DataFrame, key: str, heading: str, unit: str = "") -> Column:
    return frame_column(frame, key, heading, unit)._replace(precision="rough")


def frame_column(frame: pd.DataFrame, key: str, heading: str, unit: str = "") -> Column:
    def cell(value: Any) -> Any:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return None if pd.isna(value) else value

    return Column(key, heading, [cell(value) for value in frame[key].tolist()], unit)
