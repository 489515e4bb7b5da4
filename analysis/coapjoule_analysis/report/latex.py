"""A table as LaTeX, in which a user's text stays text."""

import re
import textwrap
from collections.abc import Sequence

from coapjoule_analysis.report.table import Shown, Table
from coapjoule_analysis.report.units import MINUS, MISSING

LINES_ON_A_PAGE = 36
HEADING_CHARACTERS = 10

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "#$%&_{}"},
        # After a line break, a bracket or a star would be read as the break's option.
        **{character: f"{{{character}}}" for character in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "\n": " ",
        "\r": " ",
        MINUS: "$-$",
        MISSING: "--",
        "\N{MICRO SIGN}": r"\textmu{}",
        "\N{INFINITY}": r"$\infty$",
        "\N{NO-BREAK SPACE}": "~",
    }
)


def escape(text: str) -> str:
    return "-{}".join(part.translate(_LATEX) for part in re.split("-(?=-)", text))


def to_latex(table: Table) -> bytes:
    """One float for each page of rows, shrunk if it is wider than the text."""
    columns = table.shown()
    rows = [" & ".join(row) for row in zip(*map(_cells, columns), strict=True)]
    alignments = "".join(_alignment(column, len(columns)) for column in columns)
    lines = ["% Needs \\usepackage{array,booktabs,graphicx}."]
    for number, page in enumerate(_pages(columns), 1):
        title = f"{table.title}{', continued' * (number > 1)}. {table.provenance.label}."
        note = f"{table.note * (number == 1)} {table.key(columns)}".strip()
        lines += [
            r"\begin{table}[htbp]",
            r"\centering\small\setlength{\belowcaptionskip}{4pt}",
            rf"\caption{{{escape(f'{title} {note}'.strip())}}}",
            rf"\label{{tab:{table.name}{f'-{number}' * (number > 1)}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\toprule",
            " & ".join(map(_heading, columns)) + r" \\",
            r"\midrule",
            *(rf"{rows[row]} \\" for row in page),
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join([*lines, ""]).encode()


def _wrap_em(columns: int) -> int:
    return 16 if columns > 3 else 32


def _pages(columns: Sequence[Shown]) -> list[list[int]]:
    """The numbers of the rows on each. A character is about half an em wide."""
    width = 2 * _wrap_em(len(columns))
    pages: list[list[int]] = []
    room = 0
    for row in range(len(columns[0].cells)):
        lines = max((len(c.cells[row][0]) // width + 1 for c in columns if c.wraps), default=1)
        if lines > room:
            pages.append([])
            room = LINES_ON_A_PAGE
        pages[-1].append(row)
        room -= lines
    return pages


def _alignment(column: Shown, columns: int) -> str:
    if column.has_intervals:
        return r"r@{\ }l"
    if column.wraps:
        return rf">{{\raggedright\arraybackslash}}p{{{_wrap_em(columns)}em}}"
    return "r" if column.numeric else "l"


def _heading(column: Shown) -> str:
    """Broken into lines, so that a heading does not widen its column."""
    width = max(HEADING_CHARACTERS, *(len(text + interval) for text, interval in column.cells))
    lines = textwrap.wrap(column.heading, width, break_long_words=False, break_on_hyphens=False)
    side = "c" if column.has_intervals else "r" if column.numeric else "l"
    text = r"\\ ".join(map(escape, lines))
    if len(lines) > 1:
        text = rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
    return rf"\multicolumn{{2}}{{c}}{{{text}}}" if column.has_intervals else text


def _cells(column: Shown) -> list[str]:
    if not column.has_intervals:
        return [escape(text) for text, _ in column.cells]
    return [rf"{escape(text)} & {{\scriptsize {escape(span)}}}" for text, span in column.cells]
