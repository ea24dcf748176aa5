"""Named columns, which is what every format but LAS holds, to and from PointCloud."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from sgpc import limits
from sgpc.cloud import Grid, PointCloud
from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.attachment import Attachment, Fingerprint
from sgpc.io.description import LAS_FORM, Description
from sgpc.io.forms import LINE, has_form
from sgpc.io.names import find_axes, find_field, implied_schema, is_latitude, label_candidates, unique
from sgpc.io.numbers import joined_range, smallest_integer_type, whole_range
from sgpc.io.places import Place, read_array

Columns: TypeAlias = Mapping[str, np.ndarray]

BLOCK = 1 << 16  # Rows that stay in the processor's cache while their fields are copied one by one.
MAX_COLUMNS = limits.ATTRIBUTE_COLUMNS + 4  # With the coordinates and the labels.
MAX_PADDING = 1 << 10  # Bytes. A point or a row with more is written back without any.


@dataclass
class Table:
    """An open file."""

    format: str | None  # None if the cloud needs no source to be written back.
    count: int
    rows: Callable[[int, int], Columns]  # From a start to a stop.
    description: Description = field(default_factory=Description)
    notes: dict[str, Any] = field(default_factory=dict)
    attachment: Attachment | None = None  # It gets its fingerprint when the rows are read.

    @property
    def shape(self) -> tuple[int, int] | None:
        return notes.cloud_fields(self.notes, self.count).get("shape")

    def with_noted_names(self) -> "Table":
        """With the names that the writer had to change as they were."""
        fields = list(self.rows(0, 0))
        old = self.notes["names"] if has_form(self.notes.get("names"), {str: LINE}) else {}
        names = dict(zip(fields, unique(old.get(name, name) for name in fields), strict=True))
        if list(names.values()) == fields:
            return self
        self.description.style["is_renamed"] = True
        label = self.notes.get("label")
        noted = self.notes | ({"label": names.get(label)} if isinstance(label, str) else {})
        return replace(self, rows=lambda *ends: {names[k]: v for k, v in self.rows(*ends).items()}, notes=noted)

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
        if description.comments or "obj_info" in description.style:
            description.count = self.count
        field_types = {name: label_type if name == label else types[name] for name in empty if name not in axes}

        def clouds(size: int, **whole: Any) -> Iterator[PointCloud]:
            for start in range(0, max(self.count, 1), size):
                count = min(size, self.count - start)
                points = np.empty((count, 3), point_type)
                arrays = {name: np.empty((count, *empty[name].shape[1:]), own) for name, own in field_types.items()}
                self._copy_rows(start, count, arrays | dict(zip(axes, points.T, strict=True)))
                labels = None if label is None else arrays.pop(label)
                yield PointCloud(points, labels, attributes=arrays, **whole)

        if self.attachment:
            description.attachment = replace(self.attachment, fingerprint=Fingerprint.of(clouds(BLOCK)))
        return clouds(size, source=description.to_source(self.format) if self.format else None, **known)

    def _copy_rows(self, start: int, count: int, targets: Columns) -> None:
        with np.errstate(invalid="ignore"):  # Widening a signalling NaN would warn.
            for at in range(0, count, BLOCK):
                for name, values in self.rows(start + at, start + min(at + BLOCK, count)).items():
                    targets[name][at : at + BLOCK] = values

    def blocks(self) -> Iterator[Columns]:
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
            if column.ndim == 1 and (ends := joined_range([whole_range(rows[name]) for rows in self.blocks()])):
                return name, smallest_integer_type(*ends)
        if wanted is not None:
            raise FormatError(f"field {wanted!r} is not one whole number a point, so it cannot be the labels")
        return None, None

    def _cloud_fields(self, axes: tuple[str, ...], point_type: np.dtype, label: str | None) -> dict[str, Any]:
        known = notes.cloud_fields(self.notes, self.count)
        if is_latitude(axes[1]):
            known.setdefault("unit", "deg")
        if "schema" not in self.notes:
            known["schema"] = implied_schema(label)
        # Tools that move the points keep the comments.
        if "grid" in known and not (
            point_type == np.float64 and all(_on_grid([rows[a] for a in axes], known["grid"]) for rows in self.blocks())
        ):
            del known["grid"]
        return known


def in_memory(columns: Columns) -> Callable[[int, int], Columns]:
    return lambda start, stop: {name: values[start:stop] for name, values in columns.items()}


def on_disk(place: Place, offset: int, record: np.dtype) -> Callable[[int, int], Columns]:
    def read(start: int, stop: int) -> Columns:
        with place.open("rb") as file:
            return fields_of(read_array(file, offset + start * record.itemsize, record, stop - start))

    return read


def fields_of(records: np.ndarray) -> dict[str, np.ndarray]:
    return {name: records[name] for name in records.dtype.names or ()}


def to_records(columns: Columns, record: np.dtype) -> np.ndarray:
    """Fields that `columns` lacks, and padding, are zero."""
    records = np.zeros(len(next(iter(columns.values()))), record)
    for start in range(0, len(records), BLOCK):
        for name, values in columns.items():
            records[name][start : start + BLOCK] = values[start : start + BLOCK]
    return records


def _on_grid(axes: list[np.ndarray], grid: Grid) -> bool:
    with np.errstate(all="ignore"):
        return all(
            np.array_equal(np.rint((values - offset) / scale) * scale + offset, values)
            for values, scale, offset in zip(axes, *grid, strict=True)
        )
