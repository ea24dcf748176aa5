"""The calls into the extension that rest on a neighbour search. Arguments are already checked and contiguous."""

import math
from collections.abc import Iterator

from sgpc import _kernels
from sgpc.kernels.device import Array, Device, address, type_name

# Up to this many points, trying every pair is faster than building an index: for k = 1, and for more.
ALL_PAIRS_ON_CPU = 384, 32
ALL_PAIRS_ON_GPU = 1024, 512
FEW_QUERIES = 16  # The CPU answers these in one pass over the points.


def search(
    device: Device,
    points: Array,
    queries: Array,
    k: int,
    point_mask: Array | None = None,
    query_mask: Array | None = None,
    squared: bool = False,
) -> tuple[Array, Array]:
    """Distances and indices, each (..., M, k)."""
    batches, point_count, query_count = _sizes(points, queries)
    if device.is_gpu:
        indexed = point_count > ALL_PAIRS_ON_GPU[k > 1]
    else:
        indexed = point_count > ALL_PAIRS_ON_CPU[k > 1] and (query_count > FEW_QUERIES or k > 1)
    shape = (*queries.shape[:-1], k)
    distances, indices = device.empty(shape, type_name(points)), device.empty(shape, "int64")
    inputs = address(points), address(queries), address(point_mask), address(query_mask)
    outputs = address(distances), address(indices)
    with device.target(points) as target:
        _kernels.knn(target, *inputs, batches, point_count, query_count, k, indexed, squared, *outputs)
    return distances, indices


def chamfer_halves(
    device: Device, a: Array, b: Array, mask_a: Array | None, mask_b: Array | None, squared: bool
) -> Iterator[tuple[Array, Array, Array]]:
    """From `a` to `b`, then back: that half of the Chamfer distance, the nearest rows, and the sum's divisor."""
    for name, own, other, own_mask, other_mask in (("a", a, b, mask_a, mask_b), ("b", b, a, mask_b, mask_a)):
        if own.shape[-2] == 0:
            raise ValueError(f"{name} is empty, and an empty cloud has no Chamfer distance")
        distances, indices = search(device, other, own, 1, other_mask, own_mask, squared)
        divisor = 2 * (own.shape[-2] if own_mask is None else own_mask.sum(-1, dtype=own.dtype).clip(1))
        half = distances.sum((-2, -1)) / divisor
        if not device.is_gpu and device.library.isnan(half).any():
            raise ValueError(f"{name} has points that are NaN or infinite; leave them out with mask_{name}")
        yield half, indices, divisor


def add_gradients(
    device: Device,
    points: Array,
    queries: Array,
    indices: Array,
    upstream: Array,
    squared: bool,
    point_gradient: Array | None,
    query_gradient: Array | None,
    divisor: Array | int | None = None,
) -> None:
    """`upstream` is the gradient of each query's nearest distance, or with a `divisor`, of their sum divided by it."""
    weight = 1.0
    if isinstance(divisor, int):
        weight = 1 / divisor
    elif divisor is not None:
        upstream = upstream / divisor
    upstream = device.convert(upstream, type_name(points))
    inputs = address(points), address(queries), address(indices), address(upstream)
    outputs = address(point_gradient), address(query_gradient)
    with device.target(points) as target:
        _kernels.gradient(target, *inputs, *_sizes(points, queries), squared, divisor is not None, weight, *outputs)


def normals(device: Device, points: Array, k: int, radius: float) -> Array:
    """(N, 3): the normal of the plane through each point's `k` nearest points within `radius`."""
    found = device.empty(points.shape, type_name(points))
    k = min(k, len(points))
    block = max(2**19, len(points) // 6 + 1)  # Neighbours take 30 times the points' room; each block builds an index.
    for start in range(0, len(points), block):
        distances, indices = search(device, points, points[start : start + block], k)
        inputs = address(points), address(distances), address(indices)
        with device.target(points) as target:
            _kernels.normals(target, *inputs, len(indices), k, radius, address(found[start:]))
    return found


def _sizes(points: Array, queries: Array) -> tuple[int, int, int]:
    return math.prod(points.shape[:-2]), points.shape[-2], queries.shape[-2]
