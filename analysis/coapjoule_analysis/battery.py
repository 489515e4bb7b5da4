"""How long a battery lasts if the board does one run in every interval.

A battery is rated in charge, so this counts charge and not energy. docs/battery.md has the sums.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.quality import stated
from coapjoule_analysis.raw_run import Facts
from coapjoule_analysis.sessions import wakes_in_a_row
from coapjoule_analysis.statistics import UNKNOWN, Estimate, mean_of, weighted_sum
from coapjoule_analysis.summary import further_loss
from coapjoule_analysis.tables import Tables
from coapjoule_analysis.trace import Samples

DAY_S = 86_400.0
YEAR_S = 365.25 * DAY_S
RARE_HANDSHAKE_WAKES = 100
"""A full handshake that comes more seldom than this is left out, if the campaign has none."""

_GIVE_SLEEP = "give the board's with --sleep-current, such as 10uA"


@dataclass(frozen=True)
class Usage:
    interval_s: float
    capacity_c: float
    sleep_current_a: float | None = None
    """In place of the campaign's own capture."""
    self_discharge: float = 0.01
    """The share of the rated capacity that is lost each year."""
    usable: float = 1.0
    """The share of the rated capacity that the board can draw."""
    session_lifetime_s: float | None = None
    """How long what is resumed or kept lasts before a full handshake. None is as long as it can."""

    def __post_init__(self) -> None:
        for name, value in (
            ("the interval", self.interval_s),
            ("the battery's capacity", self.capacity_c),
            ("the sleep current", self.sleep_current_a),
            ("the session's lifetime", self.session_lifetime_s),
        ):
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"{name} must be above 0")
        if not 0 <= self.self_discharge <= 1:
            raise InputError("self-discharge must be from 0 to 100 % a year")
        if not 0 < self.usable <= 1:
            raise InputError("the usable share of the battery must be above 0 and at most 100 %")

    def life_s(self, mean_current_a: float) -> float:
        leak_a = self.self_discharge * self.capacity_c / YEAR_S
        return self.usable * self.capacity_c / (mean_current_a + leak_a)


class Wake(NamedTuple):
    """One case's run, and the rest that follows it."""

    case: str
    planned: Facts
    runs: pd.DataFrame
    connected: bool
    rest_a: float
    extra_c: Samples
    """In each block of the campaign: the run's charge, less that of resting for as long."""
    extra: Estimate
    duration_s: float


class Cycle(NamedTuple):
    """One interval of a case: its wakes, each with its share, or why there can be none."""

    parts: tuple[tuple[float, Wake], ...] = ()
    reason: str = ""

    def current_a(self, interval_s: float) -> Estimate:
        if not self.parts:
            return UNKNOWN
        extra = weighted_sum((share, wake.extra) for share, wake in self.parts)
        rest_a = self.parts[0][1].rest_a
        # A few runs can give a bound below what the board draws in doing nothing.
        least_c = min(extra.value, 0.0)
        return Estimate(*(rest_a + max(charge_c, least_c) / interval_s for charge_c in extra))

    def block_currents_a(self, interval_s: float) -> Samples:
        each = [share * (wake.rest_a + wake.extra_c / interval_s) for share, wake in self.parts]
        return np.asarray(np.sum(each, axis=0))


def sleep_current_a(tables: Tables, usage: Usage) -> float:
    if usage.sleep_current_a is not None:
        return usage.sleep_current_a
    captures = tables.baselines[tables.baselines["valid"] & (tables.baselines["state"] == "sleep")]
    if captures.empty:
        raise InputError(f"the campaign has no valid capture of the sleep current; {_GIVE_SLEEP}")
    current_a, floor_a = (float(captures[key].iloc[-1]) for key in ("current_a", "floor_a"))
    floor_a = max(floor_a, stated(tables.campaign, "floor_a") or 0)
    if current_a <= floor_a:
        raise InputError(
            f"the sleep current reads {current_a * 1e6:.3g} uA, which is below the meter's floor "
            f"of {floor_a * 1e6:.3g} uA; {_GIVE_SLEEP}"
        )
    return current_a


def idle_current_a(tables: Tables, runs: pd.DataFrame) -> float:
    """While associated, with these runs' CPU and power-save settings. NaN if not captured."""
    keys = ["power_save", "cpu_mhz"]
    idle = tables.baselines[tables.baselines["valid"] & (tables.baselines["state"] == "idle")]
    return float(idle.merge(runs[keys].head(1), on=keys)["current_a"].mean())


def _require_energy(tables: Tables) -> None:
    if tables.valid.empty:
        raise InputError("the campaign has no valid run; runs.csv gives each one's reason")
    if not tables.metered:
        raise InputError(
            "the campaign has no energy; run it with a meter, or attach a meter's recording"
        )


def supply_voltage_v(tables: Tables) -> float:
    """A battery's watt-hours over this are the charge that a lossless converter would give."""
    _require_energy(tables)
    return float(tables.valid["energy_j"].sum() / tables.valid["charge_c"].sum())


def wakes(tables: Tables, usage: Usage) -> list[Wake]:
    _require_energy(tables)
    found = []
    blocks = tables.runs["block"].unique()
    for case, runs in tables.by_case().items():
        connected = bool((runs["start"] == "connected").any())
        rest_a = idle_current_a(tables, runs) if connected else sleep_current_a(tables, usage)
        extra_c = runs["charge_c"] - rest_a * runs["duration_s"]
        in_blocks = extra_c.groupby(runs["block"]).mean().reindex(blocks).to_numpy(float)
        extra = mean_of(extra_c.dropna().to_numpy(float), further_loss(runs).get("charge_c", 0.0))
        planned, duration_s = tables.planned(case), runs["duration_s"].mean()
        found.append(Wake(case, planned, runs, connected, rest_a, in_blocks, extra, duration_s))
    return found


def twin(wake: Wake, among: Iterable[Wake], changed: Facts, *free: str) -> Wake | None:
    """The case that is this one with `changed`, whatever its `free` fields are."""

    def fixed(case: Facts) -> Facts:
        return {key: value for key, value in case.items() if key not in ("name", "server", *free)}

    wanted = fixed(wake.planned | changed)
    return next((other for other in among if fixed(other.planned) == wanted), None)


def cycle(wake: Wake, among: Iterable[Wake], interval_s: float, lifetime_s: float | None) -> Cycle:
    if math.isnan(wake.rest_a):
        return Cycle(reason="no valid capture of the idle current has its settings")
    parts = [(1.0, wake)]
    if (in_a_row := wakes_in_a_row(wake.planned, wake.runs, interval_s, lifetime_s)) < math.inf:
        free = ("tickets",) if wake.planned.get("credentials") == "psk" else ("tickets", "ecdhe")
        if full := twin(wake, among, {"session": "new"}, *free):
            # A full handshake that fails leaves no state, and is followed by another.
            share = 1 / (1 + in_a_row * _delivery_rate(full))
            parts = [(1 - share, wake), (share, full)]
        elif lifetime_s is not None or in_a_row < RARE_HANDSHAKE_WAKES:
            return Cycle(reason="its session does not last, and no case has its full handshake")
    if interval_s < sum(share * part.duration_s for share, part in parts):
        return Cycle(reason=f"a run takes {wake.duration_s:.3g} s, more than the interval")
    return Cycle(tuple(part for part in parts if part[0]))


def _delivery_rate(wake: Wake) -> float:
    return float((wake.runs["delivered"] / wake.runs["requests"]).astype(float).mean())


def _lives_s(current_a: Estimate, usage: Usage) -> Iterator[float]:
    return map(usage.life_s, (current_a.value, current_a.high, current_a.low))


_LIVES = ["life_s", "life_low_s", "life_high_s"]


def _mode(wake: Wake) -> str:
    return "connected" if wake.connected else "deep_sleep"


def life(tables: Tables, usage: Usage) -> pd.DataFrame:
    """Longest first. A case that cannot be used this way has no life, and a reason."""
    found = wakes(tables, usage)
    rows = []
    for wake in found:
        one = cycle(wake, found, usage.interval_s, usage.session_lifetime_s)
        current_a = one.current_a(usage.interval_s)
        rows.append(
            (
                *(wake.case, tables.source, _mode(wake), len(wake.runs)),
                *wake.runs[["charge_c", "energy_j", "protocol_j"]].mean(),
                *(wake.duration_s, wake.rest_a, current_a.value),
                *(*_lives_s(current_a, usage), _delivery_rate(wake), one.reason),
            )
        )
    columns = ["case", "source", "mode", "n", "charge_c", "energy_j", "protocol_j", "duration_s"]
    columns += ["rest_current_a", "mean_current_a", *_LIVES, "delivery_rate", "reason"]
    frame = pd.DataFrame(rows, columns=columns)
    return frame.sort_values("life_s", ascending=False, kind="stable", ignore_index=True)


def life_curve(
    tables: Tables, usage: Usage, intervals_s: Iterable[float] | None = None
) -> pd.DataFrame:
    """Life at each interval that a case can keep. By default they run from a second to a day."""
    found = wakes(tables, usage)
    intervals = list(np.geomspace(1, DAY_S, 60) if intervals_s is None else intervals_s)
    rows = [
        (wake.case, tables.source, _mode(wake), every_s, *_lives_s(one.current_a(every_s), usage))
        for wake in found
        for every_s in intervals
        if (one := cycle(wake, found, every_s, usage.session_lifetime_s)).parts
    ]
    return pd.DataFrame(rows, columns=["case", "source", "mode", "interval_s", *_LIVES])


def crossovers(tables: Tables, usage: Usage) -> pd.DataFrame:
    """For each case that sleeps, the interval below which staying on the network uses less.

    Where no case is its `connected` twin, its own run less boot and Wi-Fi stands in for one.
    """
    found = wakes(tables, usage)
    rows = []
    for wake in (wake for wake in found if not wake.connected):
        idle_a = idle_current_a(tables, wake.runs)
        if not idle_a > wake.rest_a:
            continue
        if other := twin(wake, found, {"start": "connected"}, "tail_s"):
            saved = weighted_sum([(1.0, wake.extra), (-1.0, other.extra)])
        else:
            runs = wake.runs
            asleep_c = runs["charge_c"] - wake.rest_a * runs["duration_s"]
            awake_c = runs["protocol_c"] - idle_a * runs["protocol_s"]
            saved = mean_of((asleep_c - awake_c).to_numpy(float))
        # Below the length of its run, the board cannot sleep at all.
        bounds = (max(charge_c / (idle_a - wake.rest_a), wake.duration_s) for charge_c in saved)
        rows.append((wake.case, tables.source, other.case if other else "", not other, *bounds))
    columns = ["case", "source", "connected_case", "estimated", "interval_s", "ci_low", "ci_high"]
    return pd.DataFrame(rows, columns=columns)
