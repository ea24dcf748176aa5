"""Milliseconds of each feature from Python, as a command and from C, on clouds of three sizes.

    python benchmarks/interfaces.py [SCAN] [--library BUILD] [--torch]

SCAN is a labelled scan; the default is a simulated one. The small cloud is a run of its rows, and the large one is
copies of it in a line. BUILD is the folder in which libsgpc was built, as in docs/c.md.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sgpc
from sgpc.cloud import concatenate
from sgpc.parallel import thread_count

TOLERANCES = {"ordered": 0.01, "octree": 0.05}  # Metres.
SMALL_POINTS = 1000
COPIES_APART = 30  # Metres between the copies of the scan in the large cloud.
RUNS = 3  # Of each feature, or two if it is slow: the first may import PyTorch. The least time counts.
SLOW_SECONDS = 2
CALL_SECONDS = 0.1  # Spent on repeating a quick call.


class Feature(NamedTuple):
    """A command reads and writes files, where the call has the cloud or the bytes in memory."""

    name: str
    call: Callable[[], object] | None
    command: str | None


def best_ms(work: Callable[[], object], runs: int, seconds: float = 0) -> float:
    """The least of so many runs, or of two slow ones, and of more if they fit in `seconds`."""
    times: list[float] = []
    while len(times) < min(runs, 2) or sum(times) < seconds or (len(times) < runs and min(times) < SLOW_SECONDS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def python(*arguments: str) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def file_features(cloud: sgpc.PointCloud) -> Iterator[Feature]:
    for suffix in (".ply", ".pcd", ".laz", ".csv"):
        name = "out" + suffix
        yield Feature(f"write {suffix}", partial(sgpc.write, name, cloud), f"convert in.bin {name} -f")
        yield Feature(f"read {suffix}", partial(sgpc.read, name), f"convert {name} back.ply -f")


def codec_features(cloud: sgpc.PointCloud, name: str, method: object, flags: str) -> Iterator[Feature]:
    """Leaves the encoded cloud in a.sgpc."""
    tolerance = TOLERANCES.get(name.split(",")[0])
    flags += f" --tolerance {tolerance}" if tolerance else ""
    encode = partial(sgpc.encode, cloud, method=method, tolerance=tolerance)
    yield Feature(f"encode, {name}", encode, f"encode in.bin a.sgpc -f {flags}")
    yield Feature(f"decode, {name}", partial(sgpc.decode, Path("a.sgpc").read_bytes()), "decode a.sgpc out.ply -f")
    if name in TOLERANCES:
        yield Feature(f"verify, {name}", None, "verify a.sgpc in.bin")


def features(cloud: sgpc.PointCloud, with_torch: bool) -> Iterator[Feature]:
    sgpc.write("in.bin", cloud)
    yield from codec_features(cloud, "ordered", "ordered", "")
    yield from codec_features(cloud, "ordered, fast", sgpc.Ordered(fast=True), "--fast")
    yield from codec_features(cloud, "octree", "octree", "--method octree")

    data = sgpc.encode(cloud, method="octree", tolerance=TOLERANCES["octree"])
    yield Feature(
        "decode the cars", partial(sgpc.decode, data, classes="car"), "decode a.sgpc out.ply -f --classes car"
    )
    yield Feature("inspect with the graph", lambda: sgpc.inspect(data).graph.nodes, "info a.sgpc")
    yield Feature("view", None, "view a.sgpc a.png -f")
    yield Feature("split", partial(sgpc.split, data, len(data) // 2), None)
    decoded = sgpc.decode(data)
    yield Feature("compare", lambda: sgpc.compare(cloud, decoded).chamfer, None)
    yield Feature("build_graph", partial(sgpc.build_graph, cloud), None)

    bare, size = cloud.without(*cloud.attributes), len(cloud) // 5 + 400
    command = f"encode in.bin a.sgpc -f --method octree --drop {','.join(cloud.attributes)} --max-bytes {size}"
    yield Feature("max_bytes", partial(sgpc.encode, bare, method="octree", max_bytes=size), command)
    if len(cloud) < 10**6:  # Only scans are sent.
        send = partial(sgpc.packets, bare, method="octree", tolerance=0.15)
        yield Feature("packets", send, None)
        yield Feature("assemble", partial(sgpc.assemble, send()), None)
    if with_torch:
        yield from codec_features(cloud, "latent", "latent", "--method latent")
        command = "segment in.bin out.ply -f --model street --relabel"
        yield Feature("segment", partial(sgpc.segment, cloud, "street"), command)
    yield from file_features(cloud)


def times_from_c(cloud: sgpc.PointCloud, build: Path) -> dict[str, float]:
    """By the feature's name."""
    Path("exact.sgpc").write_bytes(sgpc.encode(cloud, tolerance=0))
    arguments = ["exact.sgpc", *map(str, (*TOLERANCES.values(), thread_count(None)))]
    lines = subprocess.check_output([build / "tests/native/interfaces", *arguments], text=True).splitlines()
    return {name: float(ms) for name, ms in (line.split("\t") for line in lines)}


def print_start_up(runs: int) -> None:
    starts = {name: python("-c", name) for name in ("import numpy", "import sgpc")}
    starts["sgpc --version"] = python("-m", "sgpc", "--version")
    print("Start-up:", ", ".join(f"{name} {best_ms(start, 2 * runs):.0f} ms" for name, start in starts.items()))


def print_table(clouds: list[sgpc.PointCloud], options: argparse.Namespace) -> None:
    table: dict[str, list[float | None]] = {}
    for number, cloud in enumerate(clouds):
        from_c = times_from_c(cloud, options.library) if options.library else {}
        for name, call, command in features(cloud, options.torch):
            row = table.setdefault(name, [None] * 3 * len(clouds))
            row[3 * number] = call and best_ms(call, options.runs, CALL_SECONDS)
            row[3 * number + 1] = command and best_ms(python("-m", "sgpc", *command.split()), options.runs)
            row[3 * number + 2] = from_c.get(name)
    print("\n| ms |", *(f"{len(cloud):,} points: Python | command | C |" for cloud in clouds))
    print("|---" * (1 + 3 * len(clouds)) + "|")
    for name, row in table.items():
        print(f"| {name} |", *(f"{ms:,.{int(ms < 10)}f} |" if ms else "|" for ms in row))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scan", nargs="?", type=Path)
    parser.add_argument("--library", type=lambda name: Path(name).absolute(), help="adds the C columns")
    parser.add_argument("--torch", action="store_true", help="also latent and segment")
    parser.add_argument("--large", type=int, default=10**7, help="points of the large cloud; 0 leaves it out")
    parser.add_argument("--runs", type=int, default=RUNS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    scan = sgpc.read(options.scan) if options.scan else sgpc.simulate(7)
    clouds = [scan[len(scan) // 2 :][:SMALL_POINTS], scan]
    if options.large:
        shifts = (np.float32([COPIES_APART * copy, 0, 0]) for copy in range(options.large // len(scan) + 1))
        clouds.append(concatenate([replace(scan, points=scan.points + shift) for shift in shifts])[: options.large])

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # As after an install, when every module is already compiled.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "cache"))
        print_start_up(options.runs)
        print_table(clouds, options)
        os.chdir(Path(folder).parent)


if __name__ == "__main__":
    main()
