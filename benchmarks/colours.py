"""`Octree(merge=False)` against Draco on coloured clouds in no order, at the same bound and with exact colours."""

import argparse
import warnings
from pathlib import Path

import numpy as np
from common import clouds_in, with_colour_channels

import sgpc
from sgpc.bench.peers import draco

CHANNELS = ("red", "green", "blue")
DRACO_BITS = (11, 14)  # Along the longest side. The bound is half the diagonal of such a cell.


def shuffled(cloud):
    """Its valid points and their colours alone, in 8 bits a channel."""
    colours = {name: values for name, values in cloud.attributes.items() if name in ("rgb", "rgba", *CHANNELS)}
    if any(colours[name].max() > 255 for name in CHANNELS if name in colours):
        colours = {name: (colours[name] >> 8).astype(np.uint8) for name in CHANNELS}
    rows = np.random.default_rng(0).permutation(np.flatnonzero(cloud.valid))
    return sgpc.PointCloud(cloud.points, attributes=colours)[rows]


def checked_size(cloud, tolerance):
    data = sgpc.encode(cloud, method=sgpc.Octree(merge=False), tolerance=tolerance)
    decoded = sgpc.decode(data)
    assert len(decoded) == len(cloud) and sgpc.compare(cloud, decoded).max_error <= tolerance
    for name, values in with_colour_channels(cloud).attributes.items():
        assert np.array_equal(np.sort(with_colour_channels(decoded).attributes[name]), np.sort(values))
    return len(data)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", help="files or folders")
    given = parser.parse_args().paths
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    rows = []
    for path in (file for place in given for file in (clouds_in(place) if place.is_dir() else [place])):
        if not (cloud := shuffled(sgpc.read(path))).attributes:
            print(f"{path.name}: no colours")
            continue
        bounds = [np.ptp(cloud.points, axis=0).max() / 2**bits * 3**0.5 / 2 for bits in DRACO_BITS]
        peer = with_colour_channels(cloud)
        rows.append([len(draco(peer, 1, bound).encode()) / checked_size(cloud, bound) for bound in map(float, bounds)])
        print(f"{path.name}:", *(f"{ratio:.2f}" for ratio in rows[-1]))
    for bits, ratios in zip(DRACO_BITS, np.transpose(rows), strict=False):
        print(f"at {bits} bits, Draco needs {np.exp(np.log(ratios).mean()):.2f} times the bytes")


if __name__ == "__main__":
    main()
