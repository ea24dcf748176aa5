"""Nearest neighbours and the Chamfer distance. On a GPU nothing here waits for the device."""

from sgpc.kernels.device import Array, Device, whole_number
from sgpc.kernels.search import chamfer_halves, search


def knn(points: Array, queries: Array, k: int, *, threads: int | None = None) -> tuple[Array, Array]:
    """The distances to each query's `k` nearest points, rising, and those points' rows. There are no gradients.

    `points` is (N, 3) and `queries` (M, 3), which gives two (M, k) results; or both have a batch axis in front.
    A point that is not finite is nobody's neighbour. Where no neighbour is left the row is -1, and the distance is
    infinite, or NaN if the query itself is not finite.
    """
    device = Device(threads, points=points, queries=queries)
    points, queries = _pair(device, points=points, queries=queries)
    k = whole_number("k", k)
    if points.shape[-2] == 0:
        raise ValueError("points is empty, so there are no neighbours to find")
    if not 1 <= k <= points.shape[-2]:
        raise ValueError(f"k must be from 1 to the number of points, {points.shape[-2]}; got {k}")
    return search(device, points, queries, k)


def nearest(
    a: Array,
    b: Array,
    mask_a: Array | None = None,
    mask_b: Array | None = None,
    *,
    squared: bool = False,
    threads: int | None = None,
) -> tuple[Array, Array]:
    """For each point of `a`, the distance to the nearest point of `b`, with gradients for both, and that point's row.

    `a` is (N, 3) or (B, N, 3), and the results (N,) or (B, N). A mask is False for padding. The row is -1 for padding
    in `a`, whose distance is 0; for a point that is not finite (NaN); and where `b` has no point (infinity).
    """
    device = Device(threads, a=a, b=b, mask_a=mask_a, mask_b=mask_b)
    a, b, mask_a, mask_b = _masked_pair(device, a, b, mask_a, mask_b)
    if device.has_tensors:
        from sgpc.kernels.autograd import Nearest

        distances, indices = Nearest.apply(a, b, mask_a, mask_b, squared, device)
    else:
        distances, indices = search(device, b, a, 1, mask_b, mask_a, squared)
    return distances.squeeze(-1), indices.squeeze(-1)


def chamfer(
    a: Array,
    b: Array,
    *,
    squared: bool = False,
    mask_a: Array | None = None,
    mask_b: Array | None = None,
    threads: int | None = None,
) -> Array:
    """The mean distance from a point to the nearest one of the other cloud, averaged over both directions.

    One number for (N, 3) and (M, 3), and (B,) for batches, with gradients. A mask is False for padding. A pair that is
    all padding gives 0, and infinity if only one side is. A point that is not finite is an error, or NaN on a GPU.
    """
    device = Device(threads, a=a, b=b, mask_a=mask_a, mask_b=mask_b)
    a, b, mask_a, mask_b = _masked_pair(device, a, b, mask_a, mask_b)
    if device.has_tensors and device.library.is_grad_enabled():
        from sgpc.kernels.autograd import Chamfer

        return Chamfer.apply(a, b, mask_a, mask_b, squared, device)
    return sum(half for half, _, _ in chamfer_halves(device, a, b, mask_a, mask_b, squared))


def _pair(device: Device, **clouds: Array) -> list[Array]:
    first, second = device.coordinates(**clouds)
    if first.shape[:-2] != second.shape[:-2]:
        shapes = f"{tuple(first.shape)} and {tuple(second.shape)}"
        raise ValueError(f"{' and '.join(clouds)} must have the same batch size, but their shapes are {shapes}")
    return [first, second]


def _masked_pair(
    device: Device, a: Array, b: Array, mask_a: Array | None, mask_b: Array | None
) -> tuple[Array, Array, Array | None, Array | None]:
    a, b = _pair(device, a=a, b=b)
    return (
        a,
        b,
        device.checked("mask_a", mask_a, a.shape[:-1], "bool"),
        device.checked("mask_b", mask_b, b.shape[:-1], "bool"),
    )
