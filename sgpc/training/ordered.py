"""What the networks of `ordered` learn from."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.options import Octree, Ordered
from sgpc.simulator import Sensor, simulate
from sgpc.simulator.airborne import Flight, simulate_survey
from sgpc.training.code_lengths import flag_bits, mixture_bits
from sgpc.training.recording import Encode, Recipe
from sgpc.training.surfaces import coloured_surfaces

TOLERANCES = (0.001, 0.1)  # Metres.

# Shares of the clouds.
EXACT_SURVEYS = 0.75
EXACT_SCANS = 0.08
THINNED_SURVEYS = 0.35
WITHOUT_TIMES = 0.1  # Of the surveys.
WITH_A_FLIGHT = 0.4  # Likewise. No open survey has a conical scanner or two lasers.
WITH_SECOND_RETURNS = 0.12  # Of the scans.
WITHOUT_FIELDS = 0.1
IN_A_TREE = 0.15  # `octree` codes its fields with the network "columns" too.
PAINTED = 0.15  # Of those that have intensity. Few scans come with colour.
WITH_A_SIGNAL = 0.15
WITH_AN_OBJECT = 0.15  # A made-up object in a tree is encoded beside them.


def _encodes(cloud: PointCloud, generator: np.random.Generator) -> Iterator[Encode]:
    def happens(share: float) -> bool:
        return generator.random() < share

    if not len(cloud):
        return
    cloud = replace(cloud, source=None)
    if cloud.grid and happens(THINNED_SURVEYS):
        cloud = cloud[generator.random(len(cloud)) < 10 ** generator.uniform(-1.7, -0.3)]
    if "gps_time" in cloud.attributes and happens(WITHOUT_TIMES):
        cloud = cloud.without("gps_time")
    if not cloud.grid and happens(WITH_SECOND_RETURNS):
        cloud = _with_second_returns(cloud, generator)
    if happens(WITHOUT_FIELDS):
        cloud = replace(cloud, attributes={})
    intensity = cloud.attributes.get("intensity")
    if not cloud.grid and intensity is not None and intensity.ndim == 1 and happens(PAINTED):
        cloud = replace(cloud, attributes=_painted(intensity, generator))
    if happens(WITH_A_SIGNAL):
        cloud = replace(cloud, attributes={"signal": _signal(len(cloud), generator), **cloud.attributes})

    # The mean of two draws, since tolerances around 1 cm are the most used.
    finest, coarsest = np.log(TOLERANCES)
    metres = np.exp(generator.uniform(finest, coarsest, 2).mean())
    is_exact = cloud.unit == "deg" or happens(EXACT_SURVEYS if cloud.grid else EXACT_SCANS)
    tolerance = 0.0 if is_exact else float(metres / cloud.metres_per_unit[2])
    for fast in (False, True):
        yield Encode(cloud, Ordered(fast=fast), tolerance)
    if cloud.attributes and tolerance and happens(IN_A_TREE):
        yield Encode(cloud, Octree(merge=False), tolerance)
    if cloud.grid and happens(WITH_A_FLIGHT):
        survey = simulate_survey(generator, Flight.random(generator))
        yield from (Encode(survey, Ordered(fast=fast), 0.0) for fast in (False, True))
    if happens(WITH_AN_OBJECT):
        yield Encode(coloured_surfaces(generator), Octree(merge=False), 0.01)


def _with_second_returns(cloud: PointCloud, generator: np.random.Generator) -> PointCloud:
    """Each row twice, as a driver gives a shot with one return. Some second ones lie farther along the beam."""
    cloud = cloud[np.repeat(np.arange(min(len(cloud), 60_000)), 2)]
    is_farther = generator.random(len(cloud)) < np.arange(len(cloud)) % 2 * generator.uniform(0, 0.2)
    growth = 1 + is_farther * generator.exponential(0.3, len(cloud))
    return replace(cloud, points=(cloud.points * growth[:, None]).astype(cloud.points.dtype))


def _painted(intensity: np.ndarray, generator: np.random.Generator) -> dict[str, np.ndarray]:
    """Three channels that share the intensity's texture, each with a tint that drifts and with noise of its own."""
    count = len(intensity)
    intensity = np.nan_to_num(intensity.astype(np.float64))
    shade = np.sqrt(np.abs(intensity) / (np.abs(intensity).mean() + 1e-9)) * generator.uniform(40, 130)
    blur = np.hanning(generator.choice([3, 3, 6, 12]))  # A camera's image is smoother than a laser's.
    shade = np.convolve(shade, blur / blur.sum())[:count]
    lowest = generator.choice([0, 0, -128])  # Some fields have a sign.
    noise = 0.2 * 15 ** generator.random()
    channels = {}
    for name in ("red", "green", "blue"):
        knots = np.sort(generator.integers(0, count, count // 300 + 1))
        tint = np.interp(np.arange(count), knots, generator.normal(1, 0.15, len(knots)))
        channels[name] = np.clip(shade * tint + generator.normal(0, noise, count), 0, 255).astype(np.int16) + lowest
    return channels


def _signal(count: int, generator: np.random.Generator) -> np.ndarray:
    """A field that follows the rows and not the surface, as a scan angle does: a wave, a drift and noise."""
    phase = np.arange(count) / 10 ** generator.uniform(1.5, 3.5) % 1
    wave = (phase, np.abs(phase - 0.5), np.sin(2 * np.pi * phase))[generator.integers(3)]
    drift = np.cumsum(generator.standard_t(3, count)) * 10 ** generator.uniform(-2, 1)
    noise = generator.standard_t(4, count) * 10 ** generator.uniform(-1, 1.5)
    return np.rint(wave * 10 ** generator.uniform(2, 5) + drift + noise).astype(np.int32)


def _simulated_scan(generator: np.random.Generator) -> PointCloud:
    return simulate(int(generator.integers(1 << 30)), sensor=Sensor.random(generator))


RECIPE = Recipe(
    networks=("ranges", "levels", "columns", "depths", "across"),
    losses={"mixture": mixture_bits, "bits": flag_bits},
    encodes=_encodes,
    simulate=_simulated_scan,
)
