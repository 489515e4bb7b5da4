"""How well a fitted profile predicts, as text."""

from coapjoule_analysis.suite_names import STUDY_KEY
from coapjoule_rig.calibration import Calibration
from coapjoule_rig.console import notes
from coapjoule_rig.views.tables import (
    case_names,
    print_table,
    results_console,
    significant,
)

VIRTUAL_VOLTAGE_V = 3.3


def show_calibration(found: Calibration) -> None:
    errors, source = found.errors, found.errors["source"].iloc[0]
    figures = {}
    for metric, title in (("energy", "run"), ("protocol", "protocol")):
        figures[f"{title}, {source}"] = [significant(j * 1e3, 4) for j in errors[f"{metric}_j"]]
        figures[f"{title}, modelled by the fit"] = [
            f"{significant(j * 1e3, 4)} ({error:+.1%})"
            for j, error in errors[[f"predicted_{metric}_j", f"{metric}_error"]].to_numpy()
        ]
    title = "Energy in mJ, and its prediction by a fit that left the case out"
    print_table(results_console(), title, {"case": case_names(errors)}, figures)
    if errors["for_study"].any():
        print(STUDY_KEY)
    worst = errors[["energy_error", "protocol_error"]].abs().max()
    print(f"Worst error: {worst.iloc[0]:.1%} of a run, {worst.iloc[1]:.1%} without boot and Wi-Fi.")
    for case, unseen in errors.loc[errors["unseen"] != "", ["case", "unseen"]].to_numpy():
        notes.print(f"The fit without {case} had no case with {unseen}, and had to guess.")
    if found.unused:
        notes.print(f"Not used, for loss or for want of valid runs: {', '.join(found.unused)}")
    if abs(found.voltage_v / VIRTUAL_VOLTAGE_V - 1) > 0.02:
        notes.print(
            f"Warning: the campaign ran at {found.voltage_v:.2f} V, and the virtual bench runs at "
            f"{VIRTUAL_VOLTAGE_V} V. Its currents will hold, and its energies must be scaled."
        )
