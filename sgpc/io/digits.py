"""Numbers in text that have more digits than a float holds, such as seconds since 1970 with nanoseconds.

Such a column is read as float64, with a second column that holds what the float's shortest digits lack.
"""

from collections.abc import Iterable, Mapping
from decimal import Context, Decimal, InvalidOperation

import numpy as np

REMAINDER = "_remainder"  # Ends the name of the second column.
SAFE_DIGITS = 15  # Any decimal of so many digits survives a float64.
SAMPLE_LINES = 24  # Of a block, in which long numbers are examined.
LOSES_NANO, LOSES_WHOLE = 2**23, 2**53  # From these sizes on, a float64 lacks the ninth decimal, and the units.
CONVINCING = 8  # Cells.
_AS_ZEROS = bytes.maketrans(b"123456789.", b"0" * 10)
_WIDE = Context(prec=1000)


def lines_with_long_numbers(text: str) -> list[str]:
    """A sample, spread over the text."""
    data = text.encode(errors="surrogateescape")
    zeros, lines, end = data.translate(_AS_ZEROS), [], 0
    while (at := zeros.find(b"0" * (SAFE_DIGITS + 2), end)) >= 0:
        line_end = data.find(b"\n", at) % (len(data) + 1)
        lines.append(data[data.rfind(b"\n", 0, at) + 1 : line_end].decode(errors="surrogateescape"))
        end = max(line_end, end + len(data) // SAMPLE_LINES)
    return lines


def exceed_float64(cells: Iterable[str]) -> bool:
    """False for a column that was printed from float64, with however many digits."""
    prints = []
    for cell in cells:
        if len(cell) <= SAFE_DIGITS:
            continue
        try:
            value = float(cell)
            if abs(value) < LOSES_NANO and cell == repr(value):  # The usual case, and much quicker to tell.
                continue
            written = Decimal(cell)
        except (ValueError, InvalidOperation):
            continue
        exponent = written.as_tuple().exponent
        if not isinstance(exponent, int) or abs(written.adjusted()) > 300:
            continue
        if 2 * abs(written - Decimal(float(written))) > Decimal(f"1e{exponent}"):
            return True
        if abs(written) >= LOSES_NANO and "e" not in cell.lower():
            prints.append(written)
    # One time in nanoseconds out of a few hundred looks like a printed float64 by chance.
    return len(prints) < CONVINCING and any(written != Decimal(repr(float(written))) for written in prints)


def remainders(cells: Iterable[str], values: np.ndarray) -> np.ndarray:
    pairs = zip(cells, values.tolist(), (np.isfinite(values) & (values != 0)).tolist(), strict=True)
    return np.array([Decimal(cell) - Decimal(repr(value)) if usable else 0 for cell, value, usable in pairs], float)


def spelled(values: np.ndarray, rests: np.ndarray) -> list[bytes]:
    """The digits that `values` and their remainders were read from."""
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
