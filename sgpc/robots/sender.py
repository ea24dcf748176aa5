"""A scan as datagrams, each of which is a whole file."""

from dataclasses import replace
from numbers import Integral
from typing import Any

from numpy.typing import ArrayLike

from sgpc.api import as_cloud
from sgpc.cloud import PointCloud
from sgpc.frames.budget import AIM, GOOD_ENOUGH, Trial, aimed, best_trial, guess_tolerance
from sgpc.frames.encoder import Settings, storable
from sgpc.frames.packet import Packet
from sgpc.io.origins import essentials
from sgpc.options import Ordered
from sgpc.robots.lock import BOOKKEEPING
from sgpc.robots.packing import Packer
from sgpc.schema import SchemaLike
from sgpc.tolerance import Tolerance

LATENT_BITS = 1.8  # A point, without max_bytes.
LATENT_ROUNDS = 5
STREAM_AIM, STREAM_ENOUGH = 0.965, 0.92  # Of max_bytes. In a stream, a second try would make the scan late.
STEADY = 0.01  # A tolerance that is expected to miss its aim by less stays as it is.
WASTEFUL = 0.75  # Of the bytes that were expected. Pieces that take fewer are cut anew.
USUAL_RATIO = 1.09  # Of all the packets' bytes to those expected of their points.


def packets(
    cloud: PointCloud | ArrayLike,
    size: int = 1200,
    *,
    labels: ArrayLike | None = None,
    attributes: dict[str, Any] | None = None,
    **options: Any,
) -> list[bytes]:
    """Datagrams of at most `size` bytes, agents first and then near before far. Each is a whole file for `decode`.

    The options are those of `encode`, but the default method is `octree` and `max_bytes` is for all packets together.
    `inspect(packet).packet` tells the options `sender` and `scan`, and the place in the scan.
    """
    return Sender(size, **options).packets(cloud, labels, attributes=attributes)


class Sender:
    """`packets` for a stream: it numbers the scans from `scan`, and each starts from what the last one took.

    Threads may share one. A scan that raises keeps its number, so receivers see a gap.
    """

    def __init__(
        self, size: int = 1200, *, sender: int | str = 0, scan: int = 0, schema: SchemaLike = None, **options: Any
    ) -> None:
        self.size, self.scan = _whole(size, "size"), _whole(scan, "scan")
        self.sender = sender if isinstance(sender, str) else _whole(sender, "a sender that is not a name")
        self._schema, self._settings = schema, Settings.of(**{"method": "octree", **options})
        self._scale, self._ratio = 1.0, USUAL_RATIO  # Bytes taken for each one expected: by the points, and in all.
        self._reach: float | None = None

    def packets(
        self,
        cloud: PointCloud | ArrayLike,
        labels: ArrayLike | None = None,
        *,
        attributes: dict[str, Any] | None = None,
    ) -> list[bytes]:
        """The next scan's datagrams, in the order to send them."""
        settings = self._settings
        cloud = as_cloud(cloud, labels, attributes, self._schema)
        # Of a source, only a ROS frame id is short enough for every packet.
        source = essentials(cloud.source) if cloud.source and cloud.source.format == "ros" else None
        cloud = replace(storable(cloud, settings), source=source, graph=None, node_ids=None)
        with BOOKKEEPING:
            number, self.scan = self.scan, self.scan + 1
        packer = Packer(cloud, settings, self.size, Packet(self.sender, number, 0, 1, 0))
        if not settings.method.has_bound:
            datagrams = self._unbounded(packer)
        elif settings.max_bytes is None:
            datagrams = self._at(packer, settings.tolerance.resolved(cloud))
        else:
            datagrams = self._fitted(packer, settings.max_bytes)
        if settings.max_bytes and (size := sum(map(len, datagrams))) > settings.max_bytes:
            raise ValueError(f"cannot fit max_bytes={settings.max_bytes:,}: the packets take at least {size:,} bytes")
        return datagrams

    def _at(self, packer: Packer, tolerance: Tolerance) -> list[bytes]:
        datagrams, expected, taken = packer.within(tolerance, self._scale)
        is_cut_ahead = not isinstance(self._settings.method, Ordered)  # Runs are cut as they are coded.
        if is_cut_ahead and len(datagrams) > 3 and taken < WASTEFUL * self._scale * expected:
            datagrams, expected, taken = packer.within(tolerance, taken / expected)
        if len(datagrams) > 3:  # Fewer say little about the next scan.
            self._scale, self._ratio = taken / expected, sum(map(len, datagrams)) / expected
        return datagrams

    def _unbounded(self, packer: Packer) -> list[bytes]:
        max_bytes = self._settings.max_bytes
        aim = max_bytes or max(round(len(packer.cloud) * LATENT_BITS / 8), 2 * self.size)
        for _ in range(LATENT_ROUNDS):
            datagrams = packer.unbounded(aim)
            if max_bytes is None or (size := sum(map(len, datagrams))) <= max_bytes:
                break
            aim = max(int(AIM * aim * max_bytes / size), 1)
        return datagrams

    def _fitted(self, packer: Packer, max_bytes: int) -> list[bytes]:
        settings, by_size = self._settings, dict[int, list[bytes]]()
        wanted, enough = (STREAM_AIM * max_bytes, STREAM_ENOUGH) if self._reach else (AIM * max_bytes, GOOD_ENOUGH)

        def guess() -> float:
            reach = self._reach or guess_tolerance(packer.cloud, max_bytes, settings.method.name)
            size = self._ratio * packer.expected(Tolerance(reach))
            if abs(size / wanted - 1) < STEADY:
                return reach
            return aimed(Tolerance(reach), size, wanted, settings.method.name).reach

        def attempt(tolerance: Tolerance) -> Trial:
            if settings.tolerance == Tolerance() and tolerance.default:  # Six bytes fewer in each packet.
                tolerance = replace(tolerance, default=float(f"{tolerance.default:.4g}"))
            datagrams = self._at(packer, tolerance.resolved(packer.cloud))
            by_size[size := sum(map(len, datagrams))] = datagrams
            return Trial([], size, tolerance)

        best = best_trial(packer.cloud, settings, attempt, guess, enough)
        self._reach = best.tolerance.reach if best.size <= max_bytes else None
        return by_size[best.size]


def _whole(value: Any, name: str) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not 0 <= int(value) < 2**64:
        raise ValueError(f"{name} must be from 0 and fit 64 bits, not {value}")
    return int(value)
