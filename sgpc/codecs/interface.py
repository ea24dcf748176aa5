"""What a method's package provides, and what it is given."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from sgpc.cloud import PointCloud
from sgpc.container.binary import Reader, Writer
from sgpc.models.store import Weights
from sgpc.options import Method
from sgpc.tolerance import Tolerance

if TYPE_CHECKING:
    from sgpc.graph import SceneGraph

Stream = TypeVar("Stream", Reader, Writer)


class Parts(Generic[Stream]):
    """A chunk's byte streams: the codec's `own`, then one for the labels and one for each attribute."""

    def __init__(self, own_names: tuple[str, ...], cloud: PointCloud, stream: Callable[[str], Stream]) -> None:
        self.own: dict[str, Stream] = {name: stream(name) for name in own_names}
        if cloud.labels is not None:
            self.own["labels"] = stream("labels")
        self.attributes: dict[str, Stream] = {name: stream(name) for name in cloud.attributes}

    def __getitem__(self, name: str) -> Stream:
        return self.own[name]

    def __iter__(self) -> Iterator[tuple[str, Stream]]:
        yield from self.own.items()
        yield from ((f"attribute {name}", stream) for name, stream in self.attributes.items())

    @property
    def size(self: "Parts[Writer]") -> int:
        return sum(len(stream) for _, stream in self)

    def extend(self: "Parts[Writer]", other: "Parts[Writer]") -> None:
        for (_, stream), (_, more) in zip(self, other, strict=True):
            stream.raw(bytes(more))


def empty_parts(own_names: tuple[str, ...], cloud: PointCloud) -> Parts[Writer]:
    return Parts(own_names, cloud, lambda name: Writer())


@dataclass(frozen=True)
class Encoding:
    method: Method
    tolerance: Tolerance  # Resolved. A codec without a bound ignores it.
    weights: Weights | None
    threads: int  # For this chunk's own use.
    max_bytes: int | None = None  # For this chunk's parts together. Only a codec without a bound is given it.


@dataclass(frozen=True)
class Decoding:
    blank: PointCloud  # No rows, but the number types, the attributes, the schema, the grid and the unit.
    count: int  # Of the points that the chunk must give.
    weights: Callable[[], Weights | None]  # Raises ModelError if the model is not at hand.
    graph: "SceneGraph | None"
    threads: int
    base: Parts[Reader] | None = None  # Of the chunk that this one refines.

    @property
    def needed_weights(self) -> Weights:
        """For a method whose frames always name a model."""
        weights = self.weights()
        assert weights
        return weights


class Codec(Protocol):
    """A codec with a bound sees labels and never nodes, and the graph is settled on what it decodes.

    One without a bound stores no attributes and no grid. It gets its clouds with `graph` and `node_ids`, and decodes
    to clouds with `node_ids`. It also has `latents(parts, job)`, which maps a node's id to its patches' vectors.
    """

    BOUNDED: bool
    PARTS: tuple[str, ...]  # As `inspect` names them.

    def weights(self, method: Method) -> Weights | None:
        """The model that these options call for."""

    def divide(self, cloud: PointCloud, job: Encoding, most: int) -> list[PointCloud]:
        """Chunks that decode alone, of at most `most` points, and at least one chunk. Threads must not change them."""

    def encode(self, cloud: PointCloud, job: Encoding, parts: Parts[Writer]) -> PointCloud:
        """Fill `parts` for a cloud that has rows, and return the points, labels and node ids that `decode` will give.

        Without a bound, the points need only be right in number. If `job.max_bytes` cannot be met, take the fewest.
        """

    def decode(self, parts: Parts[Reader], job: Decoding) -> PointCloud: ...


class BoundedCodec(Codec, Protocol):
    def guess_tolerance(self, cloud: PointCloud, max_bytes: int) -> float:
        """Where the search for a size begins."""


def codec_for(method_name: str) -> Codec:
    return importlib.import_module(f"sgpc.codecs.{method_name}")
