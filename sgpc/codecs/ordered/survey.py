"""Airborne surveys. Returns and time go first, since they say where a point lies; its place then finds neighbours."""

import numpy as np

from sgpc import _codecs
from sgpc.cloud import PointCloud
from sgpc.codecs.attributes import FieldChain, is_clock
from sgpc.codecs.columns import Surroundings
from sgpc.codecs.fields import Hints, code_field
from sgpc.container.binary import Writer
from sgpc.sampling import median

RETURNS = ("return_number", "number_of_returns")
TRIAL_ROWS = 4096
FAR_METRES = 10_000


def is_survey(cloud: PointCloud) -> bool:
    """Whether the cloud has a LAS file's times and lies far from its origin, so that it is no one sensor's scan."""
    times = cloud.attributes.get("gps_time")
    if times is None or cloud.grid is None or times.ndim != 1 or times[0] == times[-1]:
        return False
    return bool(np.abs(cloud.points[len(cloud) // 2] * cloud.metres_per_unit).max() > FAR_METRES)


def code_leads(chain: FieldChain) -> list[Surroundings]:
    """Code the attributes that come before the points, and return the ways in which coordinates can lean on them."""
    is_last = np.ones(chain.count, np.uint8)
    starts_pulse = None
    if (returns := _code_returns(chain)) is not None:
        is_last, starts_pulse = (returns[0] >= returns[1]).view(np.uint8), (returns[0] <= 1).view(np.uint8)
    kinds = is_last + 2 * np.roll(is_last, 1)
    chain.kinds = kinds if starts_pulse is None else kinds + 4 * starts_pulse

    pulses = None if starts_pulse is None else np.cumsum(starts_pulse, dtype=np.int64)
    attributes = chain.cloud.attributes
    if clock := next((name for name in attributes if is_clock(name) and attributes[name].ndim == 1), None):
        hints = Hints([Surroundings(kinds=chain.kinds)], chain.network, is_clock=True)
        stream, tolerance = chain.parts.attributes[clock], chain.tolerances.get(clock, 0.0)
        chain.attributes[clock], ticks = code_field(stream, attributes[clock], chain.count, hints, tolerance)
        pulses = pulses if ticks is None else ticks
    if pulses is None:
        return [Surroundings()]
    passed = np.diff(pulses, prepend=pulses[0]).view(np.uint64)
    kinds += 4 * ((passed > 0).view(np.uint8) + (passed > 1) + (passed > 8))
    chain.kinds = kinds
    return [Surroundings(kinds=kinds, guides=(pulses,))]


def find_neighbours(chain: FieldChain, axes: list[np.ndarray]) -> None:
    """Give the chain near rows on earlier scan lines. `axes` are x, y and z as they were coded."""
    stream = chain.parts["points"]
    if isinstance(stream, Writer):
        trial = [axis[len(axis) // 3 :][:TRIAL_ROWS] for axis in axes]
        first = int(median(np.abs(np.diff(trial[0])) + np.abs(np.diff(trial[1])))).bit_length()
        shifts = range(min(max(first - 3, 0), 25), min(first + 2, 30))
        stream.uint(shift := min(shifts, key=lambda shift: _codecs.find_nearby(trial, shift)[2].sum()))
    else:
        shift = stream.uint(30, "the size of a cell")
    up, chain.side, levels = _codecs.find_nearby(axes, shift)
    distances = np.clip((levels >> 7) - (shift - 2), 0, 3).astype(np.uint8)
    chain.ups, chain.kinds = [up, None], 4 * distances + (0 if chain.kinds is None else chain.kinds & 3)


def _code_returns(chain: FieldChain) -> tuple[np.ndarray, np.ndarray] | None:
    """Both in one column, since each says much about the other's next value. None if they tell nothing."""
    both = [chain.cloud.attributes.get(name) for name in RETURNS]
    if any(values is None or values.ndim != 1 or values.dtype != np.uint8 for values in both):
        return None
    number, total = (chain.cloud.attributes[name].astype(np.uint16) for name in RETURNS)
    stream = chain.parts.attributes[RETURNS[0]]
    packed, column = code_field(stream, total << 8 | number, chain.count, Hints(are_names=True))
    returns = packed.astype(np.uint8), (packed >> 8).astype(np.uint8)
    chain.attributes.update(zip(RETURNS, returns, strict=True))
    return None if column is None else returns
