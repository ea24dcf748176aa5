import dataclasses
from functools import cache

import numpy as np
import pytest

import sgpc
from sgpc.simulator import SENSORS
from sgpc.simulator.airborne import Flight, simulate_survey


@pytest.fixture(scope="session")
def small_scan():
    """small_scan(sensor, **changes): a simulated street from a preset sensor with 500 columns."""

    @cache
    def scan(sensor="hdl32", **changes):
        return sgpc.simulate(1, sensor=dataclasses.replace(SENSORS[sensor], **{"columns": 500, **changes}))

    return scan


@pytest.fixture(scope="session")
def survey():
    """survey(**changes): a simulated tile of about 30,000 points a flight line."""

    @cache
    def fly(**changes):
        return simulate_survey(np.random.default_rng(1), Flight(**{"side": 70, **changes}))

    return fly


def _room(directions, rng):
    """The ranges to the walls of a room with a pillar, with a centimetre of noise."""
    with np.errstate(divide="ignore"):
        ranges = (np.where(directions > 0, [9, 6, 5], [7, 5, 1.5]) / np.abs(directions)).min(axis=-1)
    is_pillar = np.abs(np.arctan2(directions[..., 1], directions[..., 0]) - 0.2) < 0.05
    return np.where(is_pillar, 0.5, 1) * ranges + rng.normal(0, 0.01, ranges.shape)


@pytest.fixture(scope="session")
def rosette():
    """rosette(beams, missed, ...): 12,000 shots of a sensor whose prisms sweep a few beams together."""

    @cache
    def scan(beams=1, missed="none", order="firing", apart=0.02, lost=0.05):
        rng = np.random.default_rng(0)
        turn = np.arange(12_000 // beams)[:, None] * 0.01
        aim = 0.3 * (np.exp(1j * turn) + np.exp(-0.618j * turn)) + 1j * apart * np.arange(beams)
        directions = np.stack([np.ones(aim.shape), aim.real, aim.imag], axis=-1)
        directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
        points = (directions * _room(directions, rng)[..., None]).astype(np.float32)
        is_missed = (rng.random(aim.shape) < lost) | (aim.imag > 0.5) if missed != "none" else np.zeros(aim.shape, bool)
        if order == "beam":
            points, is_missed = points.swapaxes(0, 1), is_missed.T
        points[is_missed] = 0
        return points[~is_missed] if missed == "omit" else points.reshape(-1, 3)

    return scan


@pytest.fixture(scope="session")
def depth_image():
    """(120, 160, 3) float32 in a camera's optical frame, from whole millimetres, with NaN where it has no depth."""
    rng = np.random.default_rng(0)
    down, across = np.mgrid[:120, :160]
    rays = np.stack([(across - 79.5) / 131.25, (down - 59.5) / 131.25, np.ones(down.shape)], axis=-1)
    depths = (_room(rays[..., [2, 0, 1]], rng) / 4).round(3)
    depths[(np.hypot(across - 40, down - 50) < 20) | (across > 155) | (down < 3)] = np.nan
    return (rays * depths.astype(np.float32)[..., None]).astype(np.float32)
