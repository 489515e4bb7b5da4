"""Gives the host client's marks the times that a board would take, and the current it would draw.

Only the order, the names and the values of the marks are read, never the host's times.
"""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coapjoule_analysis.errors import InvalidRunError
from coapjoule_analysis.marks import Mark, walk
from coapjoule_rig.virtual.profile import Profile
from coapjoule_rig.virtual.radio import Radio
from coapjoule_rig.virtual.waveform import Pulse, Waveform

EDGE_LATENCY_S = 30e-6
"""The most that the task is late for a burst's edge."""
MARGIN_S = 0.05
"""Idle time before and after the run."""
MANAGEMENT_FRAME_BYTES = 200
DNS_QUERY_BYTES, DNS_ANSWER_BYTES = 40, 60

_SENT = ("net.send", "net.connect", "net.close")
_RECEIVED = ("net.recv", "net.connected")


@dataclass(frozen=True)
class Performance:
    """All times count from the start of the waveforms."""

    current: Waveform
    marker: Waveform
    mark_times_s: list[float]
    wake_s: float | None


class Arrival(NamedTuple):
    """A datagram that the server sent `after_s` after it got the client's send number `send`."""

    send: int
    after_s: float
    size: int


def perform(
    profile: Profile,
    run: Mapping[str, str],
    marks: Sequence[Mark],
    delay_s: float = 0.0,
    arrivals: Sequence[Arrival] | None = None,
) -> Performance:
    """`run` holds the fields of the `run` command, and `arrivals` what a conductor let the client
    read, if there was one."""
    timeline = Timeline(profile, run, delay_s)
    for arrival in _implied_arrivals(marks) if arrivals is None else arrivals:
        timeline.expect(arrival)
    for mark, _ in walk(marks):
        timeline.follow(mark)
    return timeline.finish()


def _implied_arrivals(marks: Sequence[Mark]) -> Iterator[Arrival]:
    """What the client reads answers the last thing that it sent, unless it says otherwise."""
    latest = awaited = -1
    awaits = True
    for mark, spans in walk(marks):
        if mark.name == "send.unawaited":
            awaits = False
        elif mark.name in _SENT:
            latest += 1
            awaited, awaits = latest if awaits else awaited, True
        elif mark.name in _RECEIVED:
            # After early data, the response answers the hello, but a ticket the Finished.
            yield Arrival(latest if "ticket" in spans else awaited, 0.0, mark.value)


class Timeline:
    def __init__(self, profile: Profile, run: Mapping[str, str], delay_s: float) -> None:
        self._profile = profile
        self._run = run
        self._delay_s = delay_s
        self._rng = np.random.default_rng(int(run.get("seed", 0)))
        self._radio = Radio(profile.radio, run.get("power_save", "min_modem"), delay_s, self._rng)
        mhz = int(run.get("cpu_mhz", 240))
        self._idle_a, self._busy_a = profile.cpu.currents(mhz)
        self._instruction_s = profile.cpu.cycles_per_instruction / (mhz * 1e6)
        self.now_s = MARGIN_S
        self._pulses: list[Pulse] = []
        self._marker: list[Pulse] = []
        self._times_s: list[float] = []
        self._stream = False
        self._arrived = False
        self._chip_s = self._next_edge_s = self._timer_s = 0.0
        self._handshakes = 0
        self._repeats = 1
        self._began_s = 0.0
        self.arrivals: list[Arrival] = []
        self._expected: deque[Arrival] = deque()
        self._wake_s = None
        if run.get("start") == "connected":
            self._radio.on_s = 0.0
        else:
            self._wake_s = self._sleep_and_boot()

    def expect(self, arrival: Arrival) -> None:
        self.arrivals.append(arrival)
        self._expected.append(arrival)

    def served_s(self, send: int) -> float:
        """When the client's send of that number reached the server, or else its latest did."""
        served_s = self._radio.served_s or [0.0]
        return served_s[min(send, len(served_s) - 1)]

    def readable_s(self, arrival: Arrival) -> float:
        """When a wait for it would end."""
        served_s = self.served_s(arrival.send) + arrival.after_s
        return max(self.now_s, self._radio.reception(served_s, arrival.size)[1])

    def follow(self, mark: Mark) -> None:
        if mark.name == "handshake":
            self._handshakes += 1 if mark.kind == "begin" else -1
        self._lead_up_to(mark, self._handshakes > 0)
        self._times_s.append(self.now_s)
        self._go_on_from(mark)

    def has_followed(self, marks: Sequence[Mark]) -> bool:
        return len(self._times_s) == len(marks)

    def finish(self) -> Performance:
        end_s = self.now_s + MARGIN_S
        supply = self._profile.supply
        receiver_a = supply.receive_a - self._profile.cpu.currents(240)[0]
        self._pulses += [(*on, receiver_a) for on in self._radio.listening(end_s)]
        self._pulses += [(*on, supply.transmit_a - supply.receive_a) for on in self._radio.sending]
        return Performance(
            Waveform.from_pulses(end_s, self._idle_a, self._pulses),
            Waveform.from_pulses(end_s, 0.0, self._marker),
            self._times_s,
            self._wake_s,
        )

    def _draw(self, duration_s: float, current_a: float) -> None:
        self._pulses.append((self.now_s, self.now_s + duration_s, current_a - self._idle_a))
        self.now_s += duration_s

    def _compute(self, instructions: float) -> None:
        self._draw(instructions * self._instruction_s, self._busy_a)

    def _sleep_and_boot(self) -> float:
        boot = self._profile.boot
        self._draw(int(self._run.get("sleep_ms", 250)) / 1000, self._profile.supply.sleep_a)
        wake_s = self.now_s
        self._draw(boot.duration_s * self._rng.lognormal(0, boot.spread), boot.current_a)
        return wake_s

    def _lead_up_to(self, mark: Mark, in_handshake: bool) -> None:
        """The work whose end the mark records."""
        software = self._profile.software
        if mark.name == "wait" and mark.kind == "end":
            if mark.value:
                self._await_data()
            else:
                self.now_s += self._timer_s
        elif mark.name.startswith("net.") and mark.name != "net.retransmit":
            if mark.name in _RECEIVED:
                self._await_data()
                self._arrived = False
            per_byte = software.byte + (software.handshake_byte if in_handshake else 0)
            self._compute(software.packet + per_byte * mark.value)

    def _await_data(self) -> None:
        """Waits for whatever the client reads next, unless that has come already."""
        if self._arrived:
            return
        # A wait may end with nothing to read, as when the server closes the connection.
        send, after_s, size = self._expected.popleft() if self._expected else Arrival(-1, 0.0, 0)
        arrival_s = self._radio.receive(self.served_s(send) + after_s, size)
        if self._stream:
            self._require_in_time(arrival_s)
            self._radio.send(arrival_s, 0)  # TCP's acknowledgement
        self.now_s = max(self.now_s, arrival_s)
        self._arrived = True

    def _require_in_time(self, arrival_s: float) -> None:
        """Over TCP, the client's own clock knows nothing of the modelled time."""
        timeout_s = int(self._run.get("timeout_ms", 0)) / 1000
        if 0 < timeout_s < arrival_s - self._began_s:
            raise InvalidRunError("a board would have timed out; raise timeout_s")

    def _go_on_from(self, mark: Mark) -> None:
        """The work whose start the mark records."""
        if mark.kind == "begin":
            self._begin(mark.name, mark.value)
        elif mark.name in ("sync.high", "sync.low"):
            self._hold_chips(mark.name == "sync.high", mark.value)
        elif mark.name in _SENT:
            self._stream |= mark.name == "net.connect"
            self._radio.ask(self.now_s, mark.value)

    def _begin(self, name: str, value: int) -> None:
        if name in ("handshake", "transaction", "close"):
            self._began_s = self.now_s
        if name == "wait":
            self._timer_s = value / 1000
        elif name == "sync":
            self._chip_s, self._next_edge_s = value / 1e6, self.now_s
        elif name in ("tail", "idle"):
            self.now_s += value / 1000
        elif name == "primitive":
            self._repeats = value
        elif name.startswith("op."):
            each = self._profile.instructions(name.removeprefix("op."), value)
            self._compute(self._repeats * each)
        elif name == "dns":
            self._compute(self._profile.software.packet)
            self._radio.ask(self.now_s, DNS_QUERY_BYTES)
            self.now_s = self._radio.receive(self._radio.served_s[-1], DNS_ANSWER_BYTES)
            self._compute(self._profile.software.packet)
        elif name.startswith("wifi."):
            self._wifi(name, remembered=bool(value))
        else:
            self._compute(self._profile.software.step)

    def _hold_chips(self, high: bool, chips: int) -> None:
        self._next_edge_s += chips * self._chip_s
        duration_s = self._next_edge_s + self._rng.random() * EDGE_LATENCY_S - self.now_s
        if high:
            self._marker.append((self.now_s, self.now_s + duration_s, 1.0))
        self._draw(duration_s, self._busy_a if high else self._idle_a)

    def _wifi(self, step: str, remembered: bool) -> None:
        wifi, radio = self._profile.wifi, self._radio
        spread = self._rng.lognormal(0, wifi.spread)
        if step == "wifi.start":
            self._draw(wifi.start_s * spread, self._busy_a)
            radio.on_s = self.now_s
        elif step == "wifi.join":
            self._converse((wifi.associate_s + (0 if remembered else wifi.scan_s)) * spread)
        elif step == "wifi.address" and not remembered:
            self._converse(wifi.dhcp_s * spread)
        elif step == "wifi.stop":
            radio.send(self.now_s, MANAGEMENT_FRAME_BYTES)
            self.now_s = radio.off_s = radio.sent_until_s + wifi.stop_s * spread
        else:
            self._compute(self._profile.software.step)

    def _converse(self, duration_s: float) -> None:
        """Keeps the receiver on, with a few frames sent along the way."""
        self._radio.listen(self.now_s, self.now_s + duration_s)
        for share in np.sort(self._rng.random(self._profile.wifi.frames_per_step)):
            self._radio.send(self.now_s + share * duration_s, MANAGEMENT_FRAME_BYTES)
        self.now_s += duration_s
