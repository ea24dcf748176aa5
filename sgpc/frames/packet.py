"""The field of a frame header that makes a file one packet of a scan."""

from typing import NamedTuple

from sgpc import _core

MOST_PACKETS = _core.MOST_PACKETS  # Of one scan.


class Packet(NamedTuple):
    sender: int | str
    scan: int
    place: int  # From 0.
    total: int  # Packets of the scan.
    checksum: int  # Of all of them. It tells apart two scans with one number, as after a restart.

    def __bytes__(self) -> bytes:
        return _core.packet_bytes(self)
