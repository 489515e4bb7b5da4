"""One recording, from switching the supply on to the campaign's tables."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from coapjoule_analysis.campaign import Campaign, Description, claiming
from coapjoule_analysis.errors import CoapjouleError, InputError
from coapjoule_analysis.tables import Tables, analyze
from coapjoule_rig.bench import Bench
from coapjoule_rig.console import notes
from coapjoule_rig.device.device import Device
from coapjoule_rig.device.port import DeviceError
from coapjoule_rig.equipment import PORT_APPEARS_S, SILENCE_S
from coapjoule_rig.meters import open_meter
from coapjoule_rig.meters.meter import Meter
from coapjoule_rig.recording import OWN_FIRMWARE
from coapjoule_rig.recording.history import MAX_WINDOW_S
from coapjoule_rig.recording.ledger import Ledger
from coapjoule_rig.recording.listener import Listener
from coapjoule_rig.recording.metering import Metered, Metering
from coapjoule_rig.recording.serial_log import Dump, SerialLog
from coapjoule_rig.recording.windows import MAX_NAME_LENGTH, WindowReader, shown
from coapjoule_rig.versions import rig_versions
from coapjoule_rig.virtual.own_firmware import OwnFirmwareBoard, own_firmware_bench

LOG_NAME = "serial.log"
MAX_INVALID_AT_FIRST = 5

_POLL_S = 0.05


@dataclass(frozen=True)
class Request:
    name: str = "firmware"
    """The case of the windows that name none."""
    runs: int | None = None
    """Of all cases together, valid or not."""
    duration_s: float | None = None
    show_log: bool = False
    stop: threading.Event = field(default_factory=threading.Event)
    """Ends the recording, with every run whose marks have come."""

    def __post_init__(self) -> None:
        if shown(self.name) != self.name:
            raise InputError(f"--name must be 1 to {MAX_NAME_LENGTH} printable characters")
        if self.runs is not None and self.runs < 1:
            raise InputError(f"--runs is {self.runs}, but it must be 1 or more")
        if self.duration_s is not None and not self.duration_s > 0:
            raise InputError("--duration must be above 0")


@dataclass(frozen=True)
class _Instruments:
    device: Device
    meter: Meter | None
    virtual_board: OwnFirmwareBoard | None


def record_campaign(bench: Bench, folder: Path | str, request: Request) -> Tables:
    """Records in `folder`, which must be new or empty, and writes its tables."""
    folder = Path(folder)
    if folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} is in use and will not be overwritten; name a new folder")
    with claiming(folder), _instruments(bench) as instruments:
        metering = Metering(instruments.meter) if instruments.meter else None
        _open_port(instruments)
        with ExitStack() as stack:
            if metering is not None:
                stack.enter_context(metering.feed.powering())
                instruments.device.open(PORT_APPEARS_S)
            campaign = Campaign(folder, _describe(bench, instruments))
            campaign.save_description()
            listener = Listener(instruments.device, folder / LOG_NAME, request.show_log)
            session = _Session(request, campaign, listener, metering, instruments.virtual_board)
            with listener:
                session.run()
    tables = analyze(folder)
    tables.write(folder)
    return tables


@contextmanager
def _instruments(bench: Bench) -> Iterator[_Instruments]:
    """The meter's output is still off, and goes off again on every exit."""
    device, meter, board = bench.device, bench.meter, None
    with ExitStack() as stack:
        if bench.virtual is not None and bench.virtual.firmware is not None:
            device, meter, board = stack.enter_context(own_firmware_bench(bench.virtual))
        if device is None:
            raise InputError(
                "this bench has no firmware of yours; record needs a bench file with a [device] "
                "table, or with a host build as virtual.firmware"
            )
        yield _Instruments(
            stack.enter_context(closing(Device(device))),
            stack.enter_context(open_meter(meter)) if meter else None,
            board,
        )


def _open_port(instruments: _Instruments) -> None:
    """A USB bridge on the meter's supply has no port yet, and any other board must be silent."""
    if instruments.meter is None:
        instruments.device.open()
        return
    heard: list[str] = []
    log = SerialLog(heard.append, lambda _: heard.append("a window's marks"))
    with suppress(DeviceError):
        instruments.device.open()
        deadline = time.monotonic() + SILENCE_S
        while time.monotonic() < deadline:
            log.feed(instruments.device.port.read())
    if any(len(text) > 8 and text.isascii() for text in heard):  # A floating line gives noise.
        raise CoapjouleError(
            "the board prints while the meter's output is off, so USB or another supply feeds it "
            "past the meter; cut that supply and keep only the serial lines and ground"
        )


def _describe(bench: Bench, instruments: _Instruments) -> Description:
    meter, board = instruments.meter, instruments.virtual_board
    return Description(
        source="modelled" if meter and meter.modelled else "measured",
        seed=0,
        started_utc=datetime.now(UTC).isoformat(timespec="seconds"),
        plan={"case": []},
        bench=bench.model_dump(exclude_none=True),
        profile=board.profile.model_dump(mode="json", exclude_none=True) if board else None,
        versions=rig_versions(),
        device={"firmware": OWN_FIRMWARE, **({"target": "virtual"} if board else {})},
        meter=dict(meter.describe()) if meter else None,
        server={},
    )


class _Session:
    def __init__(
        self,
        request: Request,
        campaign: Campaign,
        listener: Listener,
        metering: Metering | None,
        virtual_board: OwnFirmwareBoard | None,
    ) -> None:
        self._request = request
        self._campaign = campaign
        self._listener = listener
        self._metering = metering
        self._virtual_board = virtual_board
        self._ledger = Ledger(campaign)
        self._max_window_s = metering.history.max_window_s if metering else MAX_WINDOW_S
        self._windows = WindowReader(request.name, self._max_window_s)

    def run(self) -> None:
        log = self._campaign.folder / LOG_NAME
        notes.print(f"Waiting for windows of up to {self._max_window_s:g} s. Ctrl-C ends it.")
        try:
            for dump in self._dumps():
                self._take(dump)
                if self._ledger.runs == self._request.runs:
                    break
        except BaseException:
            if self._ledger.runs:
                notes.print("The finished runs are kept, and `coapjoule analyze` tabulates them.")
            raise
        if not self._ledger.runs and self._listener.logged_bytes:
            raise CoapjouleError(
                f"the board printed no marks; call energy_marks_print(), and if {log} is garbled, "
                "set device.baud to the firmware's"
            )
        if not self._ledger.runs:
            raise CoapjouleError("the board printed nothing; check its supply, its port and its TX")

    def _dumps(self) -> Iterator[Dump]:
        listener = self._listener
        deadline = time.monotonic() + (self._request.duration_s or math.inf)
        while not (self._request.stop.is_set() or listener.failure or time.monotonic() > deadline):
            if self._metering is not None:
                self._metering.feed.check()
            if self._virtual_board is not None:
                self._virtual_board.check()
            if listener.dumps:
                yield listener.dumps.popleft()
                if self._virtual_board is not None:
                    self._virtual_board.proceed()
            else:
                time.sleep(_POLL_S)
        listener.stop()
        yield from listener.dumps
        if listener.failure is not None:
            raise listener.failure

    def _take(self, dump: Dump) -> None:
        window = self._windows.read(dump.lines)
        metered: Metered | None = Metered(None, window.reason)
        if self._metering is not None and not window.reason:
            metered = self._metering.meter(window.marks)
        if metered is None:
            notes.print("A window passed during the capture of the sleep current, and is left out")
            return
        window = window._replace(reason=metered.reason)
        outcome = self._ledger.add_run(window, metered.trace, dump.output)
        run = f"Run {outcome.run} ({outcome.case})"
        if outcome.reason:
            notes.print(f"{run} is invalid: {outcome.reason}")
        elif metered.energy_j is None:
            notes.print(run)
        else:
            source = self._campaign.description.source
            notes.print(f"{run}: {metered.energy_j * 1e3:.4g} mJ, {source}")
        if not self._ledger.valid_runs and self._ledger.runs == MAX_INVALID_AT_FIRST:
            raise CoapjouleError(
                f"the first {MAX_INVALID_AT_FIRST} runs were invalid, the last: {outcome.reason}"
            )
        if self._metering is None or metered.wake_s is None:
            return
        if capture := self._metering.sleep_capture(metered.wake_s):
            self._ledger.add_sleep(*capture)
