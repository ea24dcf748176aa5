"""What a sensor reports as intensity."""

import numpy as np

from sgpc.simulator.sensor import Sensor

BRIGHTEST = 0.99


def reported_intensity(brightness: np.ndarray, sensor: Sensor, rng: np.random.Generator) -> np.ndarray:
    """For each shot's brightness from 0 to 1, ring after ring."""
    gains = np.repeat(1 + 0.1 * np.sin(2.4 * np.arange(len(sensor.elevations))), sensor.columns)
    brightness = brightness * gains + rng.normal(0, sensor.intensity_noise, len(brightness))
    if sensor.powers > 1:
        brightness = _under_power_control(brightness.reshape(-1, sensor.columns), sensor.powers, rng).ravel()
    levels = np.rint(np.clip(brightness, 0, BRIGHTEST) * sensor.intensity_levels)
    return levels * sensor.intensity_max / sensor.intensity_levels


def _under_power_control(brightness: np.ndarray, powers: int, rng: np.random.Generator) -> np.ndarray:
    """Each laser turns its power down after a strong return and up after a weak one, so it often hunts between two.

    No power is calibrated quite like the next, and returns that are too weak to measure read as 0.
    """
    lasers = np.arange(len(brightness))
    wanted = (powers - 1) * np.log(np.clip(brightness, 0.03, 1)) / np.log(0.03)  # The power that would suit each.
    patience = rng.uniform(0, 0.8, len(lasers))  # How far off a laser lets its power be.
    delay = rng.choice([1, 1, 2])  # Shots before it reacts.
    used = np.zeros(brightness.shape, int)
    for column in range(1, brightness.shape[1]):
        seen = max(column - delay, 0)
        miss = wanted[:, seen] - used[:, seen]
        used[:, column] = np.clip(used[:, column - 1] + np.sign(miss) * (np.abs(miss) > patience), 0, powers - 1)

    spread = rng.uniform(0.05, 0.3)
    gains = np.exp(rng.normal(0, spread, powers) + rng.normal(0, spread / 2, (len(lasers), powers)))
    measured = brightness * gains[lasers[:, None], used] * np.exp(rng.uniform(-0.25, 0.25) * (used - wanted))
    floors = rng.uniform(0, 0.2) * rng.uniform(0.3, 1.7, (len(lasers), 1))
    return np.where(measured < floors, 0, measured)
