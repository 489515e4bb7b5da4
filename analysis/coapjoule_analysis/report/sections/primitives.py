"""The answer of a plan of primitives: what one operation costs."""

from collections.abc import Iterator, Sequence
from functools import partial

from coapjoule_analysis.report.chart import Chart
from coapjoule_analysis.report.charts.curves import Metric, draw_curves
from coapjoule_analysis.report.charts.parts import Stack, draw_parts
from coapjoule_analysis.report.palette import BLUE, Group
from coapjoule_analysis.report.section import Block, Text
from coapjoule_analysis.report.sections import answer
from coapjoule_analysis.report.study import Study, frame_column
from coapjoule_analysis.report.sweeps import Series, Sweep
from coapjoule_analysis.report.table import Table

_METRICS = (
    Metric("operation_j", "Energy", "Each operation", "J"),
    Metric("operation_s", "Time", "Each operation", "s"),
)


def blocks(study: Study) -> Iterator[Block]:
    if not study.cases:
        yield from answer.blocks(study)
        return
    metrics = _METRICS if study.tables.metered else _METRICS[1:]
    each = {case: study.estimate(case, metrics[0].key) for case in study.cases}
    yield Text(f"One operation takes {answer.span(study, each, metrics[0].unit)}.", "answer")
    yield from (Text(text, "caution") for text in answer.cautions(study))
    sweep = _by_size(study)
    if alone := [case for case in study.cases if case not in sweep.cases]:
        yield _bars(study, alone, metrics)
    if sweep.series:
        draw = partial(draw_curves, study=study, sweep=sweep, metrics=metrics)
        title, note = "AEADs and hashes by message size", study.tally_note
        yield Chart("primitives-by-size", title, study.provenance, draw, note)
    yield _table(study, metrics)


def _by_size(study: Study) -> Sweep:
    found: dict[str, dict[float, str]] = {}
    clocks = study.tables.valid["cpu_mhz"].nunique()
    for case in study.cases:
        plan = study.tables.planned(case)
        if isinstance(size := plan.get("message_bytes"), int):
            label = f"{plan['primitive']}" + f", {plan['cpu_mhz']} MHz" * (clocks > 1)
            found.setdefault(label, {})[size] = case
    series = [Series(k, "", dict(sorted(own.items()))) for k, own in found.items() if len(own) > 1]
    return Sweep("message_bytes", "message size", "B", series)


def _bars(study: Study, cases: Sequence[str], metrics: Sequence[Metric]) -> Chart:
    stacks = []
    for key, title, noun, unit in metrics:
        totals = [study.estimate(case, key) for case in cases]
        parts = {Group("Operation", BLUE): [total.value for total in totals]}
        stacks.append(Stack(title, noun, unit, parts, totals))
    draw = partial(draw_parts, labels=cases, stacks=stacks)
    return Chart("primitives", "One operation", study.provenance, draw, study.tally_note)


def _table(study: Study, metrics: Sequence[Metric]) -> Table:
    firsts = study.tables.valid.drop_duplicates("case").set_index("case").loc[study.cases]
    columns = [
        frame_column(firsts, "message_bytes", "Message", "B"),
        frame_column(firsts, "repeats", "Repeats in a run"),
        *(study.metric(key, title, unit) for key, title, _, unit in metrics),
    ]
    note = "Means for one operation, with 95 % intervals over runs. The radio is off."
    return study.case_table("primitives", "One operation, in numbers", columns, note)
