"""PointCloud: the one thing that file formats and codecs exchange."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sgpc import _core
from sgpc.schema import Schema, as_schema

if TYPE_CHECKING:
    from sgpc.graph import SceneGraph

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "us-ft": 1200 / 3937, "deg": 111_320.0}  # A degree along a meridian.


class Grid(NamedTuple):
    """A source's integer grid: along each axis, a coordinate is `integer * scale + offset` in float64."""

    scale: tuple[float, float, float]
    offset: tuple[float, float, float]


class Source(NamedTuple):
    """What a file held besides its points. Only the module for `format` knows what is in `header`."""

    format: str
    header: bytes


@dataclass(eq=False, repr=False)
class PointCloud:
    """Points, and what is known of each, row by row."""

    points: np.ndarray  # (N, 3), any float or integer type
    labels: np.ndarray | None = None  # (N,) integers
    schema: str | Schema | None = None  # A table of the user's becomes a Schema.
    attributes: dict[str, np.ndarray] = field(default_factory=dict)  # (N,) or (N, k) numbers
    grid: Grid | None = None
    shape: tuple[int, int] | None = None  # Rows and columns of an organised cloud.
    stamp: int | None = None  # Nanoseconds.
    pose: np.ndarray | None = None  # (4, 4) float64, from the sensor to the world.
    source: Source | None = None
    unit: str | None = None  # Of x and y: a key of METRES_PER_UNIT. An unknown one is taken as metres.
    graph: "SceneGraph | None" = None
    node_ids: np.ndarray | None = None  # (N,) ids of `graph`'s nodes; -1 for a missed shot.
    error_bound: float | None = None  # After lossy coding, the tightest tolerance that the points were held to.
    _zeros_are_missed: bool | None = None  # Set only in a part of a cloud, where its own rows would mislead.

    def __post_init__(self) -> None:
        self.points = _checked_points(self.points)
        if self.labels is not None:
            self.labels = _checked_labels(self.labels, len(self))
        self.attributes = {name: _checked_attribute(name, v, len(self)) for name, v in (self.attributes or {}).items()}
        if self.schema is not None:
            schema = as_schema(self.schema)
            self.schema = schema.name or schema
        if self.shape is not None and (len(self.shape) != 2 or self.shape[0] * self.shape[1] != len(self)):
            raise ValueError(f"shape {self.shape} is not rows and columns of {len(self)} points")
        if self.pose is not None:
            self.pose = _checked_pose(self.pose)
        if self.unit is not None and self.unit not in METRES_PER_UNIT:
            raise ValueError(f"unknown unit {self.unit!r}; use one of {', '.join(METRES_PER_UNIT)}")

    def __len__(self) -> int:
        return len(self.points)

    def __repr__(self) -> str:
        fields = [f"{len(self)} {self.points.dtype} points", *["labels"] * (self.labels is not None), *self.attributes]
        return f"PointCloud({', '.join(fields)})"

    def __getitem__(self, rows: np.ndarray | slice | Sequence[int]) -> "PointCloud":
        """The rows that a mask, a slice or indices select."""
        if not isinstance(rows, slice):
            rows = np.asarray(rows)
            if rows.ndim != 1 or (rows.dtype == bool and len(rows) != len(self)):
                raise ValueError(f"select rows with a slice, indices or a mask of {len(self)}, not shape {rows.shape}")
            rows = np.flatnonzero(rows) if rows.dtype == bool or len(rows) == 0 else rows

        def chosen(values: Any) -> Any:  # `take` is several times faster than indexing.
            return None if values is None else values[rows] if isinstance(rows, slice) else values.take(rows, 0)

        part = replace(
            self,
            points=chosen(self.points),
            labels=chosen(self.labels),
            attributes={name: chosen(values) for name, values in self.attributes.items()},
            shape=None,
            node_ids=chosen(self.node_ids),
        )
        if part._zeros_are_missed is None and _core.count_zero_rows(part.points) == 1 and _core.zeros_are_missed(self):
            part._zeros_are_missed = True
        return part

    def without(self, *names: str) -> "PointCloud":
        """The same cloud less the named attributes."""
        for name in names:
            if name not in self.attributes:
                raise ValueError(f"no attribute {name!r}; the cloud has {', '.join(self.attributes) or 'none'}")
        return replace(self, attributes={name: v for name, v in self.attributes.items() if name not in names})

    def with_fixed_validity(self) -> "PointCloud":
        """The same cloud, whose rows of zeros stay points or missed shots in any part of it, with or without a grid."""
        return replace(self, _zeros_are_missed=_core.zeros_are_missed(self))

    @property
    def valid(self) -> np.ndarray:
        """(N,) bool. False for a missed shot: a row that is not finite, or is all zero.

        The origin is a real point in integers, in a survey (a cloud with a grid, or a unit other than metres), and
        where only one row is there.
        """
        x, y, z = self.points.T
        is_finite = np.isfinite(x) & np.isfinite(y) & np.isfinite(z)
        return is_finite & ((x != 0) | (y != 0) | (z != 0)) if _core.zeros_are_missed(self) else is_finite

    @property
    def metres_per_unit(self) -> np.ndarray:
        """(3,) float64. With degrees, x is scaled at the latitude of the first valid row and z is taken as metres."""
        metres = METRES_PER_UNIT[self.unit or "m"]
        if self.unit != "deg":
            return np.full(3, metres)
        latitude = self.points[np.argmax(self.valid), 1] if len(self) else 0.0
        return np.array([metres * np.cos(np.radians(latitude)), metres, 1.0])


def concatenate(clouds: Sequence[PointCloud]) -> PointCloud:
    """The rows of clouds that have the same fields. Everything that is not per row comes from the first."""
    first = clouds[0]
    if len(clouds) == 1:
        return first

    bounds: list[Any] = [cloud.error_bound for cloud in clouds]

    def joined(parts: list[Any]) -> Any:
        return None if parts[0] is None else np.concatenate(parts)

    return replace(
        first,
        points=joined([cloud.points for cloud in clouds]),
        labels=joined([cloud.labels for cloud in clouds]),
        attributes={name: joined([cloud.attributes[name] for cloud in clouds]) for name in first.attributes},
        shape=None,
        node_ids=joined([cloud.node_ids for cloud in clouds]),
        error_bound=None if None in bounds else min(bounds),
        _zeros_are_missed=next(
            (cloud._zeros_are_missed for cloud in clouds if cloud._zeros_are_missed is not None), None
        ),
    )


def as_array(values: Any) -> np.ndarray:
    """An array in native byte order, from anything array-like or a PyTorch tensor on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if str(values.dtype) == "torch.bfloat16" else values  # NumPy has no such type.
    array = np.asarray(values)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def _checked_points(values: Any) -> np.ndarray:
    points = as_array(values)
    if points.dtype.kind not in "fiu" or points.dtype.itemsize > 8:
        hint = "; stack its x, y and z fields with np.column_stack" if points.dtype.names else ""
        raise TypeError(f"points must be floats or integers of at most 64 bits, not {points.dtype}{hint}")
    match points.shape:
        case (_, 3):
            return points
        case (0,):
            return points.reshape(0, 3)
        case (3, _):
            hint = "points.T"
        case (_, columns) if columns > 3:
            hint = "points[:, :3], and the other columns as attributes={'intensity': points[:, 3]}"
        case (_, 2):
            hint = "np.column_stack([points, np.zeros(len(points))])"
        case _:
            hint = "points.reshape(-1, 3)"
    raise ValueError(f"points must have shape (N, 3), not {points.shape}; pass {hint}")


def _checked_labels(values: Any, count: int) -> np.ndarray:
    labels = as_array(values)
    labels = labels[:, 0] if labels.shape == (count, 1) else labels
    if labels.shape != (count,):
        raise ValueError(f"labels have shape {labels.shape}, but there are {count} points; pass one label a point")
    if labels.dtype.kind not in "iu":
        if count:
            raise TypeError(f"labels must be integers, not {labels.dtype}; pass labels.astype(int)")
        return labels.astype(np.int64)
    return labels


def _checked_attribute(name: str, values: Any, count: int) -> np.ndarray:
    if not isinstance(name, str):
        raise TypeError(f"an attribute's name must be text, not {name!r}")
    array = as_array(values)
    if array.dtype.kind not in "fiub" or array.dtype.itemsize > 8:
        raise TypeError(f"attribute {name!r} must be real numbers of at most 64 bits, not {array.dtype}")
    if array.ndim not in (1, 2) or len(array) != count:
        raise ValueError(f"attribute {name!r} has shape {array.shape}; pass ({count},) or ({count}, k)")
    return array


def _checked_pose(values: Any) -> np.ndarray:
    pose = as_array(values).astype(np.float64)
    if pose.shape not in ((3, 4), (4, 4)):
        raise ValueError(f"a pose is a 4x4 or 3x4 matrix, not of shape {pose.shape}")
    return np.vstack([pose, [0, 0, 0, 1]]) if len(pose) == 3 else pose
