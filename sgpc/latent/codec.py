"""One chunk under the `latent` method. It stores no attributes, and each point's node is part of what it stores."""

from functools import partial
from itertools import accumulate, pairwise
from types import ModuleType
from typing import NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.container.binary import Reader, Writer
from sgpc.errors import CorruptError
from sgpc.extras import require
from sgpc.graph import SceneGraph
from sgpc.latent import budget
from sgpc.latent.cutting import Cutter
from sgpc.latent.groups import Groups
from sgpc.latent.layout import (
    MOST_PATCHES,
    Patches,
    latent_bytes,
    patch_bytes,
    read_latents,
    read_patch_head,
    read_patches,
)
from sgpc.latent.model import Model, model_of
from sgpc.models.store import Weights
from sgpc.options import Latent


class Encoding(NamedTuple):
    method: Latent
    weights: Weights
    threads: int
    max_bytes: int | None = None  # For the chunk's parts together. If it cannot be met, they take the fewest.


class Decoding(NamedTuple):
    parts: dict[str, bytes]
    blank: PointCloud  # The frame's cloud with no rows.
    point_count: int
    weights: Weights | None
    graph: SceneGraph | None
    threads: int


def divide(cloud: PointCloud, most: int) -> list[PointCloud]:
    """Halves along the widest axis. Counts are rounded, so a chunk may decode to a little more than it holds."""
    assert cloud.node_ids is not None
    cloud = cloud if (valid := cloud.node_ids >= 0).all() else cloud[valid]
    if len(cloud) <= min(max(most * 7 // 8, 1), MOST_PATCHES):
        return [cloud]
    axis = int(np.argmax([float(values.max()) - float(values.min()) for values in cloud.points.T]))
    halves = np.array_split(np.argsort(cloud.points[:, axis], kind="stable"), 2)
    return [chunk for rows in halves for chunk in divide(cloud[rows], most)]


def encode(cloud: PointCloud, job: Encoding) -> tuple[list[bytes], np.ndarray]:
    """The parts of a cloud that has `graph` and `node_ids`, and the node of each point that they decode to."""
    assert cloud.graph and cloud.node_ids is not None
    if not len(cloud):
        return [b""] * (2 if cloud.labels is None else 3), cloud.node_ids
    model = model_of(job.weights)
    sizes = tuple(job.method.sizes)
    cutter = Cutter.of(cloud, cloud.graph, cloud.node_ids, model.vocabulary, model.caps, job.threads)
    labels = Writer()
    labels.sint(*(label - last for last, label in pairwise([0, *cutter.groups.rare])))
    room = None if job.max_bytes is None else job.max_bytes - len(labels)
    describe = partial(_inference().describe, model=model, threads=job.threads)
    if job.method.entropy_coded:
        patches, vectors = budget.entropy_coded(cutter, sizes, room, model, describe)
    else:
        cut, patches = budget.half_precision(cutter, sizes, room)
        vectors = describe(cut, patches)[0]
    parts = [patch_bytes(patches), latent_bytes(patches, vectors, model)]
    if cloud.labels is not None:
        parts.append(bytes(labels))
    return parts, np.repeat(patches.groups.node_ids[patches.group_of], patches.decoded_counts(model))


def decode(job: Decoding, rows: PointCloud) -> None:
    """Fills in the points, labels and node ids of `rows`."""
    model, patches, vectors = read(job)
    rows.points[:], patch_of = drawn(patches, vectors, model, rows.points.dtype, job.threads)
    groups, group_of = patches.groups, patches.group_of
    if rows.labels is not None:
        rows.labels[:] = np.array(groups.labels, rows.labels.dtype)[group_of].take(patch_of)
    if rows.node_ids is not None:
        rows.node_ids[:] = groups.node_ids[group_of].take(patch_of)


@np.errstate(all="ignore")  # A damaged file's numbers may overflow anywhere.
def drawn(
    patches: Patches, vectors: np.ndarray, model: Model, dtype: np.dtype, threads: int
) -> tuple[np.ndarray, np.ndarray]:
    """The points, and the patch of each."""
    warped, patch_of = _inference().draw(patches, vectors, model, threads)
    space = patches.boxes.space
    return _as_type(space.from_metres(space.unwarp(warped)), dtype), patch_of


def latents(job: Decoding) -> dict[int, np.ndarray]:
    """By node id, a float32 row for each patch that has a vector. Needs no PyTorch."""
    _, patches, vectors = read(job)
    rows = np.flatnonzero(patches.lengths)
    node_ids = patches.groups.node_ids[patches.group_of[rows]]
    by_node = {int(node_id): rows[node_ids == node_id] for node_id in np.unique(node_ids)}
    return {node_id: vectors[own, : patches.lengths[own[0]]] for node_id, own in by_node.items()}


def options(parts: dict[str, bytes]) -> Latent:
    """The options that a chunk with points was encoded with, except the model."""
    head = read_patch_head(Reader(parts["patches"], "'patches'"), MOST_PATCHES)
    return Latent(head.sizes, head.is_entropy_coded)


def _inference() -> ModuleType:
    require("torch", "torch")
    from sgpc.latent import inference

    return inference


@np.errstate(all="ignore")
def read(job: Decoding) -> tuple[Model, Patches, np.ndarray]:
    """The model, the patches and their vectors."""
    if job.graph is None or job.weights is None:
        raise CorruptError("damaged frame: the latent method needs a scene graph and a model")
    parts = {name: Reader(data, repr(name)) for name, data in job.parts.items()}
    model = model_of(job.weights)
    steps = []
    while job.blank.labels is not None and parts["labels"].remaining:
        steps.append(parts["labels"].sint())
    groups = Groups.of(job.graph, list(accumulate(steps)), model.vocabulary)
    if job.blank.labels is not None:
        limits = np.iinfo(job.blank.labels.dtype)
        fits = limits.min <= min(groups.labels) and max(groups.labels) <= limits.max
        parts["labels"].check(fits, "a label does not fit the frame's label type")
    patches = read_patches(parts["patches"], groups, job.graph.table.lattice, job.point_count)
    total = patches.decoded_counts(model).sum()
    parts["patches"].check(total == job.point_count, "they do not hold the chunk's points")
    return model, patches, read_latents(parts["latents"], patches, model)


def _as_type(points: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        largest = min(float(np.finfo(dtype).max), float(np.finfo(points.dtype).max))
        return points.clip(-largest, largest).astype(dtype, copy=False)
    limits = np.iinfo(dtype)
    highest = np.nextafter(limits.max + 1.0, 0)  # As a float, the largest 64-bit integer would round up.
    return np.rint(points, dtype=np.float64).clip(limits.min, highest).astype(dtype)
