"""The commands that read a recording from a meter's own software: `attach` and `trace`."""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coapjoule_analysis.errors import InputError
from coapjoule_rig.commands.campaigns import analyze
from coapjoule_rig.commands.results import AsJson
from coapjoule_rig.console import notes

if TYPE_CHECKING:
    from coapjoule_analysis.recordings import ReadOptions

# How to read a recording: one for each field of ReadOptions.
RecordingFile = Annotated[Path, typer.Argument(metavar="FILE", help="A meter's recording.")]
Voltage = Annotated[
    float | None, typer.Option(metavar="V", help="The supply voltage, in place of a logged one.")
]
Shunt = Annotated[
    float | None, typer.Option(metavar="OHM", help="The channel is the voltage across this shunt.")
]
Channel = Annotated[
    str | None, typer.Option(metavar="C", help="The current's channel number or column heading.")
]
VoltageChannel = Annotated[
    str | None, typer.Option(metavar="C", help="The supply voltage's channel or column.")
]
Marker = Annotated[str | None, typer.Option(metavar="C", help="The marker's channel or column.")]
TimeColumn = Annotated[str | None, typer.Option(metavar="C", help="The time's column.")]
TimeUnit = Annotated[str | None, typer.Option(metavar="UNIT", help="s, ms, us or ns.")]
CurrentUnit = Annotated[str | None, typer.Option(metavar="UNIT", help="A, mA, uA or nA.")]
VoltageUnit = Annotated[str | None, typer.Option(metavar="UNIT", help="V, mV, uV or nV.")]
DecimalMark = Annotated[
    str | None, typer.Option(metavar=".|,", help="The decimal mark, if the numbers leave it open.")
]
Interval = Annotated[
    float | None, typer.Option(metavar="S", help="Ignore the file's times; samples are S apart.")
]
Invert = Annotated[bool, typer.Option("--invert", help="Reverse the current's sign.")]


def attach(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A campaign without a meter.")],
    file: RecordingFile,
    voltage: Voltage = None,
    shunt: Shunt = None,
    channel: Channel = None,
    voltage_channel: VoltageChannel = None,
    marker: Marker = None,
    time_column: TimeColumn = None,
    time_unit: TimeUnit = None,
    current_unit: CurrentUnit = None,
    voltage_unit: VoltageUnit = None,
    decimal: DecimalMark = None,
    interval: Interval = None,
    invert: Invert = False,
) -> None:
    """Give a campaign's runs their energy, from a recording made meanwhile."""
    options = _read_options(locals())
    from coapjoule_analysis import attach as attaching
    from coapjoule_analysis.campaign import Campaign

    attached = attaching.attach(folder, file, options)
    for warning in attached.warnings:
        notes.print(f"Warning: {warning}")
    notes.print(f"{file} holds {len(attached.runs)} of {len(Campaign.open(folder).folders())} runs")
    analyze(folder)


def trace(
    file: RecordingFile,
    voltage: Voltage = None,
    shunt: Shunt = None,
    channel: Channel = None,
    from_s: Annotated[
        float | None, typer.Option("--from", metavar="S", help="Seconds from the first sample.")
    ] = None,
    to_s: Annotated[
        float | None, typer.Option("--to", metavar="S", help="Seconds from the first sample.")
    ] = None,
    by_marker: Annotated[
        bool, typer.Option("--by-marker", help="Also integrate each high pulse of the marker.")
    ] = False,
    as_json: AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw it, as .png, .svg or .pdf.")
    ] = None,
    voltage_channel: VoltageChannel = None,
    marker: Marker = None,
    time_column: TimeColumn = None,
    time_unit: TimeUnit = None,
    current_unit: CurrentUnit = None,
    voltage_unit: VoltageUnit = None,
    decimal: DecimalMark = None,
    interval: Interval = None,
    invert: Invert = False,
) -> None:
    """Give the charge and energy of one recording, from any meter."""
    options = _read_options(locals())
    from coapjoule_analysis.recordings import open_recording, summarize
    from coapjoule_rig.views.recording import recording_json, show_recording

    if plot:
        # matplotlib takes longer to load than most recordings do.
        from coapjoule_analysis.recordings.plot import plot_type, save_plot

        plot_type(plot)
        if plot.resolve() == file.resolve():
            raise InputError(f"--plot would overwrite the recording {file}")
    summary = summarize(file, options, from_s=from_s, to_s=to_s, by_marker=by_marker)
    if plot:
        save_plot(plot, open_recording(file, options), summary, file.name)
    for warning in summary.warnings:
        notes.print(f"Warning: {warning}")
    if as_json:
        print(recording_json(summary))
    else:
        show_recording(file, summary)


def _read_options(given: dict[str, Any]) -> "ReadOptions":
    """From a command's parameters, whose names lack the units that the fields' have."""
    from coapjoule_analysis.recordings import ReadOptions

    names = {"voltage_v": "voltage", "shunt_ohm": "shunt", "interval_s": "interval"}
    return ReadOptions(**{f.name: given[names.get(f.name, f.name)] for f in fields(ReadOptions)})
