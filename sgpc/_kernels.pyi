from collections.abc import Callable, Sequence

class Stream:
    def __init__(self, device: int, handle: int, allocate: Callable[[int], int], /) -> None: ...

class Target:
    def __init__(self, is_double: bool, threads: int, stream: Stream | None, gpu_steps: bool, /) -> None: ...

def cuda_available() -> bool: ...
def knn(
    target: Target,
    points: int,
    queries: int,
    point_mask: int,
    query_mask: int,
    batches: int,
    point_count: int,
    query_count: int,
    k: int,
    indexed: bool,
    squared: bool,
    distances: int,
    indices: int,
    /,
) -> None: ...
def gradient(
    target: Target,
    points: int,
    queries: int,
    indices: int,
    upstream: int,
    batches: int,
    point_count: int,
    query_count: int,
    squared: bool,
    is_sum: bool,
    weight: float,
    point_gradient: int,
    query_gradient: int,
    /,
) -> None: ...
def normals(
    target: Target, points: int, distances: int, indices: int, count: int, k: int, radius: float, normals: int, /
) -> None: ...
def fit_boxes(
    target: Target, points: int, groups: int, point_count: int, upright: bool, boxes: Sequence[int], box_count: int, /
) -> None: ...
def extract_patches(
    target: Target,
    points: int,
    labels: int,
    box_labels: int,
    point_count: int,
    boxes: Sequence[int],
    box_count: int,
    size: int,
    counts: int,
    indices: int,
    patches: int,
    /,
) -> None: ...
