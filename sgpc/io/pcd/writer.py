"""PointCloud to PCD."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.io import notes, pcl, printing
from sgpc.io.export import Export
from sgpc.io.names import PACKED_COLOURS
from sgpc.io.outgoing import exporting
from sgpc.io.pcd import viewpoint
from sgpc.io.pcd.header import PADDING
from sgpc.io.table import MAX_PADDING, to_records

MAX_COMPRESSED = 1 << 28  # Bytes of points that are written as one LZF block; more are written as plain binary.


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    with exporting(batches, path) as export, path.open("wb") as file:
        if export.origin == "pcd" and not export.style("pcd").get("is_narrowed"):
            export = export.in_own_types()
        else:
            narrow = pcl.narrowed if export.origin == "pcd" else pcl.in_usual_form
            export = narrow(export, has_notes=True)
            pcl.warn_of_float64(export, path.name)
        export = export.with_header_names("pcd").widened()
        encoding = export.style("pcd").get("encoding", "binary")
        if encoding == "ascii":
            export = _with_printable_colour(export)
        remainders = export.remainders() if encoding == "ascii" else []
        record = _record(export.without(remainders), encoding)
        if encoding == "binary_compressed" and export.count * record.itemsize > MAX_COMPRESSED:
            encoding = "binary"
        file.write(_header(export, record, encoding).encode(errors="surrogateescape"))
        if encoding == "binary_compressed":
            file.write(_compress(export))
            return
        for block in export.blocks():
            if encoding == "ascii":
                file.write(printing.format_rows(printing.printable(block, remainders).values()))
            else:
                file.write(to_records(block, record).view(np.uint8).data)


def _compress(export: Export) -> bytes:
    import lzf

    columns = (values for name in export.fields for values in export.column(name))
    data = b"".join(values.astype(values.dtype.newbyteorder("<")).tobytes() for values in columns)
    room = len(data) + len(data) // 16 + 64  # More than LZF makes of any bytes.
    block = lzf.compress(data, room) if data else b""
    return struct.pack("<II", len(block), len(data)) + block


def _with_printable_colour(export: Export) -> Export:
    """The bits of an opaque colour can be those of a NaN, so text has them as an integer."""
    names = [name for name in PACKED_COLOURS if name in export.fields and export.fields[name].dtype == np.float32]
    names = [name for name in names if not all(np.isfinite(values).all() for values in export.column(name))]
    return export.replaced(names, lambda block: {name: block[name].view(np.uint32) for name in names})


def _record(export: Export, encoding: str) -> np.dtype:
    if encoding == "ascii":
        export = export.cast(dict.fromkeys(export.style("pcd").get("widened", ()), "f4"))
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
        "WIDTH": [width],
        "HEIGHT": [height],
        "VIEWPOINT": words,
        "POINTS": [export.count],
        "DATA": [encoding],
    }
    comments = [".PCD v0.7 - Point Cloud Data file format", *export.description.comments, *notes.to_comments(noted)]
    lines = [f"# {text}" for text in comments] + [" ".join(map(str, [key, *entries[key]])) for key in entries]
    return "\n".join(lines) + "\n"
