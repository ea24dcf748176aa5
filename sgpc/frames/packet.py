"""The field of a frame header that makes a file one packet of a scan."""

from typing import NamedTuple

from sgpc.container.binary import Reader, Writer

MOST_PACKETS = 2**21 - 1  # Of one scan.


class Packet(NamedTuple):
    sender: int | str
    scan: int
    place: int  # From 0.
    total: int  # Packets of the scan.
    checksum: int  # Of all of them. It tells apart two scans with one number, as after a restart.

    def write(self, writer: Writer) -> None:
        writer.uint(0 if isinstance(self.sender, str) else self.sender + 1)
        if isinstance(self.sender, str):
            writer.text(self.sender)
        writer.uint(self.scan, self.place, self.total)
        writer.fixed("I", self.checksum)

    @classmethod
    def read(cls, reader: Reader) -> "Packet":
        sender = number - 1 if (number := reader.uint()) else reader.text()
        scan, place, total = reader.uint(), reader.uint(), reader.uint(MOST_PACKETS, "the number of packets")
        reader.check(place < total, "a packet's place is past the end of its scan")
        return cls(sender, scan, place, total, *reader.fixed("I"))
