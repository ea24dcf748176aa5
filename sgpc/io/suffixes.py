"""The modules that handle each suffix. A reader has `open_file` and `count_points`, and a writer `write_file`."""

from typing import NamedTuple


class Format(NamedTuple):
    reader: str
    writer: str | None


LAS = Format("sgpc.io.las.reader", "sgpc.io.las.writer")
TEXT = Format("sgpc.io.text.reader", "sgpc.io.text.writer")
RAW = Format("sgpc.io.raw", "sgpc.io.raw")
ARRAYS = Format("sgpc.io.arrays.reader", "sgpc.io.arrays.writer")
E57 = Format("sgpc.io.e57", None)
FORMATS = {
    **dict.fromkeys((".las", ".laz"), LAS),
    ".ply": Format("sgpc.io.ply.reader", "sgpc.io.ply.writer"),
    ".pcd": Format("sgpc.io.pcd.reader", "sgpc.io.pcd.writer"),
    ".bin": RAW,
    **dict.fromkeys((".npy", ".npz"), ARRAYS),
    **dict.fromkeys((".xyz", ".xyzn", ".xyzrgb", ".csv", ".tsv", ".txt", ".asc", ".pts"), TEXT),
    ".e57": E57,
    ".drc": Format("sgpc.io.draco", None),
    ".cdr": Format("sgpc.ros.cdr", "sgpc.ros.cdr"),
}
GENERAL_TEXT = (".txt", ".csv", ".tsv", ".asc")  # Suffixes that do not say that a file is a cloud.
BAG_SUFFIXES = (".bag", ".mcap", ".db3", ".mcap.zstd", ".db3.zstd")  # sgpc.ros reads these.
ROS2_FOLDER = ".rosbag2"  # Stands for the folder of a ROS 2 bag, as a format.
WRITABLE = tuple(suffix for suffix, format in FORMATS.items() if format.writer)


def bag_suffix(name: str) -> str:
    """As the name spells it. Empty if it is not that of a bag's file."""
    return next((name[-len(suffix) :] for suffix in BAG_SUFFIXES if name.lower().endswith(suffix)), "")
