"""The names and types that the Point Cloud Library's tools look for, in PCD files and in ROS messages.

Open3D, and PCL before 1.15, read float64 coordinates as zeros, and RViz refuses them. So they become float32 wherever
that keeps each point on its grid or within its tolerance. A PCD's notes say how to get the float64 back, so there they
also become float32 wherever that hardly moves them, with their exact values in further fields.
"""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from sgpc.io import colour, notes
from sgpc.io.export import EXACT, Export
from sgpc.io.forms import has_form
from sgpc.io.table import Columns, Table

USUAL_NAMES = {"nx": "normal_x", "ny": "normal_y", "nz": "normal_z", "intensity": "intensity"}
FLOAT_FIELDS = ("intensity", "normal_x", "normal_y", "normal_z", "curvature")  # PCL finds them only as float32.
DECIMALS = range(13)  # Counts of decimal places that are tried as a grid.
TOLERANCE_SHARE = 0.01  # How much of a lossy cloud's tolerance the rounding may take.
SLIGHT_DISTANCE = 1e-3  # In the cloud's unit. float32 rounds by less within 8,192 of the origin.
SLIGHT_SHARE = 1e-5  # Of the cloud's longest side. Rounding by less than both of these hardly moves a point.

Snap = Callable[[np.ndarray], np.ndarray]  # From float32 to the nearest float64 on a grid.


def in_usual_form(export: Export, has_notes: bool = False) -> Export:
    return narrowed(colour.packed(export.respelled(USUAL_NAMES)), has_notes)


def narrowed(export: Export, has_notes: bool) -> Export:
    """With PCL's types. A field that float32 would change has its exact values beside it."""
    fields = [name for name in FLOAT_FIELDS if name in export.fields and export.fields[name].ndim == 1]
    places = {name: _decimal_places(export, name) for name in (*export.axes, *fields)}
    narrow = {name for name in places if places[name] is not None or export.fits(name, "f4")}
    rounded = [name for name in fields if name not in narrow and EXACT + name not in export.fields]
    axes = set(export.axes)
    is_on_grid = _survives_on_grid(export)
    if is_on_grid or not narrow >= axes:  # The three axes go one way.
        places |= dict.fromkeys(axes)
        narrow -= axes
        if is_on_grid or _is_within_tolerance(export):
            narrow |= axes
        elif has_notes and _hardly_moves(export) and not any(EXACT + axis in export.fields for axis in axes):
            rounded = [*export.axes, *rounded]
    types = dict.fromkeys([*narrow, *rounded], "f4")
    if "label" in export.fields and export.fits("label", "u4"):
        types["label"] = "u4"
    noted = {"decimals": {name: count for name, count in places.items() if count is not None}, "exact": rounded}
    export = replace(export, notes=export.notes | {key: value for key, value in noted.items() if value})
    return export.mapped(lambda block: {**block, **{EXACT + name: block[name] for name in rounded}}).cast(types)


def warn_of_float64(export: Export, name: str) -> None:
    """For a file that PCL would misread."""
    if export.count and export.fields[export.axes[0]].dtype == np.float64:
        message = f"{name} has float64 coordinates, which Open3D and PCL before 1.15 read as zeros"
        warnings.warn(f"{message}; for those, move the points nearer to the origin first", stacklevel=2)


def restored(table: Table, axes: tuple[str, ...]) -> Table:
    """Undoes `narrowed`, as far as the notes still suit the values: tools that move points may keep the comments."""
    fields = table.rows(0, 0)
    noted = table.notes.get("decimals", {})
    snaps = {name: _to_places(n) for name, n in noted.items()} if has_form(noted, {str: DECIMALS}) else {}
    if grid := notes.cloud_fields(table.notes, table.count).get("grid"):
        snaps = dict(zip(axes, _on_grid(grid), strict=True)) | snaps
    exact = table.notes["exact"] if has_form(table.notes.get("exact"), [str]) else []
    makers: dict[str, Callable[[Columns], np.ndarray]] = {name: partial(_snapped, name, snaps[name]) for name in snaps}
    makers |= {name: partial(_snapped, EXACT + name, np.asarray) for name in exact if EXACT + name in fields}
    with np.errstate(all="ignore"):
        makers = {
            name: make
            for name, make in makers.items()
            if name in fields
            and fields[name].dtype == np.float32
            and all(np.array_equal(make(rows).astype("f4"), rows[name], equal_nan=True) for rows in table.blocks())
        }
    if not makers:
        return table

    def read(start: int, stop: int) -> Columns:
        rows = table.rows(start, stop)
        used = [EXACT + name for name in exact if name in makers]
        return {name: makers[name](rows) if name in makers else rows[name] for name in rows if name not in used}

    table.description.style["is_narrowed"] = True
    return replace(table, rows=read)


def _snapped(name: str, snap: Snap, rows: Columns) -> np.ndarray:
    return snap(rows[name])


def _to_places(count: int) -> Snap:
    return lambda values: np.rint(values.astype(np.float64) * 10**count) / 10**count


def _on_grid(grid: tuple) -> list[Snap]:
    def snap(scale: float, offset: float, values: np.ndarray) -> np.ndarray:
        return np.rint((values.astype(np.float64) - offset) / scale) * scale + offset

    return [partial(snap, scale, offset) for scale, offset in zip(*grid, strict=True)]


def _survives(export: Export, name: str, snap: Snap) -> bool:
    return all(np.array_equal(snap(values.astype("f4")), values, equal_nan=True) for values in export.column(name))


def _decimal_places(export: Export, name: str) -> int | None:
    """Of a float64 that is no float32, but can be told from one, as numbers with few digits can."""
    if export.fields[name].dtype != np.float64 or export.fits(name, "f4"):
        return None
    return next((count for count in DECIMALS if _survives(export, name, _to_places(count))), None)


def _survives_on_grid(export: Export) -> bool:
    grid = export.notes.get("grid")
    return bool(grid) and all(map(partial(_survives, export), export.axes, _on_grid(export.notes["grid"])))


def _largest_rounding(export: Export) -> float:
    """How far float32 may move a point. Infinite for degrees, which are no distance."""
    if export.notes.get("unit") == "deg":
        return math.inf
    largest = max(map(abs, colour.finite_range(export, export.axes)))
    return float(np.spacing(np.float32(largest))) / 2 * math.sqrt(3)


def _is_within_tolerance(export: Export) -> bool:
    return bool(export.error_bound) and _largest_rounding(export) <= TOLERANCE_SHARE * (export.error_bound or 0)


def _hardly_moves(export: Export) -> bool:
    sides = [0.0]
    for axis in export.axes:
        finite = (values[np.isfinite(values)] for values in export.column(axis))
        ends = [float(end) for values in finite if len(values) for end in (values.min(), values.max())]
        sides.append(max(ends, default=0) - min(ends, default=0))
    return _largest_rounding(export) <= min(SLIGHT_DISTANCE, SLIGHT_SHARE * max(sides))
