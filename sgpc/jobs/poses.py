"""Stamps and poses in text files beside a folder's scans, one line a scan."""

import re
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sgpc.errors import FormatError
from sgpc.jobs.job import Location
from sgpc.jobs.tables import lines_of

STAMPS, POSES = "times.txt", "poses.txt"
# With no zeros in front, which a scan's name has, and the digits after a decimal comma.
NUMBER = re.compile(r"[-+]?(?!0\d)(\d+\.?\d*|\.\d+)(e[-+]?\d{1,3})?", re.IGNORECASE | re.ASCII)
GROUPED = re.compile(r"(?<![\d,])[1-9]\d{0,2},\d{3}(?![\d,e])", re.IGNORECASE)  # Such as 1,234.
TRANSLATION = re.compile(r"\b(t_?)?x (t_?)?y (t_?)?z\b", re.IGNORECASE)  # In a header. A matrix has them apart.
NAME_TITLES, TIME_TITLES = ("scan", "name", "file", "filename", "frame"), ("time", "timestamp", "stamp", "seconds")
TITLE_LINES = 10  # At most, above a table.


class Quantity(NamedTuple):
    widths: tuple[int, ...]  # Numbers on a line.
    what: str  # For messages.


TIME, POSE = Quantity((1,), "a time in seconds"), Quantity((12, 16), "a 3x4 or 4x4 matrix")
Row = tuple[int, list[str]]  # A line's number and its words.


def read_stamps(file: Location, names: list[str]) -> list[int]:
    """Seconds in the file, nanoseconds here."""
    return [round(Decimal(seconds) * 10**9) for (seconds,) in _read(file, names, TIME)]


def read_poses(file: Location, names: list[str]) -> list[np.ndarray]:
    return [np.array(row, float).reshape(-1, 4) for row in _read(file, names, POSE)]


def names_a_scan(file: Location, name: str) -> bool:
    """Whether a file of poses has a line that starts with the name."""
    rows = map(_words, file.read_text("utf-8-sig", "replace").splitlines())
    return any(_key(row[:-width]) in _keys(name) for row in rows for width in POSE.widths if len(row) > width)


def stamp_line(name: str, stamp: int) -> str:
    return f"{name} {Decimal(stamp).scaleb(-9):f}\n"


def pose_line(name: str, pose: np.ndarray) -> str:
    rows = pose[:3] if pose[3].tolist() == [0, 0, 0, 1] else pose
    return f"{name} {' '.join(map(repr, rows.ravel().tolist()))}\n"


def _read(file: Location, names: list[str], quantity: Quantity) -> list[list[str]]:
    """Each scan's numbers. A comma may part columns or be a decimal mark, and only one of the two may fit."""
    lines, readings, faults = lines_of(file), [], []
    with_points = {number: re.sub(r"(?<=\d),(?=\d)", ".", line) for number, line in lines.items()}
    text = "\n".join(lines.values())
    is_decimal = with_points == lines or re.search(r"\d\"?[;\t]\s*\"?[-\d]", text)  # Then commas part no columns.
    for reading in (with_points,) if is_decimal else (lines, with_points):
        try:
            readings.append(_matched([(number, _words(line)) for number, line in reading.items()], names, quantity))
        except FormatError as error:
            faults.append(f"{file.name} {error}")
    if not readings:
        raise FormatError(faults[0])
    may_be_thousands = with_points != lines and not re.search(r"\d,\d", GROUPED.sub("", text))
    if readings[0] != readings[-1] or may_be_thousands:
        number = next(number for number in lines if lines[number] != with_points[number])
        raise FormatError(
            f"{file.name}, line {number}: the comma in {lines[number][:40]!r} can be read in two ways; "
            "write decimal points, and spaces between columns"
        )
    return readings[0]


def _matched(rows: list[Row], names: list[str], quantity: Quantity) -> list[list[str]]:
    """Lines are in the order of the scans, or each starts with its scan's name. A title or a header may be above."""
    rows = _by_header(rows) if quantity is TIME else rows
    first = next((index for index, (_, words) in enumerate(rows) if _ends(words, quantity)), 0)
    for number, words in rows[:first] if quantity is POSE else ():
        if TRANSLATION.search(" ".join(words)):
            raise FormatError(f"has x, y and z side by side in line {number}, but a pose is a matrix, row by row")
    unnamed = [index for index, (_, words) in enumerate(rows) if "" in _ends(words, quantity)]
    if 2 * len(unnamed) <= len(rows) - first:
        return _by_name(rows, names, quantity)
    for row in rows[unnamed[0] :]:
        if "" not in _ends(row[1], quantity):
            raise FormatError(f"has {_quoted(row)}, which is not {quantity.what}")
    if len(unnamed) != len(names):
        above = f" below {_quoted(rows[unnamed[0] - 1])}" if unnamed[0] else ""
        raise FormatError(f"has {len(unnamed):,} lines{above}, but there are {len(names):,} scans")
    return [rows[index][1] for index in unnamed]


def _by_name(rows: list[Row], names: list[str], quantity: Quantity) -> list[list[str]]:
    named: dict[str, list[list[str]]] = {}
    for _, words in rows:
        for key, values in _ends(words, quantity).items():
            named.setdefault(key, []).append(values)
    found = []
    for name in names:
        own = next((named[key] for key in _keys(name) if key in named), None)
        if own is None:
            like = next((row for row in rows if _key(row[1][:1]) in _keys(name)), rows[0] if rows else None)
            nearest = f", but {_quoted(like)}" if like else ""
            raise FormatError(f"has no line with {quantity.what} for {name}{nearest}")
        if any(values != own[0] for values in own):
            raise FormatError(f"has {len(own)} lines for {name}, and they differ")
        found.append(own[0])
    return found


def _by_header(rows: list[Row]) -> list[Row]:
    """Of a table of times whose header has both, only the columns of the name and the time."""
    for index, (_, titles) in enumerate(rows[:TITLE_LINES]):
        columns = [
            [at for at, title in enumerate(titles) if title.lower() in own] for own in (NAME_TITLES, TIME_TITLES)
        ]
        if all(len(found) == 1 for found in columns) and all(len(words) == len(titles) for _, words in rows[index:]):
            return [(number, [words[at] for (at,) in columns]) for number, words in rows[index + 1 :]]
    return rows


def _quoted(row: Row) -> str:
    return f"{' '.join(row[1])[:60]!r} in line {row[0]}"


def _ends(words: list[str], quantity: Quantity) -> dict[str, list[str]]:
    """The ways to read a line as a name, which may be empty, and then numbers."""
    widths = (width for width in quantity.widths if len(words) >= width and all(map(NUMBER.fullmatch, words[-width:])))
    return {_key(words[:-width]): words[-width:] for width in widths}


def _keys(name: str) -> list[str]:
    """A line may name a scan with or without its suffix."""
    return [_key(_words(form)) for form in (name, Path(name).stem, name.split(".")[0])]


def _key(words: list[str]) -> str:
    """A spreadsheet drops the zeros before a number."""
    return re.sub(r"^0+(?=\d+$)", "", " ".join(words))


def _words(line: str) -> list[str]:
    return re.sub(r'[,;|"]', " ", line).split()
