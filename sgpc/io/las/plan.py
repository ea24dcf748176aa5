"""A LAS form for a cloud that has none, or that has outgrown its own."""

import re
from typing import Any

import numpy as np

from sgpc.errors import FormatError
from sgpc.io import colour
from sgpc.io.export import Export, warn
from sgpc.io.las import crs, grids, meaning
from sgpc.io.las.header import ADJUSTED_TIME_BIT, BLOCK, SIZES, TIME_OFFSET_BIT, WKT_BIT, Header, Record
from sgpc.io.las.layout import EXTRA_BYTES, Field, Layout, describe_extra, standard_layout, without_ranges
from sgpc.io.las.origin import Origin
from sgpc.io.names import plain

ALIASES = {
    "returnnum": "return_number",
    "ptsrcid": "point_source_id",
    "infrared": "nir",
    "scanchannel": "scanner_channel",
}
LASPY_NAMES = (  # An extra field with one of these names stops laspy from reading the file, or hides the field.
    *("bit_fields", "raw_classification", "classification_flags", "x", "y", "z", "xyz"),
    *("header", "points", "point_format", "vlrs", "evlrs"),
    *("flag_byte", "return_num", "num_returns", "scan_dir_flag", "edge_flight_line", "pt_src_id"),
    *("wave_packet_desc_index", "byte_offset_to_waveform_data", "waveform_packet_size", "return_point_waveform_loc"),
)
SCAN_ANGLE_STEP = 0.006  # Degrees, from format 6 on.
RETURNS = ("return_number", "number_of_returns")
MAX_NAME = 32  # Bytes of an extra field's name.
MOST_EXTRA_FIELDS = 341  # Their descriptors, of 192 bytes each, must fit into one VLR.
FIRST_VERSIONS = (0, 0, 2, 2, 3, 3, 4, 4, 4, 4, 4)  # By point format: the x of the first LAS 1.x that has it.
COMMENTS = (b"LASF_Spec", 3)


def new_file(export: Export, origin: Origin | None, is_copc: bool) -> tuple[Header, Export]:
    """The header, and the columns under the names of its fields."""
    export = export.renamed(dict(zip(export.axes, "XYZ", strict=True)))
    old = Layout.of(origin.header).fields if origin else {}
    if not origin or any(
        name in export.fields and export.fields[name].dtype != "u2" for name in (*colour.RGB, "intensity")
    ):
        export = colour.as_16_bits(export)
    export = _with_standard_names(export, keeps_label_name=origin is not None and origin.label != "classification")
    if not origin and not export.fields.keys() & set(RETURNS):  # Tools that filter by return drop a return 0.
        export = export.mapped(lambda block: {**block, **dict.fromkeys(RETURNS, np.ones(len(block["X"]), np.uint8))})
    system = export.description.las.get("crs", {})
    export = _with_scan_angle(export)
    point_format = _point_format(export, origin, system, is_copc)
    if point_format < 6 and export.label == "classification":
        export = _with_older_classes(export)
    export = _in_point_format(export, point_format)
    export, extras = _with_extras(export, point_format, old)

    header = origin.header if origin else _blank_header(export)
    _set_format(header, point_format, system, is_new=origin is None)
    if is_copc:
        _fit_for_copc(header, system)
    header.block["record_size"] = standard_layout(point_format).size + sum(size for size, _ in extras)
    extents = [grids.extent(export, axis) for axis in export.axes]
    header.block["bounds"] = np.fliplr(extents)
    known = [export.notes["grid"]] if "grid" in export.notes else []
    known += [header.grid] if origin else []
    header.block["scale"], header.block["offset"] = grids.choose(export, extents, known)
    header.remove(*EXTRA_BYTES)
    if extras:
        descriptors = b"".join(descriptor for _, descriptor in extras)
        header.vlrs.append(Record.new(EXTRA_BYTES, without_ranges(descriptors)))
    meaning.write(header, export.label, export.notes)
    header.block["bounds"] = np.nan if export.count else 0  # The writer fills in those of the rounded points.
    return header, export


def _holds(export: Export, name: str, field: Field) -> bool:
    fits = export.fields[name].ndim == 1 and export.fits(name, field.dtype)
    return fits and all(map(field.holds, export.column(name) if field.mask else ()))


def _with_standard_names(export: Export, keeps_label_name: bool) -> Export:
    spellings = {plain(name): name for number in (5, 10) for name in standard_layout(number).fields} | ALIASES
    names = {name: spellings[plain(name)] for name in export.attributes if plain(name) in spellings}
    export = export.renamed({name: new for name, new in names.items() if new not in export.fields})
    if export.label and not keeps_label_name:
        is_standard = "classification" not in export.attributes and export.fits(export.label, np.uint8)
        export = export.renamed({export.label: "classification" if is_standard else "label"})
    return export


def _with_scan_angle(export: Export) -> Export:
    """Degrees that the older formats' byte cannot hold go into the newer formats' field, and stay beside it."""
    fields = standard_layout(0).fields | standard_layout(6).fields
    names = [name for name in ("scan_angle", "scan_angle_rank") if name in export.attributes]
    if len(names) != 1 or export.fields[name := names[0]].ndim != 1 or _holds(export, name, fields[name]):
        return export
    if not all((np.abs(degrees.astype(np.float64)) <= 180).all() for degrees in export.column(name)):
        return export
    return export.replaced(names, lambda b: {"scan_angle": _angle_steps(b[name]), "scan_angle_degrees": b[name]})


def _angle_steps(degrees: np.ndarray) -> np.ndarray:
    return np.rint(degrees.astype(np.float64) / SCAN_ANGLE_STEP).astype(np.int16)


def _point_format(export: Export, origin: Origin | None, system: dict[str, Any], is_copc: bool) -> int:
    """The smallest that has the cloud's standard fields. Formats 6 to 10 need the CRS as WKT."""

    def has(name: str) -> bool:
        return name in export.fields and _holds(export, name, standard_layout(10).fields[name])

    def smallest(formats: range, wanted: set[str]) -> int:
        return next(number for number in formats if wanted <= standard_layout(number).fields.keys())

    wanted = {"gps_time"} if has("gps_time") else set()
    if all(map(has, colour.RGB)):
        wanted |= set(colour.RGB)
    if has("wavepacket_index") and not is_copc:
        wanted.add("wavepacket_index")
    newer = smallest(range(6, 11), wanted | {"nir"} if has("nir") else wanted)
    if is_copc or (origin and origin.header["format"] >= 6):
        return newer
    older = smallest(range(6), wanted)
    fields = standard_layout(older).fields
    outgrown = any(
        has(name) and not (name in fields and _holds(export, name, fields[name]))
        for name in ("classification", "return_number", "number_of_returns", "nir", "scan_angle", "scanner_channel")
    )
    prefers_older = origin is not None or (system and "wkt" not in system) or "scan_angle_rank" in export.fields
    return older if prefers_older and (not outgrown or crs.needs_geotiff(system)) else newer


def _with_older_classes(export: Export) -> Export:
    """Classes past the older formats' five bits are "unclassified" there, and all go into an extra field."""
    if _holds(export, "classification", standard_layout(0).fields["classification"]):
        return export
    export = export.renamed({"classification": "label"})
    label = export.label or ""
    return export.mapped(lambda b: {**b, "classification": np.where(b[label] < 32, b[label], 1).astype(np.uint8)})


def _in_point_format(export: Export, point_format: int) -> Export:
    rank = "scan_angle_rank"
    if (
        point_format >= 6
        and rank in export.fields
        and "scan_angle" not in export.fields
        and _holds(export, rank, standard_layout(0).fields[rank])
    ):
        export = export.replaced([rank], lambda b: {"scan_angle": _angle_steps(b[rank])})
    fields = standard_layout(point_format).fields
    misfits = [name for name in export.fields if name in fields and not _holds(export, name, fields[name])]
    misfits += [name for name in LASPY_NAMES if name in export.fields]
    return export.renamed({name: f"original_{name}" for name in misfits})


def _with_extras(export: Export, point_format: int, old: dict[str, Field]) -> tuple[Export, list[tuple[int, bytes]]]:
    """Each extra field's bytes and descriptor. One from the cloud's own file keeps its scale and description."""
    standard = {*export.axes, *standard_layout(point_format).fields}
    kept = {
        name: old[name]
        for name, values in export.fields.items()
        if name in old and old[name].descriptor and old[name].dtype == (values.dtype, values.shape[1:])
    }
    export = export.flattened(kept).widened()
    # PDAL refuses a file with a name that starts with anything but a letter.
    export = export.renamed({n: f"field_{n}" for n in export.fields if n not in kept and not re.match("[A-Za-z]", n)})
    # A name that is cut short keeps room for the number that tells it from its like.
    cut = {name: name.encode(errors="replace")[: MAX_NAME - 4].decode(errors="ignore") for name in export.fields}
    odd = {name: cut[name].replace("\0", "") or "field" for name in export.fields if not _is_extra_name(name)}
    export = export.renamed({name: new for name, new in odd.items() if name not in kept})
    extras = [
        (kept[name].dtype.itemsize, kept[name].descriptor)
        if name in kept
        else (v.itemsize, describe_extra(name, v.dtype))
        for name, v in export.fields.items()
        if name not in standard
    ]
    if len(extras) > MOST_EXTRA_FIELDS:
        raise FormatError(f"LAS describes at most {MOST_EXTRA_FIELDS} extra fields, but the cloud has {len(extras)}")
    return export, extras


def _is_extra_name(name: str) -> bool:
    return name.isprintable() and 0 < len(name.encode()) <= MAX_NAME


def _fit_for_copc(header: Header, system: dict[str, Any]) -> None:
    """COPC is LAS 1.4 with no waveforms, whose first VLR is at a fixed place."""
    if header["minor"] >= 5 and header["encoding"] & TIME_OFFSET_BIT:
        raise FormatError("COPC is LAS 1.4, which has no room for the offset of these GPS times; write plain .laz")
    left = ["the waveforms"] * ("waveform_start" in header.pointers())
    left += ["the header's user data"] * any(header.user_data)
    if left:
        warn(f"COPC has no room for {' or '.join(left)}; plain .laz does")
    if crs.needs_geotiff(system):
        warn("the CRS has no EPSG code, so it stays as GeoTIFF keys, which PDAL does not read in COPC")
    header.block["minor"], header.block["size"], header.user_data = 4, SIZES[4], b""


def _blank_header(export: Export) -> Header:
    header = Header(np.zeros(1, BLOCK)[0])
    for name, value in {"signature": b"LASF", "major": 1, "minor": 2, "size": SIZES[2], "software": b"sgpc"}.items():
        header.block[name] = value
    header.block["system"] = b"OTHER"
    header.block["encoding"] = ADJUSTED_TIME_BIT * (export.description.las.get("gps_time") == "adjusted")
    if "time_offset" in export.description.las:
        header.block["minor"], header.block["size"] = 5, SIZES[5]
        header.block["encoding"] |= TIME_OFFSET_BIT
        header.block["time_offset"] = export.description.las["time_offset"]
    if comments := "\n".join(export.description.comments).encode(errors="replace"):
        header.vlrs.append(Record.new(COMMENTS, comments + b"\0"))
    return header


def _set_format(header: Header, point_format: int, system: dict[str, Any], is_new: bool) -> None:
    system = crs.with_wkt(system) if point_format >= 6 and system else system
    as_wkt = "wkt" in system and (point_format >= 6 or "keys" not in system)
    if is_new or (point_format >= 6 and as_wkt and not (header["encoding"] & WKT_BIT and "keys" not in system)):
        header.remove(crs.USER)
        header.vlrs += crs.records(system, as_wkt)
        header.block["encoding"] |= WKT_BIT * as_wkt
    if point_format >= 6 and not system:
        header.block["encoding"] |= WKT_BIT
    needed = 4 if is_new and as_wkt else FIRST_VERSIONS[point_format]
    if needed > header["minor"]:
        header.block["minor"], header.block["size"] = needed, SIZES[needed] + len(header.user_data)
    header.block["format"], header.block["legacy_count"] = point_format, 0
