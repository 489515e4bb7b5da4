"""A row for each case, with the parts of a total stacked."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from coapjoule_analysis.report.chart import INK
from coapjoule_analysis.report.charts.bars import (
    BAR_HEIGHT,
    draw_intervals,
    label_row,
    lay_out_rows,
    limit,
)
from coapjoule_analysis.report.charts.common import add_legend, swatches
from coapjoule_analysis.report.palette import Group
from coapjoule_analysis.report.units import digits, scale_for
from coapjoule_analysis.statistics import Estimate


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
    if len(entries := swatches(group for stack in stacks for group in stack.parts)) > 1:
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
        label_row(axes, place, digits(total, scale)[0], INK)
    axes.set_title(stack.title)
    if stack.shares:
        axes.set(xlim=(0, 100), xlabel=f"Share (%), and {scale.heading('total')}")
        return
    draw_intervals(axes, stack.totals, scale)
    limit(axes, 0, np.nanmax(np.array(stack.totals)) / scale.size, ticks=5)
    axes.set_xlabel(scale.heading(stack.noun))
