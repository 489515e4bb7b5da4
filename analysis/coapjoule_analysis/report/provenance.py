"""Where a campaign's numbers come from, in the words that every figure and table carries."""

from collections.abc import Iterable
from typing import NamedTuple

from coapjoule_analysis.campaign import Source
from coapjoule_analysis.suite_names import STUDY_FLAG, STUDY_KEY
from coapjoule_analysis.tables import Tables


class Provenance(NamedTuple):
    source: Source
    label: str
    caution: str = ""
    """What a reader must know before any number."""
    for_study: frozenset[str] = frozenset()
    """The cases whose suites are for study only."""

    def flagged(self, case: str) -> str:
        return f"{case} {STUDY_FLAG}" if case in self.for_study else case

    def key_to(self, texts: Iterable[str]) -> str:
        """What explains the flag, if any of a figure's or a table's texts has it."""
        used = bool(self.for_study) and any(STUDY_FLAG in text for text in texts)
        return STUDY_KEY * used


def provenance_of(tables: Tables) -> Provenance:
    campaign = tables.campaign
    if campaign.source == "modelled":
        return Provenance(
            "modelled",
            "Modelled, not measured",
            "Currents and times come from a model. Measure a board before you size a battery.",
            tables.for_study,
        )
    if campaign.device.get("target") == "host":
        return Provenance(
            "measured",
            "Measured on a computer, not a board",
            "The client ran on the computer itself, so its times say little about a board's.",
            tables.for_study,
        )
    return Provenance("measured", "Measured", "", tables.for_study)
