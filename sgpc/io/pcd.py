"""PCD, the Point Cloud Library's format, as text, binary and compressed."""

import re
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import notes, pcl, rows, viewpoint
from sgpc.io.description import Description
from sgpc.io.export import Export, exporting
from sgpc.io.table import MAX_PADDING, Columns, Table, fields_of, in_memory, on_disk, to_records, unique

MAX_COMPRESSED = 1 << 28  # Bytes of points that are written as one LZF block; more are written as plain binary.
MAX_LZF_RATIO = 88  # Three bytes stand for at most 264.
PAGE = 1 << 16  # PCL pads binary files by up to one page of memory.
ENCODINGS = ("binary", "ascii", "binary_compressed")
KEYWORDS = ("VERSION", "FIELDS", "COLUMNS", "SIZE", "TYPE", "COUNT", "WIDTH", "HEIGHT", "VIEWPOINT", "POINTS", "DATA")
TYPES = ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8")
PADDING = "_"


@dataclass
class Header:
    entries: dict[str, list[str]]
    comments: list[str]

    @classmethod
    def read(cls, file: BinaryIO) -> "Header":
        header, lines = cls({}, []), rows.header_lines(file)
        while "DATA" not in header.entries:
            line = next(lines)
            keyword, *values = line.split() or [""]
            if keyword.upper() in KEYWORDS:
                header.entries[keyword.upper()] = values
            elif keyword.startswith("#"):
                header.comments += [] if ".PCD v" in line else [line.strip()[1:].removeprefix(" ")]
            elif keyword:
                raise FormatError(f"its header has a line that is not PCD: {line[:60]!r}")
        return header

    def numbers(self, keyword: str, default: list[int]) -> list[int]:
        values = self.entries.get(keyword) or list(map(str, default))
        if len(values) != len(default) or not all(re.fullmatch("[0-9]{1,15}", value) for value in values):
            raise FormatError(f"its {keyword} line must have {len(default)} whole numbers, not {' '.join(values)!r}")
        return list(map(int, values))

    @property
    def shape(self) -> tuple[int, int]:
        return self.numbers("HEIGHT", [1])[0], self.numbers("WIDTH", [0])[0]

    @property
    def count(self) -> int:
        return self.numbers("POINTS", [self.shape[0] * self.shape[1]])[0]

    def record(self) -> tuple[np.dtype, list[str]]:
        """All fields, and the names of those that are padding."""
        names = self.entries.get("FIELDS") or self.entries.get("COLUMNS", [])
        kinds = self.entries.get("TYPE", ["F"] * len(names))
        sizes, widths = self.numbers("SIZE", [4] * len(names)), self.numbers("COUNT", [1] * len(names))
        codes = [f"{kind.lower()}{size}" for kind, size in zip(kinds, sizes, strict=False)]
        if not any(widths) or len(kinds) != len(names) or not set(codes) <= set(TYPES) or sum(widths) > 1 << 16:
            raise FormatError("its FIELDS, SIZE, TYPE and COUNT lines do not describe a point")
        fields = zip(unique(names), codes, widths, strict=True)
        record = np.dtype([(name, "<" + code, (width,) * (width > 1)) for name, code, width in fields if width])
        return record, [name for name, own in zip(unique(names), names, strict=True) if own == PADDING]


def open_file(path: Path, layout: None) -> Table:
    with path.open("rb") as file:
        header = Header.read(file)
        start = file.tell()
    record, padding = header.record()
    encoding = "".join(header.entries["DATA"]).lower()
    if encoding not in ENCODINGS:
        raise FormatError(f"its DATA is {encoding!r}, not one of {', '.join(ENCODINGS)}")
    read = {"ascii": _read_text, "binary": _read_binary}.get(encoding, _read_compressed)(
        path, start, record, header.count
    )
    noted, comments = notes.from_comments(header.comments)
    style: dict[str, Any] = {"encoding": encoding}
    if encoding == "binary" and (gaps := _gaps(record, padding)):
        style["padding"] = gaps
    if header.shape[0] > 1:
        noted["shape"] = header.shape
    if (pose := viewpoint.to_pose(header.entries.get("VIEWPOINT", []))) is not None:
        style["viewpoint"] = header.entries["VIEWPOINT"]
        noted.setdefault("pose", pose.tolist())

    def unpadded(first: int, stop: int) -> Columns:
        return {name: values for name, values in read(first, stop).items() if name not in padding}

    return Table("pcd", header.count, unpadded, Description(comments=comments, style=style), noted)


def count_points(path: Path, layout: None) -> int:
    with path.open("rb") as file:
        return Header.read(file).count


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    with exporting(batches, path) as export, path.open("wb") as file:
        export = export.in_own_types() if export.origin == "pcd" else pcl.in_usual_form(export)
        export = export.without_spaces().widened()
        encoding = export.style("pcd").get("encoding", "binary")
        if encoding == "ascii":
            export = _with_printable_colour(export)
        record = _record(export)
        if encoding == "binary_compressed" and export.count * record.itemsize > MAX_COMPRESSED:
            encoding = "binary"
        file.write(_header(export, record, encoding).encode(errors="surrogateescape"))
        if encoding == "binary_compressed":
            file.write(_compress(export))
            return
        for block in export.blocks():
            file.write(
                rows.format_block(block) if encoding == "ascii" else to_records(block, record).view(np.uint8).data
            )


def _gaps(record: np.dtype, padding: list[str]) -> dict[str, int]:
    """Bytes of padding, by the name of the field before them."""
    gaps: dict[str, int] = {}
    last = ""
    for name in record.names or ():
        if name in padding:
            gaps[last] = gaps.get(last, 0) + record[name].itemsize
        else:
            last = name
    return gaps


def _read_binary(path: Path, start: int, record: np.dtype, count: int) -> Callable[[int, int], Columns]:
    size, end = path.stat().st_size, start + count * record.itemsize
    if size < end or size - end > PAGE or (size - end >= record.itemsize and np.fromfile(path, "u1", offset=end).any()):
        raise FormatError(f"its header says {count} points, but it holds {(size - start) // record.itemsize}")
    return on_disk(path, start, record)


def _read_text(path: Path, start: int, record: np.dtype, count: int) -> Callable[[int, int], Columns]:
    with path.open(encoding="latin-1") as file:
        file.seek(start)
        sample = [line.split() for line in file.readlines(1 << 16) if line.strip()]
        file.seek(start)
        # A packed colour that is declared as a float is often written as the integer with the same bits.
        types, column = {}, 0
        for name in record.names or ():
            is_bits = name in ("rgb", "rgba") and record[name] == "<f4"
            is_bits = is_bits and all("".join(row[column : column + 1]).isdigit() for row in sample)
            types[name] = np.dtype("<u4") if is_bits else record[name]
            column += record[name].itemsize // record[name].base.itemsize
        columns = rows.parse(file, np.dtype(list(types.items())))
    if (held := len(next(iter(columns.values())))) != count:
        raise FormatError(f"its header says {count} points, but it holds {held}")
    return in_memory({name: values.view(record[name].base) for name, values in columns.items()})


def _read_compressed(path: Path, start: int, record: np.dtype, count: int) -> Callable[[int, int], Columns]:
    """The data is one LZF block of whole columns. PCL leaves padding out of it."""
    import lzf

    if not count:
        return in_memory(fields_of(np.empty(0, record)))
    with path.open("rb") as file:
        file.seek(start)
        stored, size = struct.unpack("<II", file.read(8).ljust(8, b"\xff"))
        if stored > path.stat().st_size - start - 8:
            raise FormatError("it is cut off inside its compressed points")
        block = file.read(stored)
    names = [
        name for name in record.names or () if size == count * record.itemsize or not re.fullmatch(r"_(_\d+)?", name)
    ]
    if size != count * (row_size := sum(record[name].itemsize for name in names)):
        raise FormatError(f"its header says {count} points, but it holds {size // max(row_size, 1)}")
    try:
        data = lzf.decompress(block, size) if 0 < size <= MAX_LZF_RATIO * stored else None
    except ValueError:
        data = None
    if data is None or len(data) != size:
        raise FormatError("its compressed points are damaged")
    offsets = np.cumsum([0, *(record[name].itemsize * count for name in names)])
    return in_memory(
        {name: np.frombuffer(data, record[name], count, at) for name, at in zip(names, offsets, strict=False)}
    )


def _compress(export: Export) -> bytes:
    import lzf

    data = b"".join(
        v.astype(v.dtype.newbyteorder("<")).tobytes() for name in export.fields for v in export.column(name)
    )
    block = lzf.compress(data, len(data) + len(data) // 16 + 64) if data else b""
    return struct.pack("<II", len(block), len(data)) + block


def _with_printable_colour(export: Export) -> Export:
    """The bits of an opaque colour can be those of a NaN, so text has them as an integer."""
    names = [name for name in ("rgb", "rgba") if name in export.fields and export.fields[name].dtype == np.float32]
    names = [name for name in names if not all(np.isfinite(values).all() for values in export.column(name))]
    return export.replaced(names, lambda block: {name: block[name].view(np.uint32) for name in names})


def _record(export: Export) -> np.dtype:
    gaps = export.style("pcd").get("padding", {})
    fields: list[Any] = []
    for name in ["", *export.fields]:
        if name:
            fields.append((name, export.fields[name].dtype.newbyteorder("<"), export.fields[name].shape[1:]))
        if name in gaps and sum(gaps.values()) <= MAX_PADDING:
            fields.append((f"{PADDING} {name}", "u1", (gaps[name],)))
    return np.dtype(fields)


def _header(export: Export, record: np.dtype, encoding: str) -> str:
    noted = export.all_notes()
    height, width = noted.pop("shape", (1, export.count))
    words, is_exact = viewpoint.from_pose(noted.get("pose"), export.style("pcd").get("viewpoint", []))
    if is_exact:
        noted.pop("pose", None)
    types = [record[name] for name in record.names or ()]
    entries: dict[str, list[Any]] = {
        "VERSION": ["0.7"],
        "FIELDS": [name.split(" ")[0] for name in record.names or ()],
        "SIZE": [dtype.base.itemsize for dtype in types],
        "TYPE": [dtype.base.kind.upper() for dtype in types],
        "COUNT": [dtype.itemsize // dtype.base.itemsize for dtype in types],
        **{"WIDTH": [width], "HEIGHT": [height], "VIEWPOINT": words, "POINTS": [export.count], "DATA": [encoding]},
    }
    comments = [".PCD v0.7 - Point Cloud Data file format", *export.description.comments, *notes.to_comments(noted)]
    lines = [f"# {text}" for text in comments] + [" ".join(map(str, [key, *entries[key]])) for key in entries]
    return "\n".join(lines) + "\n"
