"""How far a decoded value may be from its original."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from sgpc import _core
from sgpc.cloud import PointCloud
from sgpc.graph import class_layers
from sgpc.io import is_from_text
from sgpc.schema import as_schema, layer_id

LARGEST_DEFAULT = 0.01


class Bound(NamedTuple):
    """What one set of points must keep to: a Euclidean distance, and one along each axis. Any may be infinite."""

    distance: float
    axes: tuple[float, ...] = (math.inf,) * 3

    @property
    def per_axis(self) -> np.ndarray:
        """(3,) errors that keep both, even all at once. What a tight axis leaves is shared among the others."""
        return np.array(_core.errors_per_axis(self.distance, self.axes))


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

    @property
    def tightest(self) -> float:
        """The least of its bounds on the points."""
        return min(self._default_distance, *self.classes.values(), *self.layers.values(), *self.axes or (math.inf,))

    def bound(self, distance: float | None = None) -> Bound:
        distance = self._default_distance if distance is None else distance
        return Bound(distance, self.axes) if self.axes else Bound(distance)

    def distances(self, cloud: PointCloud) -> np.ndarray:
        """(N,) Euclidean bounds. The tolerance must be `resolved`."""
        if not self.by_label or cloud.labels is None:
            return np.full(len(cloud), self._default_distance)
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
        if self.attributes:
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
    """Only a range sensor's scan in binary floats is lossy: by 1 cm, or by a round 1/4096 of its middle side."""
    return 0.0 if is_from_text(cloud) else _core.default_tolerance(cloud)


def _checked(value: Any) -> float:
    if not isinstance(value, Real) or isinstance(value, bool):
        raise TypeError(f"a tolerance must be a number, not {value!r}")
    if not 0 <= float(value) < math.inf:
        raise ValueError(f"a tolerance must be finite and at least 0, not {value!r}")
    return float(value)
