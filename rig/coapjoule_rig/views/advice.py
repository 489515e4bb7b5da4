"""Advice as text, and as JSON."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from coapjoule_analysis.advice import Advice
from coapjoule_analysis.battery import DAY_S, YEAR_S, Usage, life_curve
from coapjoule_analysis.tables import Tables
from coapjoule_rig.views.results import format_estimate
from coapjoule_rig.views.tables import Columns, print_table, records, results_console

Row = Mapping[Any, Any]

MOST_TIES_NAMED = 4
_LIFE_UNITS = {"years": YEAR_S, "days": DAY_S, "hours": 3600.0}


def advice_json(tables: Tables, usage: Usage, advice: Advice) -> str:
    curve = life_curve(tables, usage)
    content = {
        "source": tables.source,
        "usage": asdict(usage),
        "winner": next(iter(advice.ranking["case"]), None),
        "ranking": records(advice.ranking),
        "excluded": records(advice.excluded),
        "crossovers": records(advice.crossovers),
        "settings": advice.settings,
        "notes": advice.notes,
        "curve": records(curve[curve["case"].isin(advice.ranking["case"])]),
    }
    return json.dumps(content, indent=2)


def show_advice(tables: Tables, usage: Usage, advice: Advice) -> None:
    console = results_console()
    ranked = advice.ranking.to_dict("records")

    def paragraph(lines: Iterable[str]) -> None:
        if text := "\n".join(lines):
            console.print(text, soft_wrap=True, end="\n\n")

    if ranked:
        longest_s = ranked[0]["life_s"]
        unit = next((unit for unit, size in _LIFE_UNITS.items() if longest_s >= 2 * size), "hours")
        paragraph(_answer(tables, advice, unit))
        title = f"Battery life in {unit} ({tables.source}): mean [95 % interval]"
        print_table(console, title, *_columns(ranked, unit))
        paragraph([*_crossover(advice), *_assumptions(usage, ranked)])
    left_out = advice.excluded.groupby("reason", sort=False)["case"]
    paragraph(f"Left out ({reason}): {', '.join(cases)}" for reason, cases in left_out)
    if advice.settings:
        paragraph([f"The settings of {ranked[0]['case']}:", advice.settings])
    console.print("\n".join(advice.notes), soft_wrap=True)


def _life(row: Row, unit: str) -> str:
    estimate = {"mean": row["life_s"], "ci_low": row["life_low_s"], "ci_high": row["life_high_s"]}
    return format_estimate(estimate, 1 / _LIFE_UNITS[unit])


def _answer(tables: Tables, advice: Advice, unit: str) -> Iterator[str]:
    ranking = advice.ranking
    first = ranking.iloc[0].to_dict()
    life = f"{_life(first, unit)} {unit} ({tables.source})"
    tied = ranking[ranking["tied"]]
    if tied.empty:
        yield f"{first['case']} lasts longest: {life}."
    else:
        others = list(tied["case"][1:])
        named = ", ".join(others) if len(others) <= MOST_TIES_NAMED else f"{len(others)} others"
        yield f"{first['case']} lasts {life}, in a tie with {named}."
        if (tied["mode"] == "deep_sleep").all():
            cheapest = tied.sort_values("protocol_j").iloc[0]["case"]
            yield f"Less boot and Wi-Fi, {cheapest} has the lowest mean energy of these."
    protected = ranking[ranking["authenticated"].isin(["server", "both"])]
    if first["authenticated"] == "nobody" and not protected.empty:
        best = protected.iloc[0].to_dict()
        yield (
            f"{first['case']} has no security. The first case that has is {best['case']}, with "
            f"{_life(best, unit)} {unit}; --require encryption ranks only those."
        )


def _security(row: Row) -> str:
    if pd.isna(row["authenticated"]):
        return "-"
    if row["authenticated"] == "nobody":
        return "none"
    words = ["mutual" if row["authenticated"] == "both" else "server"]
    words += ["FS"] if row["forward_secrecy"] else []
    return " ".join(words + (["replay"] if row["replayable"] else []))


def _rank(row: Row) -> str:
    best, worst = row["best_rank"], row["worst_rank"]
    return str(best) if best == worst else f"{best}-{worst}"


def _columns(ranked: list[dict[Any, Any]], unit: str) -> tuple[Columns, Columns]:
    labels = {
        "rank": [_rank(row) for row in ranked],
        "case": [row["case"] for row in ranked],
    }
    figures = {"life": [_life(row, unit) for row in ranked]}
    if any(row["delivery_rate"] < 1 for row in ranked):
        figures["delivered"] = [f"{row['delivery_rate'] * 100:.1f} %" for row in ranked]
    figures["security"] = [_security(row) for row in ranked]
    sizes = (row["ram_bytes"] for row in ranked)
    figures["RAM, kB"] = ["-" if pd.isna(size) else f"{size / 1000:.1f}" for size in sizes]
    return labels, {name: cells for name, cells in figures.items() if set(cells) != {"-"}}


def _assumptions(usage: Usage, ranked: list[dict[Any, Any]]) -> Iterator[str]:
    yield (
        f"One run every {usage.interval_s:g} s from {usage.capacity_c / 3.6:.5g} mAh, of which "
        f"{usage.usable * 100:g} % is usable and {usage.self_discharge * 100:g} % a year is lost "
        "to self-discharge."
    )
    for current_a in {row["rest_current_a"] for row in ranked if row["mode"] == "deep_sleep"}:
        origin = "captured" if usage.sleep_current_a is None else "given"
        yield f"The sleep current is {current_a * 1e6:.4g} uA, as {origin}."
    if any(row["best_rank"] != row["worst_rank"] for row in ranked):
        yield "A range of ranks is a tie: the case could have any of them."
    if any(_security(row) not in ("-", "none") for row in ranked):
        yield "Security is who is authenticated, FS for forward secrecy, and replay for 0-RTT data."


def _crossover(advice: Advice) -> Iterator[str]:
    for row in advice.crossovers.head(1).to_dict("records"):
        interval = format_estimate({**row, "mean": row["interval_s"]}, 1)
        basis = "estimated from the idle current" if row["estimated"] else row["connected_case"]
        yield (
            f"For {row['case']}, staying connected ({basis}) beats deep sleep at intervals below "
            f"{interval} s."
        )
