"""A graph as the core holds it: what is stored, and what points are assigned by."""

from typing import Any, NamedTuple

import numpy as np

# The first columns of `NodeTable.rows`, which are the fields of Node in csrc/graph/node.hpp.
CLASS, IS_REMAINDER, STANDS_ON, COUNT = range(4)


class Lattice(NamedTuple):
    """What a graph's boxes lie on, in the cloud's unit. Its step sets the scale: a room, a street or a survey."""

    origin: tuple[float, ...]
    step: tuple[float, ...]


class NodeTable(NamedTuple):
    """Row r is node r + 1. Row 0 is the "other" terrain."""

    lattice: Lattice
    classes: tuple[int, ...]
    layers: tuple[int, ...]  # Of each class.
    rows: np.ndarray

    @classmethod
    def of(cls, native: tuple[Any, ...]) -> "NodeTable":
        (origin, step), classes, layers, rows = native
        return cls(Lattice(tuple(origin), tuple(step)), tuple(classes), tuple(layers), rows)
