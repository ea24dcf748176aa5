"""One column of int64, in whichever form suits it."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.container.binary import Reader, Writer

TRIAL_ROWS = 2048  # On which an encoder compares its choices.
ROWS_PER_RUN = 200  # A column whose runs are this long on average is stored as runs.
WORTH_LEARNING = 1.0  # Bits a row under tables, from which the network is worth its time.
SHORT = 6  # Rows. So few are stored as plain numbers.


class Surroundings(NamedTuple):
    """What both sides know before they code a column. csrc/codecs/columns.hpp describes the fields."""

    up: np.ndarray | None = None  # int32
    side: np.ndarray | None = None  # int32
    kinds: np.ndarray | None = None  # uint8
    guides: tuple[np.ndarray, ...] = ()  # int64
    is_centred: bool = False


ALONE = (Surroundings(),)


class Form(IntEnum):
    CONSTANT = 0
    RUNS = 1
    SYMBOLS = 2  # Positions in a table of values, coded as names.
    RANKS = 3  # The same, coded as amounts.
    NUMBERS = 4
    PLAIN = 5


def write_column(
    writer: Writer,
    values: np.ndarray,
    choices: Sequence[Surroundings] = ALONE,
    network: _codecs.Network | None = None,
    *,
    are_names: bool = False,
) -> np.ndarray | None:
    """Store `values` under the best of `choices`.

    Returns the column as it was coded, for later ones to lean on, or None if it hardly changes.
    """
    values = np.ascontiguousarray(values, np.int64)
    changes = values[1:] != values[:-1]
    change_count = np.count_nonzero(changes)
    if change_count == 0:
        writer.uint(Form.CONSTANT)
        writer.sint(*values[:1])
        return None
    if len(values) <= SHORT:
        writer.uint(Form.PLAIN)
        writer.sint(*values)
        return None
    if change_count * ROWS_PER_RUN <= len(values):
        starts = np.flatnonzero(changes) + 1
        writer.uint(Form.RUNS, change_count)
        write_column(writer, np.diff(starts, prepend=0))
        write_column(writer, values[np.append(0, starts)], are_names=are_names)
        return None

    table, ranks = _codecs.rank_values(values, min(_codecs.LARGEST_ALPHABET, len(values) // 4))
    # A table pays where values repeat and leave gaps between them, as scaled colours and floats do.
    # So does coding them as names, where nearly all are among a few.
    is_few = len(table) > 0 and (
        len(table) <= 16 or np.sort(np.bincount(ranks[::16]))[-8:].sum() > 0.9 * len(ranks) / 16
    )
    is_sparse = 0 < 16 * len(table) <= len(values) and int(table[-1]) - int(table[0]) >= 3 * len(table)
    as_numbers = (Form.RANKS, ranks) if is_sparse else (Form.NUMBERS, values)
    forms = [(Form.SYMBOLS, ranks)] if is_few or (len(table) and are_names) else []
    if not forms or (not are_names and len(table) > 2):
        forms.append(as_numbers)

    def stream(form: Form, coded: np.ndarray, choice: int, sample: int, network: _codecs.Network | None) -> bytes:
        if form == Form.SYMBOLS:
            return _codecs.encode_symbols(coded, len(table), choices[choice], sample)
        return _codecs.encode_numbers(coded, choices[choice], network, sample)

    trials = [(*form, choice) for form in forms for choice in range(len(choices))]
    sample = max(len(values) // TRIAL_ROWS, 1)
    sizes = [len(stream(*trial, sample, None)) for trial in trials] if trials[1:] or network else [0]
    form, coded, choice = trials[sizes.index(min(sizes))]
    is_learned = bool(network) and form != Form.SYMBOLS and 8 * min(sizes) * sample > WORTH_LEARNING * len(values)
    writer.uint(form + len(Form) * (is_learned + 2 * choice))
    if form != Form.NUMBERS:
        writer.uint(len(table))
        write_column(writer, np.diff(table, prepend=0))
    writer.block(stream(form, coded, choice, 1, network if is_learned else None))
    return coded


def read_column(reader: Reader, count: int, choices: Sequence[Surroundings] = ALONE) -> np.ndarray:
    return read_coded_column(reader, count, choices)[0]


def read_coded_column(
    reader: Reader, count: int, choices: Sequence[Surroundings] = ALONE, network: _codecs.Network | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The values, and what `write_column` returned."""
    rest, form = divmod(reader.uint(2 * len(Form) * len(choices) - 1, "a column's form"), len(Form))
    around, is_learned = choices[rest // 2], rest % 2
    reader.check(network or not is_learned, "a column needs a model, and the file names none")
    network = network if is_learned else None
    if form == Form.CONSTANT:
        return np.full(count, reader.int64() if count else 0, np.int64), None
    if form == Form.PLAIN:
        return np.array([reader.int64() for _ in range(count)], np.int64), None
    if form == Form.RUNS:
        change_count = reader.uint(count // ROWS_PER_RUN, "the number of runs")
        reader.check(change_count, "a column of runs has one run")
        lengths = read_counts(reader, change_count, count)
        return np.repeat(read_column(reader, change_count + 1), np.append(lengths, count - lengths.sum())), None
    if form == Form.NUMBERS:
        values = _codecs.decode_numbers(reader.block(), count, around, network)
        return values, values
    size = reader.uint(min(_codecs.LARGEST_ALPHABET, count // 4), "the size of a table")
    reader.check(size, "a table is empty")
    table = np.cumsum(read_column(reader, size))
    if form == Form.SYMBOLS:
        ranks = _codecs.decode_symbols(reader.block(), count, size, around)
    else:
        ranks = _codecs.decode_numbers(reader.block(), count, around, network)
    return table.take(ranks, mode="clip"), ranks


def read_counts(reader: Reader, count: int, total: int, choices: Sequence[Surroundings] = ALONE) -> np.ndarray:
    """A column of counts that add up to at most `total`."""
    counts = read_column(reader, count, choices)
    in_range = count == 0 or (counts.min() >= 0 and counts.max() <= total and counts.sum() <= total)
    reader.check(in_range, "counts add up to more than there is")
    return counts
