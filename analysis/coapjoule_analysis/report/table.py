"""A table of the report. It keeps its numbers whole and in SI units, and rounds them for show."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from coapjoule_analysis.report.provenance import Provenance
from coapjoule_analysis.report.units import (
    DIGITS_WITHOUT_INTERVAL,
    MISSING,
    Scale,
    brief,
    digits,
    scale_for,
)
from coapjoule_analysis.statistics import Estimate

Cell = Estimate | float | str | None
LONG_TEXT = 28
"""A column with more characters than this in a cell of several words is wrapped."""
_CASE_KEYS = ("case", "other")
"""Of the columns that name a case."""


class Column(NamedTuple):
    key: str
    """Its name in CSV and in a DataFrame."""
    heading: str
    cells: Sequence[Cell]
    unit: str = ""
    precision: Literal["usual", "exact", "rough", "brief"] = "usual"
    """Exact numbers were set or quoted, and keep their digits. Errors and spreads are rough.

    A brief column's intervals are not printed.
    """

    @property
    def numbers(self) -> list[float]:
        return [value for value in map(_value, self.cells) if isinstance(value, int | float)]

    @property
    def empty(self) -> bool:
        return all(pd.isna(_value(cell)) or cell == "" for cell in self.cells)


class Shown(NamedTuple):
    """A column as it is printed: each cell is its text and its interval."""

    heading: str
    cells: list[tuple[str, str]]
    numeric: bool
    wraps: bool

    @property
    def has_intervals(self) -> bool:
        return any(interval for _, interval in self.cells)


@dataclass(frozen=True)
class Table:
    name: str
    """The stem of its files. Never a user's text."""
    title: str
    provenance: Provenance
    columns: Sequence[Column]
    """Those with nothing in them are not printed."""
    note: str = ""
    folded: bool = False
    """Whether the page shows it only on request."""
    one_scale: bool = False
    """Whether columns of the same unit are to be compared, and so share one multiple of it."""

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def frame(self) -> pd.DataFrame:
        """Unrounded and in SI units. An interval is two more columns, `_low` and `_high`."""
        data: dict[str, Sequence[object]] = {}
        for key, _, cells, *_ in self.columns:
            data[key] = [_value(cell) for cell in cells]
            if any(isinstance(cell, Estimate) for cell in cells):
                data[f"{key}_low"] = [getattr(cell, "low", None) for cell in cells]
                data[f"{key}_high"] = [getattr(cell, "high", None) for cell in cells]
        frame = pd.DataFrame({**data, "source": [self.provenance.source] * len(self)})
        cases = frame.filter(_CASE_KEYS)
        if self.provenance.for_study and not cases.empty:
            frame["for_study"] = cases.isin(self.provenance.for_study).any(axis="columns")
        return frame

    def shown(self) -> list[Shown]:
        return [_show(self._flagged(c), self._scale(c)) for c in self.columns if not c.empty]

    def key(self, shown: Sequence[Shown]) -> str:
        """To the flags in its printed columns."""
        cells = (text for column in shown for text, _ in column.cells)
        return self.provenance.key_to([*(column.heading for column in shown), *cells])

    def _flagged(self, column: Column) -> Column:
        if column.key not in _CASE_KEYS:
            return column
        return column._replace(cells=[self.provenance.flagged(str(c)) for c in column.cells])

    def _scale(self, column: Column) -> Scale:
        peers = [c for c in self.columns if c.unit == column.unit] if self.one_scale else [column]
        return scale_for((number for peer in peers for number in peer.numbers), column.unit)

    def _repr_html_(self) -> str:
        from coapjoule_analysis.report.html import table_html  # That module imports this one.

        return table_html(self)


def as_text(setting: object) -> str:
    """A value from a campaign's JSON, as a plan or a bench file would spell it."""
    return setting if isinstance(setting, str) else json.dumps(setting, ensure_ascii=False)


def _value(cell: Cell) -> float | str | None:
    return cell.value if isinstance(cell, Estimate) else cell


def _show(column: Column, scale: Scale) -> Shown:
    significant = 2 if column.precision == "rough" else DIGITS_WITHOUT_INTERVAL

    def printed(cell: Cell) -> tuple[str, str]:
        if cell is None or isinstance(cell, str):
            return MISSING if cell is None else cell, ""
        if column.precision == "exact" and not isinstance(cell, Estimate):
            return f"{cell / scale.size:,.8g}", ""
        if column.precision == "brief" and isinstance(cell, Estimate):
            return brief(cell, scale), ""
        return digits(cell if isinstance(cell, Estimate) else Estimate(cell), scale, significant)

    cells = [printed(cell) for cell in column.cells]
    wraps = any(len(text) > LONG_TEXT and " " in text for text, _ in cells)
    return Shown(scale.heading(column.heading), cells, bool(column.numbers), wraps)
