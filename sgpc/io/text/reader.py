"""XYZ, CSV and PTS to columns."""

import re
from dataclasses import asdict
from itertools import islice

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import digits, headerless
from sgpc.io.description import Description
from sgpc.io.names import find_axes, parse_layout, unique
from sgpc.io.numbers import as_declared
from sgpc.io.places import Place
from sgpc.io.table import Table, in_memory
from sgpc.io.text.body import Body, open_text
from sgpc.io.text.cells import Column
from sgpc.io.text.dialect import COUNT, NUMBER, is_comment, read_preamble

SAMPLE = 200  # Lines from which the dialect is worked out.
SAMPLE_CHARACTERS = 1 << 14  # From which a file in a folder is judged to be a cloud.
DIGIT_SHARE = 0.25  # Of those, if the file cannot be read as a table.
BY_SUFFIX = {
    (".xyzrgb", 6): "red green blue",
    (".xyzn", 6): "nx ny nz",
    (".pts", 4): "intensity",
    (".pts", 6): "red green blue",
    (".pts", 7): "intensity red green blue",
}


def open_file(place: Place, layout: str | None) -> Table:
    with open_text(place, newline="") as file:
        lines = list(islice(file, SAMPLE))
    stated = parse_layout(layout) if layout else {}
    preamble = read_preamble(lines, list(stated))
    names = list(stated) or preamble.names
    body = Body(place, preamble, lines, names)
    columns = body.columns()
    preamble.comments += filter(is_comment, body.remarks)
    if preamble.count is not None:  # PTS repeats the count for each scan.
        preamble.count += sum(int(found[1]) for found in map(COUNT.fullmatch, body.remarks) if found)
    count = len(columns[0].values) if columns else 0
    if preamble.count not in (None, count):
        raise FormatError(f"its first line says {preamble.count} points, but it holds {count}")
    columns = columns or [Column(np.empty(0))] * len(names or "xyz")
    named = _named(columns, names or _guess_names(place, columns))
    values = {name: column.values for name, column in named.items()}
    for axis in find_axes(named):
        values[axis] = values[axis].astype(np.promote_types(values[axis].dtype, np.int32), copy=False)
    values |= {name: as_declared(name, values[name], dtype) for name, dtype in stated.items() if dtype is not None}
    values |= digits.remainder_columns(
        values, {name: own.remainders for name, own in named.items() if not stated.get(name)}
    )
    preamble.dialect.words = {name: column.words for name, column in named.items() if column.words is not None}
    preamble.dialect.widths = {name: column.width for name, column in named.items() if column.width}
    style = asdict(preamble.dialect) | {"suffix": place.suffix.lower()}
    return Table("text", count, in_memory(values), Description(comments=preamble.comments, style=style))


def count_points(place: Place, layout: str | None) -> None:
    return None


def looks_like_points(place: Place, layout: str | None) -> bool:
    """Whether a file of a general suffix is a cloud: its header names the axes, or it is numbers under a layout."""
    if re.fullmatch(r"poses?|calib.*|times(tamps)?|readme.*|licen[cs]e.*", place.stem.lower()):
        return False
    with open_text(place) as file:
        text = file.read(SAMPLE_CHARACTERS)
    lines = text.splitlines(keepends=True)
    try:
        preamble = read_preamble(lines, list(parse_layout(layout or "x,y,z")))
    except FormatError:  # A faulty cloud is listed all the same, so that reading it names the fault.
        return bool(layout) and sum(map(str.isdigit, text)) > DIGIT_SHARE * len(text)
    cells = [cell for line in lines[preamble.first_row :] for cell in preamble.dialect.split(line)]
    is_numeric = 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells)
    return preamble.names is not None or (bool(layout) and is_numeric and preamble.first_row <= len(lines) / 2)


def _named(columns: list[Column], names: list[str]) -> dict[str, Column]:
    """Less the columns that have neither a name nor a value."""
    while len(names) > len(columns) and not names[-1]:
        names = names[:-1]
    if len(names) != len(columns):
        raise FormatError(f"it has {len(columns)} columns, but {len(names)} names: {', '.join(names)}")
    filled = unique(name or f"column_{number}" for number, name in enumerate(names, 1))
    described = zip(names, filled, columns, strict=True)
    return {name: column for own, name, column in described if own or not np.isnan(column.values).all()}


def _guess_names(place: Place, columns: list[Column]) -> list[str]:
    if known := BY_SUFFIX.get((place.suffix.lower(), len(columns))):
        return ["x", "y", "z", *known.split()]
    arrays = [column.values for column in columns]
    has_words = [column.words is not None for column in columns]
    headerless.check_axes_come_first(arrays[: [*has_words, True].index(True)])
    return ["x", "y", "z", *[""] * (len(columns) - 3)] if any(has_words) else headerless.usual_names(arrays)
