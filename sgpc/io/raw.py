"""Raw `.bin` files: KITTI's, nuScenes's, and any other whose layout is stated."""

from pathlib import Path

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import label_files
from sgpc.io.table import Description, Table, on_disk, parse_layout

KITTI, NUSCENES = "x,y,z,intensity", "x,y,z,intensity,ring"
SAMPLE = 4096  # Rows looked at to confirm a usual layout.


def open_file(path: Path, layout: str | None) -> Table:
    record = _record(layout or _usual_layout(path))
    count, rest = divmod(path.stat().st_size, record.itemsize)
    if rest or (layout is None and not _is_plausible(path, record.itemsize // 4)):
        fault = f"its {path.stat().st_size} bytes are not whole" if rest else "its numbers do not look like"
        raise FormatError(
            f"{fault} {record.itemsize}-byte records of {layout or _usual_layout(path)}; "
            "if it is not cut off, state its layout, such as 'x,y,z' or 'x:f4,y:f4,z:f4,ring:u2'"
        )
    is_usual = record == _record(_usual_layout(path))
    return Table(None if is_usual else "raw", count, on_disk(path, 0, record), Description(style={"layout": layout}))


def count_points(path: Path, layout: str | None) -> int:
    return path.stat().st_size // _record(layout or _usual_layout(path)).itemsize


def _usual_layout(path: Path) -> str:
    return NUSCENES if label_files.is_nuscenes(path) else KITTI


def _record(layout: str) -> np.dtype:
    return np.dtype([(name, "<f4" if dtype is None else dtype) for name, dtype in parse_layout(layout).items()])


def _is_plausible(path: Path, width: int) -> bool:
    """Whether the file reads as rows of `width` float32 with an intensity in the fourth."""
    middle = max(path.stat().st_size // (4 * width) - SAMPLE, 0) // 2
    values = np.fromfile(path, "<f4", SAMPLE * width, offset=middle * width * 4)
    values = np.where(np.isfinite(values), values, np.float32(0)).astype(np.float64)
    sizes = np.abs(values[values != 0])
    if (values[3::width] < 0).any() or ((sizes < 1e-20) | (sizes > 1e12)).sum() > 0.01 * len(sizes):
        return False  # Other number types, read as float32, are of absurd sizes.
    if len(values) < 16 * width:
        return True
    # A number is most like the one that is a row before it. Interleaved lasers make two rows back a little closer.
    change = {lag: np.abs(values[lag:] - values[:-lag]).mean() for lag in range(3, 12)}
    return all(change[lag] >= change[width] * (0.7 if lag % width else 0.05) for lag in change)
