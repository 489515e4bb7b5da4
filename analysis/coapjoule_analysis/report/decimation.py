"""Packs one run's phases and trace into a given number of bytes, and keeps every peak.

A run is a row of stretches. Each is cut into bins, and a bin keeps its least and its greatest
sample, rounded outwards to one of 256 levels. `page/viewer-data.js` reads the same layout.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coapjoule_analysis.marks import family, is_protocols
from coapjoule_analysis.trace import Samples

CUT = "(the bench's sync burst, cut out)"
SEVERAL = "(several phases)"
RECORD = np.dtype([("end", "<f4"), ("energy_j", "<f4"), ("name", "<u2"), ("bins", "<u2")])
BIN_BYTES = 2
LEVELS = 255
HANDSHAKE_STRETCHES = 80
LAST_STRETCHES = 3
"""When stretches must be merged, a run's last few stay apart, like its first."""
PROTOCOL_WEIGHT = 6
"""How many more bins the protocol's phases get than boot and Wi-Fi of the same length."""


class Stretch(NamedTuple):
    name: str
    start: float
    end: float
    """Both in samples."""
    energy_j: float = np.nan
    merged: int = 1


class Packed(NamedTuple):
    start: float
    records: NDArray[np.void]
    low_a: float
    high_a: float
    levels: bytes
    """The least and the greatest level of each bin in turn."""


def pack(
    stretches: Sequence[Stretch], current_a: Samples | None, budget: int, names: dict[str, int]
) -> Packed:
    """`names` numbers the phases, and gains those that it lacks."""
    room = budget // RECORD.itemsize
    # Most of the bytes are for the current, unless that would merge a handshake's messages.
    most = max(room // 4, min(room * 2 // 3, HANDSHAKE_STRETCHES))
    kept = _with_cuts(_merged(stretches, room - 1 if current_a is None else most))
    records = np.zeros(len(kept), RECORD)
    records["end"] = [stretch.end for stretch in kept]
    records["energy_j"] = [stretch.energy_j for stretch in kept]
    records["name"] = [names.setdefault(stretch.name, len(names)) for stretch in kept]
    start = float(np.float32(kept[0].start))
    if current_a is None:
        return Packed(start, records, 0, 0, b"")

    # From the rounded edges, so that the page finds the same samples.
    edges = np.concatenate(([start], records["end"]))
    first = np.floor(edges[:-1]).astype(int)
    samples = np.maximum(np.ceil(edges[1:]).astype(int) - first, 1)
    bins = _share_bins(kept, samples, (budget - records.nbytes) // BIN_BYTES)
    records["bins"] = bins
    owner = np.repeat(np.arange(len(kept)), bins)
    place = np.arange(len(owner)) - (np.cumsum(bins) - bins)[owner]
    bounds = np.column_stack(
        [first[owner] + (place + side) * samples[owner] // bins[owner] for side in (0, 1)]
    )
    # Every other reduction is of what lies between two bins. The last sample is there for those.
    padded = np.append(current_a, current_a[-1])
    indices = np.minimum(bounds, len(current_a)).ravel()
    low_a = np.minimum.reduceat(padded, indices)[::2]
    high_a = np.maximum.reduceat(padded, indices)[::2]
    floor_a, peak_a = float(low_a.min()), float(high_a.max())
    step_a = (peak_a - floor_a) / LEVELS or 1.0
    levels = np.column_stack(
        [np.floor((low_a - floor_a) / step_a), np.ceil((high_a - floor_a) / step_a)]
    )
    return Packed(start, records, floor_a, peak_a, levels.clip(0, LEVELS).astype("u1").tobytes())


def _merged(stretches: Sequence[Stretch], most: int) -> Sequence[Stretch]:
    """A run of hundreds of requests keeps its first ones, and shows the rest as one stretch."""
    most = max(most, LAST_STRETCHES + 2)
    if len(stretches) <= most:
        return stretches
    head = most - LAST_STRETCHES - 1
    middle = stretches[head:-LAST_STRETCHES]
    families = {family(stretch.name) for stretch in middle}
    name = f"{families.pop()}.*" if len(families) == 1 else SEVERAL
    energy_j = sum(stretch.energy_j for stretch in middle)
    one = Stretch(name, middle[0].start, middle[-1].end, energy_j, len(middle))
    return [*stretches[:head], one, *stretches[-LAST_STRETCHES:]]


def _with_cuts(stretches: Sequence[Stretch]) -> list[Stretch]:
    whole = [stretches[0]]
    for stretch in stretches[1:]:
        if stretch.start - whole[-1].end > 0.5:
            whole.append(Stretch(CUT, whole[-1].end, stretch.start))
        whole.append(stretch)
    return whole


def _share_bins(
    stretches: Sequence[Stretch], samples: NDArray[np.int_], total: int
) -> NDArray[np.int_]:
    """By the root of each stretch's length, so that one short message still has a shape."""
    shown = np.array([stretch.name != CUT for stretch in stretches])
    favour = [s.merged**0.5 * (PROTOCOL_WEIGHT if is_protocols(s.name) else 1) for s in stretches]
    weights = np.sqrt(samples) * favour
    bins = shown.astype(int)
    most = np.minimum(samples, np.iinfo(RECORD["bins"]).max) * shown
    # What a stretch has too few samples to use goes to the others in the next round.
    for _ in range(4):
        wanting = weights * (bins < most)
        if wanting.any():
            extra = max(total - bins.sum(), 0) * wanting / wanting.sum()
            bins = np.minimum(bins + extra.astype(int), most)
    return bins
