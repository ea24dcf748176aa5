"""One scan into packets: its rows in groups, the groups in pieces, and the pieces numbered."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud
from sgpc.container.records import as_file
from sgpc.frames.budget import guess_tolerance
from sgpc.frames.encoder import Settings, by_class
from sgpc.frames.header import read_header
from sgpc.frames.packet import MOST_PACKETS, Packet
from sgpc.frames.selection import Selection
from sgpc.options import Ordered
from sgpc.robots.coder import Coder, Group, Piece
from sgpc.robots.holes import NearField
from sgpc.robots.pieces import blocks_of, cut
from sgpc.sampling import spread_rows
from sgpc.schema import AGENTS
from sgpc.tolerance import Tolerance

FINE_GRID = 8  # Grid steps. Above this tolerance, a cloud's grid is not worth its 48 bytes in every packet.
GRAPH_COST = 1.3  # With their graph, agents take this many times the bytes of their points.
DISTANCE_SAMPLE = 32  # Rows of a piece.


class Packed(NamedTuple):
    datagrams: list[bytes]
    expected: float  # Bytes that the points were expected to take.
    taken: int  # Bytes that they took.


class Packer:
    """Packs one scan, as often as a search for its size needs. `packet` gives the sender and the scan's number."""

    def __init__(self, cloud: PointCloud, settings: Settings, size: int, packet: Packet) -> None:
        self.cloud = cloud = cloud.with_fixed_validity()  # All packets share one header.
        self._settings = settings
        self._size = size
        self._packet = packet
        most = min(max(len(cloud), 1), MOST_PACKETS)
        longest = bytes(packet._replace(place=most, total=most))
        self._room = size - len(longest) - 1  # The header's flags may take a byte more with the packet's field.
        if cloud.labels is None:
            self._agents, self._others = cloud[:0], replace(cloud, shape=None)
        else:
            is_agent = Selection.of(cloud, layers=AGENTS).mask(cloud)
            self._agents, self._others = cloud[is_agent], cloud[~is_agent]
        self._last: tuple[Tolerance, list[Group]] | None = None  # A search often asks for the same groups twice.

    def expected(self, tolerance: Tolerance) -> float:
        """Bytes of the points alone."""
        return sum(group.blocks.costs.sum() for group in self._groups(tolerance))

    def within(self, tolerance: Tolerance, scale: float) -> Packed:
        """`scale` is how many times their expected bytes the points are likely to take."""
        tolerance = by_class(tolerance, self.cloud)
        groups = self._groups(tolerance)
        coder = Coder(groups, replace(self._settings, tolerance=tolerance, max_bytes=None), self._room, self._size)
        near = NearField([group.cloud for group in groups], tolerance.reach)
        pieces = coder.runs(scale, near) if isinstance(self._settings.method, Ordered) else coder.tiles(scale, near)
        taken = sum(len(record.body) for piece in pieces for record in piece.records[1:])
        return Packed(self._numbered(groups, pieces), self.expected(tolerance), taken)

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
        """The agents and then the others, by tolerance. A scan with no points gives one empty group."""
        method, grid = self._settings.method, self.cloud.grid
        if grid and tolerance.bound().per_axis.min() > FINE_GRID * np.abs(grid.scale).max():
            grid = None
        for is_agents, part in ((True, self._agents), (False, self._others)):
            part = replace(part, grid=grid)
            may_be_empty = not is_agents and not len(self._agents)
            for cloud in [part] if isinstance(method, Ordered) else _by_bound(part, tolerance):
                if len(cloud) or may_be_empty:
                    bound = tolerance.bound(*tolerance.distances(cloud[:1]).tolist())
                    blocks = blocks_of(cloud, method, bound)
                    factor = GRAPH_COST if is_agents and self._settings.graph else 1
                    yield Group(cloud, is_agents, bound, blocks._replace(costs=blocks.costs * factor))

    def _numbered(self, groups: list[Group], pieces: list[Piece]) -> list[bytes]:
        def order(piece: Piece) -> tuple[bool, float]:
            group = groups[piece.group]
            return not group.is_agents, _distance(group.cloud.points, piece.rows)

        limits.check(len(pieces), MOST_PACKETS, "packets of a scan")
        if not isinstance(self._settings.method, Ordered):
            pieces = sorted(pieces, key=order)
        checksum = zlib.crc32(b"".join(r.summary + r.body for piece in pieces for r in piece.records))
        header = read_header(pieces[0].records[0])
        packet = self._packet._replace(total=len(pieces), checksum=checksum)
        return [
            as_file([replace(header, packet=packet._replace(place=place)).record(), *piece.records[1:]])
            for place, piece in enumerate(pieces)
        ]


def _by_bound(cloud: PointCloud, tolerance: Tolerance) -> list[PointCloud]:
    """The valid rows, in one cloud for each tolerance that they have. With no rows, one empty cloud."""
    cloud = cloud if (valid := cloud.valid).all() else cloud[valid]
    if not (tolerance.by_label and len(cloud)):
        return [cloud]
    distances = tolerance.distances(cloud)
    return [cloud[distances == distance] for distance in np.unique(distances)]


def _distance(points: np.ndarray, rows: np.ndarray) -> float:
    """From the origin, roughly."""
    with np.errstate(all="ignore"):
        sample = points.take(rows[spread_rows(len(rows), DISTANCE_SAMPLE)], 0).astype(np.float64)
        return float(np.linalg.norm(sample, axis=1).sum() / max(len(sample), 1))
