"""From clouds to records."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from numbers import Integral
from typing import Any

import numpy as np

from sgpc import limits
from sgpc.cloud import PointCloud, concatenate
from sgpc.codecs.interface import Codec, Encoding, Parts, codec_for, empty_parts
from sgpc.container.binary import Writer
from sgpc.container.metadata import write_packed
from sgpc.container.records import Record, Type, as_file
from sgpc.errors import NotStoredWarning
from sgpc.frames.chunks import Summary, chunk_record, summarise
from sgpc.frames.header import FrameHeader
from sgpc.frames.rows import allocated, row_bytes
from sgpc.graph import SceneGraph, class_layers, dump_graph, fit_graph
from sgpc.options import Method, Octree, Ordered, as_method
from sgpc.parallel import ordered_map, thread_count
from sgpc.tolerance import Tolerance, as_tolerance

MOST_BATCHES = 4  # Of a map, in work at once. Each takes up to 200 MB.
SUMMARIES_FROM = 3  # Chunks in a frame.


@dataclass(frozen=True)
class Settings:
    """The checked options of `sgpc.encode`."""

    method: Method
    tolerance: Tolerance
    max_bytes: int | None
    graph: bool
    threads: int
    notes: Mapping[str, Any] | None = None
    shape: tuple[int, int] | None = None  # Of an organised cloud that comes in batches.

    @classmethod
    def of(
        cls,
        *,
        method: str | Method = "ordered",
        tolerance: float | Tolerance | None = None,
        max_bytes: int | None = None,
        graph: bool = True,
        threads: int | None = None,
    ) -> "Settings":
        method = as_method(method)
        if max_bytes is not None and (not isinstance(max_bytes, Integral) or max_bytes < 1):
            raise ValueError(f"max_bytes must be a whole number from 1, not {max_bytes!r}")
        if tolerance is not None and not codec_for(method.name).BOUNDED:
            raise ValueError(f"the {method.name} method has no error bound, so it takes no tolerance")
        if not isinstance(graph, bool | np.bool_):
            raise TypeError(f"graph must be True or False, not {type(graph).__name__}; it is built from the labels")
        if not graph and not codec_for(method.name).BOUNDED:
            raise ValueError(f"the {method.name} method codes the nodes of the graph, so it cannot do without one")
        return cls(method, as_tolerance(tolerance), max_bytes and int(max_bytes), graph, thread_count(threads))

    @property
    def codec(self) -> Codec:
        return codec_for(self.method.name)


def model_records(settings: Settings) -> list[Record]:
    """A small custom model, which goes once into a file, before the first frame that uses it."""
    weights = settings.codec.weights(settings.method) if settings.method.model is not None else None
    if weights is None or weights.is_bundled or len(weights.data) > limits.MODEL_BYTES:
        return []
    body = Writer()
    write_packed(body, weights.data, "the model")
    return [Record(Type.MODEL, weights.id, bytes(body))]


def storable(cloud: PointCloud, settings: Settings) -> PointCloud:
    """`cloud` less what the method cannot hold, which a warning names."""
    if settings.codec.BOUNDED:
        return cloud
    if cloud.attributes:
        names = ", ".join(cloud.attributes)
        warnings.warn(f"the {settings.method.name} method stores no attributes: {names}", NotStoredWarning, 4)
    return replace(cloud, attributes={}, grid=None, source=None)


def frame_records(batches: Iterable[PointCloud], settings: Settings, room: int | None = None) -> Iterator[Record]:
    """One frame of the rows of all `batches`, which have the same fields. Each gets its own graph.

    For a method without a bound and one batch, `room` is the most bytes of a file that holds this frame alone.
    """
    pairs = pairwise(chain(batches, [None]))
    first, following = next(pairs)
    assert first is not None
    codec, method, is_map = settings.codec, settings.method, following is not None
    tolerance = settings.tolerance.resolved(first) if codec.BOUNDED else None
    job = Encoding(method, tolerance or Tolerance(), codec.weights(method), settings.threads)
    shape = (settings.shape or (None if is_map else first.shape)) if isinstance(method, Ordered) else None
    model_id, is_unmerged = job.weights.id if job.weights else None, isinstance(method, Octree) and not method.merge
    header = FrameHeader(method.name, tolerance, model_id, allocated(first, 0), shape, is_unmerged, settings.notes)
    yield (start := header.record())
    if not is_map:
        yield from _batch_records(first, job, settings.graph, is_map, True, room and room - _cost(start))
        return

    # Several batches at once, since a batch has few chunks and one thread fits its graph.
    workers = min(settings.threads, MOST_BATCHES)
    job = replace(job, threads=settings.threads // workers)
    pairs = chain(iter([(first, following)]), pairs)  # type: ignore[assignment]
    del first, following

    def encode(pair: Any) -> list[Record]:
        return _batch_records(pair[0], job, settings.graph, is_map, pair[1] is None)

    yield from chain.from_iterable(ordered_map(encode, pairs, workers))


def _batch_records(
    cloud: PointCloud, job: Encoding, with_graph: bool, is_map: bool, is_last: bool, room: int | None = None
) -> list[Record]:
    codec, threads = codec_for(job.method.name), job.threads
    most = min(limits.CHUNK_POINTS, limits.CHUNK_BYTES // row_bytes(cloud))
    if codec.BOUNDED:
        job = replace(job, tolerance=by_class(job.tolerance, cloud))
        graph = fit_graph(cloud, margin=job.tolerance.reach) if with_graph else None
        return _coded(codec.divide(cloud, job, most), graph, job, is_map, is_last)

    graph, node_ids = fit_graph(cloud).settle(cloud, threads)
    chunks = codec.divide(replace(cloud, graph=graph, node_ids=node_ids), job, most)
    if room is None:
        return _coded(chunks, graph, job, is_map, is_last)
    # The graph's size and the lengths of lengths depend a little on the result, so a miss takes another round.
    framing = Record(Type.CHUNK, bytes(Summary(len(cloud), True)), bytes(2 * len(codec.PARTS) + 3))
    left = room - len(as_file([Record(Type.GRAPH, b"", dump_graph(graph)), *[framing] * len(chunks)]))
    while True:
        records = _coded(chunks, graph, replace(job, max_bytes=max(left, 1)), is_map, is_last)
        excess = len(as_file(records)) - room
        if excess <= 0 or left <= 1:
            return records
        left -= max(2 * excess, left // 200)


def _coded(
    chunks: list[PointCloud], graph: SceneGraph | None, job: Encoding, is_map: bool, is_last: bool
) -> list[Record]:
    codec, total = codec_for(job.method.name), max(sum(map(len, chunks)), 1)
    is_map |= len(chunks) >= SUMMARIES_FROM

    def encode(chunk: PointCloud) -> tuple[Summary, Parts[Writer], PointCloud]:
        parts = empty_parts(codec.PARTS, chunk)
        share = job.max_bytes and job.max_bytes * len(chunk) // total
        own_job = replace(job, threads=max(job.threads // len(chunks), 1), max_bytes=share)
        decoded = replace(codec.encode(chunk, own_job, parts) if len(chunk) else chunk, attributes={})
        return summarise(decoded) if is_map else Summary(len(decoded), False), parts, decoded

    summaries, parts, decoded = zip(*ordered_map(encode, chunks, job.threads), strict=True)
    records = []
    if graph is not None:
        whole = concatenate(decoded)
        graph = graph.settle(whole, job.threads)[0] if codec.BOUNDED else graph.counted(whole.node_ids)
        records.append(Record(Type.GRAPH, b"", dump_graph(graph)))
    for number, (summary, chunk_parts) in enumerate(zip(summaries, parts, strict=True), 1):
        records.append(chunk_record(summary._replace(is_last=is_last and number == len(chunks)), chunk_parts))
    return records


def _cost(record: Record) -> int:
    """Its bytes, and those of its line in an index."""
    return 2 * len(bytes(record)) - len(record.body) - 4


def by_class(tolerance: Tolerance, cloud: PointCloud) -> Tolerance:
    """A class outside the schema gets its layer from its shape, so every chunk must go by that of the whole batch."""
    if not tolerance.layers:
        return tolerance
    layers = class_layers(cloud)
    classes = {key: tolerance.layers[layer] for key, layer in layers.items() if layer in tolerance.layers}
    return replace(tolerance, classes={**classes, **tolerance.classes}, layers={})


def recorded_samples(cloud: PointCloud, method: Any, tolerance: Any, weights: Any, every: int = 1) -> dict[str, Any]:
    """By network, the loss, the widths, and one in `every` of the inputs and targets that it meets in this cloud."""
    from sgpc.frames import trial

    samples = trial.core.Samples(every)
    trial.encode(cloud, method, tolerance, weights, samples=samples)
    return samples.arrays()
