"""One field of any number type, exact or within a tolerance, as columns of integers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.codecs.clock import read_clock, write_clock
from sgpc.codecs.columns import ALONE, Surroundings, read_coded_column, read_column, write_column
from sgpc.container.binary import Reader, Writer
from sgpc.sampling import spread_rows
from sgpc.tolerance import SAFETY

# Floats are often whole numbers over one of these: decimals, fixed point, and 8-bit or 16-bit values scaled to 1.
DIVISORS = np.array([1, 10, 100, 255, 1e3, 1e4, 65535, 65536, 1e5, 1e6, 1e7, 1e8, 1e9])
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


class FloatGrid(NamedTuple):
    number: int = 0  # 0 for none, then the DIVISORS from 1, then OWN_DIVISOR.
    divisor: float = 0.0
    is_product: bool = False  # Values were multiplied by a rounded step, as drivers do, and not divided.

    def values(self, multiples: np.ndarray, dtype: np.dtype) -> np.ndarray:
        with np.errstate(all="ignore"):
            if self.is_product:
                return multiples.astype(dtype) * dtype.type(1 / self.divisor)
            return (multiples / self.divisor).astype(dtype, copy=False)


def code_field(stream: Reader | Writer, values: np.ndarray, count: int, hints: Hints, tolerance: float = 0.0) -> Field:
    """Write `values`, or read `count` of their type."""
    if isinstance(stream, Reader):
        return _read_field(stream, count, values.dtype, hints)
    values = np.ascontiguousarray(values)
    if values.dtype.kind == "f":
        return _write_floats(stream, values, hints, tolerance)
    return _write_integers(stream, values, hints, tolerance, _estimated(hints, 1.0, values.dtype))


def own_step(values: np.ndarray) -> float:
    """The step of the decimal grid that floats lie on, or 0."""
    with np.errstate(all="ignore"):
        grid = _choose_grid(values, 0.0) if values.dtype.kind == "f" else FloatGrid()
    return 1 / grid.divisor if grid.number else 0.0


def sortable(values: np.ndarray) -> np.ndarray:
    """A float's bits as an int64 that rises with its value, so that neighbouring floats differ by one."""
    bits = values.view(f"i{values.itemsize}")
    return _flip_negatives(bits).astype(np.int64, copy=False)


def from_sortable(numbers: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return _flip_negatives(numbers.astype(f"i{dtype.itemsize}", copy=False)).view(dtype)


def _flip_negatives(bits: np.ndarray) -> np.ndarray:
    if bits.min(initial=0) >= 0:
        return bits
    return bits ^ (bits >> (8 * bits.itemsize - 1) & np.iinfo(bits.dtype).max)


def _read_field(reader: Reader, count: int, dtype: np.dtype, hints: Hints) -> Field:
    if dtype.kind != "f":
        return _read_integers(reader, count, dtype, hints, _estimated(hints, 1.0, dtype))
    number, is_product = divmod(reader.uint(2 * OWN_DIVISOR + 1, "a field's grid"), 2)
    divisor = reader.fixed("d")[0] if number == OWN_DIVISOR else DIVISORS[number - 1] if number else 0.0
    reader.check(0 < divisor < np.inf or not number, "a field's grid has no size")
    numbers, column = _read_integers(reader, count, np.dtype(np.int64), hints, _estimated(hints, divisor, dtype))
    if number == 0:
        return Field(from_sortable(numbers, dtype), column)
    decoded = FloatGrid(number, divisor, bool(is_product)).values(numbers, dtype)
    if reader.uint(1, "whether a field is corrected"):
        decoded = from_sortable(sortable(decoded) + read_column(reader, count, _for_corrections(hints)), dtype)
    return Field(decoded, column)


def _write_floats(writer: Writer, values: np.ndarray, hints: Hints, tolerance: float) -> Field:
    with np.errstate(all="ignore"):
        grid = _choose_grid(values, tolerance)
        writer.uint(2 * grid.number + grid.is_product)
        estimated = _estimated(hints, grid.divisor, values.dtype)
        if grid.number == 0:
            return Field(values, _write_integers(writer, sortable(values), hints, 0, estimated).column)
        if grid.number == OWN_DIVISOR:
            writer.fixed("d", grid.divisor)
        scaled = np.multiply(values, grid.divisor, dtype=np.float64)
        if not -LARGEST_MULTIPLE < scaled.min() <= scaled.max() < LARGEST_MULTIPLE:
            scaled[~(np.abs(scaled) < LARGEST_MULTIPLE)] = 0
        multiples = np.rint(scaled, out=scaled).astype(np.int64)
        column = _write_integers(writer, multiples, hints, 0, estimated).column
        decoded = grid.values(multiples, values.dtype)
        # Whatever the grid misses, such as NaN or a no-data marker, is put right bit for bit.
        is_wrong = decoded.view(f"i{values.itemsize}") != values.view(f"i{values.itemsize}")
        if tolerance:
            is_wrong &= ~(np.abs(np.subtract(decoded, values, dtype=np.float64)) <= tolerance * SAFETY)
            is_wrong |= ~np.isfinite(values) | (np.abs(values) == np.finfo(values.dtype).max)
    writer.uint(is_corrected := is_wrong.any())
    if not is_corrected:
        return Field(decoded, column)
    corrections = (sortable(values) - sortable(decoded)) * is_wrong
    write_column(writer, corrections, _for_corrections(hints))
    return Field(from_sortable(sortable(decoded) + corrections, values.dtype), column)


def _for_corrections(hints: Hints) -> list[Surroundings]:
    return [Surroundings(kinds=hints.choices[0].kinds, is_centred=True)]


def _estimated(hints: Hints, divisor: float, dtype: np.dtype) -> np.ndarray | None:
    """The estimates as the integers that are coded."""
    if hints.estimates is None:
        return None
    with np.errstate(all="ignore"):
        if divisor == 0:
            return sortable(hints.estimates.astype(dtype))
        return np.rint(np.clip(hints.estimates * divisor, -LARGEST_MULTIPLE, LARGEST_MULTIPLE)).astype(np.int64)


def _choose_grid(values: np.ndarray, tolerance: float) -> FloatGrid:
    """The values' own grid if it is as coarse as the tolerance allows, else the tolerance's."""
    sample = values[spread_rows(len(values), GRID_SAMPLE)]
    sample = sample[np.abs(sample) < np.finfo(values.dtype).max]
    if len(sample) == 0:
        return FloatGrid()
    spacing = np.spacing(np.abs(sample))
    usual_spacing = float(np.sort(spacing)[len(sample) * 9 // 10])
    step = 2 * (tolerance * SAFETY**2 - usual_spacing / 2)  # Leaves room for the cast.
    divisors = DIVISORS[: np.count_nonzero(DIVISORS * max(4 * usual_spacing, step) <= 1), None]
    multiples = np.rint(sample * divisors)
    misses = np.abs((multiples / divisors).astype(values.dtype) - sample)
    fitting = np.flatnonzero((misses <= spacing * (tolerance == 0)).mean(axis=1) >= 0.95)
    if len(fitting):
        index = int(fitting[0])
        grids = [FloatGrid(index + 1, float(DIVISORS[index]), is_product) for is_product in (False, True)]
        return min(grids, key=lambda grid: int(np.count_nonzero(grid.values(multiples[index], sample.dtype) != sample)))
    if step > 2 * usual_spacing and 0 < 1 / step < np.inf:
        return FloatGrid(OWN_DIVISOR, 1 / step)
    return FloatGrid()


def _write_integers(
    writer: Writer, values: np.ndarray, hints: Hints, tolerance: float, estimated: np.ndarray | None
) -> Field:
    def write(column: np.ndarray, estimated: np.ndarray | None) -> np.ndarray | None:
        column = column if estimated is None else column.astype(np.int64) - estimated
        if hints.is_clock:
            return write_clock(writer, column, hints.choices, hints.network)
        is_hurried = hints.network is None
        return write_column(
            writer, column, hints.choices, hints.network, are_names=hints.are_names, is_hurried=is_hurried
        )

    step = 1 if hints.are_names or values.dtype == bool else _choose_step(values, tolerance * (estimated is None))
    writer.uint(step - 1)
    if step == 1:
        return Field(values, write(values, estimated))
    offsets, low = _offsets(values)
    span = int(offsets.max())
    writer.uint(low, span)
    multiples = offsets // step
    if tolerance:
        # Both extremes stay exact, since no-data markers are usually one of them.
        rest = offsets - multiples * step
        multiples += (rest > step // 2) | ((offsets == span) & (rest > 0))
        values = _from_multiples(multiples, step, low, span, values.dtype)
    return Field(values, write(multiples, _in_steps(estimated, low, step)))


def _offsets(values: np.ndarray) -> tuple[np.ndarray, int]:
    """From the lowest value, and that value. Both are unsigned, and as wide as the values."""
    unsigned = np.dtype(f"u{values.itemsize}")
    low = values.min().astype(unsigned)
    return values.view(unsigned) - low, int(low)


def _in_steps(estimated: np.ndarray | None, low: int, step: int) -> np.ndarray | None:
    if estimated is None:
        return None
    return (estimated - np.uint64(low).astype(np.int64) + step // 2 % 2**62) // min(step, 2**62)


def _choose_step(values: np.ndarray, tolerance: float) -> int:
    """The step that the tolerance allows, or a larger one that every difference is a multiple of."""
    allowed = min(2 * int(min(tolerance, 2**61)) + 1, 256**values.itemsize - 1)
    if values.itemsize == 1 or len(values) < GRID_SAMPLE:
        return allowed
    common = int(np.gcd.reduce(_offsets(values[spread_rows(len(values), GRID_SAMPLE)])[0]))
    if common > allowed:
        offsets = _offsets(values)[0]
        common = int(np.gcd.reduce(offsets[offsets // common * common != offsets], initial=common))
    return max(common, allowed)


def _read_integers(reader: Reader, count: int, dtype: np.dtype, hints: Hints, estimated: np.ndarray | None) -> Field:
    most = 256**dtype.itemsize - 1
    step = reader.uint(0 if dtype.kind == "b" else most - 1, "a field's step") + 1
    if step > 1:
        low, span = reader.uint(most, "a field's lowest value"), reader.uint(most, "a field's span")
        estimated = _in_steps(estimated, low, step)
    read = read_clock if hints.is_clock else read_coded_column
    multiples, column = read(reader, count, hints.choices, hints.network)
    multiples = multiples if estimated is None else multiples + estimated
    if step == 1:
        return Field(multiples.astype(dtype, copy=False), column)
    return Field(_from_multiples(multiples.astype(f"u{dtype.itemsize}"), step, low, span, dtype), column)


def _from_multiples(multiples: np.ndarray, step: int, low: int, span: int, dtype: np.dtype) -> np.ndarray:
    values = multiples * step
    values[multiples > span // step] = span
    values += low
    return values.view(dtype)
