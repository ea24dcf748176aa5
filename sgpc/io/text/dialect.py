"""How a text file lays out its table, worked out from its first lines."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, field

from sgpc.errors import FormatError
from sgpc.io.names import find_axes

SEPARATORS = ("\t", ";", ",", "|", " ")  # A space stands for any run of white space.
COMMENT = ("#", "//", "%")
CELL_ERROR = re.compile(r"#N/A|#[A-Z/0]+[!?]|#+[,;]")  # What a spreadsheet leaves of a number that failed.
NUMBER = re.compile(r"[+\-−]?(([0-9][0-9.,']*|[.,][0-9]+)(e[+-]?[0-9]+)?|nan|inf|infinity)", re.IGNORECASE)  # noqa: RUF001
COUNT = re.compile(r"\s*([0-9]{1,18})[\s,;]*")
LETTER = re.compile("[a-z]", re.IGNORECASE)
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
    widths: dict[str, int] = field(default_factory=dict)  # For a column of numbers that are padded with zeros.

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
        text = as_text(re.sub(r"[\0\r\n]", " ", text))
        if self.separator == " ":  # A name in brackets would be read as the unit of the one before it.
            is_one_cell = text.split() == [text] and not text.startswith(("(", "["))
        else:
            is_one_cell = self.separator not in text
        needs_quotes = not is_one_cell or '"' in text or text.startswith(COMMENT)
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text


@dataclass
class Preamble:
    """What stands above the first row."""

    dialect: Dialect
    names: list[str] | None
    comments: list[str]
    first_row: int  # Index of its line.
    count: int | None
    starts_with_name: bool  # Whether the first column is no coordinate, so that a row may start as a comment does.

    def is_remark(self, line: str) -> bool:
        """Whether a line between the rows is a comment or a count."""
        if is_comment(line):
            return not (self.starts_with_name and _is_marked_row(self.dialect, line))
        return self.count is not None and bool(COUNT.fullmatch(line))

    def is_row(self, line: str) -> bool:
        repeats_names = self.names and self.names[-1] in line and self.dialect.split(line) == self.names
        return not (repeats_names or self.is_remark(line) or self.dialect.is_blank(line))


def is_comment(line: str) -> bool:
    return line.lstrip().startswith(COMMENT) and not CELL_ERROR.match(line)


def as_text(cell: str) -> str:
    return "'" + cell if cell.startswith(FORMULA) and not NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA) else cell


def read_preamble(lines: list[str], layout: list[str]) -> Preamble:
    """`layout` has the names that the user stated, if any."""
    if any("\0" in line for line in lines):
        raise FormatError("it is not UTF-8 text; if a spreadsheet wrote it, save it as 'CSV UTF-8'")
    if lines and lines[0].lower().split()[:1] == ["ncols"]:
        raise FormatError("it is an Esri raster, not a list of points")
    used = [separator for separator in SEPARATORS if separator == " " or any(separator in line for line in lines)]
    dialect = max(map(Dialect, used), key=lambda own: _score(own, lines)) if len(used) > 1 else Dialect()
    named, first = _find_table(dialect, lines)
    known = layout or (None if named is None else _names(dialect, lines[named]))
    starts_with_name = known is not None and known[0] not in find_axes(known)
    if starts_with_name:
        below = range(0 if named is None else named + 1, first)
        first = next((at for at in below if is_comment(lines[at]) and _is_marked_row(dialect, lines[at])), first)
    above = {at: line.rstrip("\r\n") for at, line in enumerate(lines[:first]) if not dialect.is_blank(line)}
    names = count = None
    if above and (found := COUNT.fullmatch(above[max(above)])):
        count, dialect.has_count = int(found[1]), True
        del above[max(above)]
    if named is not None:
        names, dialect.header = _names(dialect, above[named]), _split_marker(above.pop(named))[0]
    elif first == len(lines) and count != 0:
        start = f"; it starts with {above[min(above)][:60]!r}" if above else ""
        raise FormatError(f"it has no rows of three or more numbers{start}")
    elif above and first < len(lines) and not layout and _is_header(dialect, above[max(above)], lines[first]):
        raise FormatError(
            f"its header {above[max(above)][:80]!r} names no x, y and z; state the columns as a layout, like 'id,x,y,z'"
        )
    dialect.newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    dialect.decimal_mark = _decimal_mark(dialect, lines[first:])
    return Preamble(dialect, names, list(above.values()), first, count, starts_with_name)


def _find_table(dialect: Dialect, lines: list[str]) -> tuple[int | None, int]:
    """The line of names, if there is one, and the first row. A faulty row must not pass for a title or for units."""
    cells = [[] if is_comment(line) or COUNT.fullmatch(line) else dialect.split(line) for line in lines]
    numbers = [sum(map(_is_number, row)) for row in cells]
    named = next((at for at, line in enumerate(lines) if _names(dialect, line)), None)
    if named is not None and sum(2 * numbers[at] > len(cells[at]) for at in range(named)) < 3:
        return named, next((at for at in range(named + 1, len(lines)) if numbers[at]), len(lines))
    widths = Counter(len(row) for row, count in zip(cells, numbers, strict=True) if count >= 3)
    width = max(reversed(widths), key=widths.__getitem__, default=0)
    is_row = (
        (n > 1 and len(row) == width) or (2 * n > len(row) and _is_number(row[0]))
        for n, row in zip(numbers, cells, strict=True)
    )
    return None, next((at for at, found in enumerate(is_row) if found and widths), len(lines))


def _is_header(dialect: Dialect, line: str, row: str) -> bool:
    above, below = ([cell for cell in dialect.split(text) if cell] for text in (line, row))
    return not is_comment(line) and len(above) == len(below)


def _is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def _is_row(cells: list[str]) -> bool:
    return len(cells) >= 3 and sum(map(_is_number, cells)) >= 3


def _is_marked_row(dialect: Dialect, line: str) -> bool:
    """Whether a line that starts as a comment does is a point with a name such as #1."""
    return not _split_marker(line)[0].endswith(" ") and _is_row(dialect.split(line)[1:])


def _score(dialect: Dialect, lines: list[str]) -> tuple[int, bool, int]:
    rows = [is_comment(line) for line in lines if _is_row(dialect.split(line))]
    return rows.count(False), any(_names(dialect, line) for line in lines), len(rows)


def _split_marker(line: str) -> tuple[str, str]:
    names = line.lstrip("#/% ")
    return line[: len(line) - len(names)], names


def _names(dialect: Dialect, line: str) -> list[str] | None:
    """The cells of a line that names the coordinates."""
    if not LETTER.search(line) or _is_row(dialect.split(line)):
        return None
    marker, rest = _split_marker(line)
    text = rest if marker.strip() else line
    if dialect.separator == " " and '"' not in text:
        text = re.sub(r"\s(?=[(\[])", "", text)  # A unit belongs to the name before it.
    names = [from_text(cell) for cell in dialect.split(text)]
    if len(names) < 3:
        return None
    try:
        find_axes(names)
    except FormatError:
        return None
    return names


def _decimal_mark(dialect: Dialect, rows: list[str]) -> str:
    sign_of_comma = '"' if dialect.separator == "," else ","  # Between commas, a cell with one is quoted.
    if not any(sign_of_comma in line for line in rows):
        return "."
    numbers = [cell for line in rows for cell in dialect.split(line) if _is_number(cell)]
    with_comma = [cell for cell in numbers if "," in cell and "." not in cell[cell.index(",") :]]
    if not with_comma:
        return "."
    if dialect.separator != ";" and all(map(GROUPED.fullmatch, with_comma)):
        if any("." in cell for cell in numbers):
            return "."
        raise FormatError(f"{with_comma[0]} may have a decimal comma or a thousands separator; write it with a point")
    return ","
