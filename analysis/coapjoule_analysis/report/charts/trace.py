"""The current of a few runs, one below the other, with their phases shaded and named."""

import re
import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.marks import is_protocols
from coapjoule_analysis.report.chart import INK
from coapjoule_analysis.report.charts.common import add_legend, swatches
from coapjoule_analysis.report.decimation import Stretch
from coapjoule_analysis.report.palette import Group
from coapjoule_analysis.report.study import Study
from coapjoule_analysis.report.traces import load_run, run_folders
from coapjoule_analysis.report.units import scale_for

BINS = 900
MOST_STRETCHES = 48
NARROWEST_NAMED = 0.028
"""Of the axis: room for two upright lines of text."""
CHARACTER = 0.008
"""Of the axis: the width of one character of a name."""


def draw_traces(figure: Figure, study: Study, runs: Sequence[int]) -> None:
    figure.set_figheight(0.3 + min(1.9 * len(runs), 8.4))
    column = figure.subplots(len(runs), squeeze=False)[:, 0]
    drawn = {g for axes, run in zip(column, runs, strict=True) for g in _panel(axes, study, run)}
    add_legend(figure, swatches(group for group in study.groups.values() if group in drawn))


def _protocols_part(stretches: Sequence[Stretch]) -> Sequence[Stretch]:
    """Its setup may lie before the join, far from the rest of its work."""
    own = [n for n, s in enumerate(stretches) if is_protocols(s.name) and s.name != "setup"]
    return stretches[own[0] : own[-1] + 1] if own else stretches


def _panel(axes: Axes, study: Study, run: int) -> list[Group]:
    runs, phases = study.tables.valid, study.tables.phases
    trace = None
    if (runs["run"] == run).any():
        stretches, trace = load_run(run_folders(study)[run], phases[phases["run"] == run])
    if trace is None:
        raise InputError(f"run {run} is not a valid run with a trace; runs.csv lists them")
    part = _protocols_part(stretches)
    shown = part[:MOST_STRETCHES]
    start, end = shown[0].start, shown[-1].end
    scale = scale_for([(end - start) * trace.interval_s], "s")
    per_sample = trace.interval_s / scale.size

    current_ma = trace.net_current_a[int(start) : int(end) + 1] * 1e3
    firsts = np.arange(0, len(current_ma), -(-len(current_ma) // BINS))
    x = (np.append(firsts, len(current_ma)) + int(start) - start) * per_sample
    low, high = (extreme.reduceat(current_ma, firsts) for extreme in (np.minimum, np.maximum))
    # The outline keeps a peak visible however narrow it is.
    axes.fill_between(np.repeat(x, 2)[1:-1], low.repeat(2), high.repeat(2), color=INK, lw=0.5)

    groups = [study.groups[stretch.name] for stretch in shown]
    spans = [((s.start - start) * per_sample, (s.end - s.start) * per_sample) for s in shown]
    across = axes.get_xaxis_transform()
    colours = [group.colour for group in groups]
    for band, alpha in (((0, 1), 0.22), ((0.96, 0.04), 1)):
        axes.broken_barh(spans, band, transform=across, fc=colours, alpha=alpha, zorder=0)
    axes.vlines([left for left, _ in spans], 0, 1, "white", transform=across, lw=0.4, zorder=0.5)
    for stretch, (left, width) in zip(shown, spans, strict=True):
        _name(axes, stretch.name, left + width / 2, (stretch.end - stretch.start) / (end - start))

    case = study.provenance.flagged(runs.loc[runs["run"] == run, "case"].iloc[0])
    clipped = f", the first {len(shown)} of {len(part):,} phases" if len(part) > len(shown) else ""
    axes.set_title(textwrap.fill(f"{case}, run {run}{clipped}", 90))
    axes.set(xlim=(0, (end - start) * per_sample), ylim=(0, max(high.max(), 1e-3) * 1.4))
    axes.set_ylabel("Current (mA)")
    axes.xaxis.set_major_formatter(lambda time, _: f"{time:g} {scale.symbol}")
    return groups


def _name(axes: Axes, phase: str, x: float, share: float) -> None:
    """Across the top if it fits in two lines, and else upright at the foot."""
    name = re.sub(r"^handshake\.|^transaction\.(?=wait)", "", phase).replace("_", " ")
    lines = textwrap.wrap(name, max(int(share / CHARACTER), 1), break_long_words=False)
    across = axes.get_xaxis_transform()
    if len(lines) <= 2 and all(len(line) * CHARACTER <= share for line in lines):
        axes.text(x, 0.93, "\n".join(lines), transform=across, size=6, ha="center", va="top")
    elif share >= NARROWEST_NAMED:
        text = axes.text(x, 0.03, textwrap.fill(name, 12), transform=across, size=5.5)
        text.set(ha="center", va="bottom", rotation=90, clip_on=True)
