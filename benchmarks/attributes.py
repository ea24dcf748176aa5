"""Where the bytes of a scan go under `ordered`, with labels and attributes exact.

    python benchmarks/attributes.py DATA

Every file is decoded and checked. Figures are bits a row, and missed shots count as rows.
"""

import argparse
import warnings
from collections import Counter
from pathlib import Path

from common import check, clouds_in

import sgpc

TOLERANCE = 0.005  # Metres.
STREETS = ("semantickitti", "kitti", "nuscenes")


def bits_by_part(cloud):
    """Within TOLERANCE: each part and the whole file. Last, the whole file with exact points."""
    files = {tolerance: sgpc.encode(cloud, tolerance=tolerance) for tolerance in (TOLERANCE, 0)}
    for tolerance, data in files.items():
        check(cloud, sgpc.decode(data), tolerance)
    sizes = {**sgpc.inspect(files[TOLERANCE]).sizes, "whole file": len(files[TOLERANCE]), "exact file": len(files[0])}
    return {part: 8 * size / len(cloud) for part, size in sizes.items()}


def report(name, paths):
    totals = Counter()
    for path in paths:
        totals.update(bits_by_part(sgpc.read(path)))
    print(f"{name}:", ", ".join(f"{part} {bits / len(paths):.2f}" for part, bits in totals.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    for name in STREETS:
        report(f"mean of {name}", clouds_in(data / name / "test"))
    for path in clouds_in(data / "drivers" / "test"):
        report(path.name, [path])


if __name__ == "__main__":
    main()
