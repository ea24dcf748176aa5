"""The calls into the extension behind knn, nearest and chamfer. Arguments are already checked and contiguous."""

import math

from sgpc import _kernels
from sgpc.kernels.device import Array, Device, address, type_name

# Up to this many points or queries, trying every pair is faster than building an index.
ALL_PAIRS_ON_CPU = 384
ALL_PAIRS_ON_GPU = 2048
FEW_QUERIES = 16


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
        indexed = point_count > ALL_PAIRS_ON_GPU
    else:
        indexed = point_count > ALL_PAIRS_ON_CPU // k and query_count > FEW_QUERIES
    shape = (*queries.shape[:-1], k)
    distances, indices = device.empty(shape, type_name(points)), device.empty(shape, "int64")
    inputs = address(points), address(queries), address(point_mask), address(query_mask)
    outputs = address(distances), address(indices)
    with device.target(points) as target:
        _kernels.knn(target, *inputs, batches, point_count, query_count, k, indexed, squared, *outputs)
    return distances, indices


def gradients(
    device: Device,
    points: Array,
    queries: Array,
    indices: Array,
    upstream: Array,
    squared: bool,
    wanted: tuple[bool, bool],
) -> list[Array | None]:
    """For the points and the queries, where `wanted`, given the gradient of each query's nearest distance."""
    results = [
        device.library.zeros_like(cloud) if want else None
        for cloud, want in zip((points, queries), wanted, strict=True)
    ]
    upstream = device.convert(upstream, type_name(points))
    inputs = address(points), address(queries), address(indices), address(upstream)
    with device.target(points) as target:
        _kernels.gradient(target, *inputs, *_sizes(points, queries), squared, address(results[0]), address(results[1]))
    return results


def _sizes(points: Array, queries: Array) -> tuple[int, int, int]:
    return math.prod(points.shape[:-2]), points.shape[-2], queries.shape[-2]
