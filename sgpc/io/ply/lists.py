"""Rows that have lists, and so must be walked one by one. Few clouds have any."""

import io
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from sgpc import limits
from sgpc.errors import FormatError
from sgpc.io import declared
from sgpc.io.names import find_axes, unique
from sgpc.io.ply.header import Element
from sgpc.io.table import MAX_COLUMNS, Columns, fields_of

LENGTH = "_length"  # Ends the name of the field that says how much of a padded array is each point's list.
MAX_PADDED = 1 << 28  # Items of such an array.
LONGEST_LENGTH = 18  # Digits.
Row = list[bytes]  # The items of each property.


def text_rows(lines: Iterable[str], element: Element) -> Iterator[Row]:
    for line in lines:
        words, row, at = line.encode("latin-1").split(), [], 0
        for each in element.properties:
            length = 1
            if each.length_type:
                word = b"".join(words[at : at + 1])[:LONGEST_LENGTH]
                length = int(word) if word.isdigit() else len(words)  # Too long, so that the row is refused.
                at += 1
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
    record, padded, lengths = _regular(table, vertex, "<", lambda cell, _: len(cell.split()), lambda _: b" 0")
    return declared.parse((b" ".join(row).decode("latin-1") + "\n" for row in padded), record) | lengths


def from_binary(table: list[Row], vertex: Element, order: str) -> Columns:
    record, padded, lengths = _regular(table, vertex, order, lambda cell, size: len(cell) // size, bytes)
    return fields_of(np.frombuffer(b"".join(map(b"".join, padded)), record)) | lengths


def _regular(
    table: list[Row], vertex: Element, order: str, length_of: Callable[[bytes, int], int], zero: Callable[[int], bytes]
) -> tuple[np.dtype, list[Row], dict[str, np.ndarray]]:
    """The record, the rows with each list padded to the longest, and the lengths of the lists that differ in length."""
    items, fields, ragged = vertex.record(order), [], {}
    for index, (name, each) in enumerate(zip(items.names or (), vertex.properties, strict=True)):
        if not each.length_type:
            fields.append((name, items[name]))
            continue
        lengths = [length_of(row[index], items[name].itemsize) for row in table]
        longest = max(lengths, default=0)
        limits.check(longest, MAX_COLUMNS, f"items in a list {name}")
        limits.check(longest * len(table), MAX_PADDED, f"items in the padded lists {name}")
        fields += [(name, np.dtype((items[name], (longest,))))] if longest else []
        if min(lengths, default=0) < longest:
            ragged[name + LENGTH] = np.array(lengths, np.min_scalar_type(longest))
            for row, length in zip(table, lengths, strict=True):
                row[index] += zero(items[name].itemsize) * (longest - length)
    names = [name for name, _ in fields]
    find_axes(names)
    return np.dtype(fields), table, dict(zip(unique([*names, *ragged])[len(names) :], ragged.values(), strict=True))
