"""The virtual board: the real client, with a board's times, and a current for the virtual meter."""

import socket
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from coapjoule_analysis.errors import InvalidRunError
from coapjoule_analysis.marks import Mark
from coapjoule_rig.device import mark_dump
from coapjoule_rig.device.host_board import HostBoard
from coapjoule_rig.device.lines import Line, Value, decode, encode
from coapjoule_rig.network.conductor import Conductor
from coapjoule_rig.virtual.n6705 import Played, VirtualN6705
from coapjoule_rig.virtual.profile import Profile
from coapjoule_rig.virtual.timeline import Performance, Timeline, perform

PATIENCE_MS = 5000
"""A server that stalls for less than this, on a busy computer, causes no retransmission."""
RSSI_DBM, CHANNEL = -50, 6
ROM_BANNER = b"\x00\xfe\x80ets Jun  8 2016 00:22:57\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n"

Fault = Literal["power_on", "brownout", "panic", "watchdog", "hang", "unplug"]

_LAST_WORDS = {
    "brownout": b"Brownout detector was triggered\r\n",
    "panic": b"Guru Meditation Error: Core  0 panic'ed (LoadProhibited)\r\n",
}


@dataclass(frozen=True)
class Truth:
    """What really happened in a run. The rig and the analysis never see it."""

    seed: int
    performance: Performance
    played: Played


def on_board_clock(marks: Sequence[Mark], times_s: Sequence[float], drift_ppm: float) -> list[Mark]:
    """The marks at these true times, as a clock that starts with the first would stamp them."""
    rate = 1 + drift_ppm / 1e6
    return [
        mark._replace(time_us=round((time_s - times_s[0]) * rate * 1e6))
        for mark, time_s in zip(marks, times_s, strict=True)
    ]


class VirtualBoard(HostBoard):
    """It lives while the meter's output is on."""

    def __init__(
        self, client: Path, profile: Profile, meter: VirtualN6705, drift_ppm: float
    ) -> None:
        limits = ["--heap-limit", str(profile.memory.heap_bytes), "--patience-ms", str(PATIENCE_MS)]
        super().__init__(client, limits)
        self.truths: deque[Truth] = deque(maxlen=256)
        self.faults: deque[Fault | None] = deque()
        """What befalls each of the next runs."""
        self._profile = profile
        self._meter = meter
        self._drift_ppm = drift_ppm
        self._run: dict[str, str] = {}
        self._dump: list[Line] = []
        self._reset = "power_on"
        self._hung = False
        self._delay_s = 0.0
        self._in_lockstep = False
        self._conducted: Timeline | None = None
        meter.rest(profile.cpu.currents(240)[0])
        meter.on_output = self.power

    def power(self, on: bool) -> None:
        self._hung = False
        super().power(on)

    @contextmanager
    def delayed(self, delay_s: float) -> Iterator[None]:
        """The next runs' packets take this much longer, each way."""
        self._delay_s = delay_s
        try:
            yield
        finally:
            self._delay_s = 0.0

    @contextmanager
    def conducted(self, conductor: Conductor) -> Iterator[None]:
        """The client finds the conductor's port in its flash, and calls when its window opens."""
        notice = self.flash / "conductor"
        with socket.create_server(("127.0.0.1", 0)) as listener:
            address = listener.getsockname()
            notice.write_bytes(address[1].to_bytes(2))
            calls: list[socket.socket] = []

            def take_call() -> None:
                calls.append(listener.accept()[0])
                with calls[0] as client, suppress(OSError):
                    self._conducted = Timeline(self._profile, self._run, self._delay_s)
                    conductor.conduct(client, self._conducted)

            thread = threading.Thread(target=take_call, name="conductor", daemon=True)
            thread.start()
            self._in_lockstep = True
            try:
                yield
            finally:
                notice.unlink()
                # Neither a client that never called nor one that hangs may hold the thread.
                socket.create_connection(address).close()
                with suppress(OSError, IndexError):
                    calls[0].shutdown(socket.SHUT_RD)
                thread.join()
                self._in_lockstep, self._conducted = False, None
        if conductor.failure is not None:
            raise conductor.failure

    def from_rig(self, line: bytes) -> None:
        _, command = decode(line)
        if command is not None and command.verb == "run":
            self._run, self._dump = command.fields, []
            if self.faults and (fault := self.faults.popleft()):
                self._suffer(fault)
                return
        if not self._hung:
            super().from_rig(line)

    def from_client(self, line: bytes) -> None:
        _, said = decode(line)
        if said is None:
            self.to_rig(line)
        elif said.verb in mark_dump.VERBS:
            self._dump.append(said)
        elif said.verb == "result":
            self._report(said.fields)
        elif said.verb == "boot":
            self.to_rig(ROM_BANNER + encode("boot", {"reset": self._reset}))
            self._reset = "power_on"
        elif "target" in said.fields:
            label = {"target": "virtual", "profile": self._profile.name}
            self.to_rig(encode(said.verb, said.fields | label))
        else:
            self.to_rig(line)

    def _report(self, result: dict[str, str]) -> None:
        fields: dict[str, Value] = {**result, **self._read_back()}
        try:
            dump = self._retime()
        except InvalidRunError as error:
            dump = b""
            fields |= {"status": "board", "reason": str(error)}
        self.to_rig(dump + encode("result", fields))

    def _read_back(self) -> dict[str, Value]:
        asked = ("cpu_mhz", "power_save", "tx_power_qdbm")
        radio: dict[str, Value] = {"rssi_dbm": RSSI_DBM, "channel": CHANNEL, "address": "127.0.0.1"}
        radio["security"] = "wpa2"
        return radio | {key: self._run[key] for key in asked if key in self._run}

    def _retime(self) -> bytes:
        marks, dropped = mark_dump.read_dump(self._dump)
        if dropped:
            return mark_dump.write_dump([], dropped)
        seed = int(self._run.get("seed", 0))
        if self._in_lockstep and not (self._conducted and self._conducted.has_followed(marks)):
            # Its time-outs would otherwise pass for the network's losses.
            raise InvalidRunError("the client lost touch with the virtual bench's clock")
        # The dump has each span where it began, which the conductor may have heard of only later.
        arrivals = self._conducted.arrivals if self._conducted else None
        performance = perform(self._profile, self._run, marks, self._delay_s, arrivals)
        played = self._meter.play(performance.current, performance.marker, seed)
        self.truths.append(Truth(seed, performance, played))
        retimed = on_board_clock(marks, performance.mark_times_s, self._drift_ppm)
        return mark_dump.write_dump(retimed, 0)

    def _suffer(self, fault: Fault) -> None:
        self.to_rig(encode("ok", {"id": self._run["id"]}) + _LAST_WORDS.get(fault, b""))
        if fault == "hang":
            self._hung = True
        elif fault == "unplug":
            self.unplug()
        else:
            self._reset = fault
            self.power(False)
            self.power(True)
