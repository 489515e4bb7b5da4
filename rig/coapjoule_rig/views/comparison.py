"""A comparison as text, and as JSON."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from coapjoule_analysis.comparison import LOSS_RATE, Comparison, runs_to_show
from coapjoule_analysis.suite_names import STUDY_KEY
from coapjoule_rig.views.tables import (
    Columns,
    case_names,
    print_table,
    records,
    results_console,
    significant,
)

MOST_CASES_NAMED = 3
_QUANTITIES = {"j": "Energy in mJ", "s": "Time in ms", "instructions": "Instructions in thousands"}
_TOTALS = {
    **dict.fromkeys(("energy_j", "duration_s", "instructions"), "whole run"),
    **dict.fromkeys(("protocol_j", "protocol_s"), "no boot, Wi-Fi"),
    "delivered_j": "each delivered message",
    **dict.fromkeys(("operation_j", "operation_s", "operation_instructions"), "each operation"),
}


def comparison_json(comparison: Comparison, fail_over: float) -> str:
    content = {
        "source": comparison.figures["source"].iloc[0],
        "unit": comparison.unit,
        "fail_over": fail_over,
        "regressions": len(comparison.regressions),
        **{
            name: records(getattr(comparison, name)) for name in ("figures", "unmatched", "changes")
        },
    }
    return json.dumps(content, indent=2)


def show_comparison(comparison: Comparison, fail_over: float) -> None:
    console = results_console()
    figures = comparison.figures
    quantity = _QUANTITIES[comparison.unit.lower()]
    note = f"({figures['source'].iloc[0]}): change [95 % interval]"
    totals, phases = figures[figures["phase"] == ""], figures[figures["phase"] != ""]
    for metric, rows in totals.groupby("metric", sort=False):
        title = "Messages lost in 1,000"
        if metric != LOSS_RATE:
            title = f"{_QUANTITIES[str(metric).rpartition('_')[2]]}, {_TOTALS[str(metric)]}"
        print_table(console, f"{title} {note}", {"case": case_names(rows)}, _columns(rows))
    changed = phases[phases["different"]]
    if not changed.empty:
        labels = {"case": case_names(changed), "phase": list(changed["phase"])}
        print_table(console, f"{quantity}, phases that changed {note}", labels, _columns(changed))
    for line in (*_unmatched(comparison), *_changes(comparison), *_verdict(comparison, fail_over)):
        console.print(line, soft_wrap=True)


def _columns(figures: pd.DataFrame) -> Columns:
    rows = figures.to_dict("records")
    scale = 1e-3 if "instructions" in rows[0]["metric"] else 1e3
    return {
        "old": [significant(row["old"] * scale, 4) for row in rows],
        "new": [significant(row["new"] * scale, 4) for row in rows],
        "change, %": [_change(row) for row in rows],
        "verdict": [_word(row) for row in rows],
    }


def _change(row: Mapping[Any, Any]) -> str:
    if not row["old"] > 0:
        return "-"
    change, low, high = (100 * row[key] / row["old"] for key in ("difference", "ci_low", "ci_high"))
    return f"{change:+.1f}" + ("" if math.isnan(low) else f" [{low:+.1f}, {high:+.1f}]")


def _word(row: Mapping[Any, Any]) -> str:
    if row["regression"]:
        return "REGRESSION"
    if row["different"]:
        return "higher" if row["difference"] > 0 else "lower"
    return "not detectable" if row["n"] > 1 else "one run"


def _unmatched(comparison: Comparison) -> Iterator[str]:
    groups = comparison.unmatched.groupby(["only_in", "case", "reason"], sort=False)["phase"]
    for (side, case, reason), phases in groups:
        what = f"{', '.join(phases)} of {case}" if any(phases) else f"the case {case}"
        yield f"Only in {str(side).upper()}: {what}" + (f" ({reason})" if reason else "")


def _changes(comparison: Comparison) -> Iterator[str]:
    if comparison.changes.empty:
        yield "The benches, builds and cases are the same."
        return
    yield "What differs:"
    for setting, old, new, cases in comparison.changes.itertuples(index=False):
        named = ", ".join(cases) if len(cases) <= MOST_CASES_NAMED else f"{len(cases)} cases"
        yield f"  {setting}: {old or 'none'} -> {new or 'none'}" + (f" ({named})" if cases else "")


def _verdict(comparison: Comparison, fail_over: float) -> Iterator[str]:
    figures = comparison.figures
    if comparison.unit == "s":
        yield "Times are compared, since a campaign has no energy."
    if figures["for_study"].any():
        yield STUDY_KEY
    if len(figures) > 1:
        yield f"{len(figures)} figures were compared, with the intervals widened to hold for all."
    runs = figures[figures["metric"] == figures["metric"].iloc[0]]
    level = runs.assign(share=runs["detectable"] / runs["old"])[~runs["different"]]
    for worst in level.nlargest(1, "share").dropna(subset="share").to_dict("records"):
        yield _sensitivity(worst, fail_over)
    if comparison.regressions.empty:
        yield f"No significant regression over {fail_over * 100:g} %."


def _sensitivity(figure: Mapping[Any, Any], fail_over: float) -> str:
    line = (
        f"The noisiest case with no detectable difference is {figure['case']}: its "
        f"{figure['metric']}"
    )
    if math.isinf(figure["share"]):
        return f"{line} has too few runs to show any rise."
    line += f" could have shown a change of {significant(figure['share'] * 100, 2)} %."
    if figure["share"] > fail_over > 0:
        needed = runs_to_show(figure, fail_over)
        line += f" To see {fail_over * 100:g} % takes about {significant(needed, 2)} runs."
    return line
