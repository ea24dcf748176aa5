"""Memory over a long recording, and the time to open it and to find a frame. Linux only.

python benchmarks/recordings.py [--frames 10000]
"""

import argparse
import tempfile
import time
from pathlib import Path

import sgpc

PERIOD = 10**8  # Nanoseconds.


def resident_mb() -> float:
    return int(Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=10_000)
    frames = parser.parse_args().frames
    scan = sgpc.simulate(0, sensor="vlp16")
    with tempfile.TemporaryDirectory() as folder:
        path, writing = Path(folder, "run.sgpc"), []
        with sgpc.open(path, "w", method=sgpc.Ordered(fast=True), tolerance=0.02) as recorder:
            for index in range(frames):
                recorder.append(scan[index % 97 :: 97], stamp=index * PERIOD)
                writing += [resident_mb()] * (index + 1 in (frames // 10, frames))
        start = time.perf_counter()
        with sgpc.open(path) as recording:
            opening = time.perf_counter() - start
            reading = [resident_mb() for index, _ in enumerate(recording, 1) if index in (frames // 10, frames)]
            finding = []
            for index in (frames // 3, frames // 2):
                start = time.perf_counter()
                assert recording.at(index * PERIOD + 1).stamp == index * PERIOD
                finding.append(time.perf_counter() - start)
    for name, (early, late) in (("writing", writing), ("reading", reading)):
        print(f"{name}: {early:.1f} MB resident after {frames // 10:,} frames, {late:.1f} MB after {frames:,}")
    print(f"open: {opening * 1e3:.0f} ms; a frame by time: {finding[0] * 1e3:.0f} ms, then {finding[1] * 1e3:.1f} ms")


if __name__ == "__main__":
    main()
