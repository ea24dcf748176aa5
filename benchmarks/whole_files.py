"""Whole clouds with all their fields, on one core: bytes and CPU time beside Draco for scans, and LAZ for surveys.

    python benchmarks/whole_files.py DATA

Scans are coded within 5 mm and surveys exactly. Every file of sgpc is decoded and checked. Draco gets only the valid
rows, may merge those that share a cell, and need not keep their order. Means are geometric.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from common import check, clouds_in, cpu_seconds_in_turns, with_colour_channels

import sgpc
from sgpc.bench.peers import draco, laz

SCAN_TOLERANCE = 0.005  # Metres.
SETS = {
    "streets": ["semantickitti/test", "kitti/test", "nuscenes/test"],
    "drivers": ["drivers/test"],
    "surveys": ["aerial/test"],
}
METHODS = {"default": sgpc.Ordered(), "fast": sgpc.Ordered(fast=True)}


def own_codec(cloud, tolerance, method):
    """The file's bytes, and the calls that encode and decode it."""
    options = {"method": method, "tolerance": tolerance, "threads": 1}
    data = sgpc.encode(cloud, **options)
    check(cloud, sgpc.decode(data), tolerance)
    return len(data), partial(sgpc.encode, cloud, **options), partial(sgpc.decode, data, threads=1)


def peer_codec(cloud, tolerance):
    """The same. Draco gets packed colours whole or by channel, whichever is smaller."""
    if tolerance:
        valid = cloud[cloud.valid]
        coders = [draco(form, 1, tolerance) for form in (valid, with_colour_channels(valid))]
    else:
        coders = [laz(cloud, 1, 0)]
    coder = min(coders, key=lambda coder: len(coder.encode()))
    data = coder.encode()
    return len(data), coder.encode, partial(coder.decode, data)


def measure(path, tolerance):
    """Prints a file's row. Returns bytes, and seconds to encode and to decode: the peer's, and then each method's."""
    cloud = sgpc.read(path)
    codecs = [peer_codec(cloud, tolerance), *(own_codec(cloud, tolerance, method) for method in METHODS.values())]
    sizes, encoders, decoders = zip(*codecs, strict=True)
    figures = np.column_stack([sizes, cpu_seconds_in_turns(encoders), cpu_seconds_in_turns(decoders)])
    cells = (f"{size / 1e3:,.0f} | {1e3 * encode:.1f} + {1e3 * decode:.1f} |" for size, encode, decode in figures)
    print(f"| {path.name} | {len(cloud):,} |", *cells, flush=True)
    return figures


def summarise(name, own, peer):
    """Each has a row of figures for each file."""
    gains = peer[:, 0] / own[:, 0]
    both = own[:, 1:].sum(axis=1) / peer[:, 1:].sum(axis=1)
    gain, encode, decode, time = np.exp(np.log([gains, *(own[:, 1:] / peer[:, 1:]).T, both]).mean(axis=1))
    print(
        f"{name}: the peer's bytes over ours {gain:.2f}, from {gains.min():.2f} to {gains.max():.2f}; our time over the"
        f" peer's: encode {encode:.2f}, decode {decode:.2f}, both {time:.2f}, at worst {both.max():.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", nargs="+", default=list(SETS), choices=list(SETS))
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    for name in arguments.sets:
        peer, tolerance = ("LAZ", 0) if name == "surveys" else ("Draco", SCAN_TOLERANCE)
        print("\n| File | Rows |", *(f"{codec}: kB | Encode + decode, ms |" for codec in (peer, *METHODS)))
        paths = [path for folder in SETS[name] for path in clouds_in(arguments.data / folder)]
        figures = np.array([measure(path, tolerance) for path in paths])
        for column, method in enumerate(METHODS, 1):
            summarise(f"{name}, {method}", figures[:, column], figures[:, 0])


if __name__ == "__main__":
    main()
