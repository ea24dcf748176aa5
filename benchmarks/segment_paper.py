"""The light RandLA-Net paper's experiments on S3DIS rooms. Models that are not yet in the folder are trained first."""

import argparse
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from sgpc.models.segmenter.settings import WIDTHS
from sgpc.segmentation import segment
from sgpc.training.clouds import find_scenes, read_cloud
from sgpc.training.segmenter.recipes import RECIPES
from sgpc.training.segmenter.scenes import gridded, to_scene
from sgpc.training.segmenter.scores import Scores

CELLS_A_STEP = 81_920
LIGHT, FULL = ("light", 40960, 0.04), ("full", 40960, 0.04)  # Widths, points and grid.
EXPERIMENTS = {
    "width": [FULL, LIGHT],
    "points": [("light", points, 0.04) for points in (40960, 8192, 4096, 1024)],
    "grid": [("light", 8192, grid) for grid in (0.04, 0.05, 0.06)],
    "classes": [FULL, LIGHT],
    "bits": [FULL, LIGHT],
}


def recipe_of(widths, points, grid):
    """The network sees as many points at a time in use as in training."""
    recipe = RECIPES["indoor"]
    settings = replace(recipe.settings, widths=WIDTHS[widths], grid=grid, tile=points, passes=1)
    return replace(recipe, settings=settings, points=points)


def trained(variant, options, bits=8):
    from sgpc.models.segmenter import weights as segmenter_weights
    from sgpc.training.segmenter.train import Run, train

    paths = {each: options.models / "{}-{}-{}-{}bit.safetensors".format(*variant, each) for each in (8, 32)}
    if not paths[bits].exists():
        recipe = recipe_of(*variant)
        run = Run(steps=options.steps, batch=CELLS_A_STEP // recipe.points, workers=options.workers)
        network = train(recipe, find_scenes([options.train]), run)
        options.models.mkdir(exist_ok=True)
        for each, path in paths.items():
            segmenter_weights.save(path, network, recipe.settings, eight_bit=each == 8)
    return paths[bits]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=[*EXPERIMENTS, "all"])
    parser.add_argument("train", type=Path, help="a folder of rooms")
    parser.add_argument("test", type=Path, help="a folder of other rooms")
    parser.add_argument("--models", type=Path, default=Path("paper-models"), help="where the weights are kept")
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--workers", type=int, help="processes that prepare batches")
    options = parser.parse_args()
    rooms = [read_cloud(path) for path in find_scenes([options.test])]

    @cache
    def scores(model):
        return Scores.of(((room, segment(room, model)) for room in rooms), RECIPES["indoor"])

    for name in EXPERIMENTS if options.experiment == "all" else [options.experiment]:
        print(f"\n{name}")
        for variant in EXPERIMENTS[name]:
            for bits in (32, 8) if name == "bits" else (8,):
                model = trained(variant, options, bits)
                result = scores(model)
                cells = np.mean([len(gridded(to_scene(room, result.recipe), variant[2])[0]) for room in rooms])
                print(
                    f"  {model.stem:24} mIoU {100 * result.mean_iou:.1f}  accuracy {100 * result.accuracy:.1f}  "
                    f"{model.stat().st_size / 1e6:.2f} MB  {cells:,.0f} cells a room"
                )
                if name == "classes":
                    print("   ", ", ".join(f"{title} {100 * iou:.1f}" for title, iou in result.iou.items()))


if __name__ == "__main__":
    main()
