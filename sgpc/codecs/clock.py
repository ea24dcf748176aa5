"""A column of times that advance by whole pulses: how many, and the little that is left."""

from collections.abc import Sequence

import numpy as np

from sgpc import _codecs
from sgpc.codecs.columns import Surroundings, read_coded_column, write_column
from sgpc.container.binary import Reader, Writer
from sgpc.tolerance import spread_rows

FRACTION_BITS = 12  # Of the period.
LONGEST_PERIOD = 2**30
MOST_PULSES = 2**20


def write_clock(
    writer: Writer, times: np.ndarray, choices: Sequence[Surroundings], network: _codecs.Network | None
) -> np.ndarray | None:
    """Returns the number of pulses up to each row, or None if time does not follow the rows."""
    times = times.astype(np.int64, copy=False)
    steps = np.diff(times, prepend=times[0])
    period = _find_period(steps)
    writer.uint(period)
    if not period:
        return write_column(writer, times, choices, network)
    pulses = np.rint(np.clip(steps * (2**FRACTION_BITS / period), -MOST_PULSES, MOST_PULSES)).astype(np.int64)
    writer.sint(times[0])
    write_column(writer, pulses, _for_pulses(choices), network)
    write_column(writer, steps - _lengths(pulses, period), _for_rests(pulses), network)
    return np.cumsum(pulses)


def read_clock(
    reader: Reader, count: int, choices: Sequence[Surroundings], network: _codecs.Network | None
) -> tuple[np.ndarray, np.ndarray | None]:
    period = reader.uint(LONGEST_PERIOD << FRACTION_BITS, "a clock's period")
    if not period:
        return read_coded_column(reader, count, choices, network)
    first = reader.int64()
    pulses = read_coded_column(reader, count, _for_pulses(choices), network)[0]
    rests = read_coded_column(reader, count, _for_rests(pulses), network)[0]
    return np.cumsum(_lengths(pulses, period) + rests) + first, np.cumsum(pulses)


def _lengths(pulses: np.ndarray, period: int) -> np.ndarray:
    return pulses * period + (1 << FRACTION_BITS - 1) >> FRACTION_BITS


def _for_pulses(choices: Sequence[Surroundings]) -> list[Surroundings]:
    return [choice._replace(is_centred=True) for choice in choices]


def _for_rests(pulses: np.ndarray) -> list[Surroundings]:
    kinds = np.minimum(pulses.view(np.uint64), 15).astype(np.uint8)
    return [Surroundings(kinds=kinds, is_centred=True)]


def _find_period(steps: np.ndarray) -> int:
    """The usual shortest step, in fixed point, or 0 if steps do not gather around its multiples."""
    sample = steps[spread_rows(len(steps), 4096)].astype(np.float64)
    forward = np.sort(sample[sample > 0])
    if len(forward) < 64 or len(forward) < 3 * np.count_nonzero(sample < 0):
        return 0
    period = forward[len(forward) // 12]
    for most in (1.4, 4.5, 20.5):
        short = forward[(forward > 0.6 * period) & (forward < most * period)]
        period = short.sum() / np.rint(short / period).sum()
    is_regular = np.median(np.abs(forward / period - np.rint(forward / period))) < 0.15
    return round(period * 2**FRACTION_BITS) if is_regular and period < LONGEST_PERIOD else 0
