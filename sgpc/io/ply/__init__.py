"""PLY, as text and in both byte orders."""

from sgpc.io.ply.reader import count_points, open_file
from sgpc.io.ply.writer import write_file

__all__ = ["count_points", "open_file", "write_file"]
