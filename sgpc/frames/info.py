"""What a file tells without decoding a point."""

from collections import Counter
from typing import Any

import numpy as np

from sgpc.frames.decoder import FrameReader
from sgpc.graph import SceneGraph
from sgpc.parallel import cached_property
from sgpc.schema import Schema
from sgpc.tolerance import Tolerance


class Info:
    """Describes one frame. `fields` is its cloud with no rows: number types, attributes, grid, stamp, pose, unit."""

    def __init__(self, reader: FrameReader, size: int) -> None:
        header = reader.header
        self._reader = reader
        self.size = size  # Bytes.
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
    def sizes(self) -> dict[str, int]:
        """Bytes by part, which add up to `size`. "container" is headers, checksums, the index and any model."""
        reader, sizes = self._reader, Counter[str]()
        sizes["graph"] = sum(entry.body_size for entry in reader.frame.graphs)
        for chunk in reader.frame.chunks:
            for name, part in (*(reader.base_parts(chunk) or ()), *reader.parts(reader.file.load(chunk.entry))):
                sizes[name] += part.remaining
        named = {}
        for name, size in (+sizes).items():
            short = name.removeprefix("attribute ")
            named[name if short != name and (short in sizes or short == "container") else short] = size
        return {"container": self.size - sizes.total(), **named}

    @cached_property
    def latents(self) -> dict[int, np.ndarray]:
        """By node id, one row for each of the node's patches. Empty unless the method is `latent`."""
        reader, found = self._reader, dict[int, list[np.ndarray]]()
        read: Any = getattr(reader.codec, "latents", None)
        for chunk in reader.frame.chunks if read else ():
            if chunk.summary.count:
                own = read(reader.parts(reader.file.load(chunk.entry)), reader.decoding(chunk, 1))
                for node_id, vectors in zip(reader.node_ids(chunk, np.array([*own], int)), own.values(), strict=True):
                    found.setdefault(int(node_id), []).append(vectors)
        return {node_id: np.concatenate(vectors) for node_id, vectors in found.items()}
