"""PointCloud to PLY."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.io import colour, notes, rows
from sgpc.io.export import exporting
from sgpc.io.ply.header import NAMES, ORDERS
from sgpc.io.table import Columns, to_records

USUAL_NAMES = {"normalx": "nx", "normaly": "ny", "normalz": "nz"}


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    with exporting(batches, path) as export, path.open("wb") as file:
        export = export.in_own_types() if export.origin == "ply" else colour.as_8_bits(export.respelled(USUAL_NAMES))
        export = export.without_spaces().without_64_bit_integers("PLY")
        style = export.style("ply")
        arrays = {name: values.shape[1] for name, values in export.fields.items() if values.ndim == 2}
        lists = {name: arrays.pop(name) for name in list(arrays) if name in style.get("lists", ())}
        export = export.flattened(lists)
        kinds = {name: NAMES[values.dtype.str[1:]] for name, values in export.fields.items()}
        for name, length in lists.items():
            kinds[name] = f"list {NAMES[np.min_scalar_type(length).str[1:]]} {kinds[name]}"
        export = export.mapped(_with_lengths)
        encoding = style.get("encoding", "binary_little_endian")
        noted = export.all_notes() | ({"arrays": arrays} if arrays else {})
        lines = [
            *("ply", f"format {encoding} 1.0"),
            *(f"comment {text}" for text in export.description.comments + notes.to_comments(noted)),
            *(f"obj_info {text}" for text in style.get("obj_info", ())),
            f"element vertex {export.count}",
            *(f"property {kind} {name}" for name, kind in kinds.items()),
            "end_header\n",
        ]
        file.write("\n".join(lines).encode(errors="surrogateescape"))
        order: Any = ORDERS[encoding]
        record = np.dtype([(name, v.dtype.newbyteorder(order), v.shape[1:]) for name, v in export.fields.items()])
        for block in export.blocks():
            file.write(
                rows.format_block(block) if encoding == "ascii" else to_records(block, record).view(np.uint8).data
            )


def _with_lengths(block: Columns) -> Columns:
    """A list starts with its length. No property's name has a space."""
    columns = {}
    for name, values in block.items():
        if values.ndim == 2:
            columns[f"length of {name}"] = np.full(len(values), values.shape[1], np.min_scalar_type(values.shape[1]))
        columns[name] = values
    return columns
