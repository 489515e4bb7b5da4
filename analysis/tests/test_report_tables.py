"""Units, digits, and a table's files."""

import csv
import io
import math

import pytest

from coapjoule_analysis.csv_text import to_csv
from coapjoule_analysis.report.figures_folder import LEDGER, update_figures
from coapjoule_analysis.report.latex import LINES_ON_A_PAGE, escape, to_latex
from coapjoule_analysis.report.provenance import Provenance
from coapjoule_analysis.report.table import Column, Table
from coapjoule_analysis.report.units import MINUS, MISSING, digits, say, scale_for
from coapjoule_analysis.statistics import Estimate

MODELLED = Provenance("modelled", "Modelled, not measured")


@pytest.mark.parametrize(
    ("estimate", "unit", "shown"),
    [
        ((0.51472, 0.5041, 0.5253), "J", ("mJ", "515", "[504, 525]")),
        ((0.51472, 0.4741, 0.5553), "J", ("mJ", "510", "[470, 560]")),
        ((1.08312, 1.0781, 1.0881), "J", ("J", "1.083", "[1.078, 1.088]")),
        ((41.83e-6, 41.4e-6, 42.2e-6), "J", ("\N{MICRO SIGN}J", "41.8", "[41.4, 42.2]")),
        ((2.0000001, 2.0, 2.0000002), "s", ("s", "2.0000", "[2.0000, 2.0000]")),
        ((0.0012, -0.0021, 0.0045), "J", ("mJ", "1", f"[{MINUS}2, 4]")),
        ((0.99987,), "J", ("J", "1.00", "")),
        ((0.123456,), "s", ("ms", "123", "")),
        ((22429, 22429, 22429), "B", ("B", "22,429", "")),
        ((0.5, 0.1, math.inf), "J", ("mJ", "500", "[100, \N{INFINITY}]")),
        ((101.3, 48.2, 7034.5), "", ("", "100", "[50, 7000]")),
        ((1.0, 0.398, 1.0), "%", ("%", "100", "[40, 100]")),
        ((math.nan,), "J", ("J", MISSING, "")),
    ],
)
def test_units_scale_and_digits_stop_where_the_uncertainty_begins(estimate, unit, shown):
    scale = scale_for(estimate[:1], unit)
    assert (scale.symbol, *digits(Estimate(*estimate), scale)) == shown


def test_a_sentence_keeps_the_zeros_that_are_known():
    assert say(Estimate(0.0340, 0.0335, 0.0345), "J").split() == ["34.0", "mJ"]
    assert say(0.2, "%").split() == ["20", "%"]


def table_of(names):
    energies = [Estimate(0.0123456789, 0.0121, 0.0126)] * len(names)
    columns = [Column("case", "Case", names), Column("energy_j", "Energy", energies, "J")]
    return Table("energy", "Energy", MODELLED, columns)


def test_csv_is_unrounded_says_modelled_and_runs_no_formula():
    names = ["=1+1", " @sum", "-2", 'a,"b"']
    rows = list(csv.DictReader(io.StringIO(to_csv(table_of(names).frame()).decode())))
    assert [row.pop("case") for row in rows] == ["'=1+1", "' @sum", "'-2", 'a,"b"']
    expected = {"energy_j": "0.0123456789", "energy_j_low": "0.0121", "energy_j_high": "0.0126"}
    assert rows[0] == expected | {"source": "modelled"}


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("a_b%", r"a\_b\%"),
        ("$x$", r"\$x\$"),
        ("<b>", r"\textless{}b\textgreater{}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("^^5c", r"\textasciicircum{}\textasciicircum{}5c"),
        ("[1]--&#", r"{[}1{]}-{}-\&\#"),
    ],
)
def test_latex_keeps_text_as_text(text, escaped):
    assert escape(text) == escaped


def test_a_long_latex_table_is_split_and_each_part_says_modelled():
    latex = to_latex(table_of(["a"] * (LINES_ON_A_PAGE + 1))).decode()
    assert latex.count(r"\begin{table}") == latex.count("Modelled, not measured") == 2
    assert latex.count("a & 12.35 & ") == LINES_ON_A_PAGE + 1


def test_stale_files_go_and_the_users_stay(tmp_path):
    update_figures(tmp_path, dict.fromkeys(["stale.svg", "edited.svg", "a.svg", "b.svg"], b"old"))
    for name in ("mine.svg", "edited.svg", "b.svg", "c.svg"):
        (tmp_path / name).write_bytes(b"mine")
    moved = update_figures(tmp_path, dict.fromkeys(["a.svg", "b.svg", "c.svg"], b"new"))
    assert [path.name for path in moved] == ["b.yours-1.svg", "c.yours-1.svg"]
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.svg")} == {
        **dict.fromkeys(["a.svg", "b.svg", "c.svg"], b"new"),
        **dict.fromkeys(["mine.svg", "edited.svg", "b.yours-1.svg", "c.yours-1.svg"], b"mine"),
    }


@pytest.mark.parametrize("ledger", [b"", b"[1]", b"\xff", b'{"a.svg": 7}'])
def test_a_damaged_ledger_loses_nothing(tmp_path, ledger):
    (tmp_path / LEDGER).write_bytes(ledger)
    (tmp_path / "a.svg").write_bytes(b"mine")
    update_figures(tmp_path, {"b.svg": b"new"})
    assert (tmp_path / "a.svg").read_bytes() == b"mine"
