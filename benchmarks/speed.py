"""Time of `ordered` and `octree` in Draco round trips, and their memory, on scans cropped to 50 m. Geometry only."""

import argparse
import multiprocessing
import resource
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import cropped_scans, seconds

import sgpc
from sgpc.bench.peers import draco_round_trip

SETTINGS = {
    "ordered": {"tolerance": 0.02},
    "ordered, fast": {"method": sgpc.Ordered(fast=True), "tolerance": 0.02},
    "octree": {"method": "octree", "tolerance": 0.15},
}
BUDGETS = (8_000, 21_875)  # Bytes.


def timings(points):
    draco = draco_round_trip(points, 5)
    yield "Draco round trip, ms", [1000 * draco]
    for name, options in SETTINGS.items():
        data = sgpc.encode(points, graph=False, **options)
        for threads in (1, 2):
            encode = seconds(sgpc.encode, points, graph=False, threads=threads, **options)
            decode = seconds(sgpc.decode, data, threads=threads)
            yield (
                f"{name}, {threads} threads: ms to encode, to decode; round trips",
                [1000 * encode, 1000 * decode, (encode + decode) / draco],
            )
    for budget in BUDGETS:
        data = sgpc.encode(points, method="octree", max_bytes=budget)
        once = seconds(sgpc.encode, points, method="octree", tolerance=sgpc.inspect(data).tolerance)
        search = seconds(sgpc.encode, points, method="octree", max_bytes=budget)
        yield f"octree, max_bytes={budget}: share used; encodes", [len(data) / budget, search / once]


def growth(scan, copies, options):
    """In a fresh process: ns and peak bytes a point, beyond the input, for a round trip of many scans as one cloud."""
    sgpc.decode(sgpc.encode(scan[:5000], **options))
    points = np.tile(scan, (copies, 1))
    points[:, 0] += 200 * (np.arange(len(points), dtype=np.float32) // len(scan)) * ("method" in options)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    time = seconds(lambda: sgpc.decode(sgpc.encode(points, **options)))
    return 1e9 * time / len(points), 1024 * (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / len(points)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    scans = [scan.points.astype(np.float32) for scan in cropped_scans(parser.parse_args().folder).values()]
    for name in ("ordered", "octree"):
        for copies in (1, 10):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                figures = pool.apply(growth, (scans[0], copies, SETTINGS[name]))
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
