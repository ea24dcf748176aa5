"""What a cloud knows that a format has no field for, as JSON in its comments or in a record of its own."""

import json
from contextlib import suppress
from typing import Any

import numpy as np

from sgpc.cloud import Grid, PointCloud
from sgpc.io.forms import UTF8, has_form
from sgpc.schema import Schema

PREFIX = "sgpc "
LINE = 200  # Characters. Common PLY readers fail on a comment of 1,024.
INT64, XYZ, POSE_ROW = range(-(2**63), 2**63), (float,) * 3, (float,) * 4
FORMS: dict[str, list[Any]] = {  # The alternatives for each argument of PointCloud.
    "schema": [type(None), str, [(INT64, UTF8, int)]],
    "unit": [type(None), str],
    "stamp": [INT64],
    "pose": [(POSE_ROW,) * 3],
}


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


def from_json(text: str | bytes, kind: type = dict) -> Any:
    """Empty if another tool has mangled the text."""
    try:
        notes = json.loads(text)
    except (ValueError, RecursionError):
        return kind()
    return notes if isinstance(notes, kind) else kind()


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
    fields: dict[str, Any] = {}
    for name, forms in FORMS.items():
        if name in notes and any(has_form(notes[name], form) for form in forms):
            with suppress(ValueError):
                fields[name] = getattr(PointCloud(np.empty((0, 3)), **{name: notes[name]}), name)
    if has_form(notes.get("grid"), (XYZ, XYZ)) and np.isfinite(notes["grid"]).all() and all(notes["grid"][0]):
        fields["grid"] = Grid(*map(tuple, notes["grid"]))
    match notes.get("shape"):
        case [int(rows), int(columns)] if min(rows, columns) > 0 and rows * columns == count:
            fields["shape"] = (rows, columns)
    return fields
