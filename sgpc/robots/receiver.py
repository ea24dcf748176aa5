"""From datagrams, in any order and state, back to scans."""

from collections import OrderedDict
from collections.abc import Iterable
from typing import NamedTuple

from sgpc import limits
from sgpc.cloud import PointCloud, concatenate
from sgpc.container.storage import Bytes
from sgpc.errors import CorruptError, Error, FormatError, LimitError
from sgpc.frames.decoder import FrameReader, only_frame
from sgpc.frames.packet import Packet
from sgpc.frames.rows import alike, row_bytes
from sgpc.frames.selection import Selection
from sgpc.graph import fit_graph
from sgpc.kernels.device import whole_number
from sgpc.models.store import ModelLike, as_list
from sgpc.robots.lock import BOOKKEEPING

REMEMBERED = 1 << 14  # Packets, and scans that were handed out: over a minute of one sender at 1.75 Mb/s.
MOST_OPEN = 256  # Scans of all senders.
PACKET_BYTES = 2048  # What holding a packet takes, beside its rows and its own length.
NODE_ID_BYTES = 4  # For each row.


class Received(NamedTuple):
    cloud: PointCloud
    sender: int | str
    scan: int
    packets: int  # How many arrived.
    total: int  # How many were sent.


class Arrival(NamedTuple):
    """A decoded packet."""

    cloud: PointCloud
    memory: int  # Bytes that holding it takes.


Scan = tuple[Packet, dict[int, Arrival]]  # A scan's key, and the packets that arrived, by their place.


class Receiver:
    """Gathers the packets of any number of senders, and drops repeats and damaged datagrams.

    A scan is handed out once it or a later one of its sender is whole, or `wait` later ones have begun, or more than
    `max_memory` bytes are held. A packet that comes after that is handed out alone, so no point is lost.
    Threads may share a receiver.
    """

    def __init__(self, *, wait: int = 2, max_memory: int = 1 << 28, models: Iterable[ModelLike] = ()) -> None:
        if whole_number("wait", wait) < 1 or max_memory < 1:
            raise ValueError(f"wait and max_memory must be at least 1, not {wait} and {max_memory}")
        self.repeats = self.rejected = 0
        self.last_error: Error | None = None  # Why the last datagram was rejected.
        self._wait = wait
        self._max_memory = max_memory
        self._memory = 0  # Bytes held.
        self._models = as_list(models)
        self._open: dict[Packet, dict[int, Arrival]] = {}  # By scan key, oldest first.
        self._seen: OrderedDict[int, bool] = OrderedDict()  # The hashes of recent packets.
        self._closed: OrderedDict[int, bool] = OrderedDict()  # Those of recent scans' keys, and whether each was whole.

    def add(self, datagram: Bytes) -> list[Received]:
        """The scans that this datagram completes or pushes out, oldest first. Most often there are none."""
        try:
            frame = only_frame(datagram, self._models)
            packet = frame.header.packet
            if packet is None:
                raise FormatError("a .sgpc file, but not a packet of sgpc.packets")
            with BOOKKEEPING:
                if self._counts_as_repeat(packet):
                    return []
            arrival = self._decoded(frame, len(datagram))
            with BOOKKEEPING:  # Another thread may have added the same packet meanwhile.
                closed = [] if self._counts_as_repeat(packet) else self._hold(packet, arrival)
        except (CorruptError, FormatError, LimitError) as error:
            with BOOKKEEPING:
                self.rejected += 1
                self.last_error = error.with_traceback(None)
            return []
        return [_joined(*scan) for scan in closed]

    def flush(self) -> list[Received]:
        """Every scan that still waits for packets."""
        with BOOKKEEPING:
            closed = [self._close(key) for key in list(self._open)]
        return [_joined(*scan) for scan in closed]

    def _counts_as_repeat(self, packet: Packet) -> bool:
        key = _scan_key(packet)
        is_held = packet.place in self._open.get(key, ())
        is_repeat = is_held or hash(packet) in self._seen or self._closed.get(hash(key), False)
        self.repeats += is_repeat
        return is_repeat

    def _decoded(self, frame: FrameReader, size: int) -> Arrival:
        memory = frame.frame.point_count * (row_bytes(frame.header.blank) + NODE_ID_BYTES) + size + PACKET_BYTES
        if source := frame.header.blank.source:
            memory += len(source.header)
        limits.check(memory, self._max_memory, "bytes of a decoded packet", "raise max_memory")
        cloud = frame.cloud(Selection(), 1)
        cloud.graph = cloud.node_ids = None
        return Arrival(cloud, memory)

    def _hold(self, packet: Packet, arrival: Arrival) -> list[Scan]:
        """Returns the scans that wait no longer."""
        key = _scan_key(packet)
        if key in self._open:
            _check_same_fields(arrival, next(iter(self._open[key].values())))
        _remember(self._seen, packet)
        self._open.setdefault(key, {})[packet.place] = arrival
        self._memory += arrival.memory
        if hash(key) in self._closed:  # It is late.
            return [self._close(key)]
        own = [other for other in self._open if other.sender == key.sender]
        done = [self._close(other) for other in own[: -self._wait]]
        if key in self._open and len(self._open[key]) == key.total:
            done += [self._close(other) for other in own[: own.index(key) + 1] if other in self._open]
        while self._memory > self._max_memory or len(self._open) > MOST_OPEN:
            done.append(self._close(next(iter(self._open))))
        return done

    def _close(self, key: Packet) -> Scan:
        arrivals = self._open.pop(key)
        self._memory -= sum(arrival.memory for arrival in arrivals.values())
        _remember(self._closed, key, len(arrivals) == key.total)
        return key, arrivals


def _scan_key(packet: Packet) -> Packet:
    """What all the packets of a scan have in common."""
    return packet._replace(place=0)


def _check_same_fields(arrival: Arrival, other: Arrival) -> None:
    try:
        list(alike([arrival.cloud, other.cloud]))
    except ValueError as error:
        raise CorruptError(f"a packet does not match the others of its scan: {error}") from None


def _joined(key: Packet, arrivals: dict[int, Arrival]) -> Received:
    cloud = concatenate([arrivals[place].cloud for place in sorted(arrivals)])
    cloud.graph, cloud.node_ids = fit_graph(cloud).settle(cloud)
    return Received(cloud, key.sender, key.scan, len(arrivals), key.total)


def assemble(packets: Iterable[Bytes], *, models: Iterable[ModelLike] = ()) -> PointCloud:
    """The points of one scan's packets, in any order and with repeats, and their graph. Damaged ones are skipped."""
    if isinstance(packets, bytes | bytearray):
        raise TypeError("assemble takes several packets, such as a list; sgpc.decode takes one")
    receiver = Receiver(max_memory=limits.DECODE_BYTES, models=models)
    scans = [scan for packet in packets for scan in receiver.add(packet)] + receiver.flush()
    if not scans:
        raise receiver.last_error or ValueError("there are no packets")
    if len(scans) > 1:
        raise ValueError("the packets are of several scans; sgpc.Receiver tells them apart")
    return scans[0].cloud


def _remember(recent: OrderedDict[int, bool], packet: Packet, is_whole: bool = False) -> None:
    recent[hash(packet)] = is_whole
    if len(recent) > REMEMBERED:
        recent.popitem(last=False)
