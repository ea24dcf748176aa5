"""Whether a raw `.bin` file, which has no header, has the layout that its name suggests."""

import numpy as np

from sgpc.io.places import Place, read_array
from sgpc.sampling import median

PIECES, PIECE_ROWS = 8, 480  # The sample. Each number of PERIODS divides a piece.
SMALLEST, LARGEST = 1e-20, 1e12  # Other number types, read as float32, are mostly outside these.
ABSURD_SHARE = 0.01  # Of the numbers that are not zero, so many may be outside.
FEWEST_ROWS = 16  # Fewer tell nothing of their width.
LAGS = range(3, 12)  # Widths of a row that are tried, in numbers.
# Another lag rules out the layout if its mean change is below this share of the change from row to row.
OTHER_WIDTH = 0.7
SEVERAL_ROWS = 0.05  # For a multiple of the width, since interleaved lasers make two rows back a little closer.
PERIODS = (2, 3, 4, 5)  # Rows of the usual layout that one wider record may be taken for.
FEWEST_SHOTS = 100  # In each of two sets of rows whose distributions are compared.
UNLIKE = 0.3  # The greatest gap between two columns' cumulative distributions, above which they are different things.
SAME_FIRING = np.radians(20)  # Azimuths of neighbouring shots differ by less.


def is_plausible(place: Place, width: int) -> bool:
    """Whether the file reads as rows of `width` float32 with an intensity in the fourth, and in no other way."""
    count = place.stat().st_size // (4 * width)
    step = max(count // PIECES // PIECE_ROWS, 1) * PIECE_ROWS
    with place.open("rb", 0) as file:
        starts = range(0, max(count, 1), step)[: 2 * PIECES]
        pieces = [read_array(file, 4 * width * at, "<f4", width * min(PIECE_ROWS, count - at)) for at in starts]
    values = np.concatenate(pieces)
    values = np.where(np.isfinite(values), values, np.float32(0)).astype(np.float64)
    sizes = np.abs(values[values != 0])
    is_absurd = (sizes < SMALLEST) | (sizes > LARGEST)
    if (values[3::width] < 0).any() or is_absurd.sum() > ABSURD_SHARE * len(sizes):
        return False
    if len(values) < FEWEST_ROWS * width:
        return True
    # A number is most like the one that is a row before it.
    change = {lag: np.abs(values[lag:] - values[:-lag]).mean() for lag in LAGS}
    if any(change[lag] < change[width] * (OTHER_WIDTH if lag % width else SEVERAL_ROWS) for lag in LAGS):
        return False
    return not _is_part_of_wider_rows(values.reshape(-1, width))


def _is_part_of_wider_rows(rows: np.ndarray) -> bool:
    """Every second row, say, is unlike the others. Interleaved lasers are too, but they point the same way."""
    is_shot = np.count_nonzero(rows[:, :3], axis=1) > 0
    turns = np.diff(np.arctan2(rows[:, 1], rows[:, 0]))[is_shot[1:] & is_shot[:-1]]
    if not len(turns) or median(np.cos(turns)) > np.cos(SAME_FIRING):
        return False
    for period in PERIODS:
        is_first = np.arange(len(rows)) % period == 0
        first, others = rows[is_first & is_shot], rows[~is_first & is_shot]
        if min(len(first), len(others)) >= FEWEST_SHOTS and max(map(_distribution_gap, first.T, others.T)) > UNLIKE:
            return True
    return False


def _distribution_gap(first: np.ndarray, second: np.ndarray) -> float:
    """Kolmogorov and Smirnov's statistic."""
    both = np.concatenate([first, second])
    below = [np.searchsorted(np.sort(values), both, "right") / len(values) for values in (first, second)]
    return float(np.abs(below[0] - below[1]).max())
