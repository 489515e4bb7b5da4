"""Metrics against a field that the plan swept."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from coapjoule_analysis.report.charts.common import add_legend, line_styles, plain_log_ticks
from coapjoule_analysis.report.study import Study
from coapjoule_analysis.report.sweeps import Sweep
from coapjoule_analysis.report.units import scale_for

LOG_FROM_RATIO = 20
MOST_TICKS = 7
DODGE = 0.012
"""Of the axis, between the series at one value, so that their intervals do not hide each other."""
NARROW = 0.05
"""Of its mean. With no wider interval, no series is moved: a steep one would seem to cost less."""


class Metric(NamedTuple):
    key: str
    title: str
    noun: str
    unit: str


def draw_curves(figure: Figure, study: Study, sweep: Sweep, metrics: Sequence[Metric]) -> None:
    columns = 2 if len(metrics) > 1 else 1
    rows = math.ceil(len(metrics) / columns)
    figure.set_figheight(0.3 + 2.3 * rows)
    styles = line_styles([series.protocol for series in sweep.series])
    for place, metric in enumerate(metrics):
        _panel(figure.add_subplot(rows, columns, place + 1), study, sweep, metric, styles)
    handles = [Line2D([], [], markersize=3.5, linewidth=1.1) for _ in styles]
    for handle, style in zip(handles, styles, strict=True):
        handle.update(style)
    add_legend(figure, [(h, s.label) for h, s in zip(handles, sweep.series, strict=True)])


def _positions(values: Sequence[float]) -> dict[float, float]:
    """From 0 to 1: in proportion, or by the logarithm, with zero one step before the rest."""
    x = np.array(values, float)
    positive = x[x > 0]
    if len(positive) > 2 and positive.max() / positive.min() > LOG_FROM_RATIO:
        x = np.log(np.where(x > 0, x, positive[0] ** 2 / positive[1]))
    return dict(zip(values, (x - x.min()) / np.ptp(x), strict=True))


def _panel(
    axes: Axes, study: Study, sweep: Sweep, metric: Metric, styles: Sequence[dict[str, str]]
) -> None:
    found = [study.estimate(case, metric.key) for case in sweep.cases]
    means = np.array([estimate.value for estimate in found])
    scale = scale_for(means, metric.unit)
    means = means[np.isfinite(means)] / scale.size
    ratio = means.max() / means.min() if means.min() > 0 else 1
    logarithmic = ratio > LOG_FROM_RATIO and metric.unit != "%"
    positions = _positions(sweep.values)
    wide = any(high - low > NARROW * mean for mean, low, high in found)
    dodge = min(DODGE, 0.08 / len(styles)) * wide
    for place, (series, style) in enumerate(zip(sweep.series, styles, strict=True)):
        x = np.array([positions[value] for value in series.cases])
        x += (place - (len(styles) - 1) / 2) * dodge
        estimates = [study.estimate(case, metric.key) for case in series.cases.values()]
        mean, low, high = np.array(estimates).T / scale.size
        axes.plot(x, mean, markersize=3.5, linewidth=1.1)[0].update(style)
        # An interval with no upper end runs off the top.
        high = np.minimum(high, means.max() * 1e3)
        axes.vlines(x, low, high, color=style["color"], linewidth=0.8)
    top = min(axes.dataLim.y1, max(means.max() * 2, 100 if metric.unit == "%" else 0))
    if logarithmic:
        axes.set(yscale="log", ylim=(means.min() / 1.6, top * 1.3))
        plain_log_ticks(axes.yaxis, math.log10(ratio))
    else:
        axes.set_ylim(0, top * 1.06 or 1)

    across = scale_for(sweep.values, sweep.unit)
    ticks = sweep.values[:: math.ceil(len(sweep.values) / MOST_TICKS)]
    axes.set_xticks([positions[v] for v in ticks], [f"{v / across.size:,.6g}" for v in ticks])
    axes.set(xlabel=across.heading(sweep.label), ylabel=scale.heading(metric.noun))
    axes.set_title(metric.title)
    axes.grid()
