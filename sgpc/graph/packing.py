"""Columns of integers in few bits, with no loop over values: Exp-Golomb codes, lengths and digits kept apart."""

from collections.abc import Sequence

import numpy as np

from sgpc.container.binary import Reader, Writer

MAX_WIDTH = 40  # Bits of a value after its column's base is taken off.
MAX_ORDER = 15


def pack_columns(writer: Writer, columns: Sequence[np.ndarray]) -> None:
    """Each column is coded as distances from its least value or from its median, whichever is shorter."""
    digits, orders = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for column in filter(len, columns):
        ordered, middle = np.sort(column), len(column) // 2
        bases = int(ordered[0]), int(ordered[middle])
        around = column - bases[1]
        spread = int(ordered[3 * len(column) // 4] - ordered[len(column) // 4]).bit_length()
        tried = min(max(spread - 2, 0), MAX_ORDER - 2) + np.arange(3)[:, None, None]
        choices = np.array([column - bases[0], around << 1 ^ around >> 63]) + (1 << tried)
        best, is_signed = divmod(int((2 * _widths(choices) - tried).sum(2).argmin()), 2)
        order = tried.item(best)
        writer.sint(bases[is_signed] * 32 + order * 2 + is_signed)
        digits.append(choices[best, is_signed])
        orders.append(np.full(len(column), order))
    values = np.concatenate(digits)
    widths = _widths(values)
    runs = widths - np.concatenate(orders) + 1
    unary = np.zeros(runs.sum(), bool)
    unary[np.cumsum(runs) - 1] = True
    binary = np.repeat(values, widths) >> _places(widths) & 1
    writer.array(np.packbits(np.concatenate([unary, binary]), bitorder="little"))


def unpack_columns(reader: Reader, lengths: Sequence[int]) -> list[np.ndarray]:
    """Takes all that is left in `reader`."""
    heads = [reader.sint() if length else 0 for length in lengths]
    reader.check(all(abs(head) < 2 ** (MAX_WIDTH + 5) for head in heads), "a column's base is out of range")
    count = sum(lengths)
    reader.check(count / 8 <= reader.remaining <= count * (MAX_WIDTH + 1) / 4, "its table has the wrong length")
    head = np.repeat(np.array(heads, np.int64), lengths)
    bits = np.unpackbits(reader.array(np.uint8, reader.remaining), bitorder="little")
    ends = np.concatenate([[0], np.flatnonzero(bits)[:count] + 1])
    reader.check(len(ends) > count, "its table is cut off")
    orders = head >> 1 & 15
    widths = np.diff(ends) - 1 + orders
    used = ends[-1] + widths.sum()
    reader.check(widths.max(initial=0) <= MAX_WIDTH and 0 <= len(bits) - used < 8, "its table has the wrong length")
    sums = np.concatenate([[0], np.cumsum(bits[ends[-1] : used] << _places(widths))])
    values = np.diff(sums[np.cumsum(widths)], prepend=0) + (1 << widths) - (1 << orders)
    return np.split((head >> 5) + np.where(head & 1, values >> 1 ^ -(values & 1), values), np.cumsum(lengths)[:-1])


def _places(widths: np.ndarray) -> np.ndarray:
    """0, 1, ... up to each width in turn."""
    return np.arange(widths.sum()) - np.repeat(np.cumsum(widths) - widths, widths)


def _widths(values: np.ndarray) -> np.ndarray:
    """Bits below the leading one."""
    return np.frexp(values)[1] - 1
