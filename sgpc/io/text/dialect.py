"""How a text file lays out its table, worked out from its first lines."""

import csv
import re
from dataclasses import dataclass, field

from sgpc.errors import FormatError
from sgpc.io.table import find_axes

SEPARATORS = ("\t", ";", ",", "|", " ")  # A space stands for any run of white space.
COMMENT = ("#", "//", "%")
NUMBER = re.compile(r"[+\-−]?(([0-9][0-9.,']*|[.,][0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)  # noqa: RUF001
GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+")
FORMULA = ("=", "+", "-", "@", "\t", "\r")  # A spreadsheet runs a cell that starts with one of these.


@dataclass
class Dialect:
    separator: str = " "
    decimal_mark: str = "."
    header: str | None = None  # What stands before the names, such as "# ". None if the file has no names.
    has_count: bool = False  # As the first line of PTS has.
    newline: str = "\n"
    words: dict[str, list[str]] = field(default_factory=dict)  # For a column of text, what its numbers stand for.

    def split(self, line: str) -> list[str]:
        if self.separator == " " and '"' not in line:
            return line.split()
        try:
            cells = next(csv.reader([line.strip("\r\n ")], delimiter=self.separator, skipinitialspace=True))
        except csv.Error as error:
            raise FormatError(f"it is not a table of text: {error}") from None
        return [cell.strip() for cell in cells]

    def is_blank(self, line: str) -> bool:
        return not line.replace(self.separator, "").replace('""', "").strip()

    def quoted(self, text: str) -> str:
        """A cell that a spreadsheet shows as this text."""
        text = as_text(" ".join(text.splitlines()))
        needs_quotes = (
            self.separator in text or '"' in text or text.startswith(COMMENT) or (not text and self.separator == " ")
        )
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text


@dataclass
class Top:
    """What stands above the first row."""

    dialect: Dialect
    names: list[str] | None
    comments: list[str]
    first_row: int  # Index of its line.
    count: int | None


def as_text(cell: str) -> str:
    return "'" + cell if cell.startswith(FORMULA) and not NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA) else cell


def read_top(lines: list[str], has_layout: bool) -> Top:
    if any("\0" in line for line in lines):
        raise FormatError("it is not UTF-8 text; if a spreadsheet wrote it, save it as 'CSV UTF-8'")
    dialect = max((Dialect(separator) for separator in SEPARATORS), key=lambda own: _score(own, lines))
    dialect.newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    is_row = [not line.lstrip().startswith(COMMENT) and _is_row(dialect.split(line)) for line in lines]
    named = next((at for at, line in enumerate(lines[:100]) if sum(is_row[:at]) < 3 and _names(dialect, line)), None)
    first = next((at for at in range(0 if named is None else named + 1, len(lines)) if is_row[at]), len(lines))
    above = {at: line.rstrip("\r\n") for at, line in enumerate(lines[:first]) if not dialect.is_blank(line)}
    counts = [at for at, line in above.items() if re.fullmatch(r"\s*[0-9]{1,18}[\s,;]*", line)]
    count = int(above.pop(counts[-1]).strip(" \t,;")) if counts and counts[-1] == max(above) else None
    dialect.has_count = count is not None
    names = None
    if named is not None:
        names, dialect.header = _names(dialect, above[named]), _split_marker(above.pop(named))[0]
    elif first == len(lines) and count != 0 and above:
        raise FormatError(
            f"it has no rows of three or more numbers; it starts with {next(iter(above.values()))[:60]!r}"
        )
    elif above and not has_layout:
        last = above[max(above)]
        if not last.lstrip().startswith(COMMENT) and len(list(filter(None, dialect.split(last)))) == len(
            list(filter(None, dialect.split(lines[min(first, len(lines) - 1)])))
        ):
            raise FormatError(
                f"its header {last[:80]!r} names no x, y and z; state the columns as a layout, such as 'id,x,y,z'"
            )
    # Between the names and the rows there may be units, but a line with a number is a row, however faulty.
    for at in sorted(above):
        cells = dialect.split(above[at])
        is_below_names = named is not None and at > named
        if not above[at].lstrip().startswith(COMMENT) and sum(map(_is_number, cells)) > (
            0 if is_below_names else len(cells) / 2 if named is None else len(cells)
        ):
            first = at
            break
    dialect.decimal_mark = _decimal_mark(dialect, lines[first:])
    return Top(dialect, names, [line for at, line in above.items() if at < first], first, count)


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _is_row(cells: list[str]) -> bool:
    return sum(map(_is_number, cells)) >= 3


def _score(dialect: Dialect, lines: list[str]) -> tuple[int, bool]:
    rows = sum(_is_row(dialect.split(line)) for line in lines)
    return rows, any(_names(dialect, line) for line in lines[:100])


def _split_marker(line: str) -> tuple[str, str]:
    names = line.lstrip("#/% ")
    return line[: len(line) - len(names)], names


def _names(dialect: Dialect, line: str) -> list[str] | None:
    """The cells of a line that names the coordinates."""
    marker, rest = _split_marker(line)
    names = [from_text(cell) for cell in dialect.split(rest if marker.strip() else line)]
    try:
        find_axes(names)
    except FormatError:
        return None
    return names


def _decimal_mark(dialect: Dialect, rows: list[str]) -> str:
    numbers = [cell for line in rows for cell in dialect.split(line) if _is_number(cell)]
    with_comma = [cell for cell in numbers if "," in cell and "." not in cell[cell.index(",") :]]
    if not with_comma:
        return "."
    if dialect.separator != ";" and all(map(GROUPED.fullmatch, with_comma)):
        if any("." in cell for cell in numbers):
            return "."
        raise FormatError(f"{with_comma[0]} may have a decimal comma or a thousands separator; write it with a point")
    return ","
