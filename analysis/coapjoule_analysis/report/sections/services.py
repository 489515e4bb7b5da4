"""What each security service and each algorithm costs, beside the radio and the waiting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, repeat

import pandas as pd

from coapjoule_analysis import services
from coapjoule_analysis.breakdown import (
    PROCESSING,
    RADIO,
    REST,
    WAITING,
    client_parts,
    server_parts,
)
from coapjoule_analysis.report import palette
from coapjoule_analysis.report.chart import Chart
from coapjoule_analysis.report.charts.parts import OTHERS, Stack, draw_parts
from coapjoule_analysis.report.palette import Group
from coapjoule_analysis.report.provenance import Provenance
from coapjoule_analysis.report.section import Block, Text, listing
from coapjoule_analysis.report.study import LONG_TABLE_ROWS, PROTOCOL_PART, Study
from coapjoule_analysis.report.sweeps import chart_labels
from coapjoule_analysis.report.table import Column, Table
from coapjoule_analysis.statistics import UNKNOWN, Estimate, mean_of

_SERVICES = {
    services.AUTHENTICATION: Group("Authentication", palette.BLUE),
    services.KEY_ESTABLISHMENT: Group("Key establishment", palette.ORANGE),
    services.FORWARD_SECRECY: Group("Forward secrecy", palette.GREEN),
    services.CONFIDENTIALITY: Group("Confidentiality", palette.VERMILION),
    services.INTEGRITY: Group("Integrity", palette.SKY),
    services.OTHER: Group("Other operations", palette.PURPLE),
}
_REST = {
    PROCESSING: Group("Other processing", "#4d4d4d"),
    RADIO: Group("Radio, CPU busy", "#999999"),
    WAITING: Group("Waiting", "#d9d9d9"),
}
_ALGORITHM_COLOURS = (*palette.SERIES[:6], palette.YELLOW)
_CRYPTOGRAPHY, _TOTAL = "cryptography", "total"
_TOTAL_GROUP = {_TOTAL: Group("Total", "")}

Means = dict[str, dict[str, Estimate]]
"""By case, then by part."""


def blocks(study: Study) -> Iterator[Block]:
    if not study.tables.operations.empty:
        yield from _client(study)
    if not study.tables.server_operations.empty:
        yield from _gateway(study)


def _client(study: Study) -> Iterator[Block]:
    noun, unit = study.quantity.noun, study.quantity.unit
    parts, algorithms = client_parts(study.tables), client_parts(study.tables, "algorithm")
    means = {
        case: own | {_TOTAL: study.estimate(case, study.quantity.protocol)}
        for case, own in _means(study, parts).items()
    }
    own = {part: group for part, group in _SERVICES.items() if part in parts}
    rest = {part: group for part, group in _REST.items() if parts[part].notna().any()}
    yield Text(_method(study))
    if study.tables.metered and (gross := _without_power(study)):
        yield Text(
            f"The radio never rests in {listing(gross)}, and no other run gives the CPU's power "
            "alone. There, the cryptography includes the radio's current.",
            "caution",
        )
    label = f"{noun.capitalize()} per run"
    stacks = [
        _stack(PROTOCOL_PART, label, unit, means, own | rest, _TOTAL),
        _stack("Cryptography alone", label, unit, means, own, _CRYPTOGRAPHY)._replace(shares=True),
    ]
    title, note = f"{noun.capitalize()} by security service", study.tally_note
    yield _chart(study, "services", title, study.provenance, means, stacks, note)
    columns = [column._replace(precision="brief") for column in _columns(means, own | rest, unit)]
    columns += _columns(means, _TOTAL_GROUP, unit)
    note = "Means per run, and the total's 95 % interval. The CSV file has the parts' too."
    table = study.case_table("services", f"{title}, in numbers", columns, note)
    yield replace(table, one_scale=True)

    title = f"{noun.capitalize()} by algorithm"
    yield _algorithm_chart(study, algorithms.drop(columns=list(REST)), title, label)
    yield _algorithm_table(study, algorithms, title)


def _method(study: Study) -> str:
    power = (
        "An operation counts as its time at the power of a busy CPU with the radio off, and "
        "whatever more the board drew while it worked is the radio's. "
    )
    return (
        f"{power * study.tables.metered}An AEAD counts half for confidentiality and half for "
        "integrity. Forward secrecy is the making of ephemeral keys, and also their agreement "
        "where a PSK or a resumed session could have done without. Waiting includes any idle tail."
    )


def _without_power(study: Study) -> list[str]:
    return [case for case, runs in study.runs_of.items() if runs["cpu_power_w"].isna().any()]


def _gateway(study: Study) -> Iterator[Block]:
    on_the_host = study.provenance._replace(
        source="measured", label="Measured on the gateway's computer", caution=""
    )
    parts = server_parts(study.tables)
    means = _means(study, parts)
    own = {part: group for part, group in _SERVICES.items() if part in parts}
    title = "The gateway's CPU time by security service"
    note = "In its cryptographic operations alone, as real times on any bench."
    stack = _stack("The gateway", "CPU time per run", "s", means, own, _TOTAL)
    yield _chart(study, "gateway-services", title, on_the_host, means, [stack], note)
    columns = [Column("case", "Case", list(means))]
    columns += _columns(means, own | _TOTAL_GROUP, "s")
    title, folded = f"{title}, in numbers", len(means) > LONG_TABLE_ROWS
    yield Table("gateway-services", title, on_the_host, columns, note, folded)

    rows, columns = _long_form(_means(study, server_parts(study.tables, "algorithm")), "cpu_s", "s")
    columns.insert(2, _calls(study, study.tables.server_operations, rows))
    title = "The gateway's CPU time by algorithm"
    yield Table("gateway-algorithms", title, on_the_host, columns, note, folded=True)


def _means(study: Study, parts: pd.DataFrame) -> Means:
    sums = {
        _CRYPTOGRAPHY: parts.drop(columns=list(REST), errors="ignore").sum(axis="columns"),
        _TOTAL: parts.sum(axis="columns"),
    }
    parts, means = parts.assign(**sums), {}
    for case, runs in study.runs_of.items():
        own = parts[parts.index.isin(runs["run"])]
        if len(own):
            used = (part for part in map(str, own) if own[part].any() or part in sums)
            means[case] = {p: mean_of(own[p].dropna().to_numpy(float)) for p in used}
    return means


def _stack(
    title: str, noun: str, unit: str, means: Means, groups: Mapping[str, Group], total: str
) -> Stack:
    parts = {
        group: [own.get(part, UNKNOWN).value for own in means.values()]
        for part, group in groups.items()
    }
    return Stack(title, noun, unit, parts, [own[total] for own in means.values()])


def _chart(
    study: Study,
    name: str,
    title: str,
    provenance: Provenance,
    means: Means,
    stacks: Sequence[Stack],
    note: str,
) -> Chart:
    labels = chart_labels(study)
    draw = partial(draw_parts, labels=[labels[case] for case in means], stacks=stacks)
    return Chart(name, title, provenance, draw, note)


def _columns(means: Means, groups: Mapping[str, Group], unit: str) -> list[Column]:
    return [
        Column(f"{part}_{unit.lower()}", group.label, [o.get(part) for o in means.values()], unit)
        for part, group in groups.items()
    ]


def _algorithm_chart(study: Study, parts: pd.DataFrame, title: str, label: str) -> Chart:
    """The algorithms with the largest shares get the colours."""
    shares = parts.div(parts.sum(axis="columns"), axis="index")
    ranked = shares.sum().sort_values(ascending=False, kind="stable").index
    colours = chain(_ALGORITHM_COLOURS, repeat(OTHERS.colour))
    groups = {name: Group(name, colour) for name, colour in zip(ranked, colours, strict=False)}
    means = _means(study, parts)
    stack = _stack("Cryptography alone", label, study.quantity.unit, means, groups, _TOTAL)
    stacks = [stack._replace(shares=True)]
    return _chart(study, "algorithms", title, study.provenance, means, stacks, study.tally_note)


def _algorithm_table(study: Study, parts: pd.DataFrame, title: str) -> Table:
    operations, quantity = study.tables.operations, study.quantity
    rows, columns = _long_form(_means(study, parts), quantity.protocol, quantity.unit)
    columns.insert(2, _calls(study, operations, rows))
    if study.tables.metered:
        for key, heading, unit in (
            ("energy_j", "With the radio", "J"),
            ("duration_s", "Time", "s"),
        ):
            columns.append(Column(key, heading, _per_run(study, operations, key, rows), unit))
    note = "Means per run, with 95 % intervals. A case's rows add up to its total above."
    note += " An operation's cost is at the radio-off power." * study.tables.metered
    return Table("algorithms", f"{title}, in numbers", study.provenance, columns, note, folded=True)


def _long_form(means: Means, key: str, unit: str) -> tuple[list[tuple[str, str]], list[Column]]:
    """A row for each part of each case, the dearest operation first."""
    rows = [
        (case, part)
        for case, own in means.items()
        for _, _, part in sorted((part in REST, -own[part].value, part) for part in own)
        if part not in (_CRYPTOGRAPHY, _TOTAL)
    ]
    return rows, [
        Column("case", "Case", [case for case, _ in rows]),
        Column("algorithm", "Algorithm", [part for _, part in rows]),
        Column(key, "Cost", [means[case][part] for case, part in rows], unit),
    ]


def _calls(study: Study, operations: pd.DataFrame, rows: Sequence[tuple[str, str]]) -> Column:
    return Column("count", "Calls", _per_run(study, operations, "count", rows))


def _per_run(
    study: Study, operations: pd.DataFrame, column: str, rows: Sequence[tuple[str, str]]
) -> list[float | None]:
    cases = operations["run"].map(study.tables.runs.set_index("run")["case"])
    totals = operations[column].groupby([cases, operations["algorithm"]]).sum().to_dict()
    return [totals[row] / len(study.runs_of[row[0]]) if row in totals else None for row in rows]
