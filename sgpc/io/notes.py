"""What a cloud knows that a format has no field for, as JSON in its comments or in a record of its own."""

import json
from typing import Any

import numpy as np

from sgpc.cloud import Grid, PointCloud
from sgpc.schema import Schema

PREFIX = "sgpc "
LINE = 200  # Characters. Common PLY readers fail on a comment of 1,024.


def of(cloud: PointCloud) -> dict[str, Any]:
    notes = {
        "schema": cloud.schema.classes if isinstance(cloud.schema, Schema) else cloud.schema,
        "unit": cloud.unit,
        "grid": cloud.grid and [list(map(float, part)) for part in cloud.grid],
        "stamp": None if cloud.stamp is None else int(cloud.stamp),
        "pose": None if cloud.pose is None else cloud.pose[:3].tolist(),
    }
    return {name: value for name, value in notes.items() if value is not None}


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def from_json(text: str | bytes) -> dict[str, Any]:
    """Empty if another tool has mangled the text."""
    try:
        notes = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return notes if isinstance(notes, dict) else {}


def to_comments(notes: dict[str, Any]) -> list[str]:
    text = to_json(notes).replace(" ", "\\u0020") if notes else ""  # Readers strip and split at spaces.
    return [PREFIX + text[start : start + LINE] for start in range(0, len(text), LINE)]


def from_comments(comments: list[str]) -> tuple[dict[str, Any], list[str]]:
    """The notes, and the other comments."""
    ours = [line for line in comments if line.startswith(PREFIX) and len(line.split()) == 2]
    notes = from_json("".join(line.split()[1] for line in ours))
    return notes, [line for line in comments if not notes or line not in ours]


def cloud_fields(notes: dict[str, Any], count: int) -> dict[str, Any]:
    """The notes that are valid for a cloud of `count` points, as arguments of PointCloud."""
    converters: dict[str, Any] = {"schema": None, "unit": None, "pose": None, "stamp": int, "grid": _grid}
    fields = {}
    for name in converters.keys() & notes.keys():
        try:
            value = converters[name](notes[name]) if converters[name] else notes[name]
            fields[name] = getattr(PointCloud(np.empty((0, 3)), **{name: value}), name)
        except (ValueError, TypeError, KeyError, OverflowError):
            continue
    match notes.get("shape"):
        case [int(rows), int(columns)] if rows > 0 and rows * columns == count:
            fields["shape"] = (rows, columns)
    return fields


def _grid(value: Any) -> Grid:
    rows: Any = np.array(value, np.float64).reshape(2, 3).tolist()
    return Grid(tuple(rows[0]), tuple(rows[1]))
