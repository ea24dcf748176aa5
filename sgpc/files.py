"""Any supported file, `.sgpc` too, by its suffix."""

from sgpc import folder_models, io
from sgpc.api import as_cloud, decode
from sgpc.atomic import replacing
from sgpc.cloud import PointCloud
from sgpc.frames.decoder import only_frame
from sgpc.io.places import PathLike, Readable, is_url, locate
from sgpc.recorder import Recorder

SUFFIX = ".sgpc"


def is_sgpc(path: Readable) -> bool:
    return locate(path).suffix.lower() == SUFFIX


def read(path: Readable, *, labels: Readable | None = None, layout: str | None = None) -> PointCloud:
    """The cloud at a path or a URL, or in a binary file object.

    A scan's label file is found; `labels` names another, or a field to use. `layout` gives the fields of a raw `.bin`
    or the columns of text, as in "x,y,z,intensity".
    """
    place = locate(path)
    if not is_sgpc(place):
        return io.read(place, labels=labels, layout=layout)
    if labels is not None or layout is not None:
        raise ValueError("a .sgpc file names its own labels and fields")
    data = place.read_bytes()
    return decode(data, models=folder_models.needed(place, only_frame(data)))


def write(path: PathLike, cloud: PointCloud) -> None:
    """Write the format of the path's suffix, with no loss of precision. The file appears whole or not at all."""
    if not is_sgpc(path) or is_url(path):  # `io` refuses a URL.
        return io.write(path, as_cloud(cloud))
    with replacing(path) as target, Recorder(target, "w", tolerance=0) as recorder:
        recorder.append(as_cloud(cloud))
    return None
