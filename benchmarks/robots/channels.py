"""What a scan takes on the air, and what arrives."""

from collections.abc import Callable
from functools import partial

import numpy as np

import sgpc
from sgpc.bench import peers

Channel = Callable[[sgpc.PointCloud], tuple[int, np.ndarray]]


def raw(max_bytes: int) -> Channel:
    return lambda scan: (14 * len(scan), scan.points)  # Three float32 and a 16-bit label.


def ours(method: str, max_bytes: int) -> Channel:
    def send(scan: sgpc.PointCloud) -> tuple[int, np.ndarray]:
        data = sgpc.encode(scan, method=method, max_bytes=max_bytes, threads=1)
        return len(data), sgpc.decode(data, threads=1).points

    return send


def draco(max_bytes: int) -> Channel:
    """With labels, on the finest grid that fits."""

    def send(scan: sgpc.PointCloud) -> tuple[int, np.ndarray]:
        tolerance, best = 0.2, (0, scan.points[:0])
        for _ in range(8):
            coder = peers.draco(scan, 1, tolerance)
            if best[0] < len(data := coder.encode()) <= max_bytes:
                best = len(data), coder.points(coder.decode(data))
            if best[0] >= 0.97 * max_bytes:
                break
            tolerance *= (len(data) / (0.985 * max_bytes)) ** 0.75
        if not best[0]:
            raise ValueError(f"Draco does not fit {max_bytes:,} bytes")
        return best

    return send


CHANNELS = {"raw": raw, "draco": draco} | {name: partial(ours, name) for name in ("ordered", "octree", "latent")}
