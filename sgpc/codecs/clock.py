"""A column of times that advance by whole pulses: how many, and the little that is left."""

from collections.abc import Sequence

import numpy as np

from sgpc import _codecs
from sgpc.codecs.columns import Form, Surroundings, read_coded_column, write_column
from sgpc.container.binary import Reader, Writer
from sgpc.sampling import spread_rows

FRACTION_BITS = 12  # Of the period.
LONGEST_PERIOD = 2**30
MOST_PULSES = 2**20


def write_clock(
    writer: Writer, times: np.ndarray, choices: Sequence[Surroundings], network: _codecs.Network | None
) -> np.ndarray | None:
    """Returns the number of pulses up to each row, or if there is no period what `write_column` does."""
    times = times.astype(np.int64, copy=False)
    period = _find_period(times)
    writer.uint(period)
    column = write_column(writer, times, _with_clock(choices, period), network, is_hurried=network is None)
    return _pulses(times, period) if period else column


def read_clock(
    reader: Reader, count: int, choices: Sequence[Surroundings], network: _codecs.Network | None
) -> tuple[np.ndarray, np.ndarray | None]:
    period = reader.uint(LONGEST_PERIOD << FRACTION_BITS, "a clock's period")
    times, column = read_coded_column(reader, count, _with_clock(choices, period), network)
    return times, _pulses(times, period) if period else column


def _with_clock(choices: Sequence[Surroundings], period: int) -> Sequence[Surroundings]:
    return [*choices, Surroundings(kinds=choices[0].kinds, form=Form.CLOCK, period=period)] if period else choices


def _pulses(times: np.ndarray, period: int) -> np.ndarray:
    pulses = np.zeros(len(times), np.int64)
    steps = np.subtract(times[1:], times[:-1], out=pulses[1:]) * (2**FRACTION_BITS / period)
    pulses[1:] = np.rint(np.clip(steps, -MOST_PULSES, MOST_PULSES, out=steps), out=steps)
    return np.cumsum(pulses, out=pulses)


def _find_period(times: np.ndarray) -> int:
    """The usual shortest step, in fixed point, or 0 if steps do not gather around its multiples."""
    rows = spread_rows(len(times), 4096)
    sample = (times[rows] - times[rows - 1]).astype(np.float64)
    forward = np.sort(sample[sample > 0])
    if len(forward) < 64 or len(forward) < 3 * np.count_nonzero(sample < 0):
        return 0
    period = forward[len(forward) // 12]
    for most in (1.4, 4.5, 20.5):
        short = forward[(forward > 0.6 * period) & (forward < most * period)]
        period = short.sum() / np.rint(short / period).sum()
    is_regular = np.median(np.abs(forward / period - np.rint(forward / period))) < 0.15
    return round(period * 2**FRACTION_BITS) if is_regular and period < LONGEST_PERIOD else 0
