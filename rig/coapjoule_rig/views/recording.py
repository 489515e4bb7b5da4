"""The totals of one recording, as text or JSON."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

from coapjoule_analysis.recordings import Summary
from coapjoule_analysis.recordings.pulses import Window

MOST_GAPS_SHOWN = 10
PREFIXES = {0: "", -1: "m", -2: "u", -3: "n", -4: "p"}


def recording_json(summary: Summary) -> str:
    return json.dumps(summary.as_dict(), indent=2)


def show_recording(file: Path, summary: Summary) -> None:
    print("\n".join(_lines(file, summary)))


def _lines(file: Path, summary: Summary) -> Iterator[str]:
    low, high = _si(summary.min_current_a, "A"), _si(summary.max_current_a, "A")
    energy = "unknown; give --voltage" if summary.energy_j is None else _si(summary.energy_j, "J")
    yield f"{file.name}: {summary.format}, {summary.source}"
    yield f"samples       {summary.samples:,}, one every {_si(summary.interval_s, 's')}"
    yield f"duration      {_si(summary.duration_s, 's')}"
    yield f"mean current  {_si(summary.mean_current_a, 'A')}, from {low} to {high}"
    yield f"charge        {_si(summary.charge_c, 'C')} ({_si(summary.charge_c / 3600, 'Ah')})"
    yield f"energy        {energy}"
    yield f"gaps          {len(summary.gaps) or 'none'}"
    for gap in summary.gaps[:MOST_GAPS_SHOWN]:
        yield f"              {_si(gap.duration_s, 's')} at {gap.start_s:.9g} s"
    if len(summary.gaps) > MOST_GAPS_SHOWN:
        yield "              and more, which --json lists"
    if summary.windows:
        yield from _window_lines(summary.windows)


def _window_lines(windows: list[Window]) -> Iterator[str]:
    yield "\npulse" + "".join(f"{name:>15}" for name in ("start", "duration", "charge", "energy"))
    for number, window in enumerate(windows, 1):
        cells = (
            f"{window.start_s:.9g} s",
            _si(window.duration_s, "s"),
            _si(window.charge_c, "C"),
            "-" if window.energy_j is None else _si(window.energy_j, "J"),
        )
        yield f"{number:5}" + "".join(f"{cell:>15}" for cell in cells) + "  cut" * window.cut


def _si(value: float, unit: str) -> str:
    value = float(f"{value:.6g}")
    power = min(max(math.floor(math.log10(abs(value)) / 3), min(PREFIXES)), 0) if value else 0
    return f"{value / 1000.0**power:.6g} {PREFIXES[power]}{unit}"
