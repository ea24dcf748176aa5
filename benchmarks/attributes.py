"""What labels and attributes cost under `ordered`, exact, in bits a point and in time."""

import argparse
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import zstandard
from common import clouds_in

import sgpc
from sgpc import ros


def checked(cloud, tolerance):
    """The file, once it has been seen to give every field back."""
    data = sgpc.encode(cloud, tolerance=tolerance)
    decoded = sgpc.decode(data)
    assert np.array_equal(decoded.labels, cloud.labels)
    assert all(decoded.attributes[name].tobytes() == values.tobytes() for name, values in cloud.attributes.items())
    return data


def milliseconds(cloud, graph):
    """To encode and to decode, on one thread."""
    times = []
    for _ in range(3):
        start = time.process_time()
        data = sgpc.encode(cloud, graph=graph, threads=1)
        middle = time.process_time()
        sgpc.decode(data, threads=1)
        times.append((middle - start, time.process_time() - middle))
    return 1000 * np.min(times, axis=0)


def kitti(folder):
    scans = [sgpc.read(path) for path in clouds_in(folder)]
    bits = np.mean([8 * sgpc.inspect(checked(scan, None)).sizes["intensity"] / len(scan) for scan in scans])
    print(f"\n{folder}: intensity {bits:.3f}")
    for tolerance in (0.01, 0.02, 0.04) if scans[0].labels is not None else ():
        labelled = [len(checked(replace(scan, attributes={}), tolerance)) / len(scan) for scan in scans]
        bare = [len(sgpc.encode(scan.points, tolerance=tolerance, graph=False)) / len(scan) for scan in scans]
        print(f"  labels and graph at {tolerance} m: {8 * (np.mean(labelled) - np.mean(bare)):.3f}")
    whole = np.mean([milliseconds(scan, True) for scan in scans], axis=0)
    bare = np.mean([milliseconds(scan.points, False) for scan in scans], axis=0)
    print("  ms to encode + decode: {:.0f} + {:.0f} in all, {:.0f} + {:.0f} for the points alone".format(*whole, *bare))


def messages(folder):
    print(f"\n{folder} at 5 mm: times smaller than each message's data under zstd level 3")
    for path in sorted(folder.iterdir()):
        clouds = list(ros.read_bag(path)) if ros.is_bag(path) else [sgpc.read(path)]
        peer = sum(len(zstandard.compress(bytes(ros.to_message(cloud).data), 3)) for cloud in clouds)
        print(f"  {path.name:32} {peer / sum(len(checked(cloud, 0.005)) for cloud in clouds):.2f}")


def sensors(folder):
    print(f"\n{folder} at 1 cm")
    for path in clouds_in(folder):
        if (cloud := sgpc.read(path)).attributes:
            sizes = sgpc.inspect(checked(cloud, 0.01)).sizes
            parts = (f"{name} {8 * sizes[name] / len(cloud):.2f}" for name in ("points", *cloud.attributes))
            print(f"  {path.name:32}", ", ".join(parts))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with semantickitti/, kitti/, ros/ and sensors/")
    parser.add_argument("--split", default="test", help="the subfolder of the two KITTI folders")
    options = parser.parse_args()
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    kitti(options.data / "semantickitti" / options.split)
    kitti(options.data / "kitti" / options.split)
    messages(options.data / "ros")
    sensors(options.data / "sensors")


if __name__ == "__main__":
    main()
