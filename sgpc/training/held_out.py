"""Clouds that training leaves alone, and how a new model does on them."""

from collections.abc import Sequence
from pathlib import Path

from sgpc.api import encode
from sgpc.cloud import PointCloud
from sgpc.options import Octree, Ordered
from sgpc.tolerance import Tolerance
from sgpc.training.clouds import find_scenes, read_cloud

ONE_IN = 10  # One file in this many is held out.
MOST_HELD_OUT = 8
MOST_POINTS = 320_000  # Of each.
OCTREE_METRES = 0.1  # The tolerance. `ordered` is judged at its default.


def hold_out(paths: Sequence[Path]) -> tuple[list[list[Path]], list[Path]]:
    """The files of each path to train on, and those to judge by. Of a single file, none is held out."""
    groups = [find_scenes([path]) for path in paths]
    files = sorted({file for group in groups for file in group})
    count = min(max(len(files) // ONE_IN, 1), MOST_HELD_OUT, len(files) - 1)
    held_out = [files[(2 * number + 1) * len(files) // (2 * count)] for number in range(count)]
    kept = ([file for file in group if file not in held_out] for group in groups)
    return [group for group in kept if group], held_out


def comparison(method: str, model: Path, files: Sequence[Path]) -> str:
    """The bytes that `files` take under `model` and under the bundled one, without the model itself."""
    if not files:
        return "with one file, none could be held out to compare the model on"
    own = bundled = 0
    for file in files:
        cloud = read_cloud(file, MOST_POINTS)
        own += _size(cloud, method, model)
        bundled += _size(cloud, method, None)
    clouds = f"{len(files)} held-out cloud{'s' * (len(files) > 1)}"
    change = f"{abs(own / bundled - 1):.1%} {'fewer' if own < bundled else 'more'}"
    return f"on {clouds} it takes {own:,} bytes and the bundled model {bundled:,}: {change}"


def _size(cloud: PointCloud, method: str, model: Path | None) -> int:
    if method == "ordered":
        return len(encode(cloud, method=Ordered(model=model), graph=False, embed_model=False))
    lengths = OCTREE_METRES / cloud.metres_per_unit
    tolerance = Tolerance(axes=tuple(lengths)) if cloud.unit == "deg" else Tolerance(lengths[2])
    return len(encode(cloud, method=Octree(model=model), tolerance=tolerance, graph=False, embed_model=False))
