"""LAS, LAZ and COPC to PointCloud."""

import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from sgpc.cloud import Grid, PointCloud
from sgpc.errors import FormatError, SideFileWarning
from sgpc.io.las import grids, laz, meaning
from sgpc.io.las.header import COMPRESSED, COPC_INFO, COPC_SUFFIX, LAS_INDEX, LASZIP, Header, read_metadata
from sgpc.io.las.layout import COORDINATE_BYTES, Layout
from sgpc.io.las.octree import Octree
from sgpc.io.las.origin import Origin
from sgpc.io.places import Place

SIDE_FILES = (".wdp", ".wdz", ".prj")  # Waveforms and a CRS. An index is not among them, since it can be made again.
READ_AHEAD = 1 << 22  # Bytes.


def open_file(place: Place, layout: None) -> "LasFile":
    return LasFile(place)


def count_points(place: Place, layout: None) -> int:
    with place.open("rb") as file:
        return Header.read(file).count


class LasFile:
    def __init__(self, path: Place) -> None:
        self._path = path
        with path.open("rb") as file:
            self._header = header = Header.read(file)
            self.count = header.count
            self._start = header["points_start"]
            self._is_compressed = bool(header["format"] & COMPRESSED)
            header.block["format"] &= 0x3F if self._is_compressed else 0xFF
            self._read_tail(file, path.stat().st_size)
        self._layout = Layout.of(header)
        self._copc_info = next((record.data for record in header.vlrs if record.key == COPC_INFO), None)
        if self._is_compressed:
            header.remove(*LASZIP)
            header.remove(COPC_INFO[0])
            header.remove(*LAS_INDEX)
            header.move_tail(len(header.to_bytes()) + self.count * self._layout.size)

    @property
    def bounds(self) -> np.ndarray:
        """(2, 3), as the header states them."""
        return np.array(self._header["bounds"]).T[::-1]

    def blank(self) -> PointCloud:
        """The cloud with no rows."""
        label, known = meaning.read(self._header)
        known |= {"shape": None, "grid": self._header.grid, "source": Origin(self._header, label, 0).to_source()}
        points, columns = self._unpack(None, 0, self._header.grid)
        return PointCloud(points, columns.pop(label), attributes=columns, **known)

    @property
    def shape(self) -> tuple[int, int] | None:
        return meaning.read(self._header)[1].get("shape")

    def batches(self, size: int, label_field: str | None) -> Iterator[PointCloud]:
        self._name_what_is_left()
        label, known = meaning.read(self._header, label_field)
        if self.count > size:
            known.pop("shape", None)
        known["grid"] = self._header.grid
        file: Any
        with self._path.open("rb", 1 << 10) as file:  # These read a little here and there.
            compressed = laz.Points(file, Header.read(file)) if self._is_compressed else None
            is_copc = compressed and self._copc_info
            octree = Octree.read(file, self._copc_info or b"", self._path.stat().st_size) if is_copc else None
        is_unnamed = bool(octree) and not self._path.name.lower().endswith(COPC_SUFFIX)
        with self._path.open("rb", READ_AHEAD) as file:
            source = Origin(self._header, label, self._checksum(file), octree, is_unnamed).to_source()
            file.seek(self._start)
            fill = compressed.reader(file) if compressed and self.count else file.readinto
            for start in range(0, max(self.count, 1), size):
                points, columns = self._unpack(fill, min(size, self.count - start), known["grid"])
                yield PointCloud(points, columns.pop(label), attributes=columns, source=source, **known)

    def _unpack(self, fill: Any, count: int, grid: Grid) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        layout = self._layout
        points = np.empty((count, 3))
        columns = {name: np.empty(count, field.dtype) for name, field in layout.fields.items()}
        step = max(1, (laz.BATCH_BYTES if self._is_compressed else 1 << 20) // layout.size)
        buffer = np.empty((min(step, count), layout.size), np.uint8)
        for start in range(0, count, step):
            records = buffer[: count - start]
            fill(records)
            for rows in layout.blocks(len(records)):
                block = records[rows]
                target = slice(start + rows.start, start + rows.start + len(block))
                layout.unpack(block, {name: values[target] for name, values in columns.items()})
                grids.to_points(block[:, :COORDINATE_BYTES].view("<i4"), grid, points[target])
        return points, columns

    def _read_tail(self, file: BinaryIO, file_size: int) -> None:
        header, size = self._header, max(self._header["record_size"], 1)
        if header["count"] and header["legacy_count"] not in (0, header["count"]) and header["count"] < 1 << 32:
            raise FormatError(f"its header gives two counts of points, {header['legacy_count']} and {header['count']}")
        end = min([file_size, *(header[name] for name in header.pointers() if header[name] >= self._start)])
        if not self._is_compressed:
            if (held := (end - self._start) // size) != self.count:
                raise FormatError(f"its header says {self.count} points, but it holds {held}")
            end = self._start + self.count * size
        file.seek(end)
        header.tail, header.tail_start = read_metadata(file, file_size - end), end
        if "waveform_start" in header.pointers() and header["waveform_start"] > file_size:
            raise FormatError("it is cut off before its waveform data")

    def _checksum(self, file: BinaryIO) -> int:
        checksum, size = 0, 0 if self._is_compressed else self.count * self._layout.size
        file.seek(self._start)
        for start in range(0, size, 1 << 20):
            checksum = zlib.crc32(file.read(min(1 << 20, size - start)), checksum)
        return checksum

    def _name_what_is_left(self) -> None:
        if not isinstance(self._path, Path):
            return
        beside = (self._path.with_suffix(case(suffix)) for suffix in SIDE_FILES for case in (str.lower, str.upper))
        if found := {file.name.lower() for file in beside if file.is_file()}:
            # Some disks find a file under any letter case, so only the listing has its name.
            names = sorted(file.name for file in self._path.parent.iterdir() if file.name.lower() in found)
            warnings.warn(f"not stored, so keep: {', '.join(names)}", SideFileWarning, stacklevel=2)
