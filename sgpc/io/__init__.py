"""Other tools' file formats. A format's module is imported when it is first used."""

import importlib
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import TypeAlias

from sgpc.atomic import replacing
from sgpc.cloud import PointCloud
from sgpc.errors import Error, FormatError, LimitError
from sgpc.io import label_files, notes
from sgpc.io.suffixes import ARRAYS, FORMATS, RAW, TEXT

PathLike: TypeAlias = str | os.PathLike[str]
IMPORTED_BY = os.getpid()  # Any other process that sees this is a forked child.


def read(path: PathLike, *, labels: PathLike | None = None, layout: str | None = None) -> PointCloud:
    """A whole file.

    `labels` is a label file or the name of a field; by default a scan's own labels are found. `layout` gives the
    fields of a raw `.bin` or the columns of text, as in "x,y,z,intensity" or "x:f4,y:f4,z:f4,ring:u2".
    """
    (cloud,) = read_batches(path, sys.maxsize, labels=labels, layout=layout)
    return cloud


def read_batches(
    path: PathLike, size: int, *, labels: PathLike | None = None, layout: str | None = None
) -> Iterator[PointCloud]:
    """A file as one or more clouds of at most `size` points, all with the same fields and `source`."""
    path = Path(path)
    if size < 1:
        raise ValueError(f"a batch must hold at least 1 point, not {size}")
    module = _module(path)
    if layout is not None and FORMATS[path.suffix.lower()] not in (RAW, TEXT, ARRAYS):
        raise ValueError(f"{path.name} names its own fields; a layout is for .bin, text and NumPy files")
    label_file = label_files.choose(path, labels)
    label_field = None if labels is None or label_file else os.fspath(labels)
    with _naming(path):
        file = module.open_file(path, layout)
        batches = file.batches(size, label_field)
        yield from label_files.attach(batches, label_file, file.count) if label_file else batches


def count_points(path: PathLike, *, layout: str | None = None) -> int | None:
    """The number of points, or None where finding it takes as long as reading the file, or the file is unreadable."""
    module = _module(Path(path))
    try:
        return module.count_points(Path(path), layout)
    except Error:
        return None


def shape_of(path: PathLike, *, layout: str | None = None) -> tuple[int, int] | None:
    """The rows and columns of an organised cloud, which its batches cannot tell."""
    if FORMATS.get(Path(path).suffix.lower()) in (RAW, TEXT):
        return None
    with _naming(Path(path)):
        return _module(Path(path)).open_file(Path(path), layout).shape


def write(path: PathLike, cloud: PointCloud) -> None:
    """Write the format of `path`'s suffix. What it cannot hold raises FormatError or is named in a NotStoredWarning."""
    write_batches(path, [cloud])


def write_batches(path: PathLike, batches: Iterable[PointCloud]) -> None:
    """Write clouds that have the same fields as one file, holding about two of them in memory at a time."""
    module = _module(Path(path))
    with replacing(path) as temporary:
        module.write_file(temporary, _alike(iter(batches)))
        label_files.refuse_stale(Path(path), temporary)


def is_from_text(cloud: PointCloud) -> bool:
    """Whether the cloud's numbers were read from digits: a table of text, or an ASCII PLY or PCD."""
    if cloud.source is None or cloud.source.format not in ("text", "ply", "pcd"):
        return False
    style = notes.from_json(cloud.source.header).get("style")
    return cloud.source.format == "text" or (isinstance(style, dict) and style.get("encoding") == "ascii")


def is_supported(path: PathLike) -> bool:
    """Whether the name is that of a cloud file, and not of a label file."""
    return Path(path).suffix.lower() in FORMATS and not label_files.is_label_file(Path(path))


def find_clouds(folder: PathLike, layout: str | None = None) -> list[Path]:
    """The cloud files in and below a folder, sorted. Text counts if its suffix, its header or `layout` says so."""
    if not Path(folder).is_dir():
        raise NotADirectoryError(f"{folder} is not a folder")
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".") and is_supported(name)]
    return sorted(path for path in found if _is_cloud(path, layout))


def writable_name(name: str) -> str:
    """The name under which a file is written back. a.copc.laz gives a_copc.laz, since a.laz may be its neighbour."""
    return re.sub(r"\.(copc\.laz)$", r"_\1", name, flags=re.IGNORECASE)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (FormatError, LimitError) as error:
        raise type(error)(f"cannot read {path.name}: {error}") from None
    except MemoryError:
        raise LimitError(f"cannot read {path.name}: the points that it declares do not fit in memory") from None


def _is_cloud(path: Path, layout: str | None) -> bool:
    is_general = path.suffix.lower() in (".txt", ".csv", ".tsv", ".asc")
    return not is_general or _module(path).looks_like_points(path, layout)


def _module(path: Path) -> ModuleType:
    if path.suffix.lower() not in FORMATS:
        raise FormatError(f"{path.name} has no supported suffix; use one of {' '.join(FORMATS)}")
    return importlib.import_module(FORMATS[path.suffix.lower()])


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
