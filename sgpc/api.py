"""Clouds to bytes and back."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from sgpc.cloud import PointCloud
from sgpc.container.records import as_file
from sgpc.container.storage import Bytes
from sgpc.frames.budget import fitted_frame
from sgpc.frames.decoder import only_frame
from sgpc.frames.encoder import Settings, frame_records, model_records, storable
from sgpc.frames.info import Info
from sgpc.frames.selection import Names, Selection
from sgpc.models.store import ModelLike
from sgpc.options import Method
from sgpc.parallel import thread_count
from sgpc.schema import SchemaLike
from sgpc.tolerance import Tolerance


def encode(
    points: PointCloud | ArrayLike,
    labels: ArrayLike | None = None,
    *,
    attributes: dict[str, Any] | None = None,
    schema: SchemaLike = None,
    method: str | Method = "ordered",
    tolerance: float | Tolerance | None = None,
    max_bytes: int | None = None,
    graph: bool = True,
    threads: int | None = None,
    embed_model: bool = True,
) -> bytes:
    """A whole `.sgpc` file for a PointCloud, or for an (N, 3) array or tensor.

    `tolerance` is the largest Euclidean error in the cloud's unit, and 0 is exact. By default a range sensor's scan
    gets at most 0.01, and every other cloud is exact. `max_bytes` gives the best quality that fits, never worse than a
    `tolerance` given with it. Without `embed_model`, a model of the user's stays outside the file.
    """
    settings = Settings.of(
        method=method, tolerance=tolerance, max_bytes=max_bytes, graph=graph, threads=threads, embed_model=embed_model
    )
    cloud = storable(as_cloud(points, labels, attributes, schema), settings)
    if max_bytes is not None:
        return as_file(fitted_frame(cloud, settings, model_records(settings)).records)
    return as_file([*model_records(settings), *frame_records([cloud], settings)])


def decode(
    data: Bytes,
    *,
    classes: Names = None,
    layers: Names = None,
    nodes: Any = None,
    box: ArrayLike | None = None,
    drop_classes: Names = None,
    drop_layers: Names = None,
    drop_nodes: Any = None,
    attributes: str | Iterable[str] | None = None,
    models: Iterable[ModelLike] = (),
    threads: int | None = None,
) -> PointCloud:
    """The cloud in a `.sgpc` file, or those of its points that pass every selection given.

    `classes` and `layers` take names or ids, `nodes` takes nodes or ids, and `box` is ((xmin, ymin, zmin), (xmax,
    ymax, zmax)), or the same without z. The `drop_` options leave out what they name. `attributes` names those to
    decode, and saves the time of the others. `models` are weights files that are neither bundled nor inside the file.
    """
    reader = only_frame(data, models)
    selection = Selection.of(
        reader.header.blank,
        classes=classes,
        layers=layers,
        nodes=nodes,
        box=box,
        drop_classes=drop_classes,
        drop_layers=drop_layers,
        drop_nodes=drop_nodes,
        attributes=attributes,
    )
    return reader.cloud(selection, thread_count(threads))


def inspect(data: Bytes, *, models: Iterable[ModelLike] = ()) -> Info:
    """What a `.sgpc` file holds, without decoding a point. Every checksum is checked."""
    reader = only_frame(data, models)
    return Info(reader, reader.file.size)


def as_cloud(points: Any, labels: Any = None, attributes: Any = None, schema: Any = None) -> PointCloud:
    """What is given beside a PointCloud replaces its labels and schema, and adds to its attributes."""
    if not isinstance(points, PointCloud):
        return PointCloud(points, labels, schema, attributes)
    return replace(
        points,
        labels=points.labels if labels is None else labels,
        schema=points.schema if schema is None else schema,
        attributes={**points.attributes, **(attributes or {})},
    )
