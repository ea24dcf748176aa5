"""Raw `.bin` files: KITTI's, nuScenes's, and any other whose layout is stated."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sgpc.cloud import METRES_PER_UNIT, PointCloud
from sgpc.errors import FormatError
from sgpc.io import colour, label_files
from sgpc.io.description import Description
from sgpc.io.export import Export, warn
from sgpc.io.names import parse_layout
from sgpc.io.outgoing import exporting
from sgpc.io.places import Place
from sgpc.io.raw_layout import is_plausible
from sgpc.io.table import Table, on_disk, to_records

KITTI, NUSCENES = "x,y,z,intensity", "x,y,z,intensity,ring"
SPELLINGS = {"intensity": colour.INTENSITY, "ring": ("ring", "channel", "laserid")}
MAX_ROUNDING = 1e-4  # Of a value cast to float32, in its own unit: coordinates within 2 km of the origin pass.
GRID_SHARE = 0.01  # Of a grid's step. After less rounding, its values are still plain to see.


def open_file(place: Place, layout: str | None) -> Table:
    record = _record(layout or _usual_layout(place))
    count, rest = divmod(place.stat().st_size, record.itemsize)
    if rest or (layout is None and not is_plausible(place, record.itemsize // 4)):
        fault = f"its {place.stat().st_size} bytes are not whole" if rest else "its numbers do not look like"
        advice = "check the layout" if layout else "state its layout, such as 'x,y,z' or 'x:f4,y:f4,z:f4,ring:u2'"
        records = f"{record.itemsize}-byte records of {layout or _usual_layout(place)}"
        raise FormatError(f"{fault} {records}; if it is not cut off, {advice}")
    is_usual = record == _record(_usual_layout(place))
    return Table(None if is_usual else "raw", count, on_disk(place, 0, record), Description(style={"layout": layout}))


def count_points(place: Place, layout: str | None) -> int:
    return place.stat().st_size // _record(layout or _usual_layout(place)).itemsize


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    """In the layout of the cloud's own file, or else the usual one for the name. Labels go into a file beside it."""
    with exporting(batches, path) as export, path.open("wb") as file:
        try:
            record = _record(export.style("raw").get("layout", _usual_layout(path)))
        except ValueError as error:
            raise FormatError(f"the cloud's raw source is damaged: {error}") from None
        if export.origin != "raw":
            export = colour.as_channels(export)
            names = dict(zip(export.axes, "xyz", strict=True))
            names |= {found: own for own, spellings in SPELLINGS.items() if (found := export.find(*spellings))}
            export = export.renamed(names)
        stored = [name for name in record.names or () if name in export.fields and export.fields[name].ndim == 1]
        if not set(export.axes) <= set(stored):
            raise FormatError("the cloud's raw source is damaged: its layout has other coordinates")
        changes = {name: change for name in stored if (change := _rounding(export, name, record[name], path))}
        if changes:
            warn(f"{path.name} rounds {', '.join(changes)} by up to {max(changes.values()):.1g}")
        for block in export.blocks():
            file.write(to_records({name: block[name] for name in stored}, record).view(np.uint8).data)
        if export.label and export.label not in stored:
            stored += _write_labels(export, path)
        export.name_what_is_left(path, (name for name in export.fields if name not in stored))


def _write_labels(export: Export, scan: Path) -> list[str]:
    """Write the label file beside `scan`. Returns the fields that it holds."""
    assert export.label
    path, is_nuscenes = label_files.beside(scan), label_files.is_nuscenes(scan)
    has_instances = not is_nuscenes and "instance" in export.attributes and export.fields["instance"].ndim == 1
    names = [export.label, "instance"] if has_instances else [export.label]
    dtype = np.dtype("u1" if is_nuscenes else "<u2" if has_instances else "<u4")
    for name in names:
        if not export.fits(name, dtype):
            limit = np.iinfo(dtype).max
            raise FormatError(f"{path.name} holds {name} from 0 to {limit} only; write .ply, .pcd or .las")
    with path.open("wb") as file:
        for block in export.blocks():
            file.write(np.column_stack([block[name].astype(dtype) for name in names]).data)
    return names


def _rounding(export: Export, name: str, dtype: np.dtype, path: Path) -> float:
    """The largest change of a field that is stored as `dtype`. Raises FormatError if it matters."""
    if export.fits(name, dtype):
        return 0
    if dtype.kind == "f":
        change = max(np.fmax.reduce(np.abs(v.astype(dtype) - v), initial=0) for v in export.column(name))
        if name in export.axes and "grid" in export.notes and change < GRID_SHARE * min(export.notes["grid"][0]):
            return 0
        if change <= (MAX_ROUNDING / METRES_PER_UNIT["deg"] if export.notes.get("unit") == "deg" else MAX_ROUNDING):
            return change
    raise FormatError(f"{path.name} holds {name} as {dtype.name}, which would change it; write .ply, .pcd or .las")


def _usual_layout(place: Place) -> str:
    return NUSCENES if label_files.is_nuscenes(place) else KITTI


def _record(layout: str) -> np.dtype:
    return np.dtype([(name, "<f4" if dtype is None else dtype) for name, dtype in parse_layout(layout).items()])
