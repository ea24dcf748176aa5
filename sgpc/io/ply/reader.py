"""PLY to columns."""

from collections import deque
from collections.abc import Callable
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import notes, rows
from sgpc.io.description import Description
from sgpc.io.export import warn
from sgpc.io.forms import has_form
from sgpc.io.ply import lists
from sgpc.io.ply.header import ORDERS, Element, Header
from sgpc.io.table import MAX_COLUMNS, Columns, Table, in_memory, on_disk


def open_file(path: Path, layout: None) -> Table:
    with path.open("rb") as file:
        header = Header.read(file)
        start = file.tell()
    vertex, size = header.vertex, path.stat().st_size - start
    if sum(e.count * max(len(e.properties), 1) for e in header.elements) > size:
        raise FormatError(f"it is cut off: its header promises {vertex.count} vertices, but {size} bytes follow")
    if not vertex.properties:
        raise FormatError("its vertices have no properties")
    position = header.elements.index(vertex)
    before, is_last = header.elements[:position], not any(e.count for e in header.elements[position + 1 :])
    if header.encoding == "ascii":
        read = in_memory(_read_text(path, start, before, vertex, is_last))
    else:
        read = _read_binary(path, start, before, vertex, is_last, ORDERS[header.encoding])
    if left := [f"{e.count} {e.name}" for e in header.elements if e.count and e is not vertex]:
        warn(f"only the vertices of {path.name} are stored, not its faces or other elements: {', '.join(left)}")
    noted, comments = notes.from_comments(header.comments)
    style: dict[str, Any] = {"encoding": header.encoding, "obj_info": header.obj_info or None}
    description = Description(comments=comments, style=style | {"lists": vertex.lists or None})
    arrays = noted["arrays"] if has_form(noted.get("arrays"), {str: range(1, MAX_COLUMNS)}) else {}
    return Table("ply", vertex.count, lambda *ends: _joined(read(*ends), arrays), description, noted)


def count_points(path: Path, layout: None) -> int:
    with path.open("rb") as file:
        return Header.read(file).vertex.count


def _check_count(vertex: Element, held: int, is_last: bool) -> None:
    if held < vertex.count or (held > vertex.count and is_last):
        raise FormatError(f"its header says {vertex.count} vertices, but it holds {held}")


def _read_text(path: Path, start: int, before: list[Element], vertex: Element, is_last: bool) -> Columns:
    with path.open(encoding="latin-1") as file:
        file.seek(start)
        lines, skipped = filter(str.strip, file), sum(element.count for element in before)
        own = islice(lines, skipped, skipped + vertex.count)
        if vertex.lists:
            columns = lists.from_text(list(lists.text_rows(own, vertex)), vertex)
        else:
            columns = rows.parse(own, vertex.record("<"))
        _check_count(vertex, len(next(iter(columns.values()))) + (sum(1 for _ in lines) if is_last else 0), is_last)
    return columns


def _read_binary(
    path: Path, start: int, before: list[Element], vertex: Element, is_last: bool, order: str
) -> Callable[[int, int], Columns]:
    if not any(element.lists for element in (*before, vertex)):
        start += sum(element.count * element.record(order).itemsize for element in before)
        _check_count(vertex, max(path.stat().st_size - start, 0) // vertex.record(order).itemsize, is_last)
        return on_disk(path, start, vertex.record(order))
    file = BytesIO(path.read_bytes())
    file.seek(start)
    for element in before:
        deque(lists.binary_rows(file, element, order), maxlen=0)
    table = list(lists.binary_rows(file, vertex, order))
    if is_last and file.read().strip():
        raise FormatError(f"its header says {vertex.count} vertices, but it holds more")
    return in_memory(lists.from_binary(table, vertex, order))


def _joined(block: Columns, widths: dict[str, int]) -> Columns:
    """With name_0, name_1 and so on as the one array that they were written from."""
    for name, width in widths.items():
        parts = [f"{name}_{index}" for index in range(width if f"{name}_0" in block else 0)]
        if parts and name not in block and all(part in block and block[part].ndim == 1 for part in parts):
            whole, rest = np.column_stack([block[part] for part in parts]), set(parts[1:])
            block = dict((name, whole) if key == parts[0] else (key, v) for key, v in block.items() if key not in rest)
    return block
