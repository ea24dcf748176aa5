"""Any supported file, `.sgpc` too, by its suffix."""

from pathlib import Path

from sgpc import io
from sgpc.api import as_cloud, decode, encode
from sgpc.atomic import replacing
from sgpc.cloud import PointCloud

SUFFIX = ".sgpc"


def is_sgpc(path: io.PathLike) -> bool:
    return Path(path).suffix.lower() == SUFFIX


def read(path: io.PathLike, *, labels: io.PathLike | None = None, layout: str | None = None) -> PointCloud:
    """The cloud in a file. A scan's label file is found; `labels` names another, or a field to use.

    `layout` gives the fields of a raw `.bin` or the columns of text, as in "x,y,z,intensity".
    """
    if not is_sgpc(path):
        return io.read(path, labels=labels, layout=layout)
    if labels is not None or layout is not None:
        raise ValueError("a .sgpc file names its own labels and fields")
    return decode(Path(path).read_bytes())


def write(path: io.PathLike, cloud: PointCloud) -> None:
    """Write the format of the path's suffix, with no loss of precision. The file appears whole or not at all."""
    if not is_sgpc(path):
        return io.write(path, as_cloud(cloud))
    with replacing(path) as target:
        target.write_bytes(encode(cloud, tolerance=0))
    return None
