"""The module of sgpc.io that handles each suffix."""

TEXT_SUFFIXES = (".xyz", ".xyzn", ".xyzrgb", ".csv", ".tsv", ".txt", ".asc", ".pts")
FORMATS = {
    **{".las": "las", ".laz": "las", ".ply": "ply", ".pcd": "pcd", ".bin": "raw", ".npy": "arrays", ".npz": "arrays"},
    **dict.fromkeys(TEXT_SUFFIXES, "text"),
}
