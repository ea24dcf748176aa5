"""Numbers in text that have more digits than a float holds, such as seconds since 1970 with nanoseconds.

Such a column is read as float64, with a second column that holds what the float's shortest digits lack.
"""

import math
from collections.abc import Collection, Iterable, Mapping
from decimal import Context, Decimal, InvalidOperation

import numpy as np

from sgpc.io.names import unique

REMAINDER = "_remainder"  # Ends the name of the second column.
SAFE_DIGITS = 15  # Any decimal of so many digits survives a float64.
SAMPLE_LINES = 24  # Of a block, in which long numbers are examined.
LONGEST_TOLD_APART = 24  # Characters. In choosing those lines, longer numbers count as equally long.
LOSES_NANO, LOSES_WHOLE = 2**23, 2**53  # From these sizes on, a float64 lacks the ninth decimal, and the units.
CONVINCING = 8  # So many large cells that all look like printed floats are taken for such.
LARGEST_EXPONENT = 300  # Of ten, either way. A float64 ends soon after.
NANO = 10**9
LATEST_TIME = 1e12  # Seconds.
TIME_BYTES = 32  # More than a cell with such a time has.
_WIDE = Context(prec=1000)


def lines_with_long_numbers(text: str) -> list[str]:
    """From each part of the text, the line with the longest number, if that has more than the safe digits."""
    data = text.encode(errors="surrogateescape")
    codes = np.frombuffer(data, np.uint8)
    starts_run = (codes >= ord(".")) & (codes <= ord("9"))  # In ASCII, only a slash lies between the point and 0.
    for shift in (1, 2, 4, 8):  # Each step doubles the run, to SAFE_DIGITS + 1 characters.
        starts_run = starts_run[:-shift] & starts_run[shift:]
    if not starts_run.any():
        return []
    lengths = starts_run.astype(np.uint8)
    for _ in range(LONGEST_TOLD_APART - SAFE_DIGITS - 1):
        starts_run = starts_run[:-1] & starts_run[1:]
        lengths[: len(starts_run)] += starts_run.view(np.uint8)
    part = len(lengths) // SAMPLE_LINES + 1
    longest = (start + lengths[start : start + part].argmax() for start in range(0, len(lengths), part))
    starts = {data.rfind(b"\n", 0, at) + 1 for at in longest if lengths[at]}
    data += b"\n"
    return [data[start : data.index(b"\n", start)].decode(errors="surrogateescape") for start in sorted(starts)]


def may_lack_units(values: np.ndarray) -> bool:
    return bool((np.abs(values) >= LOSES_WHOLE).any())


def exceed_float64(cells: Iterable[str]) -> bool:
    """False for a column that was printed from float64, with however many digits."""
    finer = []  # Large numbers that look printed, with a last digit finer than a float's last bit.
    for cell in cells:
        if len(cell) <= SAFE_DIGITS:
            continue
        try:
            value = float(cell)
            if abs(value) < LOSES_NANO and cell in (repr(value), f"{value:.18e}"):  # Python's and NumPy's own forms.
                continue
            written = Decimal(cell)
        except (ValueError, InvalidOperation):
            continue
        exponent = written.as_tuple().exponent
        if not isinstance(exponent, int) or abs(written.adjusted()) > LARGEST_EXPONENT:
            continue
        last_digit = Decimal(f"1e{exponent}")
        if 2 * abs(written - Decimal(value)) > last_digit:
            return True
        if abs(value) >= LOSES_NANO and "e" not in cell.lower() and last_digit < math.ulp(value):
            finer.append(written)
    # One time in nanoseconds out of a few hundred looks like a printed float64 by chance.
    return len(finer) < CONVINCING and any(written != Decimal(repr(float(written))) for written in finer)


def remainders(cells: Iterable[str], values: np.ndarray) -> np.ndarray:
    pairs = zip(cells, values.tolist(), (np.isfinite(values) & (values != 0)).tolist(), strict=True)
    return np.array([Decimal(cell) - Decimal(repr(value)) if usable else 0 for cell, value, usable in pairs], float)


def are_like_times(values: np.ndarray) -> bool:
    """Whether all are as large as seconds since 1970, so that their shortest digits have at most nine decimals."""
    return len(values) > 0 and bool(values.min() >= LOSES_NANO and values.max() < LATEST_TIME)


def remainders_of_times(cells: np.ndarray, values: np.ndarray) -> np.ndarray | None:
    """As `remainders`, but many times as fast. None unless all cells, which are bytes, have their point in one place
    and at most nine decimals."""
    codes = cells.view(np.uint8).reshape(len(cells), TIME_BYTES)
    point = cells[0].find(b".")
    if point not in range(TIME_BYTES - 10) or (codes[:, point] != ord(".")).any() or codes[:, point + 10].any():
        return None
    decimals = codes[:, point + 1 : point + 10]
    decimals = np.maximum(decimals, ord("0")) - ord("0")  # A short cell is padded with zero bytes.
    if decimals.max() > 9:
        return None
    nanoseconds = decimals @ 10.0 ** np.arange(8, -1, -1)
    nanoseconds[(nanoseconds > NANO / 2) & (values == np.floor(values))] -= NANO  # These were rounded up to a second.
    return (nanoseconds - _shortest_nanoseconds(values)) / NANO


def _shortest_nanoseconds(values: np.ndarray) -> np.ndarray:
    """The decimals of each large float's shortest digits, as repr gives them, in units of 1e-9.

    A fraction has at most 29 bits, so its product with a power of ten up to the ninth is exact.
    """
    fractions, half_gaps = np.modf(values)[0], np.spacing(values) / 2
    # With steps wider than the gap between floats, at most one decimal reads back, so no fewer places need a trial.
    fewest, most = (int(-math.log10(2 * half_gap)) for half_gap in (half_gaps.max(), half_gaps.min()))
    shortest = np.zeros(len(values))
    for decimals in range(most + 1, fewest - 1, -1):
        scaled = fractions * 10**decimals
        rounded = np.rint(scaled)
        reads_back = np.abs(rounded - scaled) < half_gaps * 10**decimals
        shortest = np.where(reads_back, rounded * 10 ** (9 - decimals), shortest)
    return shortest


def remainder_columns(names: Collection[str], rests: Mapping[str, np.ndarray | None]) -> dict[str, np.ndarray]:
    """The columns to add to those of these names, for the remainders that are not None."""
    found = {name + REMAINDER: values for name, values in rests.items() if values is not None}
    return dict(zip(unique([*names, *found])[len(names) :], found.values(), strict=True))


def spelled(values: np.ndarray, rests: np.ndarray) -> list[bytes]:
    """The digits that `values` and their remainders were read from."""
    if are_like_times(values) and np.array_equal((nanoseconds := np.rint(rests * NANO)) / NANO, rests):
        carried, nanoseconds = np.divmod(_shortest_nanoseconds(values) + nanoseconds, NANO)
        parts = (np.floor(values) + carried).astype(np.int64).tolist(), nanoseconds.astype(np.int64).tolist()
        return [(b"%d.%09d" % pair).rstrip(b"0") if pair[1] else b"%d.0" % pair[0] for pair in zip(*parts, strict=True)]
    return [
        (f"{_WIDE.add(Decimal(repr(value)), Decimal(repr(rest))).normalize(_WIDE):f}" if rest else repr(value)).encode()
        for value, rest in zip(values.tolist(), rests.tolist(), strict=True)
    ]


def is_remainder(block: Mapping[str, np.ndarray], name: str) -> bool:
    """Whether a column is the remainder of another, and still smaller than that one's last bit."""
    own = name.removesuffix(REMAINDER)
    if own == name or own not in block or any(block[k].dtype != "f8" or block[k].ndim != 1 for k in (own, name)):
        return False
    return bool(((block[name] == 0) | (np.abs(block[name]) <= np.spacing(np.abs(block[own])))).all())


def survive_float32(values: np.ndarray) -> bool:
    """Whether each number that was read from text is a float32, rounded to as many digits as the text has."""
    with np.errstate(all="ignore"):
        error = np.abs(values.astype(np.float32) - values)
        values, error = values[error > 0], error[error > 0]
        # The finest decimal step of which the error is at most half. The text must have no finer digit.
        steps = values / 10 ** np.ceil(np.log10(error * 1.999999))
        return bool((np.abs(steps - np.rint(steps)) < np.abs(steps) * 1e-15).all())
