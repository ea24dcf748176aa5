"""One sweep: echoes, their noise and losses, and the rows that a driver makes of them."""

from typing import NamedTuple

import numpy as np

from sgpc.cloud import PointCloud, concatenate
from sgpc.simulator.ground import TERRAIN, Ground
from sgpc.simulator.intensity import reported_intensity
from sgpc.simulator.sensor import Sensor, Shots
from sgpc.simulator.solids import Hits, cast

MIN_RANGE = 0.8  # Metres.
RETURN_GAP = 0.8  # Metres by which a later return must follow the one before.
GRASS_HEIGHT = 0.02  # Metres, on average.
MIXED_JUMPS = (0.15, 1.2)  # Metres. A beam on an edge between two ranges this far apart may mix them.
MIXED_SHARE = 0.3


class Echoes(NamedTuple):
    """One return of every shot. Each field is (N,)."""

    distance: np.ndarray  # Infinite where there is none.
    facing: np.ndarray
    albedo: np.ndarray
    label: np.ndarray
    instance: np.ndarray
    porous: np.ndarray


def sweep(
    ground: Ground, solids: np.ndarray, pose: np.ndarray, sensor: Sensor, shots: Shots, rng: np.random.Generator
) -> list[PointCloud]:
    """The first return of every shot, then the second, and so on."""
    hits = cast(solids, pose, shots.origins, shots.directions, rng)
    origins, directions = pose[:3, :3] @ shots.origins + pose[:3, 3:], pose[:3, :3] @ shots.directions
    returns, start = [], np.zeros(len(shots.seconds))
    for _ in range(sensor.returns):
        echoes = _nearest_solids(hits, solids, start)
        _add_ground(echoes, ground, origins, directions, np.where(np.isfinite(start), sensor.max_range, 0), rng)
        start = np.where(echoes.porous, echoes.distance + RETURN_GAP, np.inf)
        returns.append(_measured(echoes, shots, sensor, rng))
    return returns


def _nearest_solids(hits: Hits, solids: np.ndarray, start: np.ndarray) -> Echoes:
    distance = np.full(len(start), np.inf)
    np.minimum.at(distance, hits.ray, np.where(hits.distance > start[hits.ray], hits.distance, np.inf))
    seen = np.flatnonzero(hits.distance == distance[hits.ray])

    def by_ray(values: np.ndarray) -> np.ndarray:
        spread = np.zeros(len(start), values.dtype)
        spread[hits.ray[seen]] = values
        return spread

    albedo, label, instance, free_path = (
        by_ray(solids[name][hits.solid[seen]]) for name in ("albedo", "label", "instance", "free_path")
    )
    return Echoes(distance, by_ray(hits.facing[seen]), albedo, label, instance, free_path > 0)


def _add_ground(
    echoes: Echoes,
    ground: Ground,
    origins: np.ndarray,
    directions: np.ndarray,
    reach: np.ndarray,
    rng: np.random.Generator,
) -> None:
    distance = ground.cast(origins, directions, np.minimum(echoes.distance, reach))
    rays = np.flatnonzero(np.isfinite(distance))
    x, y, _ = origins[:, rays] + distance[rays] * directions[:, rays]
    labels, echoes.albedo[rays] = ground.surface(x, y)
    facing = np.maximum(np.abs(directions[2, rays]), 0.03)
    grass = (labels == TERRAIN) * rng.exponential(GRASS_HEIGHT, len(rays))
    echoes.distance[rays] = distance[rays] - grass / np.maximum(facing, 0.1)
    echoes.facing[rays], echoes.label[rays], echoes.instance[rays], echoes.porous[rays] = facing, labels, 0, False


def _measured(echoes: Echoes, shots: Shots, sensor: Sensor, rng: np.random.Generator) -> PointCloud:
    """Every shot as a row, ring after ring; the missed ones are NaN, with no label or intensity."""
    count = len(shots.seconds)
    distance = np.minimum(echoes.distance, 2 * sensor.max_range)
    jump = np.roll(distance, 1) - distance
    straddles = (np.abs(jump) > MIXED_JUMPS[0]) & (np.abs(jump) < MIXED_JUMPS[1]) & (rng.random(count) < MIXED_SHARE)
    distance += straddles * jump * rng.uniform(0, 0.5, count)

    brightness = echoes.albedo * (0.55 + 0.45 * echoes.facing)
    noise = sensor.range_noise * (0.6 + distance / 60 + 0.03 / (brightness + 0.03))
    distance += noise * rng.standard_normal(count)
    if sensor.range_step:
        distance = np.rint(distance / sensor.range_step) * sensor.range_step

    signal = echoes.albedo * np.sqrt(echoes.facing) * (sensor.max_range / np.maximum(distance, MIN_RANGE)) ** 2
    seen = (signal > rng.uniform(0.05, 0.25, count)) & (rng.random(count) >= sensor.dropout)
    seen &= (distance > MIN_RANGE) & (distance < sensor.max_range)

    intensity = seen * reported_intensity(brightness, sensor, rng)
    attributes = {"intensity": intensity.astype(np.float32), "instance": echoes.instance * seen}
    if sensor.with_ring:
        attributes["ring"] = np.repeat(np.argsort(np.argsort(sensor.elevations)).astype(np.uint16), sensor.columns)
    if sensor.with_time:
        attributes["time"] = shots.seconds.astype(np.float32)
    points = shots.origins + np.where(seen, distance, np.nan) * shots.directions
    return PointCloud(points.T.astype(np.float32), echoes.label * seen, "semantickitti", attributes)


def as_reported(returns: list[PointCloud], sensor: Sensor) -> PointCloud:
    rows = np.arange(len(returns) * len(returns[0])).reshape(len(returns), -1, sensor.columns)
    rows = rows.transpose(1, 2, 0) if sensor.order == "ring" else rows.transpose(2, 0, 1)
    cloud = concatenate(returns)[rows.ravel()]
    if sensor.missed == "omit":
        return cloud[cloud.valid]
    if sensor.missed == "zero":
        cloud.points[~cloud.valid] = 0
    cloud.shape = len(rows), rows[0].size
    return cloud
