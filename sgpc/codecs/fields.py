"""One field of any number type, exact or within a tolerance, as columns of integers."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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


def write_field(
    writer: Writer,
    values: np.ndarray,
    choices: Sequence[Surroundings] = ALONE,
    tolerance: float = 0.0,
    are_names: bool = False,
) -> Field:
    if values.dtype.kind == "f":
        return _write_floats(writer, values, choices, tolerance)
    return _write_integers(writer, values, choices, 0 if values.dtype == bool else tolerance, are_names)


def read_field(reader: Reader, count: int, dtype: np.dtype, choices: Sequence[Surroundings] = ALONE) -> Field:
    if dtype.kind != "f":
        return _read_integers(reader, count, dtype, choices)
    grid = reader.uint(OWN_DIVISOR, "a field's grid")
    if grid == 0:
        bits, column = _read_integers(reader, count, np.dtype(np.int64), choices)
        return Field(from_sortable(bits, dtype), column)
    divisor = reader.fixed("d")[0] if grid == OWN_DIVISOR else DIVISORS[grid - 1]
    reader.check(0 < divisor < np.inf, "a field's grid has no size")
    multiples, column = _read_integers(reader, count, np.dtype(np.int64), choices)
    return Field(_corrected(_on_grid(multiples, divisor, dtype), read_column(reader, count)), column)


def sortable(values: np.ndarray) -> np.ndarray:
    """A float's bits as an int64 that rises with its value, so that neighbouring floats differ by one."""
    bits = values.view(f"i{values.itemsize}")
    return _flip_negatives(bits).astype(np.int64, copy=False)


def from_sortable(numbers: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return _flip_negatives(numbers.astype(f"i{dtype.itemsize}", copy=False)).view(dtype)


def _flip_negatives(bits: np.ndarray) -> np.ndarray:
    return bits ^ (bits >> (8 * bits.itemsize - 1) & np.iinfo(bits.dtype).max)


def _write_floats(writer: Writer, values: np.ndarray, choices: Sequence[Surroundings], tolerance: float) -> Field:
    with np.errstate(all="ignore"):
        grid, divisor = _choose_grid(values, tolerance)
        writer.uint(grid)
        if grid == 0:
            return Field(values, _write_integers(writer, sortable(values), choices).column)
        if grid == OWN_DIVISOR:
            writer.fixed("d", divisor)
        exact = values.astype(np.float64)
        scaled = np.rint(exact * divisor)
        if not (is_near := np.abs(scaled) < LARGEST_MULTIPLE).all():
            scaled[~is_near] = 0
        multiples = scaled.astype(np.int64)
        column = _write_integers(writer, multiples, choices).column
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


def _write_integers(
    writer: Writer, values: np.ndarray, choices: Sequence[Surroundings], tolerance: float = 0.0, are_names: bool = False
) -> Field:
    step = 1 if are_names else _choose_step(values, tolerance)
    writer.uint(step - 1)
    if step == 1:
        return Field(values, write_column(writer, values, choices, are_names=are_names))
    low, span = int(values.min()), int(values.max()) - int(values.min())
    writer.uint(low % 2**64, span)
    offsets = values.astype(np.uint64) - np.uint64(low % 2**64)
    multiples, rest = np.divmod(offsets, np.uint64(step))
    # Both extremes stay exact, since no-data markers are usually one of them.
    multiples += (rest > step // 2) | ((offsets == span) & (rest > 0))
    column = write_column(writer, multiples.view(np.int64), choices)
    return Field(_from_multiples(multiples, step, low % 2**64, span, values.dtype), column)


def _choose_step(values: np.ndarray, tolerance: float) -> int:
    """The step that the tolerance allows, or a larger one that every difference is a multiple of."""
    allowed = 2 * int(min(tolerance, 2**61)) + 1
    if values.itemsize == 1 or len(values) < GRID_SAMPLE:
        return allowed
    sample = values[spread_rows(len(values), GRID_SAMPLE)].tolist()
    common = math.gcd(*(value - sample[0] for value in sample))
    fits = allowed < common <= np.iinfo(values.dtype).max and (values % common == sample[0] % common).all()
    return common if fits else allowed


def _read_integers(reader: Reader, count: int, dtype: np.dtype, choices: Sequence[Surroundings]) -> Field:
    step = reader.uint(2**64 - 2, "a field's step") + 1
    extremes = (reader.uint(2**64 - 1), reader.uint(2**64 - 1)) if step > 1 else None
    multiples, column = read_coded_column(reader, count, choices)
    if extremes is None:
        return Field(multiples.astype(dtype, copy=False), column)
    return Field(_from_multiples(multiples.view(np.uint64), step, *extremes, dtype), column)


def _from_multiples(multiples: np.ndarray, step: int, low: int, span: int, dtype: np.dtype) -> np.ndarray:
    offsets = np.where(multiples > span // step, np.uint64(span), multiples * np.uint64(step))
    return (offsets + np.uint64(low)).astype(dtype)
