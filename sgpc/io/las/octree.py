"""The octree of a COPC file: each node holds an even sample of its cube, and leaves the rest to its children."""

import struct
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from sgpc.cloud import Grid
from sgpc.errors import FormatError
from sgpc.io.places import read_array

INFO = struct.Struct("<3dddQQdd88x")  # Centre, half side, spacing, the root page's offset and size, GPS times.
ENTRY = np.dtype([("depth", "<i4"), ("cell", "<i4", 3), ("offset", "<u8"), ("size", "<i4"), ("count", "<i4")])
PAGE = -1  # The count of an entry that stands for a further page of entries.
SAMPLE_BITS = 7  # A node keeps one point of each of 128 cells along a side.
CODE_BITS = 21  # Of each axis in a Morton code.
LEAF_POINTS = 10_000  # A node keeps all of its points if they are so few, since a chunk of LAZ learns anew.
BLOCK = 1 << 14  # Points.


@dataclass
class Octree:
    centre: np.ndarray
    half_side: float
    spacing: float  # Between the root's points.
    nodes: np.ndarray  # Of ENTRY, in the order of their points.

    @classmethod
    def read(cls, file: BinaryIO, info: bytes, file_size: int) -> "Octree | None":
        """None if the hierarchy is damaged, which leaves the points readable."""
        if len(info) != INFO.size:
            return None
        *centre, half_side, spacing, offset, size, _, _ = INFO.unpack(info)
        pages, nodes, budget = [(offset, size)], [], file_size
        while pages:
            offset, size = pages.pop()
            budget -= max(size, ENTRY.itemsize)  # Pages might lead in a circle.
            if budget < 0 or not 0 <= size <= file_size - offset:
                return None
            entries = read_array(file, offset, ENTRY, size // ENTRY.itemsize)
            pages += entries[entries["count"] == PAGE][["offset", "size"]].tolist()
            nodes.append(entries[entries["count"] >= 0])
        ordered = np.concatenate(nodes)
        ordered = ordered[np.argsort(ordered["offset"], kind="stable")]
        ordered["offset"] = ordered["size"] = 0
        return cls(np.array(centre), half_side, spacing, ordered)

    def to_bytes(self) -> bytes:
        return INFO.pack(*self.centre, self.half_side, self.spacing, 0, 0, 0, 0) + self.nodes.tobytes()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Octree":
        if len(data) < INFO.size or (len(data) - INFO.size) % ENTRY.itemsize:
            raise FormatError("the cloud's LAS source is damaged")
        *centre, half_side, spacing = INFO.unpack_from(data)[:5]
        return cls(np.array(centre), half_side, spacing, np.frombuffer(data, ENTRY, offset=INFO.size).copy())

    def holds(self, integers: np.ndarray, grid: Grid) -> bool:
        """Whether each node's run of these rows lies in its cube, to within a step of the grid."""
        counts = self.nodes["count"].astype(np.int64)
        if counts.sum() != len(integers) or not len(integers) or (counts < 0).any():
            return False
        nodes, starts = self.nodes[counts > 0], (counts.cumsum() - counts)[counts > 0]
        ends = [end.reduceat(integers, starts) * np.array(grid.scale) + grid.offset for end in (np.minimum, np.maximum)]
        with np.errstate(all="ignore"):
            side = 2 * self.half_side / 2.0 ** nodes["depth"][:, None]
            middles = self.centre - self.half_side + (nodes["cell"] + 0.5) * side
            return bool((np.abs(np.array(ends) - middles) <= side / 2 + np.abs(grid.scale)).all())

    @classmethod
    def build(cls, integers: np.ndarray, grid: Grid) -> tuple["Octree", np.ndarray]:
        """Also the rows in the order of the nodes. Within a node they keep their order, which LAZ gains from."""
        scale = np.array(grid.scale)
        ends = np.array([integers.min(axis=0), integers.max(axis=0)] if len(integers) else np.zeros((2, 3)))
        ends = ends * scale + grid.offset
        centre, half_side = ends.mean(axis=0), float(np.ptp(ends, axis=0).max() / 2 + np.abs(scale).max())
        codes = np.empty(len(integers), np.uint64)
        for start in range(0, len(codes), BLOCK):
            shares = (integers[start : start + BLOCK] * scale + grid.offset - centre) / (2 * half_side) + 0.5
            codes[start : start + BLOCK] = _morton((shares * 2**CODE_BITS).clip(0, 2**CODE_BITS - 1))
        rows = np.argsort(codes)
        codes, entries, parts = codes[rows], [], []
        for depth in range(CODE_BITS - SAMPLE_BITS + 1):
            starts, counts = _runs(codes >> np.uint64(3 * (CODE_BITS - depth)))
            is_taken = np.repeat((counts <= LEAF_POINTS) | (depth == CODE_BITS - SAMPLE_BITS), counts)
            cell_starts, cell_counts = _runs(codes >> np.uint64(3 * (CODE_BITS - SAMPLE_BITS - depth)))
            is_taken[cell_starts + cell_counts // 2] = True
            for start, stop in zip(starts.tolist(), (starts + counts).tolist(), strict=True):
                parts.append(np.sort(rows[start:stop][is_taken[start:stop]]))
                entries.append((depth, _cell(int(codes[start]), depth), 0, 0, len(parts[-1])))
            codes, rows = codes[~is_taken], rows[~is_taken]
        nodes = np.array(entries or [(0, [0, 0, 0], 0, 0, 0)], ENTRY)
        return cls(centre, half_side, 2 * half_side / 2**SAMPLE_BITS, nodes), np.concatenate([*parts, rows])


def _runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each run of equal values starts, and its length."""
    starts = np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1]])[: len(values)])
    return starts, np.diff(starts, append=len(values))


def _morton(cells: np.ndarray) -> np.ndarray:
    """The bits of x, y and z in turn, from the lowest."""
    spread = sum((np.arange(1 << 11, dtype=np.int64) >> bit & 1) << 3 * bit for bit in range(11))
    table, whole = np.asarray(spread), cells.astype(np.int64)
    bits = table[whole & 0x7FF] | table[whole >> 11] << 33
    return (bits[:, 0] | bits[:, 1] << 1 | bits[:, 2] << 2).astype(np.uint64)


def _cell(code: int, depth: int) -> list[int]:
    code >>= 3 * (CODE_BITS - depth)
    return [sum((code >> (3 * bit + axis) & 1) << bit for bit in range(depth)) for axis in range(3)]
