"""Rows that have lists, and so must be walked one by one. Few clouds have any."""

import io
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import rows
from sgpc.io.export import warn
from sgpc.io.ply.header import Element
from sgpc.io.table import Columns, fields_of, find_axes

Row = list[bytes]  # The items of each property.


def text_rows(lines: Iterable[str], element: Element) -> Iterator[Row]:
    for line in lines:
        words, row, at = line.encode("latin-1").split(), [], 0
        for each in element.properties:
            length = 1
            if each.length_type:
                length, at = int(word) if (word := b"".join(words[at : at + 1])[:18]).isdigit() else len(words), at + 1
            row.append(b" ".join(words[at : at + length]))
            at += length
        if at != len(words):
            raise FormatError(f"its rows do not match its header: {line.strip()[:60]!r}")
        yield row


def binary_rows(file: io.BytesIO, element: Element, order: str) -> Iterator[Row]:
    """A negative length counts as a huge one."""

    def take(count: int, code: str) -> bytes:
        size = count * int(code[1])
        if len(data := file.read(min(size, 1 << 31))) < size:
            raise FormatError(f"it is cut off or damaged inside its element {element.name}")
        return data

    def length(code: str | None) -> int:
        return int.from_bytes(take(1, code), "big" if order == ">" else "little") if code else 1

    return ([take(length(each.length_type), each.type) for each in element.properties] for _ in range(element.count))


def from_text(table: list[Row], vertex: Element) -> Columns:
    record, kept = _regular(table, vertex, "<", lambda cell, _: len(cell.split()))
    return rows.parse((b" ".join(row).decode("latin-1") for row in kept), record)


def from_binary(table: list[Row], vertex: Element, order: str) -> Columns:
    record, kept = _regular(table, vertex, order, lambda cell, size: len(cell) // size)
    return fields_of(np.frombuffer(b"".join(map(b"".join, kept)), record))


def _regular(
    table: list[Row], vertex: Element, order: str, length_of: Callable[[bytes, int], int]
) -> tuple[np.dtype, Iterator[Row]]:
    """The record and the rows without the lists that are empty or differ in length."""
    items, fields = vertex.record(order), {}
    for index, (name, each) in enumerate(zip(items.names or (), vertex.properties, strict=True)):
        if not each.length_type:
            fields[index] = (name, items[name])
        elif len(lengths := {length_of(row[index], items[name].itemsize) for row in table}) > 1:
            warn(f"the vertex property {name} is not stored: its lists differ in length")
        elif any(lengths):
            fields[index] = (name, np.dtype((items[name], (*lengths,))))
    find_axes([name for name, _ in fields.values()])
    return np.dtype(list(fields.values())), ([row[index] for index in fields] for row in table)
