"""Time and memory of `ordered` and `octree` on one core, on scans cropped to 50 m. Geometry only. Linux only.

python benchmarks/speed.py DATA/semantickitti/test
"""

import argparse
import multiprocessing
import resource
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import cpu_seconds, cropped_scans

import sgpc
from sgpc.bench.peers import draco_round_trip

SETTINGS = {
    "ordered at 2 cm": {"tolerance": 0.02},
    "fast at 2 cm": {"method": sgpc.Ordered(fast=True), "tolerance": 0.02},
    "octree at 15 cm": {"method": "octree", "tolerance": 0.15},
    "octree at 1 cm": {"method": "octree", "tolerance": 0.01},
}
BUDGETS = (8_000, 21_875)  # Bytes.
MAP_SPACING = 200  # Metres between copies of a scan, so that an octree cannot merge them.


def timings(points):
    draco = draco_round_trip(points, 5)
    yield "Draco round trip, ms", [1000 * draco]
    for name, options in SETTINGS.items():
        data = sgpc.encode(points, graph=False, **options)
        encode = cpu_seconds(sgpc.encode, points, graph=False, threads=1, **options)
        decode = cpu_seconds(sgpc.decode, data, threads=1)
        yield f"{name}: ms to encode, to decode; round trips", [1000 * encode, 1000 * decode, (encode + decode) / draco]
    for budget in BUDGETS:
        data = sgpc.encode(points, method="octree", max_bytes=budget)
        once = cpu_seconds(sgpc.encode, points, method="octree", tolerance=sgpc.inspect(data).tolerance, threads=1)
        search = cpu_seconds(sgpc.encode, points, method="octree", max_bytes=budget, threads=1)
        yield f"octree, max_bytes={budget}: share used; encodes", [len(data) / budget, search / once]


def growth(scan, copies, spacing, options):
    """In a fresh process: ns and peak bytes a point, beyond the input, for a round trip of many scans as one cloud."""
    sgpc.decode(sgpc.encode(scan[:5000], **options))
    points = np.tile(scan, (copies, 1))
    for number, copy in enumerate(np.split(points, copies)):
        copy[:, 0] += number * spacing
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    time = cpu_seconds(lambda: sgpc.decode(sgpc.encode(points, threads=1, **options), threads=1))
    return 1e9 * time / len(points), 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / len(points)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    scans = [scan.points.astype(np.float32) for scan in cropped_scans(parser.parse_args().folder).values()]
    for name, spacing in (("ordered at 2 cm", 0), ("octree at 15 cm", MAP_SPACING)):
        for copies in (1, 10):
            # From a fork server, since a child's peak memory starts at its parent's.
            with multiprocessing.get_context("forkserver").Pool(1) as pool:
                figures = pool.apply(growth, (scans[0], copies, spacing, SETTINGS[name]))
            print("{}, {} scans as one cloud: {:.0f} ns and {:.0f} bytes a point".format(name, copies, *figures))
    rows = defaultdict(list)
    for points in scans:
        for name, figures in timings(points):
            rows[name].append(figures)
    for name, figures in rows.items():
        mean, least, most = (statistic(figures, 0).round(2) for statistic in (np.mean, np.min, np.max))
        print(f"{name}: mean {mean}, from {least} to {most}")


if __name__ == "__main__":
    main()
