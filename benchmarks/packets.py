"""Packets against one file: bytes, CPU time, and the hole that one lost packet leaves.

    python benchmarks/packets.py FOLDER                                  # ordered, with all fields
    python benchmarks/packets.py FOLDER --method octree --max-bytes 21875

With --max-bytes the attributes are left out. The time is that of encoding and decoding on one thread, the least of
three runs. The last column is the share of the points within 10 m that have a decoded neighbour within 0.5 m, after
the loss of the packet that matters most.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from common import clouds_in

import sgpc
from sgpc.kernels import knn

NEAR, NEIGHBOUR = 10, 0.5  # Metres.
QUERIES = 4000  # Of the near points.


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


def least_cover(scan: sgpc.PointCloud, packets: list[bytes]) -> float:
    near = scan.points[scan.valid & (np.linalg.norm(scan.points, axis=1) < NEAR)]
    queries = np.random.default_rng(0).permutation(near)[:QUERIES]
    is_held = np.zeros((len(packets), len(queries)), bool)  # Whether a packet has a neighbour of a query.
    for own, packet in zip(is_held, packets, strict=True):
        cloud = sgpc.decode(packet, attributes=[])
        if cloud.valid.any() and len(queries):
            own[:] = knn(cloud.points[cloud.valid], queries, 1, threads=1)[0][:, 0] <= NEIGHBOUR
    return float((is_held.sum(axis=0) - is_held > 0).mean(axis=1).min()) if len(queries) else 1.0


def measure(scan: sgpc.PointCloud, options: argparse.Namespace) -> list[float]:
    settings = {"method": options.method, "threads": 1}
    scan = scan.without(*scan.attributes) if options.max_bytes else scan
    limit = {"max_bytes": options.max_bytes} if options.max_bytes else {"tolerance": options.tolerance}
    packets, sending = timed(lambda: sgpc.packets(scan, options.size, **settings, **limit))
    _, receiving = timed(lambda: sgpc.assemble(packets))
    data, encoding = timed(lambda: sgpc.encode(scan, tolerance=sgpc.inspect(packets[0]).tolerance, **settings))
    _, decoding = timed(lambda: sgpc.decode(data, threads=1))
    times = sending / encoding, receiving / decoding, (sending + receiving) / (encoding + decoding)
    return [len(packets), sum(map(len, packets)) / len(data), *times, least_cover(scan, packets)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--method", default="ordered")
    parser.add_argument("--size", type=int, default=1200)
    parser.add_argument("--tolerance", type=float, default=0.005)
    parser.add_argument("--max-bytes", type=int)
    parser.add_argument("--every", type=int, default=1, help="take only one scan in so many")
    options = parser.parse_args()
    print("| Scan | Packets | Bytes over one file | Time: encode | Decode | Both | Near points left |")
    print("|---|---|---|---|---|---|---|")
    rows = []
    for path in clouds_in(options.folder)[:: options.every]:
        rows.append(measure(sgpc.read(path), options))
        print("| {} | {} | {:.2f} | {:.1f} | {:.1f} | {:.1f} | {:.1%} |".format(path.stem, *rows[-1]), flush=True)
    means, least = np.exp(np.log(rows).mean(axis=0))[:-1], min(row[-1] for row in rows)
    print("| Geometric mean, or least | {:.0f} | {:.2f} | {:.1f} | {:.1f} | {:.1f} | {:.1%} |".format(*means, least))


if __name__ == "__main__":
    main()
