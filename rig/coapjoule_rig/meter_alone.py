"""The meter without a campaign: `coapjoule capture` and `coapjoule power`."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_analysis.trace import Trace
from coapjoule_analysis.trace_file import save_trace
from coapjoule_rig.bench import ServerSettings, WifiSettings, load_bench
from coapjoule_rig.console import notes
from coapjoule_rig.meters import open_meter
from coapjoule_rig.meters.meter import Meter
from coapjoule_rig.meters.recorder import MAX_SAMPLES, Recorder
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.settings import Settings
from coapjoule_rig.toml_files import read_toml, validate
from coapjoule_rig.views.recording import show_capture, show_reading
from coapjoule_rig.virtual.bench import virtual_bench

READING_S = 1.0


class _BenchWithoutBoard(Settings):
    meter: MeterSettings | None = None
    wifi: WifiSettings | None = None
    server: ServerSettings | None = None


def capture(bench: str, seconds: float, out: Path) -> None:
    """What was recorded is kept after a fault, and after Ctrl-C."""
    if not 0 < seconds < math.inf:
        raise InputError(f"--seconds is {seconds:g}, but it must be a number above 0")
    with _reserved(out), _meter_of(bench) as (meter, _):
        interval_s = meter.describe().get("interval_s")
        if isinstance(interval_s, float) and seconds > MAX_SAMPLES * interval_s:
            raise InputError(
                f"a capture holds {MAX_SAMPLES * interval_s:.0f} s at this meter's interval; "
                "lower --seconds, or raise meter.interval_s"
            )
        meter.power(True)
        interruption = None
        with Recorder(meter) as recorder:
            try:
                notes.print(f"Recording for {seconds:g} s")
                recorder.wait(seconds)
            except KeyboardInterrupt:
                interruption = "interrupted"
            result = recorder.finish()
        trace = replace(_first(result.trace, seconds), modelled=meter.modelled)
        try:
            meter.power(False)
        finally:
            save_trace(out, trace)
    show_capture(trace)
    if fault := "; ".join(filter(None, [interruption, result.fault])):
        raise CoapjouleError(f"{fault}\nWhat was recorded is kept in {out}")
    notes.print(f"The trace is in {out}")


def hold_power(bench: str) -> None:
    with _meter_of(bench) as (meter, settings), suppress(KeyboardInterrupt):
        meter.power(True)
        if settings.mode == "source":
            notes.print(f"The {settings.supply} has {settings.voltage:g} V until Ctrl-C")
        else:
            notes.print(f"The {settings.supply} is connected to its supply until Ctrl-C")
        while True:
            with Recorder(meter) as recorder:
                recorder.wait(READING_S)
                result = recorder.finish()
            show_reading(replace(result.trace, modelled=meter.modelled), result.fault)
    notes.print("The supply is off")


@contextmanager
def _meter_of(name: str) -> Iterator[tuple[Meter, MeterSettings]]:
    path = Path(name)
    content = read_toml(path) if name not in ("virtual", "host") and path.exists() else None
    with ExitStack() as stack:
        if content is not None and not content.keys() & {"device", "virtual", "host"}:
            settings = validate(_BenchWithoutBoard, content, path).meter
        elif (bench := load_bench(name)).virtual is not None:
            settings = stack.enter_context(virtual_bench(bench.virtual)).meter
        else:
            settings = bench.meter
        if settings is None:
            raise InputError(f"the bench {name} has no [meter] table; add one")
        yield stack.enter_context(open_meter(settings)), settings


@contextmanager
def _reserved(path: Path) -> Iterator[None]:
    """Claims the name before the supply goes on, and gives it up if nothing is written."""
    try:
        path.touch(exist_ok=False)
    except FileExistsError:
        raise InputError(f"{path} exists and will not be overwritten; name another file") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        yield
    finally:
        with suppress(OSError):
            if not path.stat().st_size:
                path.unlink()


def _first(trace: Trace, seconds: float) -> Trace:
    """A meter records a little before and after the time asked for."""
    kept = slice(max(round(seconds / trace.interval_s), 1))
    voltage_v = trace.voltage_v
    return replace(
        trace,
        current_a=trace.current_a[kept],
        voltage_v=voltage_v[kept] if isinstance(voltage_v, np.ndarray) else voltage_v,
        marker=None if trace.marker is None else trace.marker[kept],
    )
