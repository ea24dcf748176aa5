"""Finding and reading training clouds: files of any format, bags, and the folders of SemanticKITTI and S3DIS."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sgpc import io
from sgpc.cloud import PointCloud, concatenate
from sgpc.errors import FormatError, NotStoredWarning
from sgpc.files import SUFFIX, is_sgpc, read
from sgpc.jobs import bag_names, listing
from sgpc.schema import as_schema
from sgpc.training.bag_frames import frames_of

ANNOTATIONS = "Annotations"  # An S3DIS room has this folder, with one text file for each object.


def find_scenes(paths: Iterable[io.PathLike]) -> list[Path]:
    """Files, the frames of bags, and the folders of S3DIS rooms. A path that is given twice is listed twice."""
    scenes = []
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist")
        found = _scenes_at(path)
        if not found:
            raise FormatError(f"{path} holds no point clouds")
        scenes += found
    return scenes


def _scenes_at(path: Path) -> list[Path]:
    if listing.is_bag(path):
        return frames_of(path)
    return _in_folder(path) if path.is_dir() else [path]


def _in_folder(folder: Path) -> list[Path]:
    if rooms := sorted(annotations.parent for annotations in folder.rglob(ANNOTATIONS)):
        return rooms
    files = [*io.find_clouds(folder), *sorted(folder.rglob(f"*{SUFFIX}"))]
    frames = [frame for bag in bag_names.bags_in(folder) for frame in frames_of(Path(str(bag)))]
    return [file for file in files if file.parent.name != "voxels"] + frames  # SemanticKITTI's are not clouds.


def read_cloud(path: Path, most: int | None = None) -> PointCloud:
    """A scene. With `most`, a file that can be read in batches gives only that many rows."""
    if path.is_dir():
        return _room(path / ANNOTATIONS)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", NotStoredWarning)
        return read(path) if most is None or is_sgpc(path) else next(io.read_batches(path, most))


def _room(folder: Path) -> PointCloud:
    ids = {known.name: known.id for known in as_schema("s3dis").classes}
    parts = []
    for file in sorted(folder.glob("*.txt")):
        part = io.read(file, layout="x,y,z,red,green,blue")
        label = ids.get(file.stem.rpartition("_")[0], ids["clutter"])
        parts.append(PointCloud(part.points, np.full(len(part), label, np.uint8), "s3dis", part.attributes))
    if not parts:
        raise FormatError(f"{folder} has no .txt file")
    return concatenate(parts)
