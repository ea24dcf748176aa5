"""One scan into packets: cut, code, cut again what overflows, and number them."""

import math
import zlib
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud
from sgpc.container.records import Record, as_file
from sgpc.frames.budget import guess_tolerance
from sgpc.frames.encoder import Settings, by_class, frame_records
from sgpc.frames.header import read_header
from sgpc.frames.packet import MOST_PACKETS, Packet
from sgpc.frames.selection import Selection
from sgpc.options import Octree, Ordered
from sgpc.parallel import ordered_map
from sgpc.robots.pieces import Blocks, blocks_of, cut, single_rows
from sgpc.sampling import spread_rows
from sgpc.schema import AGENTS
from sgpc.tolerance import Tolerance

FILL = 0.86  # Of a packet's room. The estimate is a tenth out, and a piece that overflows is coded twice.
FINE_GRID = 8  # Steps. Above this tolerance, a cloud's grid is not worth its 48 bytes in every packet.
CHUNK_FRAMING = 14  # Bytes.
GRAPH_SHARE = 1.3  # Of a packet of agents, to its points alone.


class Group(NamedTuple):
    """Rows that may share a packet."""

    cloud: PointCloud
    is_agents: bool
    blocks: Blocks


class Piece(NamedTuple):
    order: tuple[bool, float]
    records: list[Record]


class Packer:
    def __init__(self, cloud: PointCloud, settings: Settings, size: int, packet: Packet) -> None:
        cloud = cloud.with_fixed_validity()  # All packets share one header.
        self.cloud, self._settings, self._size, self._packet = cloud, settings, size, packet
        most = min(max(len(cloud), 1), MOST_PACKETS)
        longest = bytes(packet._replace(place=most, total=most))
        self._room = size - len(longest) - 1  # The set of fields may grow by a byte.
        is_agent = np.zeros(len(cloud), bool)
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
        settings = replace(self._settings, tolerance=tolerance, max_bytes=None, threads=1)
        framing = len(as_file([next(frame_records([groups[0].cloud[:0]], settings))])) + CHUNK_FRAMING
        aim = FILL * max(self._room - framing, 1) / scale
        counts = [max(math.ceil(group.blocks.costs.sum() / aim), 1) for group in groups]
        pieces = self._coded(groups, counts, settings, self._room)
        taken = sum(len(record.body) for piece in pieces for record in piece.records[1:])
        return self._numbered(pieces), sum(group.blocks.costs.sum() for group in groups), taken

    def unbounded(self, max_bytes: int) -> list[bytes]:
        """For a method that fills whatever room it is given."""
        reach = guess_tolerance(self.cloud, max_bytes)
        groups = self._groups(Tolerance(reach))
        costs = np.array([group.blocks.costs.sum() + 1 for group in groups])
        counts = np.ceil(costs / costs.sum() * max(max_bytes / self._size - 1, 1)).astype(int).tolist()
        room = self._room - max(self._size - max_bytes // sum(counts), 0)
        return self._numbered(self._coded(groups, counts, replace(self._settings, threads=1), room))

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
                    yield Group(tile, is_agents, blocks._replace(costs=blocks.costs * share))

    def _coded(self, groups: list[Group], counts: list[int], settings: Settings, room: int) -> list[Piece]:
        is_bounded = settings.method.has_bound

        def code(task: tuple[PointCloud, bool]) -> list[Piece]:
            cloud, is_agents = task
            own = replace(settings, graph=not is_bounded or (settings.graph and is_agents))
            records = list(frame_records([cloud], own, None if is_bounded else max(room, 1)))
            size = len(as_file(records))
            if size <= self._room:
                return [Piece((not is_agents, _distance(cloud)), records)]
            if len(cloud) < 2:
                least = size + self._size - self._room
                raise ValueError(f"size={self._size:,} is too small: a packet of one point takes {least:,} bytes")
            count = math.ceil(size / (FILL * max(self._room, 1)))
            blocks = blocks_of(cloud, settings.method, settings.tolerance.bound()) if is_bounded else None
            blocks = blocks if blocks and len(blocks.costs) > 1 else single_rows(cloud, 1.0)
            return [piece for part in cut(cloud, blocks, count) for piece in code((part, is_agents))]

        tasks = (
            (part, group.is_agents)
            for group, count in zip(groups, counts, strict=True)
            for part in cut(group.cloud, group.blocks, count)
        )
        return list(chain.from_iterable(ordered_map(code, tasks, self._settings.threads)))

    def _numbered(self, pieces: list[Piece]) -> list[bytes]:
        limits.check(len(pieces), MOST_PACKETS, "packets of a scan")
        keeps_order = isinstance(self._settings.method, Ordered)
        pieces = pieces if keeps_order else sorted(pieces, key=lambda piece: piece.order)
        checksum = zlib.crc32(b"".join(r.summary + r.body for piece in pieces for r in piece.records))
        header, packet = read_header(pieces[0].records[0]), self._packet._replace(total=len(pieces), checksum=checksum)
        return [
            as_file([replace(header, packet=packet._replace(place=place)).record(), *piece.records[1:]])
            for place, piece in enumerate(pieces)
        ]


def _by_bound(cloud: PointCloud, tolerance: Tolerance) -> list[PointCloud]:
    """The valid rows, in one cloud for each tolerance that they have. There is always a first."""
    cloud = cloud[cloud.valid]
    if not (tolerance.by_label and len(cloud)):
        return [cloud]
    distances = tolerance.distances(cloud)
    return [cloud[distances == distance] for distance in np.unique(distances)]


def _distance(cloud: PointCloud) -> float:
    """From the origin, roughly."""
    with np.errstate(all="ignore"):
        sample = cloud.points.take(spread_rows(len(cloud), 32), 0).astype(np.float64)
        return float(np.linalg.norm(sample, axis=1).sum() / max(len(sample), 1))
