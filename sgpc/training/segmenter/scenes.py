"""Finding and reading training clouds: files of any format, and the folders of SemanticKITTI and S3DIS."""

import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sgpc import io
from sgpc.cloud import PointCloud, concatenate
from sgpc.errors import FormatError, NotStoredWarning
from sgpc.files import SUFFIX, read
from sgpc.schema import as_schema
from sgpc.segmentation.cells import to_cells
from sgpc.segmentation.measurements import Columns, measurements
from sgpc.training.segmenter.recipes import Recipe

ANNOTATIONS = "Annotations"  # An S3DIS room has this folder, with one text file for each object.
SENSOR_REACH = 20.0  # Metres. A cloud whose middle is nearer than this to the origin is in its sensor's frame.


def find_scenes(paths: Iterable[io.PathLike]) -> list[Path]:
    """Files, and the folders of S3DIS rooms. A path that is given twice is drawn twice as often."""
    scenes = []
    for path in map(Path, paths):
        if not path.exists():
            raise FileNotFoundError(f"{path} does not exist")
        rooms = sorted(folder.parent for folder in path.rglob(ANNOTATIONS))
        files = [*io.find_clouds(path), *sorted(path.rglob(f"*{SUFFIX}"))] if path.is_dir() and not rooms else [path]
        scenes += rooms or [file for file in files if file.parent.name != "voxels"]  # SemanticKITTI's are not clouds.
    return scenes


def read_cloud(path: Path) -> PointCloud:
    if not path.is_dir():
        with warnings.catch_warnings(action="ignore", category=NotStoredWarning):
            return read(path)
    ids = {known.name: known.id for known in as_schema("s3dis").classes}
    parts = []
    for file in sorted((path / ANNOTATIONS).glob("*.txt")):
        part = io.read(file, layout="x,y,z,red,green,blue")
        label = ids.get(file.stem.rpartition("_")[0], ids["clutter"])
        parts.append(PointCloud(part.points, np.full(len(part), label, np.uint8), "s3dis", part.attributes))
    if not parts:
        raise FormatError(f"{path / ANNOTATIONS} has no .txt file")
    return concatenate(parts)


def to_scene(cloud: PointCloud, recipe: Recipe) -> Columns:
    """Shuffled float32 columns near the origin, level at z = 0, with `label` (an output of the network) and `ring`."""
    scene, valid = measurements(cloud, recipe.settings.inputs, cloud.metres_per_unit), cloud.valid
    if not valid.any():
        raise FormatError("a cloud to train on has no points")
    middle = np.median([scene[axis] for axis in "xy"], axis=1)
    if np.hypot(*middle) > SENSOR_REACH:
        scene["x"], scene["y"] = scene["x"] - middle[0], scene["y"] - middle[1]
    reach = np.hypot(scene["x"], scene["y"])
    scene["z"] = scene["z"] - np.quantile(scene["z"][reach <= np.median(reach)], 0.05)
    # A scan that is stored ring by ring starts a new one with each turn.
    turns = np.unwrap(np.arctan2(scene["y"], scene["x"])) // (2 * np.pi)
    scene["ring"] = cloud.attributes["ring"][valid] if "ring" in cloud.attributes else turns
    order = np.random.default_rng(0).permutation(len(reach))
    scene = {name: values[order].astype(np.float32) for name, values in scene.items()}
    if "intensity" in scene and scene["intensity"].any():  # Scenes are mixed, so they need one scale.
        scene["intensity"] /= np.median(np.abs(scene["intensity"][scene["intensity"] != 0]))
    return scene | {"label": recipe.outputs(cloud)[valid][order], "ring": scene["ring"].astype(np.int16)}


def gridded(scene: Columns, grid: float) -> tuple[np.ndarray, np.ndarray]:
    """The scene's cells, and each point's cell."""
    columns = {name: values for name, values in scene.items() if name not in ("label", "ring")}
    return to_cells(columns | {"z": scene["z"].astype(np.float64)}, grid)
