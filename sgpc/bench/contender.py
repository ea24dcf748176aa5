"""What the benchmark needs of a codec."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sgpc.cloud import PointCloud


class UnsuitedError(ValueError):
    """A codec cannot code this cloud at this setting."""


class Coder(NamedTuple):
    """A codec that is ready for one cloud. Only `encode` and `decode` are timed."""

    encode: Callable[[], bytes]
    decode: Callable[[bytes], Any]
    points: Callable[[Any], np.ndarray]  # From what `decode` returns.


class Contender(NamedTuple):
    codec: str
    setting: str
    prepare: Callable[[PointCloud, int], Coder]  # Takes the cloud and the number of threads.
