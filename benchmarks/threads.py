"""What more threads gain: for Python threads that each have scans of their own, and for the commands on one map.

Run it on an idle machine.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from common import clouds_in, run_command, seconds
from maps import write_map

import sgpc
from sgpc.parallel import thread_count

SCANS_A_THREAD = 40
COMMAND_RUNS = 3
THREADS = sorted({1, 2, thread_count(None)})


def rate(work, items, threads):
    def run():
        with ThreadPoolExecutor(threads) as pool:
            for _ in pool.map(work, (items[i % len(items)] for i in range(SCANS_A_THREAD * threads))):
                pass

    return SCANS_A_THREAD * threads / seconds(run)


def print_scans(scans):
    encode, decode = partial(sgpc.encode, tolerance=0.005, threads=1), partial(sgpc.decode, threads=1)
    for name, work, items in (("encode", encode, scans), ("decode", decode, list(map(encode, scans)))):
        rates = {threads: rate(work, items, threads) for threads in THREADS}
        for threads, own in rates.items():
            print(f"{name}, {threads} threads: {own:.0f} scans a second, {own / rates[1]:.2f} times one thread's")


def command_seconds(command, output, threads, folder):
    """The output is removed first, since replacing a large file keeps the file system busy."""
    times = []
    for _ in range(COMMAND_RUNS):
        Path(folder, output).unlink(missing_ok=True)
        times.append(run_command([*command.split(), output, "--threads", str(threads)], folder)[0])
    return min(times)


def print_map(points):
    with tempfile.TemporaryDirectory() as folder:
        write_map(Path(folder, "map.las"), points)
        for command, output in (("encode map.las", "map.sgpc"), ("decode map.sgpc", "back.las")):
            times = {threads: command_seconds(command, output, threads, folder) for threads in THREADS}
            for threads, own in times.items():
                print(f"sgpc {command}, {threads} threads: {own:.2f} s, {times[1] / own:.2f} times one thread's speed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--points", type=int, default=50_000_000, help="of the map, which is simulated")
    options = parser.parse_args()
    print_scans([sgpc.read(path) for path in clouds_in(options.folder)[:SCANS_A_THREAD]])
    print_map(options.points)


if __name__ == "__main__":
    main()
