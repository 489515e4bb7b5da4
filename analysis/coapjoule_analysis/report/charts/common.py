"""What several kinds of figure need."""

import math
import textwrap
from collections.abc import Iterable, Sequence

from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from coapjoule_analysis.report.palette import DASHES, MARKERS, SERIES, Group

LABEL_CHARACTERS = 42
LEGEND_CHARACTERS = 125
"""What fits across a figure, counting each entry's handle as `HANDLE_CHARACTERS`."""
HANDLE_CHARACTERS = 8
LINE_IN = 0.17
MOST_VECTOR_DOTS = 1500
"""More are drawn as an image, to keep the files small."""
_PROTOCOLS = ("tls13", "dtls13", "oscore", "dtls12", "edhoc", "tls12", "coap", "coap-tcp")
"""In the order of `SERIES`, so that a protocol has the same colour in every report."""


def wrapped(label: str) -> str:
    return textwrap.fill(label, LABEL_CHARACTERS, break_on_hyphens=False)


def add_legend(figure: Figure, entries: Sequence[tuple[Artist, str]]) -> None:
    """Above the axes. The figure grows to make room."""
    labels = [wrapped(label) for _, label in entries]
    widest = max(len(line) for label in labels for line in label.split("\n"))
    rows = math.ceil(len(labels) / (LEGEND_CHARACTERS // (widest + HANDLE_CHARACTERS)))
    handles = [handle for handle, _ in entries]
    figure.legend(handles, labels, loc="outside upper left", ncols=math.ceil(len(labels) / rows))
    lines = rows * max(label.count("\n") + 1 for label in labels)
    figure.set_figheight(figure.get_figheight() + lines * LINE_IN)


def swatches(groups: Iterable[Group]) -> list[tuple[Artist, str]]:
    return [(Patch(color=group.colour), group.label) for group in dict.fromkeys(groups)]


def line_styles(protocols: Sequence[str]) -> list[dict[str, str]]:
    """A colour for each protocol, and another dash and marker for each of its lines."""
    styles = []
    for place, protocol in enumerate(protocols):
        known = protocol in _PROTOCOLS
        colour = _PROTOCOLS.index(protocol) if known else place % len(SERIES)
        variant = protocols[:place].count(protocol) if known else place // len(SERIES)
        styles.append(
            {
                "color": SERIES[colour],
                "linestyle": DASHES[variant % len(DASHES)],
                "marker": MARKERS[(colour + variant) % len(MARKERS)],
            }
        )
    return styles


def plain_log_ticks(axis: Axis, decades: float) -> None:
    """matplotlib's own labels need mathtext."""
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
