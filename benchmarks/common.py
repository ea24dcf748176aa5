"""What the scripts share: the crop, the clock, and the peak memory of a command."""

import os
import subprocess
import sys
import time
import timeit

import numpy as np

import sgpc
from sgpc.io import find_clouds

CROP_METRES = 50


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


def seconds(function, *arguments, **options):
    """The best of seven calls."""
    return min(timeit.repeat(lambda: function(*arguments, **options), number=1, repeat=7))


def cpu_seconds(function, *arguments, **options):
    """The least CPU time of five calls."""
    return min(timeit.repeat(lambda: function(*arguments, **options), timer=time.process_time, number=1, repeat=5))


def run_command(arguments, folder):
    """Seconds and peak MB of `sgpc ARGUMENTS`. Linux only, where a child's peak starts at its parent's."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "sgpc", *arguments], cwd=folder, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"sgpc {' '.join(arguments)} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6
