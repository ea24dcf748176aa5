"""XYZ, CSV and PTS to columns."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from sgpc._formats import parse_rows
from sgpc.errors import FormatError
from sgpc.io.description import Description
from sgpc.io.numbers import smallest_integer_type, whole_range
from sgpc.io.rows import as_declared
from sgpc.io.table import Table, find_axes, in_memory, parse_layout, unique, usual_names
from sgpc.io.text.dialect import COUNT, NUMBER, Dialect, Top, from_text, is_comment, read_top

SAMPLE = 200  # Lines from which the dialect is worked out.
BLOCK_CHARACTERS = 1 << 18
MISSING = ("", "na", "n/a", "#n/a", "null", "none", "-")
INTEGER = re.compile(r"[+-]?[0-9]{1,20}")
IDENTIFIER = re.compile(r"0[0-9]+")  # Its zeros would be lost as a number.
BY_SUFFIX = {
    (".xyzrgb", 6): "red green blue",
    (".xyzn", 6): "nx ny nz",
    (".pts", 6): "red green blue",
    (".pts", 7): "intensity red green blue",
}


def open_file(path: Path, layout: str | None) -> Table:
    with _open(path) as file:
        lines = list(islice(file, SAMPLE))
    top = read_top(lines, layout is not None)
    stated = parse_layout(layout) if layout else {}
    names = list(stated) or top.names
    columns, remarks = _read_plain(path, top, lines)
    words: dict[int, list[str]] = {}
    if not columns or len(columns) < len(list(filter(None, names or []))):
        remarks = []
        columns, words = _read_by_cell(_rows(path, top, remarks), top.dialect, names)
    top.comments += filter(is_comment, remarks)
    if top.count is not None:  # PTS repeats the count for each scan.
        top.count += sum(int(found[1]) for found in map(COUNT.fullmatch, remarks) if found)
    count = len(columns[0]) if columns else 0
    if top.count not in (None, count):
        raise FormatError(f"its first line says {top.count} points, but it holds {count}")
    if names is None:
        columns = columns or [np.empty(0)] * 3
        names = _guess_names(path, columns, words)
    while len(names) > len(columns) > 0 and not names[-1]:
        names = names[:-1]
    if columns and len(names) != len(columns):
        raise FormatError(f"it has {len(columns)} columns, but {len(names)} names: {', '.join(names)}")
    given, names = names, unique(name or f"column_{number}" for number, name in enumerate(names, 1))
    described = zip(given, names, columns or [np.empty(0)] * len(names), strict=True)
    named = {name: values for own, name, values in described if own or not np.isnan(values).all()}
    for axis in find_axes(names):
        named[axis] = named[axis].astype(np.promote_types(named[axis].dtype, np.int32), copy=False)
    for name, dtype in stated.items():
        if dtype is not None:
            named[name] = as_declared(name, named[name], dtype)
    top.dialect.words = {names[index]: table for index, table in words.items()}
    style = asdict(top.dialect) | {"suffix": path.suffix.lower()}
    return Table("text", count, in_memory(named), Description(comments=top.comments, style=style))


def looks_like_points(path: Path) -> bool:
    """Whether a file of a general suffix is a cloud, and not a README, a list of poses or a calibration."""
    if re.fullmatch(r"poses?|calib.*|times(tamps)?|readme.*|licen[cs]e.*", path.stem.lower()):
        return False
    with _open(path) as file:
        text = file.read(1 << 14)
    lines = text.splitlines(keepends=True)
    try:
        top = read_top(lines, has_layout=True)
    except FormatError:  # A faulty cloud is listed all the same, so that reading it names the fault.
        return sum(map(str.isdigit, text)) > len(text) / 4
    cells = [cell for line in lines[top.first_row :] for cell in top.dialect.split(line)]
    is_numeric = 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
    return top.names is not None or top.count == 0 or (is_numeric and top.first_row <= len(lines) / 2)


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="surrogateescape", newline="")


def _is_remark(line: str, top: Top) -> bool:
    """Whether a line between the rows is a comment or a count."""
    return is_comment(line) or (top.count is not None and bool(COUNT.fullmatch(line)))


def _is_row(line: str, top: Top) -> bool:
    repeats_names = top.names and top.names[-1] in line and top.dialect.split(line) == top.names
    return not (repeats_names or _is_remark(line, top) or top.dialect.is_blank(line))


def _rows(path: Path, top: Top, remarks: list[str]) -> Iterator[tuple[int, str]]:
    """Each row's line number and text. The other lines that say something go into `remarks`."""
    with _open(path) as file:
        for number, line in islice(enumerate(file, 1), top.first_row, None):
            if _is_row(line, top):
                yield number, line
            elif _is_remark(line, top):
                remarks.append(line.rstrip("\r\n"))


def _read_plain(path: Path, top: Top, first_lines: list[str]) -> tuple[list[np.ndarray], list[str]]:
    """The fast way: the columns and the remarks, or no columns if the rows have anything but numbers."""
    sample = [top.dialect.split(line) for line in first_lines[top.first_row :] if _is_row(line, top)]
    if not sample or any(IDENTIFIER.fullmatch(cell) for row in sample for cell in row):
        return [], []
    width = max([3, *(at + 1 for at, cell in enumerate(sample[0]) if cell)])
    tables, remarks = [], list[str]()
    with _open(path) as file:
        file.read(sum(map(len, first_lines[: top.first_row])))
        while text := file.read(BLOCK_CHARACTERS) + file.readline():
            data = text.encode(errors="surrogateescape")
            table, rest = parse_rows(data, width, top.dialect.separator, top.dialect.decimal_mark)
            others = [line.decode(errors="surrogateescape") for line in rest]
            if any(_is_row(line, top) for line in others):
                return [], []
            remarks += (line for line in others if _is_remark(line, top))
            tables.append(table)
    columns = [np.concatenate([table[:, index] for table in tables]) for index in range(width)]
    for index, values in enumerate(columns):
        is_whole = all(INTEGER.fullmatch("".join(row[index : index + 1])) for row in sample)
        if is_whole and np.fmax.reduce(np.abs(values), initial=0) >= 2**53:  # A float64 may have rounded them.
            return [], []
        if is_whole and (ends := whole_range(values)):
            columns[index] = values.astype(smallest_integer_type(*ends))
    return columns, remarks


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
    axes = [names.index(axis) for axis in find_axes(names)] if names else [0, 1, 2]
    columns, words = [], {}
    for index in range(width):
        cells = [row[index] for row in rows]
        numbers = [_number(cell, dialect) for cell in cells]
        # Names of points are often whole numbers and words mixed, but a word among measurements is a fault.
        is_measured = 2 * sum(isinstance(number, float) and number == number for number in numbers) > len(numbers)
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


def _guess_names(path: Path, columns: list[np.ndarray], words: dict[int, list[str]]) -> list[str]:
    first = columns[0]
    if len(columns) < 3:
        raise FormatError(f"it has {len(columns)} columns, but a point needs x, y and z")
    if (
        len(columns) > 3
        and len(first) > 2
        and first.dtype.kind != "f"
        and all(v.dtype.kind == "f" for v in columns[1:4])
        and (first[1:] > first[:-1]).all()
    ):
        raise FormatError("its first column looks like point numbers; state a layout, such as 'id,x,y,z' or 'id,y,x,z'")
    if known := BY_SUFFIX.get((path.suffix.lower(), len(columns))):
        return ["x", "y", "z", *known.split()]
    return ["x", "y", "z", *[""] * (len(columns) - 3)] if words else usual_names(columns)
