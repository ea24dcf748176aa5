"""The rows of a text table as columns, block by block."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import TextIOWrapper
from itertools import count, islice
from typing import Any, NoReturn, TextIO

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import rows
from sgpc.io.names import find_axes, plain
from sgpc.io.numbers import smallest_integer_type, whole_range
from sgpc.io.places import Place
from sgpc.io.text import cells
from sgpc.io.text.cells import Column
from sgpc.io.text.dialect import COMMENT, Preamble, from_text

BLOCK_CHARACTERS = 1 << 18
SUMMARY = re.compile(r"((grand )?totals?|sum|summe|mean|average):?", re.IGNORECASE)  # As spreadsheets add a row.
SWAPPED_MARKS = str.maketrans(",.", ".,")


def open_text(place: Place, newline: str | None = None) -> TextIO:
    return TextIOWrapper(place.open("rb"), "utf-8-sig", "surrogateescape", newline)


class Body:
    """Reads a table whose first lines are known. Under a decimal comma, points and commas trade places meanwhile."""

    def __init__(self, place: Place, preamble: Preamble, first_lines: list[str], names: list[str] | None) -> None:
        self.remarks: list[str] = []  # The comments and counts between the rows.
        self._place, self._preamble, self._has_names = place, preamble, names is not None
        separator = self._swapped(preamble.dialect.separator)
        self._delimiter = None if separator == " " else separator
        sample = [preamble.dialect.split(line) for line in first_lines[preamble.first_row :] if preamble.is_row(line)]
        self._width = _width(sample, names or [])
        self._names = [*(names or []), *[""] * self._width]
        self._axes = [self._names.index(axis) for axis in find_axes(names)] if names else [0, 1, 2]
        # The distinct cells of each column in the first rows, and the columns that have words or gaps there.
        self._samples = [{self._swapped(row[at]) for row in sample if at < len(row)} for at in range(self._width)]
        others = [at for at in range(self._width) if at not in self._axes]
        self._text = {at for at in others if any(map(cells.is_text, self._samples[at]))}
        self._gapped = {at for at, own in enumerate(self._samples) if any(c.lower() in cells.MISSING for c in own)}

    def columns(self) -> list[Column]:
        columns = None
        while columns is None:  # Once more if words start far down a column.
            columns = self._read() if self._width else []
        return columns

    def _swapped(self, text: str) -> str:
        return text.translate(SWAPPED_MARKS) if self._preamble.dialect.decimal_mark == "," else text

    def _blocks(self) -> Iterator[str]:
        with open_text(self._place) as file:
            for _ in range(self._preamble.first_row):
                file.readline()
            while text := file.read(BLOCK_CHARACTERS) + file.readline():
                yield text

    def _read(self) -> list[Column] | None:
        self.remarks = []
        parts: list[list[Any]] = [[] for _ in range(self._width)]
        # For each column of text, its words, numbered in the order of their first use.
        codes: dict[int, dict[str, int]] = {index: defaultdict(count().__next__) for index in self._text}
        for block in self._blocks():
            text, table = self._load(block)
            floats = [None if values.dtype == object else values for values in table]
            for index, numbers in enumerate(rows.with_all_digits(text, self._delimiter, floats)):
                if index in codes:
                    parts[index].append(np.fromiter(map(codes[index].__getitem__, table[index].tolist()), np.int64))
                elif isinstance(numbers := numbers or cells.to_numbers(table[index]), str):
                    self._take_as_text(index, numbers)
                    return None
                else:
                    parts[index].append(numbers)
        return [self._column(index, own, codes.get(index)) for index, own in enumerate(parts)]

    def _load(self, block: str) -> tuple[str, list[np.ndarray]]:
        """The block's rows as text, and as columns of numbers or of cells."""
        with suppress(ValueError):
            return (text := self._swapped(block)), self._load_tidy(text)
        text = self._swapped(self._only_rows(block))
        if self._delimiter and ' "' in text:  # NumPy sees a quote only at the very start of a cell.
            text = re.sub(f'(?m)(^|{re.escape(self._delimiter)}) +"', r'\1"', text)
        lines = text.split("\n") if text else []
        try:
            table = rows.load(lines, object, self._delimiter, range(self._width))
        except ValueError:
            self._refuse_width()
        if len(table) != len(lines):
            self._refuse(lambda line, _: line.count('"') % 2 == 1, lambda _: "a quote that is not closed")
        return text, list(table.T)

    def _load_tidy(self, text: str) -> list[np.ndarray]:
        """Raises ValueError unless each line is a row, with numbers wherever the first rows had them."""
        as_cells = self._text | self._gapped
        if not as_cells and '"' not in text:
            return rows.read_floats(text, self._delimiter, self._width)
        may_have_comment = 0 in as_cells and any(mark in text for mark in COMMENT)
        if may_have_comment or as_cells >= set(self._axes) or (self._delimiter and '"' in text and ' "' in text):
            raise ValueError("NumPy would take a comment or a blank for a row, or miss a quote")
        lines = text.split("\n")
        record = [(str(at), object if at in as_cells else np.float64) for at in range(self._width)]
        table = rows.load(lines, record, self._delimiter)
        if '"' in text and len(table) != len(lines) - lines.count(""):
            raise ValueError("an open quote joins lines")
        return [table[name].copy() for name, _ in record]

    def _only_rows(self, block: str) -> str:
        preamble, kept = self._preamble, []
        separator = preamble.dialect.separator
        for line in block.split("\n"):
            if preamble.is_row(line):
                kept.append(line)
                width = len(line.split()) if separator == " " else line.rstrip(separator + " ").count(separator) + 1
                if width > self._width and _filled(preamble.dialect.split(line)) > self._width:
                    self._refuse_width()
            elif preamble.is_remark(line):
                self.remarks.append(line)
        return "\n".join(kept)

    def _take_as_text(self, index: int, word: str) -> None:
        has_numbers = any(cells.as_number(cell) != "nan" for cell in self._samples[index])
        if index in self._axes or (has_numbers and not cells.holds_names(self._names[index])):
            self._refuse_word(index, word)
        self._text.add(index)

    def _column(self, index: int, parts: list[Any], codes: dict[str, int] | None) -> Column:
        column: Column | str
        if codes is None:
            column = Column(*rows.joined(parts))
        else:
            distinct: dict[str, int] = {}
            merged = np.array([distinct.setdefault(word.strip(), len(distinct)) for word in codes], np.int64)
            column = cells.interpret(self._names[index], merged[np.concatenate(parts)], list(distinct))
        if isinstance(column, str):
            self._refuse_word(index, column)
        if column.words is not None:
            column = column._replace(words=[from_text(self._swapped(word)) for word in column.words])
            self._check_last_row(index, column.words[column.values[-1]] if column.words else "")
        written = (cells.as_number(cell) or "" for cell in self._samples[index])
        is_whole = column.values.dtype.kind != "f" or all(map(cells.INTEGER.fullmatch, written))
        if is_whole and column.remainders is None and (ends := whole_range(column.values)):
            return column._replace(values=column.values.astype(smallest_integer_type(*ends)))
        return column

    def _check_last_row(self, index: int, word: str) -> None:
        if index == 0 and SUMMARY.fullmatch(word):
            raise FormatError(f"its last row starts with {word!r}, so it seems to be no point; remove or rename it")

    def _refuse_word(self, index: int, word: str) -> NoReturn:
        word = self._swapped(word.strip())
        name, shown = self._names[index], repr(word[:40])
        if index in self._axes:
            hint = "" if self._has_names else "; if x, y and z are not the first columns, state a layout: 'id,x,y,z'"
        elif plain(name) in cells.NUMERIC_NAMES:
            hint = f" in column {name}"
        else:
            hint = f"; if column {name or index + 1} holds names, call it code or id in the header or in a layout"
        self._refuse(lambda _, row: word in row[index : index + 1], lambda _: f"{shown} where a number belongs{hint}")

    def _refuse_width(self) -> NoReturn:
        self._refuse(
            lambda _, row: len(row) < self._width or _filled(row) > self._width,
            lambda row: f"{len(row)} columns, not {self._width}: {self._preamble.dialect.separator.join(row)[:60]!r}",
        )

    def _refuse(self, is_faulty: Callable[[str, list[str]], bool], fault: Callable[[list[str]], str]) -> NoReturn:
        """Goes through the file again to name the line."""
        with open_text(self._place) as file:
            for number, line in islice(enumerate(file, 1), self._preamble.first_row, None):
                if self._preamble.is_row(line) and is_faulty(line, row := self._preamble.dialect.split(line)):
                    raise FormatError(f"line {number} has {fault(row)}")
        raise FormatError(f"a line has {fault([])}")


def _width(sample: list[list[str]], names: list[str]) -> int:
    """That of the header or the first row, less columns at the end that are empty in all the first rows."""
    if not sample:
        return 0
    filled = max(map(_filled, [*sample, names]))
    return max(min(filled, max(len(sample[0]), len(names))), 3)


def _filled(row: list[str]) -> int:
    """Its number of cells, less the empty ones at its end."""
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)
