"""Each method's promise, checked against the original in bounded memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.errors import Error
from sgpc.frames.info import Info
from sgpc.frames.rows import BATCH
from sgpc.frames.tiles import Sorter, gathered
from sgpc.io import origins
from sgpc.schema import as_schema
from sgpc.tolerance import Tolerance, as_tolerance

Batches = Iterable[PointCloud]


class BrokenError(Error):
    """A file does not hold what it promises of its original."""


@dataclass
class Measured:
    points: int = 0
    largest: float = 0.0
    chamfer_sum: float | None = None  # Over the points. Only a method without a bound is worth it.

    def joined(self, other: "Measured") -> "Measured":
        sums = [own for own in (self.chamfer_sum, other.chamfer_sum) if own is not None]
        return Measured(self.points + other.points, max(self.largest, other.largest), sum(sums) if sums else None)

    def text(self, unit: str | None) -> str:
        unit = "m" if unit in (None, "deg") else unit
        mean = "" if self.chamfer_sum is None else f"Chamfer {self.chamfer_sum / max(self.points, 1):.3g} {unit}, "
        return f"measured {mean}largest error {self.largest:.4g} {unit}"


def check_fields(original: PointCloud, info: Info) -> None:
    """All that is not in the rows. A file may have a stamp, a pose or a schema that its original lacks."""
    stored = info.fields
    if original.labels is not None and stored.labels is None:
        raise BrokenError("the original's labels are not stored")
    if info.method == "latent":
        return
    if missing := [name for name in original.attributes if name not in stored.attributes]:
        raise BrokenError(f"the original's {', '.join(missing)} is not stored")
    for name, values in _columns(original).items():
        other = _columns(stored)[name]
        if (values.dtype, values.shape[1:]) != (other.dtype, other.shape[1:]):
            kinds = (f"{side.dtype}{list(side.shape[1:]) or ''}" for side in (values, other))
            raise BrokenError("{} is {} in the original, and {} in the file".format(name, *kinds))
    if original.source is not None and not origins.same_source(original.source, stored.source):
        raise BrokenError("the original's header is not the one that is stored")
    for name in ("grid", "unit", "stamp", "pose"):
        own = getattr(original, name)
        if own is not None and not np.array_equal(own, getattr(stored, name), equal_nan=name == "pose"):
            raise BrokenError(f"the original's {name} is not the one that is stored")


def checked_rows(originals: Batches, decoded: Batches, info: Info, measured: Measured) -> Iterator[PointCloud]:
    """The promise of `ordered`. Passes on the decoded rows once they are checked."""
    tolerance = as_tolerance(info.tolerance)
    for original, cloud in zip_longest(gathered(originals, BATCH), gathered(decoded, BATCH)):
        if original is None or cloud is None or len(original) != len(cloud):
            more = "more" if cloud is None or (original is not None and len(original) > len(cloud)) else "fewer"
            raise BrokenError(f"the original has {more} points than the file's {info.point_count:,}")

        def require(is_right: np.ndarray, fault: str) -> None:
            if not is_right.all():
                raise BrokenError(f"row {measured.points + int(is_right.argmin()):,}: {fault}")

        is_same = _same_bits(original.points, cloud.points)
        if not is_same.all():
            valid, bounds = original.valid, distances(cloud, info)
            require(is_same | valid, "a missed shot has changed")
            require(is_same | cloud.valid, "a point has become a missed shot")
            offsets = np.where(is_same[:, None], 0, differences(original.points, cloud.points))
            worst = int(np.argmin(is_near := is_same | (within(offsets, bounds, tolerance) & (bounds > 0))))
            require(is_near, f"the point is off by {math.hypot(*offsets[worst]):.4g}, which is over the tolerance")
            measured.largest = max(measured.largest, float(lengths(offsets, original).max()))
        for name, values in list(_columns(original).items())[1:]:
            other, allowed = _columns(cloud)[name], tolerance.attributes.get(name, 0)
            is_right = _same_bits(values, other, by_row=False)
            if allowed:
                is_right |= differences(values, other) <= allowed
            require(np.all(np.atleast_2d(is_right.T), axis=0), f"{name} has changed")
        measured.points += len(cloud)
        yield cloud


def measure(originals: Batches, decoded: Batches, threads: int) -> Measured:
    """For a method that promises no distance, only that it invents no class. Large clouds are measured tile by tile."""
    from sgpc.metrics import errors

    measured, labels = Measured(chamfer_sum=0.0), (set[int](), set[int]())
    for _, original, cloud in paired_tiles(originals, decoded, 0.0):
        for seen, side in zip(labels, (original, cloud), strict=True):
            if original.labels is not None and side.labels is not None:
                seen.update(np.unique(as_schema(cloud.schema).class_ids(side.labels)).tolist())
        if len(original):
            chamfer, largest = errors(original, cloud, threads=threads)
            total = (measured.chamfer_sum or 0) + chamfer * len(original)
            measured = Measured(measured.points + len(original), max(measured.largest, largest), total)
    if invented := labels[1] - labels[0]:
        raise BrokenError(f"the file has points of class {min(invented)}, and the original has none")
    return measured


def paired_tiles(
    originals: Batches, decoded: Batches, halo: float
) -> Iterator[tuple[np.ndarray, PointCloud, PointCloud]]:
    """A tile's box, and the valid points of each side in it or within `halo` of it."""
    with Sorter() as first, Sorter() as second:
        first.extend(originals)
        second.extend(decoded)
        cuts = first.cuts(BATCH)
        for (box, own), (_, other) in zip(first.tiles(cuts, halo), second.tiles(cuts, halo), strict=True):
            yield box, concatenate(list(own)), concatenate(list(other))


def distances(cloud: PointCloud, info: Info) -> np.ndarray:
    """(N,) bounds. A class outside the schema has the layer that the file's graph gives it, or else the laxest."""
    tolerance = as_tolerance(info.tolerance)
    if not tolerance.layers or cloud.labels is None:
        return tolerance.distances(cloud)
    schema, default = as_schema(info.schema), tolerance.bound().distance
    classes = dict(tolerance.classes)
    for class_id in np.unique(schema.class_ids(cloud.labels)).tolist():
        known, tables = schema.get(class_id), info.graph.tables if info.graph else ()
        layers = (
            [known.layer] if known else [t.layers[t.classes.index(class_id)] for t in tables if class_id in t.classes]
        )
        classes.setdefault(class_id, max(tolerance.layers.get(layer, default) for layer in layers or range(1, 5)))
    return replace(tolerance, classes=classes, layers={}).distances(replace(cloud, schema=info.schema))


def differences(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Absolute, as float64, and right for the largest integers too."""
    if a.dtype.kind in "iu":
        return (np.maximum(a, b).astype(np.uint64) - np.minimum(a, b).astype(np.uint64)).astype(np.float64)
    with np.errstate(all="ignore"):
        return np.abs(a.astype(np.float64) - b)


def within(offsets: np.ndarray, bounds: np.ndarray, tolerance: Tolerance) -> np.ndarray:
    is_near = np.hypot(np.hypot(offsets[..., 0], offsets[..., 1]), offsets[..., 2]) <= bounds
    return is_near & (offsets <= tolerance.axes).all(-1) if tolerance.axes else is_near


def lengths(offsets: np.ndarray, cloud: PointCloud) -> np.ndarray:
    """In the cloud's unit, or in metres if that is degrees."""
    x, y, z = (offsets * cloud.metres_per_unit if cloud.unit == "deg" else offsets).T
    return np.hypot(np.hypot(x, y), z)


def _columns(cloud: PointCloud) -> dict[str, np.ndarray]:
    labels = {} if cloud.labels is None else {"the label": cloud.labels}
    return {"a coordinate": cloud.points, **labels, **cloud.attributes}


def _same_bits(a: np.ndarray, b: np.ndarray, by_row: bool = True) -> np.ndarray:
    is_same = a.view(f"u{a.itemsize}") == b.view(f"u{b.itemsize}")
    return is_same[:, 0] & is_same[:, 1] & is_same[:, 2] if by_row else is_same
