"""Draco's `.drc`, through DracoPy. It is read as the PLY that Draco's own decoder would write, so faces are kept."""

from typing import Any

import numpy as np

from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.io.attachment import Attachment
from sgpc.io.description import Description
from sgpc.io.names import unique
from sgpc.io.places import Place
from sgpc.io.table import Table, in_memory

POSITION, NORMAL, COLOUR, TEXTURE = range(4)  # Draco's types of attribute. Any other is generic.
COMPONENTS = {POSITION: "x y z", NORMAL: "nx ny nz", COLOUR: "red green blue alpha", TEXTURE: "s t"}
DATA_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8", "u1"), 1))
FACES = "element face {}\nproperty list uchar int vertex_indices\n"


def open_file(place: Place, layout: None) -> Table:
    library = require("DracoPy", "draco")
    data = place.read_bytes()
    try:
        decoded = library.decode(data)
    except (library.FileTypeException, ValueError, TypeError, RuntimeError) as error:
        raise FormatError(f"it is cut off or damaged, or is not Draco: {error}") from None
    attributes = sorted(decoded.attributes, key=lambda attribute: attribute["attribute_type"])
    named = [column for attribute in attributes for column in _columns(attribute)]
    columns = dict(zip(unique(name for name, _ in named), (values for _, values in named), strict=True))
    count = len(columns.get("x", ()))
    table = Table("ply", count, in_memory(columns), Description(style={"encoding": "binary_little_endian"}))
    if len(faces := getattr(decoded, "faces", ())):
        records = np.empty(len(faces), [("length", "u1"), ("vertices", "<i4", 3)])
        records["length"], records["vertices"] = 3, faces
        parts = [b"", FACES.format(len(faces)).encode(), b"", records.tobytes()]
        table.attachment = Attachment([f"{len(faces):,} face elements"], parts)
    return table


def count_points(place: Place, layout: None) -> None:
    return None


def _columns(attribute: dict[str, Any]) -> list[tuple[str, np.ndarray]]:
    width = attribute["num_components"]
    values = np.empty((0, width)) if attribute["data"] is None else attribute["data"]
    values = values.astype(DATA_TYPES.get(attribute["data_type"], values.dtype), copy=False)
    names = COMPONENTS.get(attribute["attribute_type"], "").split()
    if 1 < width <= len(names):
        return list(zip(names, values.T, strict=False))
    name = attribute["name"] or f"attribute_{attribute['unique_id']}"
    return [(name, values[:, 0] if width == 1 else values)]
