"""One scan into packets: its rows in groups, the groups in pieces, and the pieces numbered."""

import zlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud
from sgpc.container.records import as_file
from sgpc.frames.budget import guess_tolerance
from sgpc.frames.encoder import Settings, by_class
from sgpc.frames.header import read_header
from sgpc.frames.packet import MOST_PACKETS, Packet
from sgpc.frames.selection import Selection
from sgpc.options import Octree, Ordered
from sgpc.robots.coder import Coder, Group, Piece
from sgpc.robots.holes import NearField
from sgpc.robots.pieces import blocks_of, cut
from sgpc.sampling import spread_rows
from sgpc.schema import AGENTS
from sgpc.tolerance import Tolerance

FINE_GRID = 8  # Steps. Above this tolerance, a cloud's grid is not worth its 48 bytes in every packet.
GRAPH_SHARE = 1.3  # Of a packet of agents, to its points alone.


class Packer:
    def __init__(self, cloud: PointCloud, settings: Settings, size: int, packet: Packet) -> None:
        cloud = cloud.with_fixed_validity()  # All packets share one header.
        self.cloud, self._settings, self._size, self._packet = cloud, settings, size, packet
        most = min(max(len(cloud), 1), MOST_PACKETS)
        longest = bytes(packet._replace(place=most, total=most))
        self._room = size - len(longest) - 1  # The set of fields may grow by a byte.
        self._halves = {True: cloud[:0], False: replace(cloud, shape=None)}
        if cloud.labels is not None:
            is_agent = Selection.of(cloud, layers=AGENTS).mask(cloud)
            self._halves = {True: cloud[is_agent], False: cloud[~is_agent]}
        self._last: tuple[Tolerance, list[Group]] | None = None

    def expected(self, tolerance: Tolerance) -> float:
        """Bytes of the points alone."""
        return sum(group.blocks.costs.sum() for group in self._groups(tolerance))

    def within(self, tolerance: Tolerance, scale: float) -> tuple[list[bytes], float, float]:
        """The packets, and the bytes that their points were expected to take and took. `scale` is the likely ratio."""
        tolerance = by_class(tolerance, self.cloud)
        groups = self._groups(tolerance)
        coder = Coder(groups, replace(self._settings, tolerance=tolerance, max_bytes=None), self._room, self._size)
        near = NearField([group.cloud for group in groups], tolerance.reach)
        pieces = coder.runs(scale, near) if isinstance(self._settings.method, Ordered) else coder.tiles(scale, near)
        taken = sum(len(record.body) for piece in pieces for record in piece.records[1:])
        return self._numbered(groups, pieces), sum(group.blocks.costs.sum() for group in groups), taken

    def unbounded(self, max_bytes: int) -> list[bytes]:
        """For a method that fills whatever room it is given."""
        groups = self._groups(Tolerance(guess_tolerance(self.cloud, max_bytes)))
        costs = np.array([group.blocks.costs.sum() + 1 for group in groups])
        counts = np.ceil(costs / costs.sum() * max(max_bytes / self._size - 1, 1)).astype(int).tolist()
        budget = self._room - max(self._size - max_bytes // sum(counts), 0)
        coder = Coder(groups, self._settings, self._room, self._size, max(budget, 1))
        cuts = [cut(group.blocks, count) for group, count in zip(groups, counts, strict=True)]
        return self._numbered(groups, coder.fitted(cuts))

    def _groups(self, tolerance: Tolerance) -> list[Group]:
        if self._last is None or self._last[0] != tolerance:
            self._last = tolerance, list(self._find_groups(tolerance))
        return self._last[1]

    def _find_groups(self, tolerance: Tolerance) -> Iterator[Group]:
        """There is always a first one."""
        method, grid = self._settings.method, self.cloud.grid
        if grid and tolerance.bound().per_axis.min() > FINE_GRID * np.abs(grid.scale).max():
            grid = None
        for is_agents, half in self._halves.items():
            half = replace(half, grid=grid)
            for tile in [half] if isinstance(method, Ordered) else _by_bound(half, tolerance):
                if len(tile) or not (is_agents or len(self._halves[True])):
                    bound = tolerance.bound(*tolerance.distances(tile[:1]).tolist())
                    blocks = blocks_of(tile, Octree() if method.name == "latent" else method, bound)
                    share = GRAPH_SHARE if is_agents and self._settings.graph else 1
                    yield Group(tile, is_agents, bound, blocks._replace(costs=blocks.costs * share))

    def _numbered(self, groups: list[Group], pieces: list[Piece]) -> list[bytes]:
        def order(piece: Piece) -> tuple[bool, float]:
            group = groups[piece.group]
            return not group.is_agents, _distance(group.cloud.points, piece.rows)

        limits.check(len(pieces), MOST_PACKETS, "packets of a scan")
        pieces = pieces if isinstance(self._settings.method, Ordered) else sorted(pieces, key=order)
        checksum = zlib.crc32(b"".join(r.summary + r.body for piece in pieces for r in piece.records))
        header, packet = read_header(pieces[0].records[0]), self._packet._replace(total=len(pieces), checksum=checksum)
        return [
            as_file([replace(header, packet=packet._replace(place=place)).record(), *piece.records[1:]])
            for place, piece in enumerate(pieces)
        ]


def _by_bound(cloud: PointCloud, tolerance: Tolerance) -> list[PointCloud]:
    """The valid rows, in one cloud for each tolerance that they have. There is always a first."""
    cloud = cloud if (valid := cloud.valid).all() else cloud[valid]
    if not (tolerance.by_label and len(cloud)):
        return [cloud]
    distances = tolerance.distances(cloud)
    return [cloud[distances == distance] for distance in np.unique(distances)]


def _distance(points: np.ndarray, rows: np.ndarray) -> float:
    """From the origin, roughly."""
    with np.errstate(all="ignore"):
        sample = points.take(rows[spread_rows(len(rows), 32)], 0).astype(np.float64)
        return float(np.linalg.norm(sample, axis=1).sum() / max(len(sample), 1))
