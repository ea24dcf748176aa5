"""PointCloud to LAS and LAZ."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.export import Export, warn
from sgpc.io.las import copc, crs, grids, laz, meaning, plan
from sgpc.io.las.header import COMPRESSED, COPC_SUFFIX, LAS_INDEX, SIZES, Header
from sgpc.io.las.layout import Layout, standard_layout
from sgpc.io.las.origin import Origin
from sgpc.io.las.records import Block, Packer
from sgpc.io.outgoing import exporting
from sgpc.io.table import Columns


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    first = next(batches)
    origin = Origin.of(first.source) if first.source and first.source.format == "las" else None
    is_named_copc = path.name.lower().endswith(COPC_SUFFIX)
    is_copc = is_named_copc or bool(origin and origin.was_unnamed_copc and path.suffix.lower() == ".laz")
    if origin and _suits(first, origin) and (not is_copc or _suits_copc(origin.header)):
        _write_as_before(path, first, batches, origin, is_copc)
        return
    with exporting(chain([first], batches), path, keep_las_integers=True) as export:
        header, export = plan.new_file(_without_missed_shots(export), origin, is_copc)
        grid, axes = header.grid, export.axes
        blocks = (
            (grids.nearest([block[axis] for axis in axes], grid), {k: v for k, v in block.items() if k not in axes})
            for block in export.blocks()
        )
        if is_copc:
            copc.write(path, header, blocks, origin.octree if origin else None)
        else:
            _write(path, header, blocks, 0)


def _suits_copc(header: Header) -> bool:
    system = crs.read(header)
    return header["size"] == SIZES[4] and header["format"] in (6, 7, 8) and ("keys" not in system or "wkt" in system)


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


def _write_as_before(path: Path, first: PointCloud, rest: Iterator[PointCloud], origin: Origin, is_copc: bool) -> None:
    known = meaning.read(origin.header, origin.label)[1]
    is_news = first.stamp != known.get("stamp") or not np.array_equal(first.pose, known.get("pose"))  # type: ignore[arg-type]
    is_news |= first.labels is not None and first.schema != known.get("schema")
    # Whether the rows are the file's own shows only at the end, and coming back byte for byte outranks a note.
    may_be_same = bool(origin.checksum) and path.suffix.lower() == ".las"
    if is_news and not may_be_same:
        meaning.write(origin.header, origin.label, notes.of(first))
    if is_copc:
        copc.write(path, origin.header, _blocks(chain([first], rest), origin), origin.octree)
        return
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


def _write(path: Path, header: Header, blocks: Iterable[Block], original_checksum: int) -> bool:
    """Returns whether the records are those that the header was read with. A checksum of 0 is unknown."""
    packer = Packer(header, bool(original_checksum))
    with path.open("w+b") as file:
        is_compressed = path.suffix.lower() == ".laz"
        if is_compressed:
            laz.write(file, header, packer.records(blocks))
        else:
            file.write(header.to_bytes())
            file.writelines(block.data for block in packer.records(blocks))
        is_same = packer.count == header.count and packer.checksum == original_checksum
        is_same &= bool(original_checksum) or not packer.count
        if not is_same:
            packer.update(header)
            header.remove(*LAS_INDEX, only_extended=True)
        header.move_tail(file.seek(0, 2))
        file.write(header.tail)
        header.block["format"] |= COMPRESSED * is_compressed
        file.seek(0)
        file.write(header.to_bytes())
    return is_same
