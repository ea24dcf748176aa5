"""The `source` of a LAS cloud."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from sgpc.cloud import Source
from sgpc.errors import FormatError
from sgpc.io.description import Description
from sgpc.io.las import crs
from sgpc.io.las.header import ADJUSTED_TIME_BIT, TIME_OFFSET_BIT, Header
from sgpc.io.las.layout import Layout
from sgpc.io.las.octree import Octree
from sgpc.io.table import Columns

_START = struct.Struct("<IBH")  # The checksum, the flags below, and the length of the label field's name.
HAS_OCTREE, UNNAMED_COPC = 2, 4  # Release 0.1 set the lowest bit for COPC, and kept no octree.


@dataclass
class Origin:
    header: Header  # As it would stand in an uncompressed file.
    label: str  # The field that became the labels.
    checksum: int  # CRC-32 of a .las file's records: while it holds, the header is kept, however sloppy. 0 for LAZ.
    octree: Octree | None = None  # Of a COPC file.
    was_unnamed_copc: bool = False  # Whether that was named as plain LAZ is.

    def to_source(self) -> Source:
        label = self.label.encode()
        flags = HAS_OCTREE * bool(self.octree) | UNNAMED_COPC * self.was_unnamed_copc
        start = _START.pack(self.checksum, flags, len(label)) + label
        if self.octree:
            start += len(octree := self.octree.to_bytes()).to_bytes(4, "little") + octree
        return Source("las", start + self.header.to_bytes() + self.header.tail)

    @classmethod
    def of(cls, source: Source) -> "Origin":
        if len(source.header) < _START.size:
            raise FormatError("the cloud's LAS source is cut off")
        file = BytesIO(source.header)
        checksum, flags, length = _START.unpack(file.read(_START.size))
        label = file.read(length).decode(errors="replace")
        octree = Octree.from_bytes(file.read(int.from_bytes(file.read(4), "little"))) if flags & HAS_OCTREE else None
        header = Header.read(file)
        header.tail = file.read()
        header.tail_start = header["points_start"] + header.count * header["record_size"]
        return cls(header, label, checksum, octree, bool(flags & UNNAMED_COPC))

    def describe(self) -> tuple[Description, Callable[[Columns], Columns]]:
        """For other formats: the CRS, and a function that applies the scales and no-data values of extra fields."""
        system, fields = crs.read(self.header), Layout.of(self.header).fields

        def scaled(block: Columns) -> Columns:
            return {k: fields[k].scaled(v) if k in fields and k != self.label else v for k, v in block.items()}

        las: dict[str, Any] = {"crs": system} if system else {}
        if self.header["encoding"] & ADJUSTED_TIME_BIT:
            las["gps_time"] = "adjusted"  # Not seconds of the week.
        if self.header["minor"] >= 5 and self.header["encoding"] & TIME_OFFSET_BIT:
            las["time_offset"] = self.header["time_offset"]
        return Description(label=self.label, las=las), scaled
