"""Where a recording that is opened with "a" goes on, and with which settings."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from sgpc.container.records import HEADER, RecordReader, RecordWriter, Type
from sgpc.container.salvage import Gap, Salvage
from sgpc.container.storage import Storage
from sgpc.errors import CorruptError, CutOffError, FormatError, ModelError
from sgpc.frames.catalogue import Catalogue
from sgpc.frames.decoder import FrameReader
from sgpc.frames.info import Info
from sgpc.frames.selection import Selection
from sgpc.options import Method, as_method
from sgpc.schema import SchemaLike
from sgpc.tolerance import LARGEST_DEFAULT, Tolerance, default_tolerance

RECOVER = "sgpc recover saves what is sound"
MOST_JUDGED = 8  # Frames that are decoded to tell whether a recording has the default tolerance.
LARGEST_SCAN = 1 << 21  # Points: a depth image of 1920 x 1080 has just under this.
CHECKSUM_SIZE = 4


class Resumption(NamedTuple):
    end: int  # The offset at which the next frame goes.
    frames: int
    writer: RecordWriter  # It has seen the records before `end`.
    models: set[bytes]  # The ids of those inside the file.
    options: dict[str, Any]  # Of `sgpc.encode`.
    schema: SchemaLike


def resume(storage: Storage, given: dict[str, Any]) -> Resumption:
    """Raises unless all that lies past `end` is the file's ending, or the torn start of a frame."""
    records, catalogue, fault = RecordReader(storage), Catalogue(), None
    try:
        catalogue.add(records.walk())
    except CorruptError as error:
        fault = error
    frames_end = catalogue.frame(len(catalogue) - 1).end if len(catalogue) else len(HEADER)
    if fault and not _holds_no_points(storage, frames_end, fault):
        raise CorruptError(f"cannot add to the recording without losing data: {fault}; {RECOVER}")
    if len(catalogue) and catalogue.frame(0).chunks[0].base:
        raise FormatError("cannot add frames to a base with its refinement")

    end, writer, models, entries = len(HEADER), RecordWriter(), set(), records.walk()
    while end < catalogue.end:
        entry = next(entries)
        if end >= frames_end and entry.type in (Type.FRAME, Type.INDEX, Type.END):
            break
        writer.add(records.load(entry))
        models |= {entry.summary} if entry.type == Type.MODEL else set()
        end += entry.size

    def backwards() -> Iterator[FrameReader]:
        frames = map(catalogue.frame, reversed(range(len(catalogue))))
        return (FrameReader(records, catalogue, frame) for frame in frames if frame.point_count or len(catalogue) == 1)

    last = next(backwards(), None)
    options = given if last is None else _options(last, backwards(), given)
    return Resumption(end, len(catalogue), writer, models, options, last.header.blank.schema if last else None)


def _holds_no_points(storage: Storage, start: int, fault: CorruptError) -> bool:
    """Whether the rest of the file is what a crash leaves, with no sound chunk, or only a damaged index or end."""
    rest = Salvage(storage, start)

    def is_harmless(gap: Gap) -> bool:
        if gap.type in (Type.INDEX, Type.END):
            return True
        is_cut = isinstance(fault, CutOffError) and gap.type is None
        is_blank = not any(storage.read(storage.size - CHECKSUM_SIZE, CHECKSUM_SIZE))  # A power cut leaves zeros.
        return gap.offset + gap.size == storage.size and (is_cut or is_blank)

    if rest.has_refinement or any(frame.chunks for frame in rest.frames):
        return False
    return all(map(is_harmless, rest.gaps)) if rest.gaps else isinstance(fault, CutOffError)


def _options(last: FrameReader, frames: Iterator[FrameReader], given: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, and for the rest those of the last frame that has points."""
    options = dict(given)
    if "method" not in given and (last.header.tolerance or given.get("tolerance") is None):
        options["method"] = _method(last)
    if not as_method(options.get("method", "ordered")).has_bound:
        return options
    options.setdefault("graph", bool(last.frame.graphs))
    if (tolerance := last.header.tolerance) and given.get("max_bytes") is None and "tolerance" not in given:
        is_default = not tolerance.axes and _has_default_tolerance(frames)
        options["tolerance"] = replace(tolerance, default=None) if is_default else tolerance
    return options


def _method(frame: FrameReader) -> Method:
    try:
        return Info(frame, 0).options
    except ModelError:
        raise ModelError("the recording's model is not inside it; pass method= with that model, or without") from None


def _has_default_tolerance(frames: Iterator[FrameReader]) -> bool:
    """A file does not say who chose a tolerance, so a frame's is compared with the default for its points.

    An exact frame whose default is exact too tells nothing. If no frame tells, the recording stays exact.
    """
    for frame in islice(frames, MOST_JUDGED):
        own = (frame.header.tolerance or Tolerance()).default
        if own is None or own > LARGEST_DEFAULT or frame.frame.point_count > LARGEST_SCAN:
            return False
        try:
            default = default_tolerance(frame.cloud(Selection(), 1))
        except (ModelError, ImportError):  # The file's tolerance is then the safe choice.
            return False
        if own or default:
            return own == default
    return False
