"""PointCloud to XYZ, CSV and PTS."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io import colour, digits, printing
from sgpc.io.export import Export
from sgpc.io.outgoing import exporting
from sgpc.io.table import Columns
from sgpc.io.text.dialect import Dialect, as_text


def write_file(path: Path, batches: Iterator[PointCloud]) -> None:
    suffix = path.suffix.lower()
    with exporting(batches, path) as export, path.open("wb") as file:
        own = Dialect(**{key: value for key, value in export.style("text").items() if key != "suffix"})
        words = {name: table for name, table in own.words.items() if name in export.fields}
        # Columns with no names keep their meaning only while they all keep their places.
        is_same = own.header is not None or (export.count and list(export.fields) == list(export.description.fields))
        if export.style("text").get("suffix") == suffix and is_same:
            dialect, comments, left = own, export.description.comments, list[str]()
            export = replace(export.in_own_types(), description=replace(export.description, comments=[]))
        else:
            (dialect, export, left), comments = _usual_form(export, suffix), []
        dialect.widths = own.widths
        export = export.flattened()
        # The shortest digits of a float32 are another number to a reader that does not know the type.
        export = export.cast({name: np.float64 for name, values in export.fields.items() if values.dtype.kind == "f"})
        remainders = export.remainders()
        names = [name for name in export.fields if name not in remainders]
        top = [as_text(line) if dialect.separator != " " else line for line in comments]
        if dialect.header is not None:
            top.append(dialect.header + dialect.separator.join(map(dialect.quoted, names)))
        if dialect.has_count:
            top.append(str(export.count))
        file.write("".join(line + dialect.newline for line in top).encode(errors="surrogateescape"))
        cells = {
            name: [dialect.quoted(w).encode(errors="surrogateescape") for w in table] for name, table in words.items()
        }
        for block in export.blocks():
            text = _rows(block, dialect, cells, remainders)
            file.write(text if dialect.newline == "\n" else text.replace(b"\n", b"\r\n"))
        export.name_what_is_left(path, left)


def _usual_form(export: Export, suffix: str) -> tuple[Dialect, Export, list[str]]:
    """Also the fields that the form has no place for."""
    export = export.respelled({})
    export = colour.as_8_bits(export) if suffix in (".pts", ".xyzrgb") else colour.as_channels(export)
    rgb = [name for name in colour.RGB if name in export.attributes]
    if suffix == ".pts":
        intensity = export.find(*colour.INTENSITY)
        if len(rgb) == 3 and not intensity:  # PDAL takes no colour without it.
            export = export.mapped(lambda block: {**block, "intensity": np.zeros(len(block["x"]), np.uint8)})
            intensity = "intensity"
        wanted = ([intensity] if intensity else []) + (rgb if len(rgb) == 3 else [])
    elif suffix in (".xyzrgb", ".xyzn"):
        normals = [export.find(f"n{axis}", f"normal{axis}") for axis in "xyz"]
        wanted = rgb if suffix == ".xyzrgb" else list(filter(None, normals))
        if len(wanted) < 3:
            raise FormatError(f"a {suffix} file needs {'colour' if suffix == '.xyzrgb' else 'normals'}; write .xyz")
    else:
        order = [*export.axes, *(name for name in export.fields if name not in export.axes)]
        export = export.mapped(lambda block: {name: block[name] for name in order})
        if suffix in (".csv", ".tsv"):
            return Dialect("," if suffix == ".csv" else "\t", header=""), export, []
        return Dialect(header="# " if export.attributes or export.label or not export.count else None), export, []
    order = [*export.axes, *(name for name in wanted if export.fields[name].ndim == 1)]
    order += [name for name in export.remainders() if name.removesuffix(digits.REMAINDER) in order]
    left = [name for name in export.fields if name not in order]
    as_fraction = rgb if suffix == ".xyzrgb" else []  # As Open3D, whose format this is, has it.
    export = export.mapped(lambda b: {name: b[name] / 255 if name in as_fraction else b[name] for name in order})
    return Dialect(has_count=suffix == ".pts" or not export.count), export, left


def _rows(block: Columns, dialect: Dialect, words: dict[str, list[bytes]], remainders: list[str]) -> bytes:
    mark, needs_quotes = dialect.decimal_mark, dialect.separator == dialect.decimal_mark
    columns = []
    for name, values in printing.printable(block, remainders).items():
        is_whole = not isinstance(values, list) and values.dtype.kind in "iu" and (values >= 0).all()
        if is_whole and name in words and (values < len(words[name])).all():
            columns.append([words[name][code] for code in values.tolist()])
            continue
        if isinstance(values, list):
            values = [cell.replace(b".", mark.encode()) for cell in values]
        elif is_whole and name in dialect.widths:
            values = [cell.zfill(dialect.widths[name]) for cell in printing.cells(values)]
        elif needs_quotes:
            values = printing.cells(values, " ", mark)
        columns.append([b'"%b"' % cell for cell in values] if needs_quotes else values)
    return printing.format_rows(columns, dialect.separator, mark)
