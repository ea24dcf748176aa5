"""A cloud as the columns that augmentation works on."""

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.segmentation.cells import to_cells
from sgpc.segmentation.measurements import Columns, measurements
from sgpc.training.segmenter.recipes import Recipe

SENSOR_REACH = 20.0  # Metres. A cloud whose middle is nearer than this to the origin is in its sensor's frame.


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
