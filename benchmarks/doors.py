"""Start-up, and each feature from Python and from the command line, on small and large inputs.

    python benchmarks/doors.py [SCAN] [--large] [--torch]

SCAN is a labelled scan; the default is a simulated one. --large adds 10 million points, which takes minutes.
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

import numpy as np

import sgpc
from sgpc.cloud import concatenate

SLOW_SECONDS = 5
CALL_SECONDS = 0.1  # Spent on repeating a quick call.

Feature = tuple[str, Callable[[], object] | None, str | None]  # Its name, the call and the command.


def best_ms(work: Callable[[], object], runs: int, seconds: float = 0) -> float:
    """The least of so many runs, unless the first is slow, and of more if they fit in `seconds`."""
    times: list[float] = []
    while not times or sum(times) < seconds or (len(times) < runs and times[0] < SLOW_SECONDS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1e3 * min(times)


def python(*arguments: str) -> Callable[[], object]:
    return partial(subprocess.run, [sys.executable, *arguments], check=True, capture_output=True)


def features(cloud: sgpc.PointCloud, with_torch: bool) -> Iterator[Feature]:
    """A command reads and writes files, where its call has the cloud or the bytes in memory."""
    is_scan = len(cloud) < 10**6
    sgpc.write("in.bin", cloud)
    yield "read .bin", partial(sgpc.read, "in.bin"), None
    for name in ("out.ply", "out.pcd", "out.laz", "out.csv"):
        yield f"write {name[3:]}", partial(sgpc.write, name, cloud), f"convert in.bin {name} -f"
        yield f"read {name[3:]}", partial(sgpc.read, name), f"convert {name} back.ply -f"
    for name, method, flags in (
        ("latent", "latent", "--method latent"),
        ("ordered", "ordered", ""),
        ("ordered, fast", sgpc.Ordered(fast=True), "--fast"),
        ("octree", "octree", "--method octree"),
    ):
        if name != "latent" or with_torch:
            yield f"encode, {name}", partial(sgpc.encode, cloud, method=method), f"encode in.bin a.sgpc -f {flags}"
            data = Path("a.sgpc").read_bytes()
            yield f"decode, {name}", partial(sgpc.decode, data), "decode a.sgpc out.ply -f"
            yield f"verify, {name}", None, "verify a.sgpc in.bin"
    yield "decode the cars, octree", partial(sgpc.decode, data, classes="car"), "decode a.sgpc out.ply -f --classes car"
    yield "inspect with the graph", lambda: sgpc.inspect(data).graph.nodes, "info a.sgpc"
    yield "split", partial(sgpc.split, data, len(data) // 3), None
    decoded = sgpc.decode(data)
    yield "compare", lambda: sgpc.compare(cloud, decoded).chamfer, None
    yield "view", None, "view a.sgpc a.png -f"
    yield "build_graph", partial(sgpc.build_graph, cloud), None
    bare, size = cloud.without(*cloud.attributes), len(cloud) // 5 + 400
    command = f"encode in.bin a.sgpc -f --method octree --drop intensity,instance --max-bytes {size}"
    yield "max_bytes, octree", partial(sgpc.encode, bare, method="octree", max_bytes=size), command
    send = partial(sgpc.packets, bare, method="octree", tolerance=0.15) if is_scan else None
    yield "packets", send, None
    yield "assemble", send and partial(sgpc.assemble, send()), None
    if with_torch:
        yield "segment", partial(sgpc.segment, cloud, "street"), "segment in.bin out.ply -f --model street --relabel"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scan", nargs="?", type=Path)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--torch", action="store_true", help="also latent and segment")
    parser.add_argument("--runs", type=int, default=3, help="of each; the least time counts")
    options = parser.parse_args()
    warnings.simplefilter("ignore", sgpc.NotStoredWarning)
    scan = sgpc.read(options.scan) if options.scan else sgpc.simulate(7)
    clouds = {"1,000 points": scan[len(scan) // 2 :][:1000], f"a scan of {len(scan):,}": scan}
    if options.large:
        places = (np.float32([3 * step, 0, 0]) for step in range(10**7 // len(scan) + 1))
        clouds["10 million"] = concatenate([replace(scan, points=scan.points + at) for at in places])[: 10**7]

    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # As after an install, when every module is already compiled.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = str(Path(folder, "cache"))
        sgpc.write("in.bin", scan)
        starts = {name: python("-c", name) for name in ("import numpy", "import sgpc")}
        starts["sgpc --version"] = python("-m", "sgpc", "--version")
        starts["sgpc encode of the scan"] = python("-m", "sgpc", "encode", "in.bin", "-f")
        rounds = np.min([[best_ms(start, 2) for start in starts.values()] for _ in range(options.runs)], axis=0)
        print("| Start-up | ms | Times import numpy |\n|---|---|---|")
        for name, ms in zip(starts, rounds, strict=True):
            print(f"| {name} | {ms:.0f} | {ms / rounds[0]:.1f} |")

        table: dict[str, list[str]] = {}
        for cloud in clouds.values():
            for name, call, command in features(cloud, options.torch):
                times = (
                    call and best_ms(call, options.runs, CALL_SECONDS),
                    command and best_ms(python("-m", "sgpc", *command.split()), options.runs),
                )
                table.setdefault(name, []).extend(f"{ms:,.{int(ms < 100)}f}" if ms else "" for ms in times)
        os.chdir(Path(folder).parent)
    print("\n| ms |", *(f"{name}: Python | command |" for name in clouds))
    print("|---" * (1 + 2 * len(clouds)) + "|")
    for name, cells in table.items():
        print(f"| {name} |", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
