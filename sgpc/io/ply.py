"""PLY. NumPy reads and writes rows of plain numbers; plyfile, which is far slower, reads those with lists."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import colour, notes, rows
from sgpc.io.export import exporting, warn
from sgpc.io.table import Columns, Description, Table, in_memory, on_disk, to_records, unique

ORDERS = {"ascii": "<", "binary_little_endian": "<", "binary_big_endian": ">"}
NAMES = {"i1": "char", "u1": "uchar", "i2": "short", "u2": "ushort", "i4": "int", "u4": "uint", "f4": "float"}
NAMES |= {"f8": "double", "i8": "int64", "u8": "uint64"}  # The last two are not standard, and few tools read them.
TYPES = {name: code for code, name in NAMES.items()} | {np.dtype(code).name: code for code in NAMES}
USUAL_NAMES = {"normalx": "nx", "normaly": "ny", "normalz": "nz"}


@dataclass
class Element:
    name: str
    count: int
    properties: list[tuple[str, str | None]] = field(default_factory=list)  # Name and type; a list's type is None.

    def record(self, order: str) -> np.dtype | None:
        names, codes = unique(name for name, _ in self.properties), [code for _, code in self.properties]
        return None if None in codes else np.dtype([(n, order + str(c)) for n, c in zip(names, codes, strict=True)])


@dataclass
class Header:
    encoding: str = ""
    comments: list[str] = field(default_factory=list)
    obj_info: list[str] = field(default_factory=list)
    elements: list[Element] = field(default_factory=list)

    @classmethod
    def read(cls, file: BinaryIO) -> "Header":
        header, lines = cls(), rows.header_lines(file)
        if next(lines).strip().lower() != "ply":
            raise FormatError("it does not start with the line 'ply'")
        while (line := next(lines)).strip() != "end_header":
            header._add(line)
        if not header.encoding:
            raise FormatError("its header has no format line")
        return header

    @property
    def vertex(self) -> Element:
        for element in self.elements:
            if element.name.lower() in ("vertex", "vertices", "point", "points"):
                return element
        raise FormatError(f"it has no vertex element, only {', '.join(e.name for e in self.elements) or 'a header'}")

    def _add(self, line: str) -> None:
        match line.split():
            case ["format", encoding, _] if encoding in ORDERS:
                self.encoding = encoding
            case ["comment" | "obj_info" as keyword, *_]:
                (self.comments if keyword == "comment" else self.obj_info).append(line.lstrip()[len(keyword) + 1 :])
            case ["element", name, count] if re.fullmatch("[0-9]{1,18}", count):
                self.elements.append(Element(name, int(count)))
            case ["property", "list", _, _, name] if self.elements:
                self.elements[-1].properties.append((name, None))
            case ["property", kind, *name] if self.elements and kind in TYPES and name:
                self.elements[-1].properties.append((" ".join(name), TYPES[kind]))
            case [_, *_]:
                raise FormatError(f"its header has a line that is not PLY: {line[:60]!r}")


def open_file(path: Path, layout: None) -> Table:
    with path.open("rb") as file:
        header = Header.read(file)
        start = file.tell()
    vertex = header.vertex
    noted, comments = notes.from_comments(header.comments)
    style: dict[str, Any] = {"encoding": header.encoding} | ({"obj_info": header.obj_info} if header.obj_info else {})
    if lists := [name for name, code in vertex.properties if code is None]:
        style["lists"] = lists
    read = _open_rows(path, header, start)
    if left := [
        f"{element.count} {element.name}" for element in header.elements if element.count and element != vertex
    ]:
        warn(f"only the vertices of {path.name} are stored, not its faces or other elements: {', '.join(left)}")
    arrays = noted["arrays"] if isinstance(noted.get("arrays"), dict) else {}
    description = Description(comments=comments, style=style)
    return Table("ply", vertex.count, lambda *ends: _joined(read(*ends), arrays), description, noted)


def count_points(path: Path, layout: None) -> int:
    with path.open("rb") as file:
        return Header.read(file).vertex.count


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    with exporting(batches, path) as export, path.open("wb") as file:
        export = export.in_own_types() if export.origin == "ply" else colour.as_8_bits(export.respelled(USUAL_NAMES))
        export = export.without_spaces().without_64_bit_integers("PLY")
        style = export.style("ply")
        arrays = {name: values.shape[1] for name, values in export.fields.items() if values.ndim == 2}
        lists = {name: arrays.pop(name) for name in list(arrays) if name in style.get("lists", ())}
        export = export.flattened(lists)
        kinds = {name: NAMES[values.dtype.str[1:]] for name, values in export.fields.items()}
        for name, length in lists.items():
            count_type = np.min_scalar_type(length)
            kinds[name] = f"list {NAMES[count_type.str[1:]]} {kinds[name]}"
            export = export.replaced([name], partial(_with_count, name, count_type))
        encoding = style["encoding"] if style.get("encoding") in list(ORDERS) else "binary_little_endian"
        noted = export.all_notes() | ({"arrays": arrays} if arrays else {})
        lines = [
            *("ply", f"format {encoding} 1.0"),
            *(f"comment {text}" for text in export.description.comments + notes.to_comments(noted)),
            *(f"obj_info {text}" for text in style.get("obj_info", ())),
            f"element vertex {export.count}",
            *(f"property {kind} {name}" for name, kind in kinds.items()),
            "end_header\n",
        ]
        file.write("\n".join(lines).encode(errors="surrogateescape"))
        order: Any = ORDERS[encoding]
        record = np.dtype([(name, v.dtype.newbyteorder(order), v.shape[1:]) for name, v in export.fields.items()])
        for block in export.blocks():
            file.write(
                rows.format_block(block) if encoding == "ascii" else to_records(block, record).view(np.uint8).data
            )


def _with_count(name: str, count_type: np.dtype, block: Columns) -> Columns:
    count, length = block[name].shape
    return {f"length of {name}": np.full(count, length, count_type), name: block[name]}


def _open_rows(path: Path, header: Header, start: int) -> Any:
    vertex, order = header.vertex, ORDERS[header.encoding]
    before = header.elements[: header.elements.index(vertex)]
    record = vertex.record(order)
    size = path.stat().st_size - start
    if sum(e.count * max(len(e.properties), 1) for e in header.elements) > size:
        raise FormatError(f"it is cut off: its header promises {vertex.count} vertices, but {size} bytes follow")
    if not vertex.properties:
        raise FormatError("its vertices have no properties")
    if record is not None and header.encoding == "ascii":
        return in_memory(_read_text(path, header, start, record))
    sizes = [e.count and (None if (r := e.record(order)) is None else r.itemsize * e.count) for e in before]
    if record is None or None in sizes:
        return in_memory(_read_with_lists(path, header))
    skipped = sum(size or 0 for size in sizes)
    held = max(size - skipped, 0) // record.itemsize
    if held < vertex.count or (held > vertex.count and not any(e.count for e in header.elements[len(before) + 1 :])):
        raise FormatError(f"its header says {vertex.count} vertices, but it holds {held}")
    return on_disk(path, start + skipped, record)


def _read_text(path: Path, header: Header, start: int, record: np.dtype) -> Columns:
    vertex = header.vertex
    position = header.elements.index(vertex)
    with path.open(encoding="latin-1") as file:
        file.seek(start)
        lines = filter(str.strip, file)
        skipped = sum(element.count for element in header.elements[:position])
        columns = rows.parse(islice(lines, skipped, skipped + vertex.count), record)
        held = len(next(iter(columns.values())))
        if not any(element.count for element in header.elements[position + 1 :]):
            held += sum(1 for _ in lines)
    if held != vertex.count:
        raise FormatError(f"its header says {vertex.count} vertices, but it holds {held}")
    return columns


def _read_with_lists(path: Path, header: Header) -> Columns:
    import plyfile

    try:
        vertices = plyfile.PlyData.read(path)[header.vertex.name].data
    except (plyfile.PlyParseError, ValueError, OverflowError) as error:
        raise FormatError(f"it is cut off or damaged: {error}") from None
    columns = {}
    for name in vertices.dtype.names:
        values = vertices[name]
        if values.dtype != object:
            columns[name] = np.array(values)
        elif len(lengths := set(map(len, values))) == 1 and lengths != {0}:
            columns[name] = np.stack(values)
        elif len(lengths) > 1:
            warn(f"the vertex property {name} of {path.name} is not stored: its lists differ in length")
    return columns


def _joined(block: Columns, widths: dict[str, Any]) -> Columns:
    """With name_0, name_1 and so on as the one array that they were written from."""
    for name, width in widths.items():
        parts = [f"{name}_{index}" for index in range(min(width, len(block) + 1) if isinstance(width, int) else 0)]
        if parts and name not in block and all(part in block and block[part].ndim == 1 for part in parts):
            whole = np.column_stack([block[part] for part in parts])
            block = dict(
                (name, whole) if key == parts[0] else (key, v) for key, v in block.items() if key not in parts[1:]
            )
    return block
