"""An airborne survey of houses, halls, woods and car parks."""

import math

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.simulator import objects
from sgpc.simulator.ground import OTHER_GROUND, PARKING, ROAD, SIDEWALK, TERRAIN, Ground
from sgpc.simulator.objects import Builder
from sgpc.simulator.scan import sweep
from sgpc.simulator.sensor import Sensor, Shots

SIDE = 130.0  # Metres.
ALTITUDE = 400.0
USES = ["houses", "hall", "wood", "cars", "field"]
ASPRS_GROUND = 2
# The LAS class for each label of SemanticKITTI.
ASPRS = np.ones(256, np.uint8)
ASPRS[[ROAD, PARKING, SIDEWALK, OTHER_GROUND, TERRAIN]] = ASPRS_GROUND
ASPRS[[objects.VEGETATION, objects.TRUNK]] = 5
ASPRS[objects.BUILDING] = 6


def survey(seed: int = 0, *, density: float = 8.0) -> PointCloud:
    """About 130 m square at `density` shots a square metre, with ASPRS classes and up to three returns a shot."""
    if not 0 < density < math.inf:
        raise ValueError(f"density must be above 0 shots a square metre, not {density!r}")
    rng = np.random.default_rng(seed)
    ground, builder = Ground(rng), Builder(rng)
    side = SIDE / rng.choice([2, 3, 4, 5, 6])
    mix = rng.dirichlet([1.5, 1, 0.7, 0.4, 0.6])
    for middle in plots(side):
        fill(builder, middle, side, rng.choice(USES, p=mix), rng)
    return flown(ground, builder, density, rng)


def plots(side: float) -> list[complex]:
    """The middles of the square's plots, each as x + iy."""
    steps = np.arange(side - SIDE, SIDE, 2 * side) / 2
    return [complex(x, y) for x in steps for y in steps]


def flown(ground: Ground, builder: Builder, density: float, rng: np.random.Generator) -> PointCloud:
    """One pass of an aircraft over the square."""
    solids, anchors = builder.finished()
    solids["center"] += np.column_stack([anchors, ground.height(*anchors.T)])

    lines = max(round(SIDE * math.sqrt(density)), 2)
    across = (np.mgrid[:lines, :lines].reshape(2, -1) + rng.normal(0, rng.uniform(0.05, 0.6), (2, lines**2))) / lines
    directions = np.vstack([np.full(lines**2, ALTITUDE), (across - 0.5) * SIDE])
    shots = Shots(0 * directions, directions / np.linalg.norm(directions, axis=0), np.zeros(lines**2))
    sensor = Sensor((0.0,) * lines, lines, range_noise=rng.uniform(0.001, 0.007), max_range=3 * ALTITUDE, returns=3)
    pose = _looking_down(rng.uniform(-0.35, 0.35))
    returns = sweep(ground, solids, pose, sensor, shots, rng)

    goes_on = rng.random((3, lines**2)) < np.c_[[1, *rng.uniform(0.3, 0.9, 2)]]
    seen = np.logical_and.accumulate(goes_on & [cloud.valid for cloud in returns])
    cloud = concatenate(returns)[seen.ravel()]
    number, shot = np.nonzero(seen)
    counts = {"return_number": (number + 1).astype(np.uint8), "number_of_returns": seen.sum(0, np.uint8)[shot]}
    attributes = {"intensity": cloud.attributes["intensity"], **counts}
    return PointCloud(cloud.points @ pose[:3, :3].T + pose[:3, 3], ASPRS[cloud.labels], "asprs", attributes)


def _looking_down(tilt: float) -> np.ndarray:
    sin, cos = math.sin(tilt), math.cos(tilt)
    return np.array([[sin, 0, cos, -ALTITUDE * sin], [0, 1, 0, 0], [-cos, 0, sin, ALTITUDE * cos], [0, 0, 0, 1]])


def fill(builder: Builder, middle: complex, side: float, use: str, rng: np.random.Generator) -> None:
    """Builds on a square plot. Under a `use` that is not in USES, only its border gets anything."""

    def at(offset: complex, yaw: float = 0.0) -> Builder:
        return builder.at((middle + offset).real, (middle + offset).imag, yaw)

    def anywhere() -> complex:
        return complex(*rng.uniform(-side / 2, side / 2, 2))

    def on_border() -> complex:
        return complex(side / 2, rng.uniform(-side / 2, side / 2)) * 1j ** rng.integers(4)

    def lattice(spacing: float) -> list[complex]:
        steps = np.arange(spacing - side, side - spacing + 1, 2 * spacing) / 2
        return [complex(x, y) for x in steps for y in steps]

    free_path, tallest, conifers = rng.uniform(0.4, 3), rng.uniform(5, 26), rng.random() ** 2
    if use == "houses":
        flat, storeys = rng.random() ** 2, rng.choice([1, 1, 2, 2, 3, 5])
        for spot in lattice(spacing := side / max(round(side / rng.uniform(13, 26)), 1)):
            pitch, height = rng.uniform(0.15, 0.9) * (rng.random() > flat), 2.7 * storeys * rng.uniform(0.85, 1.2)
            length, depth, yaw = spacing * rng.uniform(0.45, 0.95), rng.uniform(5, 11), rng.normal(0, 0.1)
            at(spot, yaw).block(length, depth, height, pitch)
            if rng.random() < 0.6:
                wing = at(spot + complex(length * rng.uniform(-0.3, 0.3), depth / 2), yaw + math.pi / 2)
                wing.block(depth, rng.uniform(3, 7), max(height * rng.uniform(0.4, 1), 2.2), pitch * rng.integers(2))
            if rng.random() < 0.4:
                at(spot - complex(spacing * rng.uniform(-0.4, 0.4), 0.42 * spacing)).block(4, 2.8, 2.3, pitch / 2)
            for _ in range(rng.poisson(1.2)):
                garden = at(spot + complex(spacing * rng.uniform(-0.5, 0.5), spacing * rng.choice([-0.45, 0.45])))
                if rng.random() < 0.6:
                    garden.tall_tree(rng.uniform(3, 13), free_path / 2, False)
                else:
                    garden.vehicle()
    elif use == "hall":
        for tier in range(rng.integers(1, 4)):
            length, depth = side * rng.uniform(0.5, 0.9, 2) / (1 + tier / 2)
            pitch = rng.uniform(0.03, 0.3) * (rng.random() < 0.4)
            at(tier * anywhere() / 4, math.pi / 2 * rng.integers(2)).block(length, depth, 3 + rng.exponential(7), pitch)
    elif use == "wood":
        for _ in range(int(side**2 * rng.uniform(1, 5) / tallest**2)):
            at(anywhere()).tall_tree(tallest * rng.uniform(0.5, 1), free_path, rng.random() < conifers)
    elif use == "cars":
        for spot in lattice(6):
            if rng.random() < 0.5:
                at(spot).vehicle()
    for _ in range(rng.poisson(side * rng.random() / 2)):
        at(anywhere() if use in ("wood", "field") else on_border()).bush()
    for _ in range(rng.poisson(side * rng.random() / 6)):
        at(on_border()).tall_tree(tallest * rng.uniform(0.3, 0.8), free_path, rng.random() < conifers)
    at(on_border()).lamp()
    boundary = at(0.5j * side)
    if rng.random() < 0.6:
        boundary.hedge(side * rng.random() + 1)
    else:
        boundary.fence(side)
