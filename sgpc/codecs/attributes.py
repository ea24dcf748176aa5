"""A chunk's fields one after the other, each predicted from the geometry and from those before it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.columns import Form, Surroundings
from sgpc.codecs.fields import Hints, code_field
from sgpc.codecs.interface import Parts
from sgpc.container.binary import Reader, Writer
from sgpc.parallel import cached_property
from sgpc.sampling import spread_rows

PACKED_COLOURS = ("rgb", "rgba")  # Four 8-bit channels in one 32-bit number, as PCL stores them.
NAME_LIKE = ("instance", "point_source_id")
CLOCKS = ("gpstime", "time", "timestamp", "t", "timensec", "offsettime", "timeoffset")
RANGES = ("range", "distance", "depth")


def is_clock(name: str) -> bool:
    return name.lower().replace("_", "") in CLOCKS


@dataclass
class FieldChain:
    """Codes fields in either direction: it writes to Writers and reads from Readers.

    `cloud` holds the rows to write, or none when reading. The geometry fills in `ups`, `side`, `kinds` and `shape`.
    """

    parts: Parts
    cloud: PointCloud
    count: int
    network: _codecs.Network | None
    tolerances: Mapping[str, float] = field(default_factory=dict)
    ups: Sequence[np.ndarray | None] = (None,)
    side: np.ndarray | None = None
    kinds: np.ndarray | None = None
    shape: np.ndarray | None = None  # A column that follows the surface: range, or height.

    labels: np.ndarray | None = None
    attributes: dict[str, np.ndarray] = field(default_factory=dict)
    _recent: list[np.ndarray] = field(default_factory=list)
    _label_kinds: np.ndarray | None = None
    _points: np.ndarray | None = None  # As they decode, once they are known.

    def code_labels(self) -> None:
        if self.cloud.labels is None or self.labels is not None:
            return
        hints = Hints([Surroundings(up, self.side, self.kinds) for up in self.ups], self.network, are_names=True)
        self.labels, column = code_field(self.parts["labels"], self.cloud.labels, self.count, hints)
        self._label_kinds = None if column is None else column.astype(np.uint8)

    def code_attributes(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.attributes:
                self.attributes[name] = self._code_attribute(name, self.cloud.attributes[name])

    def finish(self, points: np.ndarray) -> PointCloud:
        """Code what is left, and return the cloud as it decodes."""
        self._points = points if self.shape is not None else None
        self.code_labels()
        self.code_attributes(sorted(self.cloud.attributes, key=lambda name: not is_clock(name)))
        attributes = {name: self.attributes[name] for name in self.cloud.attributes}
        return replace(self.cloud, points=points, labels=self.labels, attributes=attributes, shape=None, node_ids=None)

    def _code_attribute(self, name: str, values: np.ndarray) -> np.ndarray:
        tolerance = self.tolerances.get(name, 0.0)
        if name.lower() in PACKED_COLOURS and values.ndim == 1 and values.itemsize == 4:
            packed = np.ascontiguousarray(values).view(np.uint32)
            channels = [self._code_channel(name, (packed >> shift).astype(np.uint8), 0.0) for shift in (8, 16, 0, 24)]
            green, red, blue, alpha = (channel.astype(np.uint32) for channel in channels)
            return (alpha << 24 | red << 16 | green << 8 | blue).view(values.dtype)
        if values.ndim == 1:
            return self._code_channel(name, values, tolerance)
        decoded = np.empty((self.count, values.shape[1]), values.dtype)
        for index, channel in enumerate(values.T):
            decoded[:, index] = self._code_channel(name, channel, tolerance)
        return decoded

    def _code_channel(self, name: str, values: np.ndarray, tolerance: float) -> np.ndarray:
        stream, choices = self.parts.attributes[name], self._choices()
        basis = self._basis(name.lower())
        if basis is not None and (factor := _code_factor(stream, values, basis, tolerance)):
            hints = Hints([Surroundings(kinds=self.kinds, is_centred=True)], self.network, basis * factor)
            return code_field(stream, values, self.count, hints).values
        if self._points is not None and self.side is None and isinstance(self.network, _codecs.ColumnNetwork):
            by_label = self.kinds if self._label_kinds is None else self._label_kinds
            choices.append(Surroundings(self.ups[0], None, by_label, (self._centimetres,), form=Form.LEVELS))
        hints = Hints(choices, self.network, None, name in NAME_LIKE and not tolerance, is_clock(name))
        decoded, column = code_field(stream, values, self.count, hints, tolerance)
        if column is not None:
            self._recent = [column, *self._recent[:1]]
        return decoded

    def _basis(self, name: str) -> np.ndarray | None:
        """What an attribute of this name is often a multiple of: finite float64."""
        intensity = self.attributes.get("intensity")
        if self._points is not None and name in RANGES:
            return self._ranges
        if self._points is None or name != "reflectivity" or intensity is None or intensity.ndim != 1:
            return None
        with np.errstate(all="ignore"):
            products = self._ranges * self._ranges * intensity
            return np.where(np.abs(products) < 1e30, products, 0)

    @cached_property
    def _ranges(self) -> np.ndarray:
        """From the origin, in float64. Missed shots have 0."""
        assert self._points is not None
        with np.errstate(all="ignore"):
            x, y, z = self._points.T.astype(np.float64)
            ranges = np.sqrt(x * x + y * y + z * z)
            ranges[~(ranges < 1e12)] = 0
        return ranges

    @cached_property
    def _centimetres(self) -> np.ndarray:
        return (self._ranges * 100).astype(np.int64)

    def _choices(self) -> list[Surroundings]:
        # The network makes use of a guide that would only slow the tables down.
        shape = () if self.shape is None or not self.network else (self.shape,)
        by_label = self.kinds if self._label_kinds is None else self._label_kinds
        choices = [Surroundings(up, self.side, self.kinds, shape) for up in self.ups]
        if by_label is not self.kinds:
            choices.append(choices[0]._replace(kinds=by_label))
        if self._recent:
            choices.append(choices[0]._replace(guides=(self._recent[0], *shape)))
            choices.append(choices[0]._replace(kinds=self._recent[0].astype(np.uint8)))
        if len(self._recent) == 2:
            choices.append(choices[0]._replace(guides=tuple(self._recent)))
        return choices


def _code_factor(stream: Reader | Writer, values: np.ndarray, basis: np.ndarray, tolerance: float) -> float:
    """The usual `values / basis`, or 0 if there is none or the values need not be exact."""
    if isinstance(stream, Reader):
        (factor,) = stream.fixed("f")
        stream.check(0 <= factor < np.inf, "an attribute's factor is out of range")
        return factor
    rows = spread_rows(len(values), 256)
    with np.errstate(all="ignore"):
        ratios = values[rows] / basis[rows]
        ratios = ratios[(ratios > 1e-20) & (ratios < 1e20)]
    usual = float(f"{np.median(ratios):.3g}") if len(ratios) and not tolerance else 0.0  # Units are round numbers.
    factor = float(np.float32(usual)) if usual and np.mean(np.abs(ratios - usual) < 0.02 * usual) > 0.6 else 0.0
    stream.fixed("f", factor)
    return factor
