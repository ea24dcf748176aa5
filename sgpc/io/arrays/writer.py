"""PointCloud to `.npy` and `.npz`."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.io import notes
from sgpc.io.arrays.reader import NOTES, POINT_NAMES, member_name
from sgpc.io.export import Export
from sgpc.io.names import plain, unique
from sgpc.io.outgoing import exporting
from sgpc.io.table import to_records

LONGEST_VERSION_1_HEADER = 65_000  # Bytes before padding. That version has two bytes for the length.
ALIGNMENT = 64  # Bytes, of the start of an array's data.


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    with exporting(batches, path) as export:
        if path.suffix.lower() == ".npz":
            _write_archive(path, export)
        else:
            _write_single(path, export)


def _write_single(path: Path, export: Export) -> None:
    """A matrix for bare points or if it came as one, and else an array with named fields."""
    shape = tuple(export.notes.pop("shape", [export.count]))
    dtype = export.fields[export.axes[0]].dtype
    was_matrix = export.style("numpy").get("is_matrix") and list(export.fields) == list(export.description.fields)
    if len(export.fields) == 3 or (was_matrix and all(export.fits(name, dtype) for name in export.fields)):
        order = list(export.fields) if was_matrix else export.axes
        shape = (*shape, len(order))
        blocks = (np.column_stack([block[name] for name in order]) for block in export.blocks())
    else:
        export = export.in_own_types() if export.origin == "numpy" else export.respelled({})
        dtype = np.dtype([(name or "field", own.dtype, own.shape[1:]) for name, own in export.fields.items()])
        blocks = (to_records(dict(zip(dtype.names or (), b.values(), strict=True)), dtype) for b in export.blocks())
    with path.open("wb") as file:
        _write_array(file, shape, dtype, blocks)
    export.name_what_is_left(path)


def _write_archive(path: Path, export: Export) -> None:
    key = member_name(export.style("numpy").get("key", ""))
    key = key if plain(key) in POINT_NAMES else "points"
    export = export.renamed({name: member_name(name) for name in export.fields})
    export = export.renamed({name: f"{name}_2" for name in (key, NOTES) if name in export.fields})
    if export.label and export.origin != "numpy" and "labels" not in export.fields:
        export = export.renamed({export.label: "labels"})
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open(f"{key}.npy", "w", force_zip64=True) as file:
            blocks = (np.column_stack([block[axis] for axis in export.axes]) for block in export.blocks())
            _write_array(file, (export.count, 3), export.fields[export.axes[0]].dtype, blocks)
        for name in (name for name in export.fields if name not in export.axes):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                empty = export.fields[name]
                _write_array(file, (export.count, *empty.shape[1:]), empty.dtype, export.column(name))
        if attachment := export.description.attachment:
            for name, data in zip(attachment.names, attachment.parts, strict=False):
                archive.writestr(unique([*archive.namelist(), member_name(name)])[-1], data)
        if noted := export.all_notes():
            with archive.open(f"{NOTES}.npy", "w") as file:
                np.save(file, notes.to_json(noted))


def _write_array(file: Any, shape: tuple[int, ...], dtype: np.dtype, blocks: Iterator[np.ndarray]) -> None:
    """NumPy's own header writers take Latin-1 names only."""
    header = ascii({"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": False, "shape": shape})
    version = 1 if len(header) < LONGEST_VERSION_1_HEADER else 2
    magic, length_size = np.lib.format.magic(version, 0), 2 * version
    header += " " * (-(len(magic) + length_size + len(header) + 1) % ALIGNMENT) + "\n"
    file.write(magic + len(header).to_bytes(length_size, "little") + header.encode())
    for block in blocks:
        file.write(block.astype(dtype, copy=False).tobytes())
