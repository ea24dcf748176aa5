"""Rows of numbers to text, for the bodies of PLY, PCD and CSV files."""

from collections.abc import Collection, Iterable
from itertools import groupby
from typing import Any

import numpy as np
import orjson  # Ten times as fast as Python's or NumPy's own printing.

from sgpc.io import digits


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
    for dtype, group in groupby(columns, lambda column: None if isinstance(column, list) else _printed_type(column)):
        alike = list(group)
        pieces += alike if dtype is None else [cells(np.column_stack(alike), separator, decimal_mark)]
    lines = pieces[0] if len(pieces) == 1 else map(separator.encode().join, zip(*pieces, strict=True))
    return b"\n".join([*lines, b""])


def cells(values: np.ndarray, separator: str = " ", decimal_mark: str = ".") -> list[bytes]:
    """One for each row of an array. A float has the fewest digits that read back as the same value."""
    if not len(values):
        return []
    table = np.ascontiguousarray(values.reshape(len(values), -1), _printed_type(values))
    text = orjson.dumps(table, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    if not (is_finite := np.isfinite(table)).all():  # JSON has null for all of these.
        text = text.replace(b"null", b"%a") % tuple(table[~is_finite].tolist())
    mark = separator.encode()
    return text.translate(bytes.maketrans(b",.", mark + decimal_mark.encode())).split(b"]" + mark + b"[")


def _printed_type(values: np.ndarray) -> str:
    if values.dtype.kind == "f":
        return "f8" if values.itemsize == 8 else "f4"
    return "u8" if values.dtype.kind == "u" and values.itemsize == 8 else "i8"
