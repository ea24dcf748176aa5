"""Airborne surveys with the variety that a segmenter needs: earthworks, towns, scrub and the faults of real flights."""

import itertools
import math
from dataclasses import replace

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.simulator.ground import Ground
from sgpc.simulator.objects import BUILDING, TRUNK, VEGETATION, Builder
from sgpc.simulator.solids import BALL, ROUNDED, UPRIGHT, WHEEL
from sgpc.simulator.survey import ASPRS, ASPRS_GROUND, SIDE, USES, fill, flown, plots

# How common each use of a plot is. `fill` builds the first five.
SHARES = dict(zip(USES, (0.8, 0.5, 0.6, 0.25, 0.5), strict=True)) | {"villas": 1.2, "terrace": 0.6, "scrub": 0.6}


def landscape(rng: np.random.Generator, density: float) -> PointCloud:
    """As `survey`, from up to three passes that together have `density` shots a square metre."""
    ground, builder = _Earthworks(rng), _Builder(rng)
    side = SIDE / rng.choice([1, 2, 2, 3, 3, 4, 5])
    mix = rng.dirichlet(list(SHARES.values()))
    own_uses = {"villas": builder.villas, "terrace": builder.terrace, "scrub": builder.scrub}
    for middle in plots(side):
        use = rng.choice(list(SHARES), p=mix)
        fill(builder, middle, side, use, rng)
        if use in own_uses:
            own_uses[use](middle, side)
    count = rng.choice([1, 1, 2, 3])
    passes = [flown(ground, builder, density / count, rng) for _ in range(count)]
    cloud = concatenate([replace(own, points=own.points + rng.normal(0, [0.06, 0.06, 0.015])) for own in passes])
    return _with_faults(cloud, rng)


def _with_faults(cloud: PointCloud, rng: np.random.Generator) -> PointCloud:
    """Second echoes from roofs, bare ground that returns nothing as water does, and a carpet of low plants."""
    x, y, z = cloud.points.T
    labels, attributes = np.array(cloud.labels), dict(cloud.attributes)
    is_ground = labels == ASPRS_GROUND
    split = (labels == ASPRS[BUILDING]) & (rng.random(len(z)) < 0.15 * rng.random() ** 2)
    attributes["number_of_returns"] = attributes["number_of_returns"] + split
    overgrown = (
        is_ground & (_patches(x, y, 9, rng) > rng.uniform(0, 2.5)) & (rng.random(len(z)) < rng.uniform(0.2, 0.8))
    )
    rise = overgrown * (0.15 + rng.exponential(rng.uniform(0.1, 0.5), len(z)))
    labels[overgrown] = ASPRS[VEGETATION]
    is_wet = is_ground & (_patches(x, y, 60, rng) > rng.uniform(0.8, 4))
    return replace(cloud, points=np.column_stack([x, y, z + rise]), labels=labels, attributes=attributes)[~is_wet]


def _patches(x: np.ndarray, y: np.ndarray, size: float, rng: np.random.Generator) -> np.ndarray:
    """A smooth random field with a deviation of 1, whose patches are about `size` metres across."""
    waves = rng.normal(0, 2 / size, (6, 2)) @ [x, y] + rng.uniform(0, 2 * np.pi, (6, 1))
    return np.sin(waves.astype(np.float32)).sum(0) / math.sqrt(3)


class _Earthworks(Ground):
    """With straight banks, ditches and retaining walls."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self._works = [
            (
                rng.uniform(0, 2 * np.pi),
                rng.uniform(-SIDE / 2, SIDE / 2),
                rng.choice([rng.uniform(0.5, 12), SIDE]),  # Half the width of the top; a step has only one edge.
                rng.choice([-1, 1]) * (0.3 + rng.exponential(1.3)),  # Height.
                rng.choice([0.3, 0.6, 1, 6]),  # Slope of the sides.
            )
            for _ in range(rng.poisson(1.5))
        ]

    def height(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        total = super().height(x, y)
        for angle, offset, half_width, height, slope in self._works:
            beyond = np.abs(x * math.cos(angle) + y * math.sin(angle) - offset - half_width) - half_width
            total += height * np.clip(1 - beyond * slope / abs(height), 0, 1)
        return total


class _Builder(Builder):
    def villas(self, middle: complex, side: float) -> None:
        """Houses of several wings at any angle, in gardens whose trees reach over them."""
        rng = self._rng
        count, greenery = max(round(side / self._between(15, 32)), 1), self._between(0.5, 9)
        spacing, flat, free_path = side / count, rng.random() ** 2, self._free_path()
        for x, y in itertools.product((np.arange(count) + 0.5) * spacing - side / 2, repeat=2):
            spot, yaw, height = middle + complex(x, y), self._between(0, np.pi), 2.2 + rng.exponential(2)
            pitch = self._between(0.1, 0.9) * (rng.random() > flat)
            for wing in range(rng.integers(1, 6)):
                self._on(spot + bool(wing) * self._within(0.45 * spacing), yaw + np.pi / 2 * rng.integers(4))
                depth = self._between(3, 0.45 * spacing)
                self._wing(depth * self._between(1, 1.8), depth, max(height * self._between(0.6, 1.1), 2.1), pitch)
            for _ in range(rng.poisson(greenery)):
                self._on(spot + spacing * self._between(0.35, 0.6) * 1j ** self._between(0, 4), yaw)
                self._shrub(1 + rng.exponential(3.5), free_path)
            if rng.random() < 0.5:
                self._on(spot + 0.45j * spacing, 0).hedge(spacing)
            else:
                self.vehicle()

    def terrace(self, middle: complex, side: float) -> None:
        """Joined houses of unequal heights around a yard."""
        rng, half = self._rng, side / 2 - self._between(6, 9)
        height, flat = self._between(5, 20), rng.random()
        for turn in range(4):
            along = -half
            while along < half:
                width, pitch = self._between(5, 16), self._between(0.3, 1) * (rng.random() > flat)
                self._on(middle + complex(along + width / 2, half) * 1j**turn, turn * np.pi / 2)
                self._wing(width, self._between(8, 13), height * self._between(0.75, 1.2), pitch)
                along += width
        for _ in range(rng.poisson(half**2 / 40)):
            self._on(middle + self._within(2 * half - 8), 0)
            if rng.random() < 0.5:
                self._wing(self._between(3, 9), self._between(2.5, 7), self._between(2.2, 5), 0)
            else:
                self._shrub(2 + rng.exponential(5), self._free_path())

    def scrub(self, middle: complex, side: float) -> None:
        """From scattered bushes to a closed canopy that hides the ground."""
        height, free_path = 1 + self._rng.exponential(4), self._free_path()
        for _ in range(min(int(side**2 * self._between(0.2, 2.5) / (height + 1) ** 2), int(side**2 / 25))):
            self._on(middle + self._within(side), 0)._shrub(height * self._between(0.5, 1.3), free_path)

    def _wing(self, length: float, depth: float, height: float, pitch: float) -> None:
        """Under a gabled, flat, lean-to or vaulted roof, or one on posts."""
        kind = self._rng.random()
        if kind < 0.7:
            self.block(length, depth, height, pitch)
            return
        if kind < 0.92:
            self._add(BUILDING, (0, 0, -3), (length - 0.6, depth - 0.6, height + 3))
        if kind < 0.74:
            rise = depth * self._between(0.15, 0.4)
            self._add(BUILDING, (0, 0, height - rise), (length, depth, 2 * rise), WHEEL if kind < 0.72 else BALL)
        else:
            slope = self._between(0, 0.35)
            base = 0, 0, height + depth / 2 * math.tan(slope)
            self._add(BUILDING, base, (length, depth, 0.15), roll=slope)

    def _shrub(self, height: float, free_path: float) -> None:
        """A bush or a broad tree of lumps, so that no two have one outline."""
        width, lumps = (1.5 + height) * self._between(0.5, 1.1), int(min(2 + height, 12))
        self._add(TRUNK, (0, 0, -0.3), (0.3, 0.3, 0.6 * height), UPRIGHT)
        for _ in range(lumps):
            place, size = self._within(0.7 * width), width * self._between(0.3, 0.65)
            thickness = min(size, height) * self._between(0.5, 1)
            base = place.real, place.imag, height * self._between(0.7, 1) * (1 - abs(place) / width) - thickness
            form = BALL if self._rng.random() < 0.85 else ROUNDED
            self._add(VEGETATION, base, (size, size * self._between(0.7, 1.3), thickness), form, free_path=free_path)

    def _free_path(self) -> float:
        """From a clipped evergreen to a tree with no leaves."""
        return 0.12 * 35 ** self._rng.random()

    def _within(self, side: float) -> complex:
        return complex(*self._rng.uniform(-side / 2, side / 2, 2))

    def _on(self, spot: complex, yaw: float) -> "_Builder":
        self.at(spot.real, spot.imag, yaw)
        return self
