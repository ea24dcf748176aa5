"""Spinning sensors: where their shots point, and how their drivers report them."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

SWEEP_SECONDS = 0.1


class Shots(NamedTuple):
    """The rays of one sweep in the sensor's frame, ring after ring."""

    origins: np.ndarray  # (3, N), metres
    directions: np.ndarray  # (3, N), unit vectors
    seconds: np.ndarray  # (N,) since the sweep began


@dataclass(frozen=True)
class Sensor:
    """Angles are in degrees and lengths in metres. A per-laser tuple may be empty, for all zeros."""

    elevations: tuple[float, ...]  # One per laser, in the order in which they are reported.
    columns: int = 1800
    azimuth_offsets: tuple[float, ...] = ()
    height_offsets: tuple[float, ...] = ()
    encoder_ticks: int = 36000  # In one turn; 0 leaves azimuths unrounded.
    azimuth_jitter: float = 0.002
    clockwise: bool = True
    range_noise: float = 0.012
    range_step: float = 0.002  # 0 leaves ranges unrounded.
    max_range: float = 80.0
    dropout: float = 0.01  # Share of shots lost at random; dark, far and grazing surfaces lose more.
    travel: float = 0.0  # Driven during a sweep and compensated for, which makes the rings wobble.
    mount_height: float = 1.73
    order: Literal["ring", "firing"] = "firing"
    missed: Literal["omit", "nan", "zero"] = "omit"
    returns: int = 1
    intensity_max: float = 255.0
    intensity_levels: int = 255
    with_ring: bool = False
    with_time: bool = False
    intensity_noise: float = 0.022  # As a share of `intensity_max`.
    powers: int = 1  # Power levels. A laser chooses among them by the strength of its last returns.

    def __post_init__(self) -> None:
        if min(len(self.elevations), self.columns, self.returns) < 1:
            raise ValueError("a sensor needs at least one laser, one column and one return")
        if not {len(self.azimuth_offsets), len(self.height_offsets)} <= {0, len(self.elevations)}:
            raise ValueError(f"give no offsets, or one for each of the {len(self.elevations)} lasers")
        if self.order not in ("ring", "firing") or self.missed not in ("omit", "nan", "zero"):
            raise ValueError("order is 'ring' or 'firing', and missed is 'omit', 'nan' or 'zero'")

    @staticmethod
    def of(sensor: "str | Sensor") -> "Sensor":
        """A preset by name, or the sensor itself."""
        if isinstance(sensor, Sensor):
            return sensor
        if sensor not in SENSORS:
            raise ValueError(f"unknown sensor {sensor!r}; use {', '.join(SENSORS)}, or a Sensor")
        return SENSORS[sensor]

    @staticmethod
    def random(rng: np.random.Generator) -> "Sensor":
        """A plausible sensor and driver."""
        lasers = int(rng.choice([16, 32, 32, 40, 64, 64, 128]))
        elevations = _fan(rng.uniform(2, 22), -rng.uniform(14, 32), lasers, rng.choice([0, rng.uniform(0, 0.8)]))
        order = [np.arange(lasers), np.arange(lasers)[::-1], _interleaved(lasers), rng.permutation(lasers)]
        columns = int(rng.choice([512, 1024, 1024, 2048, int(rng.integers(900, 2300)), 1800]))
        stagger = rng.uniform(-1, 1, rng.choice([2, 4, 8, lasers])) * rng.choice([0, 0.15, 3, 6])
        return Sensor(
            elevations=_floats(
                (elevations + rng.normal(0, 0.02, lasers))[order[rng.choice(4, p=[0.5, 0.3, 0.15, 0.05])]]
            ),
            columns=columns,
            azimuth_offsets=_floats(np.resize(stagger, lasers)),
            height_offsets=_floats(rng.choice([0, 0.04, 0.2]) * rng.uniform(0.6, 1, lasers)),
            encoder_ticks=int(rng.choice([0, columns, 4000, 36000, 90112])),
            azimuth_jitter=rng.choice([0, 0.002, 0.01]),
            clockwise=rng.random() < 0.7,
            range_noise=rng.uniform(0.003, 0.025),
            range_step=rng.choice([0, 0.001, 0.002, 0.004, 0.008]),
            max_range=rng.uniform(50, 140),
            dropout=rng.choice([0, 0.005, 0.02, 0.08]),
            travel=rng.uniform(0, 1.2) * (rng.random() < 0.2),
            mount_height=rng.uniform(0.6, 2.4),
            order="ring" if rng.random() < 0.4 else "firing",
            missed=("omit", "omit", "nan", "zero")[rng.integers(4)],
            returns=1 + int(rng.random() < 0.12),
            intensity_max=rng.choice([1.0, 255.0]),
            intensity_levels=int(rng.choice([100, 255])),
            with_ring=rng.random() < 0.5,
            with_time=rng.random() < 0.4,
            intensity_noise=0.003 * 10 ** rng.random(),
            powers=int(rng.choice([1, 4, 6, 8])),
        )

    def shots(self, rng: np.random.Generator) -> Shots:
        lasers = len(self.elevations)
        turn = np.arange(self.columns) / self.columns
        encoder = 360 * turn + rng.normal(0, self.azimuth_jitter, self.columns)
        if self.encoder_ticks:
            encoder = np.rint(encoder * self.encoder_ticks / 360) * 360 / self.encoder_ticks
        azimuth = np.radians((-encoder if self.clockwise else encoder) + np.c_[self.azimuth_offsets or (0,) * lasers,])
        elevation = np.radians(np.c_[self.elevations,])
        level = np.cos(elevation)
        directions = np.broadcast_arrays(level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation))
        origins = np.broadcast_arrays(self.travel * (turn - 0.5), 0.0, np.c_[self.height_offsets or (0,) * lasers,])
        seconds = SWEEP_SECONDS * (turn + np.c_[:lasers] / lasers / self.columns)
        return Shots(np.reshape(origins, (3, -1)), np.reshape(directions, (3, -1)), seconds.ravel())


def _floats(values: np.ndarray) -> tuple[float, ...]:
    return tuple(values.tolist())


def _interleaved(lasers: int) -> np.ndarray:
    return np.arange(lasers)[::-1].reshape(2, -1).T.ravel()


def _fan(top: float, bottom: float, lasers: int, crowding: float = 0.0) -> np.ndarray:
    """Elevations from the top down. `crowding`, 0 to 1, draws them towards the horizon."""
    even = np.linspace(top, bottom, lasers)
    return even * (1 - crowding + crowding * (even / np.where(even > 0, top, bottom)) ** 2)


_OUSTER = Sensor(
    _floats(_fan(16.6, -16.6, 64)),
    columns=1024,
    azimuth_offsets=(3.1, 0.9, -1.2, -3.3) * 16,
    height_offsets=(0.036,) * 64,
    encoder_ticks=90112,
    azimuth_jitter=0.0,
    range_step=0.001,
    order="ring",
    missed="zero",
    with_ring=True,
    with_time=True,
)
_HESAI = Sensor(_floats(_fan(15, -16, 32)), 2000, range_noise=0.006, range_step=0.004, with_ring=True, with_time=True)

# Each is shaped like the product that it is named after, and is no calibration of one.
SENSORS = {
    "hdl64": Sensor(
        _floats(np.r_[_fan(2.0, -8.3, 32), np.linspace(-8.8, -24.3, 32)]),
        columns=2000,
        azimuth_offsets=_floats(0.09 * np.sin(2.4 * np.arange(64))),
        height_offsets=_floats(np.r_[np.linspace(0.21, 0.195, 32), np.linspace(0.135, 0.115, 32)]),
        encoder_ticks=4000,
        azimuth_jitter=0.025,
        clockwise=False,
        order="ring",
        intensity_max=1.0,
        intensity_levels=100,
    ),
    "hdl32": Sensor(_floats(_fan(10.67, -30.67, 32)[::-1]), 1085, mount_height=1.84, with_ring=True),
    "vlp16": Sensor(_floats(_fan(15, -15, 16)[_interleaved(16)]), mount_height=1.0, with_ring=True, with_time=True),
    "vls128": Sensor(
        _floats(_fan(15, -25, 128, 0.75)),
        azimuth_offsets=_floats(np.tile(np.linspace(-6.35, 6.35, 8), 16)),
        range_step=0.004,
        max_range=140.0,
        with_ring=True,
    ),
    "ouster64": _OUSTER,
    "ouster128": replace(
        _OUSTER,
        elevations=_floats(_fan(22, -22, 128)),
        azimuth_offsets=(4.2, 1.4, -1.4, -4.2) * 32,
        height_offsets=(0.036,) * 128,
        missed="nan",
    ),
    "hesai32": _HESAI,
    "hesai64": replace(
        _HESAI,
        elevations=_floats(_fan(15, -25, 64, 0.7)),
        azimuth_offsets=(-1.04, 1.04, 3.12, 5.2, -5.2, -3.12, -1.04, 1.04) * 8,
        columns=1800,
        returns=2,
    ),
}
