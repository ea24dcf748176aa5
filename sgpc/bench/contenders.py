"""The codecs and settings that `sgpc bench` tries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import sgpc
from sgpc.bench import peers
from sgpc.bench.contender import Coder, Contender, UnsuitedError
from sgpc.cloud import PointCloud
from sgpc.options import METHODS, Latent, Method, Ordered

OWN: dict[str, Method] = {name: method() for name, method in METHODS.items()} | {"ordered-fast": Ordered(fast=True)}
PEERS = {"draco": peers.draco, "laz": peers.laz, "zstd": peers.zstd}
CODECS = (*OWN, *PEERS)
TOLERANCES = (0.0, 0.005, 0.02, 0.08, 0.3)  # Metres.
LATENTS = (Latent((8, 8, 8, 8), entropy_coded=True), Latent(entropy_coded=True), Latent(), Latent((64, 64, 64, 64)))


def contenders(codecs: Sequence[str] = CODECS, tolerances: Sequence[float] = TOLERANCES) -> list[Contender]:
    """Each codec at each tolerance in metres. `latent`, which has no bound, comes at several sizes."""
    for codec in codecs:
        if codec not in CODECS:
            raise ValueError(f"unknown codec {codec!r}; use {', '.join(CODECS)}")
    for tolerance in tolerances:
        sgpc.Tolerance(tolerance)  # Checks it.
    return [one for codec in dict.fromkeys(codecs) for one in _settings(codec, sorted(set(tolerances)))]


def _settings(codec: str, tolerances: Sequence[float]) -> Iterator[Contender]:
    if codec == Latent.name:
        for method in LATENTS:
            setting = "/".join(map(str, method.sizes)) + " coded" * method.entropy_coded
            yield Contender(codec, setting, partial(_own, method=method))
        return
    for tolerance in tolerances:
        yield Contender(codec, f"{tolerance:g} m" if tolerance else "exact", partial(_bounded, codec, tolerance))


def _bounded(codec: str, metres: float, cloud: PointCloud, threads: int) -> Coder:
    if metres and cloud.unit == "deg":
        raise UnsuitedError("a cloud in degrees is only coded exactly")
    tolerance = float(metres / cloud.metres_per_unit[0])
    return PEERS[codec](cloud, threads, tolerance) if codec in PEERS else _own(cloud, threads, OWN[codec], tolerance)


def _own(cloud: PointCloud, threads: int, method: Method, tolerance: float | None = None) -> Coder:
    """With the scene graph where there are labels."""
    if isinstance(method, Latent) and cloud.attributes:
        raise UnsuitedError("it stores no attributes")
    if isinstance(method, Latent):
        cloud = replace(cloud, grid=None)
    graph = cloud.labels is not None or isinstance(method, Latent)
    return Coder(
        partial(sgpc.encode, cloud, method=method, tolerance=tolerance, graph=graph, threads=threads),
        partial(sgpc.decode, threads=threads),
        lambda decoded: decoded.points,
    )
