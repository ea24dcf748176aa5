"""Airborne surveys: a scanner's sweep over hills, flat roofs and woods, as a LAS file would hold it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from sgpc.cloud import Grid, PointCloud

CORNER = (500_000.0, 4_000_000.0, 0.0)  # Of the tile, in metres.
FIRST_TIME = 3e8  # GPS seconds.
SECONDS_BETWEEN_LINES = 600
AIRSPEED = 60  # Metres a second.
LASER_OFFSET = 0.08  # Radians by which a second laser looks ahead of the first.
MOST_RETURNS = 4
GROUND, VEGETATION, BUILDING = 2, 5, 6  # LAS classes.


@dataclass(frozen=True)
class Flight:
    pattern: Literal["parallel", "zigzag", "circle"] = "parallel"
    lines: int = 1  # Each has a heading of its own.
    lasers: int = 1  # Two share one clock.
    height: float = 1000  # Metres.
    pulse_rate: float = 200_000  # A second.
    sweep_rate: float = 70
    half_angle: float = 0.3  # Radians.
    side: float = 150  # Of the tile, in metres.
    noise: float = 0.015  # Metres of height.
    step: float = 0.01  # Of the grid.
    kept: float = 1  # Share of the pulses, as in a thinned tile.

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Flight":
        kept = 1 if rng.random() < 0.4 else 10 ** rng.uniform(-2.3, 0)
        return cls(
            pattern=("parallel", "zigzag", "circle")[rng.integers(3)],
            lines=int(rng.integers(1, 4)),
            lasers=1 + (rng.random() < 0.2),
            height=rng.uniform(400, 2500),
            pulse_rate=10 ** rng.uniform(5, 6),
            sweep_rate=rng.uniform(30, 200),
            half_angle=rng.uniform(0.2, 0.5),
            side=min(rng.uniform(40, 120) / kept**0.5, 1000),
            noise=10 ** rng.uniform(-2.3, -1.4),
            step=0.01 if rng.random() < 0.6 else 0.001,
            kept=kept,
        )


def simulate_survey(rng: np.random.Generator, flight: Flight) -> PointCloud:
    """Line after line, each in the order of time."""
    land = _Land(rng)
    lines = [_fly(rng, flight, land, line) for line in range(flight.lines)]
    fields = {name: np.concatenate([line[name] for line in lines]) for name in lines[0]}
    points = np.rint(fields.pop("points") / flight.step) * flight.step + CORNER
    return PointCloud(points, fields.pop("labels"), attributes=fields, grid=Grid((flight.step,) * 3, CORNER))


class _Land:
    def __init__(self, rng: np.random.Generator) -> None:
        self.waves = rng.normal(size=(8, 2)) * np.geomspace(0.005, 0.5, 8)[:, None]
        self.sizes = rng.uniform(0.01, 0.08) / np.geomspace(0.005, 0.5, 8)
        self.plots = rng.random((64, 64))
        self.plot_side = rng.uniform(8, 25)
        self.built, self.wooded = rng.uniform(0, 0.4, 2)

    def at(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The height of the ground or roof, the depth of the canopy above it, and the class below the canopy."""
        plot = self.plots[tuple((places // self.plot_side % len(self.plots)).astype(int).T)]
        ground = np.sin(places @ self.waves.T) @ self.sizes
        is_built = plot < self.built
        canopy = (plot > 1 - self.wooded) * (12 + 4 * np.sin(places * 0.9).sum(axis=1))
        return ground + is_built * (3 + 40 * plot), canopy, np.where(is_built, BUILDING, GROUND)


def _fly(rng: np.random.Generator, flight: Flight, land: _Land, line: int) -> dict[str, np.ndarray]:
    times, nadirs, slopes = _pulses(rng, flight)
    surface, canopy, classes = land.at(nadirs + slopes * flight.height)
    totals = np.where(canopy > 0, rng.integers(1, MOST_RETURNS + 1, len(times)), 1)
    pulse = np.repeat(np.arange(len(times)), totals)
    numbers = np.arange(len(pulse)) - (np.cumsum(totals) - totals)[pulse] + 1
    is_leaf = (numbers < totals[pulse]) | ((canopy[pulse] > 0) & (rng.random(len(pulse)) < 0.3))
    above = is_leaf * canopy[pulse] * (1 - (numbers - 1 + rng.random(len(pulse)) ** 2) / totals[pulse])
    heights = surface[pulse] + above + rng.normal(0, flight.noise, len(pulse))
    return {
        "points": np.c_[nadirs[pulse] + slopes[pulse] * (flight.height - heights)[:, None], heights],
        "labels": np.where(is_leaf, VEGETATION, classes[pulse]).astype(np.uint8),
        "intensity": rng.normal(np.where(is_leaf, 300, 150 * classes[pulse]), 30).astype(np.uint16),
        "return_number": numbers.astype(np.uint8),
        "number_of_returns": totals[pulse].astype(np.uint8),
        "point_source_id": np.full(len(pulse), line, np.uint16),
        "gps_time": FIRST_TIME + line * SECONDS_BETWEEN_LINES + times[pulse],
    }


def _pulses(rng: np.random.Generator, flight: Flight) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Those that hit the tile: their times, the places below the aircraft, and their beams' slopes."""
    reach = np.tan(flight.half_angle)
    length = flight.side * 1.5
    count = int(length / AIRSPEED * flight.pulse_rate * flight.kept)
    times = np.repeat(np.cumsum(rng.geometric(flight.kept, count)) / flight.pulse_rate, flight.lasers)
    phase = times * flight.sweep_rate % 1
    if flight.pattern == "circle":
        slopes = reach * np.exp(2j * np.pi * phase)
    else:
        sweep = 2 * phase - 1 if flight.pattern == "parallel" else np.abs(4 * phase - 2) - 1
        slopes = 1j * np.tan(flight.half_angle * sweep)
    roll = 0.01 * np.sin(times * rng.uniform(0.5, 3))
    slopes = slopes + LASER_OFFSET * (np.arange(len(times)) % flight.lasers) + 1j * roll
    aside = rng.uniform(-0.6, 0.6)
    behind = np.sqrt(1 - aside**2) * (flight.pattern == "circle")  # The front of the circle passes over the tile.
    nadirs = times * AIRSPEED - length / 2 + (1j * aside - behind) * reach * flight.height
    heading = np.exp(2j * np.pi * rng.random())
    nadirs, slopes = ((heading * values).view(float).reshape(-1, 2) for values in (nadirs, slopes))
    hits = (np.abs(nadirs + slopes * flight.height) < flight.side / 2).all(axis=1)
    return times[hits], nadirs[hits], slopes[hits]
