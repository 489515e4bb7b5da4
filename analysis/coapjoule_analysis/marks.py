"""A device's marks, and the phases and bursts that they describe."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

import numpy as np

from coapjoule_analysis.burst import Burst
from coapjoule_analysis.errors import InvalidRunError

Kind = Literal["begin", "end", "event"]
KINDS: tuple[Kind, ...] = ("begin", "end", "event")

OWN_WINDOW = "window"
"""The event that the marks of the user's own firmware start with."""
UNNAMED_TIME = "other"


class Mark(NamedTuple):
    time_us: int
    kind: Kind
    name: str
    value: int

    @property
    def time_s(self) -> float:
        return self.time_us / 1e6


class Phase(NamedTuple):
    """One unbroken stretch of device time."""

    name: str
    start_s: float
    end_s: float


def family(phase: str) -> str:
    return phase.partition(".")[0]


def is_protocols(phase: str) -> bool:
    """Whether it counts towards `protocol_j`."""
    return family(phase) not in ("boot", "wifi")


def walk(marks: Sequence[Mark]) -> Iterator[tuple[Mark, tuple[str, ...]]]:
    """Each mark, with the spans that are open after it, outermost first."""
    spans: tuple[str, ...] = ()
    previous_us = 0
    for mark in marks:
        if mark.time_us < previous_us:
            raise InvalidRunError(f"the marks run backwards in time at {mark.name}")
        previous_us = mark.time_us
        if mark.kind == "begin":
            spans = (*spans, mark.name)
        elif mark.kind == "end":
            if spans[-1:] != (mark.name,):
                raise InvalidRunError(f"the marks end {mark.name}, which is not the open span")
            spans = spans[:-1]
        yield mark, spans
    if spans:
        raise InvalidRunError(f"the marks never end {spans[-1]}")


def _phase_name(spans: tuple[str, ...]) -> str:
    """Operations count towards the phase around them, and a wait towards the outermost one."""
    named = [span for span in spans if not span.startswith("op.")] or list(spans)
    if named[-1] == "wait" and len(named) > 1:
        return f"{named[0]}.wait"
    return "handshake.other" if named[-1] == "handshake" else named[-1]


def is_own_window(marks: Sequence[Mark]) -> bool:
    return bool(marks) and (marks[0].kind, marks[0].name) == ("event", OWN_WINDOW)


def own_work(marks: Sequence[Mark]) -> tuple[int, int]:
    """The numbers of the marks that end the opening burst and begin the closing one.

    Every name between them is the user's, `sync` too.
    """
    syncs = [n for n, mark in enumerate(marks) if mark.name == "sync" and mark.kind != "event"]
    if len(syncs) < 4 or any(marks[n + 1].name != "sync.low" for n in (syncs[0], syncs[-2])):
        raise InvalidRunError(
            "the window lacks a sync burst; open and close it with energy_marks_open() and "
            "energy_marks_close(), and leave them a free hardware timer"
        )
    return syncs[1], syncs[-2]


def _extend(phases: list[Phase], name: str, since_s: float, until_s: float) -> None:
    if phases and phases[-1].name == name:
        phases[-1] = phases[-1]._replace(end_s=until_s)
    elif until_s > since_s:
        phases.append(Phase(name, since_s, until_s))


def _own_phases(marks: Sequence[Mark]) -> list[Phase]:
    """Each moment goes to the innermost open span, under its name as the user gave it."""
    first, last = own_work(marks)
    phases: list[Phase] = []
    for (mark, spans), (following, _) in pairwise(list(walk(marks))[first : last + 1]):
        _extend(phases, spans[-1] if spans else UNNAMED_TIME, mark.time_s, following.time_s)
    return phases


def split_phases(marks: Sequence[Mark]) -> list[Phase]:
    """The work between the bursts, as phases that leave no gap and do not overlap."""
    phases = _own_phases(marks) if is_own_window(marks) else _bench_phases(marks)
    if not phases:
        raise InvalidRunError("the marks hold no phase")
    return phases


def _bench_phases(marks: Sequence[Mark]) -> list[Phase]:
    phases: list[Phase] = []
    name: str | None = None
    since_s = 0.0
    last_end = max(
        (n for n, mark in enumerate(marks) if mark.kind == "end" and mark.name != "sync"),
        default=-1,
    )
    for number, (mark, spans) in enumerate(walk(marks)):
        if number > last_end or mark.kind == "event" or mark.name == "sync":
            continue
        if name is not None:
            _extend(phases, name, since_s, mark.time_s)
        # The moment between two outermost spans stays with the one before.
        name = _phase_name(spans or (mark.name,))
        since_s = mark.time_s
    return phases


def wake_time_s(marks: Sequence[Mark]) -> float | None:
    """When the firmware took over from the boot, if the run began with a wake."""
    first_events = takewhile(lambda mark: mark.kind == "event", marks)
    return next((mark.time_s for mark in first_events if mark.name == "wake"), None)


def find_bursts(marks: Sequence[Mark]) -> tuple[Burst, Burst]:
    """The opening and the closing burst, at the times that their edges really had."""
    if is_own_window(marks):
        first, last = own_work(marks)
        marks = [*marks[:first], *marks[last:]]
    edges: list[list[float]] = []
    for mark in marks:
        if mark.name == "sync" and mark.kind == "begin":
            edges.append([])
        elif edges and mark.name == ("sync.low" if len(edges[-1]) % 2 else "sync.high"):
            edges[-1].append(mark.time_s)
    if len(edges) != 2:
        raise InvalidRunError(f"the marks hold {len(edges)} sync bursts instead of two")
    return Burst(np.array(edges[0])), Burst(np.array(edges[1]))
