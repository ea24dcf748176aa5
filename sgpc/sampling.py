"""Quick estimates from a few of a cloud's rows."""

import numpy as np

GOLDEN_RATIO = 40503  # Its fraction, in 16 bits. Multiples of it spread evenly and do not repeat.


def spread_rows(count: int, wanted: int) -> np.ndarray:
    """All rows, or `wanted` of them in order at uneven steps, which cannot fall in with a sensor's rings."""
    if count <= wanted:
        return np.arange(count)
    steps = np.arange(wanted)
    jitter = steps * GOLDEN_RATIO % 2**16 / 2**16
    return ((steps + jitter) * (count / max(wanted, 1))).astype(np.int64)


def median(values: np.ndarray) -> float:
    """The upper of the two middle values, or 0 for none. Far quicker than NumPy's on a few thousand."""
    return float(np.sort(values)[len(values) // 2]) if len(values) else 0.0
