"""Bits of `ordered` and `octree` against the peers, geometry only. Every file is decoded before it is scored.

DATA holds semantickitti/test, kitti/test, nuscenes/test, aerial/test and s3dis/test. G-PCC, RENO and Draco on
the scans are read from recorded_peers.csv; on the other clouds Draco is run here.
"""

import argparse
import csv
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from common import clouds_in, cropped_scans

import sgpc
from sgpc.bench.peers import draco, laz
from sgpc.metrics import Reference, errors

DATA_SETS = {"semantickitti": "SemanticKITTI", "kitti": "KITTI", "nuscenes": "nuScenes"}
PEERS = {"Draco": ["draco"], "G-PCC": ["gpcc-octree", "gpcc-predictive"], "RENO": ["reno"]}
# For each method: its options, the tolerances of its curve, and the Chamfer distances at which curves are compared.
FINE = ((0.004, 0.009, 0.02, 0.045, 0.1), (0.005, 0.01, 0.02))
METHODS = {
    "ordered": (sgpc.Ordered(), *FINE),
    "ordered, fast": (sgpc.Ordered(fast=True), *FINE),
    "octree": (sgpc.Octree(), (0.05, 0.1, 0.2, 0.4, 0.8), (0.04, 0.08, 0.16)),
}


def mean(values):
    return np.exp(np.log(values).mean(axis=0))


def bits_at(curve, error):
    """Between the (error, bits) points of a curve, on log scales. NaN beyond its ends."""
    return np.exp(np.interp(np.log(error), *np.log(sorted(curve)).T, left=np.nan, right=np.nan))


def scored(reference, cloud, **options):
    data = sgpc.encode(cloud, **options)
    score = reference.compare(sgpc.decode(data))
    assert score.max_error <= options["tolerance"]
    return score, 8 * len(data) / len(cloud)


def recorded_curves():
    curves = defaultdict(list)
    with (Path(__file__).parent / "recorded_peers.csv").open() as file:
        for row in csv.DictReader(file):
            for metric in ("chamfer", "plane"):
                key = row["scan"], int(row["points"]), row["codec"], metric
                curves[key].append((float(row[metric]), float(row["bpp"])))
    return curves


def against_recorded(data):
    """Bits a point at three errors, and how many times more each peer needs."""
    recorded, rows = recorded_curves(), defaultdict(list)
    for folder, title in DATA_SETS.items():
        for name, scan in cropped_scans(data / folder / "test").items():
            if (name, len(scan), "draco", "chamfer") not in recorded:
                print(f"{name}: skipped, since no scan of this name and size is recorded")
                continue
            reference = Reference(scan.points)
            for label, (method, tolerances, levels) in METHODS.items():
                results = [scored(reference, scan.points, method=method, tolerance=t, graph=False) for t in tolerances]
                for metric, wanted in (("chamfer", np.array(levels)), ("plane", np.divide(levels, 2))):
                    own = bits_at([(getattr(score, metric), bits) for score, bits in results], wanted)
                    peers = [
                        np.fmin.reduce([bits_at(recorded[name, len(scan), codec, metric], wanted) for codec in codecs])
                        for codecs in PEERS.values()
                    ]
                    rows[label, metric, title].append([*own, *(mean(bits / own) for bits in peers)])
    print("method, error, data: bits a point at three errors |", ", ".join(PEERS), "(recorded, not run; times ours)")
    for key in sorted(rows):
        figures = [f"{value:.2f}" for value in mean(rows[key])]
        print(", ".join(key) + ":", *figures[:3], "|", *figures[3:])


def crossover(data):
    """Where `octree` becomes the smaller of the two."""
    levels, ratios = np.array([0.015, 0.02, 0.025, 0.03]), []
    for scan in cropped_scans(data / "semantickitti" / "test").values():
        reference, bits = Reference(scan.points), []
        for method, tolerances in (("octree", (0.025, 0.05, 0.1)), ("ordered", (0.02, 0.045, 0.1, 0.2))):
            results = [scored(reference, scan.points, method=method, tolerance=t, graph=False) for t in tolerances]
            bits.append(bits_at([(score.chamfer, size) for score, size in results], levels))
        ratios.append(bits[0] / bits[1])
    for level, ratio in zip(levels, mean(ratios), strict=True):
        print(f"Chamfer {100 * level:g} cm: octree takes {ratio:.2f} times the bits of ordered")


def draco_bits(points, tolerance):
    coder = draco(sgpc.PointCloud(points), 1, tolerance)
    data = coder.encode()
    return 8 * len(data) / len(points), coder.points(coder.decode(data))


def maps(data):
    """`octree` without a sensor, against Draco at the same Chamfer distance."""
    for folder, metres in (("aerial", 0.15), ("s3dis", 0.035)):
        ratios = []
        for path in clouds_in(data / folder / "test"):
            cloud = sgpc.read(path)
            if cloud.unit == "deg":
                continue
            points = (cloud.points - cloud.points.min(axis=0) + 1) * cloud.metres_per_unit
            encoded = sgpc.encode(points, method="octree", tolerance=metres, graph=False)
            peer = [draco_bits(points, metres * share) for share in (0.5, 0.7, 0.85, 1.1)]
            curve = [(errors(points, decoded).chamfer, bits) for bits, decoded in peer]
            own = 8 * len(encoded) / len(points)
            ratios.append(bits_at(curve, errors(points, sgpc.decode(encoded)).chamfer) / own)
            print(f"{path.stem}: {own:.2f} bits a point, Draco {ratios[-1]:.2f} times that")
        print(f"{folder} at {metres} m: Draco needs {mean(ratios):.2f} times the bits")


def surveys(data):
    """`octree` at 5 cm with classes only, against LAZ holding the same at the same bound."""
    ratios = []
    for path in clouds_in(data / "aerial" / "test"):
        cloud = sgpc.read(path)
        if cloud.unit != "deg":
            cloud, tolerance = cloud.without(*cloud.attributes), 0.05 / cloud.metres_per_unit[2]
            encoded = sgpc.encode(cloud, method="octree", tolerance=tolerance)
            assert errors(cloud, sgpc.decode(encoded)).max_error <= tolerance
            ratios.append(len(laz(cloud, 1, tolerance).encode()) / len(encoded))
            print(f"{path.stem}: {8 * len(encoded) / len(cloud):.2f} bits a point, LAZ {ratios[-1]:.2f} times that")
    print(f"LAZ needs {mean(ratios):.2f} times the bits")


def with_labels(data):
    """`octree` with labels and graph: at the paper's Chamfer distance, at a third of its bits, and split in two."""
    rows = []
    for scan in cropped_scans(data / "semantickitti" / "test").values():
        scan = scan.without(*scan.attributes)
        reference = Reference(scan)
        results = [scored(reference, scan, method="octree", tolerance=t) for t in (0.2, 0.3, 0.4, 0.5)]
        bits = bits_at([(score.chamfer, bits) for score, bits in results], 0.083)
        right = bits_at([(score.chamfer, score.label_accuracy) for score, _ in results], 0.083)
        third = reference.compare(sgpc.decode(sgpc.encode(scan, method="octree", max_bytes=int(0.6 * len(scan) / 8))))
        whole = sgpc.encode(scan, method="octree", tolerance=0.15)
        joined = max(len(b"".join(sgpc.split(whole, len(whole) // share))) / len(whole) for share in (2, 5))
        rows.append([bits, right, third.chamfer, third.label_accuracy, joined])
    print("Chamfer 0.083: {:.3f} bits a point, labels right {:.1%}".format(*mean(rows)[:2]))
    print("0.6 bits a point: Chamfer {:.3f}, labels right {:.1%}".format(*mean(rows)[2:4]))
    print(f"a base and its rest: {mean(rows)[4]:.3f} times the file, at most {max(row[4] for row in rows):.3f}")


def main():
    tables = {table.__name__: table for table in (against_recorded, crossover, maps, surveys, with_labels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", choices=tables)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    for name, table in tables.items():
        if arguments.only in (None, name):
            table(arguments.data)


if __name__ == "__main__":
    main()
