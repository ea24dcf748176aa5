"""A file's patches as arrays, and the points that they draw, edited or not."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.container.storage import Bytes
from sgpc.frames.decoder import only_frame
from sgpc.graph import SceneGraph
from sgpc.latent import codec
from sgpc.latent.boxes import PatchBoxes
from sgpc.latent.groups import Groups
from sgpc.latent.layout import Patches
from sgpc.latent.model import LARGEST_HALF, Model, model_of
from sgpc.models.store import ModelLike
from sgpc.parallel import thread_count
from sgpc.schema import TERRAIN, as_schema

ARRAYS = ("vectors", "boxes", "classes", "counts", "node_ids")


@dataclass(eq=False, repr=False)
class PatchTable:
    """One row a patch. Change the arrays in place, or choose and repeat rows with `table[rows]`."""

    vectors: np.ndarray  # (P, longest size) float32, with zeros past a vector's own size. A bare patch has only zeros.
    boxes: np.ndarray  # (P, 8): the centre and the three sides in the cloud's unit, then yaw and roll in radians.
    classes: np.ndarray  # (P,) class ids, or zeros without labels.
    counts: np.ndarray  # (P,) the points that each stands for.
    node_ids: np.ndarray  # (P,)
    graph: SceneGraph | None
    model: Model
    _blank: PointCloud = field(kw_only=True)
    _chunks: list[Patches] = field(kw_only=True)  # As they are stored.
    _places: np.ndarray = field(kw_only=True)  # (P, 2): each row's chunk, and its row there.

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return f"PatchTable({len(self)} patches)"

    def __getitem__(self, rows: np.ndarray | slice | Sequence[int]) -> "PatchTable":
        chosen = np.arange(len(self))[rows].reshape(-1)
        return replace(self, **{name: getattr(self, name)[chosen] for name in (*ARRAYS, "_places")})

    def as_stored(self) -> Iterator[tuple[np.ndarray, Patches]]:
        """For each chunk: its rows here, and those patches as a file would hold them."""
        self._check()
        for number in np.unique(self._places[:, 0]):
            rows = np.flatnonzero(self._places[:, 0] == number)
            stored, own = self._chunks[number], self._places[rows, 1]
            boxes = PatchBoxes.nearest(
                self.boxes[rows], self.counts[rows], stored.boxes.space, stored.boxes.bare_points
            )
            levels = None if stored.levels is None else stored.levels[own]
            groups = self._groups(rows, stored.groups, stored.group_of[own])
            yield rows, Patches(groups, np.arange(len(rows)), boxes, stored.sizes, levels)

    def _groups(self, rows: np.ndarray, before: Groups, group_of: np.ndarray) -> Groups:
        """One for each patch. A patch keeps its network, since a vector means nothing to another."""
        labels = self.classes[rows].tolist()
        networks = before.networks[group_of]
        numbers = before.classes[group_of]
        schema = as_schema(self._blank.schema)
        for row, (label, group) in enumerate(zip(labels, group_of, strict=True)):
            if label != before.labels[group]:
                numbers[row] = self.model.vocabulary.number(schema.name_of(label), networks[row] + TERRAIN)
        return Groups(self.node_ids[rows], labels, [], networks, numbers)

    def _check(self) -> None:
        longest = max((max(chunk.sizes) for chunk in self._chunks), default=0)
        for name, shape in zip(ARRAYS, [(longest,), (8,), (), (), ()], strict=True):
            values = getattr(self, name)
            if np.shape(values) != (len(self), *shape) or not np.isfinite(values).all():
                raise ValueError(f"{name} must be finite, and of shape {(len(self), *shape)}")
        if (self.counts < 1).any() or (self.boxes[:, 3:6] < 0).any():
            raise ValueError("a patch needs a count from 1, and sides from 0; to remove it, select the other rows")


def patches(data: Bytes, *, models: Iterable[ModelLike] = ()) -> PatchTable:
    """The patches of a `latent` file. It needs no PyTorch."""
    reader = only_frame(data, models)
    if reader.header.method != "latent" or reader.weights is None:
        raise ValueError(f"only a latent file has patches, and this one is {reader.header.method}")
    blank = reader.header.blank
    chunks = [chunk for chunk in reader.frame.chunks if chunk.summary.count]
    label_type = np.dtype(np.int64) if blank.labels is None else blank.labels.dtype
    found = [codec.read(reader.latent_job(chunk, 1))[1:] for chunk in chunks]
    longest = max((vectors.shape[1] for _, vectors in found), default=0)

    def joined(parts: Iterable[np.ndarray], dtype: Any, *shape: int) -> np.ndarray:
        return np.concatenate([np.empty((0, *shape), dtype), *parts], dtype=dtype)

    stored = [own for own, _ in found]
    node_ids = (
        reader.node_ids(chunk, own.groups.node_ids[own.group_of]) for chunk, own in zip(chunks, stored, strict=True)
    )
    places = (np.c_[np.full(len(own.boxes), number), : len(own.boxes)] for number, own in enumerate(stored))
    padded = (np.pad(vectors, ((0, 0), (0, longest - vectors.shape[1]))) for _, vectors in found)
    return PatchTable(
        vectors=joined(padded, np.float32, longest),
        boxes=joined((own.boxes.described() for own in stored), np.float64, 8),
        classes=joined((np.array(own.groups.labels, label_type)[own.group_of] for own in stored), label_type),
        counts=joined((own.boxes.counts for own in stored), np.int64),
        node_ids=joined(node_ids, np.int32),
        graph=reader.graph,
        model=model_of(reader.weights),
        _blank=blank,
        _chunks=stored,
        _places=joined(places, np.int64, 2),
    )


def draw(table: PatchTable, *, threads: int | None = None) -> PointCloud:
    """The cloud that the patches decode to. Boxes and counts are first rounded as a file would hold them."""
    blank = table._blank
    points, rows_of = [blank.points], [np.empty(0, np.int64)]
    for rows, stored in table.as_stored():
        vectors = table.vectors[rows, : max(stored.sizes)].clip(-LARGEST_HALF, LARGEST_HALF) * stored.stored
        own, patch_of = codec.drawn(stored, vectors, table.model, blank.points.dtype, thread_count(threads))
        points.append(own)
        rows_of.append(rows[patch_of])
    row_of = np.concatenate(rows_of)
    labels = None if blank.labels is None else table.classes[row_of]
    return replace(
        blank, points=np.concatenate(points), labels=labels, graph=table.graph, node_ids=table.node_ids[row_of]
    )
