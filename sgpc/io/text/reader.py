"""XYZ, CSV and PTS to columns."""

import re
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import colour
from sgpc.io.description import Description
from sgpc.io.rows import as_declared
from sgpc.io.table import LABEL_NAMES, Table, find_axes, in_memory, parse_layout, plain, unique, usual_names
from sgpc.io.text.cells import as_numbers, open_text, read_body
from sgpc.io.text.dialect import COUNT, NUMBER, is_comment, read_top

SAMPLE = 200  # Lines from which the dialect is worked out.
NUMERIC_NAMES = (*colour.INTENSITY, *colour.RGB, *colour.SPELLINGS[1], *LABEL_NAMES)
BY_SUFFIX = {
    (".xyzrgb", 6): "red green blue",
    (".xyzn", 6): "nx ny nz",
    (".pts", 6): "red green blue",
    (".pts", 7): "intensity red green blue",
}


def open_file(path: Path, layout: str | None) -> Table:
    with open_text(path) as file:
        lines = list(islice(file, SAMPLE))
    top = read_top(lines, layout is not None)
    stated = parse_layout(layout) if layout else {}
    names = list(stated) or top.names
    columns, words, remarks = read_body(path, top, lines, names)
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
    for index in [index for index in words if plain(names[index]) in NUMERIC_NAMES]:
        if (numbers := as_numbers(names[index], words[index], top.dialect)) is not None:
            columns[index] = numbers[columns[index]]
            del words[index]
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


def looks_like_points(path: Path, layout: str | None) -> bool:
    """Whether a file of a general suffix is a cloud, and not a README, a list of poses or a calibration."""
    if re.fullmatch(r"poses?|calib.*|times(tamps)?|readme.*|licen[cs]e.*", path.stem.lower()):
        return False
    with open_text(path) as file:
        text = file.read(1 << 14)
    lines = text.splitlines(keepends=True)
    try:
        top = read_top(lines, has_layout=True)
    except FormatError:  # A faulty cloud is listed all the same, so that reading it names the fault.
        return bool(layout) and sum(map(str.isdigit, text)) > len(text) / 4
    cells = [cell for line in lines[top.first_row :] for cell in top.dialect.split(line)]
    is_numeric = 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
    return top.names is not None or (bool(layout) and is_numeric and top.first_row <= len(lines) / 2)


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
