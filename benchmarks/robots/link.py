"""Whether a run keeps up with 10 Hz, what packets cost, and how well the paper's rule finds what moves."""

import io
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sessions import Dataset

import sgpc
from sgpc.bench.peers import draco_round_trip

RUN = "00", 25
PASSES = 3  # Each frame's time is its least, so that the slowest frame is not the machine's slowest moment.
PRUNED_SCANS = 200


def report(dataset: Dataset, max_bytes: int) -> None:
    session = dataset.session(*RUN)
    run = [session.scan(number) for number in range(len(session.poses))]
    _speed(run, max_bytes)
    _packet_cost(run, max_bytes)
    names = sorted(dataset.paths)
    _pruning(dataset, names[:: max(len(names) // PRUNED_SCANS, 1)])


def _timed(work: Callable[[], Any], times: list[float]) -> Any:
    start = time.perf_counter()
    result = work()
    times.append(time.perf_counter() - start)
    return result


def _speed(run: list[sgpc.PointCloud], max_bytes: int) -> None:
    names = ("Draco", "recording: append", "recording: read", "Sender", "Receiver")
    times: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(PASSES):
        file, sender, receiver = io.BytesIO(), sgpc.Sender(max_bytes=max_bytes), sgpc.Receiver()
        with sgpc.open(file, "w", method="octree", max_bytes=max_bytes) as recorder:
            for scan in run:
                times["Draco"].append(draco_round_trip(scan.points, 1))
                _timed(partial(recorder.append, scan), times["recording: append"])
                packets = _timed(partial(sender.packets, scan), times["Sender"])
                _timed(partial(list, map(receiver.add, packets)), times["Receiver"])
        with sgpc.open(file) as recording:
            for number in range(len(run)):
                _timed(partial(recording.read, number), times["recording: read"])
    best = {name: np.reshape(own, (PASSES, -1)).min(0) for name, own in times.items()}
    best["recording: both"] = best["recording: append"] + best["recording: read"]
    unit = np.median(best.pop("Draco"))
    print(f"a Draco round trip takes {unit * 1e3:.0f} ms; in those, a frame takes:")
    print("| | Median | First frame | Slowest after it |\n|---|---|---|---|")
    for name, own in sorted(best.items()):
        cells = (f"{seconds / unit:.2f} ({seconds * 1e3:.0f} ms)" for seconds in (np.median(own), own[0], max(own[1:])))
        print(f"| {name} | {' | '.join(cells)} |")


def _packet_cost(run: list[sgpc.PointCloud], max_bytes: int) -> None:
    for name, method, scans, pose in (
        ("octree", "octree", run, None),
        ("octree, with a pose and a stamp", "octree", run[::5], np.eye(4)),
        ("ordered", "ordered", run[::12], None),
    ):
        sender, extra, counts = sgpc.Sender(method=method, max_bytes=max_bytes), [], []
        for scan in scans:
            scan = sgpc.PointCloud(scan.points, scan.labels, scan.schema, pose=pose)
            scan.stamp = None if pose is None else 1_700_000_000 * 10**9
            packets = sender.packets(scan)
            whole = sgpc.encode(scan, method=method, tolerance=sgpc.inspect(packets[0]).tolerance)
            extra.append(sum(map(len, packets)) / len(whole) - 1)
            counts.append(len(packets))
        print(f"{name}: {np.mean(counts):.0f} packets, {np.mean(extra):.1%} over one file, at worst {max(extra):.1%}")


def _pruning(dataset: Dataset, names: list[str]) -> None:
    caught = right = moving = 0
    for name in names:
        scan = dataset.scan(name)
        kept = sgpc.prune(scan, nodes="agents-on-road")
        before, after = (len(cloud) - len(sgpc.prune(cloud, classes="moving")) for cloud in (scan, kept))
        caught, right, moving = caught + len(scan) - len(kept), right + before - after, moving + before
    print(
        f"agents on road, over {len(names)} scans: {right / caught:.1%} of the {caught:,} points that it drops are "
        f"moving, and it drops {right / moving:.1%} of the {moving:,} that are"
    )
