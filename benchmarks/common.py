"""What the scripts share: the crop, the check, the clock, and the peak memory of a command."""

import os
import subprocess
import sys
import time
import timeit
from dataclasses import replace

import numpy as np

import sgpc
from sgpc.io import find_clouds

CROP_METRES = 50
TURNS = 4  # Each is two calls, so that the second finds the caches warm.
PACKED_CHANNELS = ("blue", "green", "red", "alpha")  # The bytes of an `rgb` or `rgba`.


def is_near(scan):
    return np.linalg.norm(scan.points, axis=1) <= CROP_METRES


def clouds_in(folder):
    """The paths of a folder's clouds, of which there must be some."""
    paths = find_clouds(folder) if folder.is_dir() else []
    return paths or sys.exit(f"no clouds in {folder}; docs/benchmarks.md gives the layout")


def cropped_scans(folder):
    """By file name."""
    scans = ((path.name, sgpc.read(path)) for path in clouds_in(folder))
    return {name: scan[is_near(scan)] for name, scan in scans}


def with_colour_channels(cloud):
    """The cloud with a field for each channel in the place of a packed colour, which Draco may code better."""
    attributes = dict(cloud.attributes)
    for name in {"rgb", "rgba"} & set(attributes):
        channels = np.ascontiguousarray(attributes.pop(name)).view(np.uint8).reshape(-1, 4).T
        attributes.update(zip(PACKED_CHANNELS, channels, strict=True))
    return replace(cloud, attributes=attributes)


def check(cloud, decoded, tolerance):
    """The promise of `ordered`: each row within the tolerance, and its labels and attributes exact."""
    assert np.array_equal(cloud.valid, decoded.valid) and np.array_equal(cloud.labels, decoded.labels)
    errors = np.float64(cloud.points[cloud.valid]) - decoded.points[cloud.valid]
    assert np.linalg.norm(errors, axis=1).max() <= tolerance
    assert all(decoded.attributes[name].tobytes() == values.tobytes() for name, values in cloud.attributes.items())


def seconds(function, *arguments, **options):
    """The best of seven calls."""
    return min(timeit.repeat(lambda: function(*arguments, **options), number=1, repeat=7))


def cpu_seconds(function, *arguments, **options):
    """The least CPU time of five calls."""
    return min(timeit.repeat(lambda: function(*arguments, **options), timer=time.process_time, number=1, repeat=5))


def cpu_seconds_in_turns(calls):
    """The least CPU time of each call. They take turns, so that a slow spell of the machine falls on all alike."""
    turns = [[timeit.repeat(call, timer=time.process_time, number=1, repeat=2) for call in calls] for _ in range(TURNS)]
    return np.min(turns, axis=(0, 2))


def run_command(arguments, folder):
    """Seconds and peak MB of `sgpc ARGUMENTS`. Linux only, where a child's peak starts at its parent's."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "sgpc", *arguments], cwd=folder, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sgpc {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
