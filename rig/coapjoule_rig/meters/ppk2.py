"""Nordic's Power Profiler Kit II, spoken to through its USB serial port."""

import re
import threading
import time
from contextlib import AbstractContextManager, suppress

import numpy as np
import serial
from serial.tools import list_ports

from coapjoule_analysis.errors import InputError
from coapjoule_analysis.trace import Trace, VoltageSource
from coapjoule_rig.meters.averager import Averager, samples_per_interval
from coapjoule_rig.meters.meter import Capture, Description, Meter, MeterError
from coapjoule_rig.meters.ppk2_ports import find_ppk2s, is_ppk2
from coapjoule_rig.meters.ppk2_samples import RANGE_A, SAMPLE_S, Calibration, Converter, Framer
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.meters.streaming import Inbox, streaming_meter

ANSWER_S = 1.0
COMMAND_S = 0.02
"""Commands have no framing and no acknowledgement, so each gets a USB packet of its own."""

_START, _STOP, _OUTPUT, _VOLTAGE, _MODE, _METADATA = 0x06, 0x07, 0x0C, 0x0D, 0x11, 0x19
_MODES = {"ampere": 1, "source": 2}
_VOLTAGE_SOURCES: dict[str, VoltageSource] = {"ampere": "declared", "source": "set_point"}
_LOWEST_V, _HIGHEST_V = 0.8, 5.0
_ATTEMPTS = 3
_READ_BYTES = 4096
_READ_S = 0.02
_REPLY = re.compile(rb"(?:[A-Za-z]+\d?: [ -~]*\r?\n)+END")


def connect(settings: MeterSettings) -> AbstractContextManager[Meter]:
    if not _LOWEST_V <= settings.voltage <= _HIGHEST_V:
        raise InputError(
            f"a PPK2 works from {_LOWEST_V:g} to {_HIGHEST_V:g} V, and meter.voltage is "
            f"{settings.voltage:g} V"
        )
    group = samples_per_interval(settings.interval_s, SAMPLE_S, "a PPK2")
    # Its port may have another name after a reconnection. Its serial number stays.
    port, number = _locate(settings.resource)
    return streaming_meter(
        lambda: _Connection(_locate(number)[0] if number else port, number, settings, group)
    )


def _locate(resource: str | None) -> tuple[str, str | None]:
    """The port, and the serial number if the system lists it."""
    found = find_ppk2s()
    for port, number in found:
        if resource in (port, number) if resource else len(found) == 1:
            return port, number
    if resource is None and found:
        numbers = ", ".join(number or port for port, number in found)
        raise InputError(f"there are several PPK2s; set meter.resource to one of {numbers}")
    if resource is None or not re.search(r"[/\\]|^COM\d+$", resource, re.IGNORECASE):
        wanted = f"PPK2 {resource}" if resource else "PPK2"
        raise MeterError(f"found no {wanted}; connect its DATA/POWER socket and switch it on")
    for listed in list_ports.comports():
        if listed.device == resource and not is_ppk2(listed):
            raise InputError(f"meter.resource {resource} is no PPK2 but {listed.description}")
    return resource, None


class _Connection:
    range_a = RANGE_A
    hides_losses = True  # The counter is blind to multiples of 64.

    def __init__(self, port: str, number: str | None, settings: MeterSettings, group: int) -> None:
        self.inbox: Inbox[bytes] = Inbox(f"the PPK2 on {port}")
        self.interval_s = group * SAMPLE_S
        self._settings = settings
        self._group = group
        self._millivolts = round(settings.voltage * 1000)
        self._closing = threading.Event()
        self._reader = threading.Thread(target=self._read, name="ppk2", daemon=True)
        try:
            self._port = serial.serial_for_url(
                port, 115_200, timeout=_READ_S, write_timeout=ANSWER_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise self.inbox.fail(f"does not open; close programs that use it ({error})") from error
        try:
            if hasattr(self._port, "set_buffer_size"):  # Windows, whose default holds 10 ms
                self._port.set_buffer_size(rx_size=1 << 20)
            metadata = self._set_up()
            self._calibration = self._calibrate(metadata)
            self.description = self._describe(metadata, number)
            self._send(_START)
            self._reader.start()
            self.inbox.await_next()
        except BaseException:
            self.close()
            raise

    def switch(self, on: bool) -> None:
        self._send(_OUTPUT, on)
        self.inbox.await_next()  # The only sign that it is there to obey.

    def record(self) -> "_Recording":
        return _Recording(self._settings, self._calibration, self._group, self._millivolts / 1000)

    def close(self) -> None:
        if self._closing.is_set():
            return
        self._closing.set()
        with suppress(MeterError):
            self._send(_OUTPUT, False)
            self._send(_STOP)
        if self._reader.is_alive():
            self._reader.join()
        self._port.close()

    def _set_up(self) -> dict[str, str]:
        """The device keeps the last user's voltage, so it must confirm ours before any power."""
        self._send(_OUTPUT, False)
        self._send(_STOP)
        mode, metadata = _MODES[self._settings.mode], None
        for _ in range(_ATTEMPTS):
            self._send(_VOLTAGE, *self._millivolts.to_bytes(2, "big"))
            self._send(_MODE, mode)
            self._send(_OUTPUT, False)  # in case a change of mode switches it
            metadata = self._metadata()
            if (metadata.get("VDD"), metadata.get("MODE")) == (str(self._millivolts), str(mode)):
                return metadata
        if not metadata:
            raise self.inbox.fail("does not answer; check meter.resource, or switch it off and on")
        raise self.inbox.fail(
            f"reports {metadata.get('VDD')} mV in mode {metadata.get('MODE')} after being set to "
            f"{self._millivolts} mV in mode {mode}; switch it off and on, and try again"
        )

    def _metadata(self) -> dict[str, str]:
        """Samples that an earlier program left behind may come first."""
        self._send(_METADATA)
        received, deadline = b"", time.perf_counter() + ANSWER_S
        while time.perf_counter() < deadline:
            received = received[-_READ_BYTES:] + self._receive()
            if b"END" in received and (reply := _REPLY.search(received)):
                return dict(re.findall(r"(\w+): (\S*)", reply[0].decode().upper()))
        return {}

    def _calibrate(self, metadata: dict[str, str]) -> Calibration:
        try:
            return Calibration(metadata, self._millivolts / 1000)
        except ValueError as error:
            raise self.inbox.fail(
                f"has no usable calibration value {error}; update it in Nordic's Power Profiler"
            ) from error

    def _describe(self, metadata: dict[str, str], number: str | None) -> Description:
        coefficients = self._calibration.coefficients.items()
        return {
            "identity": f"Nordic Semiconductor,PPK2,{number or ''},{metadata.get('HW', '')}",
            "mode": self._settings.mode,
            "voltage_v": self._millivolts / 1000,
            "voltage_source": _VOLTAGE_SOURCES[self._settings.mode],
            "interval_s": self.interval_s,
            "range_a": RANGE_A,
            "marker_channel": self._settings.marker_channel,
            "protection": "none: no programmable current limit or over-voltage protection",
            **{f"calibration_{name.lower()}": str(values) for name, values in coefficients},
        }

    def _send(self, *command: int) -> None:
        try:
            self._port.write(bytes(command))
        except OSError as error:
            raise self._lost(error) from error
        time.sleep(COMMAND_S)

    def _receive(self) -> bytes:
        try:
            return self._port.read(_READ_BYTES)
        except OSError as error:
            raise self._lost(error) from error

    def _lost(self, error: OSError) -> MeterError:
        return self.inbox.fail(f"was disconnected; check its USB cable ({error})")

    def _read(self) -> None:
        """The system buffers only some milliseconds of the stream."""
        with suppress(MeterError):  # The inbox keeps it.
            while not self._closing.is_set():
                if data := self._receive():
                    self.inbox.put(data)


class _Recording:
    def __init__(
        self, settings: MeterSettings, calibration: Calibration, group: int, voltage_v: float
    ) -> None:
        self.loss: str | None = None
        self._settings = settings
        self._interval_s = group * SAMPLE_S
        self._voltage_v = voltage_v
        self._framer = Framer()
        self._converter = Converter(calibration)
        self._current, self._marker = Averager(group), Averager(group)
        self._received = 0

    @property
    def count(self) -> int:
        return self._current.count

    def feed(self, piece: bytes) -> float | None:
        before = self._received
        for missing, words in self._framer.feed(piece):
            if missing:
                at_s = self._received * SAMPLE_S
                self.loss = self.loss or f"the PPK2's counter breaks at {at_s:.3f} s"
            gap = np.full(missing, np.nan)
            self._current.add(np.append(gap, self._converter.amperes(words)))
            if (channel := self._settings.marker_channel) is not None:
                self._marker.add(np.append(gap, words >> 24 + channel & 1))
            self._received += missing + len(words)
        return self._received * SAMPLE_S if self._received > before else None

    def finish(self) -> Capture:
        trace = Trace(
            interval_s=self._interval_s,
            current_a=self._current.means(),
            voltage_v=self._voltage_v,
            voltage_source=_VOLTAGE_SOURCES[self._settings.mode],
            marker=None if self._settings.marker_channel is None else self._marker.means(),
        )
        return Capture(trace, None)
