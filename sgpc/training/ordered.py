"""What the networks of `ordered` learn from."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.options import Ordered
from sgpc.simulator import Sensor, simulate
from sgpc.training.code_lengths import flag_bits, mixture_bits
from sgpc.training.recording import Encode, Recipe

TOLERANCES = (0.001, 0.1)  # Metres.
EXACT_SURVEYS = 0.75  # Share of the encodes of clouds that have a grid.
EXACT_SCANS = 0.08


def _encodes(cloud: PointCloud, generator: np.random.Generator) -> Iterator[Encode]:
    is_exact = cloud.unit == "deg" or generator.random() < (EXACT_SURVEYS if cloud.grid else EXACT_SCANS)
    # The mean of two draws, since tolerances around 1 cm are the most used.
    metres = np.exp(generator.uniform(*np.log(TOLERANCES), 2).mean())
    tolerance = 0.0 if is_exact else float(metres / cloud.metres_per_unit[2])
    for fast in (False, True):
        yield Encode(replace(cloud, source=None), Ordered(fast=fast), tolerance)


def _simulated_scan(generator: np.random.Generator) -> PointCloud:
    return simulate(int(generator.integers(1 << 30)), sensor=Sensor.random(generator))


RECIPE = Recipe(
    networks=("ranges", "levels", "columns"),
    losses={"mixture": mixture_bits, "bits": flag_bits},
    encodes=_encodes,
    simulate=_simulated_scan,
)
