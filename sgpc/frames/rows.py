"""The arrays of a cloud that have one row a point."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud

BATCH = 1 << 19  # Points of a map that are read, and given one graph, at a time.


def row_arrays(cloud: PointCloud) -> list[np.ndarray]:
    return [cloud.points, *([] if cloud.labels is None else [cloud.labels]), *cloud.attributes.values()]


def row_bytes(cloud: PointCloud) -> int:
    """The size in memory of one point with its label and attributes. Checks the limit on attributes."""
    columns = sum(max(math.prod(values.shape[1:]), 1) for values in cloud.attributes.values())
    limits.check(columns, limits.ATTRIBUTE_COLUMNS, "attribute columns")
    return sum(values.itemsize * math.prod(values.shape[1:]) for values in row_arrays(cloud))


def allocated(like: PointCloud, count: int) -> PointCloud:
    """A cloud with the same fields and no graph, whose `count` rows are not yet filled in."""
    points, *rest = (np.empty((count, *values.shape[1:]), values.dtype) for values in row_arrays(like))
    labels = None if like.labels is None else rest.pop(0)
    attributes = dict(zip(like.attributes, rest, strict=True))
    return replace(like, points=points, labels=labels, attributes=attributes, shape=None, graph=None, node_ids=None)


def alike(batches: Iterable[PointCloud]) -> Iterator[PointCloud]:
    """Passes on batches that can be one frame: at least one, and all with the same fields."""
    expected = None
    for cloud in batches:
        found = {
            "point type": cloud.points.dtype.name,
            "label type": None if cloud.labels is None else cloud.labels.dtype.name,
            "attributes": [(name, values.dtype.name, *values.shape[1:]) for name, values in cloud.attributes.items()],
            "grid": cloud.grid and np.array(cloud.grid).tolist(),
            "schema": cloud.schema,
            "unit": cloud.unit,
        }
        expected = expected or found
        for name, value in found.items():
            if value != expected[name]:
                raise ValueError(
                    f"clouds that go into one frame must have the same {name}, not {expected[name]} and {value}"
                )
        yield cloud
    if expected is None:
        raise ValueError("a frame needs at least one cloud, which may be empty")
