"""What a file tells without decoding it."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sgpc.frames.decoder import FrameReader
from sgpc.frames.selection import Selection
from sgpc.graph import SceneGraph
from sgpc.io import origins
from sgpc.models import store
from sgpc.options import Latent, Method, Octree, Ordered
from sgpc.parallel import cached_property
from sgpc.schema import Schema
from sgpc.tolerance import Tolerance


class ModelInfo(NamedTuple):
    id: str  # In hexadecimal.
    name: str | None  # These two are known only of the models that sgpc bundles.
    licence: str | None
    place: str  # "bundled", "inside" the file, or "outside" it.


class Info:
    """Describes one frame. `fields` is its cloud with no rows: number types, attributes, grid, stamp, pose, unit."""

    def __init__(self, reader: FrameReader, size: int) -> None:
        header = reader.header
        self._reader = reader
        self.size = size  # Bytes.
        self.version: int = header.version  # Of the format of its chunks.
        self.point_count: int = reader.frame.point_count
        self.method: str = header.method
        self.tolerance: float | Tolerance | None = header.tolerance and header.tolerance.simplest
        self.schema: str | Schema | None = header.blank.schema
        self.fields = header.blank
        self.shape = header.shape
        self.keeps_every_point = header.method == "ordered" or header.is_unmerged
        self.notes: dict[str, Any] = dict(header.notes or {})
        self.packet = header.packet  # None unless `sgpc.packets` made the file.

    def __repr__(self) -> str:
        return f"Info({self.point_count} points, {self.method}, tolerance={self.tolerance}, {self.size} bytes)"

    @property
    def graph(self) -> SceneGraph | None:
        return self._reader.graph

    @cached_property
    def bounds(self) -> np.ndarray | None:
        """(2, 3): the least and the greatest x, y and z of the valid points, or None if there are none.

        A map's summaries tell them. Other frames have their points decoded, but `latent` gives its graph's box.
        """
        summaries = [chunk.summary for chunk in self._reader.frame.chunks if chunk.summary.count]
        if self.method == "latent" and self.graph and summaries:
            box = self.graph.nodes[0]
            return np.array([box.center - box.extent / 2, box.center + box.extent / 2])
        corners: list[Any] = [summary.bounds for summary in summaries]
        if any(own is None for own in corners):
            batches = self._reader.batches(Selection(attributes=frozenset()), 1)
            valid = (batch.points[batch.valid] for batch in batches)
            corners = [(points.min(0), points.max(0)) for points in valid if len(points)]
        return np.array([np.min(corners, (0, 1)), np.max(corners, (0, 1))], np.float64) if corners else None

    @cached_property
    def crs(self) -> str | None:
        """The coordinate reference system of the source file, as WKT or as "EPSG:n"."""
        return origins.crs_of(self.fields.source)

    @cached_property
    def models(self) -> list[ModelInfo]:
        """Those that decoding needs."""
        reader, ids = self._reader, [own for own in [self._reader.header.model_id] if own]
        if self.version == 1 and self.method != "latent" and ids and ids[0] in store.RELEASED:
            # A chunk of format 1 that borrows the other method's coding holds the id of that method's model.
            other = next(key for key, name in store.RELEASED.items() if name.endswith("default") and key != ids[0])
            if any(other in part for chunk in reader.frame.chunks for part in reader.parts(chunk).values()):
                ids.append(other)
        return [_describe_model(key, key in reader.catalogue.models) for key in ids]

    @cached_property
    def options(self) -> Method:
        """What would code another frame in the same way. A model of the user's comes with it if it can still encode."""
        reader, header = self._reader, self._reader.header
        can_encode = header.version > 1 or self.method == "latent"
        model = reader.weights if can_encode and self.models[0].name is None else None
        if self.method == "ordered":
            return Ordered(header.is_fast, model)
        if self.method == "octree":
            return Octree(not header.is_unmerged, model)
        from sgpc.latent import codec

        chunk = next((chunk for chunk in reader.frame.chunks if chunk.summary.count), None)
        return replace(codec.options(reader.parts(chunk)) if chunk else Latent(), model=model)

    @cached_property
    def sizes(self) -> dict[str, int]:
        """Bytes by part, which add up to `size`. "container" is headers, checksums, the index and any model."""
        reader, sizes = self._reader, Counter[str]()
        sizes["graph"] = sum(entry.body_size for entry in reader.frame.graphs)
        for chunk in reader.frame.chunks:
            for name, part in (*reader.parts(chunk, of_base=True).items(), *reader.parts(chunk).items()):
                sizes[name] += len(part)
        named = {}
        for name, size in sizes.items():
            if not size and name != "labels" and not name.startswith("attribute "):
                continue
            short = name.removeprefix("attribute ")
            named[name if short != name and (short in sizes or short == "container") else short] = size
        return {"container": self.size - sizes.total(), **named}

    @cached_property
    def latents(self) -> dict[int, np.ndarray]:
        """By node id, one row for each of the node's patches. Empty unless the method is `latent`."""
        if self.method != "latent":
            return {}
        from sgpc.latent import codec

        reader, found = self._reader, dict[int, list[np.ndarray]]()
        for chunk in reader.frame.chunks:
            if chunk.summary.count:
                own = codec.latents(reader.latent_job(chunk, 1))
                for node_id, vectors in zip(reader.node_ids(chunk, np.array([*own], int)), own.values(), strict=True):
                    found.setdefault(int(node_id), []).append(vectors)
        return {node_id: np.concatenate(vectors) for node_id, vectors in found.items()}


def _describe_model(model_id: bytes, is_inside: bool) -> ModelInfo:
    if name := store.bundled_name(model_id):
        return ModelInfo(model_id.hex(), name, store.licence(name), "bundled")
    return ModelInfo(model_id.hex(), None, None, "inside" if is_inside else "outside")
