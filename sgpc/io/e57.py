"""E57, through pye57's bindings of libE57. Each scan is a frame in its scanner's coordinates, with its pose."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from sgpc.cloud import Grid, PointCloud
from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.io.description import Description
from sgpc.io.export import warn
from sgpc.io.las import crs
from sgpc.io.names import find_field, unique
from sgpc.io.numbers import smallest_integer_type
from sgpc.io.pcd import viewpoint
from sgpc.io.places import Place, as_path
from sgpc.io.table import BLOCK

CARTESIAN = ("cartesianX", "cartesianY", "cartesianZ")
SPHERICAL = ("sphericalRange", "sphericalAzimuth", "sphericalElevation")
USUAL_NAMES = {
    "colorRed": "red",
    "colorGreen": "green",
    "colorBlue": "blue",
    "timeStamp": "time",
    "rowIndex": "row",
    "columnIndex": "column",
    "returnIndex": "return_index",
    "returnCount": "number_of_returns",
    "nor:normalX": "nx",
    "nor:normalY": "ny",
    "nor:normalZ": "nz",
}
POSE = ("translation/x", "translation/y", "translation/z", "rotation/w", "rotation/x", "rotation/y", "rotation/z")
NOT_COMMENTS = ("pose/", "cartesianBounds/", "sphericalBounds/", "indexBounds/")  # Other rows would make them wrong.
MAX_POINTS_PER_BYTE = 8  # A point takes at least a bit.


def open_file(place: Place, layout: None, frame: int = 0) -> "Scan":
    return Scan(place, frame)


def count_points(place: Place, layout: None) -> None:
    return None


def count_frames(place: Place) -> int:
    with _opened(place) as image:
        return image.root()["data3D"].childCount()


class Scan:
    shape = None

    def __init__(self, place: Place, frame: int) -> None:
        self._place, self._frame = place, frame

    @property
    def count(self) -> int:
        with _opened(self._place) as image:
            return image.root()["data3D"][self._frame]["points"].childCount()

    def batches(self, size: int, label_field: str | None) -> Iterator[PointCloud]:
        with _opened(self._place) as image:
            root = image.root()
            scan = root["data3D"][self._frame]
            if root.isDefined("images2D") and (images := root["images2D"].childCount()):
                warn(f"the images of {self._place.name} are not stored: it has {images}")
            fields = dict(_leaves(_library().StructureNode(scan["points"].prototype())))
            axes = CARTESIAN if fields.keys() >= set(CARTESIAN) else SPHERICAL
            if not fields.keys() >= set(axes):
                raise FormatError(f"its scan has no coordinates, only {', '.join(fields)}")
            if scan["points"].childCount() > MAX_POINTS_PER_BYTE * self._place.stat().st_size:
                raise FormatError(f"its scan says {scan['points'].childCount()} points, but it holds far fewer")
            known = _cloud_fields(root, scan, [fields[axis] for axis in axes] if axes == CARTESIAN else [])
            for columns in _read(image, scan["points"], fields, size):
                points = _points(columns, axes)
                names = unique(USUAL_NAMES.get(name, name) for name in columns)
                attributes = dict(zip(names, columns.values(), strict=True))
                labels = None if label_field is None else attributes.pop(find_field(label_field, attributes))
                yield PointCloud(points, labels, attributes=attributes, **known)


def _library() -> Any:
    return require("pye57", "e57").libe57


@contextmanager
def _opened(place: Place) -> Iterator[Any]:
    library = _library()
    with as_path(place) as path:
        try:
            image = library.ImageFile(str(path), "r")
            try:
                yield image
            finally:
                image.close()
        except library.E57Exception as error:
            raise FormatError(f"it is cut off or damaged, or is not E57: {str(error).splitlines()[0]}") from None


def _leaves(node: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The nodes that have no children, by their paths."""
    library = _library()
    for child in map(node.__getitem__, range(node.childCount())):
        if isinstance(child, library.StructureNode | library.VectorNode):
            yield from _leaves(child, f"{prefix}{child.elementName()}/")
        else:
            yield prefix + child.elementName(), child


def _cloud_fields(root: Any, scan: Any, axes: list[Any]) -> dict[str, Any]:
    """What the scan's header says goes into comments, which PLY, PCD and LAS keep."""
    values = {name: node.value() for name, node in _leaves(scan) if hasattr(node, "value")}
    comments = [" ".join(f"{name} {v}".split()) for name, v in values.items() if not name.startswith(NOT_COMMENTS)]
    system = crs.from_text(root["coordinateMetadata"].value()) if root.isDefined("coordinateMetadata") else {}
    source = Description(comments=comments, las={"crs": system} if system else {})
    known: dict[str, Any] = {"source": source.to_source("e57"), "unit": "m"}
    if any(name.startswith("pose/") for name in values):
        words = [repr(values.get(f"pose/{name}", 0)) for name in POSE]
        known["pose"] = np.eye(4) if (pose := viewpoint.to_pose(words)) is None else pose
    if axes and all(hasattr(axis, "scale") for axis in axes):
        known["grid"] = Grid(*zip(*((axis.scale(), axis.offset()) for axis in axes), strict=True))
    return known


def _number_type(name: str, node: Any) -> np.dtype:
    library = _library()
    if isinstance(node, library.IntegerNode):
        return smallest_integer_type(node.minimum(), node.maximum())
    if isinstance(node, library.FloatNode):
        return np.dtype("f4" if node.precision() == library.E57_SINGLE else "f8")
    if isinstance(node, library.ScaledIntegerNode):
        return np.dtype("f8")
    raise FormatError(f"its field {name} is text, which a cloud cannot hold")


def _read(image: Any, vector: Any, fields: dict[str, Any], size: int) -> Iterator[dict[str, np.ndarray]]:
    """At least one batch. Scaled integers are scaled here, so that every machine gives the grid's own floats."""
    library, count = _library(), vector.childCount()
    types = {name: _number_type(name, node) for name, node in fields.items()}
    step = max(min(size, count, BLOCK), 1)
    raw = {name: np.empty(step, "d" if isinstance(fields[name], library.FloatNode) else "q") for name in fields}
    buffers = library.VectorSourceDestBuffer()
    for name, values in raw.items():
        buffers.append(library.SourceDestBuffer(image, name, values, step, True, False))
    reader = vector.reader(buffers) if count else None
    try:
        used = held = 0  # Of the rows in `raw`.
        for start in range(0, max(count, 1), size):
            length = min(size, count - start)
            columns, at = {name: np.empty(length, dtype) for name, dtype in types.items()}, 0
            while reader and at < length:
                if used == held:
                    used, held = 0, reader.read()
                if not (taken := min(held - used, length - at)):
                    raise FormatError(f"its scan says {count} points, but it holds {start + at}")
                for name, node in fields.items():
                    values = raw[name][used : used + taken]
                    is_scaled = isinstance(node, library.ScaledIntegerNode)
                    columns[name][at : at + taken] = values * node.scale() + node.offset() if is_scaled else values
                used, at = used + taken, at + taken
            yield columns
    finally:
        if reader:
            reader.close()


def _points(columns: dict[str, np.ndarray], axes: tuple[str, ...]) -> np.ndarray:
    """Takes the axes out of `columns`. A shot that the file marks as invalid is NaN."""
    first, second, third = (columns.pop(axis) for axis in axes)
    if axes == SPHERICAL:
        distance, azimuth, elevation = (values.astype(np.float64) for values in (first, second, third))
        level = distance * np.cos(elevation)
        first, second, third = level * np.cos(azimuth), level * np.sin(azimuth), distance * np.sin(elevation)
    points = np.column_stack([first, second, third])
    state = columns.get("cartesianInvalidState" if axes == CARTESIAN else "sphericalInvalidState")
    if state is not None:
        points = points if points.dtype.kind == "f" else points.astype(np.float64)
        points[state != 0] = np.nan
    return points
