"""The Joulescope JS110, JS220 and JS320, through their maker's driver."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from coapjoule_analysis.errors import InputError
from coapjoule_rig.meters.averager import samples_per_interval
from coapjoule_rig.meters.joulescope_samples import RANGE_A, TICK_S, Piece, Recording
from coapjoule_rig.meters.meter import Description, Meter, MeterError
from coapjoule_rig.meters.settings import MeterSettings
from coapjoule_rig.meters.streaming import Inbox, streaming_meter

_PACKAGE = "pyjoulescope_driver"
_FAILURES = (RuntimeError, TimeoutError)
_OPEN_S = 5.0
_OVER_VOLTAGE_S = 0.001
"""In one message. Noise and ringing are shorter."""

Values = dict[str, str | int]


class _Model(NamedTuple):
    open_mode: str
    switch: str
    """The topic that is "auto" to pass current and "off" to cut it."""
    setup: Values
    markers: tuple[Values, ...]
    """What each general-purpose input needs."""
    hides_losses: bool


# Slower rates would delay current and voltage in a filter, and leave the marker early.
_JS220 = _Model(
    open_mode="defaults",
    switch="s/i/range/mode",
    setup={"h/fs": 1_000_000, "s/v/range/mode": "auto"},
    markers=tuple({"c/gpio/vref": 1} for _ in range(4)),  # the built-in 3.3 V
    hides_losses=False,
)
_MODELS = {
    "js110": _Model(
        open_mode="restore",  # Its defaults pass current.
        switch="s/i/range/select",
        setup={"h/fs": 2_000_000, "s/v/range/select": "15 V", "s/extio/voltage": 3300},
        # An input travels in the lowest bit of the current or of the voltage.
        markers=({"s/i/lsb_src": "gpi0"}, {"s/v/lsb_src": "gpi1"}),
        hides_losses=True,  # The maker's driver numbers its samples as they come.
    ),
    "js220": _JS220,
    "js320": _JS220,
}


@dataclass
class _Memory:
    """What outlasts a connection."""

    path: str | None = None
    over_voltage: str | None = None


def connect(settings: MeterSettings) -> AbstractContextManager[Meter]:
    ticks = samples_per_interval(settings.interval_s, TICK_S, "a Joulescope")
    try:
        package = import_module(_PACKAGE)
    except ImportError as error:
        raise InputError(
            f"a Joulescope needs its maker's driver ({error}); install it with "
            "`pip install '.[joulescope]'` in coapjoule's folder"
        ) from error
    memory = _Memory()
    return streaming_meter(lambda: _Connection(package, settings, ticks, memory))


def find_joulescopes() -> list[tuple[str, str]]:
    """Each one's serial number and model. Without the maker's driver there are none."""
    with suppress(ImportError, *_FAILURES), import_module(_PACKAGE).Driver() as driver:
        return [(_number(path), _model(path).upper()) for path in _known(driver.device_paths())]
    return []


def _model(path: str) -> str:
    """A path is like u/js220/000415."""
    return path.split("/")[1]


def _number(path: str) -> str:
    return path.split("/")[2]


def _known(paths: list[str]) -> list[str]:
    return [path for path in paths if _model(path) in _MODELS]


def _choose(paths: list[str], resource: str | None) -> str:
    fitting = [path for path in _known(paths) if resource in (None, path, _number(path))]
    if len(fitting) > 1:
        raise InputError(
            f"there are several Joulescopes; set meter.resource to one of {', '.join(fitting)}"
        )
    if not fitting:
        wanted = f"Joulescope {resource}" if resource else "Joulescope"
        others = f", only {', '.join(paths)}" if paths else ""
        raise MeterError(f"found no {wanted}{others}; check its USB cable and meter.resource")
    return fitting[0]


class _Connection:
    range_a = RANGE_A

    def __init__(self, package: Any, settings: MeterSettings, ticks: int, memory: _Memory) -> None:
        self.inbox: Inbox[Piece] = Inbox("the Joulescope")
        self.interval_s = ticks * TICK_S
        self._settings = settings
        self._ticks = ticks
        self._memory = memory
        self._opened = self._closed = False
        marker = settings.marker_channel
        self._signals = ["s/i", "s/v"] + ([] if marker is None else [f"s/gpi/{marker}"])
        # A new one each time: it would not resend a value that it believes the device to have.
        with self._calling():
            self._driver = package.Driver()
        try:
            with self._calling():
                paths = self._driver.device_paths()
                self._path = memory.path = _choose(paths, memory.path or settings.resource)
                self._model = _MODELS[_model(self._path)]
                self.hides_losses = self._model.hides_losses
                self._set_up()
                self.description = self._describe(package.__version__)
            self.inbox.await_next()
        except BaseException:
            self.close()
            raise

    def switch(self, on: bool) -> None:
        if on and self._memory.over_voltage:
            raise self.inbox.fail(self._memory.over_voltage)
        with self._calling():
            self._publish({self._model.switch: "auto" if on else "off"})
        if on:
            self.inbox.await_next()

    def record(self) -> Recording:
        return Recording(self._settings, self._ticks, self.inbox)

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self._opened:
            with suppress(*_FAILURES):
                self._publish({self._model.switch: "off"})
                self._publish({f"{signal}/ctrl": 0 for signal in self._signals})
            with suppress(*_FAILURES):
                self._driver.close(self._path)
        self._driver.finalize()

    def _set_up(self) -> None:
        model, marker = self._model, self._settings.marker_channel
        if marker is not None and marker >= len(model.markers):
            raise InputError(
                f"marker_channel is {marker}, but a {_model(self._path).upper()} has inputs 0 to "
                f"{len(model.markers) - 1}"
            )
        self._driver.open(self._path, mode=model.open_mode, timeout=_OPEN_S)
        self._opened = True
        self._publish({model.switch: "off"} | model.setup)
        if marker is not None:
            self._publish(model.markers[marker])
        for signal in self._signals:
            self._driver.subscribe(f"{self._path}/{signal}/!data", "pub", self._receive)
        # The voltage goes first, so that the first message to arrive has been checked.
        self._publish({"s/v/ctrl": 1})
        self.inbox.await_next()
        self._publish({f"{signal}/ctrl": 1 for signal in self._signals})

    def _describe(self, driver_version: str) -> Description:
        firmware = ""
        if _model(self._path) != "js110":
            version = self._driver.query(f"{self._path}/c/fw/version")
            firmware = f"{version >> 24}.{version >> 16 & 0xFF}.{version & 0xFFFF}"
        return {
            "identity": f"Jetperch,{_model(self._path).upper()},{_number(self._path)},{firmware}",
            "driver_version": driver_version,
            "mode": "ampere",
            "voltage_source": "logged" if self._settings.log_voltage else "declared",
            "sample_rate_hz": self._model.setup["h/fs"],
            "interval_s": self.interval_s,
            "range_a": RANGE_A,
            "marker_channel": self._settings.marker_channel,
            "protection": f"no current limit; software cuts above {self._settings.max_voltage:g} V",
        }

    def _publish(self, values: Values) -> None:
        for topic, value in values.items():
            self._driver.publish(f"{self._path}/{topic}", value)

    @contextmanager
    def _calling(self) -> Iterator[None]:
        try:
            yield
        except _FAILURES as error:
            raise self.inbox.fail(
                f"failed ({error}); check its USB cable, and close other programs that use it"
            ) from error

    def _receive(self, topic: str, message: dict[str, Any]) -> None:
        """Runs on the maker's thread, which must not be kept waiting."""
        signal = topic.removeprefix(f"{self._path}/s/").split("/")[0]
        if signal == "v":
            self._guard(message)
        self.inbox.put((signal, message))

    def _guard(self, message: dict[str, Any]) -> None:
        limit_v = self._settings.max_voltage
        over_v = message["data"][np.abs(message["data"]) > limit_v]
        if len(over_v) * message["decimate_factor"] / message["sample_rate"] < _OVER_VOLTAGE_S:
            return
        self._memory.over_voltage = self._memory.over_voltage or (
            f"measured {np.median(over_v):.2f} V, beyond max_voltage {limit_v:g} V, and keeps the "
            "board off; correct the supply and start again"
        )
        self.inbox.fail(self._memory.over_voltage)
        # Waiting for the answer would block the very thread that delivers it.
        self._driver.publish(f"{self._path}/{self._model.switch}", "off", timeout=0)
