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
from sgpc.codecs.interface import Codec, Encoding, Parts, codec_for
from sgpc.container.binary import Writer
from sgpc.container.metadata import write_packed
from sgpc.container.records import Record, Type
from sgpc.errors import NotStoredWarning
from sgpc.frames.chunks import Summary, chunk_record, summarise
from sgpc.frames.header import FrameHeader, row_bytes
from sgpc.graph import SceneGraph, dump_graph, fit_graph
from sgpc.models import store
from sgpc.options import Method, Octree, Ordered, as_method
from sgpc.parallel import ordered_map, thread_count
from sgpc.tolerance import Tolerance, as_tolerance

LARGEST_EMBEDDED_MODEL = 1 << 19  # Bytes.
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
        return cls(method, as_tolerance(tolerance), max_bytes and int(max_bytes), graph, thread_count(threads))

    @property
    def codec(self) -> Codec:
        return codec_for(self.method.name)


def model_records(settings: Settings) -> list[Record]:
    """A small custom model, which goes once into a file, before the first frame that uses it."""
    weights = settings.codec.weights(settings.method) if settings.method.model is not None else None
    is_bundled = settings.method.model in store.bundled_names(settings.method.name)
    if weights is None or is_bundled or len(weights.data) > LARGEST_EMBEDDED_MODEL:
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
    """One frame of the rows of all `batches`, each of which gets its own graph.

    `room` is the most bytes that the chunks' parts may take, for a method without a bound.
    """
    batches = iter(batches)
    first = next(batches, None)
    if first is None:
        raise ValueError("a frame needs at least one cloud")
    codec, method = settings.codec, settings.method
    tolerance = settings.tolerance.resolved(first) if codec.BOUNDED else None
    job = Encoding(method, tolerance or Tolerance(), codec.weights(method), settings.threads, room)
    blank = replace(first[np.arange(0)], graph=None, node_ids=None)
    following = next(batches, None)
    shape = settings.shape or (first.shape if following is None else None) if isinstance(method, Ordered) else None
    model_id, is_unmerged = job.weights and job.weights.id, isinstance(method, Octree) and not method.merge
    yield FrameHeader(method.name, tolerance, model_id, blank, shape, is_unmerged, settings.notes).record()

    is_map = following is not None
    for batch, after in pairwise(chain([first], [following] if following is not None else [], batches, [None])):
        assert batch is not None
        _check_same_fields(batch, blank)
        yield from _batch_records(batch, job, settings.graph, is_map, is_last=after is None)


def _batch_records(cloud: PointCloud, job: Encoding, with_graph: bool, is_map: bool, is_last: bool) -> Iterator[Record]:
    codec, threads = codec_for(job.method.name), job.threads
    graph: SceneGraph | None = None
    if not codec.BOUNDED:
        graph, node_ids = fit_graph(cloud, threads=threads).settle(cloud, threads)
        cloud = replace(cloud, graph=graph, node_ids=node_ids)
    elif with_graph:
        graph = fit_graph(cloud, margin=job.tolerance.reach, threads=threads)

    chunks = codec.divide(cloud, job, min(limits.CHUNK_POINTS, limits.CHUNK_BYTES // row_bytes(cloud)))
    is_map |= len(chunks) >= SUMMARIES_FROM
    total = max(sum(map(len, chunks)), 1)

    def encode(chunk: PointCloud) -> tuple[Summary, Parts[Writer], PointCloud]:
        parts = Parts(codec.PARTS, chunk, lambda name: Writer())
        share = job.max_bytes and job.max_bytes * len(chunk) // total
        own_job = replace(job, threads=max(threads // len(chunks), 1), max_bytes=share)
        decoded = replace(codec.encode(chunk, own_job, parts) if len(chunk) else chunk, attributes={})
        return summarise(decoded) if is_map else Summary(len(decoded), False), parts, decoded

    summaries, parts, decoded = zip(*ordered_map(encode, chunks, threads), strict=True)
    if graph is not None:
        whole = concatenate(decoded)
        graph = graph.settle(whole, threads)[0] if codec.BOUNDED else graph.counted(whole.node_ids)
        yield Record(Type.GRAPH, b"", dump_graph(graph))
    for number, (summary, chunk_parts) in enumerate(zip(summaries, parts, strict=True), 1):
        yield chunk_record(summary._replace(is_last=is_last and number == len(chunks)), chunk_parts)


def _check_same_fields(cloud: PointCloud, blank: PointCloud) -> None:
    def fields(of: PointCloud) -> list[object]:
        attributes = [(name, values.dtype.name, values.shape[1:]) for name, values in of.attributes.items()]
        return [of.points.dtype.name, of.labels is not None and of.labels.dtype.name, *attributes, of.grid, of.schema]

    if fields(cloud) != fields(blank):
        raise ValueError(f"the clouds of one frame must have the same fields, not {fields(blank)} and {fields(cloud)}")
