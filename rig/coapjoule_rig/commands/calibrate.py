"""`coapjoule calibrate`: a board profile from a campaign."""

from pathlib import Path
from typing import Annotated, Any

import typer

from coapjoule_analysis.errors import InputError
from coapjoule_rig.console import notes

VIRTUAL_VOLTAGE_V = 3.3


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
    import tomli_w

    from coapjoule_analysis.files import write_whole
    from coapjoule_rig import calibration
    from coapjoule_rig.views.tables import print_table, results_console
    from coapjoule_rig.virtual.profile import DEFAULT

    if out is not None and out.exists():
        raise InputError(f"{out} exists already; name a new file")
    with notes.status("Fitting"):
        found = calibration.calibrate(folder, base or DEFAULT)
    out = out or folder / "profile.toml"
    write_whole(out, tomli_w.dumps(_rounded(found.profile.model_dump(exclude_none=True))).encode())

    errors, source = found.errors, found.errors["source"].iloc[0]
    figures = {}
    for metric, title in (("energy", "run"), ("protocol", "protocol")):
        figures[f"{title}, {source}"] = [f"{j * 1e3:.4g}" for j in errors[f"{metric}_j"]]
        figures[f"{title}, modelled by the fit"] = [
            f"{j * 1e3:.4g} ({error:+.1%})"
            for j, error in errors[[f"predicted_{metric}_j", f"{metric}_error"]].to_numpy()
        ]
    title = "Energy in mJ, and its prediction by a fit that left the case out"
    print_table(results_console(), title, {"case": list(errors["case"])}, figures)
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
    notes.print(f"The profile is {out}. Name it as `profile` in a bench's [virtual] table.")


def _rounded(content: Any) -> Any:
    if isinstance(content, dict):
        return {key: _rounded(value) for key, value in content.items()}
    return float(f"{content:.5g}") if isinstance(content, float) else content
