"""Posed frames into one map."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import ArrayLike

from sgpc.cloud import PointCloud, concatenate
from sgpc.errors import LimitError
from sgpc.frames.rows import alike
from sgpc.io import origins
from sgpc.joining import CommonForm, check_one_crs
from sgpc.robots.voxels import thinned

NORMALS = (("normal_x", "normal_y", "normal_z"), ("nx", "ny", "nz"))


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
    first = next(frames, None)
    if first is None:
        raise ValueError("there are no frames to merge")
    frames = map(_checked, chain([first], frames))
    is_tile = _checked(first).pose is None and origins.crs_of(first.source)
    batches = thinned(_joined(list(frames)), voxel) if is_tile else map_batches(frames, voxel)
    return concatenate(list(batches))


def map_batches(frames: Iterable[PointCloud], voxel: float | None = None) -> Iterator[PointCloud]:
    """The rows of `merge`, a frame at a time."""
    return thinned(alike(_in_one_crs(map(_in_world, frames))), voxel)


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
    pose = frame.pose
    if pose is None:
        raise ValueError("a frame has no pose; give poses= or --poses, which only tiles with a CRS do without")
    if not np.isfinite(pose).all() or not np.allclose(pose[3], [0, 0, 0, 1]):
        raise ValueError(f"a pose must be finite, with the last row 0 0 0 1; got {pose.tolist()}")
    frame = frame[frame.valid]
    rotation = pose[:3, :3]
    with np.errstate(all="ignore"):
        points = frame.points @ rotation.T + pose[:3, 3]
        attributes = _with_normals_rotated(frame.attributes, rotation)
    if not np.isfinite(points).all():
        raise LimitError("a frame's pose takes its points past the largest float64")
    source = origins.essentials(frame.source) if origins.crs_of(frame.source) else None
    # The missed shots are gone, so a row at the world's origin is a point.
    return PointCloud(
        points, frame.labels, frame.schema, attributes, source=source, unit=frame.unit, _zeros_are_missed=False
    )


def _with_normals_rotated(attributes: dict[str, np.ndarray], rotation: np.ndarray) -> dict[str, np.ndarray]:
    attributes = dict(attributes)
    for names in NORMALS:
        if all(name in attributes and attributes[name].dtype.kind == "f" for name in names):
            rotated = np.tensordot(rotation, [attributes[name] for name in names], 1)
            for name, values in zip(names, rotated, strict=True):
                attributes[name] = values.astype(attributes[name].dtype)
    return attributes


def _in_one_crs(frames: Iterator[PointCloud]) -> Iterator[PointCloud]:
    first = None
    for frame in frames:
        first = frame[:0] if first is None else first
        check_one_crs({"the first frame": first, "a later one": frame})
        yield frame
