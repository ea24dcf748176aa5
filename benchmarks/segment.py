"""The bundled segmenters: scores on the test folders of a data folder, time against Draco, and memory on a map."""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from common import run_command

import sgpc
from sgpc import io
from sgpc.bench.peers import draco_round_trip
from sgpc.schema import as_schema
from sgpc.simulator import survey
from sgpc.training.clouds import find_scenes, read_cloud
from sgpc.training.segmenter.recipes import RECIPES
from sgpc.training.segmenter.scores import Scores

FOLDERS = {"street": "semantickitti/test", "aerial": "aerial/test", "indoor": "s3dis/test"}
SCORED_ASPRS = (2, 3, 4, 5, 6)


def scores(name, clouds, options, bare=False):
    inputs = [replace(cloud, attributes={}) if bare else cloud for cloud in clouds]
    found = [sgpc.segment(cloud, options.model or name, passes=options.passes) for cloud in inputs]
    pairs = list(zip(clouds, found, strict=True))
    if name == "aerial":
        pairs = [(replace(c, labels=c.labels * np.isin(c.labels, SCORED_ASPRS)), labels) for c, labels in pairs]
    return Scores.of(pairs, RECIPES[name]), [Scores.of([pair], RECIPES[name]) for pair in pairs]


def summary(result):
    shares = {"accuracy": result.accuracy, "layer": result.layer_accuracy, "mIoU": result.mean_iou}
    return "  ".join(f"{title} {100 * share:.2f}" for title, share in shares.items())


def accuracy(name, options):
    paths = find_scenes([options.data / FOLDERS[name]])
    clouds = [read_cloud(path) for path in paths]
    total, each = scores(name, clouds, options)
    print(f"{name}: {summary(total)}")
    print("  IoU:", ", ".join(f"{title} {100 * iou:.1f}" for title, iou in total.iou.items()))
    for path, result in zip(paths, each, strict=True):
        print(f"  {path.name:38} {result.confusion.sum():9,} points  {summary(result)}")
    print(f"  coordinates only: {summary(scores(name, clouds, options, bare=True)[0])}")


def other_sensor(options):
    """nuScenes has other classes, so only layers compare."""
    right, own, others = [], [], []
    for cloud in map(read_cloud, find_scenes([options.data / "nuscenes/test"])):
        counted = ~np.isin(cloud.labels, (0, 31))  # Noise, and the vehicle itself.
        predicted = sgpc.segment(cloud, options.model or "street")
        right.append((layers(cloud.labels, "nuscenes") == layers(predicted, "semantickitti"))[counted])
        own.append(predicted[cloud.labels == 31] == 0)
        others.append(predicted[counted] == 0)
    shares = [100 * np.concatenate(values).mean() for values in (right, own, others)]
    print("street on nuScenes: layer {:.2f}; unlabelled: {:.2f} of the vehicle, {:.3f} of the rest".format(*shares))


def layers(labels, schema):
    distinct, rows = np.unique(labels, return_inverse=True)
    return np.array([as_schema(schema).get(label).layer for label in distinct.tolist()])[rows]


def speed(options):
    for threads in (1, 2):
        rows = []
        for cloud in map(read_cloud, find_scenes([options.data / FOLDERS["street"]])):
            times = []
            for _ in range(3):
                start = time.perf_counter()
                sgpc.segment(cloud, options.model or "street", passes=options.passes, threads=threads)
                times.append(time.perf_counter() - start)
            rows.append((min(times), min(times) / draco_round_trip(cloud.points)))
        (seconds, trips), worst = np.median(rows, axis=0), np.max(rows, axis=0)[1]
        print(f"{threads} thread(s): {1000 * seconds:.0f} ms a scan, {trips:.1f} Draco round trips (worst {worst:.1f})")


def memory(options):
    block = survey(density=14).without("intensity")
    side = max(round((options.points / len(block)) ** 0.5), 1)
    shifts = [(130.0 * x, 130.0 * y, 0) for x in range(side) for y in range(side)]
    with tempfile.TemporaryDirectory() as folder:
        blocks = (replace(block, points=block.points + shift, labels=None, schema=None) for shift in shifts)
        io.write_batches(Path(folder, "map.ply"), blocks)
        model = str(Path(options.model).resolve()) if options.model else "aerial"
        seconds, peak = run_command(["segment", "map.ply", "labelled.ply", "--model", model], folder)
    print(f"{len(block) * side**2:,} points: {seconds:.0f} s, peak {peak:.0f} MB")


def main():
    parts = {"memory": memory, "speed": speed, "nuscenes": other_sensor}  # A child inherits its parent's peak memory.
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=[*parts, *FOLDERS], default=[*parts, *FOLDERS])
    parser.add_argument("--model", help="a weights file to use in place of the bundled model")
    parser.add_argument("--passes", type=int, help="in place of the model's own number")
    parser.add_argument("--points", type=float, default=4e6, help="in the map")
    options = parser.parse_args()
    for name in options.only:
        parts[name](options) if name in parts else accuracy(name, options)


if __name__ == "__main__":
    main()
