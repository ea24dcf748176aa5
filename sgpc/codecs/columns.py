"""One column of int64, in whichever form suits it."""

from collections.abc import Callable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sgpc import _codecs
from sgpc.codecs.networks import network as network_in
from sgpc.container.binary import Reader, Writer
from sgpc.models.store import Weights

ROWS_PER_RUN = 200  # A column whose runs are this long on average is stored as runs.
SHORT = 6  # Rows. So few are stored as plain numbers.
LARGEST_COUNTED = 48  # Values in a table.
LARGEST_HURRIED = 512

# In bits a row.
GOOD_ENOUGH = 0.02  # No other way is tried.
WORTH_LEARNING = 0.8  # Under tables, from which the network is tried.
PRICE_OF_LEARNING = 0.12  # What the network must save to be worth its time.


class Form(IntEnum):
    """The first eight are the models of csrc/codecs/columns.hpp."""

    VOTED = 0
    COUNTED = 1
    QUICK = 2
    LEARNED = 3
    SWEPT = 4
    RADIAL = 5
    LEVELS = 6
    CLOCK = 7
    CONSTANT = 8
    RUNS = 9
    PLAIN = 10


class Surroundings(NamedTuple):
    """What both sides know before they code a column. csrc/codecs/columns.hpp describes the first five fields."""

    up: np.ndarray | None = None  # int32
    side: np.ndarray | None = None  # int32
    kinds: np.ndarray | None = None  # uint8
    guides: tuple[np.ndarray, ...] = ()  # int64
    is_centred: bool = False
    form: Form | None = None  # SWEPT to CLOCK, if they are meant for that model alone.
    period: int = 0  # Of a clock.


ALONE = (Surroundings(),)


class Way(NamedTuple):
    form: Form
    choice: int
    is_ranked: bool  # Positions in a table of the distinct values are coded, not the values.


def column_network(weights: Weights) -> _codecs.ColumnNetwork:
    return _codecs.ColumnNetwork(network_in(weights, "columns"), network_in(weights, "levels"))


def _network_for(form: int, network: _codecs.Network | None) -> _codecs.Network | None:
    return network.levels if form == Form.LEVELS and isinstance(network, _codecs.ColumnNetwork) else network


def write_column(
    writer: Writer,
    values: np.ndarray,
    choices: Sequence[Surroundings] = ALONE,
    network: _codecs.Network | None = None,
    *,
    are_names: bool = False,
    is_hurried: bool = False,
) -> np.ndarray | None:
    """Store `values` under the best of `choices`, or if hurried under a quick one that is nearly as good.

    Returns the column as it was coded, for later ones to lean on, or None if it hardly changes.
    """
    values = np.asarray(values)
    values = values.astype(np.int64) if values.dtype.kind == "f" else values
    changes = values[1:] != values[:-1]
    change_count = int(np.count_nonzero(changes))
    if change_count == 0 or len(values) <= SHORT:
        writer.uint(Form.PLAIN if change_count else Form.CONSTANT)
        writer.sint(*values[: len(values) if change_count else 1].astype(np.int64))
        return None
    if change_count * ROWS_PER_RUN <= len(values):
        starts = np.flatnonzero(changes) + 1
        writer.uint(Form.RUNS, change_count)
        write_column(writer, np.diff(starts, prepend=0))
        write_column(writer, values[np.append(0, starts)], are_names=are_names)
        return None

    values = np.ascontiguousarray(values, np.int64)
    most = LARGEST_HURRIED if is_hurried and not are_names else _codecs.LARGEST_ALPHABET
    table, ranks = _codecs.rank_values(values, min(most, len(values) // 4))

    def streams(way: Way, trial_rows: int = 0) -> tuple[bytes, bytes]:
        around = choices[way.choice]
        coded, size = (ranks, len(table)) if way.is_ranked else (values, around.period)
        return _codecs.encode_column(coded, around[:5], way.form, size, _network_for(way.form, network), trial_rows)

    way = _choose_way(_ways(table, ranks, choices, are_names), streams, len(values), network, is_hurried)
    writer.uint(way.form + len(Form) * (way.is_ranked + 2 * way.choice))
    if way.is_ranked:
        writer.uint(len(table))
        write_column(writer, np.diff(table, prepend=0))
    for stream in streams(way):
        writer.block(stream)
    return ranks if way.is_ranked else values


def _ways(table: np.ndarray, ranks: np.ndarray, choices: Sequence[Surroundings], are_names: bool) -> list[Way]:
    """The ways that are worth a trial. `table` is empty if there are too many values for one."""
    size = len(table)
    # Values are coded as names where nearly all are among a few.
    as_names = size > 0 and (
        are_names or size <= 16 or np.sort(np.bincount(ranks[::61]))[-8:].sum() > 0.9 * len(ranks) / 61
    )
    as_amounts = not as_names or (not are_names and size > 2)
    # A table pays for amounts that repeat and leave gaps between them, as scaled colours and floats do.
    is_sparse = 0 < 16 * size <= len(ranks) and int(table[-1]) - int(table[0]) >= 3 * size

    ways, seen = [], set()
    for choice, around in enumerate(choices):
        if around.form is not None:
            if around.form != Form.LEVELS or (size > 16 and table[0] >= 0 and np.mean(table[ranks[::61]] < 63) > 0.7):
                ways.append(Way(around.form, choice, False))
            continue
        if as_names and (contexts := (id(around.up), id(around.kinds))) not in seen:
            seen.add(contexts)
            ways += [Way(form, choice, True) for form in (Form.VOTED, Form.COUNTED)[: 1 + (size <= LARGEST_COUNTED)]]
        if as_amounts:
            ways.append(Way(Form.QUICK, choice, is_sparse))
    return ways


def _choose_way(
    ways: list[Way],
    streams: Callable[[Way, int], tuple[bytes, bytes]],
    count: int,
    network: _codecs.Network | None,
    is_hurried: bool,
) -> Way:
    if len(ways) == 1 and not (network and ways[0].form == Form.QUICK):
        return ways[0]
    trial_rows = 0 if count < 2048 else 512 if is_hurried else 1024 if count < 100_000 else 2048

    def bits(way: Way) -> float:
        """With a price on slow ways."""
        cost = 8 * sum(map(len, streams(way, trial_rows))) / (trial_rows or count)
        if way.form in (Form.LEARNED, Form.LEVELS):
            return cost + PRICE_OF_LEARNING
        return cost * 1.25 if is_hurried and way.form == Form.VOTED else cost

    costs: dict[Way, float] = {}
    for way in ways:
        costs[way] = bits(way)
        if costs[way] < GOOD_ENOUGH:
            break
    quick = min((way for way in costs if way.form == Form.QUICK), key=costs.__getitem__, default=None)
    least = min(costs.values())
    if network and quick and least > WORTH_LEARNING and costs[quick] < 1.15 * least + 0.5:
        learned = quick._replace(form=Form.LEARNED)
        costs[learned] = bits(learned)
    return min(costs, key=costs.__getitem__)


def read_column(reader: Reader, count: int, choices: Sequence[Surroundings] = ALONE) -> np.ndarray:
    return read_coded_column(reader, count, choices)[0]


def read_coded_column(
    reader: Reader, count: int, choices: Sequence[Surroundings] = ALONE, network: _codecs.Network | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The values, and what `write_column` returned."""
    rest, form = divmod(reader.uint(2 * len(Form) * len(choices) - 1, "a column's form"), len(Form))
    around, is_ranked = choices[rest // 2], rest % 2
    if form == Form.CONSTANT:
        return np.full(count, reader.int64() if count else 0, np.int64), None
    if form == Form.PLAIN:
        reader.check(count <= SHORT, "a long column is plain")
        return np.array([reader.int64() for _ in range(count)], np.int64), None
    if form == Form.RUNS:
        change_count = reader.uint(count // ROWS_PER_RUN, "the number of runs")
        reader.check(change_count, "a column of runs has one run")
        lengths = read_counts(reader, change_count, count)
        return np.repeat(read_column(reader, change_count + 1), np.append(lengths, count - lengths.sum())), None

    fits = form == around.form and not is_ranked if around.form else form <= Form.LEARNED
    reader.check(fits and (is_ranked or form > Form.COUNTED), "a column's model does not go with its surroundings")
    size, table = around.period, None
    if is_ranked:
        size = reader.uint(min(_codecs.LARGEST_ALPHABET, count // 4), "the size of a table")
        reader.check(size, "a table is empty")
        table = np.cumsum(read_column(reader, size))
    coded = _codecs.decode_column(
        reader.block(), reader.block(), count, around[:5], form, size, _network_for(form, network)
    )
    return coded if table is None else table.take(coded, mode="clip"), coded


def read_counts(reader: Reader, count: int, total: int, choices: Sequence[Surroundings] = ALONE) -> np.ndarray:
    """A column of counts that add up to at most `total`."""
    counts = read_column(reader, count, choices)
    in_range = count == 0 or (counts.min() >= 0 and counts.max() <= total and counts.sum() <= total)
    reader.check(in_range, "counts add up to more than there is")
    return counts
