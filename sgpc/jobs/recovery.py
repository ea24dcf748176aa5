"""`sgpc recover`: the sound records of a damaged file, copied into a new one."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from sgpc.container.records import HEADER, Entry, Record, RecordReader, RecordWriter, Type
from sgpc.container.salvage import Gap, Remains, Salvage
from sgpc.container.storage import Storage, in_file
from sgpc.errors import CorruptError, Error
from sgpc.frames.catalogue import Catalogue
from sgpc.frames.chunks import read_summary
from sgpc.frames.header import read_header
from sgpc.jobs.job import Location
from sgpc.jobs.outcome import Outcome, some
from sgpc.jobs.output import check_output, published


def recover(source: Location, target: Path, force: bool) -> Outcome:
    """Nothing is decoded, so every point keeps its bits and no model is needed. The notes say what is gone."""
    with source.open("rb") as file:
        check_output(target, force, source)
        storage = in_file(file)
        salvage = Salvage(_with_sound_header(storage))
        saved = [_usable(frame, salvage.file) for frame in salvage.frames]
        if not any(saved):
            RecordReader(storage)  # Raises for what is no .sgpc file.
            raise CorruptError(f"nothing can be saved: {source} has no sound chunk under a sound frame header")
        is_sound = not salvage.gaps and _is_sound(storage)
        with published(target, force, [source]) as staged, staged.open("wb") as output:
            if is_sound:
                file.seek(0)
                shutil.copyfileobj(file, output)
            else:
                _write(output, salvage, saved)
    notes = ["nothing was damaged"] if is_sound else _losses(salvage, saved) or ["no frame is gone"]
    chunks = (entry for entries in saved for entry in entries if entry.type == Type.CHUNK)
    points = sum(read_summary(chunk.summary).count for chunk in chunks)
    return Outcome(source, target, sum(map(bool, saved)), points, storage.size, target.stat().st_size, notes=notes)


def _with_sound_header(storage: Storage) -> Storage:
    """No checksum covers a file's first bytes, and no record needs them."""

    def read(offset: int, size: int) -> memoryview:
        return memoryview(HEADER) if (offset, size) == (0, len(HEADER)) else storage.read(offset, size)

    return storage._replace(read=read)


def _is_sound(storage: Storage) -> bool:
    try:
        Catalogue().add(RecordReader(storage).walk())
    except Error:
        return False
    return True


def _usable(frame: Remains, file: RecordReader) -> list[Entry]:
    """The records after its header that make a frame. There are none if no chunk can be decoded."""
    if frame.header is None or frame.is_whole:
        return frame.records if frame.header else []
    needs_graph = read_header(file.load(frame.header)).method == "latent"
    pairs: list[tuple[Entry | None, Entry]] = []  # Each chunk after its graph, if that is known and sound.
    graph = None
    items: list[Entry | Gap] = [*frame.records, *frame.gaps]
    for item in sorted(items, key=lambda item: item.offset):
        if isinstance(item, Gap):
            graph = None if item.type in (None, Type.GRAPH) else graph
        elif item.type == Type.GRAPH:
            graph = item
        elif item.type == Type.CHUNK and (graph or not needs_graph):
            pairs.append((graph, item))
    if not all(graph for graph, _ in pairs):  # A frame has a graph for every chunk, or none.
        return [chunk for _, chunk in pairs]
    return [entry for entry in dict.fromkeys(entry for pair in pairs for entry in pair) if entry]


def _write(output: BinaryIO, salvage: Salvage, saved: list[list[Entry]]) -> None:
    writer = RecordWriter()
    output.write(HEADER)
    output.writelines(writer.add(salvage.file.load(entry)) for entry in salvage.models)
    for frame, entries in zip(salvage.frames, saved, strict=True):
        output.writelines(map(writer.add, _records(frame, entries, salvage.file) if entries else ()))
    output.write(writer.end())


def _records(frame: Remains, entries: list[Entry], file: RecordReader) -> Iterator[Record]:
    assert frame.header
    header = file.load(frame.header)
    if not frame.is_whole and (fields := read_header(header)).shape:  # The rows that are left fill no image.
        header = replace(fields, shape=None).record()
    yield header
    yield from map(file.load, entries[:-1])
    last = file.load(entries[-1])
    yield last._replace(summary=bytes(read_summary(last.summary)._replace(is_last=True)))


def _losses(salvage: Salvage, saved: list[list[Entry]]) -> list[str]:
    """Frames are numbered as in the damaged file, as far as that can be told."""
    gone, partial, without_graph = list[str](), list[str](), list[str]()
    is_numbered = True
    for number, (frame, entries) in enumerate(zip(salvage.frames, saved, strict=True)):
        start = min(item.offset for item in (frame.header, *frame.gaps, *frame.records) if item)
        name = f"frame {number}" if is_numbered else f"the frame at byte {start:,}"
        kept = [entry.type for entry in entries]
        hidden = sum(gap.size for gap in frame.gaps if gap.type is None)
        if not entries:
            gone.append(f"{name} with whatever else {hidden:,} damaged bytes held" if hidden else name)
        elif not frame.has_end or kept.count(Type.CHUNK) < len(frame.chunks) or _may_be_chunks(frame.gaps):
            partial.append(f"{name} ({kept.count(Type.CHUNK):,} of its chunks are saved)")
        if entries and Type.GRAPH not in kept and any(item.type == Type.GRAPH for item in frame.records + frame.gaps):
            without_graph.append(name)
        is_numbered &= not frame.may_hide_frames
    losses = {"gone:": gone, "gone: a part of": partial, "gone: the scene graph of": without_graph}
    notes = [f"{title} {some(names)}" for title, names in losses.items() if names]
    if any(gap.type == Type.MODEL for gap in salvage.gaps):
        notes.append("gone: a custom model, so decoding needs --model")
    if salvage.has_refinement:
        notes.append("gone: the refinement, so only the coarse base is saved")
    return notes


def _may_be_chunks(gaps: list[Gap]) -> bool:
    return any(gap.type in (None, Type.CHUNK) for gap in gaps)
