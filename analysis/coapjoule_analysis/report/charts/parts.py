"""A row for each case, with the parts of a total stacked."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coapjoule_analysis.report.chart import FAINT_INK, INK
from coapjoule_analysis.report.charts.bars import (
    BAR_HEIGHT,
    draw_intervals,
    label_row,
    lay_out_rows,
    limit,
)
from coapjoule_analysis.report.charts.common import add_legend, swatches
from coapjoule_analysis.report.palette import Group
from coapjoule_analysis.report.units import brief, scale_for
from coapjoule_analysis.statistics import Estimate

OTHERS = Group("Others", "#e4e7ea")
"""Parts of this colour are named within the bars of a stack of shares, where there is room."""
CHARACTER_PERCENT = 1.15
"""The width of one character of such a name, in a panel that fills the figure."""


class Stack(NamedTuple):
    title: str
    noun: str
    unit: str
    parts: Mapping[Group, Sequence[float]]
    """Each with a mean for every row."""
    totals: Sequence[Estimate]
    shares: bool = False
    """Whether every bar is as long, so that cheap rows can be read beside dear ones."""


def draw_parts(figure: Figure, labels: Sequence[str], stacks: Sequence[Stack]) -> None:
    row = lay_out_rows(figure, labels, [1] * len(stacks))
    for axes, stack in zip(row, stacks, strict=True):
        _draw_stack(axes, stack)
    groups = (group for stack in stacks for group in stack.parts)
    if len(entries := swatches(OTHERS if g.colour == OTHERS.colour else g for g in groups)) > 1:
        add_legend(figure, entries)


def _draw_stack(axes: Axes, stack: Stack) -> None:
    scale = scale_for([total.value for total in stack.totals], stack.unit)
    colours = [group.colour for group in stack.parts]
    # Noise can leave a part that is really nothing a little below zero.
    rows = np.nan_to_num(np.array(list(stack.parts.values()))).clip(0).T / scale.size
    if stack.shares:
        sums = rows.sum(axis=1, keepdims=True)
        rows = 100 * rows / np.where(sums > 0, sums, 1)
    for place, (widths, total) in enumerate(zip(rows, stack.totals, strict=True)):
        spans = list(zip(np.cumsum(widths) - widths, widths, strict=True))
        axes.broken_barh(spans, (place - BAR_HEIGHT / 2, BAR_HEIGHT), facecolors=colours)
        label_row(axes, place, brief(total, scale), INK)
        for group, (left, width) in zip(stack.parts, spans, strict=True):
            if group.colour == OTHERS.colour and width > CHARACTER_PERCENT * len(group.label):
                _name(axes, group.label, place, left, width)
    axes.set_title(stack.title)
    if stack.shares:
        axes.set(xlim=(0, 100), xlabel=f"Share (%), and {scale.heading('total')}")
        return
    draw_intervals(axes, stack.totals, scale)
    limit(axes, 0, np.nanmax(np.array(stack.totals)) / scale.size, ticks=5)
    axes.set_xlabel(scale.heading(stack.noun))


def _name(axes: Axes, name: str, place: int, left: float, width: float) -> None:
    axes.text(left + width / 2, place, name, size=6, ha="center", va="center_baseline")
    edges = place - BAR_HEIGHT / 2, place + BAR_HEIGHT / 2
    axes.vlines([left, left + width], *edges, color=FAINT_INK, linewidth=0.4)
