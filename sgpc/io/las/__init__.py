"""LAS 1.0 to 1.4, LAZ and COPC."""

from pathlib import Path

from sgpc.io.las.header import Header
from sgpc.io.las.reader import LasFile
from sgpc.io.las.writer import write_file

__all__ = ["count_points", "open_file", "write_file"]


def open_file(path: Path, layout: None) -> LasFile:
    return LasFile(path)


def count_points(path: Path, layout: None) -> int:
    with path.open("rb") as file:
        return Header.read(file).count
