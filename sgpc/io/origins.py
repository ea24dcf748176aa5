"""What a cloud's `source` says, whichever format it came from."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sgpc.cloud import Source
from sgpc.io import notes
from sgpc.io.attachment import Attachment, Fingerprint
from sgpc.io.description import STYLE_FORMS, Description
from sgpc.io.las import crs


def describe_with_meaning(source: Source | None) -> tuple[Description, Callable[[Any], Any]]:
    """Also a function from a block of stored numbers to those that they stand for."""
    if source and source.format == "las":
        from sgpc.io.las.origin import Origin  # Here, since it would slow `import sgpc`.

        return Origin.of(source).describe()
    return Description.of(source), lambda block: block


def describe(source: Source | None) -> Description:
    return describe_with_meaning(source)[0]


def crs_of(source: Source | None) -> str | None:
    """As WKT, or as "EPSG:n" if the file has only GeoTIFF keys."""
    system = describe(source).las.get("crs")
    return crs.to_text(system) if system else None


def crs_name(source: Source | None) -> str | None:
    """For people, such as "WGS 84 / UTM zone 32N (EPSG:32632)"."""
    system = describe(source).las.get("crs")
    return crs.name(system) if system else None


def same_crs(first: Source | None, second: Source | None) -> bool:
    """Whether both have none, or the same one however it is spelled."""
    return crs.are_same(*(describe(source).las.get("crs", {}) for source in (first, second)))


def essentials(source: Source | None) -> Source | None:
    """The smallest source with the CRS or the ROS frame id. It suits a cloud of any fields, count and grid."""
    if source and source.format == "ros":
        return Source("ros", notes.to_json(notes.from_json(source.header, list)[:1]).encode())
    kept = {name: value for name, value in describe(source).las.items() if name != "colour_factor"}
    return Description(las=kept).to_source("crs") if kept else None


def attachment_of(source: Source | None) -> Attachment | None:
    has_one = source is not None and source.format in STYLE_FORMS and b"\0" in source.header
    return Description.of(source).attachment if has_one else None


def with_fingerprint(source: Source | None, fingerprint: Fingerprint) -> Source | None:
    """With its attachment, if it has one, valid for the rows that have this fingerprint."""
    if source is None or (attachment := attachment_of(source)) is None:
        return source
    text = source.header.partition(b"\0")[0]
    return Source(source.format, text + b"\0" + replace(attachment, fingerprint=fingerprint).to_bytes())


def same_source(first: Source | None, second: Source | None) -> bool:
    """But for an attachment's fingerprint, which lossy coding renews."""
    return first == second or with_fingerprint(first, Fingerprint()) == with_fingerprint(second, Fingerprint())


def without_attachment(source: Source | None) -> Source | None:
    """Less a mesh's faces or an archive's other arrays, for a method that does not keep the rows."""
    if source is None or source.format not in STYLE_FORMS:
        return source
    return Source(source.format, source.header.partition(b"\0")[0])
