"""PCD to columns."""

import re
import struct
from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import declared, notes, pcl
from sgpc.io.description import Description
from sgpc.io.names import PACKED_COLOURS, find_axes
from sgpc.io.pcd import viewpoint
from sgpc.io.pcd.header import Header
from sgpc.io.places import Place, read_array
from sgpc.io.table import Columns, Table, fields_of, in_memory, on_disk

MAX_LZF_RATIO = 88  # Three bytes stand for at most 264.
PAGE = 1 << 16  # PCL pads binary files by up to one page of memory.
SAMPLE = 1 << 16  # Characters of text, which tell how a packed colour is written.


def open_file(place: Place, layout: None) -> Table:
    with place.open("rb") as file:
        header = Header.read(file)
        start = file.tell()
    record, padding = header.record()
    encoding = "".join(header.entries["DATA"]).lower()
    readers = {"binary": _read_binary, "ascii": _read_text, "binary_compressed": _read_compressed}
    if encoding not in readers:
        raise FormatError(f"its DATA is {encoding!r}, not one of {', '.join(readers)}")
    read = readers[encoding](place, start, record, header.count)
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

    style["widened"] = declared.widened(read(0, 0), record)
    table = Table("pcd", header.count, unpadded, Description(comments=comments, style=style), noted)
    return pcl.restored(table, find_axes(unpadded(0, 0))).with_noted_names()


def count_points(place: Place, layout: None) -> int:
    with place.open("rb") as file:
        return Header.read(file).count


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


def _read_binary(place: Place, start: int, record: np.dtype, count: int) -> Callable[[int, int], Columns]:
    size, end = place.stat().st_size, start + count * record.itemsize
    with place.open("rb") as file:
        is_wrong = not 0 <= size - end <= PAGE
        is_wrong = is_wrong or (size - end >= record.itemsize and bool(read_array(file, end, "u1", size - end).any()))
    if is_wrong:
        raise FormatError(f"its header says {count} points, but it holds {(size - start) // record.itemsize}")
    return on_disk(place, start, record)


def _read_text(place: Place, start: int, record: np.dtype, count: int) -> Callable[[int, int], Columns]:
    with place.open("rb") as file:
        file.seek(start)
        text = declared.body_text(file)
        first = text.readlines(SAMPLE)
        sample = [line.split() for line in first if line.strip()]
        # A packed colour that is declared as a float is often written as the integer with the same bits.
        types, column = {}, 0
        for name in record.names or ():
            is_bits = name in PACKED_COLOURS and record[name] == "<f4"
            is_bits = is_bits and all("".join(row[column : column + 1]).isdigit() for row in sample)
            types[name] = np.dtype("<u4") if is_bits else record[name]
            column += record[name].itemsize // record[name].base.itemsize
        columns = declared.parse(chain(first, text), np.dtype(list(types.items())))
    if (held := len(next(iter(columns.values())))) != count:
        raise FormatError(f"its header says {count} points, but it holds {held}")
    return in_memory(columns | {name: columns[name].view("<f4") for name in types if types[name] != record[name]})


def _read_compressed(place: Place, start: int, record: np.dtype, count: int) -> Callable[[int, int], Columns]:
    """The data is one LZF block of whole columns. PCL leaves padding out of it."""
    import lzf

    if not count:
        return in_memory(fields_of(np.empty(0, record)))
    with place.open("rb") as file:
        file.seek(start)
        stored, size = struct.unpack("<II", file.read(8).ljust(8, b"\xff"))
        if stored > place.stat().st_size - start - 8:
            raise FormatError("it is cut off inside its compressed points")
        block = file.read(stored)
    has_padding = size == count * record.itemsize
    names = [name for name in record.names or () if has_padding or not re.fullmatch(r"_(_\d+)?", name)]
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
