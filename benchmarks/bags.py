"""Serialised PointCloud2 messages to compressed ones and back: bytes against zstd, and CPU time on one core.

    python benchmarks/bags.py DATA/drivers/test DATA/kitti/test

Each scan of the first folder becomes a message with all its fields, and is coded at 1 mm. The peer is zstd at level 1
on the same message. The largest scan with rings is then timed at the default tolerance, the least of five runs, and
its times are scaled to 128 x 2048 points. The yardstick is a Draco round trip of the second folder's first scan, at
13 bits and level 7.
"""

import argparse
from functools import partial
from pathlib import Path
from statistics import geometric_mean, mean

import zstandard
from common import check, clouds_in, cpu_seconds

import sgpc
from sgpc.bench.peers import draco_round_trip
from sgpc.ros.compressed import compress_message, decompress_message, parse_raw
from sgpc.ros.messages import serialise

TOLERANCE = 0.001  # Metres.
LIVE_POINTS = 128 * 2048

decompress = partial(decompress_message, ros_version=2, decode=partial(sgpc.decode, threads=1))


def compress(message, **options):
    return compress_message(message, 2, partial(sgpc.encode, threads=1, **options))


def milliseconds(work):
    return 1000 * cpu_seconds(work)


def sizes(messages):
    print("| Scan | Message, kB | zstd, kB | sgpc, kB | zstd over sgpc |\n|---|---|---|---|---|")
    ratios = []
    for name, message in messages.items():
        compressed, peer = compress(message, tolerance=TOLERANCE), zstandard.compress(message, 1)
        check(parse_raw(message, 2).cloud, parse_raw(decompress(compressed), 2).cloud, TOLERANCE)
        ratios.append(len(peer) / len(compressed))
        kilobytes = " | ".join(f"{len(data) / 1000:,.0f}" for data in (message, peer, compressed))
        print(f"| {name} | {kilobytes} | {ratios[-1]:.2f} |")
    print(f"\nMean {mean(ratios):.2f}, geometric mean {geometric_mean(ratios):.2f}\n")


def times(message, street):
    draco = 1000 * draco_round_trip(street.points, 5)
    cloud = parse_raw(message, 2).cloud
    print(f"A Draco round trip takes {draco:.1f} ms. The scan has {len(cloud):,} points.\n")
    print("| | ms | Of that in the codec | ms at 128 x 2048 | Hz | Draco round trips |\n|---|---|---|---|---|---|")
    for name, method in (("fast", sgpc.Ordered(fast=True)), ("default", sgpc.Ordered())):
        compressed, file = compress(message, method=method), sgpc.encode(cloud, method=method)
        for way, whole, codec in (
            ("compress", partial(compress, message, method=method), partial(sgpc.encode, cloud, method=method)),
            ("decompress", partial(decompress, compressed), partial(sgpc.decode, file)),
        ):
            own, inner = milliseconds(whole), milliseconds(partial(codec, threads=1))
            scaled = own * LIVE_POINTS / len(cloud)
            figures = f"{scaled:.0f} | {1000 / scaled:.1f} | {scaled / draco:.2f}"
            print(f"| {name}, {way} | {own:.1f} | {inner:.1f} | {figures} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("drivers", type=Path)
    parser.add_argument("kitti", type=Path)
    options = parser.parse_args()
    scans = {path.stem: sgpc.read(path) for path in clouds_in(options.drivers)}
    messages = {name: serialise(scan, 2) for name, scan in scans.items()}
    sizes(messages)
    lidars = [name for name, scan in scans.items() if "ring" in scan.attributes]
    times(messages[max(lidars, key=lambda name: len(scans[name]))], sgpc.read(clouds_in(options.kitti)[0]))


if __name__ == "__main__":
    main()
