"""Stamps and poses in text files beside a folder's scans, one line a scan."""

from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.errors import FormatError

STAMPS, POSES = "times.txt", "poses.txt"


def read_stamps(file: Path, names: list[str]) -> list[int]:
    """Seconds in the file, nanoseconds here."""
    return _read(file, names, (1,), "a time in seconds", lambda row: round(Decimal(row[0]) * 10**9))


def read_poses(file: Path, names: list[str]) -> list[np.ndarray]:
    return _read(file, names, (12, 16), "a 3x4 or 4x4 matrix", lambda row: np.array(row, float).reshape(-1, 4))


def stamp_line(name: str, stamp: int) -> str:
    return f"{name} {Decimal(stamp).scaleb(-9):f}\n"


def pose_line(name: str, pose: np.ndarray) -> str:
    rows = pose[:3] if pose[3].tolist() == [0, 0, 0, 1] else pose
    return f"{name} {' '.join(map(repr, rows.ravel().tolist()))}\n"


def _read(file: Path, names: list[str], widths: tuple[int, ...], what: str, parse: Callable[[Any], Any]) -> list[Any]:
    """Lines are in the order of the scans, or each starts with its scan's name, with or without the suffix."""
    lines = file.read_text("utf-8-sig", "surrogateescape").splitlines()
    rows = [words for line in lines if (words := _words(line)) and not line.lstrip().startswith("#")]
    if rows and all(len(row) in widths for row in rows):
        if len(rows) != len(names):
            raise FormatError(f"{file.name} has {len(rows):,} lines, but there are {len(names):,} scans")
    else:
        named = {" ".join(row[:-width]): row[-width:] for row in rows for width in widths if len(row) > width}
        keys = ([" ".join(_words(key)) for key in (name, Path(name).stem, name.split(".")[0])] for name in names)
        rows = [next((named[key] for key in own if key in named), []) for own in keys]
    values = []
    for name, row in zip(names, rows, strict=True):
        try:
            values.append(parse(row or [""]))
        except (ValueError, ArithmeticError):
            raise FormatError(f"{file.name} has no line with {what} for {name}") from None
    return values


def _words(line: str) -> list[str]:
    return line.replace(",", " ").replace(";", " ").split()
