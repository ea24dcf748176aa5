"""Which field holds a LAS file's labels and what they mean, with whatever else LAS has no field for."""

from typing import Any

from sgpc.errors import FormatError
from sgpc.io import notes
from sgpc.io.las import crs
from sgpc.io.las.header import Header, Record
from sgpc.io.las.layout import Layout
from sgpc.io.names import find_field

NOTES = (b"sgpc", 1)  # The VLR that holds them, as JSON.


def read(header: Header, wanted_label: str | None = None) -> tuple[str, dict[str, Any]]:
    """The field of labels, and arguments of PointCloud."""
    fields = Layout.of(header).fields
    whole = [name for name, field in fields.items() if field.dtype.kind in "iu"]
    noted = notes.from_json(b"".join(header.find(NOTES)))
    label, schema = "classification", "asprs"
    if noted.get("label") in whole:
        label = noted["label"]
    elif "label" in whole and not crs.read(header):  # A labelled scan, not a survey.
        label, schema = "label", "semantickitti" if "instance" in whole else ""
    known = {"unit": crs.unit(header)} | notes.cloud_fields({"schema": schema} | noted, header.count)
    if wanted_label is not None and label != (label := find_field(wanted_label, fields)):
        if label not in whole:
            raise FormatError(f"field {label!r} is not one integer a point, so it cannot be the labels")
        known["schema"] = "asprs" if label == "classification" else None
    return label, known


def write(header: Header, label: str | None, cloud_notes: dict[str, Any]) -> None:
    """Note only what `read` would not work out by itself."""
    header.remove(*NOTES)
    usual_label, usual = read(header)
    noted = {name: value for name, value in cloud_notes.items() if name in ("shape", "stamp", "pose")}
    unit = cloud_notes.get("unit")
    if unit != usual["unit"] and (unit or not crs.read(header)):
        noted["unit"] = unit
    if (label, cloud_notes.get("schema")) != (usual_label, usual.get("schema")) and (label or usual_label == "label"):
        noted |= {"label": label or "classification", "schema": cloud_notes.get("schema")}
    if noted:
        header.vlrs.append(Record.new(NOTES, notes.to_json(noted).encode()))
