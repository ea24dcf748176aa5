"""Scans a second on one core, as a data set gives them to a DataLoader: from a file to arrays, beside Draco.

    python benchmarks/loading.py DATA/semantickitti/test

Each scan has its points within 5 mm, its intensity and its labels.
"""

import argparse
import tempfile
from pathlib import Path

import DracoPy
from common import clouds_in, cpu_seconds

import sgpc
from sgpc.bench.peers import draco

TOLERANCE = 0.005  # Metres.


def draco_seconds(scans, folder):
    paths = [folder / f"{number}.drc" for number in range(len(scans))]
    for path, scan in zip(paths, scans, strict=True):
        path.write_bytes(draco(scan.without(*set(scan.attributes) - {"intensity"}), 1, TOLERANCE).encode())

    def load(path):
        decoded = DracoPy.decode(path.read_bytes())
        return decoded.points, [attribute["data"] for attribute in decoded.attributes]

    return sum(cpu_seconds(load, path) for path in paths)


def own_seconds(scans, folder, fast):
    with sgpc.open(
        path := folder / "scans.sgpc", "w", method=sgpc.Ordered(fast=fast), tolerance=TOLERANCE
    ) as recording:
        for scan in scans:
            recording.append(scan)
    with sgpc.open(path, threads=1) as recording:
        return sum(cpu_seconds(recording.read, number, attributes=["intensity"]) for number in range(len(scans)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scans", type=Path)
    scans = [scan[scan.valid] for scan in map(sgpc.read, clouds_in(parser.parse_args().scans))]
    with tempfile.TemporaryDirectory() as folder:
        peer = draco_seconds(scans, Path(folder))
        print(f"Draco    {len(scans) / peer:5.0f} scans a second")
        for name, fast in (("default", False), ("fast", True)):
            own = own_seconds(scans, Path(folder), fast)
            print(f"{name:8} {len(scans) / own:5.0f} scans a second, {peer / own:.2f} times Draco")


if __name__ == "__main__":
    main()
