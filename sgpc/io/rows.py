"""A block of rows of text to columns of numbers, for PLY, PCD and CSV files. A delimiter of None is white space."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from sgpc.io import digits
from sgpc.io.numbers import cast_exactly


class Numbers(NamedTuple):
    values: np.ndarray
    remainders: np.ndarray | None = None  # See digits.py.


def load(lines: Sequence[str], dtype: Any, delimiter: str | None = None, columns: Any = None) -> np.ndarray:
    """Rows in any spelling. A `dtype` with fields gives (N,), and any other (N, columns)."""
    dimensions = 1 if np.dtype(dtype).names else 2
    if not any(map(str.strip, lines)):  # NumPy would warn.
        return np.empty((0, len(columns or ()))[:dimensions], dtype)
    return np.loadtxt(lines, dtype, None, delimiter, usecols=columns, ndmin=dimensions, quotechar='"')  # type: ignore[call-overload]


def read_floats(text: str, delimiter: str | None, width: int) -> list[np.ndarray]:
    """The columns of rows that are all numbers. Raises ValueError for any other text."""
    return list(load(text.split("\n"), [("row", "f8", (width,))], delimiter)["row"].T)


def with_all_digits(text: str, delimiter: str | None, columns: Sequence[Any]) -> list[Any]:
    """Numbers for each of the float64 columns that were read from `text`, and None for a column that is None."""
    sample = load(digits.lines_with_long_numbers(text), object, delimiter, range(len(columns)))
    result: list[Numbers | None] = []
    for index, values in enumerate(columns):
        if values is None:
            result.append(None)
        elif digits.exceed_float64(sample[:, index]) or (len(sample) and digits.may_lack_units(values)):
            result.append(_read_again(text, delimiter, index, values))
        else:
            result.append(Numbers(values))
    return result


def _read_again(text: str, delimiter: str | None, index: int, values: np.ndarray) -> Numbers:
    lines = text.split("\n")
    if digits.are_like_times(values):
        cells = load(lines, f"S{digits.TIME_BYTES}", delimiter, [index])[:, 0]
        if (remainders := digits.remainders_of_times(cells, values)) is not None:
            return Numbers(values, remainders)
    return exact_numbers(load(lines, object, delimiter, [index])[:, 0], values)


def exact_numbers(cells: np.ndarray, values: np.ndarray) -> Numbers:
    """64-bit integers if the cells are that. Otherwise `values`, with their remainders if they have lost digits."""
    for dtype in (np.int64, np.uint64):
        with suppress(ValueError, OverflowError):
            integers = [int(cell) for cell in cells]
            if dtype is np.int64 or min(integers) >= 0:
                return Numbers(np.array(integers, dtype))
    return Numbers(values, digits.remainders(cells, values) if digits.exceed_float64(cells) else None)


def joined(parts: list[Numbers]) -> Numbers:
    """The blocks of a column as one, with its remainders if any block has some."""
    if any(part.values.dtype.kind != "f" for part in parts):
        for dtype in (np.int64, np.uint64) if all(part.remainders is None for part in parts) else ():
            whole: list[Any] = [cast_exactly(part.values, dtype) for part in parts]
            if all(values is not None for values in whole):
                return Numbers(np.concatenate(whole))
        parts = [part if part.values.dtype.kind == "f" else _as_floats(part.values) for part in parts]
    values = np.concatenate([part.values for part in parts])
    if not any(part.remainders is not None and part.remainders.any() for part in parts):
        return Numbers(values)
    remainders = [np.zeros(len(part.values)) if part.remainders is None else part.remainders for part in parts]
    return Numbers(values, np.concatenate(remainders))


def _as_floats(integers: np.ndarray) -> Numbers:
    values = integers.astype(np.float64)
    return Numbers(values, digits.remainders(map(str, integers.tolist()), values))
