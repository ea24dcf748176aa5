"""From clouds to records."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, pairwise
from numbers import Integral
from typing import Any

import numpy as np

from sgpc import _core, limits
from sgpc.cloud import PointCloud
from sgpc.container.records import Record
from sgpc.errors import NotStoredWarning
from sgpc.frames.attachments import with_valid_attachment
from sgpc.frames.header import FrameHeader
from sgpc.frames.rows import allocated
from sgpc.graph import class_layers
from sgpc.io import origins
from sgpc.models import store
from sgpc.options import Latent, Method, Octree, Ordered, as_method
from sgpc.parallel import cached_property, ordered_map, thread_count
from sgpc.tolerance import Tolerance, as_tolerance

MOST_BATCHES = 4  # Of a map, in work at once. Each takes up to 200 MB.


@dataclass(frozen=True)
class Settings:
    """The checked options of `sgpc.encode`."""

    method: Method
    tolerance: Tolerance
    max_bytes: int | None
    graph: bool
    threads: int
    embed_model: bool = True  # Whether a small model of the user's goes inside the file.
    notes: Mapping[str, Any] | None = None
    shape: tuple[int, int] | None = None  # Of an organised cloud that comes in batches.
    chunk_points: int | None = None  # The most in a chunk. Small chunks cost bytes, and let a box read fewer.

    @classmethod
    def of(
        cls,
        *,
        method: str | Method = "ordered",
        tolerance: float | Tolerance | None = None,
        max_bytes: int | None = None,
        graph: bool = True,
        threads: int | None = None,
        embed_model: bool = True,
    ) -> "Settings":
        method = as_method(method)
        if max_bytes is not None and (not isinstance(max_bytes, Integral) or max_bytes < 1):
            raise ValueError(f"max_bytes must be a whole number from 1, not {max_bytes!r}")
        if tolerance is not None and not method.has_bound:
            raise ValueError(f"the {method.name} method has no error bound, so it takes no tolerance")
        if not isinstance(graph, bool | np.bool_):
            raise TypeError(f"graph must be True or False, not {type(graph).__name__}; it is built from the labels")
        if not graph and not method.has_bound:
            raise ValueError(f"the {method.name} method codes the nodes of the graph, so it cannot do without one")
        max_bytes = max_bytes and int(max_bytes)
        return cls(method, as_tolerance(tolerance), max_bytes, graph, thread_count(threads), embed_model)

    @cached_property
    def weights(self) -> store.Weights:
        return store.load(self.method.model or "default", "codec" if self.method.has_bound else "latent")


def model_records(settings: Settings) -> list[Record]:
    """A small custom model, which goes once into a file, before the first frame that uses it."""
    if settings.method.model is None or not settings.embed_model:
        return []
    if settings.weights.is_bundled or len(settings.weights.data) > limits.MODEL_BYTES:
        return []
    return [Record(*_core.model_record(settings.weights.data))]


def storable(cloud: PointCloud, settings: Settings) -> PointCloud:
    """`cloud` less what the method cannot hold. A warning names the attributes."""
    if isinstance(settings.method, Ordered):
        return cloud
    if isinstance(settings.method, Octree):
        return replace(cloud, source=origins.without_attachment(cloud.source)) if cloud.source else cloud
    if cloud.attributes:
        names = ", ".join(cloud.attributes)
        warnings.warn(f"the {settings.method.name} method stores no attributes: {names}", NotStoredWarning, 4)
    return replace(cloud.with_fixed_validity(), attributes={}, grid=None, source=origins.essentials(cloud.source))


def frame_records(batches: Iterable[PointCloud], settings: Settings, room: int | None = None) -> Iterator[Record]:
    """One frame of the rows of all `batches`, which have the same fields. Each gets its own graph.

    For a method without a bound and one batch, `room` is the most bytes of a file that holds this frame alone.
    """
    encode = partial(_frame_records, settings=settings, room=room)
    yield from with_valid_attachment(encode, batches, settings.weights, settings.threads)


def _frame_records(batches: Iterable[PointCloud], settings: Settings, room: int | None) -> Iterator[Record]:
    pairs = pairwise(chain(batches, [None]))
    first, following = next(pairs)
    assert first is not None
    yield (header := _header(first, settings, is_map=following is not None).record())
    if following is None:
        yield from _batch_records(header, first, settings, room=room)
        return

    # Several batches at once, since a batch has few chunks and one thread fits its graph.
    workers = min(settings.threads, MOST_BATCHES)
    each = replace(settings, threads=settings.threads // workers)
    numbered = enumerate(chain(iter([(first, following)]), pairs))
    del first, following

    def encode(task: Any) -> list[Record]:
        number, (cloud, following) = task
        return _batch_records(header, cloud, each, is_first=number == 0, is_last=following is None)

    yield from chain.from_iterable(ordered_map(encode, numbered, workers))


def recorded_samples(
    cloud: PointCloud, method: str | Method, tolerance: float | Tolerance | None, weights: store.Weights, every: int = 1
) -> dict[str, tuple[str, list[int], np.ndarray, np.ndarray]]:
    """By network: its loss, its widths, and one in `every` of the inputs and targets that it meets in this cloud."""
    settings = Settings.of(method=replace(as_method(method), model=weights), tolerance=tolerance, graph=False)
    samples = _core.Samples(every)
    _batch_records(_header(cloud, settings, is_map=False).record(), cloud, settings, samples=samples)
    return samples.arrays()


def by_class(tolerance: Tolerance, cloud: PointCloud) -> Tolerance:
    """A class outside the schema gets its layer from its shape, so each piece of a cloud must go by the whole's."""
    if not tolerance.layers:
        return tolerance
    layers = class_layers(cloud)
    classes = {key: tolerance.layers[layer] for key, layer in layers.items() if layer in tolerance.layers}
    return replace(tolerance, classes={**classes, **tolerance.classes}, layers={})


def _header(first: PointCloud, settings: Settings, is_map: bool) -> FrameHeader:
    method = settings.method
    return FrameHeader(
        method.name,
        settings.tolerance.resolved(first) if method.has_bound else None,
        settings.weights.id,
        allocated(first, 0),
        (settings.shape or (None if is_map else first.shape)) if isinstance(method, Ordered) else None,
        is_unmerged=isinstance(method, Octree) and not method.merge,
        notes=settings.notes,
        is_fast=isinstance(method, Ordered) and method.fast,
        zeros_are_missed=_core.zeros_are_missed(first, has_more_batches=is_map),
    )


def _batch_records(
    header: Record,
    cloud: PointCloud,
    settings: Settings,
    *,
    is_first: bool = True,
    is_last: bool = True,
    room: int | None = None,
    samples: _core.Samples | None = None,
) -> list[Record]:
    most_points = min(settings.chunk_points or limits.CHUNK_POINTS, limits.CHUNK_POINTS)
    if isinstance(settings.method, Latent):
        from sgpc.latent import batches, codec

        job = codec.Encoding(settings.method, settings.weights, settings.threads, room)
        return batches.batch_records(header, cloud, job, most_points, is_last)
    records = _core.encode_batch(
        header,
        cloud,
        settings.weights.parsed,
        has_graph=bool(settings.graph),
        is_first=is_first,
        is_last=is_last,
        most_chunk_points=most_points,
        threads=min(settings.threads, limits.THREADS),
        samples=samples,
    )
    return [Record(*record) for record in records]
