"""The commands that draw on finished campaigns: `report`, `advise`, `compare`, `calibrate`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_rig.commands.quantities import CAPACITY, CURRENT, SHARE, SIZE, TIME
from coapjoule_rig.console import notes

if TYPE_CHECKING:
    from coapjoule_analysis import Report, Usage
    from coapjoule_analysis.tables import Tables

Interval = Annotated[
    str, typer.Option(metavar="TIME", help="From one wake to the next, such as 60s or 15min.")
]
Battery = Annotated[
    str, typer.Option(metavar="CAPACITY", help="As rated, such as 2000mAh or 7.4Wh.")
]
SleepCurrent = Annotated[
    str | None, typer.Option(metavar="CURRENT", help="Such as 10uA. Default: as captured.")
]
SelfDischarge = Annotated[
    str, typer.Option(metavar="SHARE", help="Of the rated capacity, each year.")
]
Usable = Annotated[
    str, typer.Option(metavar="SHARE", help="Of the rated capacity, what reaches the board.")
]
SessionLifetime = Annotated[
    str | None,
    typer.Option(metavar="TIME", help="When a resumed or kept session needs a full handshake."),
]
DropOutliers = Annotated[
    float | None, typer.Option(metavar="Z", help="Leave out runs beyond this z-score.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, in SI units.")]


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign.")],
    interval: Interval = "60s",
    battery: Battery = "2000mAh",
    sleep_current: SleepCurrent = None,
    self_discharge: SelfDischarge = "1%",
    usable: Usable = "100%",
    session_lifetime: SessionLifetime = None,
    drop_outliers: DropOutliers = None,
) -> None:
    """Write a campaign's report.html, and its figures and tables in figures/."""
    from coapjoule_analysis import Report, analyze

    usage = _usage(interval, battery, sleep_current, self_discharge, usable, session_lifetime)
    tables = analyze(folder)
    usage = _in_coulombs(usage, battery, tables)
    write_report(Report(folder, usage=usage, drop_outliers=drop_outliers, analysed=tables))


def write_report(made: "Report") -> None:
    for path in made.write():
        notes.print(f"A file of yours had the name of one of the report's, and is now {path}")
    notes.print(f"The report is {made.page}")


def advise(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign with energy.")],
    interval: Interval,
    battery: Battery,
    sleep_current: SleepCurrent = None,
    self_discharge: SelfDischarge = "1%",
    usable: Usable = "100%",
    session_lifetime: SessionLifetime = None,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LIST",
            help="Any of encryption, server-auth, mutual-auth, forward-secrecy, no-replay, aead, "
            "full-tag, 128-bit, 192-bit and post-quantum, with commas between.",
        ),
    ] = None,
    max_ram: Annotated[
        str | None, typer.Option(metavar="SIZE", help="Heap, stack and kept state, such as 32kB.")
    ] = None,
    max_heap: Annotated[str | None, typer.Option(metavar="SIZE", help="Heap alone.")] = None,
    max_stack: Annotated[str | None, typer.Option(metavar="SIZE", help="Stack alone.")] = None,
    drop_outliers: DropOutliers = None,
    as_json: AsJson = False,
) -> None:
    """Rank a campaign's cases by battery life."""
    from coapjoule_analysis import advice, analyze
    from coapjoule_rig.views.advice import advice_json, show_advice

    usage = _usage(interval, battery, sleep_current, self_discharge, usable, session_lifetime)
    needs = advice.Needs(
        [name.strip() for names in require or () for name in names.split(",") if name.strip()],
        SIZE.optional("--max-ram", max_ram),
        SIZE.optional("--max-heap", max_heap),
        SIZE.optional("--max-stack", max_stack),
    )
    tables = analyze(folder)
    if drop_outliers is not None:
        tables = tables.without_outliers(drop_outliers)
    usage = _in_coulombs(usage, battery, tables)
    found = advice.advise(tables, usage, needs)
    if as_json:
        print(advice_json(tables, usage, found))
    else:
        show_advice(tables, usage, found)
    if found.ranking.empty:
        raise CoapjouleError("no case is left to rank; ease what left them out, or measure others")


def _usage(
    interval: str,
    battery: str,
    sleep_current: str | None,
    self_discharge: str,
    usable: str,
    session_lifetime: str | None,
) -> "Usage":
    from coapjoule_analysis import Usage

    return Usage(
        interval_s=TIME.parse("--interval", interval),
        capacity_c=CAPACITY.parse("--battery", battery),
        sleep_current_a=CURRENT.optional("--sleep-current", sleep_current),
        self_discharge=SHARE.parse("--self-discharge", self_discharge),
        usable=SHARE.parse("--usable", usable),
        session_lifetime_s=TIME.optional("--session-lifetime", session_lifetime),
    )


def _in_coulombs(usage: "Usage", battery: str, tables: "Tables") -> "Usage":
    """A capacity in watt-hours was parsed as joules. It takes the campaign's voltage to convert."""
    from coapjoule_analysis.battery import supply_voltage_v

    if tables.metered and battery.strip().lower().endswith("wh"):
        return replace(usage, capacity_c=usage.capacity_c / supply_voltage_v(tables))
    return usage


def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The campaign to compare with.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The campaign to check.")],
    fail_over: Annotated[
        str, typer.Option(metavar="SHARE", help="Exit with 1 on a significant rise above this.")
    ] = "5%",
    as_json: AsJson = False,
) -> None:
    """Compare two campaigns, case by case and phase by phase."""
    from coapjoule_analysis import analyze, comparison
    from coapjoule_rig.views.comparison import comparison_json, show_comparison

    limit = SHARE.parse("--fail-over", fail_over)
    found = comparison.compare(analyze(old), analyze(new), limit)
    if as_json:
        print(comparison_json(found, limit))
    else:
        show_comparison(found, limit)
    if not found.regressions.empty:
        first = found.regressions.iloc[0]
        raise CoapjouleError(
            f"{len(found.regressions)} of {len(found.figures)} figures rose by more than "
            f"{limit * 100:g} %, among them {first['metric']} of {first['case']}"
        )


def calibrate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign with a meter.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A new file. Default: DIR/profile.toml.")
    ] = None,
    base: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The profile for what the campaign does not show."),
    ] = None,
) -> None:
    """Fit a profile for the virtual bench, and try it on cases left out of the fit."""
    from coapjoule_rig import calibration
    from coapjoule_rig.views.calibration import show_calibration
    from coapjoule_rig.virtual.profile import DEFAULT, save_profile

    if out is not None and out.exists():
        raise InputError(f"{out} exists already; name a new file")
    if out is not None and not out.parent.is_dir():
        raise InputError(f"cannot write {out}: there is no folder {out.parent}")
    with notes.status("Fitting"):
        found = calibration.calibrate(folder, base or DEFAULT)
    out = out or folder / "profile.toml"
    save_profile(out, found.profile)
    show_calibration(found)
    notes.print(f"The profile is {out}. Name it as `profile` in a bench's [virtual] table.")
