"""Carries out a plan on a bench."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress

from coapjoule_analysis.campaign import Campaign, Description, claiming, editing
from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_analysis.raw_run import Facts, RawRun
from coapjoule_analysis.rows import Row, baseline_row, run_rows
from coapjoule_analysis.tables import Tables, analyze
from coapjoule_rig import resumption
from coapjoule_rig.abilities import require_abilities
from coapjoule_rig.bench import Bench
from coapjoule_rig.briefing import Task
from coapjoule_rig.console import notes
from coapjoule_rig.credentials import Credentials
from coapjoule_rig.equipment import open_equipment, wifi_password
from coapjoule_rig.external.server import ExternalServer
from coapjoule_rig.plan import Case, Plan, PlannedRun
from coapjoule_rig.servers.californium import Californium
from coapjoule_rig.servers.pool import Pool
from coapjoule_rig.servers.server import Server
from coapjoule_rig.servers.service import service_for
from coapjoule_rig.station import Metering, Station, open_station
from coapjoule_rig.versions import rig_versions
from coapjoule_rig.warm_up import warm_up

MAX_INVALID_IN_A_ROW = 5


def run_campaign(plan: Plan, bench: Bench, folder: Path | str, pcap: bool = False) -> Tables:
    """Records every run in `folder`, which must be new or empty, and writes its tables."""
    folder = Path(folder)
    with claiming(folder), _ready_station(plan, bench, pcap) as station:
        campaign = Campaign(folder, _describe(station, plan))
        campaign.description.warm_up = _warm_up(station, plan, plan.exchanges)
        campaign.save_description()
        station.pcap = pcap
        _record(station, plan, campaign, plan.schedule())
    return _tabulate(folder)


def resume_campaign(
    folder: Path | str,
    plan: Plan | None = None,
    bench: Bench | None = None,
    retry_invalid: bool = False,
    pcap: bool = False,
) -> Tables:
    """Makes the runs that a campaign lacks, by default with the plan and bench that it recorded."""
    folder = Path(folder)
    with editing(folder) as campaign:
        plan, bench = (
            plan or resumption.stored_plan(campaign),
            bench or resumption.stored_bench(campaign),
        )
        resumption.require_same_plan(campaign, plan)
        resumption.require_same_meter_settings(campaign, bench)
        if runs := resumption.outstanding(plan, campaign, retry_invalid):
            with _ready_station(plan, bench, pcap) as station:
                now = _describe(station, plan)
                resumption.require_same_equipment(campaign, now)
                needed = {run.case.name for run in runs}
                cases = [case for case in plan.exchanges if case.name in needed]
                now.warm_up = _warm_up(station, plan, cases)
                sitting = {"started_utc", "bench", "versions", "meter", "server", "warm_up"}
                campaign.description.resumed.append(now.model_dump(include=sitting))
                campaign.save_description()
                station.pcap = pcap
                _record(station, plan, campaign, runs)
    return _tabulate(folder)


@contextmanager
def _ready_station(plan: Plan, bench: Bench, pcap: bool) -> Iterator[Station]:
    """Whatever can be refused, or may take minutes, comes before the board is powered."""
    servers = _servers_for(plan, bench, pcap)
    password = wifi_password(bench.wifi) if plan.exchanges else ""
    for server in servers:
        server.command()
    with open_equipment(bench, password) as equipment:
        equipment.switch_on(networked=bool(plan.exchanges))
        require_abilities(plan, equipment.device.identity)
        if plan.exchanges:
            equipment.join()
        with open_station(equipment, serving=bool(servers)) as station:
            for case in plan.exchanges:
                if case.uri is None:
                    station.server_for(case)
            yield station


def _servers_for(plan: Plan, bench: Bench, pcap: bool) -> set[Server]:
    """Those of ours that the plan needs. A case that cannot be served is an InputError."""
    if pcap and not plan.exchanges:
        raise InputError("--pcap has nothing to save, since primitives send no packet")
    credentials, address, ports = Credentials(), "127.0.0.1", bench.server.ports
    pool = Pool(Californium(address, ports), address, ports)
    servers: set[Server] = set()
    for case in plan.exchanges:
        if case.uri is None:
            server = pool.choose(case, service_for(case, credentials, address))
            servers |= {server, *server.needs}
        elif pcap:
            raise InputError(f"--pcap needs the relay, and {case.name!r} has an external server")
        else:
            ExternalServer(case, credentials.folder)
    return servers


def _tabulate(folder: Path) -> Tables:
    tables = analyze(folder)
    tables.write(folder)
    return tables


def _progress() -> Progress:
    return Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=notes)


def _warm_up(station: Station, plan: Plan, cases: Sequence[Case]) -> Facts:
    # No count of instructions depends on how fast the server is.
    if not cases or station.equipment.bench.counts_instructions:
        return {}
    with _progress() as progress:
        return warm_up(station, plan, progress.track(cases, description="Warming up"))


def _record(station: Station, plan: Plan, campaign: Campaign, runs: Sequence[PlannedRun]) -> None:
    try:
        if station.equipment.meter is not None and plan.exchanges:
            _record_baselines(station, plan, campaign)
        _record_runs(station, campaign, runs)
    except BaseException:
        folder = _quoted(campaign.folder)
        notes.print(f"The finished runs are kept. To go on: coapjoule run --resume --out {folder}")
        raise


def _quoted(folder: Path) -> str:
    return f'"{folder}"' if sys.platform == "win32" else shlex.quote(str(folder))


def _record_runs(station: Station, campaign: Campaign, runs: Sequence[PlannedRun]) -> None:
    """Each run is analysed at once, so that a bench whose runs cannot be aligned stops early."""
    description = campaign.description.model_copy(update={"attached": []})
    in_a_row = 0
    with _progress() as progress:
        for run in progress.track(runs, description=f"Runs ({description.source})"):
            row, _ = run_rows(campaign.add(station.perform(run)), description)
            in_a_row = 0 if row["valid"] else in_a_row + 1
            if in_a_row:
                notes.print(f"Run {run.number} ({run.case.name}) is invalid: {row['reason']}")
            if in_a_row == MAX_INVALID_IN_A_ROW and run is not runs[-1]:
                raise CoapjouleError(
                    f"stopped after {in_a_row} invalid runs in a row, the last: {row['reason']}\n"
                    "Mend the cause and resume; add --retry-invalid to repeat those runs."
                )


def _record_baselines(station: Station, plan: Plan, campaign: Campaign) -> None:
    """Sleep once, and idle once for each setting of the CPU and the radio that the plan has."""
    folders = campaign.folders("baselines")
    rows = [baseline_row(folder, campaign.description) for folder in folders]
    numbers = count(int(folders[-1].name) + 1 if folders else 1)

    def have(wanted: Row) -> bool:
        return any(row["valid"] and wanted.items() <= row.items() for row in rows)

    def record(task: Task, case: Case, metering: Metering) -> RawRun:
        seed = plan.seed_for(task, case.cpu_mhz, case.power_save)
        raw = station.perform(PlannedRun(next(numbers), 0, case, seed), task, metering)
        rows.append(baseline_row(campaign.add(raw, "baselines"), campaign.description))
        return raw

    if not have({"state": "sleep"}):
        raw = record("sleep", plan.exchanges[0], "low_range")
        if not raw.outcome.reason and not have({"state": "sleep"}):
            # A whole devkit sleeps at milliamps, against which the high range's offset is small.
            record("sleep", plan.exchanges[0], "normal")
    for (mhz, power_save), case in {(c.cpu_mhz, c.power_save): c for c in plan.exchanges}.items():
        if not have({"state": "idle", "cpu_mhz": mhz, "power_save": power_save}):
            record("idle", case, "normal")


def _describe(station: Station, plan: Plan) -> Description:
    equipment = station.equipment
    return Description(
        source=equipment.source,
        seed=plan.seed,
        started_utc=datetime.now(UTC).isoformat(timespec="seconds"),
        plan=plan.model_dump(exclude_none=True),
        bench=equipment.bench.model_dump(exclude_none=True),
        profile=equipment.profile,
        versions=rig_versions()
        | {name: text for server in station.servers for name, text in server.versions.items()},
        device=equipment.device.identity,
        meter=dict(equipment.meter.describe()) if equipment.meter else None,
        server={
            "address": station.public_address,
            "ports": {server.name: dict(server.ports) for server in station.servers},
        },
    )
