"""The frame record: everything about a cloud but its rows."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from sgpc import _core, limits
from sgpc.cloud import Grid, PointCloud, Source
from sgpc.container.metadata import Packed, pack, unpack
from sgpc.container.records import VERSION, Record
from sgpc.errors import CorruptError
from sgpc.frames.packet import Packet
from sgpc.tolerance import Tolerance

SOURCE, NOTES = "the source file's header", "the notes"

read_stamp = _core.read_stamp


@dataclass(frozen=True)
class FrameHeader:
    method: str
    tolerance: Tolerance | None
    model_id: bytes | None
    blank: PointCloud  # The cloud with no rows.
    shape: tuple[int, int] | None
    is_unmerged: bool = False  # An octree that keeps every valid point.
    notes: Mapping[str, Any] | None = None
    packet: Packet | None = None
    version: int = VERSION  # Of the format of its chunks. `latent` has only 1.
    is_fast: bool = False
    zeros_are_missed: bool = True

    @property
    def model_kind(self) -> str:
        return self.method if self.version == 1 or self.method == "latent" else "codec"

    def record(self) -> Record:
        source, notes = self.blank.source, self.notes and json.dumps(self.notes, separators=(",", ":")).encode()
        if self.blank.stamp is not None:
            checked_stamp(self.blank.stamp)
        packed_source = None if source is None else pack(source.header, SOURCE)
        packed_notes = pack(notes, NOTES, limits.NOTES_BYTES) if isinstance(notes, bytes) else None
        return Record(*_core.header_record(self, packed_source, packed_notes))


def checked_stamp(stamp: Any) -> int:
    if not isinstance(stamp, Integral) or isinstance(stamp, bool):
        raise TypeError(f"a stamp is a whole number of nanoseconds, not {stamp!r}; for seconds pass round(t * 1e9)")
    if not -(2**63) <= int(stamp) < 2**64:
        raise ValueError(f"a stamp must fit 64 bits, which {stamp} nanoseconds do not")
    return int(stamp)


def read_header(record: Record) -> FrameHeader:
    values = _core.header_values(record)
    blank, source = PointCloud(**values["blank"]), values.pop("source")
    blank.grid = blank.grid and Grid(*blank.grid)
    blank.source = source and Source(source[0], unpack(source[1], SOURCE))
    values["blank"] = blank
    values["tolerance"] = values["tolerance"] and Tolerance(**values["tolerance"])
    values["notes"] = values["notes"] and _read_notes(values["notes"])
    values["packet"] = values["packet"] and Packet(*values["packet"])
    return FrameHeader(**values)


def _read_notes(packed: Packed) -> dict[str, Any]:
    try:
        return {**json.loads(unpack(packed, NOTES, limits.NOTES_BYTES))}
    except (ValueError, TypeError, RecursionError) as error:
        raise CorruptError(f"damaged frame header: {error}") from None
