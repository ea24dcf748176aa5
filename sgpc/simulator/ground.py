"""The ground of a world: a grid of roads with kerbs, on rolling land."""

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple

import numpy as np

ROAD, PARKING, SIDEWALK, OTHER_GROUND, TERRAIN = 40, 44, 48, 49, 72
OUTSKIRTS = 45.0  # Metres for which roads are built up beyond the outermost crossings.
CORNER_RADIUS = 4.0
CAST_STEPS = 9


class Side(NamedTuple):
    """One side of a road. Widths are in metres, in order from the middle outwards."""

    axis: int  # The coordinate that is constant along the road.
    middle: float
    outwards: int  # 1 or -1.
    lane: float
    parking: float
    verge: float
    walk: float

    @property
    def kerb(self) -> float:
        return self.middle + self.outwards * (self.lane + self.parking)


class Ground:
    def __init__(self, rng: np.random.Generator, road_width: float = 1.0) -> None:
        self.roads = [np.cumsum(rng.uniform(55, 95, 3)) - 150 for _ in range(2)]  # Middles, by axis.
        self.sides = [
            [side for middle in self.roads[axis] for side in _sides(axis, middle, road_width, rng)] for axis in range(2)
        ]
        self._kerb_height = rng.uniform(0.04, 0.16)
        self._bank = rng.uniform(-0.4, 1.2) * rng.random()
        wavelengths = np.array([260, 140, 47, 5, 2.3]) * rng.uniform(0.7, 1.4, 5)
        self._waves = (2 * np.pi / wavelengths * np.exp(2j * np.pi * rng.random(5))).astype(np.complex64)
        self._heights = (np.array([1.6, 0.5, 0.06, 0.07, 0.04]) * rng.uniform(0.1, 1, 5)).tolist()
        self._phases = rng.uniform(0, 2 * np.pi, 5).tolist()
        self._albedo = dict(
            zip((ROAD, PARKING, SIDEWALK, OTHER_GROUND, TERRAIN), rng.uniform(0.2, 0.4, 5), strict=True)
        )

    def frontages(self) -> Iterator[tuple[Side, float, float]]:
        """Each side of each stretch of road, with where it starts and ends along the road."""
        for axis, sides in enumerate(self.sides):
            kerbs = [side.kerb for side in self.sides[1 - axis]]
            ends = [kerbs[0] - OUTSKIRTS, *kerbs, kerbs[-1] + OUTSKIRTS]
            for side in sides:
                for start, end in zip(ends[::2], ends[1::2], strict=True):
                    yield side, start + CORNER_RADIUS, end - CORNER_RADIUS

    def height(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        beyond = _rounded_minimum(self._beyond_kerb(0, x), self._beyond_kerb(1, y))
        waves = [
            height * np.sin((wave.real * x + wave.imag * y + phase).astype(np.float32))
            for wave, height, phase in zip(self._waves, self._heights, self._phases, strict=True)
        ]
        camber, kerb = 0.02 * np.clip(-beyond, 0, 3), self._kerb_height * np.clip(beyond * 30, 0, 1)
        rough = np.clip(beyond - 3, 0, 1) * (waves[3] + waves[4]) + self._bank * np.clip(beyond / 8 - 0.4, 0, 1)
        return waves[0] + waves[1] + waves[2] + camber + kerb + rough

    def surface(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The labels and albedos at these places."""
        across = self._beyond_kerb(0, x), self._beyond_kerb(1, y)
        beyond, on_first = _rounded_minimum(*across), across[0] < across[1]
        widths = []
        for sides, place in zip(self.sides, (x, y), strict=True):
            kerbs = np.array([side.kerb for side in sides])
            widths.append(np.array(sides)[np.searchsorted((kerbs[1:] + kerbs[:-1]) / 2, place), 3:].T)
        lane, parking, verge, walk = np.where(on_first, *widths)
        along, mid_block = np.where(on_first, y, x), np.maximum(*across) > CORNER_RADIUS
        paved = np.sin(0.31 * along + 9 * walk) * np.sin(0.13 * along + 5 * lane)
        zones = {
            PARKING: (-parking < beyond) & (beyond < 0) & mid_block,
            ROAD: beyond < 0,
            SIDEWALK: (beyond < 0.2) | ((beyond < verge + walk) & ((beyond > verge) | (paved > 0.45))),
            OTHER_GROUND: (paved > 0.7) & (beyond < 12),
        }
        labels = np.select(list(zones.values()), list(zones), TERRAIN)
        albedo = np.select(list(zones.values()), [self._albedo[label] for label in zones], self._albedo[TERRAIN] + 0.1)
        painted = (np.abs(beyond + parking + lane) < 0.07) & (along % 9 < 3) & mid_block
        return labels, np.where(painted, 0.8, albedo * (1 + 0.15 * np.sin(0.9 * x) * np.sin(1.3 * y)))

    def cast(self, origins: np.ndarray, directions: np.ndarray, limits: np.ndarray) -> np.ndarray:
        """How far rays (3, N) go to the ground; infinity for those that are above it at their limit."""

        def clearance(distance: np.ndarray) -> np.ndarray:
            x, y, z = origins + distance * directions
            return z - self.height(x, y)

        distances = np.full(len(limits), np.inf)
        below = clearance(limits)
        rays = np.flatnonzero(below < 0)
        origins, directions, far, below = origins[:, rays], directions[:, rays], limits[rays], below[rays]
        near = np.zeros(len(rays))
        above = np.maximum(clearance(near), 0)
        for step in range(CAST_STEPS):  # Secant steps settle on smooth ground, and halving finds the face of a kerb.
            middle = near + (far - near) * (above / (above - below) if step % 2 == 0 else 0.5)
            gap = clearance(middle)
            over = gap >= 0
            near, above = np.where(over, middle, near), np.where(over, gap, above)
            far, below = np.where(over, far, middle), np.where(over, below, gap)
        distances[rays] = near + (far - near) * above / (above - below)
        return distances

    def _beyond_kerb(self, axis: int, place: np.ndarray) -> np.ndarray:
        """Signed distance from the nearest kerb that runs across `axis`; negative on the road."""
        kerbs = [side.kerb for side in self.sides[axis]]
        roads = [np.maximum(low - place, place - high) for low, high in zip(kerbs[::2], kerbs[1::2], strict=True)]
        return reduce(np.minimum, roads)


def _sides(axis: int, middle: float, road_width: float, rng: np.random.Generator) -> Iterator[Side]:
    lane = road_width * rng.uniform(2.6, 5)
    for outwards in (-1, 1):
        parking, verge = 2.2 * (rng.random() < 0.5 * road_width**2), rng.uniform(1, 2.5) * (rng.random() < 0.35)
        yield Side(axis, float(middle), outwards, lane, parking, verge, rng.uniform(1.2, 3.2))


def _rounded_minimum(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    in_a, in_b = np.maximum(CORNER_RADIUS - a, 0), np.maximum(CORNER_RADIUS - b, 0)
    return np.maximum(np.minimum(a, b), CORNER_RADIUS) - np.sqrt(in_a * in_a + in_b * in_b)
