"""Named columns, which is what every format but LAS holds, to and from PointCloud."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from sgpc import limits
from sgpc.cloud import Grid, PointCloud
from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.description import LAS_FORM, Description
from sgpc.io.forms import has_form
from sgpc.io.numbers import joined_range, smallest_integer_type, whole_range

Columns: TypeAlias = Mapping[str, np.ndarray]

BLOCK = 1 << 16  # Rows that stay in the processor's cache while their fields are copied one by one.
MAX_COLUMNS = limits.ATTRIBUTE_COLUMNS + 4  # With the coordinates and the labels.
MAX_PADDING = 1 << 10  # Bytes. A point or a row with more is written back without any.
DEGREES = ("longitude latitude", "lon lat", "long lat", "lng lat")
AXES = (
    ("x", "y", "z"),
    *((f"{prefix}x", f"{prefix}y", f"{prefix}z") for prefix in ("position", "pos", "point", "coord")),
    ("points0", "points1", "points2"),  # ParaView.
    *(
        (x, y, z)
        for x, y in map(str.split, ("x y", "easting northing", "east north", "e n", *DEGREES))
        for z in ("z", "elevation", "elev", "height", "h", "altitude", "alt", "up")
    ),
)
LABEL_NAMES = (
    *("label", "labels", "classification", "class", "classes", "classid", "labelid"),
    *("semantic", "semantics", "semanticlabel", "semanticid", "semanticclass", "semlabel", "semclass", "sem"),
    *("category", "objtag"),
)


@dataclass
class Table:
    """An open file."""

    format: str | None  # None if the cloud needs no source to be written back.
    count: int
    rows: Callable[[int, int], Columns]  # From a start to a stop.
    description: Description = field(default_factory=Description)
    notes: dict[str, Any] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int] | None:
        return notes.cloud_fields(self.notes, self.count).get("shape")

    def batches(self, size: int, label_field: str | None) -> Iterator[PointCloud]:
        empty = self.rows(0, 0)
        limits.check(len(empty), MAX_COLUMNS, "fields")
        axes = find_axes(empty)
        if any(empty[axis].ndim != 1 or empty[axis].dtype.kind == "b" for axis in axes):
            raise FormatError(f"its coordinates {', '.join(axes)} are not one number each")
        point_type = np.result_type(*(empty[axis].dtype for axis in axes))
        label, label_type = self._label(label_field, [name for name in empty if name not in axes])
        known = self._cloud_fields(axes, point_type, label)
        shape = list(known.get("shape", ()))
        if self.count > size:
            known.pop("shape", None)
        types = {name: values.dtype.str[1:] for name, values in empty.items()}
        las = self.notes["las"] if has_form(self.notes.get("las"), LAS_FORM) else {}
        description = replace(self.description, fields=types, label=label, las=las, shape=shape)
        source = description.to_source(self.format) if self.format else None
        types_out = {name: label_type if name == label else types[name] for name in empty if name not in axes}
        for start in range(0, max(self.count, 1), size):
            count = min(size, self.count - start)
            points = np.empty((count, 3), point_type)
            arrays = {name: np.empty((count, *empty[name].shape[1:]), dtype) for name, dtype in types_out.items()}
            targets = arrays | dict(zip(axes, points.T, strict=True))
            with np.errstate(invalid="ignore"):  # Widening a signalling NaN would warn.
                for at in range(0, count, BLOCK):
                    for name, values in self.rows(start + at, start + min(at + BLOCK, count)).items():
                        targets[name][at : at + BLOCK] = values
            labels = None if label is None else arrays.pop(label)
            yield PointCloud(points, labels, attributes=arrays, source=source, **known)

    def _blocks(self) -> Iterator[Columns]:
        return (self.rows(start, min(start + BLOCK, self.count)) for start in range(0, max(self.count, 1), BLOCK))

    def _label(self, wanted: str | None, names: list[str]) -> tuple[str | None, Any]:
        """The column of labels and their type. Many tools write whole numbers as floats."""
        if wanted is not None:
            candidates = [find_field(wanted, names)]
        elif "label" in self.notes:
            candidates = [name for name in names if name == self.notes["label"]]
        else:
            candidates = label_candidates(names)
        for name in candidates:
            column = self.rows(0, 0)[name]
            if column.ndim == 1 and column.dtype.kind in "iu":
                return name, column.dtype.str[1:]
            if column.ndim == 1 and (ends := joined_range([whole_range(rows[name]) for rows in self._blocks()])):
                return name, smallest_integer_type(*ends)
        if wanted is not None:
            raise FormatError(f"field {wanted!r} is not one whole number a point, so it cannot be the labels")
        return None, None

    def _cloud_fields(self, axes: tuple[str, ...], point_type: np.dtype, label: str | None) -> dict[str, Any]:
        known = notes.cloud_fields(self.notes, self.count)
        if plain(axes[1]).startswith("lat"):
            known.setdefault("unit", "deg")
        if "schema" not in self.notes:
            known["schema"] = implied_schema(label)
        # Tools that move the points keep the comments.
        if "grid" in known and not (
            point_type == np.float64
            and all(_on_grid([rows[a] for a in axes], known["grid"]) for rows in self._blocks())
        ):
            del known["grid"]
        return known


def in_memory(columns: Columns) -> Callable[[int, int], Columns]:
    return lambda start, stop: {name: values[start:stop] for name, values in columns.items()}


def on_disk(path: Path, offset: int, record: np.dtype) -> Callable[[int, int], Columns]:
    """Reads with no memory map, whose pages would count as the process's memory."""
    return lambda start, stop: fields_of(
        np.fromfile(path, record, stop - start, offset=offset + start * record.itemsize)
    )


def fields_of(records: np.ndarray) -> dict[str, np.ndarray]:
    return {name: records[name] for name in records.dtype.names or ()}


def to_records(columns: Columns, record: np.dtype) -> np.ndarray:
    """Fields that `columns` lacks, and padding, are zero."""
    records = np.zeros(len(next(iter(columns.values()))), record)
    for start in range(0, len(records), BLOCK):
        for name, values in columns.items():
            records[name][start : start + BLOCK] = values[start : start + BLOCK]
    return records


def plain(name: str) -> str:
    """A name without letter case, punctuation, a unit in brackets or CloudCompare's prefix."""
    return re.sub(r"[\W_]", "", re.sub(r"^scalar_|\s*[(\[].*[)\]]\s*$", "", name[:256].lower()))


def find_axes(names: Collection[str]) -> tuple[str, ...]:
    if set(AXES[0]) <= set(names):
        return AXES[0]
    spelled = {plain(name): name for name in reversed(list(names))}
    for axes in AXES:
        if all(axis in spelled for axis in axes):
            return tuple(spelled[axis] for axis in axes)
    raise FormatError(f"it has no x, y and z coordinates; its fields are {', '.join(names) or 'none'}")


def usual_names(columns: list[np.ndarray]) -> list[str]:
    """For columns that have none: x, y and z, then intensity, a colour or a normal where the numbers leave no doubt."""
    rest = [f"column_{number}" for number in range(4, len(columns) + 1)]
    if len(rest) == 1:
        rest = ["intensity"]
    elif len(rest) == 3 and len(columns[0]):
        with np.errstate(invalid="ignore"):
            values = np.column_stack([column[:BLOCK] for column in columns[3:]]).astype(np.float64).clip(-1e9, 1e9)
        ends = whole_range(values)
        if ends and ends[0] == 0 and 1 < ends[1] <= 255:
            rest = ["red", "green", "blue"]
        elif np.allclose(np.linalg.norm(values, axis=1), 1, atol=1e-3):
            rest = ["nx", "ny", "nz"]
    return ["x", "y", "z", *rest]


def label_candidates(names: Iterable[str]) -> list[str]:
    return sorted((name for name in names if plain(name) in LABEL_NAMES), key=lambda n: LABEL_NAMES.index(plain(n)))


def implied_schema(label: str | None) -> str | None:
    return "asprs" if label and plain(label) == "classification" else None


def find_field(wanted: str, names: Collection[str]) -> str:
    found = wanted if wanted in names else next((name for name in names if plain(name) == plain(wanted)), None)
    if found is None:
        raise ValueError(
            f"labels={wanted!r} is neither a file nor a field; the fields are {', '.join(names) or 'none'}"
        )
    return found


def unique(names: Iterable[str]) -> list[str]:
    """`names`, with _2, _3 and so on after repeats."""
    seen: dict[str, int] = {}
    for name in names:
        free = name
        while free in seen:
            seen[name] += 1
            free = f"{name}_{seen[name]}"
        seen[free] = 1
    return list(seen)


def parse_layout(layout: str) -> dict[str, np.dtype | None]:
    """A layout such as "x,y,z,ring:u2" as names and types. A field with no type gets None."""
    entries = [entry.partition(":") for entry in re.split(r"[,\s]+", re.sub(r"\s*:\s*", ":", layout.strip()))]
    types: list[np.dtype | None] = []
    for name, _, spelled in entries:
        if not name or not re.fullmatch(r"([<>]?([iu][1248]|f[248])|u?int(8|16|32|64)|float(16|32|64))?", spelled):
            raise ValueError(f"{name}:{spelled} is not a field of a layout such as 'x:f4,y:f4,z:f4,ring:u2'")
        types.append(np.dtype(spelled) if spelled else None)
    fields = dict(zip(unique(name for name, _, _ in entries), types, strict=True))
    try:
        find_axes(fields)
    except FormatError:
        raise ValueError(f"the layout {layout!r} must name x, y and z") from None
    return fields


def _on_grid(axes: list[np.ndarray], grid: Grid) -> bool:
    with np.errstate(all="ignore"):
        return all(
            np.array_equal(np.rint((values - offset) / scale) * scale + offset, values)
            for values, scale, offset in zip(axes, *grid, strict=True)
        )
