"""The rows of a scan as pieces that each fit a packet: tiles for `octree`, and runs of rows for `ordered`."""

import math
from dataclasses import replace
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.container.records import Record, as_file
from sgpc.frames.encoder import Settings, frame_records
from sgpc.options import Ordered
from sgpc.parallel import ordered_map
from sgpc.robots.holes import PATTERNS, NearField, is_odd_stripe
from sgpc.robots.pieces import Blocks, cut, part_of, single_rows
from sgpc.tolerance import Bound

FILL = 0.86  # The share of a packet to aim for. Estimates are a tenth out, and a tile that overflows is coded twice.
RUN_FILL = 0.93  # The same for a run, whose size is known better from the run before it.
CHUNK_FRAMING = 14  # Bytes of a chunk's record beside its parts.
STRIPED_COST = 1.1  # Points in every other stripe take this many times the bytes of points that lie together.
SECTION = 1 << 16  # Rows that one thread cuts into runs, one after the other.
MOST_GROWTH = 3  # A run is at most this many times as long as the one before it.
MOST_HALVINGS = 3  # Of a run whose loss would leave a hole.


class Group(NamedTuple):
    """Rows that may share a packet."""

    cloud: PointCloud
    is_agents: bool
    bound: Bound
    blocks: Blocks


class Piece(NamedTuple):
    group: int
    rows: np.ndarray  # Of its group, sorted.
    records: list[Record]
    size: int  # As a file, but for the field that makes it a packet.


class Coder:
    """`room` is the most bytes of a piece in a packet of `size`. A method without a bound aims for `budget`."""

    def __init__(
        self, groups: list[Group], settings: Settings, room: int, size: int, budget: int | None = None
    ) -> None:
        self._groups = groups
        self._room = room
        self._size = size
        self._budget = budget
        self._threads = settings.threads
        # `latent` always needs a graph. Otherwise only the packets of agents carry one.
        has_graph = [not settings.method.has_bound or (settings.graph and group.is_agents) for group in groups]
        self._settings = [replace(settings, graph=graph, threads=1) for graph in has_graph]
        header = next(frame_records([groups[0].cloud[:0]], self._settings[0]))
        self._framing = len(as_file([header])) + CHUNK_FRAMING
        self._aim = FILL * max(room - self._framing, 1)  # Bytes of points in a tile.

    def tiles(self, scale: float, near: NearField) -> list[Piece]:
        """Points take `scale` times their expected bytes. Tiles that would leave a hole are cut again, in stripes."""
        tiles = [self._cut(group.blocks, scale) for group in self._groups]
        for number, exposed in enumerate(near.exposed(tiles)):
            if not any(exposed):
                continue
            safe = [rows for rows, is_hole in zip(tiles[number], exposed, strict=True) if not is_hole]
            pool = np.sort(np.concatenate(list(compress(tiles[number], exposed))))
            for axes in PATTERNS:
                striped = self._striped(self._groups[number], pool, axes, scale)
                if not any(near.is_hole(number, rows) for rows in striped):
                    break
            tiles[number] = safe + striped
        return self.fitted(tiles)

    def runs(self, scale: float, near: NearField) -> list[Piece]:
        """In the rows' order. Runs that would leave a hole are halved."""
        sections = [
            (number, rows)
            for number, group in enumerate(self._groups)
            for rows in np.array_split(np.arange(len(group.cloud)), max(math.ceil(len(group.cloud) / SECTION), 1))
        ]
        pieces = list(chain.from_iterable(ordered_map(lambda own: self._runs(*own, scale), sections, self._threads)))
        for _ in range(MOST_HALVINGS):
            rows = [[piece.rows for piece in pieces if piece.group == number] for number in range(len(self._groups))]
            exposed = list(chain.from_iterable(near.exposed(rows)))
            if not any(exposed):
                break
            pieces = [own for pair in zip(pieces, exposed, strict=True) for own in self._halved_if(*pair)]
        return pieces

    def fitted(self, cuts: list[list[np.ndarray]]) -> list[Piece]:
        """Codes the pieces whose rows `cuts` gives for each group. One that overflows is cut again."""
        tasks = ((number, rows) for number, own in enumerate(cuts) for rows in own)
        return list(chain.from_iterable(ordered_map(lambda task: self._fitted(*task), tasks, self._threads)))

    def _cut(self, blocks: Blocks, scale: float) -> list[np.ndarray]:
        return cut(blocks, max(math.ceil(scale * blocks.costs.sum() / self._aim), 1))

    def _striped(self, group: Group, pool: np.ndarray, axes: list[int], scale: float) -> list[np.ndarray]:
        is_odd = is_odd_stripe(group.cloud.points.take(pool, axis=0), group.cloud.metres_per_unit, group.bound, axes)
        halves = filter(len, (pool[is_odd], pool[~is_odd]))
        return [half[rows] for half in halves for rows in self._cut(part_of(group.blocks, half), STRIPED_COST * scale)]

    def _runs(self, group: int, rows: np.ndarray, scale: float) -> list[Piece]:
        """Each try, whether it fits or not, corrects the length of the next."""
        spent = np.concatenate([[0], self._groups[group].blocks.costs[rows].cumsum()])  # Expected bytes before a row.
        aim = self._aim * RUN_FILL / FILL
        wanted = self._aim / scale  # Expected bytes of the next run.
        pieces: list[Piece] = []
        start = 0
        while start < len(rows) or not pieces:
            stop = int(np.searchsorted(spent, spent[start] + wanted, "right")) - 1
            stop = min(max(stop, start + 1), len(rows))
            piece = self._coded(group, rows[start:stop])
            growth = min(aim / max(piece.size - self._framing, 1), MOST_GROWTH)
            wanted = (spent[stop] - spent[start]) * growth
            if piece.size <= self._room:
                pieces.append(piece)
                start = stop
        return pieces

    def _halved_if(self, piece: Piece, is_hole: bool) -> list[Piece]:
        if not is_hole or len(piece.rows) < 2:
            return [piece]
        return [own for half in np.array_split(piece.rows, 2) for own in self._fitted(piece.group, half)]

    def _fitted(self, group: int, rows: np.ndarray) -> list[Piece]:
        """Cut again until each part fits."""
        if (piece := self._coded(group, rows)).size <= self._room:
            return [piece]
        count = math.ceil(piece.size / (FILL * max(self._room, 1)))
        if isinstance(self._settings[group].method, Ordered):
            parts = np.array_split(np.arange(len(rows)), min(count, len(rows)))
        else:
            blocks = part_of(self._groups[group].blocks, rows)
            if len(blocks.costs) < 2:
                blocks = single_rows(self._groups[group].cloud[rows], 1.0)
            parts = cut(blocks, count)
        return [own for part in parts for own in self._fitted(group, rows[part])]

    def _coded(self, group: int, rows: np.ndarray) -> Piece:
        cloud = self._groups[group].cloud
        is_run = len(rows) and rows[-1] - rows[0] + 1 == len(rows)
        cloud = cloud[rows[0] : rows[-1] + 1] if is_run else cloud[rows]  # A slice copies nothing.
        records = list(frame_records([cloud], self._settings[group], self._budget))
        size = len(as_file(records))
        if size > self._room and len(rows) < 2:
            least = size + self._size - self._room
            raise ValueError(f"size={self._size:,} is too small: a packet of one point takes {least:,} bytes")
        return Piece(group, rows, records, size)
