"""A `.cdr` file, which is one serialised PointCloud2 of ROS 2, as a format of sgpc.io."""

from collections.abc import Iterator
from pathlib import Path

from sgpc.cloud import PointCloud, concatenate
from sgpc.io.places import Place
from sgpc.ros.definitions import deserialise
from sgpc.ros.messages import from_message, serialise


class MessageFile:
    def __init__(self, path: Place) -> None:
        self._message = deserialise(path.read_bytes(), 2)
        self.count = self._message.height * self._message.width
        self.shape = (self._message.height, self._message.width) if self._message.height > 1 else None

    def batches(self, size: int, label_field: str | None) -> Iterator[PointCloud]:
        cloud = from_message(self._message, labels=label_field)
        yield from [cloud] if len(cloud) <= size else (cloud[at : at + size] for at in range(0, len(cloud), size))


def open_file(path: Place, layout: None) -> MessageFile:
    return MessageFile(path)


def count_points(path: Place, layout: None) -> None:
    return None


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    path.write_bytes(serialise(concatenate(list(batches)), 2))
