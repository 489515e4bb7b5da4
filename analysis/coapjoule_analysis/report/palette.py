"""Colours, from Okabe and Ito's palette for colour-blind readers, and the phases that share one."""

from collections.abc import Iterable
from typing import NamedTuple

from coapjoule_analysis.marks import family, is_protocols

BLUE, VERMILION, GREEN, ORANGE = "#0072b2", "#d55e00", "#009e73", "#e69f00"
PURPLE, SKY, YELLOW, BLACK = "#cc79a7", "#56b4e9", "#f0e442", "#000000"
SERIES = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, BLACK, "#8c8c8c")
MARKERS = "os^Dv"
DASHES = ("-", "--", ":", "-.")


class Group(NamedTuple):
    label: str
    colour: str


BOOT = Group("Boot", "#8c8c8c")
WIFI = Group("Wi-Fi start, join, stop", "#d0d0d0")
_AROUND = Group("Setup, close, other", GREEN)
_GROUPS = {
    "boot": BOOT,
    "wifi": WIFI,
    "handshake": Group("Handshake", BLUE),
    "handshake.wait": Group("Handshake, waiting", SKY),
    "transaction": Group("Transaction", VERMILION),
    "transaction.wait": Group("Transaction, waiting", ORANGE),
    **dict.fromkeys(("setup", "csm", "ticket", "close"), _AROUND),
    "tail": Group("Idle tail", PURPLE),
}
"""By a phase's name, or else by its family's."""
_OWN_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY)
_REST = Group("Other phases", YELLOW)


def group_phases(phases: Iterable[str], own_firmware: bool) -> dict[str, Group]:
    """Each phase's group, in the order of the legend.

    A user's own phases, if there are many, are grouped by family. The first get the colours.
    """
    if not own_firmware:
        order = list(_GROUPS.values())
        known = {p: _GROUPS.get(p) or _GROUPS.get(family(p), _AROUND) for p in phases}
        return dict(sorted(known.items(), key=lambda item: order.index(item[1])))
    phases = list(phases)
    few = sum(map(is_protocols, phases)) <= len(_OWN_COLOURS)
    named = {"boot": BOOT, "wifi": WIFI._replace(label="Wi-Fi")}
    colours = iter(_OWN_COLOURS)
    groups = {}
    for phase in phases:
        name = phase if few and is_protocols(phase) else family(phase)
        if name not in named:
            colour = next(colours, None)
            named[name] = Group(name, colour) if colour else _REST
        groups[phase] = named[name]
    return groups
