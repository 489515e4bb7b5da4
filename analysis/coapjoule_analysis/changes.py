"""What differs between two campaigns' benches, builds and cases."""

import json
from collections.abc import Iterator, Mapping, Sequence

import pandas as pd
from pydantic import JsonValue

from coapjoule_analysis.tables import Tables

_PARTS = {"bench", "profile", "versions", "device", "meter"}
_CHOSEN_ANEW = ("bench.device.port", "bench.meter.resource")
"""By the virtual bench, each time that it starts."""
_READ_BACK = ("server", "version", "suite", "group", "power_save", "security", "channel")


def changes(old: Tables, new: Tables, cases: Sequence[str]) -> pd.DataFrame:
    """A row for each setting and pair of values. `cases` is empty for the whole campaign's."""
    profiled = bool(old.campaign.profile and new.campaign.profile)
    before, after = (_equipment(tables, profiled) for tables in (old, new))
    rows: list[tuple[str, str, str, list[str]]] = [(*row, []) for row in _differing(before, after)]
    affected: dict[tuple[str, str, str], list[str]] = {}
    old_cases, new_cases = _cases(old), _cases(new)
    for case in cases:
        for change in _differing(old_cases[case], new_cases[case]):
            affected.setdefault(change, []).append(case)
    rows += [(*change, names) for change, names in affected.items()]
    return pd.DataFrame(rows, columns=["setting", "old", "new", "cases"])


def _equipment(tables: Tables, profiled: bool) -> dict[str, str]:
    """A profile's many figures are listed only against another's."""
    campaign = tables.campaign
    parts = campaign.model_dump(include=_PARTS)
    if campaign.profile and not profiled:
        parts["profile"] = "given"
    settings = dict(_flatten("", parts))
    ignored = ("meter.zero_", *(_CHOSEN_ANEW if campaign.source == "modelled" else ()))
    settings |= {"attached": ", ".join(sorted({one.format for one in campaign.attached}))}
    return {
        key: value
        for key, value in settings.items()
        if not key.startswith(ignored) and not key.endswith(".source")  # A profile's citations.
    }


def _cases(tables: Tables) -> dict[str, dict[str, str]]:
    """What the runs read back stands in place of what the plan asked."""
    return {
        case: dict(_flatten("case", tables.planned(case)))
        | {
            f"case.{key}": ", ".join(sorted(set(map(str, runs[key].dropna()))))
            for key in _READ_BACK
        }
        for case, runs in tables.by_case().items()
    }


def _flatten(path: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flatten(f"{path}.{key}" if path else key, inner)
    elif isinstance(value, float):
        yield path, f"{value:.12g}"
    elif value is not None:
        yield path, value if isinstance(value, str) else json.dumps(value)


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    for key in {**old, **new}:
        if old.get(key, "") != new.get(key, ""):
            yield key, old.get(key, ""), new.get(key, "")
