"""XYZ, CSV and PTS to columns."""

import re
from collections.abc import Iterator
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from sgpc.errors import FormatError
from sgpc.io.description import Description
from sgpc.io.numbers import cast_exactly, smallest_integer_type, whole_range
from sgpc.io.table import Table, find_axes, in_memory, parse_layout, unique, usual_names
from sgpc.io.text.dialect import COUNT, NUMBER, Dialect, Top, from_text, is_comment, read_top

SAMPLE = 200  # Lines from which the dialect is worked out.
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
    sample = [top.dialect.split(line) for _, line in islice(_rows(path, top, {}), SAMPLE)]
    others: dict[int, str] = {}
    columns = _read_plain((line for _, line in _rows(path, top, others)), top.dialect, sample)
    words: dict[int, list[str]] = {}
    if columns is None or len(columns) < len(list(filter(None, names or []))):
        columns, words = _read_by_cell(_rows(path, top, others), top.dialect, names)
    top.comments += filter(is_comment, others.values())
    if top.count is not None:  # PTS repeats the count for each scan.
        top.count += sum(int(found[1]) for found in map(COUNT.fullmatch, others.values()) if found)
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
            typed = named[name].astype(dtype) if dtype.kind == "f" else cast_exactly(named[name], dtype)
            if typed is None:
                raise FormatError(f"column {name} has values that do not fit {dtype.name}")
            named[name] = typed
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


def _rows(path: Path, top: Top, others: dict[int, str]) -> Iterator[tuple[int, str]]:
    """Each row's line number and text. Comments and counts between the rows go into `others`."""
    with _open(path) as file:
        for number, line in islice(enumerate(file, 1), top.first_row, None):
            if line[0] in "-0123456789" and len(line) > 24:  # Nearly every row.
                yield number, line
            elif is_comment(line) or (top.count is not None and COUNT.fullmatch(line)):
                others[number] = line.rstrip("\r\n")
            elif not top.dialect.is_blank(line) and not (
                top.names and top.names[-1] in line and top.dialect.split(line) == top.names
            ):
                yield number, line


def _read_plain(lines: Iterator[str], dialect: Dialect, sample: list[list[str]]) -> list[np.ndarray] | None:
    """The fast way, for nothing but numbers. None if the rows have anything else."""
    if not sample or any(IDENTIFIER.fullmatch(cell) for row in sample for cell in row):
        return None
    if dialect.decimal_mark == ",":  # A point in such a file is for the slow way to judge.
        lines = (line.replace(".", "?").replace(",", ".") for line in lines)
    if not sample[0][-1]:
        lines = (line.rstrip(f"\r\n {dialect.separator}") for line in lines)
    try:
        table = np.loadtxt(lines, delimiter=dialect.separator.strip(" ") or None, comments=None, quotechar='"', ndmin=2)
    except ValueError:
        return None
    columns = []
    for index, values in enumerate(table.T):
        limits = all(INTEGER.fullmatch(row[index]) for row in sample) and whole_range(values.clip(-(2**53), 2**53))
        if limits and max(-limits[0], limits[1]) == 2**53:
            return None
        columns.append(values.astype(smallest_integer_type(*limits)) if limits else values)
    return columns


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
