"""A block of rows of text to columns of numbers, for PLY, PCD and CSV files. A delimiter of None is white space."""

import re
import struct
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import orjson

from sgpc.io import digits
from sgpc.io.numbers import cast_exactly

SPACE, COMMA, MINUS, ZERO = b" ,-0"
WITHIN_CELLS = b"0123456789.+-eE \t"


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
    with suppress(ValueError):
        return list(_read_as_json(text, delimiter, width).T)
    return list(load(text.split("\n"), [("row", "f8", (width,))], delimiter)["row"].T)


def _read_as_json(text: str, delimiter: str | None, width: int) -> np.ndarray:
    """Most programs spell numbers as JSON does, and orjson reads those two to five times as fast as NumPy."""
    if "n" in text:
        raise ValueError("JSON has no nan or inf")
    data = _with_commas(text, delimiter)
    between_cells = data.translate(None, WITHIN_CELLS)
    count = len(between_cells) // width
    if between_cells != (b"," * (width - 1) + b"\n") * count:
        raise ValueError("a row has another width, or more than numbers")
    codes = np.frombuffer(data, np.uint8)
    if ((codes[:-2] == MINUS) & (codes[1:-1] == ZERO) & (codes[2:] <= COMMA)).any():
        data = bytearray(re.sub(rb"-0(?![.0-9])", b"-0.0", data))  # As an integer, -0 would lose its sign.
    numbers = orjson.loads(b"".join([b"[", data[:-1].replace(b"\n", b","), b"]"]))
    packed = struct.Struct(f"{len(numbers)}d").pack(*numbers)  # Twice as fast as np.array.
    return np.frombuffer(packed).reshape(count, width)


def _with_commas(text: str, delimiter: str | None) -> bytearray:
    """Whole lines, with a comma between their cells and none after the last."""
    if delimiter != "," and "," in text:
        raise ValueError("a comma is part of a cell")
    data = bytearray(text if text.endswith("\n") else text + "\n", "ascii")
    codes = np.frombuffer(data, np.uint8)
    if delimiter is None:  # The first space after a cell. Adding is many times as fast as assigning by a mask.
        codes[1:] += ((codes[1:] == SPACE) & (codes[:-1] > SPACE)).view(np.uint8) * (COMMA - SPACE)
    elif delimiter != ",":
        codes += (codes == ord(delimiter)).view(np.uint8) * ((COMMA - ord(delimiter)) % 256)
    return data.replace(b",\n", b"\n") if data.endswith(b",\n") else data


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
