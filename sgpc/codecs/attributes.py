"""A chunk's fields one after the other, each predicted from the geometry and from those before it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.columns import Surroundings
from sgpc.codecs.fields import Hints, code_field
from sgpc.codecs.interface import Parts

PACKED_COLOURS = ("rgb", "rgba")  # Four 8-bit channels in one 32-bit number, as PCL stores them.
NAME_LIKE = ("instance", "point_source_id")
CLOCKS = ("gpstime", "time", "timestamp", "t", "timensec", "offsettime", "timeoffset")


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
        self.code_labels()
        self.code_attributes(self.cloud.attributes)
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
        hints = Hints(self._choices(), self.network, None, name in NAME_LIKE and not tolerance, is_clock(name))
        decoded, column = code_field(self.parts.attributes[name], values, self.count, hints, tolerance)
        if column is not None:
            self._recent = [column, *self._recent[:1]]
        return decoded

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
