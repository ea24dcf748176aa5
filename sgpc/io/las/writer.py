"""PointCloud to LAS and LAZ."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.export import Export, warn
from sgpc.io.las import grids, laz, meaning, plan
from sgpc.io.las.header import COMPRESSED, LAS_INDEX, Header, Record
from sgpc.io.las.layout import EXTRA_BYTES, Layout, standard_layout, without_ranges
from sgpc.io.las.origin import COPC_NOTICE, Origin
from sgpc.io.outgoing import exporting
from sgpc.io.table import Columns

Block = tuple[np.ndarray, Columns]  # (N, 3) integer coordinates, and the other fields.


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    if path.name.lower().endswith(".copc.laz"):
        raise FormatError(f"COPC cannot be written; name the file {path.name[:-9]}.laz to get plain LAZ")
    first = next(batches)
    origin = Origin.of(first.source) if first.source and first.source.format == "las" else None
    if origin and origin.was_copc:
        warn(COPC_NOTICE)
    if origin and _suits(first, origin):
        _write_as_before(path, first, batches, origin)
        return
    with exporting(chain([first], batches), path, keep_las_integers=True) as export:
        header, export = plan.new_file(_without_missed_shots(export), origin)
        grid, axes = header.grid, export.axes
        blocks = (
            (grids.nearest([block[axis] for axis in axes], grid), {k: v for k, v in block.items() if k not in axes})
            for block in export.blocks()
        )
        _write(path, header, blocks, 0)


def _without_missed_shots(export: Export) -> Export:
    def finite(block: Columns) -> Columns:
        is_kept = np.logical_and.reduce([np.isfinite(block[axis]) for axis in export.axes])
        return block if is_kept.all() else {name: values[is_kept] for name, values in block.items()}

    count = sum(len(finite(block)[export.axes[0]]) for block in export.blocks())
    if count == export.count:
        return export
    warn(f"LAS has no NaN or infinite coordinates, so {export.count - count:,} such rows are left out")
    noted = {name: value for name, value in export.notes.items() if name != "shape"}
    return replace(export.mapped(finite), count=count, notes=noted)


def _write_as_before(path: Path, first: PointCloud, rest: Iterator[PointCloud], origin: Origin) -> None:
    known = meaning.read(origin.header, origin.label)[1]
    is_news = first.stamp != known.get("stamp") or not np.array_equal(first.pose, known.get("pose"))  # type: ignore[arg-type]
    is_news |= first.labels is not None and first.schema != known.get("schema")
    # Whether the rows are the file's own shows only at the end, and coming back byte for byte outranks a note.
    may_be_same = bool(origin.checksum) and path.suffix.lower() == ".las"
    if is_news and not may_be_same:
        meaning.write(origin.header, origin.label, notes.of(first))
    is_same = _write(path, origin.header, _blocks(chain([first], rest), origin), origin.checksum)
    if is_news and may_be_same and not is_same:
        warn(f"{path.name} keeps the header of the cloud's file, without the new schema, stamp or pose; write .laz")


def _columns(cloud: PointCloud, label: str) -> Columns:
    return cloud.attributes | ({} if cloud.labels is None else {label: cloud.labels})


def _suits(cloud: PointCloud, origin: Origin) -> bool:
    """Whether the cloud still has the fields and the grid of its file, so that it can stream into the same form."""
    fields, columns = Layout.of(origin.header).fields, _columns(cloud, origin.label)
    grid = origin.header.grid
    standard = standard_layout(origin.header["format"]).fields
    return (
        cloud.grid is not None
        and np.array_equal(cloud.grid, grid)
        and origin.label not in cloud.attributes
        and fields.keys() - standard.keys() <= columns.keys() <= fields.keys()
        and all(fields[name].dtype == (v.dtype, v.shape[1:]) and fields[name].holds(v) for name, v in columns.items())
        and all(grids.exact(cloud.points[at : at + 8192], grid) is not None for at in range(0, len(cloud), 8192))
    )


def _blocks(clouds: Iterable[PointCloud], origin: Origin) -> Iterator[Block]:
    layout, grid = Layout.of(origin.header), origin.header.grid
    for cloud in clouds:
        columns = _columns(cloud, origin.label)
        for name, values in columns.items():
            if not layout.fields[name].holds(values):
                raise FormatError(
                    f"{name} reaches {values.max()}, past what point format {origin.header['format']} holds"
                )
        for rows in layout.blocks(len(cloud)):
            integers = grids.exact(cloud.points[rows], grid)
            if integers is None:
                raise FormatError("the points of a later batch do not lie on the grid of the first")
            yield integers, {name: values[rows] for name, values in columns.items()}


class _Summary:
    """What a header says of the records."""

    def __init__(self) -> None:
        self.count = self.checksum = 0
        self.by_return = np.zeros(16, np.int64)
        self.bounds = np.tile([-(2**31), 2**31], (3, 1))  # Integers; each axis: greatest, least.
        self.gps_times = [-np.inf, np.inf]  # The same.

    def add(self, integers: np.ndarray, columns: Columns) -> None:
        self.count += len(integers)
        for ends, values in zip(self.bounds, integers.T, strict=True):
            ends[:] = values.max(initial=ends[0]), min(int(values.min()), ends[1])
        if "gps_time" in columns:
            latest, earliest = self.gps_times
            times = columns["gps_time"].astype(np.float64, copy=False)
            self.gps_times = [np.fmax.reduce(times, initial=latest), np.fmin.reduce(times, initial=earliest)]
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
            header.block["gps_times"] = np.nan_to_num(self.gps_times, posinf=0, neginf=0)
        is_small = self.count < 1 << 32
        if header["minor"] < 4 and not is_small:
            raise FormatError(f"LAS 1.{header['minor']} cannot count {self.count} points")
        has_legacy = is_small and (header["format"] < 6 or header["minor"] < 4 or header["legacy_count"] == self.count)
        header.block["legacy_count"] = self.count * has_legacy
        header.block["legacy_by_return"] = self.by_return[1:6] * has_legacy
        if header["minor"] >= 4:
            header.block["count"], header.block["by_return"] = self.count, self.by_return[1:]


def _write(path: Path, header: Header, blocks: Iterable[Block], original_checksum: int) -> bool:
    """Returns whether the records are those that the header was read with. A checksum of 0 is unknown."""
    layout, summary = Layout.of(header), _Summary()

    def records() -> Iterator[np.ndarray]:
        for integers, columns in blocks:
            if len(integers):
                packed = np.zeros((len(integers), layout.size), np.uint8)
                layout.pack(integers, columns, packed)
                summary.add(integers, columns)
                if original_checksum:
                    summary.checksum = zlib.crc32(packed.data, summary.checksum)
                yield packed

    with path.open("w+b") as file:
        is_compressed = path.suffix.lower() == ".laz"
        if is_compressed:
            laz.write(file, header, layout.size - standard_layout(header["format"]).size, records())
        else:
            file.write(header.to_bytes())
            file.writelines(block.data for block in records())
        is_same = summary.count == header.count and summary.checksum == original_checksum
        is_same &= bool(original_checksum) or not summary.count
        if not is_same:
            summary.update(header)
            header.remove(*LAS_INDEX, only_extended=True)
        header.move_tail(file.seek(0, 2))
        file.write(header.tail)
        header.block["format"] |= COMPRESSED * is_compressed
        file.seek(0)
        file.write(header.to_bytes())
    return is_same
