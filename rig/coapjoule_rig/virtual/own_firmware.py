"""A virtual board for the host build of the user's own firmware.

The program gives the order of the phases, and the bench their costs. Its own times are never read.
"""

import os
import shutil
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.marks import UNNAMED_TIME, Mark, is_own_window
from coapjoule_rig.bench import DeviceSettings, PhaseCost, VirtualSettings
from coapjoule_rig.device import mark_dump
from coapjoule_rig.device.host_board import HostBoard
from coapjoule_rig.device.lines import Line, decode
from coapjoule_rig.device.port import MAX_LINE_BYTES
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.virtual.bench import meter_settings
from coapjoule_rig.virtual.board import ROM_BANNER, on_board_clock
from coapjoule_rig.virtual.n6705 import VirtualN6705
from coapjoule_rig.virtual.profile import DEFAULT, Profile, load_profile
from coapjoule_rig.virtual.timeline import EDGE_LATENCY_S, MARGIN_S
from coapjoule_rig.virtual.waveform import Waveform

MHZ = 240
SLEEP_S = 1.0
"""Played before each wake."""
MAX_PLAY_S = 700.0
"""A little more than the longest window that can be recorded."""

_RESTART_S = 0.05


class _Performance:
    """One window on a board's time."""

    def __init__(self, profile: Profile, costs: Mapping[str, PhaseCost], seed: int) -> None:
        self.edges_s = [0.0]
        self.currents_a: list[float] = []
        self.pin: list[float] = []
        self.phases: list[str | None] = []
        """Whose each stretch is. Sleep and the bursts are nobody's."""
        self.mark_times_s: list[float] = []
        self.woke = False
        self._profile = profile
        self._costs = costs
        self._rng = np.random.default_rng(seed)
        self._idle_a, self._busy_a = profile.cpu.currents(MHZ)

    def follow(self, marks: Sequence[Mark]) -> None:
        named = is_own_window(marks) and marks[0].value
        self.woke = any(mark.name == "wake" for mark in marks[2 if named else 0 : 3])
        if self.woke:
            boot = self._profile.boot
            self._draw(None, SLEEP_S, self._profile.supply.sleep_a)
            self._draw("boot", boot.duration_s * self._vary(boot.spread), boot.current_a)
        else:
            self._draw(None, MARGIN_S, self._idle_a)
        spans: list[str] = []
        chip_s = 0.0
        for mark, following in zip(marks, [*marks[1:], None], strict=True):
            self.mark_times_s.append(self.edges_s[-1])
            if mark.kind == "begin" and following and following.name == "sync.low":
                chip_s = mark.value / 1e6
            elif chip_s and mark.kind == "event":
                self._hold_chips(mark.name == "sync.high", mark.value * chip_s)
            elif mark.kind == "begin":
                spans.append(mark.name)
                self._work(mark)
            elif mark.kind == "end" and following:
                spans, chip_s = spans if chip_s else spans[:-1], 0.0
                self._step(spans[-1] if spans else UNNAMED_TIME)
        self._draw(None, MARGIN_S, self._idle_a)

    def _work(self, begin: Mark) -> None:
        cost = self._costs.get(begin.name)
        if cost is None:
            raise InputError(
                f"the firmware has a phase {begin.name!r} that would be free on the virtual board; "
                "give it a duration_s and a current_a in the bench's [virtual.phases] table"
            )
        duration_s = (cost.duration_s + cost.unit_s * begin.value) * self._vary(cost.spread)
        self._draw(begin.name, duration_s, cost.current_a)

    def _step(self, phase: str) -> None:
        """The code between one phase's end and the next mark."""
        cycles = self._profile.software.step * self._profile.cpu.cycles_per_instruction
        self._draw(phase, cycles / (MHZ * 1e6), self._busy_a)

    def _hold_chips(self, high: bool, duration_s: float) -> None:
        jitter_s = (self._rng.random() - 0.5) * EDGE_LATENCY_S
        self._draw(None, duration_s + jitter_s, self._busy_a if high else self._idle_a, high)

    def _vary(self, spread: float) -> float:
        return float(self._rng.lognormal(0, spread))

    def _draw(
        self, phase: str | None, duration_s: float, amperes: float, pin: bool = False
    ) -> None:
        self.edges_s.append(self.edges_s[-1] + max(duration_s, 0))
        self.currents_a.append(amperes)
        self.pin.append(pin)
        self.phases.append(phase)


class OwnFirmwareBoard(HostBoard):
    """Each wake is one process, whose argument counts the wakes. A failure is a reset."""

    def __init__(self, settings: VirtualSettings, profile: Profile, meter: VirtualN6705) -> None:
        super().__init__(Path(settings.firmware or ""))
        self.profile = profile
        self.instrument = meter
        self.truths: deque[dict[str, float]] = deque(maxlen=256)
        """The joules that each phase of each window really took. The rig never sees them."""
        self.pause_s = 30.0
        """A window is played at once, so the board then rests for this long or until `proceed`."""
        self._settings = settings
        self._windows = 0
        self._failure: Exception | None = None
        self._off, self._proceeding = threading.Event(), threading.Event()
        self._life: threading.Thread | None = None
        self._wake: subprocess.Popen[bytes] | None = None
        meter.rest(profile.supply.sleep_a)
        meter.on_output = self.power

    def proceed(self) -> None:
        self._proceeding.set()

    def check(self) -> None:
        if self._failure is not None:
            raise self._failure

    def power(self, on: bool) -> None:
        with self._power_lock:
            if on and self._life is None:
                self._off.clear()
                self._life = threading.Thread(target=self._live, name="own firmware", daemon=True)
                self._life.start()
            elif not on and self._life is not None:
                self._off.set()
                # The supply may go off from within a play, and so on that very thread.
                while self._life.is_alive() and self._life is not threading.current_thread():
                    self.proceed()
                    if wake := self._wake:
                        wake.kill()
                    self._life.join(_RESTART_S)
                self._life = None

    def _live(self) -> None:
        wakes = 0
        try:
            while not self._off.wait(_RESTART_S):
                self.to_rig(ROM_BANNER)
                status = self._run_wake(wakes)
                wakes = 0 if status else wakes + 1
                if status and not self._off.is_set():
                    self.to_rig(b"the firmware exited with status %d\n" % status)
        except Exception as error:
            self._failure = error

    def _run_wake(self, wakes: int) -> int:
        with subprocess.Popen(
            [os.fspath(self._client), str(wakes)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C is for the rig.
        ) as self._wake:
            assert self._wake.stdout is not None
            try:
                self._relay(iter(partial(self._wake.stdout.readline, MAX_LINE_BYTES), b""))
            except BaseException:
                self._wake.kill()
                raise
            return self._wake.wait()

    def _relay(self, output: Iterator[bytes]) -> None:
        dump: list[Line] = []
        for raw in output:
            if self._off.is_set():
                return
            noise, line = decode(raw)
            if line is None or line.verb not in mark_dump.VERBS:
                self.to_rig(raw)
                continue
            dump.append(line)
            self.to_rig(noise)
            if line.verb == "window":
                self._proceeding.clear()
                self.to_rig(self._retime(*mark_dump.read_dump(dump)))
                self._proceeding.wait(self.pause_s)
                dump = []

    def _retime(self, marks: Sequence[Mark], dropped: int) -> bytes:
        self._windows += 1
        window = _Performance(self.profile, self._settings.phases or {}, self._windows)
        window.follow(marks)
        edges_s = np.array(window.edges_s)
        if edges_s[-1] > MAX_PLAY_S:
            raise InputError(f"virtual.phases make a window of {edges_s[-1]:.0f} s; shorten them")
        current, pin = Waveform(edges_s, window.currents_a), Waveform(edges_s, window.pin)
        idle_a, _ = self.profile.cpu.currents(MHZ)
        self.instrument.rest(self.profile.supply.sleep_a if window.woke else idle_a)
        power = self.instrument.play(current, pin, self._windows).power
        truth: dict[str, float] = {}
        for phase, energy_j in zip(window.phases, np.diff(edges_s) * power.values, strict=True):
            if phase is not None:
                truth[phase] = truth.get(phase, 0.0) + float(energy_j)
        self.truths.append(truth)
        retimed = on_board_clock(marks, window.mark_times_s, self._settings.drift_ppm)
        return mark_dump.write_dump(retimed, dropped)


class OwnFirmwareBench(NamedTuple):
    device: DeviceSettings
    meter: MeterSettings
    board: OwnFirmwareBoard


@contextmanager
def own_firmware_bench(settings: VirtualSettings) -> Iterator[OwnFirmwareBench]:
    if not shutil.which(settings.firmware or ""):
        raise InputError(
            f"virtual.firmware is {settings.firmware}, which is no program; build it for the host"
        )
    profile = load_profile(Path(settings.profile or DEFAULT))
    with VirtualN6705() as instrument, OwnFirmwareBoard(settings, profile, instrument) as board:
        meter = meter_settings(settings, instrument)
        yield OwnFirmwareBench(DeviceSettings(port=board.url), meter, board)
