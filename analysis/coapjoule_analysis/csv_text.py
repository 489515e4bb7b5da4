"""A table as CSV, in which a user's text stays text."""

import re

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def to_csv(table: pd.DataFrame) -> bytes:
    shown = table.copy()
    for name, cells in table.items():
        if is_bool_dtype(cells):
            shown[name] = cells.map({True: "true", False: "false"})
        elif not is_numeric_dtype(cells):
            shown[name] = cells.map(_defused)
    shown = shown.rename(columns=_defused)
    return shown.to_csv(index=False, float_format="%.12g", lineterminator="\n").encode()


def _defused(cell: object) -> object:
    """The apostrophe keeps a spreadsheet from running text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
