"""Fits a board profile to a campaign, and tries it on cases that the fit has not seen."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from coapjoule_analysis.errors import InputError
from coapjoule_rig.calibration.fit import fit
from coapjoule_rig.calibration.observations import CaseSeen, observe
from coapjoule_rig.calibration.replay import predict
from coapjoule_rig.virtual.profile import DEFAULT, Profile, load_profile

FOLDS = 4


@dataclass(frozen=True)
class Calibration:
    profile: Profile
    """Fitted to every case."""
    errors: pd.DataFrame
    """For each case, what a fit without it predicts, and by what share that is too high."""
    unused: list[str]
    """Cases that no fit can use."""
    voltage_v: float


def calibrate(folder: Path | str, base: Path = DEFAULT) -> Calibration:
    """What the campaign says nothing about stays as it is in `base`."""
    start, seen = load_profile(base), observe(Path(folder))
    if len(seen.cases) < 2:
        raise InputError(
            f"{folder} has {len(seen.cases)} usable cases, and one must be left out to try the fit "
            "on; run a plan such as battery, with a meter and without loss"
        )
    rows: dict[str, dict[str, object]] = {}
    for fold in range(min(FOLDS, len(seen.cases))):
        left_out = seen.cases[fold::FOLDS]
        others = [case for case in seen.cases if case not in left_out]
        profile = fit(start, others, seen)
        for case in left_out:
            rows[case.name] = _errors(profile, case, seen.voltage_v)
            rows[case.name]["unseen"] = _unseen(case, others)
    errors = pd.DataFrame([rows[case.name] for case in seen.cases]).assign(source=seen.source)
    return Calibration(fit(start, seen.cases, seen), errors, seen.unused, seen.voltage_v)


def _unseen(case: CaseSeen, others: list[CaseSeen]) -> str:
    """The case's settings that the fit had no example of."""
    keys = [key for key in ("start", "cpu_mhz") if all(o.run[key] != case.run[key] for o in others)]
    return ", ".join(f"{key} = {case.run[key]}" for key in keys)


def _errors(profile: Profile, case: CaseSeen, voltage_v: float) -> dict[str, object]:
    row: dict[str, object] = {"case": case.name, "for_study": case.for_study}
    predicted = predict(profile, case)["charge_c"]
    for metric, skipped in (("energy", ()), ("protocol", ("boot", "wifi."))):
        seen_j, predicted_j = (
            voltage_v * charges[[not name.startswith(skipped) for name in charges.index]].sum()
            for charges in (case.phases["charge_c"], predicted)
        )
        row |= {f"{metric}_j": seen_j, f"predicted_{metric}_j": predicted_j}
        row[f"{metric}_error"] = predicted_j / seen_j - 1
    return row
