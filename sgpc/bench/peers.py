"""Other codecs, each set up at its best. A tolerance is the largest Euclidean error in the cloud's unit; 0 is exact.

What a peer's user would do first (rounding, merging, narrowing the fields) is not timed, and the few numbers that
would undo it are not counted.
"""

import io
import math
import time
from dataclasses import replace
from functools import partial

import numpy as np

import sgpc
from sgpc.bench.contender import Coder
from sgpc.cloud import Grid, PointCloud
from sgpc.extras import require
from sgpc.jobs.output import scratch_folder

DRACO_LEVEL = 7
DRACO_BITS = 24  # It takes float32 coordinates.
LAZ_BITS = 31
ZSTD_BITS = 52  # Whole numbers that a float64 holds.
FORMAT_0_CLASSES = 32  # LAS point format 0, the smallest, has five bits for the class.


def draco_round_trip(points: np.ndarray, repeats: int = 3) -> float:
    """Seconds for DracoPy to encode and decode `points` at 13 bits and level 7: the best of `repeats`."""
    draco = require("DracoPy", "bench")
    points = np.ascontiguousarray(points, np.float32)
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        draco.decode(draco.encode(points, quantization_bits=13, compression_level=DRACO_LEVEL))
        times.append(time.perf_counter() - start)
    return min(times)


def draco(cloud: PointCloud, threads: int, tolerance: float) -> Coder:
    """The smaller of its k-d tree and its sequential coder, which wins with many attributes.

    Points in one cell merge unless the setting is exact, and the cell keeps a point of its most common label.
    """
    library = require("DracoPy", "bench")
    fields = [field for field in map(_narrowed, _fields(cloud)) if field.any()]
    if not (tolerance or cloud.grid) and cloud.points.dtype == np.float32:  # With 0 bits it stores them as they are.
        plain = {number: values.reshape(len(cloud), -1) for number, values in enumerate(fields)} or None
        store = partial(library.encode, cloud.points, quantization_bits=0, generic_attributes=plain)
        return Coder(store, library.decode, lambda found: found.points)
    cells, grid = _cells(cloud, tolerance, DRACO_BITS)
    rows = np.sort(_one_row_a_cell(cells, cloud.labels)) if tolerance else slice(None)
    bits = max(int(cells.max()).bit_length(), 1)
    points = cells[rows].astype(np.float32)
    attributes = {number: values[rows].reshape(len(points), -1) for number, values in enumerate(fields)}
    options = {"quantization_bits": bits, "quantization_range": 2**bits - 1, "quantization_origin": [0, 0, 0]}
    encode = partial(
        library.encode, points, compression_level=DRACO_LEVEL, generic_attributes=attributes or None, **options
    )
    keeps_order = not tolerance or len(encode(preserve_order=True)) < len(encode())  # The tree drops equal points.
    return Coder(
        partial(encode, preserve_order=keeps_order),
        library.decode,
        lambda found: _positions(np.rint(found.points), grid),
    )


def laz(cloud: PointCloud, threads: int, tolerance: float) -> Coder:
    """lazrs, on one thread or else on all. Fields that came from a LAS file keep their places in its records."""
    import laspy

    cells, grid = _cells(cloud, tolerance, LAZ_BITS)
    if cloud.source is None or cloud.source.format != "las":
        fields = {name: _narrowed(values) for name, values in cloud.attributes.items()}
        # As 16 bits, which are stored as they are and not stretched over their range.
        fields |= {
            name: fields[name].astype(np.uint16)
            for name in ("intensity", "red", "green", "blue")
            if name in fields and fields[name].itemsize == 1
        }
        cloud = PointCloud(cloud.points, None if cloud.labels is None else _narrowed(cloud.labels), "asprs", fields)
    with scratch_folder() as folder:
        sgpc.write(path := folder / "plain.las", replace(cloud, points=_positions(cells, grid), grid=grid))
        records = laspy.read(path)
    if not cloud.attributes and np.max(records.classification) < FORMAT_0_CLASSES:
        records = laspy.convert(records, point_format_id=0, file_version="1.2")
    backend = laspy.LazBackend.Lazrs if threads == 1 else laspy.LazBackend.LazrsParallel

    def encode() -> bytes:
        records.write(file := io.BytesIO(), do_compress=True, laz_backend=backend)
        return file.getvalue()

    return Coder(encode, lambda data: laspy.read(data, laz_backend=backend), lambda decoded: decoded.xyz)


def zstd(cloud: PointCloud, threads: int, tolerance: float, level: int = 19) -> Coder:
    """Each column's bytes by significance; for coordinates, those of the differences between rows."""
    import zstandard

    if tolerance or cloud.grid:
        integers, grid = _cells(cloud, tolerance, ZSTD_BITS)
        integers = integers.astype(np.int32 if integers.max() < 2**31 else np.int64)
    else:
        integers, grid = np.ascontiguousarray(cloud.points).view(f"i{cloud.points.itemsize}"), None
    steps = np.diff(integers, axis=0, prepend=np.zeros_like(integers[:1]))
    folded = ((steps << 1) ^ (steps >> (8 * steps.itemsize - 1))).view(f"u{steps.itemsize}")  # Zigzag.
    columns = [folded, *map(_narrowed, _fields(cloud))]
    planes = b"".join(np.ascontiguousarray(part).view(np.uint8).reshape(len(cloud), -1).T.tobytes() for part in columns)
    compressor = zstandard.ZstdCompressor(level, threads=threads if threads > 1 else 0)

    def points(decoded: bytes) -> np.ndarray:
        found = np.frombuffer(decoded, np.uint8, folded.nbytes).reshape(-1, len(cloud)).T.copy().view(folded.dtype)
        found = np.cumsum(((found >> 1) ^ -(found & 1)).view(steps.dtype), axis=0, dtype=steps.dtype)
        return _positions(found, grid) if grid else found.view(cloud.points.dtype)

    return Coder(lambda: compressor.compress(planes), zstandard.decompress, points)


def _cells(cloud: PointCloud, tolerance: float, bits: int) -> tuple[np.ndarray, Grid]:
    """Coordinates from 0 on the coarsest cubic grid that keeps the tolerance, or on the cloud's own if coarser."""
    own = cloud.grid.scale if cloud.grid else (float(cloud.points.dtype.kind != "f"),) * 3
    step = 2 * tolerance / math.sqrt(3)
    scale = np.array(own if step <= min(own) else (step,) * 3)
    if not scale.all():
        raise ValueError("it cannot store floats exactly")
    offset = cloud.points.min(0).astype(np.float64)
    cells = np.rint((cloud.points - offset) / scale)
    if not cells.max() < 2**bits:
        raise ValueError(f"the cloud is more than 2^{bits} steps wide")
    return cells.astype(np.int64), Grid(tuple(scale.tolist()), tuple(offset.tolist()))


def _positions(cells: np.ndarray, grid: Grid) -> np.ndarray:
    return cells * np.array(grid.scale) + grid.offset


def _fields(cloud: PointCloud) -> list[np.ndarray]:
    return [values for values in (cloud.labels, *cloud.attributes.values()) if values is not None]


def _narrowed(values: np.ndarray) -> np.ndarray:
    """Each value's rank among the field's values, in the fewest bytes: the peers code floats badly."""
    distinct, ranks = np.unique(values, return_inverse=True)
    return ranks.reshape(values.shape).astype(np.min_scalar_type(len(distinct) - 1))


def _one_row_a_cell(cells: np.ndarray, labels: np.ndarray | None) -> np.ndarray:
    keys = cells if labels is None else np.column_stack([cells, _narrowed(labels)])
    order = np.lexsort(keys.T[::-1])
    starts = np.flatnonzero(_differs(keys[order]))
    rows, counts = order[starts], np.diff(starts, append=len(cells))
    is_new_cell = _differs(cells[rows])
    return rows[np.lexsort([-counts, np.cumsum(is_new_cell)])[is_new_cell]]


def _differs(rows: np.ndarray) -> np.ndarray:
    return np.r_[True, (rows[1:] != rows[:-1]).any(1)]
