"""Columns as LAS records, with what a header says of them."""

import zlib
from collections.abc import Iterable, Iterator

import numpy as np

from sgpc.errors import FormatError
from sgpc.io.las.header import Header, Record
from sgpc.io.las.layout import EXTRA_BYTES, Layout, without_ranges
from sgpc.io.table import Columns

Block = tuple[np.ndarray, Columns]  # (N, 3) integer coordinates, and the other fields.


class Packer:
    def __init__(self, header: Header, needs_checksum: bool = False) -> None:
        self._layout, self._needs_checksum = Layout.of(header), needs_checksum
        self.count = self.checksum = 0
        self.by_return = np.zeros(16, np.int64)
        self.bounds = np.tile([-(2**31), 2**31], (3, 1))  # Integers; each axis: greatest, least.
        self._gps_times = [-np.inf, np.inf]  # The same.

    @property
    def gps_times(self) -> list[float]:
        """The greatest and the least, or zeros."""
        return np.nan_to_num(self._gps_times, posinf=0, neginf=0).tolist()

    def records(self, blocks: Iterable[Block]) -> Iterator[np.ndarray]:
        for integers, columns in blocks:
            if len(integers):
                packed = np.zeros((len(integers), self._layout.size), np.uint8)
                self._layout.pack(integers, columns, packed)
                self._add(integers, columns)
                if self._needs_checksum:
                    self.checksum = zlib.crc32(packed.data, self.checksum)
                yield packed

    def _add(self, integers: np.ndarray, columns: Columns) -> None:
        self.count += len(integers)
        for ends, values in zip(self.bounds, integers.T, strict=True):
            ends[:] = values.max(initial=ends[0]), min(int(values.min()), ends[1])
        if "gps_time" in columns:
            latest, earliest = self._gps_times
            times = columns["gps_time"].astype(np.float64, copy=False)
            self._gps_times = [np.fmax.reduce(times, initial=latest), np.fmin.reduce(times, initial=earliest)]
        if "return_number" in columns:
            self.by_return += np.bincount(columns["return_number"].astype(np.uint8, copy=False), minlength=16)

    def update(self, header: Header) -> None:
        """Numbers that are still true stay as they are."""
        scale, offset = header.block["scale"][:, None], header.block["offset"][:, None]
        bounds = np.sort(self.bounds * scale + offset)[:, ::-1] if self.count else np.zeros((3, 2))
        if not (np.abs(header.block["bounds"] - bounds) <= np.abs(scale) * 1e-3).all():
            header.block["bounds"] = bounds
        if self.count != header.count:
            header.vlrs = [Record(r.head, without_ranges(r.data)) if r.key == EXTRA_BYTES else r for r in header.vlrs]
        if header["minor"] >= 5:
            header.block["gps_times"] = self.gps_times
        is_small = self.count < 1 << 32
        if header["minor"] < 4 and not is_small:
            raise FormatError(f"LAS 1.{header['minor']} cannot count {self.count} points")
        has_legacy = is_small and (header["format"] < 6 or header["minor"] < 4 or header["legacy_count"] == self.count)
        header.block["legacy_count"] = self.count * has_legacy
        header.block["legacy_by_return"] = self.by_return[1:6] * has_legacy
        if header["minor"] >= 4:
            header.block["count"], header.block["by_return"] = self.count, self.by_return[1:]
