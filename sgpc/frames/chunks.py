"""A chunk's summary, which lets a selection skip it."""

from typing import NamedTuple

import numpy as np

from sgpc import _core


class Summary(NamedTuple):
    count: int  # type: ignore[assignment]
    is_last: bool  # Of its frame, which is whole once this chunk is written.
    bounds: np.ndarray | None = None  # (2, 3), around the valid decoded points.
    classes: frozenset[int] | None = None

    @classmethod
    def of(cls, count: int, is_last: bool, bounds: list[float] | None, classes: list[int]) -> "Summary":
        """From the core's form."""
        return cls(count, is_last, None if bounds is None else np.reshape(bounds, (2, 3)), frozenset(classes) or None)

    def __bytes__(self) -> bytes:
        bounds = None if self.bounds is None else self.bounds.ravel().tolist()
        return _core.write_summary(self.count, self.is_last, bounds, sorted(self.classes or ()))


def read_summary(data: bytes) -> Summary:
    return Summary.of(*_core.read_summary(data))
