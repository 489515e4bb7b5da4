"""Numbers as a reader wants them: in a unit of their size, and with no digit that is noise."""

import math
from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from coapjoule_analysis.battery import DAY_S, YEAR_S
from coapjoule_analysis.statistics import Estimate

MINUS = "\N{MINUS SIGN}"
MISSING = "\N{EN DASH}"
MOST_DIGITS = 5
DIGITS_WITHOUT_INTERVAL = 3

_EXACT = 1e-9
"""An interval below this share of its mean comes from arithmetic alone."""
_SMALL = {"n": 1e-9, "\N{MICRO SIGN}": 1e-6, "m": 1e-3, "": 1.0}
_LADDERS = {
    **{unit: {prefix + unit: size for prefix, size in _SMALL.items()} for unit in "JsAC"},
    "bit/s": {"bit/s": 1.0, "kbit/s": 1e3, "Mbit/s": 1e6},
    "%": {"%": 0.01},
    "life": {"hours": 3600.0, "days": DAY_S, "years": YEAR_S},
}
"""Each unit's multiples, smallest first. A share is given from 0 to 1, and a life in seconds."""


class Scale(NamedTuple):
    symbol: str
    size: float

    def heading(self, text: str) -> str:
        return f"{text} ({self.symbol})" if self.symbol else text


def scale_for(values: Iterable[float], unit: str) -> Scale:
    """The largest multiple of the unit in which the middle value is 1 or more, or the next
    if the greatest would have five digits."""
    ladder = _LADDERS.get(unit, {unit: 1.0})
    sizes = [abs(value) for value in values if math.isfinite(value) and value] or [1.0]
    typical = max(median(sizes), min(max(sizes) / 10, median(sizes) * 100))
    steps = [Scale(*step) for step in ladder.items()]
    return next((step for step in reversed(steps) if typical >= step.size * 0.9995), steps[0])


def digits(
    estimate: Estimate,
    scale: Scale,
    significant: int = DIGITS_WITHOUT_INTERVAL,
    most: int = MOST_DIGITS,
) -> tuple[str, str]:
    """The mean and the interval, which is empty where there is none or all runs agree.

    Digits stop at the first one of the interval's shorter arm, or the second after a 1 or a 2.
    """
    mean, low, high = (value / scale.size for value in estimate)
    if not math.isfinite(mean):
        return MISSING, ""
    arms = [arm for arm in (mean - low, high - mean) if abs(mean) * _EXACT < arm < math.inf]
    if not arms:
        return _plain(mean, significant, exact=scale.size == 1 and mean == round(mean)), ""
    places = _places(min(arms))
    if mean:
        places = min(places, max(most - 1 - _magnitude(mean), 0))

    def bound(value: float) -> str:
        if math.isinf(value):
            return "\N{INFINITY}"
        # The far end of a lopsided interval is known less well than the mean.
        far = abs(value - mean)
        return _fixed(value, min(places, _places(far) + 1) if far else places)

    # Commas between thousands would be lost among the interval's own.
    return _fixed(mean, places), f"[{bound(low)}, {bound(high)}]"


def brief(estimate: Estimate, scale: Scale) -> str:
    """The mean alone, for where many stand side by side."""
    return digits(estimate, scale, most=DIGITS_WITHOUT_INTERVAL)[0]


def say(value: Estimate | float, unit: str, significant: int = DIGITS_WITHOUT_INTERVAL) -> str:
    """For a sentence, as in `37.8 mJ`. An interval only decides the digits."""
    estimate = value if isinstance(value, Estimate) else Estimate(float(value))
    scale = scale_for([estimate.value], unit)
    mean, _ = digits(estimate, scale, significant)
    if not isinstance(value, Estimate) and "." in mean:
        mean = mean.rstrip("0").rstrip(".")
    return f"{mean}\N{NO-BREAK SPACE}{scale.symbol}".strip()


def say_period(seconds: float) -> str:
    """For the time between two reports, which people count in minutes and hours."""
    for symbol, size in (("d", DAY_S), ("h", 3600), ("min", 60)):
        if seconds >= size:
            return say(seconds / size, symbol)
    return say(seconds, "s")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _plain(value: float, significant: int, exact: bool) -> str:
    if exact or not value:
        return _fixed(value, 0, ",")
    rounded = float(f"{value:.{significant}g}")
    return _fixed(rounded, significant - 1 - _magnitude(rounded), ",")


def _magnitude(value: float) -> int:
    return math.floor(math.log10(abs(value)))


def _places(uncertainty: float) -> int:
    return -_magnitude(uncertainty / 3)


def _fixed(value: float, places: int, thousands: str = "") -> str:
    # Adding zero takes the sign off a negative zero.
    return f"{round(value, places) + 0.0:{thousands}.{max(places, 0)}f}".replace("-", MINUS)
