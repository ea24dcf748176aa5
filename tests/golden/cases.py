"""The clouds and options of the golden files. Together they make the decoder run every form of both methods."""

from dataclasses import replace
from itertools import chain

import numpy as np
from clouds import (
    bare,
    coloured_ball,
    depth_image,
    interleaved,
    jumbled,
    random,
    scan,
    tile,
    wandering_beams,
    with_every_kind_of_attribute,
    with_strays,
)
from field_cases import field_cases
from scan_cases import scan_cases
from scipy.spatial.transform import Rotation
from tree_cases import path_cases, tree_cases

import sgpc
from sgpc.simulator import SENSORS


def ordered_cases():
    """Each is a cloud and its tolerance."""
    moved = Rotation.from_euler("xyz", (5, 20, 100), degrees=True).apply(scan(missed="nan").points) + 4e6
    by_class = sgpc.Tolerance(0.1, classes={"car": 0.01, "pole": 0}, layers={"terrain": 0.05})
    yield "rings", (sgpc.simulate(1, sensor=replace(SENSORS["hdl64"], travel=0.8))[40_000:48_000], 0.02)
    yield "firings", (scan("hdl32", 400, travel=0.5, azimuth_jitter=0.05), 0.01)
    yield "organised", (scan("ouster64", 64), 0.03)
    yield "two-returns", (bare(scan("hesai64", 150, clockwise=True)), 0.05)
    yield "world-frame", (moved, 0.02)
    yield "strays", (with_strays(scan(missed="nan").points), 0.002)
    yield "exact", (scan().points, 0)
    yield "exact-millimetres", (scan().points.round(3), 0)
    yield "by-class", (scan(missed="zero"), by_class)
    yield (
        "attributes",
        (with_every_kind_of_attribute(scan()), sgpc.Tolerance(0.02, attributes={"lossy": 0.1, "as i2": 3})),
    )
    yield "wandering-beams", (wandering_beams(), 0.005)
    yield "shuffled", (scan()[random().permutation(len(scan()))], 0.05)
    yield "jumbled", (jumbled(scan("hdl32", 150)), 0.005)
    yield "depth-image", (depth_image(), 0.002)
    yield "survey", (tile(), None)
    yield "survey-interleaved", (interleaved(tile()), None)
    yield "survey-by-axis", (tile(0.05), sgpc.Tolerance(axes=(0.05, 0.05, 0.02)))
    yield "integers", (random().integers(-2, 3, (500, 3)).cumsum(axis=0) % 11 - 5, 4)
    yield "empty", (scan()[:0], None)


def octree_cases():
    lines = np.indices((70, 70, 1)).reshape(3, -1).T * 0.7 + 1000
    yield "coarse", (scan("hdl64", 1000)[::4].without("intensity"), 0.4)
    yield "fine", (scan(columns=100), 0.002)
    yield "exact", (scan(columns=50), 0)
    yield "by-class", (bare(scan()), sgpc.Tolerance(0.3, classes={"car": 0.05}))
    yield "by-axis", (scan().points, sgpc.Tolerance(axes=(0.2, 0.2, 0.05)))
    yield "integers", ((scan().points * 10).astype(np.int16), 2)
    yield "survey", (tile(0.1), 0.5)
    yield "survey-on-its-grid", (bare(tile(0.1)), 0.03)
    yield "ball", (coloured_ball(), 0)
    yield "flight-lines", (lines + random().normal(0, 0.01, lines.shape), 0.02)


def all_ordered_cases():
    for cases in (ordered_cases, scan_cases, path_cases, field_cases):
        yield from cases()


def encoded_cases():
    """Each is a name and a file."""
    groups = [
        ("ordered", sgpc.Ordered(), all_ordered_cases()),
        ("fast", sgpc.Ordered(fast=True), all_ordered_cases()),
        ("octree", sgpc.Octree(), chain(octree_cases(), tree_cases())),
        ("unmerged", sgpc.Octree(merge=False), octree_cases()),
    ]
    for prefix, method, cases in groups:
        for name, (cloud, tolerance) in cases:
            yield f"{prefix}-{name}", sgpc.encode(cloud, method=method, tolerance=tolerance)
    whole = sgpc.encode(scan().without("time"), method="octree", tolerance=0.1)
    base, rest = sgpc.split(whole, len(whole) // 4)
    yield from {"octree-base": base, "octree-base-and-rest": base + rest}.items()
