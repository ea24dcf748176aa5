"""How far a decoded cloud is from its original. docs/metrics.md defines each figure."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.kernels.device import Array, Device, is_tensor
from sgpc.kernels.search import normals, search
from sgpc.parallel import cached_property
from sgpc.schema import as_schema

NORMAL_NEIGHBOURS = 30
NORMAL_RADIUS = 0.5  # Metres.
VOXEL = (0.2, 0.2, 0.1)  # Metres.


@dataclass(frozen=True)
class Comparison:
    """Distances are in the original's unit, or in metres if that is degrees."""

    chamfer: float
    chamfer_squared: float
    plane: float
    iou: float
    d1_rms: float
    d1_psnr: float  # Decibels.
    max_error: float
    label_accuracy: float | None  # None unless both clouds have labels.


class Errors(NamedTuple):
    chamfer: float
    max_error: float


def compare(original: Any, decoded: Any, *, peak: float | None = None, threads: int | None = None) -> Comparison:
    """The metrics of two clouds or (N, 3) arrays, in any order of rows and without their missed shots.

    CUDA tensors are compared on their GPU. `peak` is PSNR's: by default the longest side of the original's bounds.
    """
    return Reference(original, threads).compare(decoded, peak)


def errors(original: Any, decoded: Any, *, threads: int | None = None) -> Errors:
    """Those two figures of `compare`, in a tenth of its time."""
    return _Match(*Reference(original, threads).beside(decoded)).errors


def nearest_distances(points: Any, others: Any, *, threads: int | None = None) -> Array:
    """For each valid row of `points`, the distance to the nearest valid row of `others`; infinite if there is none."""
    device, others, points, _ = Reference(others, threads).beside(points)
    return search(device, others, points, 1)[0][:, 0]


class Reference:
    """An original, whose normals are found only once for all the clouds compared with it."""

    def __init__(self, original: Any, threads: int | None = None) -> None:
        self._threads, self._scale, self._metres = threads, None, 1.0
        self._unit = original.unit if isinstance(original, PointCloud) else None
        if isinstance(original, PointCloud) and original.unit == "deg":
            self._scale = original.metres_per_unit
        elif isinstance(original, PointCloud):
            self._metres = float(original.metres_per_unit[0])
        self._points, self._classes = self._valid_rows(original)

    def beside(self, decoded: Any) -> tuple[Device, Array, Array, np.ndarray | None]:
        """The original's valid points, and those of `decoded` in the same number type, with their classes."""
        if self._unit and isinstance(decoded, PointCloud) and decoded.unit not in (None, self._unit):
            raise ValueError(f"one cloud is in {self._unit} and the other in {decoded.unit}; convert one of them first")
        points, classes = self._valid_rows(decoded)
        device = Device(self._threads, original=self._points, decoded=points)
        original, points = device.coordinates(original=self._points, decoded=points)
        return device, original, points, classes

    def compare(self, decoded: Any, peak: float | None = None) -> Comparison:
        if peak is not None and not 0 < peak < math.inf:
            raise ValueError(f"peak must be a positive length, not {peak!r}")
        match = _Match(*self.beside(decoded))
        device, original, points = match.device, match.original, match.decoded
        has_labels = self._classes is not None and match.classes is not None
        if len(original) == len(points) == 0:
            return Comparison(0.0, 0.0, 0.0, 1.0, 0.0, math.inf, 0.0, 1.0 if has_labels else None)
        if len(original) == 0 or len(points) == 0:
            far = math.inf
            return Comparison(far, far, far, 0.0, far, -math.inf, far, 0.0 if has_labels else None)

        squares = match.means(match.forward**2, match.backward**2)
        facing = device.convert(self._normals, "float64")
        planes = match.means(
            abs(((original - points[match.in_decoded]) * facing).sum(1)),
            abs(((points - original[match.in_original]) * facing[match.in_original]).sum(1)),
        )
        return Comparison(
            chamfer=match.errors.chamfer,
            chamfer_squared=sum(squares) / 2,
            plane=sum(planes) / 2,
            iou=_iou(device, original, points, [side / self._metres for side in VOXEL]),
            d1_rms=math.sqrt(max(squares)),
            d1_psnr=_psnr(peak or max(float(axis.max()) - float(axis.min()) for axis in original.T), max(squares)),
            max_error=match.errors.max_error,
            label_accuracy=match.label_accuracy(self._classes) if has_labels else None,
        )

    @cached_property
    def _normals(self) -> Array:
        device = Device(self._threads, original=self._points)
        (points,) = device.coordinates(original=self._points)
        return normals(device, points, NORMAL_NEIGHBOURS, NORMAL_RADIUS / self._metres)

    def _valid_rows(self, cloud: Any) -> tuple[Array, np.ndarray | None]:
        if is_tensor(cloud) and cloud.is_cuda:
            if cloud.ndim != 2 or cloud.shape[1] != 3:
                raise ValueError(f"points must have shape (N, 3), not {tuple(cloud.shape)}")
            return cloud.detach()[cloud.isfinite().all(1) & (cloud != 0).any(1)], None
        cloud = cloud if isinstance(cloud, PointCloud) else PointCloud(cloud)
        valid = cloud.valid
        rows = slice(None) if valid.all() else valid
        points = cloud.points[rows] if self._scale is None else cloud.points[rows] * self._scale
        return points, None if cloud.labels is None else as_schema(cloud.schema).class_ids(cloud.labels[rows])


class _Match:
    """Each point's nearest in the other cloud: forward from the original, and backward from the decoded cloud."""

    def __init__(self, device: Device, original: Array, decoded: Array, classes: np.ndarray | None) -> None:
        self.device, self.original, self.decoded, self.classes = device, original, decoded, classes
        self.forward, self.in_decoded = self._nearest(original, decoded)
        self.backward, self.in_original = self._nearest(decoded, original)

    @cached_property
    def errors(self) -> Errors:
        if len(self.original) == 0 or len(self.decoded) == 0:
            return Errors(0.0, 0.0) if len(self.original) == len(self.decoded) else Errors(math.inf, math.inf)
        largest = max(float(self.forward.max()), float(self.backward.max()))
        return Errors(sum(self.means(self.forward, self.backward)) / 2, largest)

    def means(self, forward: Array, backward: Array) -> tuple[float, float]:
        """Heaping decoded points on one good spot must not pay, so their mean is the worse of two."""
        once_each = (backward * self._shares).sum() / self._shares.sum()
        return float(forward.mean()), max(float(backward.mean()), float(once_each))

    def label_accuracy(self, classes: Any) -> float:
        rows: Any = self.in_decoded
        if len(self.original) == len(self.decoded):  # Of equal points, a row's own is the one that counts.
            rows = np.where((self.original == self.decoded).all(1), np.arange(len(rows)), rows)
        return float(np.mean(np.asarray(self.classes)[rows] == classes))

    @cached_property
    def _shares(self) -> Array:
        """Weights under which the decoded points around one original point count as one."""
        rows = self.in_original.clip(0)
        return 1 / self.device.convert(self.device.library.bincount(rows)[rows], "float64")

    def _nearest(self, points: Array, others: Array) -> tuple[Array, Array]:
        distances, rows = search(self.device, others, points, 1)
        return self.device.convert(distances[:, 0], "float64"), rows[:, 0]


def _psnr(peak: float, mean_square: float) -> float:
    if mean_square == 0:
        return math.inf
    return 20 * math.log10(peak) + 10 * (math.log10(3) - math.log10(mean_square)) if peak else -math.inf


def _iou(device: Device, original: Array, decoded: Array, voxel: list[float]) -> float:
    """Numbers the voxels of both clouds, by position where that fits 52 bits and otherwise by rank."""
    library = device.library
    keys, key_count = device.full((len(original) + len(decoded),), 0, "int64"), 1.0
    for axis, side in enumerate(voxel):
        cells = library.floor(
            device.convert(library.concatenate([original[:, axis], decoded[:, axis]]), "float64") / side
        )
        if not key_count * float(cells.max() - cells.min() + 1) < 2**52:
            keys, cells = (library.unique(values, return_inverse=True)[1] for values in (keys, cells))
        offsets = device.convert(cells - cells.min(), "int64")
        keys = keys * (offsets.max() + 1) + offsets
        key_count = float(keys.max()) + 1
    both, first, second = map(_distinct, (keys, keys[: len(original)], keys[len(original) :]))
    return (first + second - both) / both


def _distinct(keys: Any) -> int:
    """np.unique hashes, which takes many times as long as this sort."""
    return len(keys.unique()) if is_tensor(keys) else 1 + int(np.count_nonzero(np.diff(np.sort(keys))))
