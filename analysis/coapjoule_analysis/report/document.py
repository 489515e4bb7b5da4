"""A campaign's report, as objects and as files."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from coapjoule_analysis.battery import Usage
from coapjoule_analysis.csv_text import to_csv
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.files import write_whole
from coapjoule_analysis.report.chart import Chart
from coapjoule_analysis.report.figures_folder import update_figures
from coapjoule_analysis.report.html import page_html
from coapjoule_analysis.report.latex import to_latex
from coapjoule_analysis.report.section import Block, Section
from coapjoule_analysis.report.sections import PRIMITIVE_SECTIONS, SECTIONS
from coapjoule_analysis.report.sections.traces import trace_chart
from coapjoule_analysis.report.study import Study
from coapjoule_analysis.report.table import Table
from coapjoule_analysis.tables import Tables, analyze

PAGE = "report.html"
FIGURES = "figures"
DEFAULT_USAGE = Usage(interval_s=60, capacity_c=7200)


class Report:
    """The tables and charts of a campaign folder. Nothing in it changes until `write`."""

    def __init__(
        self,
        folder: Path | str,
        *,
        usage: Usage = DEFAULT_USAGE,
        drop_outliers: float | None = None,
        analysed: Tables | None = None,
    ) -> None:
        """`analysed` is what `analyze` gave for this folder, to save reading it again."""
        tables = analyze(folder) if analysed is None else analysed
        if tables.counted:
            raise InputError(
                f"{folder} has instructions, and a report needs times or energy; see its counts "
                "with `coapjoule analyze` or `coapjoule compare`"
            )
        if drop_outliers is not None:
            tables = tables.without_outliers(drop_outliers)
        self._study = Study(Path(folder), tables, usage)
        self.page = Path(folder) / PAGE

    @property
    def tables(self) -> dict[str, Table]:
        """By the names of their files."""
        return {block.name: block for block in self._blocks() if isinstance(block, Table)}

    @property
    def charts(self) -> dict[str, Chart]:
        """By the names of their files."""
        return {block.name: block for block in self._blocks() if isinstance(block, Chart)}

    def trace(self, run: int, *more: int) -> Chart:
        """The current of valid runs, by their numbers, without boot and Wi-Fi."""
        return trace_chart(self._study, [run, *more])

    def write(self) -> list[Path]:
        """Writes the page and `figures/`. Returns where files that were in the way have gone."""
        files: dict[str, bytes] = {}
        for name, chart in self.charts.items():
            files |= {f"{name}.{suffix}": content for suffix, content in chart.files.items()}
        for name, table in self.tables.items():
            files |= {f"{name}.csv": to_csv(table.frame()), f"{name}.tex": to_latex(table)}
        page = page_html(self._study, self._sections)
        moved = update_figures(self._study.folder / FIGURES, files)
        write_whole(self.page, page.encode())
        return moved

    @cached_property
    def _sections(self) -> dict[Section, Sequence[Block]]:
        sections = PRIMITIVE_SECTIONS if self._study.primitives else SECTIONS
        possible = (s for s in sections if self._study.cases or not s.needs_valid_runs)
        filled = {section: list(section.blocks(self._study)) for section in possible}
        return {section: blocks for section, blocks in filled.items() if blocks}

    def _blocks(self) -> list[Block]:
        return [block for blocks in self._sections.values() for block in blocks]
