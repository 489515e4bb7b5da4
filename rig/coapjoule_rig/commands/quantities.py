"""Options that carry their unit, such as 60s or 2000mAh, in SI units."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple

from coapjoule_analysis.errors import InputError

_NUMBER_AND_UNIT = re.compile(r"\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?)\s*(\S*)\s*")
_MICRO = str.maketrans("\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}", "uu")


class Kind(NamedTuple):
    units: Mapping[str, float]
    example: str

    def parse(self, option: str, text: str) -> float:
        factors = {unit.lower(): factor for unit, factor in self.units.items()}
        if match := _NUMBER_AND_UNIT.fullmatch(text.lower().translate(_MICRO)):
            number, unit = float(match[1]), match[2]
            if number == 0 and not unit:
                return 0.0
            if unit in factors and math.isfinite(number * factors[unit]):
                return number * factors[unit]
        units = ", ".join(filter(None, self.units))
        raise InputError(f"{option} takes a value such as {self.example} ({units}), not {text!r}")

    def optional(self, option: str, text: str | None) -> float | None:
        return None if text is None else self.parse(option, text)


TIME = Kind({"": 1, "ms": 1e-3, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86_400}, "60s")
CAPACITY = Kind({"mAh": 3.6, "Ah": 3600, "mWh": 3.6, "Wh": 3600}, "2000mAh")
CURRENT = Kind({"nA": 1e-9, "uA": 1e-6, "mA": 1e-3, "A": 1}, "10uA")
SHARE = Kind({"%": 0.01}, "5%")
SIZE = Kind({"": 1, "B": 1, "kB": 1000, "KiB": 1024}, "32kB")
