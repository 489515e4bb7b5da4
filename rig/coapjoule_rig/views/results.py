"""A campaign's results as text tables."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from coapjoule_analysis.quality import accuracy_note, meter_accuracy, spread_warnings
from coapjoule_analysis.security import security
from coapjoule_analysis.summary import is_lossy, is_primitive
from coapjoule_analysis.tables import Tables
from coapjoule_rig.views.tables import Columns, print_table, results_console, significant

_ENERGY_COLUMNS = {
    "energy_j": "whole run",
    "protocol_j": "no boot, Wi-Fi",
    "handshake_j": "handshake",
    "transaction_j": "transaction",
}
_TIME_COLUMNS = {
    "handshake_s": "handshake",
    "transaction_s": "transaction",
    "throughput_bps": "throughput, kbit/s",
}
_DELIVERY_COLUMNS = {
    "delivery_rate": "delivered, %",
    "delivered_j": "mJ each",
    "delivered_protocol_j": "no boot, Wi-Fi",
}
_COUNT_COLUMNS = {
    "instructions": "whole run",
    "handshake_instructions": "handshake",
    "transaction_instructions": "transaction",
    "operation_instructions": "each operation",
}
_OPERATION_COLUMNS = {
    "operation_j": "energy, \N{MICRO SIGN}J",
    "operation_s": "time, \N{MICRO SIGN}s",
}
_SCALES = {**dict.fromkeys(_OPERATION_COLUMNS, 1e6), "throughput_bps": 1e-3, "delivery_rate": 100.0}
_FLAGS = {"S": "for study only", "F": "no forward secrecy", "A": "no AEAD"}
MOST_CASES_BY_PHASE = 12
"""The phases of more would fill many screens."""

Estimates = Mapping[tuple[str, str], Mapping[Any, Any]]


def show_results(tables: Tables) -> None:
    console = results_console()
    if tables.runs.empty:
        console.print("The campaign has no runs.")
        return
    estimates = {(row["case"], row["metric"]): row for row in tables.summary.to_dict("records")}
    prefix, quantity = (
        ("phase_j:", "Energy in mJ") if tables.metered else ("phase_s:", "Time in ms")
    )
    if tables.counted:
        prefix, quantity = "phase_instructions:", "Instructions in thousands"
    note = f"({tables.source}): mean [95 % interval]"

    def by_case(title: str, headings: Mapping[str, str]) -> None:
        print_table(console, f"{title} {note}", *_case_columns(headings, tables, estimates))

    if _on_host(tables):
        estimates = {key: row for key, row in estimates.items() if ":wifi." not in key[1]}

    primitives = is_primitive(tables.runs)
    if len(tables.cases) <= MOST_CASES_BY_PHASE and not primitives:
        for protocol, cases in _cases_by_protocol(tables).items():
            title = f"{quantity} by phase{protocol and ', '}{protocol} {note}"
            print_table(console, title, *_phase_columns(prefix, cases, estimates))
    if tables.counted:
        by_case(quantity, _COUNT_COLUMNS)
    elif primitives:
        by_case("Each operation", _OPERATION_COLUMNS)
    else:
        if tables.metered:
            by_case(quantity, _ENERGY_COLUMNS)
        own_firmware = tables.runs["protocol"].isna().all()
        by_case("Time in ms", {"duration_s": "whole run"} if own_firmware else _TIME_COLUMNS)
    if is_lossy(tables.valid):
        by_case("Delivered messages, failed attempts included", _DELIVERY_COLUMNS)
    for line in _remarks(tables):
        console.print(line, soft_wrap=True)


def _scale(metric: str) -> float:
    return 1e-3 if "instructions" in metric else _SCALES.get(metric, 1e3)


def _on_host(tables: Tables) -> bool:
    return bool((tables.runs["target"] == "host").any())


def format_estimate(row: Mapping[Any, Any] | None, scale: float) -> str:
    """Digits stop at the second one of the interval's half-width."""
    if row is None or math.isnan(row["mean"]) or row["mean"] == row["ci_high"] == 0:
        return "-"
    mean, low, high = (row[key] * scale for key in ("mean", "ci_low", "ci_high"))
    if math.isnan(low):
        return significant(mean, 4)
    precision = max((high - low) / 2 if high < math.inf else mean - low, abs(mean) * 1e-4, 1e-9)
    digits = min(max(1 - math.floor(math.log10(precision)), 0), 4)
    return f"{mean:.{digits}f} [{low:.{digits}f}, {high:.{digits}f}]"


def _cases_by_protocol(tables: Tables) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for case, runs in tables.by_case().items():
        groups.setdefault(runs["protocol"].fillna("").iloc[0], []).append(case)
    return groups


def _phase_columns(prefix: str, cases: list[str], estimates: Estimates) -> tuple[Columns, Columns]:
    own = (metric for case, metric in estimates if case in cases and metric.startswith(prefix))
    metrics = list(dict.fromkeys(own))
    figures = {
        case: [format_estimate(estimates.get((case, metric)), _scale(metric)) for metric in metrics]
        for case in cases
    }
    return {"phase": [metric.removeprefix(prefix) for metric in metrics]}, figures


def _case_columns(
    headings: Mapping[str, str], tables: Tables, estimates: Estimates
) -> tuple[Columns, Columns]:
    cases = tables.cases
    valid = tables.runs.groupby("case")["valid"]
    counts = [f"{valid.get_group(case).sum()}/{len(valid.get_group(case))}" for case in cases]
    figures = {
        heading: [format_estimate(estimates.get((case, metric)), _scale(metric)) for case in cases]
        for metric, heading in headings.items()
    }
    filled = {heading: cells for heading, cells in figures.items() if set(cells) != {"-"}}
    flags = _flags(tables)
    return {"case": [case + flags.get(case, "") for case in cases], "valid": counts}, filled


def _flags(tables: Tables) -> dict[str, str]:
    """What follows the name of each secured case that has a weakness."""
    secured = security(tables).set_index("case").query("authenticated != 'nobody'")
    flags = dict.fromkeys(tables.for_study, "S")
    for flag, quality in (("F", "forward_secrecy"), ("A", "aead")):
        for case in secured.index[~secured[quality].fillna(True)]:
            flags[case] = flags.get(case, "") + flag
    return {case: f" [{letters}]" for case, letters in flags.items()}


def _remarks(tables: Tables) -> Iterable[str]:
    for row in tables.baselines.to_dict("records"):
        setting = (
            "" if row["state"] == "sleep" else f" at {row['cpu_mhz']} MHz, {row['power_save']}"
        )
        if not row["valid"]:
            yield f"A capture of the {row['state']} current is invalid: {row['reason']}"
        else:
            current = f"{row['current_a'] * 1e3:.3g} mA"
            yield f"{row['state'].capitalize()} current{setting} ({row['source']}): {current}"
    if used := "".join(_flags(tables).values()):
        yield "Security: " + ", ".join(f"[{f}] {m}" for f, m in _FLAGS.items() if f in used) + "."
    invalid: pd.DataFrame = tables.runs[~tables.runs["valid"]]
    for reason, count in invalid["reason"].value_counts().head(10).items():
        yield f"{count} invalid: {reason}"
    yield from spread_warnings(tables)["text"]
    if not meter_accuracy(tables).empty:
        yield accuracy_note(tables)
    if len(tables.cases) > MOST_CASES_BY_PHASE and not is_primitive(tables.runs):
        yield "Each case's phases are in summary.csv."
    if tables.counted:
        bits = tables.campaign.device["pointer_bits"]
        yield f"These are counts of this computer's {bits}-bit code, not joules on a board."
    elif _on_host(tables):
        yield "These are this computer's times, not a board's."
    if (tables.runs["source"] == "modelled").any():
        yield "These figures are modelled, not measured: they come from the virtual bench."
