"""Scenes in Rerun, frame by frame."""

import os
import shutil
import sysconfig
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.extras import require
from sgpc.view.colouring import caption, colour_of
from sgpc.view.scene import UP, Scene

FAR = 10_000  # Rerun draws in float32, so a cloud farther out than this is moved to the origin.
SAMPLE_EVERY = 97  # Rows.

Frames = Iterable[tuple[PointCloud, Scene]]


def open_viewer(frames: Frames) -> int:
    """Returns the number of frames."""
    rerun = require("rerun", "view")
    # Rerun looks for its viewer on the path, where it is not unless the environment was activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    stream = rerun.RecordingStream("sgpc")
    try:
        stream.spawn()
        count = _log_frames(rerun, stream, frames)
        stream.flush()
    except RuntimeError as error:
        raise OSError(f"cannot open Rerun ({error}); an OUT that ends in .rrd saves the frames for it") from None
    return count


def save_recording(frames: Frames, path: Path) -> int:
    """Returns the number of frames."""
    rerun = require("rerun", "view")
    stream = rerun.RecordingStream("sgpc")
    with _relayed(path) as entrance:
        try:
            stream.save(entrance)
            return _log_frames(rerun, stream, frames)
        finally:
            stream.disconnect()


@contextmanager
def _relayed(path: Path) -> Iterator[str]:
    """Yield the name of a pipe that leads to `path`. Rerun hangs once a write fails, as one to a full disk does."""
    if os.name != "posix":
        yield str(path)
        return
    reading, writing = os.pipe()

    def copy() -> None:
        with os.fdopen(reading, "rb") as pipe:
            try:
                with path.open("wb") as file:
                    shutil.copyfileobj(pipe, file)
            finally:
                while pipe.read(1 << 20):
                    pass

    with ThreadPoolExecutor(1) as pool, os.fdopen(writing, "wb"):
        copying = pool.submit(copy)
        yield f"/dev/fd/{writing}"
    copying.result()


def _log_frames(rerun: Any, stream: Any, frames: Frames) -> int:
    stream.log("/", rerun.ViewCoordinates.RIGHT_HAND_Z_UP, static=True)
    count, origin = 0, None
    for count, (cloud, scene) in enumerate(frames, 1):
        stream.reset_time()
        stream.set_time("frame", sequence=count - 1)
        if cloud.stamp is not None and abs(cloud.stamp) < 2**63:
            stream.set_time("time", timestamp=np.datetime64(cloud.stamp, "ns"))
        pose = scene.pose
        middle = np.median(scene.points[::SAMPLE_EVERY], axis=0) if len(scene.points) else np.zeros(3)
        shift = middle if abs(middle).max() > FAR else np.zeros(3)
        position = pose[:3, :3] @ shift + pose[:3, 3]
        if origin is None and len(scene.points):
            origin = position if abs(position).max() > FAR else np.zeros(3)
        translation = position if origin is None else position - origin
        stream.log("cloud", rerun.Transform3D(translation=translation, mat3x3=pose[:3, :3]))
        stream.log("cloud/points", rerun.Points3D(scene.points - shift, colors=scene.colouring.colours))
        _log_graph(rerun, stream, scene, shift)
    return count


def _log_graph(rerun: Any, stream: Any, scene: Scene, shift: np.ndarray) -> None:
    if not scene.edges or len(scene.points) == 0:
        for part in ("boxes", "edges"):
            stream.log(f"cloud/graph/{part}", rerun.Clear(recursive=False))
        return
    nodes = scene.boxed
    boxes = rerun.Boxes3D(
        centers=np.reshape([node.center - shift for node in nodes], (-1, 3)),
        sizes=np.reshape([node.extent for node in nodes], (-1, 3)),
        quaternions=np.reshape([_quaternion(node.rotation) for node in nodes], (-1, 4)),
        colors=np.array([colour_of(node.name, node.label) for node in nodes], np.uint8).reshape(-1, 3),
        labels=[f"{caption(node.name)} {node.id}" for node in nodes],
    )
    stream.log("cloud/graph/boxes", boxes)
    lines = (_anchors(scene) - shift)[np.array(scene.edges)]
    stream.log(
        "cloud/graph/edges", rerun.LineStrips3D(lines, colors=[140, 140, 140], radii=rerun.Radius.ui_points(0.3))
    )


def _anchors(scene: Scene) -> np.ndarray:
    """Where each node's edges meet. The terrain is a ring above the cloud."""
    low, high = np.percentile(scene.points[::SAMPLE_EVERY], [5, 95], axis=0)
    anchors, middle, width = scene.tops, (low + high) / 2, np.linalg.norm(high - low)
    turns = np.linspace(0, 2 * np.pi, len(scene.terrain), endpoint=False)
    anchors[scene.terrain] = middle + np.column_stack([np.cos(turns), np.sin(turns), 2 + 0 * turns]) * width / 5
    anchors[0] = middle + UP * width * 0.6
    return anchors


def _quaternion(rotation: np.ndarray) -> np.ndarray:
    """(x, y, z, w). Each row of the matrix below is a multiple of it, and the largest is the most exact."""
    turn, trace = (rotation - rotation.T)[[2, 0, 1], [1, 2, 0]], np.trace(rotation)
    products = np.block([[rotation + rotation.T + (1 - trace) * np.eye(3), turn[:, None]], [turn, 1 + trace]])
    row = products[np.argmax(products.diagonal())]
    return row / np.linalg.norm(row)
