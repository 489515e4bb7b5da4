"""How the report's size and time grow with a campaign: the same runs, repeated to each size."""

import argparse
import tempfile
import time
from pathlib import Path

import pandas as pd

from coapjoule_analysis import Report, analyze
from coapjoule_analysis.tables import Tables


def grow(source: Path, tables: Tables, folder: Path, size: int) -> Tables:
    """Repeats the rows and links to the runs, since `analyze` has a benchmark of its own."""
    step, blocks = int(tables.runs["run"].max()), int(tables.runs["block"].max())
    turns = range(-(-size // len(tables.runs)))

    def repeated(rows: pd.DataFrame) -> pd.DataFrame:
        copies = (rows.assign(run=rows["run"] + turn * step, turn=turn) for turn in turns)
        return pd.concat(copies, ignore_index=True)

    runs = repeated(tables.runs).head(size)
    runs["block"] += runs["turn"] * blocks
    (folder / "runs").mkdir(parents=True)
    for run, turn in zip(runs["run"], runs["turn"], strict=True):
        original = source.resolve() / "runs" / f"{run - turn * step:04d}"
        (folder / "runs" / f"{run:04d}").symlink_to(original)
    details = map(repeated, (tables.phases, tables.operations, tables.server_operations))
    phases, *operations = (rows[rows["run"].isin(runs["run"])] for rows in details)
    return Tables.of(tables.campaign, runs, phases, tables.baselines, *operations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("campaign", type=Path, help="such as the one that `make demo` writes")
    parser.add_argument("sizes", type=int, nargs="*", default=[200, 2000, 10_000])
    options = parser.parse_args()
    tables = analyze(options.campaign)
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            report = Report(folder, analysed=grow(options.campaign, tables, folder, size))
            started_s = time.process_time()
            report.write()
            took_s = time.process_time() - started_s
            page_mb = report.page.stat().st_size / 1e6
            print(f"{size:6} runs: {page_mb:5.1f} MB, {took_s:5.1f} s of CPU", flush=True)


if __name__ == "__main__":
    main()
