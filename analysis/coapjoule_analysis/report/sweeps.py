"""Finds the numeric fields that a plan swept: those in which otherwise equal cases differ."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from coapjoule_analysis.report.study import Study
from coapjoule_analysis.report.table import as_text
from coapjoule_analysis.report.units import say
from coapjoule_analysis.suite_names import STUDY_FLAG

CURVE_VALUES = 3
"""With fewer, a sweep is a comparison of cases and hardly a curve."""
_FIELDS = {
    "loss": ("datagram loss", "%"),
    "delay_s": ("one-way delay", "s"),
    "mtu": ("MTU", "B"),
    "request_payload_bytes": ("request payload", "B"),
    "response_bytes": ("response size", "B"),
    "requests": ("number of requests", ""),
    "chain_depth": ("chain depth", ""),
    "cpu_mhz": ("CPU clock", "MHz"),
    "tx_power_dbm": ("transmit power", "dBm"),
}


class Series(NamedTuple):
    label: str
    protocol: str
    cases: dict[float, str]
    """By the swept field's value, in rising order."""


class Sweep(NamedTuple):
    field: str
    noun: str
    unit: str
    series: list[Series]

    @property
    def label(self) -> str:
        return self.noun if self.noun == self.field else self.noun[0].upper() + self.noun[1:]

    @property
    def values(self) -> list[float]:
        return sorted({value for series in self.series for value in series.cases})

    @property
    def cases(self) -> list[str]:
        return [case for series in self.series for case in series.cases.values()]


def find_sweeps(study: Study) -> list[Sweep]:
    """The one with the most values first."""
    plans = {case: study.tables.planned(case) for case in study.cases}
    fields = dict.fromkeys(field for plan in plans.values() for field in plan)
    studied = study.provenance.for_study
    sweeps = []
    for field in fields:
        groups: dict[frozenset[tuple[str, str]], dict[float, str]] = {}
        for case, plan in plans.items():
            value = plan.get(field)
            if isinstance(value, int | float) and not isinstance(value, bool):
                rest = frozenset(
                    (k, as_text(v)) for k, v in plan.items() if k not in (field, "name")
                )
                groups.setdefault(rest, {})[value] = case
        swept = [(dict(sorted(rest)), cases) for rest, cases in groups.items() if len(cases) > 1]
        others = [rest for rest, _ in swept]
        series = [
            Series(
                _label(rest, others) + f" {STUDY_FLAG}" * (not studied.isdisjoint(cases.values())),
                rest.get("protocol", ""),
                dict(sorted(cases.items())),
            )
            for rest, cases in swept
        ]
        if series:
            noun, unit = _FIELDS.get(field, (field, "s" if field.endswith("_s") else ""))
            sweeps.append(Sweep(field, noun, unit, series))
    return sorted(sweeps, key=lambda sweep: -len(sweep.values))


def leading_sweep(study: Study) -> Sweep | None:
    """The one that answers the campaign, if it takes in every case."""
    whole = (sweep for sweep in find_sweeps(study) if len(sweep.cases) == len(study.cases))
    return next((sweep for sweep in whole if len(sweep.values) >= CURVE_VALUES), None)


def chart_labels(study: Study) -> dict[str, str]:
    """Each case's name, but for a sweep, whose names are long: its series and its value."""
    sweep = leading_sweep(study)
    if sweep is None:
        return {case: study.provenance.flagged(case) for case in study.cases}
    return {
        case: f"{series.label}, {say(value, sweep.unit) if sweep.unit else f'{sweep.noun} {value}'}"
        for series in sweep.series
        for value, case in series.cases.items()
    }


def _label(own: Mapping[str, str], everyone: Sequence[Mapping[str, str]]) -> str:
    """Its protocol, and as few other fields as tell it from the rest."""
    alike = [other for other in everyone if other.get("protocol") == own.get("protocol")]
    words = [own.get("protocol", "")]
    for field, value in own.items():
        if any(other.get(field) != value for other in alike):
            words.append(f"{field} {value}")
            alike = [other for other in alike if other.get(field) == value]
    return ", ".join(filter(None, words))
