"""Finding where a cut falls, and keeping what is above it, without sorting.

A cut is found by bisection on the logits' values. Each probe reads only the blocks whose maximum reaches
it, and once few tokens are in doubt the search goes on among those alone.
"""

from typing import NamedTuple

import numpy as np

from cuaderno.sampling.kernels.compiling import helper, reader
from cuaderno.sampling.kernels.masks import count_lanes, first_lane, lanes_of, without_first
from cuaderno.sampling.kernels.rows import Floats, Integers, Row, block_count, scan
from cuaderno.sampling.kernels.simd import LANES, filled, largest, load, smallest, store, total, where

# Below this share of a row, moving the chosen tokens together costs less than passing over the rest.
_FEW = 1 / 8
_FEW_IN_DOUBT = 1 / 16  # the same for a search, which would pass over the rest only a few times more
_SHORT = 8 * LANES  # a row this short is searched where it stands


class Selection(NamedTuple):
    entries: Integers  # a block, then the mask of its chosen lanes, and so on
    used: int  # how many of the entries count
    size: int


@reader
def round_up(row: Row, bound: float) -> float:
    """The least finite value of the logits' type that is at least `bound`."""
    kind = row.logits.dtype.type
    nearest = kind(bound)
    return float(nearest if nearest >= bound and nearest > -np.inf else np.nextafter(nearest, kind(np.inf)))


@reader
def tally(row: Row, weights: Floats, low: float) -> tuple[int, float]:
    """How many logits are at least `low`, and their weight. With no `weights`, each weighs 1."""
    count, mass = 0, 0.0
    for group in range(block_count(row.maxima)):
        for index in lanes_of(load(row.maxima, group, -np.inf) >= low, group):
            mask = load(row.logits, index, -np.inf) >= low
            count += count_lanes(mask)
            if len(weights):
                mass += total(where(mask, load(weights, index, 0.0), 0))
    return count, mass if len(weights) else float(count)


@reader
def extent(row: Row, low: float, high: float) -> tuple[float, float]:
    """The least and the greatest logit in [low, high)."""
    least, greatest = filled(row.logits, np.inf), filled(row.logits, -np.inf)
    for group in range(block_count(row.maxima)):
        for index in lanes_of(load(row.maxima, group, -np.inf) >= low, group):
            block = load(row.logits, index, -np.inf)
            least = where((block >= low) & (block < least), block, least)
            greatest = where((block < high) & (block > greatest), block, greatest)
    return smallest(least), largest(greatest)


@helper
def select(row: Row, weights: Floats, low: float, high: float, quota: float) -> Selection:
    """The logits in (low, high), and those equal to `low`, lowest column first, until they weigh `quota`."""
    logits, maxima = row.logits, row.maxima
    entries = np.empty(2 * len(maxima), np.int64)
    used = size = 0
    for group in range(block_count(maxima)):
        peaks = load(maxima, group, -np.inf)
        reaching = peaks >= low if quota > 0 else peaks > low
        for index in lanes_of(reaching, group):
            block = load(logits, index, -np.inf)
            mask = (block >= low) & (block < high)
            tied = block == low
            if quota < np.inf and tied:
                mass = total(where(tied, load(weights, index, 0.0), 0)) if len(weights) else count_lanes(tied)
                if mass <= quota:
                    quota -= mass
                else:
                    while tied and quota > 0:
                        quota -= weights[index * LANES + first_lane(tied)] if len(weights) else 1.0
                        tied = without_first(tied)
                    mask ^= tied
            entries[used], entries[used + 1] = index, mask
            used += 2 if mask else 0
            size += count_lanes(mask)
    return Selection(entries, used, size)


@helper
def gather(array: Floats, selection: Selection) -> tuple[Floats, Integers]:
    """The selected elements and their positions."""
    values, positions = np.empty(selection.size, array.dtype), np.empty(selection.size, np.int64)
    found = 0
    for slot in range(0, selection.used, 2):
        for position in lanes_of(selection.entries[slot + 1], selection.entries[slot]):
            values[found], positions[found] = array[position], position
            found += 1
    return values, positions


@reader
def _bisect(row: Row, weights: Floats, target: float, low: float, few: float) -> tuple[float, float, float, bool]:
    """Narrows [low, high) around the cut until it holds one value, or no more than `few` tokens.

    Returns both ends, the weight still wanted from between them, and whether one value is left.
    """
    high, greatest = np.inf, row.top
    reaching_low, reaching_high, mass_high = len(row.logits), 0, 0.0
    loose = low == -np.inf
    low = round_up(row, low)
    while True:
        if loose:
            low, greatest = extent(row, low, high)
        if low >= greatest or reaching_low - reaching_high <= few:
            return low, high, target - mass_high, low >= greatest
        # A high probe reads few blocks, so the search leans upward until one has fallen under the cut.
        lean = 0.7 if reaching_low == len(row.logits) else 0.5
        probe = float(row.logits.dtype.type(low * (1 - lean) + greatest * lean))
        probe = probe if low < probe < greatest else greatest
        count, mass = tally(row, weights, probe)
        # A probe that parts no tokens fell in a gap: close in on real values before the next one.
        loose = count in (reaching_low, reaching_high)
        if mass >= target:
            low, reaching_low = probe, count
        else:
            high, greatest, reaching_high, mass_high = probe, probe, count, mass
        loose |= reaching_low - reaching_high == 1


@helper
def find_cut(row: Row, weights: Floats, target: float, low: float) -> tuple[float, float]:
    """The logit at which the weight, summed from the top, reaches `target`; and the quota left for its ties.

    `low` is a logit known to be at or under the cut, or -inf.
    """
    while True:
        few = len(row.logits) * _FEW_IN_DOUBT if len(row.logits) > _SHORT else -1.0
        low, high, target, found = _bisect(row, weights, target, low, few)
        if found:
            return low, target
        doubtful = select(row, weights, low, high, np.inf)
        row = scan(gather(row.logits, doubtful)[0], row.columns, row.scale)
        weights = gather(weights, doubtful)[0] if len(weights) else weights
        low = -np.inf


@helper
def keep(row: Row, selection: Selection) -> Row:
    columns = row.columns
    if len(row.logits) <= _SHORT or selection.size <= len(row.logits) * _FEW:
        logits, columns = gather(row.logits, selection)
        for position in range(len(columns) if len(row.columns) else 0):
            columns[position] = row.columns[columns[position]]
    else:
        logits = np.empty(len(row.logits), row.logits.dtype)
        slot = 0
        for index in range(len(row.maxima)):
            chosen = slot < selection.used and selection.entries[slot] == index
            mask = selection.entries[slot + 1] if chosen else 0
            store(logits, index, where(mask, load(row.logits, index, -np.inf), -np.inf))
            slot += 2 if chosen else 0
    return scan(logits, columns, row.scale)


@helper
def select_prefix(row: Row, weights: Floats, target: float, low: float) -> Selection:
    """The shortest highest-first prefix that weighs `target`: one token at least, all at most."""
    cut, quota = find_cut(row, weights, target, low)
    return select(row, weights, cut, np.inf, quota if quota > 0 else 5e-324)


@helper
def keep_best(row: Row, count: float) -> Row:
    """The `count` highest logits."""
    ones, maxima = row.logits[:0], row.maxima
    low = -np.inf
    if len(row.logits) > _SHORT and count <= len(maxima):
        # The maxima of any `count` parts of the row are so many logits, so the cut is no lower than they.
        parts = np.empty(min(len(maxima), (int(1.5 * count) // LANES + 1) * LANES), maxima.dtype)
        for index in range(block_count(parts)):
            peaks = filled(maxima, -np.inf)
            for group in range(index, block_count(maxima), block_count(parts)):
                block = load(maxima, group, -np.inf)
                peaks = where(block > peaks, block, peaks)
            store(parts, index, peaks)
        leaders = scan(parts, row.columns, row.scale)
        cut = _bisect(leaders, ones, count, low, count / 16)[0]
        low = cut if tally(leaders, ones, cut)[0] >= count else low
        if low > -np.inf and low < row.top:
            contenders = select_from(row, low)
            row = keep(row, contenders) if contenders.size <= len(row.logits) * _FEW else row
    return keep(row, select_prefix(row, ones, count, low))


@helper
def select_from(row: Row, bound: float) -> Selection:
    """Every logit that is at least `bound`."""
    return select(row, row.logits[:0], round_up(row, bound), np.inf, np.inf)
