"""Airborne surveys, exact, against LAZ: the whole file with its graph, and the time each way from memory to memory."""

import argparse
import io
import time
import warnings
from pathlib import Path

import laspy
import numpy as np
from common import clouds_in

import sgpc

FEWEST_POINTS = 100_000
METHODS = {"default": sgpc.Ordered(), "fast": sgpc.Ordered(fast=True)}


def timed(work, repeats, clock):
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return result, min(seconds)


def measured(encode, decode, repeats, clock):
    """Bytes, and seconds each way; then what was decoded."""
    data, encoding = timed(encode, repeats, clock)
    decoded, decoding = timed(lambda: decode(data), repeats, clock)
    return np.array([len(data), encoding, decoding]), decoded


def with_laz(path, threads, repeats, clock):
    """Written anew, since a published file may be COPC or have another chunk size."""
    backend = laspy.LazBackend.Lazrs if threads == 1 else laspy.LazBackend.LazrsParallel
    records = laspy.read(path)
    records.vlrs[:] = [vlr for vlr in records.vlrs if vlr.user_id != "copc"]
    if records.evlrs:
        records.evlrs[:] = [vlr for vlr in records.evlrs if vlr.user_id != "copc"]

    def encode():
        records.write(file := io.BytesIO(), do_compress=True, laz_backend=backend)
        return file.getvalue()

    return measured(encode, lambda data: laspy.read(data, laz_backend=backend), repeats, clock)[0]


def with_sgpc(cloud, method, graph, threads, repeats, clock):
    figures, decoded = measured(
        lambda: sgpc.encode(cloud, method=method, graph=graph, threads=threads),
        lambda data: sgpc.decode(data, threads=threads),
        repeats,
        clock,
    )
    for before, after in zip(*([c.points, c.labels, *c.attributes.values()] for c in (cloud, decoded)), strict=True):
        assert np.asarray(before).tobytes() == np.asarray(after).tobytes()
    return figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help=f"LAS or LAZ tiles; those under {FEWEST_POINTS:,} points are skipped")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-graph", action="store_true")
    options = parser.parse_args()
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    # One thread's own time does not depend on what else the machine is doing.
    timing = options.threads, options.repeats, time.process_time if options.threads == 1 else time.perf_counter

    def row(start, ratios):
        print(start, *(f"{size:14.3f} {encode:6.2f} {decode:6.2f}" for size, encode, decode in ratios))

    print(f"{'':24}    points  LAZ bits  ns in  ns out", *(f"{name:>9} size encode decode" for name in METHODS))
    table = []
    for path in clouds_in(options.folder):
        cloud = sgpc.read(path)
        if len(cloud) >= FEWEST_POINTS:
            laz = with_laz(path, *timing)
            table.append([with_sgpc(cloud, method, not options.no_graph, *timing) / laz for method in METHODS.values()])
            bits, encode, decode = laz * [8, 1e9, 1e9] / len(cloud)
            row(f"{path.name[:24]:24} {len(cloud):9,} {bits:9.1f} {encode:6.0f} {decode:7.0f}", table[-1])
    if not table:
        parser.error(f"no tile has {FEWEST_POINTS:,} points")
    row(f"{'mean, over LAZ':59}", np.mean(table, axis=0))
    row(f"{'worst':59}", np.max(table, axis=0))


if __name__ == "__main__":
    main()
