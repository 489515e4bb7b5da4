"""The experiment that the `thesis` plan repeats, beside this campaign's results."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from coapjoule_analysis.report.section import Block, Text
from coapjoule_analysis.report.study import Study
from coapjoule_analysis.report.table import Cell, Column, Table

SOURCE = (
    "Kantharajan and Shirafkan, Efficient Security Protocol for RESTful IoT devices, "
    "Lund University, LU/LTH-EIT 2020-793"
)


class Published(NamedTuple):
    """As printed there, in SI units. The names are those of this campaign's metrics."""

    request_overhead_bytes: int
    response_overhead_bytes: int
    handshake_s: float | None
    transaction_s: float
    mean_current_a: float
    duration_s: float
    energy_j: float


_PUBLISHED = {
    ("coap", 17): Published(0, 0, None, 15.0e-3, 97.9e-3, 3.355, 1.083),
    ("coap", 94): Published(0, 0, None, 15.6e-3, 98.22e-3, 3.457, 1.120),
    ("oscore", 17): Published(14, 10, None, 15.49e-3, 97.72e-3, 3.366, 1.085),
    ("oscore", 94): Published(14, 10, None, 16.67e-3, 98.1e-3, 3.61, 1.169),
    ("tls12", 17): Published(29, 29, 2.117, 18.21e-3, 80.91e-3, 8.061, 2.152),
    ("tls12", 94): Published(29, 29, 2.117, 21.05e-3, 81.08e-3, 8.494, 2.273),
    ("tls13", 17): Published(22, 22, 1.163, 18.19e-3, 82.47e-3, 6.818, 1.856),
    ("tls13", 94): Published(22, 22, 1.163, 20.3e-3, 84.29e-3, 7.169, 1.994),
    ("dtls12", 17): Published(37, 37, 2.494, 130.2e-3, 88.4e-3, 7.61, 2.219),
    ("dtls12", 94): Published(37, 37, 2.494, 162.8e-3, 88.6e-3, 8.392, 2.453),
}
_ENERGY = (
    ("energy_j", "Energy", "J"),
    ("duration_s", "Window", "s"),
    ("mean_current_a", "Mean current", "A"),
)
_TIME = (("handshake_s", "Handshake", "s"), ("transaction_s", "Transaction", "s"))
_BYTES = (("request_overhead_bytes", "Request", "B"), ("response_overhead_bytes", "Response", "B"))


def blocks(study: Study) -> Iterator[Block]:
    plan = study.tables.campaign.plan.get("name")
    rows = {
        case: theirs
        for case in study.cases
        for (protocol, size), theirs in _PUBLISHED.items()
        if study.tables.planned(case).items() >= {("protocol", protocol), ("response_bytes", size)}
    }
    if plan not in ("thesis", "throughput") or not rows:
        return
    yield Text(
        f"This plan repeats the experiment of {SOURCE}. They measured a NINA-W102 at 3.3 V on "
        "Wi-Fi, with RSA-2048 certificates and 20 runs of each case, and give no spread."
    )
    if plan == "thesis" and study.tables.metered:
        yield Text(
            "The windows differ, so the joules are not expected to agree. Theirs is mean current "
            "times mean time over boot, join, handshake, one transaction and disconnect, and is "
            "mostly not the protocol: the plain exchange is 0.45 % of it. Here energy is "
            "integrated from the wake until the radio is off, with each phase told apart."
        )
        yield _table(study, rows, "published-energy", "Energy, published and here", _ENERGY, "")
    yield _table(
        *(study, rows, "published-time", "Times, published and here", _TIME),
        "Their transaction times are means over 500 requests, as in the throughput plan, and "
        "their DTLS ran on another ESP-IDF version than the rest.",
    )
    yield _table(
        *(study, rows, "published-overhead", "Overhead of a message, published and here", _BYTES),
        "Their OSCORE response overhead is one byte short: RFC 8613's test vector C.7 gives 11.",
    )


def _table(
    study: Study,
    rows: dict[str, Published],
    name: str,
    title: str,
    metrics: tuple[tuple[str, str, str], ...],
    note: str,
) -> Table:
    def here(case: str, key: str) -> Cell:
        if key.endswith("_bytes"):
            return float(study.runs_of[case][key].astype(float).median())
        estimate = study.estimate(case, key)
        return estimate if estimate.value else None

    columns = []
    source = study.provenance.source
    for key, heading, unit in metrics:
        theirs = [getattr(row, key) for row in rows.values()]
        columns += [
            Column(f"published_measured_{key}", f"{heading}, published", theirs, unit, "exact"),
            Column(key, f"{heading}, {source} here", [here(case, key) for case in rows], unit),
        ]
    note = f"The published figures are measurements from {SOURCE}. {note}".strip()
    table = study.case_table(name, title, columns, note, list(rows), folded=metrics is _BYTES)
    label = f"Our figures: {study.provenance.label[0].lower()}{study.provenance.label[1:]}"
    return replace(table, provenance=study.provenance._replace(label=label), one_scale=True)
