"""What a cloud's `source` says, whichever format it came from."""

from typing import Any

from sgpc.cloud import Source
from sgpc.io import notes
from sgpc.io.description import Description


def describe(source: Source | None) -> Description:
    if source and source.format == "las":
        from sgpc.io.las.origin import Origin  # Here, since laspy would slow `import sgpc`.

        return Origin.of(source).describe()[0]
    return Description.of(source)


def crs_of(source: Source | None) -> str | None:
    """As WKT, or as "EPSG:n" if the file has only GeoTIFF keys."""
    system = describe(source).las.get("crs")
    if not system:
        return None
    from sgpc.io.las import crs

    return crs.to_text(system)


def essentials(source: Source | None) -> Source | None:
    """The smallest source with the CRS or the ROS frame id. It suits a cloud of any fields, count and grid."""
    if source and source.format == "ros":
        return Source("ros", notes.to_json(notes.from_json(source.header, list)[:1]).encode())
    kept: dict[str, Any] = {name: value for name, value in describe(source).las.items() if name != "colour_factor"}
    return Description(las=kept).to_source("crs") if kept else None
