"""A graph's bytes, as docs/format/graph.md lays them out."""

import math

import numpy as np

from sgpc import _graph
from sgpc.container.binary import Reader, Writer
from sgpc.graph.lattice import MAX_EXPONENT, Lattice
from sgpc.graph.packing import pack_columns, unpack_columns
from sgpc.graph.scene import SceneGraph
from sgpc.graph.table import (
    CLASS,
    COLUMNS,
    COUNT,
    HIGH,
    IS_REMAINDER,
    LOW,
    MAX_BOXES,
    MAX_CLASSES,
    STANDS_ON,
    TURN,
    NodeTable,
)
from sgpc.schema import TERRAIN, SchemaLike, as_schema

MAX_CORNER = 2**32  # Steps.


def dump_graph(graph: SceneGraph) -> bytes:
    table, writer = graph.table, Writer()
    is_cubic = len(set(table.lattice.step)) == 1
    writer.uint(2 * len(table.classes) + (not is_cubic))
    for number in (*table.lattice.origin, *table.lattice.step[: 1 if is_cubic else 3]):
        _write_float(writer, number)
    rows = table.rows
    box_counts, remainders = (
        np.bincount(rows[1:, CLASS][rows[1:, IS_REMAINDER] == kind], minlength=len(table.classes)) for kind in (0, 1)
    )
    for label, last, layer, boxes, remainder in zip(
        table.classes, (0, *table.classes), table.layers, box_counts, remainders, strict=False
    ):
        writer.sint(label - last)
        writer.uint(8 * boxes + 4 * remainder + layer - TERRAIN)
    terrain = _terrain_classes(table.layers)
    grounds = np.searchsorted(terrain, rows[:, STANDS_ON][rows[:, IS_REMAINDER] == 0])
    sizes = rows[:, HIGH] - rows[:, LOW]
    pack_columns(writer, [*rows[:, TURN].T, *(rows[:, LOW] + sizes // 2).T, *sizes.T, rows[:, COUNT], grounds])
    return bytes(writer)


def load_graph(data: bytes | memoryview, schema: SchemaLike) -> SceneGraph:
    reader = Reader(data, "scene graph")
    class_count, is_uneven = divmod(reader.uint(2 * MAX_CLASSES + 1, "twice the number of classes"), 2)
    origin = tuple(_read_float(reader) for _ in range(3))
    step = tuple(_read_float(reader) for _ in range(3)) if is_uneven else (_read_float(reader),) * 3
    reader.check(all(2.0**-MAX_EXPONENT <= side <= 2.0**MAX_EXPONENT for side in step), "its step is out of range")
    classes, layers, repeats = [0], [], [0, 1]  # Boxes and remainders of each class, after those of "other".
    for index in range(class_count):
        classes.append(classes[-1] + reader.sint())
        reader.check(-(2**63) <= classes[-1] < 2**64, "a label is out of range")
        reader.check(index == 0 or 0 < classes[-1] - classes[-2] <= classes[-1] - classes[1] < 2**64, "labels repeat")
        entry = reader.uint(8 * MAX_BOXES + 7, "a class's entry")
        layers.append(TERRAIN + entry % 4)
        repeats += entry // 8, entry // 4 % 2
        reader.check(entry == 4 or (entry % 4 and entry > 4), "a class has the wrong nodes for its layer")
    box_count = sum(repeats[::2])
    reader.check(box_count <= MAX_BOXES, f"it has over {MAX_BOXES} boxes")

    rows = np.empty((sum(repeats), COLUMNS), np.int64)
    rows[:, CLASS], rows[:, IS_REMAINDER] = np.divmod(np.repeat(np.arange(len(repeats)) - 2, repeats), 2)
    *geometry, counts, grounds = unpack_columns(reader, [len(rows)] * 10 + [box_count])
    turns, middles, sizes = np.split(np.array(geometry).T, 3, axis=1)
    terrain = _terrain_classes(tuple(layers))
    reader.check(np.abs(turns).max() <= _graph.TURN_UNIT, "a rotation is out of range")
    reader.check(sizes.min() >= 0 and max(sizes.max(), np.abs(middles).max()) <= MAX_CORNER, "a box is out of range")
    reader.check(counts.min() >= 0 and ((grounds >= 0) & (grounds < len(terrain))).all(), "a node is out of range")
    rows[:, TURN], rows[:, LOW], rows[:, COUNT], rows[:, STANDS_ON] = turns, middles - sizes // 2, counts, -1
    rows[:, HIGH] = rows[:, LOW] + sizes
    rows[rows[:, IS_REMAINDER] == 0, STANDS_ON] = terrain[grounds]
    return SceneGraph(as_schema(schema), (NodeTable(Lattice(origin, step), tuple(classes[1:]), tuple(layers), rows),))


def _terrain_classes(layers: tuple[int, ...]) -> np.ndarray:
    return np.array([-1, *(index for index, layer in enumerate(layers) if layer == TERRAIN)])


def _write_float(writer: Writer, number: float) -> None:
    """An odd integer and a power of two, or a lone zero."""
    numerator, denominator = number.as_integer_ratio()
    power = numerator & -numerator
    writer.sint(*((numerator // power, power.bit_length() - denominator.bit_length()) if number else (0,)))


def _read_float(reader: Reader) -> float:
    odd = reader.sint()
    exponent = reader.sint() if odd else 0
    reader.check(odd.bit_length() <= 53 and -1074 <= exponent <= 1024 - odd.bit_length(), "a number is not a float64")
    return math.ldexp(odd, exponent)
