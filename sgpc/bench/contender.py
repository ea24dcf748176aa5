"""What the benchmark needs of a codec."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sgpc.cloud import PointCloud


class Coder(NamedTuple):
    """A codec that is ready for one cloud. Only `encode` and `decode` are timed."""

    encode: Callable[[], bytes]
    decode: Callable[[bytes], Any]
    points: Callable[[Any], np.ndarray]  # From what `decode` returns.


class Contender(NamedTuple):
    codec: str
    setting: str
    # Takes the cloud and the number of threads. Raises ValueError for a cloud that the setting does not suit.
    prepare: Callable[[PointCloud, int], Coder]
