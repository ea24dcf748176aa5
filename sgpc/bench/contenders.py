"""The codecs and settings that `sgpc bench` tries."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import sgpc
from sgpc.bench import peers
from sgpc.bench.contender import Coder, Contender
from sgpc.cloud import PointCloud
from sgpc.options import Latent, Method, Octree, Ordered

OWN: dict[str, Method] = {
    "ordered": Ordered(),
    "ordered-fast": Ordered(fast=True),
    "octree": Octree(),
    "octree-unmerged": Octree(merge=False),
    "latent": Latent(),
    "latent-coded": Latent(entropy_coded=True),
}
PEERS: dict[str, Callable[[PointCloud, int, float], Coder]] = {
    "draco": peers.draco,
    "laz": peers.laz,
    "zstd": peers.zstd,
    "zstd-fast": partial(peers.zstd, level=3),
}
CODECS = (*OWN, *PEERS)
EXACT = "exact"  # As a setting.
TOLERANCES = (0.0, 0.005, 0.02, 0.08, 0.3)  # Metres, for a street or anything larger.
STREET_METRES = 20
RATES = {"latent": (1.8, 3.6), "latent-coded": (0.4, 0.9, 1.8, 3.6)}  # Bits a point.


def suited_tolerances(cloud: PointCloud) -> list[float]:
    """TOLERANCES, times a power of ten for a cloud much smaller than a street."""
    points = cloud.points[cloud.valid] * cloud.metres_per_unit
    side = np.ptp(np.percentile(points, (5, 95), axis=0), axis=0).max() if len(points) else 0
    power = min(round(math.log10(side / STREET_METRES)), 0) if side > 0 else 0
    return [float(f"{tolerance}e{power}") for tolerance in TOLERANCES]


def contenders(codecs: Sequence[str] = CODECS, tolerances: Sequence[float] = TOLERANCES) -> list[Contender]:
    """Each codec at each tolerance in metres. `latent`, which has no bound, comes at several rates."""
    for codec in codecs:
        if codec not in CODECS:
            raise ValueError(f"unknown codec {codec!r}; use {', '.join(CODECS)}")
    for tolerance in tolerances:
        sgpc.Tolerance(tolerance)  # Checks it.
    return [one for codec in dict.fromkeys(codecs) for one in _settings(codec, sorted(set(tolerances)))]


def _settings(codec: str, tolerances: Sequence[float]) -> Iterator[Contender]:
    if codec in RATES:
        yield from (Contender(codec, f"{bits:g} bits", partial(_unbounded, OWN[codec], bits)) for bits in RATES[codec])
        return
    for tolerance in tolerances:
        yield Contender(codec, f"{tolerance:g} m" if tolerance else EXACT, partial(_bounded, codec, tolerance))


def _bounded(codec: str, metres: float, cloud: PointCloud, threads: int) -> Coder:
    if metres and cloud.unit == "deg":
        raise ValueError("a cloud in degrees is only coded exactly")
    tolerance = float(metres / cloud.metres_per_unit[0])
    if codec in PEERS:
        return PEERS[codec](cloud, threads, tolerance)
    return _own(cloud, threads, method=OWN[codec], tolerance=tolerance, graph=cloud.labels is not None)


def _unbounded(method: Method, bits: float, cloud: PointCloud, threads: int) -> Coder:
    if cloud.attributes:
        raise ValueError("it stores no attributes")
    return _own(replace(cloud, grid=None), threads, method=method, max_bytes=math.ceil(bits * len(cloud) / 8))


def _own(cloud: PointCloud, threads: int, **options: Any) -> Coder:
    encode, decode = partial(sgpc.encode, cloud, threads=threads, **options), partial(sgpc.decode, threads=threads)
    return Coder(encode, decode, lambda decoded: decoded.points)
