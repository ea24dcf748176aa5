"""Keeps a source's attachment, such as a mesh's faces, valid through lossy coding.

An attachment holds a fingerprint of its rows. `ordered` keeps the rows but moves the points, so the encoder decodes
what it wrote, and stores the fingerprint of that.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from sgpc.cloud import PointCloud
from sgpc.container.records import Record, as_file
from sgpc.frames.decoder import only_frame
from sgpc.frames.header import read_header
from sgpc.frames.selection import Selection
from sgpc.io import origins
from sgpc.io.attachment import Fingerprint
from sgpc.models.store import Weights

Encode = Callable[[Iterable[PointCloud]], Iterator[Record]]  # From a frame's batches to its records.


def with_valid_attachment(
    encode: Encode, batches: Iterable[PointCloud], weights: Weights, threads: int
) -> Iterator[Record]:
    """The records that `encode` makes. An attachment that was valid for `batches` is valid for the decoded cloud."""
    batches = iter(batches)
    first = next(batches)
    attachment = origins.attachment_of(first.source)
    batches = chain(iter([first]), batches)  # Unlike a list, its iterator lets go of the batch.
    if attachment is None:
        return encode(batches)
    given = Fingerprint()
    header_record, *records = encode(given.passing(batches))
    header = read_header(header_record)
    is_exact = header.tolerance and not (header.tolerance.reach or header.tolerance.attributes)
    if not is_exact and given.has_rows_of(attachment.fingerprint):
        decoded = only_frame(as_file([header_record, *records]), [weights]).batches(Selection(), threads)
        source = origins.with_fingerprint(first.source, Fingerprint.of(decoded))
        header_record = replace(header, blank=replace(header.blank, source=source)).record()
    return iter([header_record, *records])
