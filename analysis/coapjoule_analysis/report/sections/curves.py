"""Curves for each field that the plan swept."""

import math
from collections.abc import Iterator
from functools import partial

from coapjoule_analysis.report.chart import Chart
from coapjoule_analysis.report.charts.curves import Metric, draw_curves
from coapjoule_analysis.report.section import Block, file_stem
from coapjoule_analysis.report.study import PROTOCOL_PART, WHOLE_RUN, Study
from coapjoule_analysis.report.sweeps import CURVE_VALUES, Sweep, find_sweeps, leading_sweep
from coapjoule_analysis.report.table import Column, Table
from coapjoule_analysis.summary import is_lossy


def blocks(study: Study) -> Iterator[Block]:
    leading = leading_sweep(study)
    for sweep in find_sweeps(study):
        if sweep != leading:
            yield curve_chart(study, sweep)
        yield _table(study, sweep, folded=sweep != leading)


def curve_chart(study: Study, sweep: Sweep) -> Chart:
    metrics = _metrics(study, sweep)
    note = f"Means, with 95 % intervals. {study.tally_note}"
    if any(metric.key == "delivered_j" for metric in metrics):
        note += " A run that delivers nothing is paid for by those that do."
    draw = partial(draw_curves, study=study, sweep=sweep, metrics=metrics)
    title, folded = f"The effect of {sweep.noun}", len(sweep.values) < CURVE_VALUES
    return Chart(_stem(study, sweep), title, study.provenance, draw, note, folded)


def _stem(study: Study, sweep: Sweep) -> str:
    return file_stem("sweep", sweep.field, find_sweeps(study).index(sweep) + 1)


def _metrics(study: Study, sweep: Sweep) -> list[Metric]:
    """At most four."""
    quantity = study.quantity
    noun = f"{quantity.noun.capitalize()} per run"
    whole = Metric(quantity.whole, WHOLE_RUN, noun, quantity.unit)
    own = [Metric(quantity.protocol, PROTOCOL_PART, noun, quantity.unit)] * study.has_wake
    if any(is_lossy(study.runs_of[case]) for case in sweep.cases):
        wanted = [
            Metric("delivered_j", "Each delivered message", "Energy", "J"),
            Metric("delivery_rate", "Delivery rate", "Requests answered", "%"),
            *(own or [whole]),
            Metric("retransmissions", "Retransmissions by the client", "Per run", ""),
        ]
    else:
        wanted = [
            whole,
            *own,
            Metric("transaction_s", "One transaction", "Time", "s"),
            Metric("throughput_bps", "Throughput", "Throughput", "bit/s"),
        ]
    return [
        metric
        for metric in wanted
        if any(math.isfinite(study.estimate(case, metric.key).value) for case in sweep.cases)
    ]


def _table(study: Study, sweep: Sweep, folded: bool) -> Table:
    values = [value for series in sweep.series for value in series.cases]
    columns = [Column(sweep.field, sweep.label, values, sweep.unit, "exact")]
    for key, title, _, unit in _metrics(study, sweep):
        columns.append(Column(key, title, [study.estimate(c, key) for c in sweep.cases], unit))
    title = f"The effect of {sweep.noun}, in numbers"
    note = "Means, with 95 % intervals."
    return study.case_table(_stem(study, sweep), title, columns, note, sweep.cases, folded)
