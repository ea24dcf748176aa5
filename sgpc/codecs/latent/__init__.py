"""The `latent` method: a box and a vector for each patch of each node."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from types import ModuleType

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.codecs.interface import Decoding, Encoding, Parts
from sgpc.codecs.latent import budget
from sgpc.codecs.latent.groups import Groups
from sgpc.codecs.latent.layout import MOST_PATCHES, Patches, latent_bytes, patch_bytes, read_latents, read_patches
from sgpc.codecs.latent.model import Model, model_of
from sgpc.container.binary import Reader, Writer
from sgpc.errors import CorruptError
from sgpc.extras import require
from sgpc.models import store
from sgpc.options import Latent, Method

BOUNDED = False
PARTS = ("patches", "latents")
DEFAULT_MODEL = "street"


def weights(method: Method) -> store.Weights:
    return store.load(method.model or DEFAULT_MODEL, "latent")


def divide(cloud: PointCloud, job: Encoding, most: int) -> list[PointCloud]:
    """Halves along the widest axis. Counts are rounded, so a chunk may decode to a little more than it holds."""
    cloud = cloud if (valid := cloud.valid).all() else cloud[valid]
    if len(cloud) <= min(max(most * 7 // 8, 1), MOST_PATCHES):
        return [cloud]
    axis = int(np.argmax([float(values.max()) - float(values.min()) for values in cloud.points.T]))
    halves = np.array_split(np.argsort(cloud.points[:, axis], kind="stable"), 2)
    return [chunk for rows in halves for chunk in divide(cloud[rows], job, most)]


def encode(cloud: PointCloud, job: Encoding, parts: Parts[Writer]) -> PointCloud:
    assert isinstance(job.method, Latent) and job.weights and cloud.graph and cloud.node_ids is not None
    model, sizes = model_of(job.weights), tuple(job.method.sizes)
    cutter = budget.Cutter.of(cloud, cloud.graph, cloud.node_ids, model.vocabulary, model.caps)
    if cloud.labels is not None:
        parts["labels"].sint(*(label - last for last, label in pairwise([0, *cutter.groups.rare])))
    room = None if job.max_bytes is None else job.max_bytes - sum(len(part) for _, part in parts)
    describe = partial(_inference().describe, model=model, threads=job.threads)
    if job.method.entropy_coded:
        patches, vectors = budget.entropy_coded(cutter, sizes, room, model, describe)
    else:
        cut, patches = budget.half_precision(cutter, sizes, room)
        vectors = describe(cut, patches)[0]
    parts["patches"].raw(patch_bytes(patches))
    parts["latents"].raw(latent_bytes(patches, vectors, model))
    group_of = np.repeat(patches.group_of, patches.decoded_counts(model))
    return _cloud(cloud, np.zeros((len(group_of), 3), cloud.points.dtype), patches.groups, group_of)


def decode(parts: Parts[Reader], job: Decoding) -> PointCloud:
    model, patches, vectors = _read(parts, job)
    warped, patch_of = _inference().draw(patches, vectors, model, job.threads)
    space = patches.boxes.space
    points = _as_type(space.from_metres(space.unwarp(warped)), job.blank.points.dtype)
    return _cloud(job.blank, points, patches.groups, patches.group_of[patch_of])


def latents(parts: Parts[Reader], job: Decoding) -> dict[int, np.ndarray]:
    """By node id, a float32 row for each patch that has a vector. Needs no PyTorch."""
    _, patches, vectors = _read(parts, job)
    rows = np.flatnonzero(patches.lengths)
    node_ids = patches.groups.node_ids[patches.group_of[rows]]
    by_node = {int(node_id): rows[node_ids == node_id] for node_id in np.unique(node_ids)}
    return {node_id: vectors[own, : patches.lengths[own[0]]] for node_id, own in by_node.items()}


def _inference() -> ModuleType:
    require("torch", "torch")
    from sgpc.codecs.latent import inference

    return inference


def _read(parts: Parts[Reader], job: Decoding) -> tuple[Model, Patches, np.ndarray]:
    if job.graph is None or (found := job.weights()) is None:
        raise CorruptError("damaged frame: the latent method needs a scene graph and a model")
    model, rare = model_of(found), [0]
    while job.blank.labels is not None and parts["labels"].remaining:
        rare.append(rare[-1] + parts["labels"].sint())
    groups = Groups.of(job.graph, rare[1:], model.vocabulary)
    if job.blank.labels is not None:
        limits = np.iinfo(job.blank.labels.dtype)
        parts["labels"].check(limits.min <= min(groups.labels) <= max(groups.labels) <= limits.max, "one is too large")
    patches = read_patches(parts["patches"], groups, job.graph.table.lattice, job.count)
    parts["patches"].check(patches.decoded_counts(model).sum() == job.count, "they do not hold the chunk's points")
    return model, patches, read_latents(parts["latents"], patches, model)


def _cloud(like: PointCloud, points: np.ndarray, groups: Groups, group_of: np.ndarray) -> PointCloud:
    labels = None if like.labels is None else np.array(groups.labels, like.labels.dtype)[group_of]
    return replace(like, points=points, labels=labels, attributes={}, shape=None, node_ids=groups.node_ids[group_of])


def _as_type(points: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "f":
        largest = min(float(np.finfo(dtype).max), float(np.finfo(points.dtype).max))
        return points.clip(-largest, largest).astype(dtype, copy=False)
    limits = np.iinfo(dtype)
    highest = np.nextafter(limits.max + 1.0, 0)  # The largest 64-bit integers are no floats.
    return np.rint(points, dtype=np.float64).clip(limits.min, highest).astype(dtype)
