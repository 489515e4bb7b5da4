"""The commands that make a campaign or its tables: `run`, `record` and `analyze`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_rig.commands.quantities import TIME
from coapjoule_rig.commands.results import write_report
from coapjoule_rig.console import notes

if TYPE_CHECKING:
    from coapjoule_analysis.tables import Tables


def run(
    plan: Annotated[
        str | None,
        typer.Argument(
            help="thesis (the default), throughput, battery, loss, payload, suites, "
            "primitives, or a file."
        ),
    ] = None,
    bench: Annotated[
        str | None, typer.Option(help="virtual (the default), host, or a bench file.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="A new folder. Default: campaigns/PLAN-DATE-TIME.")
    ] = None,
    runs: Annotated[int | None, typer.Option(help="Runs of each case.")] = None,
    seed: Annotated[
        int | None, typer.Option(help="Decides the order, and the model's chance.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="CASE", help="Run this case only. May be repeated.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the campaign in --out, as it was planned.")
    ] = False,
    retry_invalid: Annotated[
        bool, typer.Option("--retry-invalid", help="Resume, and repeat the invalid runs too.")
    ] = False,
    pcap: Annotated[
        bool, typer.Option("--pcap", help="Save each run's packets, with keys for Wireshark.")
    ] = False,
    metric: Annotated[
        str | None, typer.Option(help="On the host bench: time (the default), or instructions.")
    ] = None,
) -> None:
    """Carry out a plan, and print its results."""
    from coapjoule_analysis.campaign import Campaign
    from coapjoule_rig.bench import load_bench
    from coapjoule_rig.plan import Plan, load_plan
    from coapjoule_rig.resumption import stored_bench, stored_plan
    from coapjoule_rig.runner import resume_campaign, run_campaign
    from coapjoule_rig.toml_files import validate

    resume = resume or retry_invalid
    if resume and out is None:
        raise InputError("name the campaign to go on with, as --out DIR")
    name = plan or "thesis"
    folder = out or _dated_folder(Path(name).stem)
    base = stored_plan(Campaign.open(folder)) if resume and not plan else load_plan(name)
    given = {key: value for key, value in {"runs": runs, "seed": seed}.items() if value is not None}
    chosen = validate(Plan, dict(base) | given, "the command line")
    chosen = chosen.only(only) if only else chosen
    if resume:
        equipped = load_bench(bench) if bench else stored_bench(Campaign.open(folder))
        tables = resume_campaign(folder, chosen, equipped.with_metric(metric), retry_invalid, pcap)
    else:
        tables = run_campaign(
            chosen, load_bench(bench or "virtual").with_metric(metric), folder, pcap
        )
    _conclude(folder, tables)


def record(
    bench: Annotated[str, typer.Option(metavar="FILE", help="A bench file.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder. Default: campaigns/record-DATE-TIME."),
    ] = None,
    runs: Annotated[
        int | None, typer.Option(metavar="N", help="End after this many runs, of all cases.")
    ] = None,
    duration: Annotated[
        str | None, typer.Option(metavar="TIME", help="End after this long, such as 90s or 8h.")
    ] = None,
    name: Annotated[
        str, typer.Option(metavar="CASE", help="The case of windows that name none.")
    ] = "firmware",
    show_log: Annotated[
        bool, typer.Option("--show-log", help="Show the firmware's log, besides saving it.")
    ] = False,
) -> None:
    """Make a campaign from the marks of your own firmware, until Ctrl-C."""
    from coapjoule_rig.bench import load_bench
    from coapjoule_rig.recording.session import Request, record_campaign

    request = Request(name, runs, TIME.optional("--duration", duration), show_log)
    folder = out or _dated_folder("record")
    with _stopping_gently(request.stop):
        tables = record_campaign(load_bench(bench), folder, request)
    _conclude(folder, tables)


def analyze(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign.")]) -> None:
    """Rebuild a campaign's tables from its raw runs."""
    from coapjoule_analysis import tables
    from coapjoule_rig.views.results import show_results

    rebuilt = tables.analyze(folder)
    rebuilt.write(folder)
    show_results(rebuilt)
    planned = rebuilt.campaign.plan.get("runs")  # A campaign from `record` has no such plan.
    cases = rebuilt.campaign.plan.get("case")
    if isinstance(planned, int) and isinstance(cases, list):
        missing = planned * len(cases) - rebuilt.runs["retry_of"].isna().sum()
        if missing > 0:
            notes.print(
                f"The campaign lacks {missing} of its {planned * len(cases)} runs; "
                "`coapjoule run --resume --out DIR` makes them."
            )


def _dated_folder(name: str) -> Path:
    return Path("campaigns") / f"{name}-{datetime.now():%Y%m%d-%H%M%S}"


def _conclude(folder: Path, tables: "Tables") -> None:
    from coapjoule_analysis import Report
    from coapjoule_rig.views.results import show_results

    show_results(tables)
    notes.print(f"The campaign is in {folder}")
    if not tables.counted:
        write_report(Report(folder, analysed=tables))
    if not tables.runs["valid"].any():
        raise CoapjouleError(f"no run was valid; {folder / 'runs.csv'} gives each one's reason")


@contextmanager
def _stopping_gently(stop: threading.Event) -> Iterator[None]:
    """The first Ctrl-C lets the runs that are under way be written. A second one interrupts."""
    interrupt = signal.default_int_handler
    numbers = [number for number in signal.Signals if signal.getsignal(number) is interrupt]

    def restore() -> None:
        for number in numbers:
            signal.signal(number, interrupt)

    def on_signal(*_: object) -> None:
        restore()
        stop.set()

    for number in numbers:
        signal.signal(number, on_signal)
    try:
        yield
    finally:
        restore()
