"""A campaign's tables, rebuilt from its raw runs alone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from coapjoule_analysis.campaign import Campaign, Description
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.files import write_whole
from coapjoule_analysis.raw_run import Facts
from coapjoule_analysis.rows import baseline_row, run_rows
from coapjoule_analysis.statistics import Summary
from coapjoule_analysis.summary import is_lossy, summarise_case


def _columns(*groups: tuple[str, str]) -> dict[str, str]:
    return {name: dtype for dtype, names in groups for name in names.split()}


_TEXT, _COUNT, _REAL, _FLAG, _OPTION = "string", "Int64", "float64", "bool", "boolean"

RUN_COLUMNS = _columns(
    (_COUNT, "run block"),
    (_TEXT, "case protocol"),
    (_COUNT, "response_bytes"),
    (_TEXT, "source"),
    (_FLAG, "valid"),
    (_TEXT, "reason server version suite"),
    (_FLAG, "resumed"),
    (_COUNT, "request_overhead_bytes response_overhead_bytes handshake_tx_bytes"),
    (_COUNT, "handshake_rx_bytes handshake_packets round_trips retransmissions"),
    (_REAL, "duration_s mean_current_a energy_j handshake_s handshake_j transaction_s"),
    (_REAL, "transaction_j throughput_bps align_error_s protocol_s protocol_j server_s"),
    (_COUNT, "server_retransmissions requests"),
    (_TEXT, "group start power_save"),
    (_COUNT, "cpu_mhz"),
    (_REAL, "tx_power_dbm"),
    (_COUNT, "rssi_dbm channel peak_heap_bytes stack_bytes"),
    (_TEXT, "security target reset build voltage_source align_channel"),
    (_REAL, "clock_rate"),
    (_TEXT, "started_utc"),
    (_COUNT, "retry_of attempted delivered server_requests"),
    (_REAL, "charge_c protocol_c peak_current_a"),
    (_FLAG, "early_data kept"),
    (_COUNT, "kept_bytes request_bytes request_payload_bytes"),
    (_TEXT, "method session cipher credentials auth key"),
    (_COUNT, "key_bits chain_depth"),
    (_OPTION, "confirmable mutual ecdhe cookie tickets connection_id combined"),
    (_REAL, "tail_s loss delay_s retransmit_s server_retransmit_s"),
    (_COUNT, "mtu max_retransmit"),
    (_TEXT, "transport"),
    (_OPTION, "secured"),
    (_FLAG, "pcap for_study"),
    (_TEXT, "suite_lacks issuer_key"),
    (_COUNT, "issuer_bits"),
    (_REAL, "cpu_power_w"),
    (_TEXT, "cpu_power_from primitive"),
    (_COUNT, "message_bytes repeats"),
    (_REAL, "operation_s operation_j"),
    (_COUNT, "instructions handshake_instructions transaction_instructions"),
    (_COUNT, "operation_instructions mark_instructions"),
    (_REAL, "timeout_s"),
)
PHASE_COLUMNS = _columns(
    (_COUNT, "run"),
    (_TEXT, "phase"),
    (_REAL, "start_s duration_s charge_c energy_j energy_error_j trace_start_s"),
    (_TEXT, "source"),
    (_COUNT, "instructions"),
)
OPERATION_COLUMNS = _columns(
    (_COUNT, "run"),
    (_TEXT, "phase algorithm"),
    (_COUNT, "size count"),
    (_TEXT, "service"),
    (_REAL, "start_s duration_s energy_j energy_error_j cpu_energy_j"),
    (_TEXT, "source"),
    (_COUNT, "instructions"),
)
SERVER_OPERATION_COLUMNS = _columns(
    (_COUNT, "run"), (_TEXT, "algorithm"), (_COUNT, "count"), (_TEXT, "service"), (_REAL, "cpu_s")
)
SUMMARY_COLUMNS = _columns(
    (_TEXT, "case source metric"), (_COUNT, "n"), (_REAL, " ".join(Summary._fields[1:]))
)
BASELINE_COLUMNS = _columns(
    (_TEXT, "state source"),
    (_FLAG, "valid"),
    (_TEXT, "reason power_save"),
    (_COUNT, "cpu_mhz"),
    (_REAL, "current_a duration_s zero_a floor_a"),
)
OUTLIER_COLUMNS = _columns((_COUNT, "run"), (_TEXT, "case source metric"), (_REAL, "value z"))

_DETAILS = ("phases", "operations", "server_operations")
"""The tables that have rows for each valid run."""
_FORMULA_START = r"[=+\-@\t\r]"


def _typed(table: pd.DataFrame | None, columns: dict[str, str]) -> pd.DataFrame:
    table = pd.DataFrame() if table is None else table
    absent = {name: False for name in columns if columns[name] == _FLAG and name not in table}
    return table.assign(**absent).reindex(columns=list(columns)).astype(columns)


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
    outliers: pd.DataFrame = field(default_factory=lambda: _typed(None, OUTLIER_COLUMNS))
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
        runs = _with_borrowed_power(_typed(runs, RUN_COLUMNS))
        operations = _typed(operations, OPERATION_COLUMNS)
        power_w = operations["run"].map(runs.set_index("run")["cpu_power_w"]).astype(float)
        bare = cls(
            runs,
            _typed(phases, PHASE_COLUMNS),
            pd.DataFrame(),
            _typed(baselines, BASELINE_COLUMNS),
            campaign,
            operations.assign(cpu_energy_j=operations["duration_s"] * power_w),
            _typed(server_operations, SERVER_OPERATION_COLUMNS),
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
            write_whole(Path(folder) / f"{name}.csv", _to_csv(getattr(self, name)))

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
        outliers = pd.concat([self.outliers, _typed(found, OUTLIER_COLUMNS)], ignore_index=True)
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
        rows = [
            {"case": case, "source": self.source, **row}
            for case in self.cases
            for row in summarise_case(runs[(runs["case"] == case) & runs["valid"]], kept["phases"])
        ]
        summary = _typed(pd.DataFrame(rows), SUMMARY_COLUMNS)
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


def _to_csv(table: pd.DataFrame) -> bytes:
    shown = table.copy()
    for name in table.select_dtypes(["bool", "boolean"]):
        shown[name] = table[name].map({True: "true", False: "false"})
    for name in table.select_dtypes("string"):
        # The apostrophe keeps a spreadsheet from running a user's text as a formula.
        shown[name] = table[name].mask(table[name].str.match(_FORMULA_START), "'" + table[name])
    return shown.to_csv(index=False, float_format="%.12g", lineterminator="\n").encode()
