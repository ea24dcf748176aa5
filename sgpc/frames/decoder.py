"""From records to clouds."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np

from sgpc import _core, limits
from sgpc.cloud import PointCloud, concatenate
from sgpc.container.metadata import unpack
from sgpc.container.records import RecordReader
from sgpc.container.storage import Bytes, in_memory
from sgpc.errors import FormatError, LimitError
from sgpc.frames.catalogue import Catalogue, Chunk, Frame
from sgpc.frames.header import read_header
from sgpc.frames.rows import allocated, row_bytes
from sgpc.frames.selection import Selection
from sgpc.graph import SceneGraph, load_graph, merge_graphs
from sgpc.models import store
from sgpc.parallel import cached_property, ordered_map

if TYPE_CHECKING:
    from sgpc.latent.codec import Decoding

MOST_CHUNKS = 12  # In work at once, so that memory does not grow with the number of cores.
CHUNKS_AHEAD = 3  # Waiting for a thread, so that none runs dry while the caller writes a batch.
ADVICE = "read it in batches with sgpc.open, or select a part"


class FrameReader:
    """One frame of a file. Records are loaded, and checked, only when they are needed."""

    def __init__(
        self, file: RecordReader, catalogue: Catalogue, frame: Frame, models: Iterable[store.ModelLike] = ()
    ) -> None:
        self.file, self.frame, self.catalogue = file, frame, catalogue
        self._models = store.as_list(models)
        self._borrowed: dict[bytes, store.Weights] = {}
        self.header_record = file.load(frame.header)
        self.header = read_header(self.header_record)
        counts = [chunk.summary.count for chunk in frame.chunks]
        _core.check_frame(self.header_record, counts, frame.chunks[0].base is not None)

    @property
    def graph(self) -> SceneGraph | None:
        return self._merged[0]

    @cached_property
    def weights(self) -> store.Weights | None:
        model_id, kind = self.header.model_id, self.header.model_kind
        if model_id is None:
            return None
        if (entry := self.catalogue.models.get(model_id)) is None:
            return store.find(model_id, kind, self._models)
        data = unpack(_core.read_model_record(self.file.load(entry).body), "the model", limits.MODEL_BYTES)
        return store.Weights(data, "the model inside the file").of_kind(kind)

    def borrow(self, model_id: bytes, kind: str) -> _core.Model:
        """A chunk of format 1 may use the other method's bundled model as well."""
        return self._borrowed.setdefault(model_id, store.find(model_id, kind, self._models)).parsed

    def node_ids(self, chunk: Chunk, own_ids: np.ndarray) -> np.ndarray:
        """Ids in the frame's graph for those in the chunk's."""
        return own_ids if chunk.graph is None or len(self._graphs) == 1 else self._merged[1][chunk.graph][own_ids]

    def parts(self, chunk: Chunk, of_base: bool = False) -> dict[str, bytes]:
        entry = chunk.base if of_base else chunk.entry
        return _core.chunk_parts(self.header_record, self.file.load(entry).body, of_base) if entry else {}

    def latent_job(self, chunk: Chunk, threads: int) -> "Decoding":
        from sgpc.latent.codec import Decoding

        graph = None if chunk.graph is None else self._graphs[chunk.graph]
        return Decoding(self.parts(chunk), self.header.blank, chunk.summary.count, self.weights, graph, threads)

    def batches(self, selection: Selection, threads: int) -> Iterator[PointCloud]:
        """The chosen rows, chunk by chunk. There is always a first batch."""
        selection = selection.within(self.graph)
        chunks = [chunk for chunk in self.frame.chunks if chunk.summary.count and self._may_touch(chunk, selection)]
        workers = max(min(threads, len(chunks), MOST_CHUNKS), 1)

        def chosen(cloud: PointCloud) -> PointCloud:
            return cloud if selection.is_everything else cloud[selection.mask(cloud)]

        def decode(chunk: Chunk) -> PointCloud:
            cloud = self._allocated(chunk.summary.count, selection)
            self._decode(chunk, cloud, threads // workers)
            return chosen(self._judged(cloud))

        if not chunks:
            yield chosen(self._judged(self._allocated(0, selection)))
        try:
            yield from ordered_map(decode, chunks, workers, CHUNKS_AHEAD)
        except MemoryError:
            raise LimitError("a chunk does not fit in the memory that is left; try fewer threads") from None

    def cloud(self, selection: Selection, threads: int) -> PointCloud:
        try:
            if selection.is_everything:
                return self._whole(selection, threads)
            size, batches = 0, []
            for batch in self.batches(selection, threads):
                size += len(batch) * row_bytes(batch)
                limits.check(size, limits.DECODE_BYTES, "decoded bytes", ADVICE)
                batches.append(batch)
            return concatenate(batches)
        except MemoryError:
            raise LimitError(f"{self.frame.point_count:,} points do not fit in memory; {ADVICE}") from None

    def _whole(self, selection: Selection, threads: int) -> PointCloud:
        """Takes its memory before any work, and only once."""
        count, chunks = self.frame.point_count, self.frame.chunks
        size = count * row_bytes(selection.fields(self.header.blank))
        limits.check(size, limits.DECODE_BYTES, "decoded bytes", ADVICE)
        whole, workers = self._allocated(count, selection), min(threads, len(chunks), MOST_CHUNKS)

        def decode(task: tuple[Chunk, int]) -> None:
            chunk, stop = task
            rows = whole if len(chunks) == 1 else whole[stop - chunk.summary.count : stop]
            self._decode(chunk, rows, threads // workers)

        stops = accumulate(chunk.summary.count for chunk in chunks)
        list(ordered_map(decode, zip(chunks, stops, strict=True), workers))
        whole.shape = self.header.shape
        return self._judged(whole)

    def _allocated(self, count: int, selection: Selection) -> PointCloud:
        cloud = allocated(selection.fields(self.header.blank), count)
        cloud.graph = self.graph
        cloud.node_ids = None if cloud.graph is None else np.empty(count, np.int32)
        cloud._zeros_are_missed = self.header.zeros_are_missed
        if self.header.tolerance and self.header.version > 1 and cloud.grid is None:
            cloud.error_bound = self.header.tolerance.tightest or None
        return cloud

    def _judged(self, cloud: PointCloud) -> PointCloud:
        """The frame's word on rows of zeros stays with decoded rows only where they would tell otherwise."""
        cloud._zeros_are_missed = None
        if _core.count_zero_rows(cloud.points) and _core.zeros_are_missed(cloud) != self.header.zeros_are_missed:
            cloud._zeros_are_missed = self.header.zeros_are_missed
        return cloud

    def _decode(self, chunk: Chunk, rows: PointCloud, threads: int) -> None:
        """Fills in `rows`."""
        if not len(rows):
            return
        if self.header.method == "latent":
            from sgpc.latent import codec

            codec.decode(self.latent_job(chunk, threads), rows)
        else:
            body, base = self.file.load(chunk.entry).body, chunk.base and self.file.load(chunk.base).body
            graph = None if chunk.graph is None else self._graph_bodies[chunk.graph]
            model = self.weights.parsed if self.weights else None
            _core.decode_chunk(self.header_record, body, base, graph, model, self.borrow, rows)
        if rows.node_ids is not None and len(self._graphs) > 1:
            rows.node_ids[:] = self.node_ids(chunk, rows.node_ids)

    def _may_touch(self, chunk: Chunk, selection: Selection) -> bool:
        if selection.node_table is None or len(self._graphs) == 1:
            return selection.may_touch(chunk.summary)
        return selection.may_touch(chunk.summary) and selection.node_table[self._merged[1][chunk.graph or 0]].any()

    @cached_property
    def _graph_bodies(self) -> list[bytes]:
        return [bytes(self.file.load(entry).body) for entry in self.frame.graphs]

    @cached_property
    def _graphs(self) -> list[SceneGraph]:
        return [load_graph(body, self.header.blank.schema) for body in self._graph_bodies]

    @cached_property
    def _merged(self) -> tuple[SceneGraph | None, list[np.ndarray]]:
        return merge_graphs(self._graphs) if len(self._graphs) > 1 else (next(iter(self._graphs), None), [])


def only_frame(data: Bytes, models: Iterable[store.ModelLike] = ()) -> FrameReader:
    file, catalogue = RecordReader(in_memory(data)), Catalogue()
    catalogue.add(file.walk())
    if len(catalogue) != 1:
        raise FormatError(f"the file is a recording of {len(catalogue)} frames; read them with sgpc.open")
    return FrameReader(file, catalogue, catalogue.frame(0), models)
