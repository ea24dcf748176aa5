"""PointCloud to PLY."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import colour, notes, printing
from sgpc.io.export import Export
from sgpc.io.outgoing import exporting
from sgpc.io.ply.header import NAMES, ORDERS
from sgpc.io.ply.lists import LENGTH
from sgpc.io.table import Columns, to_records

USUAL_NAMES = {"normalx": "nx", "normaly": "ny", "normalz": "nz"}


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    with exporting(batches, path) as export, path.open("wb") as file:
        export = export.in_own_types() if export.origin == "ply" else colour.as_8_bits(export.respelled(USUAL_NAMES))
        is_whole = export.origin != "ply" and export.fields[export.axes[0]].dtype.kind != "f"
        if is_whole and all(export.fits(axis, "f4") for axis in export.axes):  # PCL reads any other type as zeros.
            export = export.cast(dict.fromkeys(export.axes, "f4"))
        export = export.with_header_names("ply").without_64_bit_integers("PLY")
        style = export.style("ply")
        encoding = style.get("encoding", "binary_little_endian")
        arrays = {name: values.shape[1] for name, values in export.fields.items() if values.ndim == 2}
        lists = {name: arrays.pop(name) for name in list(arrays) if name in style.get("lists", ())}
        export = export.flattened(lists)
        ragged = [name for name in lists if _has_lengths(export, name)]
        remainders = export.remainders() if encoding == "ascii" else []
        kinds = {name: NAMES[values.dtype.str[1:]] for name, values in export.fields.items()}
        kinds |= {name: "float" for name in style.get("widened", ()) if name in kinds and encoding == "ascii"}
        for name, length in lists.items():
            kinds[name] = f"list {NAMES[np.min_scalar_type(length).str[1:]]} {kinds[name]}"
        implicit = [*remainders, *(name + LENGTH for name in ragged)]
        parts = export.description.attachment.parts if export.description.attachment else [b""] * 4
        if len(parts) != 4:
            raise FormatError("the cloud's ply source is damaged")
        declared_before, declared_after, before, after = parts
        noted = export.all_notes() | ({"arrays": arrays} if arrays else {})
        top = [
            *("ply", f"format {encoding} 1.0"),
            *(f"comment {text}" for text in export.description.comments + notes.to_comments(noted)),
            *(f"obj_info {text}" for text in style.get("obj_info", ())),
        ]
        vertex = [f"element vertex {export.count}"]
        vertex += [f"property {kind} {name}" for name, kind in kinds.items() if name not in implicit]
        file.writelines([_lines(top), declared_before, _lines(vertex), declared_after, b"end_header\n", before])
        for block in export.blocks():
            block = _with_lengths(block, ragged)
            file.write(_text(block, ragged, remainders) if encoding == "ascii" else _binary(block, ragged, encoding))
        file.write(after)


def _lines(lines: list[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def _has_lengths(export: Export, name: str) -> bool:
    """Whether an array stands for lists of different lengths, and has only zeros past each."""
    if name + LENGTH not in export.attributes or export.fields[name + LENGTH].dtype.kind != "u":
        return False
    return export.fields[name + LENGTH].ndim == 1 and not any(
        (b[name + LENGTH] > b[name].shape[1]).any() or b[name][~_used(b[name], b[name + LENGTH])].any()
        for b in export.blocks()
    )


def _used(items: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.arange(items.shape[1]) < lengths[:, None]


def _with_lengths(block: Columns, ragged: list[str]) -> Columns:
    """A list starts with its length. No property's name has a space."""
    columns = {}
    for name, values in block.items():
        if values.ndim == 2:
            lengths = block[name + LENGTH] if name in ragged else np.full(len(values), values.shape[1])
            columns[f"length of {name}"] = lengths.astype(np.min_scalar_type(values.shape[1]))
        if not (name.endswith(LENGTH) and name.removesuffix(LENGTH) in ragged):
            columns[name] = values
    return columns


def _text(block: Columns, ragged: list[str], remainders: list[str]) -> bytes:
    columns = printing.printable(block, remainders)
    for name in ragged:
        lists = zip(columns.pop(f"length of {name}").tolist(), printing.cells(block[name]), strict=True)
        columns[name] = [b" ".join([b"%d" % length, *items.split()[:length]]) for length, items in lists]
    return printing.format_rows(columns.values())


def _binary(block: Columns, ragged: list[str], encoding: str) -> Any:
    order: Any = ORDERS[encoding]
    record = np.dtype([(name, values.dtype.newbyteorder(order), values.shape[1:]) for name, values in block.items()])
    data = to_records(block, record).view(np.uint8).reshape(-1, record.itemsize)
    if not ragged:
        return data.reshape(-1).data
    is_kept = np.ones(data.shape, bool)
    for name in ragged:
        start = sum(record[other].itemsize for other in list(block)[: list(block).index(name)])
        used = _used(block[name], block[f"length of {name}"]).repeat(block[name].itemsize, axis=1)
        is_kept[:, start : start + used.shape[1]] = used
    return data[is_kept].data
