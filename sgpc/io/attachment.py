"""What a file holds besides its points, such as a mesh's faces. It counts on the rows, so it has a mark of them."""

import zlib
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.forms import LINE, has_form

CELLS = 16  # Along the cloud's longest side. Each row's cell is kept, to know the row again after it has moved.
SLACK = 1.5  # Cells that a row may lie from the centre of its own.
MIXER = np.uint64(0x9E3779B97F4A7C15)  # Odd, with its bits well spread.
FORM = ([LINE], (int, int), (float,) * 4, [range(1 << 40)])  # Names, checksums, corner and side, sizes of the parts.


@dataclass
class Attachment:
    names: list[str]  # For messages.
    parts: list[bytes]  # Only the format's own module knows what is in them.
    checksums: list[int]  # Of the points in their order, and in any order.
    lattice: list[float]  # Its corner, and the side of a cell.
    cells: np.ndarray  # (3, N) uint8

    @classmethod
    def of(cls, names: list[str], parts: list[bytes], points: np.ndarray) -> "Attachment":
        points = _finite(points)
        corner = points.min(axis=0) if len(points) else np.zeros(3)
        side = float((points - corner).max(initial=0)) / CELLS or 1.0
        cells = ((points - corner) / side).clip(0, CELLS - 1).astype(np.uint8).T
        return cls(names, parts, _checksums(points), [*corner.tolist(), side], cells)

    @property
    def count(self) -> int:
        return self.cells.shape[1]

    def suits(self, points: np.ndarray, error_bound: float | None) -> bool:
        """Whether these are the same rows in the same order, be they rounded, or moved and turned as a whole."""
        points = _finite(points)
        in_order, in_any_order = _checksums(points)
        if in_any_order == self.checksums[1]:
            return in_order == self.checksums[0]
        *corner, side = self.lattice
        centres = self.cells.T + 0.5
        slack = SLACK + (error_bound or 0) / side
        if (np.abs((points - corner) / side - centres) <= slack).all():
            return True
        terms = np.column_stack([points - points.mean(axis=0), np.ones(len(points))])
        fitted = terms @ np.linalg.lstsq(terms, centres, rcond=None)[0]
        return bool((np.abs(fitted - centres) <= slack).all())

    def to_bytes(self) -> bytes:
        parts = [self.cells.tobytes(), *self.parts]
        head = notes.to_json([self.names, self.checksums, self.lattice, list(map(len, parts))])
        return b"".join([head.encode(), b"\0", *parts])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Attachment":
        head, _, body = data.partition(b"\0")
        values = notes.from_json(head, list)
        if not has_form(values, FORM) or not values[3] or sum(values[3]) != len(body) or values[3][0] % 3:
            raise FormatError("the cloud's source is damaged")
        names, checksums, lattice, sizes = values
        if not lattice[3] > 0:
            raise FormatError("the cloud's source is damaged")
        cells, *parts = (body[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0)))
        return cls(names, parts, checksums, lattice, np.frombuffer(cells, np.uint8).reshape(3, len(cells) // 3))


def _finite(points: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.ascontiguousarray(np.nan_to_num(points.astype("<f8"), posinf=0, neginf=0).clip(-1e100, 1e100))


def _checksums(points: np.ndarray) -> list[int]:
    mixed = np.zeros(len(points), np.uint64)
    for bits in points.view("<u8").T:
        mixed ^= bits
        for _ in range(2):
            mixed = (mixed ^ (mixed >> np.uint64(32))) * MIXER
    return [zlib.crc32(points.tobytes()), int(mixed.sum())]
