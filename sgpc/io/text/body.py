"""The rows of a text table as columns, block by block."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import TextIOWrapper
from itertools import islice
from typing import Any, NoReturn, TextIO

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import rows
from sgpc.io.names import find_axes, plain
from sgpc.io.numbers import smallest_integer_type, whole_range
from sgpc.io.places import Place
from sgpc.io.text import cells
from sgpc.io.text.cells import Column
from sgpc.io.text.dialect import COMMENT, Top, from_text

BLOCK_CHARACTERS = 1 << 18
SUMMARY = re.compile(r"((grand )?totals?|sum|summe|mean|average):?", re.IGNORECASE)  # As spreadsheets add a row.
SWAPPED_MARKS = str.maketrans(",.", ".,")


def open_text(place: Place, newline: str | None = None) -> TextIO:
    return TextIOWrapper(place.open("rb"), "utf-8-sig", "surrogateescape", newline)


class Body:
    """Reads a table whose first lines are known. Under a decimal comma, points and commas trade places meanwhile."""

    def __init__(self, place: Place, top: Top, first_lines: list[str], names: list[str] | None) -> None:
        self.remarks: list[str] = []  # The comments and counts between the rows.
        self._place, self._top, self._has_names = place, top, names is not None
        self._separator = self._swapped(top.dialect.separator)
        self._delimiter = None if self._separator == " " else self._separator
        sample = [top.dialect.split(line) for line in first_lines[top.first_row :] if top.is_row(line)]
        filled = max(_filled(row) for row in [*sample, names or []])
        self._width = max(min(filled, max(len(row) for row in [*sample[:1], names or []])), 3) if sample else 0
        self._names = [*(names or []), *[""] * self._width]
        self._axes = [self._names.index(axis) for axis in find_axes(names)] if names else [0, 1, 2]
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
        return text.translate(SWAPPED_MARKS) if self._top.dialect.decimal_mark == "," else text

    def _blocks(self) -> Iterator[str]:
        with open_text(self._place) as file:
            for _ in range(self._top.first_row):
                file.readline()
            while text := file.read(BLOCK_CHARACTERS) + file.readline():
                yield text

    def _read(self) -> list[Column] | None:
        self.remarks = []
        parts: list[list[Any]] = [[] for _ in range(self._width)]
        codes: dict[int, dict[str, int]] = {index: {} for index in self._text}
        for block in self._blocks():
            lines, table = self._load(block)
            spelled = {}
            for index in (at for at, values in enumerate(table) if values.dtype == object and at not in codes):
                if isinstance(found := cells.to_floats(table[index]), str):
                    self._take_as_text(index, found)
                    return None
                spelled[index], table[index] = found
            long = rows.long_columns(lines, table, self._delimiter)
            for index, values in enumerate(table):
                if index in codes:
                    parts[index].append(_coded(values.tolist(), codes[index]))
                elif index in long:
                    own = spelled[index] if index in spelled else rows.load(lines, object, self._delimiter, [index])
                    parts[index].append(rows.exact_numbers(own.ravel(), values))
                else:
                    parts[index].append((values, None))
        return [self._column(index, own, codes.get(index)) for index, own in enumerate(parts)]

    def _load(self, block: str) -> tuple[list[str], list[np.ndarray]]:
        """The block's rows as lines, and as columns of numbers or of cells."""
        loose = self._text | self._gapped
        record = [(str(at), object if at in loose else np.float64) for at in range(self._width)]
        # In a column of words, or with every cell empty, NumPy would take a comment or a blank for a row.
        may_mislead = (0 in loose and any(mark in block for mark in COMMENT)) or loose >= set(self._axes)
        if not may_mislead and not (self._delimiter and ' "' in block):
            lines = (text := self._swapped(block)).split("\n")
            with suppress(ValueError):
                table = rows.load(lines, record, self._delimiter)
                if '"' not in text or len(table) == len(lines) - lines.count(""):  # An open quote joins lines.
                    return lines, [table[name].copy() for name, _ in record]
        text = self._swapped(self._only_rows(block))
        if self._delimiter:
            text = re.sub(f'(?m)(^|{re.escape(self._delimiter)}) +"', r'\1"', text) if ' "' in text else text
        lines = text.split("\n") if text else []
        try:
            table = rows.load(lines, object, self._delimiter, range(self._width))
        except ValueError:
            self._refuse_width()
        if len(table) != len(lines):
            self._refuse(lambda line, _: line.count('"') % 2 == 1, lambda _: "a quote that is not closed")
        return lines, list(table.T)

    def _only_rows(self, block: str) -> str:
        top, kept = self._top, []
        separator = top.dialect.separator
        for line in block.split("\n"):
            if top.is_row(line):
                kept.append(line)
                count = len(line.split()) if separator == " " else line.rstrip(separator + " ").count(separator) + 1
                if count > self._width and _filled(top.dialect.split(line)) > self._width:
                    self._refuse_width()
            elif top.is_remark(line):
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
            column = cells.interpret(self._names[index], np.concatenate(parts), list(codes))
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
            lambda row: f"{len(row)} columns, not {self._width}: {self._top.dialect.separator.join(row)[:60]!r}",
        )

    def _refuse(self, is_faulty: Callable[[str, list[str]], bool], fault: Callable[[list[str]], str]) -> NoReturn:
        """Goes through the file again to name the line."""
        with open_text(self._place) as file:
            for number, line in islice(enumerate(file, 1), self._top.first_row, None):
                if self._top.is_row(line) and is_faulty(line, row := self._top.dialect.split(line)):
                    raise FormatError(f"line {number} has {fault(row)}")
        raise FormatError(f"a line has {fault([])}")


def _filled(row: list[str]) -> int:
    """Its number of cells, less the empty ones at its end."""
    return max((at + 1 for at, cell in enumerate(row) if cell), default=0)


def _coded(words: list[str], codes: dict[str, int]) -> np.ndarray:
    """Numbers the words in the order of their first use."""
    own = {word: codes.setdefault(word.strip(), len(codes)) for word in dict.fromkeys(words)}
    return np.fromiter(map(own.__getitem__, words), np.int64, len(words))
