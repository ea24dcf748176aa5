"""A scan as datagrams, each of which is a whole file."""

from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from sgpc.api import as_cloud
from sgpc.cloud import PointCloud
from sgpc.frames.budget import AIM, GOOD_ENOUGH, Trial, aimed, best_trial, guess_tolerance
from sgpc.frames.encoder import Settings, storable
from sgpc.frames.packet import Packet
from sgpc.io.origins import essentials
from sgpc.kernels.device import whole_number
from sgpc.options import Ordered
from sgpc.robots.lock import BOOKKEEPING
from sgpc.robots.packing import Packer
from sgpc.schema import SchemaLike
from sgpc.tolerance import Tolerance

LATENT_BITS = 1.8  # For each point, without max_bytes.
LATENT_ROUNDS = 5  # Tries to fit max_bytes.
# Shares of max_bytes to aim for and to accept after a stream's first scan, where a second try would make a scan late.
STREAM_AIM = 0.965
STREAM_ENOUGH = 0.92
STEADY = 0.01  # The last scan's tolerance stays if it is expected to miss the aim by less than this share.
WASTEFUL = 0.75  # Tiles that take less than this share of the bytes planned for them are cut again.
FEWEST_TO_LEARN_FROM = 4  # Packets. Fewer say little about the next scan.
USUAL_RATIO = 1.09  # All the packets' bytes over those expected of their points.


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
        self.size = _uint64(size, "size")
        self.scan = _uint64(scan, "scan")
        self.sender = sender if isinstance(sender, str) else _uint64(sender, "a sender that is not a name")
        self._schema = schema
        self._settings = Settings.of(**{"method": "octree", **options})
        # What the last scan showed.
        self._scale = 1.0  # The points' bytes over those expected.
        self._ratio = USUAL_RATIO  # The same for the whole packets.
        self._reach: float | None = None  # The tolerance that fitted max_bytes.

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
            number = self.scan
            self.scan += 1
        packer = Packer(cloud, settings, self.size, Packet(self.sender, number, place=0, total=1, checksum=0))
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
        if is_cut_ahead and len(datagrams) >= FEWEST_TO_LEARN_FROM and taken < WASTEFUL * self._scale * expected:
            datagrams, expected, taken = packer.within(tolerance, taken / expected)
        if len(datagrams) >= FEWEST_TO_LEARN_FROM:
            self._scale = taken / expected
            self._ratio = sum(map(len, datagrams)) / expected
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
        settings = self._settings
        by_size: dict[int, list[bytes]] = {}
        wanted, enough = (STREAM_AIM * max_bytes, STREAM_ENOUGH) if self._reach else (AIM * max_bytes, GOOD_ENOUGH)

        def guess() -> float:
            reach = self._reach or guess_tolerance(packer.cloud, max_bytes, settings.method.name)
            size = self._ratio * packer.expected(Tolerance(reach))
            if abs(size / wanted - 1) < STEADY:
                return reach
            return aimed(Tolerance(reach), size, wanted, settings.method.name).reach

        def attempt(tolerance: Tolerance) -> Trial:
            if settings.tolerance == Tolerance() and tolerance.default:
                # A tolerance of four digits takes six bytes fewer in each packet.
                tolerance = replace(tolerance, default=float(f"{tolerance.default:.4g}"))
            datagrams = self._at(packer, tolerance.resolved(packer.cloud))
            size = sum(map(len, datagrams))
            by_size[size] = datagrams
            return Trial([], size, tolerance)

        best = best_trial(packer.cloud, settings, attempt, guess, enough)
        self._reach = best.tolerance.reach if best.size <= max_bytes else None
        return by_size[best.size]


def _uint64(value: Any, name: str) -> int:
    number = whole_number(name, value)
    if not 0 <= number < 2**64:
        raise ValueError(f"{name} must be from 0 and fit 64 bits, not {number}")
    return number
