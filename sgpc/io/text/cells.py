"""What a cell of a table means: a number as people write it, or a word."""

import re
from typing import Any, NamedTuple

import numpy as np

from sgpc.io import colour, digits, rows
from sgpc.io.names import LABEL_NAMES, plain

MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-")
INTEGER = re.compile(r"[+-]?[0-9]{1,20}")
PADDED = re.compile(r"0[0-9]+")
GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([,'\s][0-9]{3})+(\.[0-9]*)?")  # In thousands.
WIDEST = 64  # Padded numbers have fewer digits.
NUMERIC_NAMES = (*colour.INTENSITY, *colour.RGB, *colour.SPELLINGS[1], *LABEL_NAMES)
NAME_LIKE = re.compile(  # Of a column in which whole numbers and words are all names.
    r"p|d|pt|pnt|no|nr|num|point|punkt|.*(id|name|code|nr|no|number)|(desc|note|remark|comment|feature|station|mark).*"
)


class Column(NamedTuple):
    values: np.ndarray
    remainders: np.ndarray | None = None  # See digits.py.
    words: list[str] | None = None  # What the values stand for, if the column is text.
    width: int = 0  # Of whole numbers that are padded with zeros.


def as_number(cell: str) -> str | None:
    """In the form that Python reads, or None for a word. The decimal mark must be a point already."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    if text.lower() in MISSING:
        return "nan"
    if GROUPED.fullmatch(text):
        text = re.sub(r"[,'\s]", "", text)
    try:
        float(text)
    except ValueError:
        return None
    return None if "_" in text else text


def is_text(cell: str) -> bool:
    return bool(PADDED.fullmatch(cell)) or as_number(cell) is None


def holds_names(name: str) -> bool:
    return bool(NAME_LIKE.fullmatch(plain(name))) and plain(name) not in NUMERIC_NAMES


def to_numbers(cells: np.ndarray) -> rows.Numbers | str:
    """The cells' values, or the first of them that is a word."""
    cells = np.where(cells == "", "nan", cells)
    try:
        values = cells.astype(np.float64)
    except ValueError:
        values = None
    if values is None or "_" in (text := "\n".join(cells.tolist())):  # Python would read 1_000.
        numbers = {cell: as_number(cell) for cell in dict.fromkeys(cells.tolist())}
        if None in numbers.values():
            return next(cell for cell, number in numbers.items() if number is None)
        cells = np.array([numbers[cell] for cell in cells], object)
        values, text = cells.astype(np.float64), "\n".join(cells.tolist())
    is_long = digits.exceed_float64(digits.lines_with_long_numbers(text)) or digits.may_lack_units(values)
    return rows.exact_numbers(cells, values) if is_long else rows.Numbers(values)


def interpret(name: str, codes: np.ndarray, distinct: list[str]) -> Column | str:
    """A column that has words or leading zeros, from its distinct cells. A word that cannot be meant is returned."""
    numbers: list[Any] = list(map(as_number, distinct))
    if None not in numbers:
        width = min(map(len, distinct))
        is_digits = all(cell.isascii() and cell.isdigit() for cell in distinct)
        is_padded = is_digits and width < WIDEST and all(cell == cell.lstrip("0").zfill(width) for cell in distinct)
        if is_padded or not holds_names(name):
            cells = np.array(numbers, object)
            values, rests = rows.exact_numbers(cells, cells.astype(np.float64))
            if values.dtype.kind != "f" or not is_padded:
                return Column(values[codes], None if rests is None else rests[codes], width=width * is_padded)
        return Column(codes, words=distinct)
    counts = np.bincount(codes, minlength=len(distinct))
    is_number = np.array([number not in (None, "nan") for number in numbers])
    is_word = np.array([number is None for number in numbers])
    if holds_names(name):  # Points are often named by whole numbers and words mixed.
        is_number &= [not INTEGER.fullmatch(cell) for cell in distinct]
    allowed = 0 if plain(name) in NUMERIC_NAMES else counts[is_word].sum()
    return distinct[numbers.index(None)] if counts[is_number].sum() > allowed else Column(codes, words=distinct)
