"""Posed frames into one map."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
from numpy.typing import ArrayLike

from sgpc import limits
from sgpc.cloud import PointCloud, concatenate
from sgpc.errors import LimitError
from sgpc.frames.rows import alike
from sgpc.io import origins
from sgpc.joining import CommonForm, check_one_crs

NORMALS = (("normal_x", "normal_y", "normal_z"), ("nx", "ny", "nz"))
AXIS_BITS = 21  # Of a voxel's key.


def merge(
    frames: Iterable[PointCloud], poses: Iterable[ArrayLike] | None = None, *, voxel: float | None = None
) -> PointCloud:
    """One float64 cloud in the world's frame, from each frame's own pose or from `poses`.

    Tiles that share a CRS need no poses, and keep their grid.
    With `voxel`, each cube of that side keeps only the first point that falls in it.
    """
    if isinstance(frames, PointCloud):
        raise TypeError("merge takes several clouds, such as a list or a recording")
    frames = iter(frames if poses is None else _posed(frames, poses))
    first = list(map(_checked, islice(frames, 1)))
    if first and first[0].pose is None and origins.crs_of(first[0].source):
        return concatenate(list(thinned(_joined([*first, *map(_checked, frames)]), voxel)))
    return concatenate(list(map_batches(chain(first, frames), voxel)))


def map_batches(frames: Iterable[PointCloud], voxel: float | None = None) -> Iterator[PointCloud]:
    """The rows of `merge`, a frame at a time."""
    return thinned(alike(_in_one_crs(map(_in_world, frames))), voxel)


def thinned(batches: Iterator[PointCloud], voxel: float | None) -> Iterator[PointCloud]:
    if voxel is not None and not 0 < voxel < math.inf:
        raise ValueError(f"voxel must be a length above 0, not {voxel!r}")
    return batches if voxel is None else map(_Thinner(voxel), batches)


def _joined(tiles: list[PointCloud]) -> Iterator[PointCloud]:
    if any(tile.pose is not None for tile in tiles):
        raise ValueError("some frames have a pose and others have none; give poses=")
    form = CommonForm({f"frame {number}": tile for number, tile in enumerate(tiles)})
    if form.left_out:
        raise ValueError(f"not every frame has {', '.join(form.left_out)}; leave that out with cloud.without")
    return alike(map(form, tiles))


def _posed(frames: Iterable[PointCloud], poses: Iterable[ArrayLike]) -> Iterator[PointCloud]:
    poses = iter(poses)
    for frame in frames:
        if (pose := next(poses, None)) is None:
            raise ValueError("there are fewer poses than frames")
        yield replace(_checked(frame), pose=pose)  # type: ignore[arg-type]
    if next(poses, None) is not None:
        raise ValueError("there are more poses than frames")


def _checked(frame: PointCloud) -> PointCloud:
    if not isinstance(frame, PointCloud):
        raise TypeError(f"merge takes PointClouds, not {type(frame).__name__}; use PointCloud(points)")
    return frame


def _in_world(frame: PointCloud) -> PointCloud:
    if (pose := _checked(frame).pose) is None:
        raise ValueError("a frame has no pose; give poses= or --poses, which only tiles with a CRS do without")
    if not np.isfinite(pose).all() or not np.allclose(pose[3], [0, 0, 0, 1]):
        raise ValueError(f"a pose must be finite, with the last row 0 0 0 1; got {pose.tolist()}")
    frame, turn = frame[frame.valid], pose[:3, :3]
    attributes = dict(frame.attributes)
    with np.errstate(all="ignore"):
        for names in NORMALS:
            if all(name in attributes and attributes[name].dtype.kind == "f" for name in names):
                for name, row in zip(names, np.tensordot(turn, [attributes[name] for name in names], 1), strict=True):
                    attributes[name] = row.astype(attributes[name].dtype)
        points = frame.points @ turn.T + pose[:3, 3]
    if not np.isfinite(points).all():
        raise LimitError("a frame's pose takes its points past the largest float64")
    source = origins.essentials(frame.source) if origins.crs_of(frame.source) else None
    return PointCloud(points, frame.labels, frame.schema, attributes, source=source, unit=frame.unit)


def _in_one_crs(frames: Iterator[PointCloud]) -> Iterator[PointCloud]:
    first = None
    for frame in frames:
        first = frame[:0] if first is None else first
        check_one_crs({"the first frame": first, "a later one": frame})
        yield frame


class _Thinner:
    """Remembers the voxels that have a point, in sorted runs that merge as they grow: 8 bytes each."""

    def __init__(self, voxel: float) -> None:
        self._voxel, self._runs = voxel, list[np.ndarray]()
        self._middle: np.ndarray | None = None

    def __call__(self, cloud: PointCloud) -> PointCloud:
        cloud = cloud if (valid := cloud.valid).all() else cloud[valid]
        if not len(cloud):
            return cloud
        with np.errstate(all="ignore"):
            cells = np.floor(cloud.points / self._voxel)
            self._middle = np.floor(np.median(cells, axis=0)) if self._middle is None else self._middle
            cells, half = cells - self._middle, 1 << AXIS_BITS - 1
        farthest = int(np.nan_to_num(np.abs(cells).max(), nan=1e18, posinf=1e18))
        limits.check(farthest, half - 1, "voxels from the first frame to a point", "use a larger voxel")
        keys, rows = np.unique((cells.astype(np.int64) + half) @ (1 << AXIS_BITS * np.arange(3)), return_index=True)
        for run in self._runs:
            is_new = run.take(np.searchsorted(run, keys), mode="clip") != keys
            keys, rows = keys[is_new], rows[is_new]
        while self._runs and len(self._runs[-1]) <= 2 * len(keys):
            keys = np.sort(np.concatenate([self._runs.pop(), keys]), kind="stable")
        self._runs += [keys] if len(keys) else []
        return cloud[np.sort(rows)]
