"""Whole clouds with all their fields, on one core: bytes and CPU time beside Draco for scans, and LAZ for surveys.

    python benchmarks/whole_files.py DATA

Scans are coded within 5 mm and surveys exactly. Every file is decoded and checked. Draco gets only the valid rows, may
merge those that share a cell, and need not keep their order. Means are geometric.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from common import clouds_in, cpu_seconds

import sgpc
from sgpc.bench.peers import draco, laz

SCAN_TOLERANCE = 0.005  # Metres.
SETS = {
    "streets": ["semantickitti/test", "kitti/test", "nuscenes/test"],
    "drivers": ["drivers/test"],
    "surveys": ["aerial/test"],
}
HEADING = ("peer's bytes over ours", "our time over the peer's: encode", "decode", "both")


def own_figures(cloud, tolerance, fast):
    """Bytes, and seconds to encode and to decode."""
    options = {"method": sgpc.Ordered(fast=fast), "tolerance": tolerance, "threads": 1}
    data = sgpc.encode(cloud, **options)
    decoded = sgpc.decode(data)
    errors = np.linalg.norm(decoded.points[cloud.valid].astype(np.float64) - cloud.points[cloud.valid], axis=1)
    assert errors.max() <= tolerance and np.array_equal(decoded.labels, cloud.labels)
    assert all(decoded.attributes[name].tobytes() == values.tobytes() for name, values in cloud.attributes.items())
    return len(data), cpu_seconds(sgpc.encode, cloud, **options), cpu_seconds(sgpc.decode, data, threads=1)


def peer_figures(cloud, tolerance):
    coder = draco(cloud[cloud.valid], 1, tolerance) if tolerance else laz(cloud, 1, 0)
    data = coder.encode()
    return len(data), cpu_seconds(coder.encode), cpu_seconds(coder.decode, data)


def ratios(cloud, tolerance):
    """Those of HEADING, by default and then under `fast`."""
    peer_size, *peer_times = peer_figures(cloud, tolerance)
    for fast in (False, True):
        size, *times = own_figures(cloud, tolerance, fast)
        yield from (peer_size / size, *np.divide(times, peer_times), sum(times) / sum(peer_times))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    print(f"Columns: {', '.join(HEADING)}; then the same under fast.")
    for name in arguments.sets:
        rows = []
        for path in (path for folder in SETS[name] for path in clouds_in(arguments.data / folder)):
            rows.append([*ratios(sgpc.read(path), 0 if name == "surveys" else SCAN_TOLERANCE)])
            print(f"{path.name[:40]:42}", *(f"{ratio:6.2f}" for ratio in rows[-1]), flush=True)
        print(f"{'mean of ' + name:42}", *(f"{ratio:6.2f}" for ratio in np.exp(np.log(rows).mean(axis=0))), end="\n\n")


if __name__ == "__main__":
    main()
