"""Other codecs, each set up at its best."""

import time

import numpy as np

from sgpc.extras import require

DRACO_LEVEL = 7


def draco_round_trip(points: np.ndarray, repeats: int = 3) -> float:
    """Seconds for DracoPy to encode and decode `points` at 13 bits and level 7: the best of `repeats`."""
    draco = require("DracoPy", "bench")
    points = np.ascontiguousarray(points, np.float32)
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        draco.decode(draco.encode(points, quantization_bits=13, compression_level=DRACO_LEVEL))
        times.append(time.perf_counter() - start)
    return min(times)
