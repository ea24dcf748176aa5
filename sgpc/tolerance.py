"""How far a decoded value may be from its original."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.sampling import median, spread_rows
from sgpc.schema import as_schema, layer_id

LARGEST_DEFAULT = 0.01
SIDE_SAMPLE = 20_000  # Rows that a cloud's sides are measured on, at least.
SAFETY = 1 - 2**-20  # Keeps the bound true for a user who measures it in float32.


class Bound(NamedTuple):
    """What one set of points must keep to: a Euclidean distance, and one along each axis. Any may be infinite."""

    distance: float
    axes: tuple[float, ...] = (math.inf,) * 3

    @property
    def per_axis(self) -> np.ndarray:
        """(3,) errors that keep both, even all at once. What a tight axis leaves is shared among the others."""
        errors, left = np.array(self.axes), 1.0  # `left` is the share of the squared distance.
        if 0 < self.distance < math.inf:
            for done, axis in enumerate(np.argsort(errors, kind="stable")):
                errors[axis] = min(errors[axis], self.distance * SAFETY * math.sqrt(left / (3 - done)))
                left -= (errors[axis] / self.distance) ** 2
        return errors if self.distance else np.zeros(3)


@dataclass(frozen=True)
class Tolerance:
    """Largest errors, in the cloud's unit; 0 is exact.

    A point's Euclidean bound is its class's, else its layer's, else `default`. `axes` bounds x, y and z one by one as
    well, and may stand alone. `attributes` are exact unless named here, each in its own unit.
    """

    default: float | None = None
    _: KW_ONLY
    classes: Mapping[Any, float] = field(default_factory=dict)
    layers: Mapping[Any, float] = field(default_factory=dict)
    axes: tuple[float, float, float] | None = None
    attributes: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.default is not None:
            object.__setattr__(self, "default", _checked(self.default))
        for name in ("classes", "layers", "attributes"):
            object.__setattr__(self, name, {key: _checked(v) for key, v in (getattr(self, name) or {}).items()})
        if self.axes is not None:
            if np.shape(self.axes) != (3,):
                raise ValueError(f"axes must be three tolerances, for x, y and z; got {self.axes!r}")
            object.__setattr__(self, "axes", tuple(map(_checked, self.axes)))

    @property
    def simplest(self) -> "float | Tolerance":
        """A number if that says it all."""
        return self.default if self.default is not None and self == Tolerance(self.default) else self

    @property
    def by_label(self) -> bool:
        return bool(self.classes or self.layers)

    @property
    def reach(self) -> float:
        """The farthest that any point may move."""
        distances = [self._default_distance, *self.classes.values(), *self.layers.values()]
        return min(max(distances), math.hypot(*self.axes) if self.axes else math.inf)

    def bound(self, distance: float | None = None) -> Bound:
        distance = self._default_distance if distance is None else distance
        return Bound(distance, self.axes) if self.axes else Bound(distance)

    def distances(self, cloud: PointCloud) -> np.ndarray:
        """(N,) Euclidean bounds. The tolerance must be `resolved`."""
        if not self.by_label or cloud.labels is None:
            return np.full(len(cloud), self._default_distance)
        from sgpc.graph import class_layers

        layers = class_layers(cloud) if self.layers else {}
        ids, rows = np.unique(as_schema(cloud.schema).class_ids(cloud.labels), return_inverse=True)
        table = [self.classes.get(i, self.layers.get(layers.get(i), self._default_distance)) for i in ids.tolist()]
        return np.array(table)[rows]

    def scaled(self, factor: float) -> "Tolerance":
        """The same attribute tolerances, and every one for the points times `factor`."""
        return replace(
            self,
            default=None if self.default is None else self.default * factor,
            classes={key: value * factor for key, value in self.classes.items()},
            layers={key: value * factor for key, value in self.layers.items()},
            axes=self.axes and (self.axes[0] * factor, self.axes[1] * factor, self.axes[2] * factor),
        )

    def resolved(self, cloud: PointCloud) -> "Tolerance":
        """Checked against `cloud`, with ids for names, and the cloud's own default if none was given."""
        if self.by_label and cloud.labels is None:
            raise ValueError("a tolerance by class or layer needs labels, and the cloud has none")
        cloud.without(*self.attributes)  # Raises for a name that the cloud lacks.
        if cloud.unit == "deg" and not self.axes and (self.default or self.by_label):
            raise ValueError(
                "x and y are in degrees and z is not, so one distance cannot bound all three; "
                "give a tolerance per axis, such as sgpc.Tolerance(axes=(1e-7, 1e-7, 0.01)) or --axes 1e-7,1e-7,0.01"
            )
        schema = as_schema(cloud.schema)
        return replace(
            self,
            default=default_tolerance(cloud) if self.default is None and not self.axes else self.default,
            classes={schema.id_of(key): value for key, value in self.classes.items()},
            layers={layer_id(key): value for key, value in self.layers.items()},
        )

    @property
    def _default_distance(self) -> float:
        return math.inf if self.default is None else self.default


def as_tolerance(tolerance: "float | Tolerance | None") -> Tolerance:
    return tolerance if isinstance(tolerance, Tolerance) else Tolerance(tolerance)


def default_tolerance(cloud: PointCloud) -> float:
    """Exact for integers, grids, degrees and small objects. Else 1 cm, or a round 1/4096 of the middle side."""
    if cloud.points.dtype.kind != "f" or cloud.grid is not None or cloud.unit == "deg":
        return 0.0
    side = middle_side(cloud)
    if side < 1:
        return 0.0
    choices = (LARGEST_DEFAULT, 0.005, 0.002, 0.001, 0.0005, 0.0002)
    return next(choice for choice in choices if choice <= side / 4096)


def middle_side(cloud: PointCloud) -> float:
    """Of the box between the 5th and 95th percentiles of the valid rows."""
    points = cloud.points[spread_rows(len(cloud), SIDE_SAMPLE)]
    points = points[PointCloud(points).valid]
    if len(points) < SIDE_SAMPLE // 4:
        points = cloud.points[cloud.valid]
    if len(points) == 0:
        return 0.0
    # Percentiles that are real rows, so that a lone outlier in a small cloud has no part in them.
    ordered, outer = np.sort(points.T, axis=1).astype(np.float64), math.ceil(0.05 * (len(points) - 1))
    with np.errstate(over="ignore"):
        return max(median(ordered[:, -1 - outer] - ordered[:, outer]), 0.0)


def _checked(value: Any) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"a tolerance must be a number, not {value!r}")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"a tolerance must be finite and at least 0, not {value!r}")
    return float(value)
