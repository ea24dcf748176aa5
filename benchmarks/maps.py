"""Time and peak memory of the commands on a large simulated survey, and on a tenth of it.

    python benchmarks/maps.py --points 100_000_000

The LAS file is in the order of long flight lines, so no run of its rows is compact. It needs about 120 bytes of disk a
point, in the temporary folder. Linux only.
"""

import argparse
import math
import multiprocessing
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import run_command

PLOT = 130  # Metres: the side of one simulated survey.
LINES = 8  # Flight lines over each row of plots.
CORNER = np.array([500_000, 5_500_000])
CLASSES_ONLY = (
    "intensity,return_number,number_of_returns,scan_direction_flag,edge_of_flight_line,synthetic,key_point,withheld,"
    "scan_angle_rank,user_data,point_source_id,gps_time"
)


def write_map(path: Path, count: int) -> None:
    import laspy

    from sgpc.simulator import survey

    plots = [survey(seed) for seed in range(3)]
    plots = [plot[np.lexsort((plot.points[:, 1], np.floor(plot.points[:, 0] * 3)))] for plot in plots]
    bands = [np.clip((plot.points[:, 1] / PLOT + 0.5) * LINES, 0, LINES - 1).astype(int) for plot in plots]
    pieces = [[plot[band == line] for line in range(LINES)] for plot, band in zip(plots, bands, strict=True)]
    columns = max(round(math.sqrt(count / np.mean(list(map(len, plots))))), 1)
    header = laspy.LasHeader(point_format=1)
    header.scales, header.offsets = np.full(3, 0.01), np.array([*CORNER, 0.0])
    rng, done = np.random.default_rng(0), 0
    with laspy.open(path, "w", header=header) as file:
        for index in range(sys.maxsize):
            line, column = divmod(index, columns)
            piece = pieces[(line // LINES + column) % len(plots)][line % LINES][: count - done]
            points = piece.points + rng.normal(0, 0.01, piece.points.shape)
            points[:, :2] += CORNER + PLOT * np.array([column + 0.5, line // LINES + 0.5])
            record = laspy.ScaleAwarePointRecord.zeros(len(piece), header=header)
            record.x, record.y, record.z = points.T
            record.classification, record.gps_time = piece.labels, (done + np.arange(len(piece))) * 2e-6
            record.intensity = (piece.attributes["intensity"] * 255).astype(np.uint16)
            for name in ("return_number", "number_of_returns"):
                record[name] = piece.attributes[name]
            file.write_points(record)
            if (done := done + len(piece)) == count:
                return


def one_percent_box(path: Path) -> str:
    bounds = np.fromfile(path, "<f8", 4, offset=179).reshape(2, 2)  # x and y: greatest, least.
    low, side = bounds[:, 1] + 0.43 * (bounds[:, 0] - bounds[:, 1]), 0.1 * (bounds[:, 0] - bounds[:, 1])
    return ",".join(map(str, [*low, -1e6, *(low + side), 1e6]))


def steps(folder: Path, count: int, options: argparse.Namespace) -> Iterator[tuple[str, tuple[float, float]]]:
    # In a process of its own, since a child's peak memory starts at its parent's.
    (writer := multiprocessing.Process(target=write_map, args=(folder / "map.las", count))).start()
    writer.join()
    flags = {"ordered": "--fast" * options.fast, "octree": f"--method octree --tolerance 0.05 --drop {CLASSES_ONLY}"}
    for method in options.methods:
        commands = {"encode": f"encode map.las map.sgpc -f {flags[method]}", "decode": "decode map.sgpc back.las -f"}
        commands |= {"1% box": f"decode map.sgpc box.las -f --box {one_percent_box(folder / 'map.las')}"}
        commands |= {"verify": "verify map.sgpc map.las"} if options.verify else {}
        for name, command in commands.items():
            yield f"{method} {name}", run_command(command.split(), folder)
            (folder / "back.las").unlink(missing_ok=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, default=5_000_000)
    parser.add_argument("--methods", nargs="+", choices=["ordered", "octree"], default=["ordered", "octree"])
    parser.add_argument("--fast", action="store_true", help="ordered with its small networks")
    parser.add_argument("--verify", action="store_true", help="also time sgpc verify")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        tenth, whole = (dict(steps(Path(folder), count, options)) for count in (options.points // 10, options.points))
    print(f"| {options.points:,} points | Seconds | Peak MB | A tenth: seconds | Peak MB | Against linear |")
    print("|---|---|---|---|---|---|")
    for name, (seconds, peak) in whole.items():
        growth = "" if "box" in name else f"{seconds / (10 * tenth[name][0]):.2f}"
        print(f"| {name} | {seconds:.2f} | {peak:.0f} | {tenth[name][0]:.2f} | {tenth[name][1]:.0f} | {growth} |")
    for method in options.methods:
        share = whole[f"{method} 1% box"][0] / whole[f"{method} decode"][0]
        print(f"{method}: the box takes {share:.1%} of the time of a full decode, start-up included")


if __name__ == "__main__":
    main()
