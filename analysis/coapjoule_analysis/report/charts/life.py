"""Battery life against the time between two runs."""

import math

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from coapjoule_analysis.battery import DAY_S
from coapjoule_analysis.report.charts.common import add_legend, line_styles, plain_log_ticks
from coapjoule_analysis.report.study import Study
from coapjoule_analysis.report.sweeps import chart_labels
from coapjoule_analysis.report.units import say_period

_TICKS_S = (1, 10, 60, 600, 3600, 6 * 3600, DAY_S)


def draw_life(figure: Figure, study: Study, curves: pd.DataFrame) -> None:
    """The second panel parts curves that nearly coincide."""
    figure.set_figheight(3)
    cases, labels = list(curves["case"].unique()), chart_labels(study)
    styles = line_styles([study.fact(case, "protocol") for case in cases])
    row = figure.subplots(1, min(len(cases), 2), squeeze=False)[0]
    longest_s = curves.groupby("interval_s")["life_s"].transform("max")
    curves = curves.assign(longest_s=longest_s)
    entries: list[tuple[Artist, str]] = []
    for case, style in zip(cases, styles, strict=True):
        own = curves[curves["case"] == case]
        x = own["interval_s"].to_numpy(float)
        life_s = own[["life_s", "life_low_s", "life_high_s"]].to_numpy(float).T
        panels = (life_s / DAY_S, 100 * life_s / own["longest_s"].to_numpy(float))
        for axes, (mean, low, high) in zip(row, panels, strict=False):
            (line,) = axes.plot(x, mean, color=style["color"], ls=style["linestyle"], lw=1.1)
            if axes is row[0]:
                axes.fill_between(x, low, high, color=style["color"], alpha=0.1, linewidth=0)
        entries.append((line, labels[case]))

    days = curves["life_s"].dropna() / DAY_S
    row[0].set(yscale="log", ylabel="Life (days)", title="Battery life")
    row[0].set_ylim(days.min() / 1.3, days.max() * 1.3)
    plain_log_ticks(row[0].yaxis, math.log10(days.max() / days.min()))
    for axes in row[1:]:
        axes.set(ylabel="Share of the longest life (%)", title="Against the longest-lived case")
    shown_s = curves.dropna(subset="life_s")["interval_s"]
    for axes in row:
        axes.set(xscale="log", xlabel="Time between runs")
        axes.set_xticks(np.array(_TICKS_S), [say_period(tick) for tick in _TICKS_S])
        axes.set_xlim(min(shown_s.min(), shown_s.max() / 2), shown_s.max())
        axes.minorticks_off()
        axes.grid()
    add_legend(figure, entries)
