"""A board profile: how long things take on a board, and what it draws meanwhile."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import Field, model_validator

from coapjoule_analysis.errors import InvalidRunError
from coapjoule_analysis.files import write_whole
from coapjoule_rig.settings import Settings
from coapjoule_rig.toml_files import read_toml, validate

DEFAULT = Path(__file__).parent / "nina-w102.toml"

Amperes = Annotated[float, Field(gt=0, le=3)]
Seconds = Annotated[float, Field(gt=0, le=60)]
Instructions = Annotated[float, Field(ge=0, le=1e10)]
Spread = Annotated[float, Field(ge=0, le=1)]
"""The standard deviation of a duration's logarithm."""
ByFrequency = Annotated[dict[Literal["80", "160", "240"], Amperes], Field(min_length=3)]


class Sourced(Settings):
    source: str = Field(min_length=1)


class Supply(Sourced):
    sleep_a: Amperes
    receive_a: Amperes
    transmit_a: Amperes


class Cpu(Sourced):
    idle_a: ByFrequency
    busy_a: ByFrequency
    cycles_per_instruction: float = Field(gt=0, le=100)

    def currents(self, mhz: int) -> tuple[float, float]:
        """Idle and busy."""
        key = next(key for key in self.idle_a if int(key) == mhz)
        return self.idle_a[key], self.busy_a[key]


class Boot(Sourced):
    duration_s: Seconds
    current_a: Amperes
    spread: Spread


class Wifi(Sourced):
    start_s: Seconds
    scan_s: Seconds
    associate_s: Seconds
    dhcp_s: Seconds
    stop_s: Seconds
    frames_per_step: int = Field(ge=0, le=1000)
    spread: Spread


class Radio(Sourced):
    hold_s: Seconds
    beacon_interval_s: float = Field(ge=0.01, le=10)
    beacon_s: Seconds
    dtim_period: int = Field(ge=1, le=255)
    listen_interval: int = Field(ge=1, le=255)
    access_s: Seconds
    frame_s: Seconds
    byte_s: float = Field(gt=0, le=0.001)
    header_bytes: int = Field(ge=0, le=1000)
    round_trip_s: Seconds
    spread: Spread


class Memory(Sourced):
    heap_bytes: int = Field(gt=0)


class Software(Sourced):
    step: float = Field(ge=1000, le=1e10)
    packet: Instructions
    byte: Instructions
    handshake_byte: Instructions


class Operation(Sourced):
    by_size: dict[str, Instructions] | None = None
    fixed: Instructions = 0
    per_unit: Instructions = 0

    @model_validator(mode="after")
    def _priced_once(self) -> Self:
        if (self.by_size is None) == (self.fixed == self.per_unit == 0):
            raise ValueError("an operation needs either by_size, or fixed and per_unit")
        return self


class Profile(Settings):
    name: str
    supply: Supply
    cpu: Cpu
    boot: Boot
    wifi: Wifi
    radio: Radio
    memory: Memory
    software: Software
    operations: dict[str, Operation]

    def instructions(self, operation: str, size: int) -> float:
        """An operation with no price is an error, since it would otherwise be free."""
        cost = self.operations.get(operation)
        if cost is None or (cost.by_size is not None and str(size) not in cost.by_size):
            raise InvalidRunError(f"the board profile has no cost for {operation} of size {size}")
        return cost.by_size[str(size)] if cost.by_size else cost.fixed + cost.per_unit * size


def load_profile(path: Path = DEFAULT) -> Profile:
    return validate(Profile, read_toml(path), path)


def save_profile(path: Path, profile: Profile) -> None:
    write_whole(path, tomli_w.dumps(_rounded(profile.model_dump(exclude_none=True))).encode())


def _rounded(content: Any) -> Any:
    if isinstance(content, dict):
        return {key: _rounded(value) for key, value in content.items()}
    return float(f"{content:.5g}") if isinstance(content, float) else content
