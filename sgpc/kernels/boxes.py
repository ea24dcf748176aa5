"""Oriented boxes around groups of points, and the patches of points inside boxes."""

from typing import NamedTuple

import numpy as np

from sgpc import _kernels
from sgpc.kernels.device import Array, Device, address, type_name, whole_number

MAX_BOXES = 2**24


class Boxes(NamedTuple):
    """A point x is in a box if `abs((x - center) @ rotation) <= extent / 2`."""

    center: Array  # (G, 3)
    extent: Array  # (G, 3), whole side lengths
    rotation: Array  # (G, 3, 3), with the box's axes as columns


class Patches(NamedTuple):
    points: Array  # (G, size, 3) in each box's frame; padding is 0
    mask: Array  # (G, size); False for padding
    indices: Array  # (G, size) rising rows of the cloud; padding is -1
    counts: Array  # (G,) points in each box before thinning


def fit_boxes(
    points: Array,
    groups: Array | None = None,
    count: int | None = None,
    *,
    upright: bool = False,
    threads: int | None = None,
) -> Boxes:
    """One float64 box around each group of the (N, 3) points, along its principal axes, the widest spread first.

    `groups` is (N,) numbers below `count`; with none, all points are one group. A point that is not finite, or whose
    number is negative or past `count`, is left out. A group with no point gets a box of size 0 at the origin.
    An `upright` box turns only about z. Without `count`, a GPU is waited for to find the largest number.
    """
    device = Device(threads, points=points, groups=groups)
    points = _one_cloud(device, points)
    if groups is None:
        groups = device.full((len(points),), 0, "int64")
        count = 1 if count is None else count
    numbers: Array = device.checked("groups", groups, (len(points),), "int64")
    if count is None:
        count = max(int(numbers.max()) + 1, 0) if len(points) else 0
    count = whole_number("count", count)
    if not 0 <= count <= MAX_BOXES:
        raise ValueError(f"cannot fit {count} boxes; number the groups from 0, and below {MAX_BOXES:,}")
    boxes = Boxes(*(device.empty(shape, "float64") for shape in _shapes(count)))
    with device.target(points) as target:
        _kernels.fit_boxes(
            target, address(points), address(numbers), len(points), upright, [*map(address, boxes)], count
        )
    return boxes


def extract_patches(
    points: Array,
    boxes: Boxes,
    size: int | None = None,
    *,
    labels: Array | None = None,
    box_labels: Array | None = None,
    threads: int | None = None,
) -> Patches:
    """The points inside each box, faces included, that have the box's label if labels are given.

    Each patch is thinned evenly or padded to `size` points. Without it every point is kept, and a GPU is waited for to
    find the largest patch.
    """
    if not isinstance(boxes, tuple | list) or len(boxes) != 3 or not all(np.ndim(part) for part in boxes):
        raise TypeError("boxes must be three arrays, as fit_boxes gives them: center, extent and rotation")
    parts = Boxes(*boxes)._asdict()
    device = Device(threads, points=points, labels=labels, box_labels=box_labels, **parts)
    points, count = _one_cloud(device, points), len(parts["center"])
    if (labels is None) != (box_labels is None):
        raise ValueError("pass both labels and box_labels, or neither")
    if size is not None and (size := whole_number("size", size)) < 1:
        raise ValueError(f"size must be at least 1, or None to keep every point; got {size}")
    arrays = [
        device.checked(name, parts[name], shape, "float64") for name, shape in zip(parts, _shapes(count), strict=True)
    ]
    labels = device.checked("labels", labels, (len(points),), "int64")
    box_labels = device.checked("box_labels", box_labels, (count,), "int64")

    def extract(size: int) -> Patches:
        counts, indices = device.empty((count,), "int64"), device.full((count, size), -1, "int64")
        patches = device.full((count, size, 3), 0, type_name(points))
        cloud = address(points), address(labels), address(box_labels), len(points)
        outputs = address(counts), address(indices), address(patches)
        with device.target(points) as target:
            _kernels.extract_patches(target, *cloud, [*map(address, arrays)], count, size, *outputs)
        return Patches(patches, indices >= 0, indices, counts)

    if size is None:  # A first pass only counts.
        size = int(extract(0).counts.max()) if count else 0
    return extract(size)


def _one_cloud(device: Device, points: Array) -> Array:
    (points,) = device.coordinates(points=points)
    if points.ndim != 2:
        raise ValueError(f"points must have shape (N, 3), not {tuple(points.shape)}")
    return points


def _shapes(count: int) -> list[tuple[int, ...]]:
    return [(count, 3), (count, 3), (count, 3, 3)]
