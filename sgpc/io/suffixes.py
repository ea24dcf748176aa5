"""The module that handles each suffix. It has `open_file`, `count_points` and `write_file`."""

RAW, TEXT, ARRAYS = "sgpc.io.raw", "sgpc.io.text", "sgpc.io.arrays"
FORMATS = {
    **dict.fromkeys((".las", ".laz"), "sgpc.io.las"),
    ".ply": "sgpc.io.ply",
    ".pcd": "sgpc.io.pcd",
    ".bin": RAW,
    **dict.fromkeys((".npy", ".npz"), ARRAYS),
    **dict.fromkeys((".xyz", ".xyzn", ".xyzrgb", ".csv", ".tsv", ".txt", ".asc", ".pts"), TEXT),
    ".cdr": "sgpc.ros.cdr",
}
