"""Finding and reading training clouds: files of any format, and the folders of SemanticKITTI and S3DIS."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sgpc import io
from sgpc.cloud import PointCloud, concatenate
from sgpc.errors import FormatError, NotStoredWarning
from sgpc.files import SUFFIX, is_sgpc, read
from sgpc.schema import as_schema

ANNOTATIONS = "Annotations"  # An S3DIS room has this folder, with one text file for each object.


def find_scenes(paths: Iterable[io.PathLike]) -> list[Path]:
    """Files, and the folders of S3DIS rooms. A path that is given twice is listed twice."""
    scenes = []
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist")
        rooms = sorted(folder.parent for folder in path.rglob(ANNOTATIONS))
        files = [*io.find_clouds(path), *sorted(path.rglob(f"*{SUFFIX}"))] if path.is_dir() and not rooms else [path]
        found = rooms or [file for file in files if file.parent.name != "voxels"]  # SemanticKITTI's are not clouds.
        if not found:
            raise FormatError(f"{path} holds no point clouds")
        scenes += found
    return scenes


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
