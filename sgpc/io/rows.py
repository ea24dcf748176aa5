"""Rows of numbers as text, in the bodies of PLY, PCD and CSV files. NumPy reads them, and orjson writes them."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from io import TextIOWrapper
from itertools import groupby, islice
from typing import Any, BinaryIO, TextIO

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import digits
from sgpc.io.names import find_axes, unique
from sgpc.io.numbers import cast_exactly, smallest_integer_type, whole_range

MAX_HEADER = 1 << 24  # Bytes.
BLOCK_LINES = 1 << 14
SEARCHED_LINES = 256  # Of a block.
PACKED_COLOURS = ("rgb", "rgba")  # Floats that stand for their bits.
COLOURS = ("red", "green", "blue", "alpha")  # Their declared type says which value is white.


def header_lines(file: BinaryIO) -> Iterator[str]:
    """For as long as the caller wants them, with `file` just after each. Raises FormatError if the file ends first."""
    first = file.readline(MAX_HEADER)
    file.seek(0)
    # Points in binary may start with either byte, so only the first line can tell how lines end.
    ends_with_return = b"\r" in first.rstrip(b"\r\n")[:200]
    while (start := file.tell()) < MAX_HEADER and (data := file.readline(1 << 12 if ends_with_return else MAX_HEADER)):
        if ends_with_return:
            data = data.partition(b"\r")[0]
            file.seek(start + len(data) + 1)
        yield data.decode(errors="surrogateescape").removeprefix("\ufeff").rstrip("\r\n").replace("\r", " ")
    raise FormatError("it is cut off before the end of its header")


def as_text(file: BinaryIO) -> TextIO:
    """The rest of a PLY or PCD file."""
    return TextIOWrapper(file, "latin-1")


def load(lines: Sequence[str], dtype: Any, delimiter: str | None = None, columns: Any = None) -> np.ndarray:
    """The one call that reads rows. A `dtype` with fields gives (N,), and any other (N, columns)."""
    dimensions = 1 if np.dtype(dtype).names else 2
    if not any(map(str.strip, lines)):  # NumPy would warn.
        return np.empty((0, len(columns or ()))[:dimensions], dtype)
    return np.loadtxt(lines, dtype, None, delimiter, usecols=columns, ndmin=dimensions, quotechar='"')  # type: ignore[call-overload]


def exact_numbers(cells: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """64-bit integers if the cells are that. Otherwise `values`, with their remainders if they have lost digits."""
    for dtype in (np.int64, np.uint64):
        with suppress(ValueError, OverflowError):
            integers = [int(cell) for cell in cells]
            if dtype is np.int64 or min(integers) >= 0:
                return np.array(integers, dtype), None
    is_lossy = digits.exceed_float64(cells)
    return values, digits.remainders(cells, values) if is_lossy else None


def long_columns(lines: list[str], columns: Iterable[np.ndarray], delimiter: str | None) -> set[int]:
    """Those whose text has more digits than their float64. Lines are sampled, unless the numbers are large."""
    sizes = [np.fmax.reduce(np.abs(values), initial=0) if values.dtype != object else 0 for values in columns]
    searched = lines if max(sizes) >= digits.LOSES_NANO else lines[:: len(lines) // SEARCHED_LINES + 1]
    sample = load(digits.lines_with_long_numbers("\n".join(searched)), object, delimiter, range(len(sizes)))
    return {
        index
        for index, size in enumerate(sizes)
        if size >= digits.LOSES_WHOLE or digits.exceed_float64(sample[:, index])
    }


def joined(parts: list[tuple[np.ndarray, np.ndarray | None]]) -> tuple[np.ndarray, np.ndarray | None]:
    """The blocks of a column as one, with its remainders if any block has some."""
    if any(values.dtype.kind != "f" for values, _ in parts):
        for dtype in (np.int64, np.uint64):
            whole: list[Any] = [cast_exactly(values, dtype) if rests is None else None for values, rests in parts]
            if all(values is not None for values in whole):
                return np.concatenate(whole), None
        parts = [(v, rests) if v.dtype.kind == "f" else _as_floats(v) for v, rests in parts]
    values = np.concatenate([values for values, _ in parts])
    if not any(rests is not None and rests.any() for _, rests in parts):
        return values, None
    return values, np.concatenate([np.zeros(len(own)) if rests is None else rests for own, rests in parts])


def _as_floats(integers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values = integers.astype(np.float64)
    return values, digits.remainders(map(str, integers.tolist()), values)


def parse(lines: Iterable[str], record: np.dtype) -> dict[str, Any]:
    """Rows of fields that a header has declared. A type that is too narrow for its digits is widened."""
    declared = {name: record[name] for name in record.names or ()}
    axes = find_axes(declared)
    widths = [dtype.itemsize // dtype.base.itemsize for dtype in declared.values()]
    by_column = iter(_parse_columns(iter(lines), sum(widths)))
    columns, rests = {}, {}
    for (name, dtype), width in zip(declared.items(), widths, strict=True):
        parts = list(islice(by_column, width))
        if dtype.shape:
            is_whole = dtype.base.kind != "f" and dtype.base.itemsize == 8
            columns[name] = np.column_stack([as_declared(name, v, dtype.base) if is_whole else v for v, _ in parts])
        else:
            columns[name], rests[name] = parts[0]
    typed = {name: _at_least(name, values, declared[name].base) for name, values in columns.items()}
    if any(typed[axis].dtype == np.float64 != declared[axis] for axis in axes):  # Points have one type.
        typed |= {axis: columns[axis].astype(np.float64) for axis in axes}
    return typed | with_remainders(typed, rests)


def with_remainders(columns: Collection[str], rests: dict[str, Any]) -> dict[str, np.ndarray]:
    """The columns to add, for the remainders that are not None."""
    found = {name + digits.REMAINDER: values for name, values in rests.items() if values is not None}
    return dict(zip(unique([*columns, *found])[len(columns) :], found.values(), strict=True))


def _parse_columns(lines: Iterator[str], width: int) -> list[tuple[np.ndarray, np.ndarray | None]]:
    parts: list[list[Any]] = [[(np.empty(0), None)] for _ in range(width)]
    while block := list(islice(lines, BLOCK_LINES)):
        try:
            table = load(block, [("row", "f8", (width,))])["row"]
        except ValueError as error:
            has_comma = "," in str(error).rpartition(" to ")[0]
            hint = "; write decimals with a point, not a decimal comma" * has_comma
            raise FormatError(f"its rows do not match its header: {str(error).partition('; use')[0]}{hint}") from None
        long = long_columns(block, table.T, None)
        for index, values in enumerate(table.T):
            if index in long:
                parts[index].append(exact_numbers(load(block, object, None, [index])[:, 0], values))
            else:
                parts[index].append((values, None))
    return list(map(joined, parts))


def _at_least(name: str, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if name in (*PACKED_COLOURS, *COLOURS) and (dtype.kind != "f" or name in PACKED_COLOURS):
        return as_declared(name, values, dtype)
    if dtype.kind == "f" and values.dtype.kind == "f":
        return values.astype(dtype) if dtype.itemsize == 4 and digits.survive_float32(values) else values
    if (typed := cast_exactly(values, dtype)) is not None:
        return typed
    ends = whole_range(values)
    return values.astype(smallest_integer_type(*ends)) if ends else values


def as_declared(name: str, values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Floats are rounded, but integers must fit."""
    with np.errstate(all="ignore"):
        typed = values.astype(dtype) if dtype.kind == "f" else cast_exactly(values, dtype)
    if typed is None:
        raise FormatError(f"field {name} is declared as {dtype.name}, but has values that do not fit it")
    return typed


def widened(columns: Any, record: np.dtype) -> list[str] | None:
    """The fields that are declared as float32 and have more digits. They are written back as they were declared."""
    names = [name for name in record.names or () if name in columns and record[name].base == "<f4"]
    return [name for name in names if columns[name].dtype == np.float64] or None


def printable(block: Any, remainders: Collection[str]) -> dict[str, Any]:
    """With the cells of each column that has one of these remainders, in the place of the two."""
    return {
        name: digits.spelled(values, block[name + digits.REMAINDER])
        if name + digits.REMAINDER in remainders
        else values
        for name, values in block.items()
        if name not in remainders
    }


def format_rows(columns: Iterable[Any], separator: str = " ", decimal_mark: str = ".") -> bytes:
    """Each column is an array of numbers, or a list of cells that are ready."""
    pieces: list[list[bytes]] = []
    for dtype, group in groupby(columns, lambda column: None if isinstance(column, list) else column.dtype.str):
        alike = list(group)
        pieces += alike if dtype is None else [cells(np.column_stack(alike), separator, decimal_mark)]
    lines = pieces[0] if len(pieces) == 1 else map(separator.encode().join, zip(*pieces, strict=True))
    return b"\n".join([*lines, b""])


def cells(values: np.ndarray, separator: str = " ", decimal_mark: str = ".") -> list[bytes]:
    """One for each row of an array. A float has the fewest digits that read back as the same value."""
    import orjson  # Ten times as fast as Python's or NumPy's own printing.

    if not len(values):
        return []
    printed = {"f": "f8" if values.itemsize == 8 else "f4", "u": "u8"}.get(values.dtype.kind, "i8")
    table = np.ascontiguousarray(values.reshape(len(values), -1), printed)
    text = orjson.dumps(table, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    if not (is_finite := np.isfinite(table)).all():  # JSON has null for all of these.
        text = text.replace(b"null", b"%a") % tuple(table[~is_finite].tolist())
    mark = separator.encode()
    return text.translate(bytes.maketrans(b",.", mark + decimal_mark.encode())).split(b"]" + mark + b"[")
