"""Where a run's energy goes, or its time."""

from collections.abc import Iterator
from functools import partial

from coapjoule_analysis.report.chart import Chart
from coapjoule_analysis.report.charts import bars
from coapjoule_analysis.report.section import Block, file_stem
from coapjoule_analysis.report.sections.quality import unresolved_phases
from coapjoule_analysis.report.study import PROTOCOL_PART, WHOLE_RUN, Study, estimate_in
from coapjoule_analysis.report.sweeps import leading_sweep
from coapjoule_analysis.report.table import Column, Table
from coapjoule_analysis.statistics import MIN_RUNS_FOR_P95

CASES_ACROSS = 6
_COUNTS = "Beside each case are its valid and planned runs."


def overview_chart(study: Study) -> Chart:
    panels: list[bars.Panel] = [bars.whole_run]
    title, note = f"{study.quantity.noun.capitalize()} per run, by phase", _COUNTS
    if study.security_costs:
        panels.append(bars.cost_of_security)
        title += ", and the cost of security"
        note += (
            " The cost of security is a case less the plain CoAP case that does the same work, "
            "with boot and Wi-Fi left out of both."
        )
    draw = partial(bars.draw_bars, study=study, panels=panels)
    return Chart(study.quantity.noun, title, study.provenance, draw, note)


def blocks(study: Study) -> Iterator[Block]:
    noun = study.quantity.noun
    if leading_sweep(study):
        yield overview_chart(study)
    elif study.has_wake:
        draw = partial(bars.draw_bars, study=study, panels=[bars.protocol_part])
        title = f"A closer look: {noun} without boot and Wi-Fi"
        yield Chart(f"protocol-{noun}", title, study.provenance, draw, _COUNTS)
    yield _totals(study)
    yield from _phase_tables(study)
    yield _distribution(study)


def _totals(study: Study) -> Table:
    quantity = study.quantity
    columns = [study.metric(quantity.whole, WHOLE_RUN, quantity.unit)]
    if study.has_wake:
        columns.append(study.metric(quantity.protocol, PROTOCOL_PART, quantity.unit))
    suffix = quantity.unit.lower()
    costs = [study.security_costs.get(case) for case in study.cases]
    columns += [
        study.metric(f"handshake_{suffix}", "Handshake", quantity.unit),
        study.metric(f"transaction_{suffix}", "One transaction", quantity.unit),
        Column(
            f"security_cost_{suffix}",
            "Cost of security",
            [estimate_in(row, "difference") if row else None for row in costs],
            quantity.unit,
        ),
    ]
    title = f"{quantity.noun.capitalize()} per run"
    note = f"Means, with 95 % intervals over runs.{study.early_data_note}"
    return study.case_table(quantity.noun, title, columns, note)


def _phase_tables(study: Study) -> Iterator[Table]:
    """One for each protocol, whose cases have their phases in common."""
    quantity = study.quantity
    unresolved = unresolved_phases(study)
    for number, (protocol, everyone) in enumerate(study.cases_by_protocol.items(), 1):
        stem = file_stem("phases", protocol or "all", number)
        for page, first in enumerate(range(0, len(everyone), CASES_ACROSS), 1):
            cases = everyone[first : first + CASES_ACROSS]
            estimates = {case: study.phases_of(case) for case in cases}
            phases = _in_order([list(own) for own in estimates.values()])
            columns = [Column("phase", "Phase", phases)]
            for case, own in estimates.items():
                heading = f"{study.provenance.flagged(case)}, {study.tally(case)} runs"
                cells = [own.get(phase) for phase in phases]
                columns.append(Column(f"{case}:{quantity.whole}", heading, cells, quantity.unit))
            short = set(unresolved[unresolved["case"].isin(cases)]["phase"])
            remarks = ["too short to resolve" * (phase in short) for phase in phases]
            yield Table(
                stem + f".{page}" * (page > 1),
                f"{quantity.noun.capitalize()} of each phase"
                + f", {protocol}" * bool(protocol)
                + f", part {page}" * (len(everyone) > CASES_ACROSS),
                study.provenance,
                [*columns, Column("remark", "Remark", remarks)],
                "Each phase's total in a run: means, with 95 % intervals.",
                folded=not study.own_firmware,
                one_scale=True,
            )


def _in_order(lists: list[list[str]]) -> list[str]:
    """A phase that only a later case has goes after the one that it follows there."""
    merged: list[str] = []
    for own in lists:
        for place, phase in enumerate(own):
            if phase not in merged:
                merged.insert(merged.index(own[place - 1]) + 1 if place else 0, phase)
    return merged


def _distribution(study: Study) -> Table:
    quantity = study.quantity
    metrics = {quantity.whole: WHOLE_RUN} | (
        {quantity.protocol: PROTOCOL_PART} if study.has_wake else {}
    )
    columns = []
    for metric, heading in metrics.items():
        rows = [study.summaries[case][metric] for case in study.cases]
        for key in ("median", "p95"):
            cells = [estimate_in(row, key, f"{key}_low", f"{key}_high") for row in rows]
            columns.append(Column(f"{metric}_{key}", f"{heading}: {key}", cells, quantity.unit))
        spread = [float(row["std"]) for row in rows]
        columns.append(Column(f"{metric}_std", f"{heading}: SD", spread, quantity.unit, "rough"))
    note = f"SD is the runs' standard deviation. The 95th percentile needs {MIN_RUNS_FOR_P95} runs."
    return study.case_table("spread", "Median, percentile and spread", columns, note, folded=True)
