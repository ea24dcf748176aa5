"""Rows of numbers as text, in the bodies of PLY, PCD and CSV files."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

import numpy as np

from sgpc.errors import FormatError
from sgpc.io.export import warn
from sgpc.io.numbers import cast_exactly
from sgpc.io.table import Columns, find_axes

MAX_HEADER = 1 << 24  # Bytes.
NOTICEABLE = 1e-3  # A change of a coordinate, in the file's unit.


def header_lines(file: BinaryIO) -> Iterator[str]:
    """For as long as the caller wants them. Raises FormatError if the file ends first."""
    while file.tell() < MAX_HEADER and (data := file.readline(MAX_HEADER)):
        line = data.decode(errors="surrogateescape").removeprefix("\ufeff").rstrip("\r\n")
        if "\r" in line[:200] and line.partition("\r")[0].isprintable():
            raise FormatError("its lines end with a carriage return alone; save it with Unix or Windows line ends")
        yield line.replace("\r", " ")
    raise FormatError("it is cut off before the end of its header")


def parse(lines: Iterable[str], record: np.dtype) -> dict[str, Any]:
    """Rows of fields that a header has declared."""
    declared = {name: record[name] for name in record.names or ()}
    # Wide types first, since "1.0" is a fair way to write an integer, and to see what the declared types lose.
    wide = [(n, t.base if t.base.itemsize == 8 else "f8", t.shape) for n, t in declared.items()]
    try:
        rows = load(lines, np.dtype(wide))
    except ValueError as error:
        hint = "; write decimals with a point, not a decimal comma" if "," in str(error).rpartition(" to ")[0] else ""
        raise FormatError(f"its rows do not match its header: {str(error).partition('; use')[0]}{hint}") from None
    columns = {name: as_declared(name, rows[name], dtype.base) for name, dtype in declared.items()}
    with np.errstate(all="ignore"):
        _check_digits(rows, columns)
    return columns


def as_declared(name: str, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Floats are rounded, but integers must fit."""
    with np.errstate(all="ignore"):
        typed = values.astype(dtype) if dtype.kind == "f" else cast_exactly(values, dtype)
    if typed is None:
        raise FormatError(f"field {name} is declared as {dtype.name}, but has values that do not fit it")
    return typed


def load(lines: Iterable[str], dtype: np.dtype) -> np.ndarray:
    """NumPy's loadtxt, which would warn if there is no row."""
    lines = iter(lines)
    first = next(filter(str.strip, lines), None)
    return np.empty(0, dtype) if first is None else np.loadtxt(chain([first], lines), dtype, comments=None, ndmin=1)


def format_block(block: Columns, separator: str = " ", decimal_mark: str = ".") -> bytes:
    from sgpc._formats import format_rows

    columns = [column for values in block.values() for column in (values.T if values.ndim == 2 else [values])]
    return format_rows([np.ascontiguousarray(c, _printed_type(c.dtype)) for c in columns], separator, decimal_mark)


def _printed_type(dtype: np.dtype) -> str:
    return {"f": "f8" if dtype.itemsize == 8 else "f4", "u": "u8"}.get(dtype.kind, "i8")


def _check_digits(rows: np.ndarray, columns: dict[str, Any]) -> None:
    for axis in find_axes(columns):
        moved = np.abs(columns[axis] - rows[axis]) > NOTICEABLE
        written = rows[axis][moved][:1000]
        # The shortest digits of a float32 are not its exact value either.
        if (columns[axis][moved][:1000].astype(str).astype(np.float64) != written).any():
            warn(f"{axis} has more digits than its declared float32 holds; declare it as 8 bytes to keep them")
            return
