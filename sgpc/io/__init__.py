"""Other tools' file formats. A format's module is imported when it is first used."""

import importlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from numpy.typing import ArrayLike

from sgpc.atomic import replacing
from sgpc.cloud import PointCloud, as_array
from sgpc.errors import Error, FormatError, LimitError
from sgpc.io import label_files, notes, origins, process  # noqa: F401  (`process` notes who imports it first.)
from sgpc.io.attachment import Fingerprint
from sgpc.io.places import PathLike, Place, Readable, Stream, files_in, is_url, locate
from sgpc.io.suffixes import ARRAYS, E57, FORMATS, GENERAL_TEXT, RAW, TEXT, WRITABLE, Format


def read(
    path: Readable, *, labels: Readable | None = None, layout: str | None = None, frame: int | None = None
) -> PointCloud:
    """A whole file, from a path, a URL or a binary file object.

    `labels` is a label file or the name of a field; by default a scan's own labels are found. `layout` gives the
    fields of a raw `.bin` or the columns of text, as in "x,y,z,intensity" or "x:f4,y:f4,z:f4,ring:u2". `frame` is
    the number of a scan, for an E57 file that has several.
    """
    (cloud,) = read_batches(path, sys.maxsize, labels=labels, layout=layout, frame=frame)
    return cloud


def read_batches(
    path: Readable, size: int, *, labels: Readable | None = None, layout: str | None = None, frame: int | None = None
) -> Iterator[PointCloud]:
    """A file as one or more clouds of at most `size` points, all with the same fields and `source`."""
    place = locate(path)
    if size < 1:
        raise ValueError(f"a batch must hold at least 1 point, not {size}")
    if layout is not None and _format(place) not in (RAW, TEXT, ARRAYS):
        raise ValueError(f"{place.name} names its own fields; a layout is for .bin, text and NumPy files")
    reader = _reader(place)
    label_file = label_files.choose(place, labels)
    label_field = None if labels is None or label_file else str(labels)
    frames = count_frames(place)
    if frame is None and frames != 1:
        raise FormatError(f"{place.name} has {frames} scans; read each with sgpc.io.read(path, frame=N)")
    if frame is not None and not 0 <= frame < frames:
        raise ValueError(f"no frame {frame}: {place.name} has {frames:,}, numbered from 0")
    with naming(place):
        file = reader.open_file(place, layout, frame) if frame else reader.open_file(place, layout)
        batches = file.batches(size, label_field)
        yield from label_files.attach(batches, label_file, file.count) if label_file else batches


def count_frames(path: Readable) -> int:
    """The scans of an E57 file. Any other format has one frame."""
    place = locate(path)
    if _format(place) != E57:
        return 1
    with naming(place):
        return _reader(place).count_frames(place)


def count_points(path: Readable, *, layout: str | None = None) -> int | None:
    """The number of points, or None where finding it takes as long as reading the file, or the file is unreadable."""
    reader = _reader(place := locate(path))
    try:
        return reader.count_points(place, layout)
    except Error:
        return None


def shape_of(path: Readable, *, layout: str | None = None) -> tuple[int, int] | None:
    """The rows and columns of an organised cloud, which its batches cannot tell."""
    place = locate(path)
    if _format(place) in (RAW, TEXT):
        return None
    with naming(place):
        return _reader(place).open_file(place, layout).shape


def write(path: PathLike, cloud: PointCloud) -> None:
    """Write the format of `path`'s suffix. What it cannot hold raises FormatError or is named in a NotStoredWarning."""
    write_batches(path, [cloud])


def write_batches(path: PathLike, batches: Iterable[PointCloud]) -> None:
    """Write clouds that have the same fields as one file, holding about two of them in memory at a time."""
    if is_url(path):
        raise ValueError(f"a URL can only be read; write a local file and copy it to {locate(path)}")
    name, suffix = Path(path).name, Path(path).suffix.lower()
    if suffix not in FORMATS:
        raise FormatError(f"{name} has no supported suffix; use one of {' '.join(WRITABLE)}")
    writer = FORMATS[suffix].writer
    if writer is None:
        raise FormatError(f"{suffix} files are only read; write .ply, .pcd or .laz")
    with replacing(path) as temporary:
        importlib.import_module(writer).write_file(temporary, _alike(iter(batches)))
        label_files.refuse_stale(Path(path), temporary)


def with_moved_points(cloud: PointCloud, points: ArrayLike) -> PointCloud:
    """`cloud` with a new place for each of its points, row for row. Unlike any other edit of the points, this keeps a
    mesh's faces, since the caller vouches for the order."""
    moved = replace(cloud, points=as_array(points))
    if len(moved) != len(cloud):
        raise ValueError(f"the cloud has {len(cloud):,} points, but {len(moved):,} places are given")
    attachment = origins.attachment_of(cloud.source)
    if attachment and Fingerprint.of([cloud]).has_rows_of(attachment.fingerprint):
        moved.source = origins.with_fingerprint(cloud.source, Fingerprint.of([moved]))
    return moved


def is_from_text(cloud: PointCloud) -> bool:
    """Whether the cloud's numbers were read from digits: a table of text, or an ASCII PLY or PCD."""
    if cloud.source is None or cloud.source.format not in ("text", "ply", "pcd"):
        return False
    style = notes.from_json(cloud.source.header.partition(b"\0")[0]).get("style")
    return cloud.source.format == "text" or (isinstance(style, dict) and style.get("encoding") == "ascii")


def is_supported(path: Readable) -> bool:
    """Whether the name is that of a cloud file, and not of a label file."""
    place = locate(path)
    return place.suffix.lower() in FORMATS and not label_files.is_label_file(place)


def find_clouds(folder: Readable, layout: str | None = None) -> list[Any]:
    """The cloud files in and below a folder, sorted. Text counts if its suffix, its header or `layout` says so."""
    place = locate(folder)
    if isinstance(place, Stream) or not place.is_dir():
        raise NotADirectoryError(f"{place} is not a folder")
    found: list[Any] = [file for file in files_in(place) if is_supported(file) and _is_cloud(file, layout)]
    return sorted(found)


def writable_name(name: str) -> str:
    """The name under which a file is written back. A format that is only read gives PLY: a.e57 gives a.e57.ply."""
    own = FORMATS.get(Path(name).suffix.lower())
    return f"{name}.ply" if own and not own.writer else name


@contextmanager
def naming(place: Place) -> Iterator[None]:
    """Puts the file's name before the faults that are found in it."""
    try:
        yield
    except (FormatError, LimitError) as error:
        if not isinstance(place, Path) and place.failure:
            raise place.failure from None
        raise type(error)(f"cannot read {place.name}: {error}") from None
    except MemoryError:
        raise LimitError(f"cannot read {place.name}: the points that it declares do not fit in memory") from None


def _is_cloud(place: Place, layout: str | None) -> bool:
    return place.suffix.lower() not in GENERAL_TEXT or _reader(place).looks_like_points(place, layout)


def _format(place: Place) -> Format:
    if place.suffix.lower() not in FORMATS:
        raise FormatError(f"{place.name} has no supported suffix; use one of {' '.join(FORMATS)}")
    return FORMATS[place.suffix.lower()]


def _reader(place: Place) -> ModuleType:
    return importlib.import_module(_format(place).reader)


def _alike(batches: Iterator[PointCloud]) -> Iterator[PointCloud]:
    expected = None
    for cloud in batches:
        if not isinstance(cloud, PointCloud):
            raise TypeError(f"expected a PointCloud, not {type(cloud).__name__}; pass sgpc.PointCloud(points)")
        arrays = [("points", cloud.points), ("labels", cloud.labels), *cloud.attributes.items()]
        fields = [(name, values.dtype.name, *values.shape[1:]) for name, values in arrays if values is not None]
        expected = expected or fields
        if fields != expected:
            raise ValueError(f"batches must have the same fields, but {fields} follows {expected}")
        yield cloud
    if expected is None:
        raise ValueError("there is no batch to write; pass at least one, which may be empty")
