"""A figure of the report, and the style that they all share."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.text import Text

from coapjoule_analysis.report.provenance import Provenance

WIDTH_IN = 7.2
INK = "#1c2126"
FAINT_INK = "#59626b"

_STYLE = {
    "text.parse_math": False,
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Arial"],
    "figure.constrained_layout.wspace": 0.05,
    "figure.constrained_layout.hspace": 0.06,
    "text.color": INK,
    "axes.titlesize": 8.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.labelcolor": INK,
    "axes.edgecolor": FAINT_INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e7ea",
    "grid.linewidth": 0.6,
    "xtick.color": FAINT_INK,
    "ytick.color": FAINT_INK,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.columnspacing": 1.4,
    "legend.handletextpad": 0.5,
    "savefig.dpi": 250,
    "svg.fonttype": "none",
    "svg.hashsalt": "coapjoule",
    # Publishers refuse the Type 3 fonts that matplotlib embeds by default.
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Chart:
    name: str
    """The stem of its files. Never a user's text."""
    title: str
    provenance: Provenance
    draw: Callable[[Figure], None]
    """Fills an empty figure, and sets its height."""
    note: str = ""
    folded: bool = False
    """Whether the page shows it only on request."""

    def figure(self) -> Figure:
        """A new matplotlib figure, to change or to save. pyplot does not know of it."""
        with _styled():
            figure = Figure(figsize=(WIDTH_IN, 3), layout="constrained")
            self.draw(figure)
            key = self.provenance.key_to(text.get_text() for text in figure.findobj(Text))
            figure.supxlabel(
                f"{key} {self.provenance.label}".lstrip(), x=0.995, ha="right", size=7.5
            )
        return figure

    @cached_property
    def files(self) -> dict[str, bytes]:
        """By suffix. They hold no date, so the same runs give the same bytes."""
        figure = self.figure()
        title = f"{self.title}. {self.provenance.label}"
        svg, pdf = io.BytesIO(), io.BytesIO()
        with _styled():
            figure.savefig(svg, format="svg", metadata={"Title": title, "Date": None})
            figure.set_layout_engine(None)  # Laying it out is most of the work, and is done.
            figure.savefig(pdf, format="pdf", metadata={"Title": title, "CreationDate": None})
        return {"svg": svg.getvalue(), "pdf": pdf.getvalue()}

    def _repr_svg_(self) -> str:
        return self.files["svg"].decode()


@contextmanager
def _styled() -> Iterator[None]:
    """Whatever the user's own matplotlib settings are, and without changing them."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield
