"""The fields of a LAS point record."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from sgpc.errors import FormatError
from sgpc.io.las.header import Header
from sgpc.io.las.point_formats import POINT_FORMATS
from sgpc.io.names import unique
from sgpc.io.table import BLOCK, Columns

COORDINATE_BYTES = 12  # X, Y and Z are three int32 at the start of a record.
EXTRA_BYTES = (b"LASF_Spec", 4)
EXTRA_TYPES = ("u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f4", "f8")  # Data types 1 to 10.
DESCRIPTOR = struct.Struct("<2xBB32s76x3d3d32x")  # Data type, options, name, scales, offsets.
HAS_NO_DATA, HAS_RANGE, HAS_SCALE, HAS_OFFSET = 0b1, 0b110, 0b1000, 0b10000  # Bits of the options.
NO_DATA_START, RANGE = 40, slice(64, 112)  # In a descriptor. The range is the least and the greatest values.
UNDESCRIBED = "extra_bytes"


class Field(NamedTuple):
    dtype: np.dtype  # With a shape, for several numbers a point.
    start: int  # In the record.
    mask: int = 0  # Of a bit field.
    descriptor: bytes = b""  # Of an extra field.

    @property
    def shift(self) -> int:
        return (self.mask & -self.mask).bit_length() - 1

    def holds(self, values: np.ndarray) -> bool:
        """For values that fit the field's type."""
        return not self.mask or bool(values.max(initial=0) <= self.mask >> self.shift)

    def scaled(self, values: np.ndarray) -> np.ndarray:
        """What an extra field's numbers stand for, with NaN for its no-data value."""
        kind, options, _, *numbers = DESCRIPTOR.unpack(self.descriptor or bytes(DESCRIPTOR.size))
        if not kind or (values.dtype, values.shape[1:]) != (self.dtype.base, self.dtype.shape):
            return values
        width, result = self.dtype.shape[0] if self.dtype.shape else 1, values
        if options & (HAS_SCALE | HAS_OFFSET):
            scale = numbers[:width] if options & HAS_SCALE else 1.0
            result = values.astype(np.float64) * scale + (numbers[3 : 3 + width] if options & HAS_OFFSET else 0.0)
        # No float holds every 64-bit integer.
        if options & HAS_NO_DATA and (result.dtype.kind == "f" or result.itemsize < 8):
            marker = np.frombuffer(self.descriptor, f"<{values.dtype.kind}8", width, NO_DATA_START)
            result = result.astype(np.promote_types(result.dtype, np.float32))
            result[values == marker.astype(values.dtype)] = np.nan
        return result


@dataclass
class Layout:
    fields: dict[str, Field]  # All but X, Y and Z.
    size: int

    @classmethod
    def of(cls, header: Header) -> "Layout":
        standard = standard_layout(header["format"])
        size = header["record_size"]
        if size < standard.size:
            raise FormatError(
                f"its records have {size} bytes, but point format {header['format']} needs {standard.size}"
            )
        named = [*standard.fields.items(), *_extra_fields(b"".join(header.find(EXTRA_BYTES)), standard.size, size)]
        return cls(dict(zip(unique(name for name, _ in named), (field for _, field in named), strict=True)), size)

    def views(self, records: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The integer coordinates and the fields of (N, size) bytes. A bit field's view is its whole byte."""
        views = {}
        for name, (dtype, start, _, _) in self.fields.items():
            view = records[:, start : start + dtype.itemsize].view(dtype.base)
            views[name] = view if dtype.shape else view[:, 0]
        return records[:, :COORDINATE_BYTES].view("<i4"), views

    def unpack(self, records: np.ndarray, targets: Columns) -> None:
        for name, view in self.views(records)[1].items():
            field, target = self.fields[name], targets[name]
            target[:] = view
            if field.mask:
                target &= field.mask
                target >>= field.shift

    def pack(self, integers: np.ndarray, columns: Columns, records: np.ndarray) -> None:
        """Values must fit their fields, and `records` must start as zeros."""
        coordinates, views = self.views(records)
        for axis in range(3):
            coordinates[:, axis] = integers[:, axis]
        for name, values in columns.items():
            if self.fields[name].mask:
                views[name] |= values.astype(np.uint8) * np.uint8(1 << self.fields[name].shift)
            else:
                views[name][:] = values

    def blocks(self, count: int) -> Iterator[slice]:
        rows = max(1, min(BLOCK // 4, (1 << 22) // self.size))
        return (slice(start, start + rows) for start in range(0, count, rows))


@cache
def standard_layout(point_format: int) -> Layout:
    if point_format not in POINT_FORMATS:
        raise FormatError(f"it has point format {point_format}; LAS has 0 to 10")
    fields, start = {}, COORDINATE_BYTES
    for item in POINT_FORMATS[point_format]:
        if isinstance(item, dict):
            dtype, shift = np.dtype("u1"), 0
            for name, width in item.items():
                fields[name] = Field(dtype, start, mask=(2**width - 1) << shift)
                shift += width
        else:
            name, dtype = item[0], np.dtype("<" + item[1])
            fields[name] = Field(dtype, start)
        start += dtype.itemsize
    return Layout(fields, start)


def describe_extra(name: str, dtype: np.dtype) -> bytes:
    return DESCRIPTOR.pack(EXTRA_TYPES.index(dtype.str[1:]) + 1, 0, name.encode(), *[0.0] * 6)


def without_ranges(descriptors: bytes) -> bytes:
    """Less each extra field's least and greatest value, for other points than they were found for."""
    table = np.frombuffer(descriptors, np.uint8, len(descriptors) // DESCRIPTOR.size * DESCRIPTOR.size)
    table = table.reshape(-1, DESCRIPTOR.size).copy()
    is_typed = table[:, 2] != 0  # For plain bytes, the options are their number.
    table[is_typed, 3] &= 0xFF ^ HAS_RANGE
    table[is_typed, RANGE] = 0
    return table.tobytes() + descriptors[table.size :]


def _extra_fields(descriptors: bytes, start: int, end: int) -> Iterator[tuple[str, Field]]:
    for at in range(0, len(descriptors) - DESCRIPTOR.size + 1, DESCRIPTOR.size):
        kind, options, name, *_ = DESCRIPTOR.unpack_from(descriptors, at)
        # Type 0 is `options` plain bytes; 11 to 30 are pairs and triples of the first ten.
        base, width = (EXTRA_TYPES[(kind - 1) % 10], (kind + 9) // 10) if kind else ("u1", options)
        dtype = np.dtype(("<" + base, (width,) if width != 1 else ()))
        if kind > 30 or not width or start + dtype.itemsize > end:
            break
        title = name.split(b"\0")[0].decode(errors="replace") or UNDESCRIBED
        yield title, Field(dtype, start, 0, descriptors[at : at + DESCRIPTOR.size])
        start += dtype.itemsize
    if start < end:
        yield UNDESCRIBED, Field(np.dtype(("u1", (end - start,))), start)
