"""One field of any number type, exact or within a tolerance, as columns of integers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.codecs.clock import read_clock, write_clock
from sgpc.codecs.columns import ALONE, Surroundings, read_coded_column, read_column, write_column
from sgpc.container.binary import Reader, Writer
from sgpc.tolerance import SAFETY, spread_rows

# Floats are often whole numbers over one of these: decimals, and 8-bit or 16-bit values scaled to 1.
DIVISORS = np.array([1, 10, 100, 255, 1e3, 1e4, 65535, 1e5, 1e6, 1e7, 1e8, 1e9])
OWN_DIVISOR = len(DIVISORS) + 1
GRID_SAMPLE = 256
LARGEST_MULTIPLE = 2.0**52


class Field(NamedTuple):
    values: np.ndarray  # As they decode.
    column: np.ndarray | None  # As they were coded, for later fields to lean on.


class Hints(NamedTuple):
    """What helps to code a field. Both sides must give the same."""

    choices: Sequence[Surroundings] = ALONE
    network: _codecs.Network | None = None
    estimates: np.ndarray | None = None  # Finite float64 near the values. Then only the difference is coded, exactly.
    are_names: bool = False
    is_clock: bool = False


def code_field(stream: Reader | Writer, values: np.ndarray, count: int, hints: Hints, tolerance: float = 0.0) -> Field:
    """Write `values`, or read `count` of their type."""
    if isinstance(stream, Reader):
        return _read_field(stream, count, values.dtype, hints)
    values = np.ascontiguousarray(values)
    if values.dtype.kind == "f":
        return _write_floats(stream, values, hints, tolerance)
    step = 1 if hints.are_names or hints.estimates is not None else _choose_step(values, tolerance)
    return _write_integers(stream, values, hints, step, _estimated(hints, 1.0, values.dtype))


def _read_field(reader: Reader, count: int, dtype: np.dtype, hints: Hints) -> Field:
    if dtype.kind != "f":
        return _read_integers(reader, count, dtype, hints, _estimated(hints, 1.0, dtype))
    grid = reader.uint(OWN_DIVISOR, "a field's grid")
    divisor = reader.fixed("d")[0] if grid == OWN_DIVISOR else DIVISORS[grid - 1] if grid else 0.0
    reader.check(0 < divisor < np.inf or not grid, "a field's grid has no size")
    numbers, column = _read_integers(reader, count, np.dtype(np.int64), hints, _estimated(hints, divisor, dtype))
    if grid == 0:
        return Field(from_sortable(numbers, dtype), column)
    return Field(_corrected(_on_grid(numbers, divisor, dtype), read_column(reader, count)), column)


def _estimated(hints: Hints, divisor: float, dtype: np.dtype) -> np.ndarray | None:
    """The estimates as the integers that are coded."""
    if hints.estimates is None:
        return None
    with np.errstate(all="ignore"):
        if divisor == 0:
            return sortable(hints.estimates.astype(dtype))
        return np.rint(np.clip(hints.estimates * divisor, -LARGEST_MULTIPLE, LARGEST_MULTIPLE)).astype(np.int64)


def own_step(values: np.ndarray) -> float:
    """The step of the decimal grid that floats lie on, or 0."""
    with np.errstate(all="ignore"):
        grid, divisor = _choose_grid(values, 0.0) if values.dtype.kind == "f" else (0, 0.0)
    return 1 / divisor if grid else 0.0


def sortable(values: np.ndarray) -> np.ndarray:
    """A float's bits as an int64 that rises with its value, so that neighbouring floats differ by one."""
    bits = values.view(f"i{values.itemsize}")
    return _flip_negatives(bits).astype(np.int64, copy=False)


def from_sortable(numbers: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return _flip_negatives(numbers.astype(f"i{dtype.itemsize}", copy=False)).view(dtype)


def _flip_negatives(bits: np.ndarray) -> np.ndarray:
    return bits ^ (bits >> (8 * bits.itemsize - 1) & np.iinfo(bits.dtype).max)


def _write_floats(writer: Writer, values: np.ndarray, hints: Hints, tolerance: float) -> Field:
    with np.errstate(all="ignore"):
        grid, divisor = _choose_grid(values, tolerance)
        writer.uint(grid)
        estimated = _estimated(hints, divisor, values.dtype)
        if grid == 0:
            numbers = sortable(values)
            step = _choose_step(numbers, 0) if estimated is None else 1
            return Field(values, _write_integers(writer, numbers, hints, step, estimated).column)
        if grid == OWN_DIVISOR:
            writer.fixed("d", divisor)
        exact = values.astype(np.float64)
        scaled = np.rint(exact * divisor)
        if not (is_near := np.abs(scaled) < LARGEST_MULTIPLE).all():
            scaled[~is_near] = 0
        multiples = scaled.astype(np.int64)
        step = _choose_step(multiples, 0) if estimated is None else 1
        column = _write_integers(writer, multiples, hints, step, estimated).column
        decoded = _on_grid(multiples, divisor, values.dtype)
        # Whatever the grid misses, such as NaN or a no-data marker, is put right bit for bit.
        corrections = sortable(values) - sortable(decoded)
        if tolerance:
            corrections *= ~(np.abs(decoded - exact) <= tolerance * SAFETY)
    write_column(writer, corrections)
    return Field(_corrected(decoded, corrections), column)


def _choose_grid(values: np.ndarray, tolerance: float) -> tuple[int, float]:
    """The values' own grid if it is as coarse as the tolerance allows, else the tolerance's. 0 stands for none."""
    sample = values[spread_rows(len(values), GRID_SAMPLE)]
    sample = sample[np.isfinite(sample)]
    if len(sample) == 0:
        return 0, 0.0
    spacing = np.spacing(np.abs(sample))
    usual_spacing = float(np.sort(spacing)[len(sample) * 9 // 10])
    step = 2 * (tolerance * SAFETY**2 - usual_spacing / 2)  # Leaves room for the cast.
    divisors = DIVISORS[: np.count_nonzero(DIVISORS * max(4 * usual_spacing, step) <= 1), None]
    misses = np.abs((np.rint(sample * divisors) / divisors).astype(values.dtype) - sample)
    fitting = np.flatnonzero((misses <= spacing * (tolerance == 0)).mean(axis=1) >= 0.95)
    if len(fitting):
        return int(fitting[0]) + 1, float(DIVISORS[fitting[0]])
    if step > 2 * usual_spacing and 0 < 1 / step < np.inf:
        return OWN_DIVISOR, 1 / step
    return 0, 0.0


def _on_grid(multiples: np.ndarray, divisor: float, dtype: np.dtype) -> np.ndarray:
    with np.errstate(all="ignore"):
        return (multiples / divisor).astype(dtype, copy=False)


def _corrected(values: np.ndarray, corrections: np.ndarray) -> np.ndarray:
    return from_sortable(sortable(values) + corrections, values.dtype) if corrections.any() else values


def _write_integers(writer: Writer, values: np.ndarray, hints: Hints, step: int, estimated: np.ndarray | None) -> Field:
    def write(column: np.ndarray) -> np.ndarray | None:
        if hints.is_clock:
            return write_clock(writer, column, hints.choices, hints.network)
        is_hurried = hints.network is None
        return write_column(writer, column, hints.choices, hints.network, are_names=hints.are_names, is_hurried=is_hurried)

    writer.uint(step - 1)
    if step == 1:
        return Field(values, write(values if estimated is None else values.astype(np.int64) - estimated))
    low, span = int(values.min()), int(values.max()) - int(values.min())
    writer.uint(low % 2**64, span)
    offsets = values.astype(np.uint64) - np.uint64(low % 2**64)
    multiples = offsets // np.uint64(step)
    rest = offsets - multiples * np.uint64(step)
    if not rest.any():
        return Field(values, write(multiples.view(np.int64)))
    # Both extremes stay exact, since no-data markers are usually one of them.
    multiples += (rest > step // 2) | ((offsets == span) & (rest > 0))
    column = write(multiples.view(np.int64))
    return Field(_from_multiples(multiples, step, low % 2**64, span, values.dtype), column)


def _choose_step(values: np.ndarray, tolerance: float) -> int:
    """The step that the tolerance allows, or a larger one that every difference is a multiple of."""
    allowed = 1 if values.dtype == bool else 2 * int(min(tolerance, 2**61)) + 1
    if values.itemsize == 1 or len(values) < GRID_SAMPLE:
        return allowed
    sample = values[spread_rows(len(values), GRID_SAMPLE)].astype(np.uint64)
    low = values.min().astype(np.uint64)
    common = int(np.gcd.reduce(sample - low))
    if allowed < common:
        offsets = values.astype(np.uint64) - low
        if not np.array_equal(offsets // np.uint64(common) * np.uint64(common), offsets):
            common = int(np.gcd.reduce(offsets))
    return max(common, allowed)


def _read_integers(reader: Reader, count: int, dtype: np.dtype, hints: Hints, estimated: np.ndarray | None) -> Field:
    step = reader.uint(2**64 - 2, "a field's step") + 1
    extremes = (reader.uint(2**64 - 1), reader.uint(2**64 - 1)) if step > 1 else None
    multiples, column = (read_clock if hints.is_clock else read_coded_column)(
        reader, count, hints.choices, hints.network
    )
    if extremes is None:
        return Field((multiples if estimated is None else multiples + estimated).astype(dtype, copy=False), column)
    return Field(_from_multiples(multiples.view(np.uint64), step, *extremes, dtype), column)


def _from_multiples(multiples: np.ndarray, step: int, low: int, span: int, dtype: np.dtype) -> np.ndarray:
    offsets = np.where(multiples > span // step, np.uint64(span), multiples * np.uint64(step))
    return (offsets + np.uint64(low)).astype(dtype)
