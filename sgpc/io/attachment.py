"""What a file holds besides its points, such as a mesh's faces. It refers to rows by number, so it is only valid for
the same rows in the same order, which a fingerprint proves."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate, pairwise

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.forms import LINE, has_form
from sgpc.io.numbers import row_hashes

POINTS, LABELS, ATTRIBUTE = "points", "labels", "attribute "  # Keys of a fingerprint; the last precedes a name.
FORM = ([LINE], [range(1 << 40)], {str: (int, int)})  # Names, sizes of the parts, and the fingerprint's checksums.


@dataclass
class Fingerprint:
    """Two checksums for each field of a cloud: of its rows in their order, and in any order."""

    checksums: dict[str, list[int]] = field(default_factory=dict)

    @classmethod
    def of(cls, batches: Iterable[PointCloud]) -> "Fingerprint":
        fingerprint = cls()
        for batch in batches:
            fingerprint.add(batch)
        return fingerprint

    def add(self, batch: PointCloud) -> None:
        attributes = {ATTRIBUTE + name: values for name, values in batch.attributes.items()}
        for key, values in ({POINTS: batch.points, LABELS: batch.labels} | attributes).items():
            if values is None:
                continue
            with np.errstate(invalid="ignore"):  # Widening a signalling NaN would warn.
                numbers = np.ascontiguousarray(values, "<f8")
            in_order, in_any_order = self.checksums.get(key, (0, 0))
            in_any_order += int(row_hashes([numbers], len(numbers)).sum())
            self.checksums[key] = [zlib.crc32(numbers.data, in_order), in_any_order % 2**64]

    def passing(self, batches: Iterable[PointCloud]) -> Iterator[PointCloud]:
        """Adds each batch as it goes by."""
        for batch in batches:
            self.add(batch)
            yield batch

    def has_rows_of(self, original: "Fingerprint") -> bool:
        """Whether the points are the original's, row for row. Other fields may be edited, added or dropped, but not
        reordered: that is all that shows when two rows at one place have been swapped, as on a texture's seam."""
        shared = [(own, original.checksums[key]) for key, own in self.checksums.items() if key in original.checksums]
        is_reordered = any(own[0] != old[0] and own[1] == old[1] for own, old in shared)
        return self.checksums.get(POINTS) == original.checksums.get(POINTS) and not is_reordered


@dataclass
class Attachment:
    names: list[str]  # For messages.
    parts: list[bytes]  # Only the format's own module knows what is in them.
    fingerprint: Fingerprint = field(default_factory=Fingerprint)  # Of the rows that it is valid for.

    def to_bytes(self) -> bytes:
        """JSON, and after a zero byte the parts."""
        head = notes.to_json([self.names, list(map(len, self.parts)), self.fingerprint.checksums])
        return b"".join([head.encode(), b"\0", *self.parts])

    @classmethod
    def from_bytes(cls, data: bytes) -> "Attachment":
        head, _, body = data.partition(b"\0")
        values = notes.from_json(head, list)
        if not has_form(values, FORM) or sum(values[1]) != len(body):
            raise FormatError("the cloud's source is damaged")
        names, sizes, checksums = values
        parts = [body[start:stop] for start, stop in pairwise(accumulate(sizes, initial=0))]
        return cls(names, parts, Fingerprint(checksums))
