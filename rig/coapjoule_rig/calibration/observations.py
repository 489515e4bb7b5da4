"""What a campaign saw of each case, in the terms of the board's model."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from coapjoule_analysis.campaign import Campaign
from coapjoule_analysis.errors import InputError
from coapjoule_analysis.marks import Mark
from coapjoule_analysis.raw_run import read_marks, read_outcome
from coapjoule_analysis.tables import analyze
from coapjoule_rig.recording import refuse_own_firmware
from coapjoule_rig.suites import is_for_study

MAX_RUNS_READ = 20
"""Of a case's marks. Its phases are means over all runs."""


@dataclass(frozen=True, eq=False)
class CaseSeen:
    name: str
    for_study: bool
    run: dict[str, str]
    """The fields of the `run` command that the model reads."""
    delay_s: float
    marks: list[Mark]
    """Of one run, without the bursts."""
    phases: pd.DataFrame
    """By phase: the mean `duration_s` and `charge_c` in a run, and the duration's `std_s`."""
    operations: pd.DataFrame
    """One row for each `operation` carried out, with its `size` and `cycles`."""

    @property
    def mhz(self) -> int:
        return int(self.run["cpu_mhz"])


@dataclass(frozen=True)
class CampaignSeen:
    name: str
    source: str
    cases: list[CaseSeen]
    unused: list[str]
    voltage_v: float
    baselines: pd.DataFrame
    """The valid ones."""


def observe(folder: Path) -> CampaignSeen:
    """A run that repeated a packet is left out, since its marks do not say what was lost."""
    campaign = Campaign.open(folder)
    refuse_own_firmware(campaign, "calibrate needs the phases of a campaign from `coapjoule run`")
    tables = analyze(folder)
    if not tables.metered:
        raise InputError(
            f"{folder} has no run with energy; calibrate needs a campaign with a meter"
        )
    folders = {int(path.name): path for path in campaign.folders()}
    cases = []
    for name, runs in tables.by_case().items():
        clean = runs[(runs["retransmissions"] == 0) & (runs["loss"].fillna(0) == 0)]
        if numbers := list(clean.dropna(subset=["protocol", "energy_j"])["run"]):
            phases = tables.phases[tables.phases["run"].isin(numbers)]
            cases.append(_case(name, [folders[n] for n in numbers[:MAX_RUNS_READ]], phases))
    return CampaignSeen(
        folder.resolve().name,
        tables.source,
        cases,
        [name for name in tables.cases if name not in {case.name for case in cases}],
        float(tables.phases["energy_j"].sum() / tables.phases["charge_c"].sum()),
        tables.baselines[tables.baselines["valid"]],
    )


def _case(name: str, folders: list[Path], phases: pd.DataFrame) -> CaseSeen:
    settings = read_outcome(folders[0]).settings
    run = {key: str(settings[key]) for key in ("start", "cpu_mhz", "power_save")}
    marks = [[m for m in read_marks(f) if not m.name.startswith("sync")] for f in folders]
    durations, charges = (
        phases.pivot_table(column, "run", "phase", aggfunc="sum", fill_value=0.0)
        for column in ("duration_s", "charge_c")
    )
    means = {"duration_s": durations.mean(), "charge_c": charges.mean()}
    operations = [row for each in marks for row in _operations(each, int(run["cpu_mhz"]))]
    return CaseSeen(
        name,
        is_for_study(str(settings.get("suite"))),
        run,
        float(str(settings.get("delay_s", 0))),
        marks[0],
        pd.DataFrame(means | {"std_s": durations.std().fillna(0.0)}),
        pd.DataFrame(operations, columns=["operation", "size", "cycles"]),
    )


def _operations(marks: list[Mark], mhz: int) -> list[tuple[str, int, int]]:
    begun: dict[str, Mark] = {}
    rows = []
    for mark in marks:
        if mark.name.startswith("op.") and mark.kind == "begin":
            begun[mark.name] = mark
        elif mark.name.startswith("op."):
            begin = begun[mark.name]
            cycles = (mark.time_us - begin.time_us) * mhz
            rows.append((mark.name.removeprefix("op."), begin.value, cycles))
    return rows
