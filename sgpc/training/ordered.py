"""What the networks of `ordered` learn from."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.options import Octree, Ordered
from sgpc.simulator import Sensor, simulate
from sgpc.training.code_lengths import flag_bits, mixture_bits
from sgpc.training.recording import Encode, Recipe

TOLERANCES = (0.001, 0.1)  # Metres.

# Shares of the clouds.
EXACT_SURVEYS = 0.75
EXACT_SCANS = 0.08
THINNED_SURVEYS = 0.2
WITHOUT_FIELDS = 0.1
IN_A_TREE = 0.15  # `octree` codes its fields with the network "columns" too.
PAINTED = 0.15  # Of those that have intensity. Few scans come with colour.


def _encodes(cloud: PointCloud, generator: np.random.Generator) -> Iterator[Encode]:
    def happens(share: float) -> bool:
        return generator.random() < share

    cloud = replace(cloud, source=None)
    if cloud.grid and happens(THINNED_SURVEYS):
        cloud = cloud[generator.random(len(cloud)) < generator.uniform(0.05, 0.5)]
    if happens(WITHOUT_FIELDS):
        cloud = replace(cloud, attributes={})
    if not cloud.grid and "intensity" in cloud.attributes and happens(PAINTED):
        cloud = replace(cloud, attributes=_painted(cloud.attributes["intensity"], generator))

    # The mean of two draws, since tolerances around 1 cm are the most used.
    metres = np.exp(generator.uniform(*np.log(TOLERANCES), 2).mean())
    is_exact = cloud.unit == "deg" or happens(EXACT_SURVEYS if cloud.grid else EXACT_SCANS)
    tolerance = 0.0 if is_exact else float(metres / cloud.metres_per_unit[2])
    for fast in (False, True):
        yield Encode(cloud, Ordered(fast=fast), tolerance)
    if cloud.attributes and tolerance and happens(IN_A_TREE):
        yield Encode(cloud, Octree(merge=False), tolerance)


def _painted(intensity: np.ndarray, generator: np.random.Generator) -> dict[str, np.ndarray]:
    """Three channels that share the intensity's texture, each with a tint that drifts and with noise of its own."""
    count = len(intensity)
    intensity = np.nan_to_num(intensity.astype(np.float64))
    shade = np.sqrt(np.abs(intensity) / (np.abs(intensity).mean() + 1e-9)) * generator.uniform(40, 130)
    noise = 0.2 * 15 ** generator.random()
    channels = {}
    for name in ("red", "green", "blue"):
        knots = np.sort(generator.integers(0, count, count // 300 + 1))
        tint = np.interp(np.arange(count), knots, generator.normal(1, 0.15, len(knots)))
        channels[name] = np.clip(shade * tint + generator.normal(0, noise, count), 0, 255).astype(np.uint8)
    return channels


def _simulated_scan(generator: np.random.Generator) -> PointCloud:
    return simulate(int(generator.integers(1 << 30)), sensor=Sensor.random(generator))


RECIPE = Recipe(
    networks=("ranges", "levels", "columns", "depths", "across"),
    losses={"mixture": mixture_bits, "bits": flag_bits},
    encodes=_encodes,
    simulate=_simulated_scan,
)
