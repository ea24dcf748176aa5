"""Whether numbers survive another type, and a hash of them."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import DTypeLike

from sgpc.errors import FormatError

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # Odd, with its bits well spread.


def cast_exactly(values: np.ndarray, dtype: DTypeLike) -> np.ndarray | None:
    """`values` as `dtype`, or None if that changes any of them."""
    if values.dtype == dtype:
        return values
    with np.errstate(invalid="ignore", over="ignore"):
        cast = values.astype(dtype)
        back = cast.astype(values.dtype)
        # The first test misses a wrap between signed and unsigned, the second a rounding above 2**53.
        same = ((back == values) & (cast == values)) | ((back != back) & (values != values))
    return cast if same.all() else None


def as_declared(name: str, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Floats are rounded, but integers must fit."""
    with np.errstate(all="ignore"):
        typed = values.astype(dtype) if dtype.kind == "f" else cast_exactly(values, dtype)
    if typed is None:
        raise FormatError(f"field {name} is declared as {dtype.name}, but has values that do not fit it")
    return typed


def smallest_integer_type(low: int, high: int) -> np.dtype:
    types = [np.iinfo(code) for code in ("u1", "i1", "u2", "i2", "u4", "i4", "i8")]
    return next((limits.dtype for limits in types if limits.min <= low and high <= limits.max), np.dtype("u8"))


def whole_range(values: np.ndarray) -> tuple[int, int] | None:
    """The least and greatest of `values` and zero, or None unless all are whole numbers."""
    whole = cast_exactly(values, np.int64) if values.dtype.kind == "f" else values
    return None if whole is None else (int(whole.min(initial=0)), int(whole.max(initial=0)))


def joined_range(ranges: list[tuple[int, int] | None]) -> tuple[int, int] | None:
    whole = [limits for limits in ranges if limits]
    return (min(low for low, _ in whole), max(high for _, high in whole)) if len(whole) == len(ranges) else None


def row_hashes(fields: Iterable[np.ndarray], count: int) -> np.ndarray:
    """(count,) uint64, of the bits of each row. Files store sums of these, so they must never change."""
    hashes = np.zeros(count, np.uint64)
    for values in fields:
        for bits in np.atleast_2d(values.view(f"u{values.itemsize}").T):
            hashes ^= bits
            for _ in range(2):
                hashes = (hashes ^ (hashes >> np.uint64(32))) * MULTIPLIER
    return hashes
