"""The virtual board, wired to the virtual meter."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from coapjoule_analysis.errors import InputError
from coapjoule_rig import build
from coapjoule_rig.bench import DeviceSettings, VirtualSettings
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.virtual.board import VirtualBoard
from coapjoule_rig.virtual.n6705 import VirtualN6705
from coapjoule_rig.virtual.profile import DEFAULT, Profile, load_profile


@dataclass(frozen=True)
class VirtualBench:
    device: DeviceSettings
    meter: MeterSettings
    """With `device`, all that the rig is told."""
    profile: Profile
    board: VirtualBoard
    instrument: VirtualN6705


@contextmanager
def virtual_bench(settings: VirtualSettings) -> Iterator[VirtualBench]:
    if settings.firmware is not None:
        raise InputError("a bench with virtual.firmware is for `coapjoule record` alone")
    profile = load_profile(Path(settings.profile or DEFAULT))
    client = build.host_client()
    with (
        VirtualN6705() as instrument,
        VirtualBoard(client, profile, instrument, settings.drift_ppm) as board,
    ):
        meter = meter_settings(settings, instrument)
        yield VirtualBench(DeviceSettings(port=board.url), meter, profile, board, instrument)


def meter_settings(settings: VirtualSettings, instrument: VirtualN6705) -> MeterSettings:
    return MeterSettings(
        driver="n6705",
        resource=instrument.resource,
        log_voltage=settings.log_voltage,
        marker_channel=2 if settings.marker else None,
    )
