"""The totals of one recording or capture, as text or JSON."""

import json
import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from coapjoule_analysis.recordings import Summary
from coapjoule_analysis.recordings.pulses import Window
from coapjoule_analysis.trace import Trace

MOST_GAPS_SHOWN = 10
PREFIXES = {0: "", -1: "m", -2: "u", -3: "n", -4: "p"}


def recording_json(summary: Summary) -> str:
    return json.dumps(summary.as_dict(), indent=2)


def show_recording(file: Path, summary: Summary) -> None:
    print("\n".join(_lines(file, summary)))


def show_capture(trace: Trace) -> None:
    current_a = _mean_current_a(trace)
    with np.errstate(invalid="ignore"):
        energy_j = float(trace.power_w.sum()) * trace.interval_s
    voltage = _si(float(np.mean(trace.voltage_v)), "V")
    print(f"source        {trace.source}")
    print(f"duration      {_si(trace.duration_s, 's')}, {len(trace.current_a):,} samples")
    print(f"voltage       {voltage}, {trace.voltage_source.replace('_', ' ')}")
    print(f"mean current  {_si(current_a, 'A')}")
    print(f"charge        {_si(current_a * trace.duration_s, 'C')}")
    print(f"energy        {_si(energy_j, 'J')}")


def show_reading(trace: Trace, fault: str | None) -> None:
    reading = f"{_si(_mean_current_a(trace), 'A')} ({trace.source})"
    print(": ".join(filter(None, [reading, fault])), flush=True)


def _mean_current_a(trace: Trace) -> float:
    return float(trace.net_current_a.mean()) if len(trace.current_a) else math.nan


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
    if not math.isfinite(value):
        return "unknown"
    value = float(f"{value:.6g}")
    power = min(max(math.floor(math.log10(abs(value)) / 3), min(PREFIXES)), 0) if value else 0
    return f"{value / 1000.0**power:.6g} {PREFIXES[power]}{unit}"
