"""How long a battery lasts with each case."""

from collections.abc import Iterator
from functools import partial

import pandas as pd

from coapjoule_analysis.battery import crossovers, life, life_curve
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.report.chart import Chart
from coapjoule_analysis.report.charts.life import draw_life
from coapjoule_analysis.report.palette import DASHES
from coapjoule_analysis.report.section import Block, Text
from coapjoule_analysis.report.sections.answer import span
from coapjoule_analysis.report.study import Study, estimate_in, frame_column, rough_column
from coapjoule_analysis.report.sweeps import leading_sweep
from coapjoule_analysis.report.table import Column, Table
from coapjoule_analysis.report.units import say, say_period

_COULOMBS_IN_MAH = 3.6
_LIFE = ("life_s", "life_low_s", "life_high_s")


def blocks(study: Study) -> Iterator[Block]:
    if not study.tables.metered:
        return
    usage = study.usage
    try:
        lives = life(study.tables, usage)
    except InputError as error:
        yield Text(f"Battery life cannot be told: {error}.", "caution")
        return
    capacity_mah = float(f"{usage.capacity_c / _COULOMBS_IN_MAH:.4g}")
    battery = f"{capacity_mah:,.10g} mAh"
    every = say_period(usage.interval_s)
    lasting = lives.dropna(subset="life_s").to_dict("records")
    if each := {row["case"]: estimate_in(row, *_LIFE) for row in lasting}:
        lasts = span(study, each, "life")
        yield Text(
            f"With one run every {every}, a battery of {battery} lasts {lasts}. "
            "For another battery or interval, or to rank only the cases that meet your needs, "
            "use coapjoule advise."
        )

    curves = life_curve(study.tables, usage)
    if shown := _few(study, curves):
        note = f"{study.tally_note} Bands are 95 % intervals."
        if len(shown) > 1:
            note += " Shares are of means alone, so see the table before you rank close cases."
        if len(shown) < curves["case"].nunique():
            note += " Of a protocol's many cases, only the extremes are drawn."
        title = f"Life on {battery} against the time between runs"
        draw = partial(draw_life, study=study, curves=curves[curves["case"].isin(shown)])
        yield Chart("battery-life", title, study.provenance, draw, note)
    yield _table(study, lives, f"Life on {battery} with one run every {every}")


def _few(study: Study, curves: pd.DataFrame) -> list[str]:
    """No more cases of a protocol than there are dashes to tell them by."""
    longest_s = curves.groupby("case")["life_s"].max()
    if sweep := leading_sweep(study):
        ends = [s.cases[end(s.cases)] for s in sweep.series for end in (min, max)]
        longest_s = longest_s[longest_s.index.isin(ends)]
    shown = []
    for protocol, everyone in study.cases_by_protocol.items():
        cases = [case for case in everyone if case in longest_s]
        if len(cases) > len(DASHES) and protocol:
            cases = [end(cases, key=longest_s.__getitem__) for end in (max, min)]
        shown += cases
    return shown


def _table(study: Study, lives: pd.DataFrame, title: str) -> Table:
    usage = study.usage
    found = crossovers(study.tables, usage)
    below = {row["case"]: estimate_in(row, "interval_s") for row in found.to_dict("records")}
    cases = lives["case"].tolist()
    columns = [
        Column(
            "life_s", "Life", [estimate_in(r, *_LIFE) for r in lives.to_dict("records")], "life"
        ),
        rough_column(lives, "mean_current_a", "Mean current", "A"),
        rough_column(lives, "rest_current_a", "Current between runs", "A"),
        Column(
            "connected_below_s", "Staying connected wins below", list(map(below.get, cases)), "s"
        ),
    ]
    if (lives["delivery_rate"] < 1).any():
        columns.append(frame_column(lives, "delivery_rate", "Delivered", "%"))
    note = (
        f"Longest first. It counts a self-discharge of {say(usage.self_discharge, '%')} a year, "
        f"and {say(usage.usable, '%')} of the capacity as usable."
    )
    if below:
        note += " If runs come often enough, staying on the network uses less than deep sleep."
    if found["estimated"].any():
        note += " Where the plan has no connected case, a run less boot and Wi-Fi stands in for it."
    if any(study.tables.planned(case).get("session", "new") != "new" for case in cases):
        lifetime_s = usage.session_lifetime_s
        lasts = f"for {say_period(lifetime_s)}" if lifetime_s else "for ever"
        note += f" The server is taken to remember a resumed or kept session {lasts}."
    columns.append(frame_column(lives, "reason", "Why it has none"))
    return study.case_table("battery-life", title, columns, note, cases)
