"""From records to clouds."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud, concatenate
from sgpc.codecs.interface import Decoding, Parts, codec_for
from sgpc.container.binary import Reader
from sgpc.container.metadata import read_packed
from sgpc.container.records import Record, RecordReader
from sgpc.container.storage import Bytes, in_memory
from sgpc.errors import CorruptError, FormatError, LimitError
from sgpc.frames.catalogue import Catalogue, Chunk, Frame
from sgpc.frames.chunks import read_parts
from sgpc.frames.header import read_header
from sgpc.frames.rows import allocated, row_arrays, row_bytes
from sgpc.frames.selection import Selection
from sgpc.graph import SceneGraph, load_graph, merge_graphs
from sgpc.models import store
from sgpc.parallel import cached_property, ordered_map

MOST_CHUNKS = 12  # In work at once, so that memory does not grow with the number of cores.


class FrameReader:
    """One frame of a file. Records are loaded, and checked, only when they are needed."""

    def __init__(
        self, file: RecordReader, catalogue: Catalogue, frame: Frame, models: Iterable[store.ModelLike] = ()
    ) -> None:
        self.file, self.frame, self.catalogue = file, frame, catalogue
        self._models = store.as_list(models)
        self.header = read_header(file.load(frame.header))
        self.codec = codec_for(self.header.method)
        self._row_bytes = row_bytes(self.header.blank)
        for chunk in frame.chunks:
            limits.check(chunk.summary.count * self._row_bytes, limits.CHUNK_BYTES, "bytes in a decoded chunk")
        if frame.chunks[0].base and self.header.method != "octree":
            raise CorruptError("the file is damaged: only an octree has a refinement")
        if self.header.shape and self.header.shape[0] * self.header.shape[1] != frame.point_count:
            raise CorruptError("damaged frame header: its rows and columns are not its number of points")

    @property
    def graph(self) -> SceneGraph | None:
        return self._merged[0]

    def graph_of(self, chunk: Chunk) -> SceneGraph | None:
        return None if chunk.graph is None else self._graphs[chunk.graph]

    def node_ids(self, chunk: Chunk, own_ids: np.ndarray) -> np.ndarray:
        """Ids in the frame's graph for those in the chunk's."""
        return own_ids if chunk.graph is None or len(self._graphs) == 1 else self._merged[1][chunk.graph][own_ids]

    def parts(self, record: Record) -> Parts[Reader]:
        return read_parts(record, self.codec, self.header.blank)

    def base_parts(self, chunk: Chunk) -> Parts[Reader] | None:
        """Of the chunk that this one refines, which has no attributes."""
        if chunk.base is None:
            return None
        return read_parts(self.file.load(chunk.base.entry), self.codec, replace(self.header.blank, attributes={}))

    def decoding(self, chunk: Chunk, threads: int) -> Decoding:
        count, graph = chunk.summary.count, self.graph_of(chunk)
        return Decoding(self.header.blank, count, lambda: self.weights, graph, threads, self.base_parts(chunk))

    def batches(self, selection: Selection, threads: int) -> Iterator[PointCloud]:
        """The chosen rows, chunk by chunk. There is always a first batch."""
        graph, blank = self.graph, self.header.blank
        selection = selection.within(graph)
        chunks = [chunk for chunk in self.frame.chunks if chunk.summary.count and self._may_touch(chunk, selection)]
        workers = max(min(threads, len(chunks), MOST_CHUNKS), 1)

        def finished(cloud: PointCloud) -> PointCloud:
            cloud.graph = graph
            return cloud if selection.is_everything else cloud[selection.mask(cloud)]

        @np.errstate(all="ignore")  # A damaged file's numbers may overflow anywhere.
        def decode(chunk: Chunk) -> PointCloud:
            job = self.decoding(chunk, threads // workers)
            cloud = self.codec.decode(self.parts(self.file.load(chunk.entry)), job)
            if len(cloud) != job.count:
                raise CorruptError(f"damaged chunk: it gives {len(cloud):,} points, not {job.count:,}")
            if job.graph is not None:
                own_ids = job.graph.assign(cloud, job.threads) if cloud.node_ids is None else cloud.node_ids
                cloud.node_ids = self.node_ids(chunk, own_ids)
            return finished(cloud)

        if not chunks:
            yield finished(replace(blank, node_ids=None if graph is None else np.empty(0, np.int32)))
        try:
            yield from ordered_map(decode, chunks, workers)
        except MemoryError:
            raise LimitError("a chunk does not fit in the memory that is left; try fewer threads") from None

    def cloud(self, selection: Selection, threads: int) -> PointCloud:
        advice, count = "read it in batches with sgpc.open, or select a part", self.frame.point_count
        try:
            if selection.is_everything:
                limits.check(count * self._row_bytes, limits.DECODE_BYTES, "decoded bytes", advice)
                cloud = self._whole(threads) if len(self.frame.chunks) > 1 else next(self.batches(selection, threads))
                cloud.shape = self.header.shape
                return cloud
            size, batches = 0, []
            for batch in self.batches(selection, threads):
                size += len(batch) * self._row_bytes
                limits.check(size, limits.DECODE_BYTES, "decoded bytes", advice)
                batches.append(batch)
            return concatenate(batches)
        except MemoryError:
            raise LimitError(f"{count:,} points do not fit in memory; {advice}") from None

    def _whole(self, threads: int) -> PointCloud:
        """Takes its memory before any work, and only once."""
        whole, start = allocated(self.header.blank, self.frame.point_count), 0
        whole.graph, whole.node_ids = self.graph, np.empty(len(whole), np.int32) if self.graph else None
        for batch in self.batches(Selection(), threads):
            for target, values in zip(row_arrays(whole), row_arrays(batch), strict=True):
                target[start : start + len(batch)] = values
            if whole.node_ids is not None:
                whole.node_ids[start : start + len(batch)] = batch.node_ids
            start += len(batch)
        return whole

    def _may_touch(self, chunk: Chunk, selection: Selection) -> bool:
        if selection.node_table is None or len(self._graphs) == 1:
            return selection.may_touch(chunk.summary)
        return selection.may_touch(chunk.summary) and selection.node_table[self._merged[1][chunk.graph or 0]].any()

    @cached_property
    def _graphs(self) -> list[SceneGraph]:
        schema = self.header.blank.schema
        return [load_graph(bytes(self.file.load(entry).body), schema) for entry in self.frame.graphs]

    @cached_property
    def _merged(self) -> tuple[SceneGraph | None, list[np.ndarray]]:
        return merge_graphs(self._graphs) if len(self._graphs) > 1 else (next(iter(self._graphs), None), [])

    @cached_property
    def weights(self) -> store.Weights | None:
        model_id, method = self.header.model_id, self.header.method
        if model_id is None or model_id not in self.catalogue.models:
            return store.find(model_id, method, self._models) if model_id else None
        body = Reader(self.file.load(self.catalogue.models[model_id]).body, "model")
        data = read_packed(body, "the model", limits.MODEL_BYTES)
        return store.Weights(data, "the model inside the file").of_kind(method)


def only_frame(data: Bytes, models: Iterable[store.ModelLike] = ()) -> FrameReader:
    if not isinstance(data, Bytes):
        raise TypeError(f"expected the bytes of a .sgpc file, not {type(data).__name__}; sgpc.read takes a path")
    file, catalogue = RecordReader(in_memory(data)), Catalogue()
    catalogue.add(file.walk())
    if len(catalogue) != 1:
        raise FormatError(f"the file is a recording of {len(catalogue)} frames; read them with sgpc.open")
    return FrameReader(file, catalogue, catalogue.frame(0), models)
