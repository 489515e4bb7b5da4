"""Each run's protocol part, divided among services or algorithms and what is not cryptography."""

from collections.abc import Callable
from typing import Literal

import pandas as pd

from coapjoule_analysis.marks import is_protocols
from coapjoule_analysis.services import AEAD, CONFIDENTIALITY, INTEGRITY
from coapjoule_analysis.tables import Tables

By = Literal["service", "algorithm"]

PROCESSING, RADIO, WAITING = "processing", "radio", "waiting"
REST = (PROCESSING, RADIO, WAITING)


def client_parts(tables: Tables, by: By = "service") -> pd.DataFrame:
    """A row for each valid run, which adds up to its `protocol_j`, or without a meter `protocol_s`.

    Work counts as its time x the radio-off CPU power, and what it drew beyond that as `radio`.
    Where that power is unknown, work counts with all that it drew, and `radio` is empty.
    """
    runs = tables.valid.set_index("run")
    column = "energy_j" if tables.metered else "duration_s"

    def charged(rows: pd.DataFrame) -> pd.Series:
        return (rows["duration_s"] * rows["run"].map(runs["cpu_power_w"])).fillna(rows[column])

    def per_run(rows: pd.DataFrame, values: pd.Series) -> pd.Series:
        return values.groupby(rows["run"]).sum().reindex(runs.index, fill_value=0.0)

    work, idle = _within(tables.phases, _is_work), _within(tables.phases, _is_waiting)
    operations = _within(tables.operations, _is_work)
    parts = _totals(operations.assign(cost=charged(operations)), by, runs.index)
    busy = per_run(work, charged(work))
    parts[PROCESSING] = busy - parts.sum(axis="columns")
    parts[RADIO] = (per_run(work, work[column]) - busy).where(runs["cpu_power_w"].notna())
    parts[WAITING] = per_run(idle, idle[column])
    return parts


def server_parts(tables: Tables, by: By = "service") -> pd.DataFrame:
    """CPU seconds, with a row for each valid run whose server timed its operations."""
    operations = tables.server_operations.rename(columns={"cpu_s": "cost"})
    return _totals(operations, by, pd.Index(operations["run"].unique(), name="run"))


def _is_waiting(phase: str) -> bool:
    return is_protocols(phase) and (phase.split(".")[-1] == "wait" or phase in ("tail", "dns"))


def _is_work(phase: str) -> bool:
    return is_protocols(phase) and not _is_waiting(phase)


def _within(rows: pd.DataFrame, wanted: Callable[[str], bool]) -> pd.DataFrame:
    return rows[rows["phase"].isin(list(filter(wanted, rows["phase"].unique())))]


def _totals(operations: pd.DataFrame, by: By, runs: pd.Index) -> pd.DataFrame:
    totals = operations.groupby(["run", by])["cost"].sum().unstack(by)
    totals = totals.reindex(index=runs).fillna(0.0).astype(float)
    if by == "service" and AEAD in totals:
        half = totals.pop(AEAD) / 2
        for service in (CONFIDENTIALITY, INTEGRITY):
            totals[service] = totals.get(service, 0.0) + half
    # A user's own operation may have any name.
    return totals.rename(columns={name: f"op.{name}" for name in REST}).rename_axis(columns=None)
