"""Everything in a LAS file but the point records, kept byte for byte. laspy rewrites too much of it."""

import struct
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from sgpc import limits
from sgpc.cloud import Grid
from sgpc.errors import FormatError

COMPRESSED = 0x80  # A bit of the point format.
ADJUSTED_TIME_BIT, WKT_BIT, TIME_OFFSET_BIT = 0x01, 0x10, 0x40  # Of the global encoding.
SIZES = {0: 227, 1: 227, 2: 227, 3: 235, 4: 375, 5: 393}  # Of the public header block, by minor version.
BLOCK = np.dtype(
    [
        *[("signature", "S4"), ("source_id", "<u2"), ("encoding", "<u2"), ("guid", "V16")],
        *[("major", "u1"), ("minor", "u1"), ("system", "S32"), ("software", "S32"), ("day", "<u2"), ("year", "<u2")],
        *[("size", "<u2"), ("points_start", "<u4"), ("vlr_count", "<u4"), ("format", "u1"), ("record_size", "<u2")],
        *[("legacy_count", "<u4"), ("legacy_by_return", "<u4", 5)],
        *[("scale", "<f8", 3), ("offset", "<f8", 3), ("bounds", "<f8", (3, 2))],  # Each axis: greatest, least.
        ("waveform_start", "<u8"),
        *[("evlr_start", "<u8"), ("evlr_count", "<u4"), ("count", "<u8"), ("by_return", "<u8", 15)],
        *[("gps_times", "<f8", 2), ("time_offset", "<u2")],  # The greatest and the least; millions of seconds.
    ]
)
VLR, EVLR = struct.Struct("<2x16sHH32s"), struct.Struct("<2x16sHQ32s")
LAS_INDEX = (b"LAStools", 30)  # A spatial index, which counts on the order of the points.
COPC_INFO, COPC_HIERARCHY, COPC_SUFFIX = (b"copc", 1), (b"copc", 1000), ".copc.laz"
LASZIP = (b"laszip encoded", 22204)


class Record(NamedTuple):
    """A variable-length record, or an extended one."""

    head: bytes
    data: bytes

    @property
    def key(self) -> tuple[bytes, int]:
        return self.head[2:18].split(b"\0")[0], int.from_bytes(self.head[18:20], "little")

    @classmethod
    def new(cls, key: tuple[bytes, int], data: bytes) -> "Record":
        if len(data) > 0xFFFF:
            raise FormatError(f"a LAS {key[0].decode()} record holds 65535 bytes, but {len(data)} are needed")
        return cls(VLR.pack(*key, len(data), b""), data)


@dataclass
class Header:
    block: Any  # One BLOCK. Fields that the version lacks are zero.
    user_data: bytes = b""  # Between the block and the first VLR.
    vlrs: list[Record] = field(default_factory=list)
    padding: bytes = b""  # Between the last VLR and the points.
    tail: bytes = b""  # After the points: EVLRs and waveform packets.
    tail_start: int = 0  # Where the block's pointers take `tail` to be.

    def __getitem__(self, name: str) -> Any:
        return self.block[name].tolist()

    @property
    def count(self) -> int:
        return self["count"] or self["legacy_count"]

    @property
    def grid(self) -> Grid:
        return Grid(tuple(self["scale"]), tuple(self["offset"]))

    @classmethod
    def read(cls, file: BinaryIO) -> "Header":
        """Up to the points, without the tail."""
        start = file.read(SIZES[0])
        if start[:4] != b"LASF":
            raise FormatError("it does not start with LASF, so it is not a LAS or LAZ file")
        first = _block(start)
        minor, size, points_start = int(first["minor"]), int(first["size"]), int(first["points_start"])
        if len(start) == SIZES[0] and (first["major"] != 1 or minor not in SIZES):
            raise FormatError(f"it is LAS {first['major']}.{minor}; versions 1.0 to 1.5 are supported")
        data = start + read_metadata(file, max(points_start - len(start), 0))
        if len(data) < max(points_start, SIZES[0]):
            raise FormatError("it is cut off inside its header")
        if not SIZES[0] <= size <= points_start or (minor >= 4 and size < SIZES[minor]):
            raise FormatError(f"its header is damaged: it has {size} bytes, and the points start at {points_start}")
        scale, offset = first["scale"].tolist(), first["offset"].tolist()
        if 0 in scale or not all(abs(number) < 1e100 for number in scale + offset):
            raise FormatError(f"its scale {scale} or offset {offset} is not usable")
        known = min(size, SIZES[minor])
        vlrs, end = _records(data, size, int(first["vlr_count"]), VLR)
        return cls(_block(data[:known]), data[known:size], vlrs, data[end:])

    def to_bytes(self) -> bytes:
        """Up to the points. Brings the block's own sizes up to date."""
        vlrs = b"".join(record.head + record.data for record in self.vlrs)
        self.block["vlr_count"] = len(self.vlrs)
        self.block["points_start"] = self["size"] + len(vlrs) + len(self.padding)
        return self.block.tobytes()[: self["size"] - len(self.user_data)] + self.user_data + vlrs + self.padding

    def pointers(self) -> list[str]:
        """The block's fields that point into the tail. Unused ones often hold stale values."""
        waveforms = self["waveform_start"] and self["encoding"] & 2
        return ["evlr_start"] * bool(self["evlr_count"]) + ["waveform_start"] * bool(waveforms)

    def move_tail(self, start: int) -> None:
        for name in self.pointers():
            if self[name] >= self.tail_start:
                self.block[name] = min(self[name] - self.tail_start, len(self.tail)) + start
        self.tail_start = start

    def evlrs(self) -> list[Record]:
        return _records(self.tail, self["evlr_start"] - self.tail_start, self["evlr_count"], EVLR)[0]

    def find(self, key: tuple[bytes, int]) -> list[bytes]:
        return [record.data for record in self.vlrs + self.evlrs() if record.key == key]

    def remove(self, user: bytes, number: int | None = None, only_extended: bool = False) -> None:
        """Drop the VLRs and EVLRs of a user id, or those of them with one record id."""

        def kept(record: Record) -> bool:
            return record.key[0] != user or number not in (None, record.key[1])

        self.vlrs = self.vlrs if only_extended else list(filter(kept, self.vlrs))
        records = self.evlrs()
        if all(map(kept, records)):
            return
        start = at = self["evlr_start"] - self.tail_start
        waveforms = self["waveform_start"] - self.tail_start
        for record in records:
            at += (size := len(record.head) + len(record.data))
            if not kept(record) and waveforms >= at:
                self.block["waveform_start"] -= size
        records = list(filter(kept, records))
        self.tail = self.tail[:start] + b"".join(map(b"".join, records)) + self.tail[at:]
        self.block["evlr_count"] = len(records)
        if not records:
            self.block["evlr_start"] = 0


def read_metadata(file: BinaryIO, size: int) -> bytes:
    limits.check(size, limits.METADATA_BYTES, "bytes of header records or waveform data")
    return file.read(size)


def _block(data: bytes) -> Any:
    return np.frombuffer(bytearray(data.ljust(BLOCK.itemsize, b"\0")), BLOCK)[0]


def _records(data: bytes, at: int, count: int, head: struct.Struct) -> tuple[list[Record], int]:
    records = []
    for number in range(count):
        body = at + head.size
        if at < 0 or body > len(data) or (end := body + head.unpack_from(data, at)[2]) > len(data):
            kind = "VLR" if head is VLR else "EVLR"
            raise FormatError(f"{kind} {number + 1} of {count} is cut off or damaged")
        records.append(Record(data[at:body], data[body:end]))
        at = end
    return records, at
