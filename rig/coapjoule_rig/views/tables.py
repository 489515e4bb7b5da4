"""Tables for standard output: on a terminal of any width, or in JSON."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table

from coapjoule_analysis.suite_names import STUDY_FLAG

_GUTTER = 2

Columns = dict[str, list[str]]


def results_console() -> Console:
    """Without markup, a user's text is never read as styling."""
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 120
    return console


def print_table(console: Console, title: str, labels: Columns, figures: Columns) -> None:
    """Figures that have no room go in a further table. Long names fold, and figures never do."""

    def width(columns: Iterable[tuple[str, list[str]]]) -> int:
        return sum(max(map(cell_len, [name, *cells])) + _GUTTER for name, cells in columns)

    room = console.width + _GUTTER - min(width(labels.items()), console.width * 2 // 3)
    pages: list[list[tuple[str, list[str]]]] = [[]]
    for column in figures.items():
        if pages[-1] and width([*pages[-1], column]) > room:
            pages.append([])
        pages[-1].append(column)
    console.print(title, soft_wrap=True)
    for page in pages:
        table = Table(box=None, pad_edge=False)
        for name in labels:
            table.add_column(name, overflow="fold")
        for name, cells in page:
            table.add_column(
                name, justify="right", overflow="fold", min_width=width([("", cells)]) - _GUTTER
            )
        for row in zip(*labels.values(), *(cells for _, cells in page), strict=True):
            table.add_row(*row)
        console.print(table)
        console.print()


def case_names(table: pd.DataFrame) -> list[str]:
    return [
        case + f" {STUDY_FLAG}" * study for case, study in table[["case", "for_study"]].to_numpy()
    ]


def significant(value: float, digits: int) -> str:
    """Never with an exponent."""
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def records(table: pd.DataFrame) -> list[dict[str, object]]:
    """The rows for JSON, which has no NaN and no infinity: what is unknown is None."""
    return [
        {str(key): None if _unknown(value) else value for key, value in row.items()}
        for row in table.to_dict("records")
    ]


def _unknown(value: object) -> bool:
    return value is pd.NA or (isinstance(value, float) and not math.isfinite(value))
