"""Tables of text: XYZ, CSV and PTS."""

from pathlib import Path

from sgpc.io.text.reader import looks_like_points, open_file
from sgpc.io.text.writer import write_file

__all__ = ["count_points", "looks_like_points", "open_file", "write_file"]


def count_points(path: Path, layout: str | None) -> None:
    return None
