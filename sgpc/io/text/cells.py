"""The rows of a text table as columns: in C++ if they are regular, and else cell by cell, which names any fault."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from sgpc._formats import parse_rows
from sgpc.errors import FormatError
from sgpc.io.numbers import smallest_integer_type, whole_range
from sgpc.io.table import find_axes
from sgpc.io.text.dialect import COUNT, Dialect, Top, from_text, is_comment

BLOCK_CHARACTERS = 1 << 18
MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-")
INTEGER = re.compile(r"[+-]?[0-9]{1,20}")
IDENTIFIER = re.compile(r"0[0-9]+")  # Its zeros would be lost as a number.


class Body(NamedTuple):
    columns: list[np.ndarray]
    words: dict[int, list[str]]  # For each column of text, what its numbers stand for.
    remarks: list[str]  # The comments and counts between the rows.


def read_body(path: Path, top: Top, first_lines: list[str], names: list[str] | None) -> Body:
    if body := _read_regular(path, top, first_lines, names):
        return body
    remarks: list[str] = []
    return Body(*_read_by_cell(_rows(path, top, remarks), top.dialect, names), remarks)


def open_text(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")


def _is_remark(line: str, top: Top) -> bool:
    """Whether a line between the rows is a comment or a count."""
    return is_comment(line) or (top.count is not None and bool(COUNT.fullmatch(line)))


def _is_row(line: str, top: Top) -> bool:
    repeats_names = top.names and top.names[-1] in line and top.dialect.split(line) == top.names
    return not (repeats_names or _is_remark(line, top) or top.dialect.is_blank(line))


def _rows(path: Path, top: Top, remarks: list[str]) -> Iterator[tuple[int, str]]:
    """Each row's line number and text. The other lines that say something go into `remarks`."""
    with open_text(path) as file:
        for number, line in islice(enumerate(file, 1), top.first_row, None):
            if _is_row(line, top):
                yield number, line
            elif _is_remark(line, top):
                remarks.append(line.rstrip("\r\n"))


def _axes(names: list[str] | None) -> list[int]:
    return [names.index(axis) for axis in find_axes(names)] if names else [0, 1, 2]


def _read_regular(path: Path, top: Top, first_lines: list[str], names: list[str] | None) -> Body | None:
    """None unless each column is numbers throughout, or words with no measurement among them."""
    dialect = top.dialect
    sample = [dialect.split(line) for line in first_lines[top.first_row :] if _is_row(line, top)]
    width = max([3, *(at + 1 for row in (*sample[:1], names or []) for at, cell in enumerate(row) if cell)])
    if not sample or min(map(len, sample)) < width:
        return None
    samples = [{row[index] for row in sample} for index in range(width)]
    is_word = [any(_is_word(cell, dialect) for cell in cells) for cells in samples]
    if any(is_word[axis] for axis in _axes(names)):
        return None
    codes: dict[int, dict[str, int]] = {index: {} for index in range(width) if is_word[index]}
    tables, remarks = [], list[str]()
    with open_text(path) as file:
        file.read(sum(map(len, first_lines[: top.first_row])))
        while text := file.read(BLOCK_CHARACTERS) + file.readline():
            data = text.encode(errors="surrogateescape")
            table, words, rest = parse_rows(data, is_word, dialect.separator, dialect.decimal_mark)
            if any(_is_row(line, top) for line in _decoded(rest)):
                return None
            remarks += (line for line in _decoded(rest) if _is_remark(line, top))
            for index, known in codes.items():
                own = [known.setdefault(word.strip(), len(known)) for word in _decoded(words[index])]
                table[:, index] = np.array(own)[table[:, index].astype(np.intp)]
            tables.append(table)
    if any(_is_measurement(_number(word, dialect)) for known in codes.values() for word in known):
        return None
    columns = [np.concatenate([table[:, index] for table in tables]) for index in range(width)]
    for index, values in enumerate(columns):
        is_whole = is_word[index] or all(map(INTEGER.fullmatch, samples[index]))
        if is_whole and np.fmax.reduce(np.abs(values), initial=0) >= 2**53:  # A float64 may have rounded them.
            return None
        if is_whole and (ends := whole_range(values)):
            columns[index] = values.astype(smallest_integer_type(*ends))
    return Body(columns, {index: list(map(from_text, known)) for index, known in codes.items()}, remarks)


def as_numbers(name: str, words: list[str], dialect: Dialect) -> np.ndarray | None:
    """For a column that is no place for codes such as 007 or 12a. None if it has no number at all."""
    numbers = [_number(word, dialect) for word in words]
    if all(number is None or number != number for number in numbers):
        return None
    if None in numbers:
        raise FormatError(f"column {name} has {words[numbers.index(None)][:40]!r} where a number belongs")
    return _array(numbers)


def _decoded(texts: list[bytes]) -> Iterator[str]:
    return (text.decode(errors="surrogateescape") for text in texts)


def _is_word(cell: str, dialect: Dialect) -> bool:
    return bool(IDENTIFIER.fullmatch(cell)) or _number(cell, dialect) is None


def _is_measurement(number: float | None) -> bool:
    return isinstance(number, float) and number == number


def _read_by_cell(
    lines: Iterator[tuple[int, str]], dialect: Dialect, names: list[str] | None
) -> tuple[list[np.ndarray], dict[int, list[str]]]:
    """The columns, and the words of those that are text."""
    numbered = {number: dialect.split(line) for number, line in lines}
    line_numbers, rows = list(numbered), list(numbered.values())
    if not rows:
        return [], {}
    filled = max(max((at + 1 for at, cell in enumerate(row) if cell), default=0) for row in [*rows, names or []])
    width = min(filled, max(len(rows[0]), len(names or [])))
    for number, row in zip(line_numbers, rows, strict=True):
        if any(row[width:]) or len(row) < max(width, 3):
            raise FormatError(
                f"line {number} has {len(row)} columns, not {max(width, 3)}: {dialect.separator.join(row)[:60]!r}"
            )
    axes, columns, words = _axes(names), [], {}
    for index in range(width):
        cells = [row[index] for row in rows]
        numbers = [_number(cell, dialect) for cell in cells]
        # Names of points are often whole numbers and words mixed, but a word among measurements is a fault.
        is_measured = 2 * sum(map(_is_measurement, numbers)) > len(numbers)
        if None in numbers and (index in axes or is_measured):
            at = numbers.index(None)
            hint = "" if names else "; if x, y and z are not the first columns, state a layout such as 'id,x,y,z'"
            raise FormatError(f"line {line_numbers[at]} has {cells[at][:40]!r} where a number belongs{hint}")
        if None in numbers or (index not in axes and any(map(IDENTIFIER.fullmatch, cells))):
            codes: dict[str, int] = {}
            numbers = [codes.setdefault(cell, len(codes)) for cell in cells]
            words[index] = list(map(from_text, codes))
        columns.append(_array(numbers))
    return columns, words


def _number(cell: str, dialect: Dialect) -> int | float | None:
    if cell.lower() in MISSING:
        return np.nan
    text = cell.replace("\N{MINUS SIGN}", "-")
    grouping = "." if dialect.decimal_mark == "," else ","
    if re.match(rf"[+-]?[1-9][0-9]{{0,2}}([{grouping}'\s][0-9]{{3}})+([{dialect.decimal_mark}][0-9]*)?$", text):
        text = re.sub(rf"[{grouping}'\s]", "", text)
    if grouping in text or "_" in text:
        return None
    try:
        return int(text) if INTEGER.fullmatch(text) else float(text.replace(",", "."))
    except ValueError:
        return None


def _array(numbers: list) -> np.ndarray:
    if all(isinstance(number, int) for number in numbers):
        low, high = min(numbers), max(numbers)
        if (low >= 0 and high < 2**64) or max(-low, high) < 2**63:
            return np.array(numbers, smallest_integer_type(low, high))
    return np.array(numbers, np.float64)
