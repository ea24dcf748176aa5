"""The text in PLY and PCD files: a header, and rows of the fields that it declares."""

from collections.abc import Iterable, Iterator
from io import TextIOWrapper
from itertools import islice
from typing import Any, BinaryIO, NoReturn, TextIO

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import digits, rows
from sgpc.io.names import PACKED_COLOURS, find_axes
from sgpc.io.numbers import as_declared, cast_exactly, smallest_integer_type, whole_range

MAX_HEADER = 1 << 24  # Bytes.
LONGEST_FIRST_LINE = 200  # Bytes, in which a carriage return alone shows that lines end so.
LONGEST_RETURN_LINE = 1 << 12  # Bytes that are read to find the end of such a line.
BLOCK_LINES = 1 << 13
COLOURS = ("red", "green", "blue", "alpha")  # Their declared type says which value is white.


def header_lines(file: BinaryIO) -> Iterator[str]:
    """For as long as the caller wants them, with `file` just after each. Raises FormatError if the file ends first."""
    first = file.readline(MAX_HEADER)
    file.seek(0)
    # Points in binary may start with either byte, so only the first line can tell how lines end.
    ends_with_return = b"\r" in first.rstrip(b"\r\n")[:LONGEST_FIRST_LINE]
    longest = LONGEST_RETURN_LINE if ends_with_return else MAX_HEADER
    while (start := file.tell()) < MAX_HEADER and (data := file.readline(longest)):
        if ends_with_return:
            data = data.partition(b"\r")[0]
            file.seek(start + len(data) + 1)
        yield data.decode(errors="surrogateescape").removeprefix("\ufeff").rstrip("\r\n").replace("\r", " ")
    raise FormatError("it is cut off before the end of its header")


def body_text(file: BinaryIO) -> TextIO:
    """The rest of a PLY or PCD file."""
    return TextIOWrapper(file, "latin-1")


def parse(lines: Iterable[str], record: np.dtype) -> dict[str, Any]:
    """Rows of fields that a header has declared. A type that is too narrow for its digits is widened."""
    declared = {name: record[name] for name in record.names or ()}
    axes = find_axes(declared)
    widths = [dtype.itemsize // dtype.base.itemsize for dtype in declared.values()]
    by_column = iter(_parse_columns(iter(lines), sum(widths)))
    columns, remainders = {}, {}
    for (name, dtype), width in zip(declared.items(), widths, strict=True):
        parts = list(islice(by_column, width))
        if dtype.shape:
            is_whole = dtype.base.kind != "f" and dtype.base.itemsize == 8
            columns[name] = np.column_stack([as_declared(name, v, dtype.base) if is_whole else v for v, _ in parts])
        else:
            columns[name], remainders[name] = parts[0]
    typed = {name: _at_least(name, values, declared[name].base) for name, values in columns.items()}
    if any(typed[axis].dtype == np.float64 != declared[axis] for axis in axes):  # Points have one type.
        typed |= {axis: columns[axis].astype(np.float64) for axis in axes}
    return typed | digits.remainder_columns(typed, remainders)


def _parse_columns(lines: Iterator[str], width: int) -> list[rows.Numbers]:
    parts = [[rows.Numbers(np.empty(0))] for _ in range(width)]
    done = 0
    while block := list(islice(lines, BLOCK_LINES)):
        text = "".join(block)
        try:
            table = rows.read_floats(text, None, width)
        except ValueError:
            _refuse(block, width, done)
        for own, numbers in zip(parts, rows.with_all_digits(text, None, table), strict=True):
            own.append(numbers)
        done += len(table[0])
    return list(map(rows.joined, parts))


def _refuse(lines: list[str], width: int, rows_before: int) -> NoReturn:
    """Reads the lines one by one, to name the first that is faulty."""
    for number, line in enumerate(filter(str.strip, lines), rows_before + 1):
        try:
            rows.read_floats(line, None, width)
        except ValueError:
            hint = "; write decimals with a point, not a decimal comma" if "," in line else ""
            fault = f"point {number:,} is {line.strip()[:60]!r}, not {width} numbers{hint}"
            raise FormatError(f"its rows do not match its header: {fault}") from None
    raise FormatError("its rows do not match its header")


def _at_least(name: str, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if name in (*PACKED_COLOURS, *COLOURS) and (dtype.kind != "f" or name in PACKED_COLOURS):
        return as_declared(name, values, dtype)
    if dtype.kind == "f" and values.dtype.kind == "f":
        return values.astype(dtype) if dtype.itemsize == 4 and digits.survive_float32(values) else values
    if (typed := cast_exactly(values, dtype)) is not None:
        return typed
    ends = whole_range(values)
    return values.astype(smallest_integer_type(*ends)) if ends else values


def widened(columns: Any, record: np.dtype) -> list[str] | None:
    """The fields that are declared as float32 and have more digits. They are written back as they were declared."""
    names = [name for name in record.names or () if name in columns and record[name].base == "<f4"]
    return [name for name in names if columns[name].dtype == np.float64] or None
