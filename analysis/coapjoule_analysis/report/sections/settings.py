"""Every setting and version that is needed to repeat the campaign."""

import re
from collections.abc import Iterator, Mapping

from pydantic import JsonValue

from coapjoule_analysis.report.section import Block, Text
from coapjoule_analysis.report.study import Study
from coapjoule_analysis.report.table import Column, Table, as_text

_PRIVATE = re.compile(
    r"password|passphrase|secret|token"
    r"|(^|\.)(wifi\.b?ssid|(public_)?address|ports?|resource|visa_library)(\.|$)"
    r"|(^|\.)virtual\.(profile|firmware)(\.|$)"
    r"|^(uri|server_name|psk_identity|\w+_file)$"
)
"""What names a network, a host or a path. The page is for publishing, and they are no setting."""
_NEGOTIATED = ("version", "suite", "group", "server")


def blocks(study: Study) -> Iterator[Block]:
    campaign = study.tables.campaign
    yield Text(
        "Everything needed to repeat the campaign. Network names, addresses and paths are left "
        "out of this page; campaign.json has them."
    )
    plans = {case: study.tables.planned(case) for case in study.planned}
    texts = [dict(_public(plan | {"name": None})) for plan in plans.values()]
    shared = {
        k: v for own in texts[:1] for k, v in own.items() if all(t.get(k) == v for t in texts)
    }
    whole = {key: value for key, value in campaign.plan.items() if key != "case"}
    whole |= {"seed": campaign.seed, "started_utc": campaign.started_utc}
    yield from _facts(study, "plan", "The plan, and what its cases share", {**whole, **shared})
    rest = [", ".join(f"{k}={v}" for k, v in own.items() if k not in shared) for own in texts]
    if any(rest):
        columns = [Column("case", "Case", list(plans)), Column("settings", "Settings", rest)]
        yield Table("cases", "Where the cases differ", study.provenance, columns, folded=True)
    if study.cases and not study.own_firmware:
        columns = [
            Column(key, key.capitalize(), [study.fact(case, key) for case in study.cases])
            for key in _NEGOTIATED
        ]
        yield study.case_table("negotiated", "What the runs negotiated", columns, folded=True)

    yield from _facts(
        study, "versions", "Versions", {**campaign.versions, "device": campaign.device}
    )
    bench: dict[str, JsonValue] = {
        "bench": campaign.bench,
        "meter_read_back": campaign.meter,
        "radio_read_back": _radio(study),
        "later_sitting": [{k: v for k, v in s.items() if k != "warm_up"} for s in campaign.resumed],
        "recording": [
            {"format": a.format, "options": a.options, "warnings": "; ".join(a.warnings) or None}
            for a in campaign.attached
        ],
    }
    yield from _facts(study, "bench", "The bench", bench)
    yield from _facts(study, "board-model", "The model of the board", campaign.profile or {})


def _radio(study: Study) -> dict[str, JsonValue]:
    valid = study.tables.valid
    seen = {
        key: sorted(valid[key].dropna().unique()) for key in ("security", "channel", "rssi_dbm")
    }
    if len(strengths := seen["rssi_dbm"]) > 2:
        seen["rssi_dbm"] = [f"{strengths[0]} to {strengths[-1]}"]
    return {key: ", ".join(map(str, values)) or None for key, values in seen.items()}


def _facts(study: Study, name: str, title: str, facts: Mapping[str, JsonValue]) -> Iterator[Table]:
    if rows := dict(_public(facts)):
        columns = [
            Column("setting", "Setting", list(rows)),
            Column("value", "Value", [*rows.values()]),
        ]
        yield Table(name, title, study.provenance, columns, folded=True)


def _public(facts: Mapping[str, JsonValue]) -> Iterator[tuple[str, str]]:
    return ((key, text) for key, text in _flat("", dict(facts)) if not _PRIVATE.search(key))


def _flat(key: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        value = {str(number): item for number, item in enumerate(value, 1)}
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flat(f"{key}.{name}" if key else name, inner)
    elif value is not None:
        yield key, " ".join(as_text(value).split())
