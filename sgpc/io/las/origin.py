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
from sgpc.io.table import Columns

COPC_NOTICE = "the COPC index is not stored: the points come back as plain LAZ"
_START = struct.Struct("<I?H")  # The checksum, whether the file was COPC, and the length of the label field's name.


@dataclass
class Origin:
    header: Header  # As it would stand in an uncompressed file.
    label: str  # The field that became the labels.
    checksum: int  # CRC-32 of a .las file's records: while it holds, the header is kept, however sloppy. 0 for LAZ.
    was_copc: bool

    def to_source(self) -> Source:
        label = self.label.encode()
        start = _START.pack(self.checksum, self.was_copc, len(label)) + label
        return Source("las", start + self.header.to_bytes() + self.header.tail)

    @classmethod
    def of(cls, source: Source) -> "Origin":
        if len(source.header) < _START.size:
            raise FormatError("the cloud's LAS source is cut off")
        file = BytesIO(source.header)
        checksum, was_copc, length = _START.unpack(file.read(_START.size))
        label = file.read(length).decode(errors="replace")
        header = Header.read(file)
        header.tail = file.read()
        header.tail_start = header["points_start"] + header.count * header["record_size"]
        return cls(header, label, checksum, was_copc)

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
