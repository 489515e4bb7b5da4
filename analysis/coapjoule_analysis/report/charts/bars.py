"""A row for each case: its phases stacked, its runs as dots, and the cost of its security."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from coapjoule_analysis.marks import is_protocols
from coapjoule_analysis.report.chart import FAINT_INK, INK
from coapjoule_analysis.report.charts.common import MOST_VECTOR_DOTS, add_legend, swatches, wrapped
from coapjoule_analysis.report.palette import Group
from coapjoule_analysis.report.study import PROTOCOL_PART, WHOLE_RUN, Study, estimate_in
from coapjoule_analysis.report.sweeps import chart_labels
from coapjoule_analysis.report.units import Scale, digits, scale_for
from coapjoule_analysis.statistics import UNKNOWN, Estimate

ROW_IN = 0.25
BAR_HEIGHT = 0.52
DOTS_BELOW = 0.42
FARTHEST_DOT = 1.5
"""Times the largest mean. A run beyond it is drawn at the edge, so that the bars stay legible."""

Panel = Callable[[Axes, Study], list[Group]]


def lay_out_rows(figure: Figure, names: Sequence[str], widths: Sequence[float]) -> list[Axes]:
    """Panels side by side, with the rows' names before the first."""
    labels = [wrapped(name) for name in names]
    lines = max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(0.95 + len(labels) * max(ROW_IN, 0.15 * lines))
    row: list[Axes] = list(figure.subplots(1, len(widths), squeeze=False, width_ratios=widths)[0])
    for axes in row:
        axes.set_yticks([])
        axes.grid(axis="x")
    row[0].set_yticks(range(len(labels)), labels)
    row[0].tick_params(axis="y", length=0)
    for axes in row:
        axes.set_ylim(len(labels) - 0.35, -0.55)
    return row


def draw_bars(figure: Figure, study: Study, panels: Sequence[Panel]) -> None:
    names = chart_labels(study)
    labels = [f"{names[c]} ({study.tally(c).replace(' of ', '/')})" for c in study.cases]
    row = lay_out_rows(figure, labels, [2, 1][: len(panels)])
    drawn = [group for axes, panel in zip(row, panels, strict=True) for group in panel(axes, study)]
    corner = row[0].transAxes
    row[0].text(-0.01, 1, "(valid/planned runs)", transform=corner, ha="right", size=6.5)
    interval = Line2D([], [], color=INK, linewidth=1, marker="|")
    dot = Line2D([], [], color=FAINT_INK, linestyle="", marker="o", markersize=2)
    entries = swatches(group for group in study.groups.values() if group in drawn)
    if any(len(runs) > 1 for runs in study.runs_of.values()):
        entries += [(interval, "95 % interval"), (dot, "One run")]
    add_legend(figure, entries)


def whole_run(axes: Axes, study: Study) -> list[Group]:
    axes.set_title(WHOLE_RUN)
    return _stack(axes, study, study.quantity.whole, lambda _: True)


def protocol_part(axes: Axes, study: Study) -> list[Group]:
    axes.set_title(PROTOCOL_PART)
    return _stack(axes, study, study.quantity.protocol, is_protocols)


def cost_of_security(axes: Axes, study: Study) -> list[Group]:
    costs = study.security_costs
    estimates = {case: estimate_in(row, "difference") for case, row in costs.items()}
    scale = scale_for([cost.value for cost in estimates.values()], study.quantity.unit)
    controls = {row["other"] for row in costs.values()}
    for place, case in enumerate(study.cases):
        if case in controls or case not in costs:
            label_row(axes, place, "control" if case in controls else "no control", FAINT_INK)
            continue
        cost = estimates[case]
        unseen = np.isfinite(cost.low) and not costs[case]["different"]
        fill = "white" if unseen else INK
        axes.plot(
            cost.value / scale.size, place, "o", color=INK, mfc=fill, markersize=3.2, zorder=4
        )
        label_row(axes, place, "not detected" if unseen else digits(cost, scale)[0], INK)
    shown = [estimates.get(case, UNKNOWN) for case in study.cases]
    draw_intervals(axes, shown, scale)
    values = np.array(shown) / scale.size
    left, right = min(np.nanmin(values), 0), max(np.nanmax(values), 0)
    axes.axvline(0, color=FAINT_INK, linewidth=0.6)
    axes.spines["left"].set_visible(False)
    limit(axes, left - (right - left) * 0.04, right, ticks=4)
    axes.set_title("Cost of security")
    axes.set_xlabel(scale.heading("Above plain CoAP"))
    return []


def _stack(axes: Axes, study: Study, metric: str, wanted: Callable[[str], bool]) -> list[Group]:
    totals = [study.estimate(case, metric) for case in study.cases]
    largest = max(total.value for total in totals)
    scale = scale_for([total.value for total in totals], study.quantity.unit)
    sums: list[Counter[Group]] = [Counter() for _ in study.cases]
    for own, case in zip(sums, study.cases, strict=True):
        for phase, estimate in study.phases_of(case).items():
            if wanted(phase):
                own.update({study.groups[phase]: estimate.value / scale.size})
    groups = [g for g in dict.fromkeys(study.groups.values()) if any(own[g] for own in sums)]
    for place, own in enumerate(sums):
        widths = np.array([own[group] for group in groups])
        spans = list(zip(np.cumsum(widths) - widths, widths, strict=True))
        colours = [group.colour for group in groups]
        axes.broken_barh(spans, (place - BAR_HEIGHT / 2, BAR_HEIGHT), facecolors=colours)
        label_row(axes, place, digits(totals[place], scale)[0], INK)
    draw_intervals(axes, totals, scale)

    runs = [study.runs_of[case][metric].to_numpy(float) / scale.size for case in study.cases]
    x = np.concatenate(runs)
    y = np.repeat(np.arange(len(runs)), [len(own) for own in runs]) + DOTS_BELOW
    highest = np.nanmax(np.array(totals)) / scale.size
    edge = max(min(x.max(), largest / scale.size * FARTHEST_DOT), highest)
    for chosen, marker, size in ((x <= edge, "o", 1.8), (x > edge, ">", 3)):
        axes.plot(
            np.minimum(x[chosen], edge),
            y[chosen],
            marker,
            color=FAINT_INK,
            markersize=size,
            markeredgewidth=0,
            alpha=0.75,
            rasterized=len(x) > MOST_VECTOR_DOTS,
        )
    limit(axes, 0, edge, ticks=8)
    axes.set_xlabel(scale.heading(f"{study.quantity.noun.capitalize()} per run"))
    return groups


def draw_intervals(axes: Axes, estimates: Sequence[Estimate], scale: Scale) -> None:
    _, low, high = np.array(estimates).T / scale.size
    places = np.arange(len(estimates))
    axes.hlines(places, low, high, color=INK, linewidth=0.9, zorder=3)
    axes.plot([*low, *high], [*places, *places], "|", color=INK, markersize=4.5, mew=0.9)


def label_row(axes: Axes, place: int, text: str, colour: str) -> None:
    at_edge = axes.get_yaxis_transform()
    axes.text(1.01, place, text, transform=at_edge, va="center", color=colour, size=7.5)


def limit(axes: Axes, left: float, right: float, ticks: int) -> None:
    axes.set_xlim(left, right + ((right - left) * 0.03 or 1))
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
