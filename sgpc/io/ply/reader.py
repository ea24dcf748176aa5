"""PLY to columns. Faces and other elements become the source's attachment, as they are."""

from collections import deque
from collections.abc import Callable
from io import BytesIO
from itertools import islice
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import declared, notes
from sgpc.io.attachment import Attachment
from sgpc.io.description import Description
from sgpc.io.forms import has_form
from sgpc.io.places import Place
from sgpc.io.ply import lists
from sgpc.io.ply.header import ORDERS, Element, Header
from sgpc.io.table import MAX_COLUMNS, Columns, Table, in_memory, on_disk


class Body(NamedTuple):
    before: bytes  # The elements that precede the vertices.
    read: Callable[[int, int], Columns]
    after: bytes


def open_file(place: Place, layout: None) -> Table:
    with place.open("rb") as file:
        header = Header.read(file)
        vertex, size = header.vertex, place.stat().st_size - file.tell()
        if sum(e.count * max(len(e.properties), 1) for e in header.elements) > size:
            raise FormatError(f"it is cut off: its header promises {vertex.count} vertices, but {size} bytes follow")
        if not vertex.properties:
            raise FormatError("its vertices have no properties")
        position = header.elements.index(vertex)
        before, after = header.elements[:position], header.elements[position + 1 :]
        if header.encoding == "ascii":
            body = _read_text(file, before, vertex, after)
        else:
            body = _read_binary(place, file, before, vertex, after, ORDERS[header.encoding])
    noted, comments = notes.from_comments(header.comments)
    style: dict[str, Any] = {"encoding": header.encoding, "obj_info": header.obj_info or None}
    style |= {"lists": vertex.lists or None, "widened": declared.widened(body.read(0, 0), vertex.record("<"))}
    arrays = noted["arrays"] if has_form(noted.get("arrays"), {str: range(1, MAX_COLUMNS)}) else {}
    description = Description(comments=comments, style=style)
    table = Table("ply", vertex.count, lambda *ends: _joined(body.read(*ends), arrays), description, noted)
    if names := [f"{e.count:,} {e.name} elements" for e in (*before, *after) if e.count]:
        declarations = ["".join(element.declaration for element in side) for side in (before, after)]
        parts = [*(text.encode(errors="surrogateescape") for text in declarations), body.before, body.after]
        table.attachment = Attachment(names, parts)
    return table.with_noted_names()


def count_points(place: Place, layout: None) -> int:
    with place.open("rb") as file:
        return Header.read(file).vertex.count


def _check_count(vertex: Element, held: int, is_last: bool) -> None:
    if held < vertex.count or (held > vertex.count and is_last):
        raise FormatError(f"its header says {vertex.count} vertices, but it holds {held}")


def _read_text(file: BinaryIO, before: list[Element], vertex: Element, after: list[Element]) -> Body:
    with declared.body_text(file) as text:
        lines = filter(str.strip, text)
        first = "".join(islice(lines, sum(element.count for element in before)))
        own = islice(lines, vertex.count)
        if vertex.lists:
            columns = lists.from_text(list(lists.text_rows(own, vertex)), vertex)
        else:
            columns = declared.parse(own, vertex.record("<"))
        rest = list(lines)
    held, expected = len(next(iter(columns.values()))), sum(element.count for element in after)
    _check_count(vertex, held if expected else held + len(rest), not expected)
    if len(rest) < expected:
        raise FormatError(f"it is cut off: {len(rest)} of the {expected} rows after its vertices are there")
    return Body(first.encode("latin-1"), in_memory(columns), "".join(rest).encode("latin-1"))


def _read_binary(
    place: Place, file: BinaryIO, before: list[Element], vertex: Element, after: list[Element], order: str
) -> Body:
    start, size, is_last = file.tell(), place.stat().st_size, not any(element.count for element in after)
    if not any(element.lists for element in (*before, vertex)):
        record = vertex.record(order)
        first = file.read(min(sum(element.count * element.record(order).itemsize for element in before), size))
        _check_count(vertex, (size - file.tell()) // record.itemsize, is_last)
        file.seek(vertex.count * record.itemsize, 1)
        return Body(first, on_disk(place, start + len(first), record), b"" if is_last else file.read())
    body = BytesIO(data := file.read())
    for element in before:
        deque(lists.binary_rows(body, element, order), maxlen=0)
    first = data[: body.tell()]
    table = list(lists.binary_rows(body, vertex, order))
    rest = body.read()
    if is_last and rest.strip():
        raise FormatError(f"its header says {vertex.count} vertices, but it holds more")
    return Body(first, in_memory(lists.from_binary(table, vertex, order)), b"" if is_last else rest)


def _joined(block: Columns, widths: dict[str, int]) -> Columns:
    """With name_0, name_1 and so on as the one array that they were written from."""
    for name, width in widths.items():
        parts = [f"{name}_{index}" for index in range(width if f"{name}_0" in block else 0)]
        if parts and name not in block and all(part in block and block[part].ndim == 1 for part in parts):
            whole, rest = np.column_stack([block[part] for part in parts]), set(parts[1:])
            block = dict((name, whole) if key == parts[0] else (key, v) for key, v in block.items() if key not in rest)
    return block
