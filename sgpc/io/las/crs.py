"""A LAS file's coordinate reference system, as a dict with "wkt", or with the three GeoTIFF records."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from sgpc.cloud import METRES_PER_UNIT
from sgpc.io.las.header import WKT_BIT, Header, Record

USER = b"LASF_Projection"
WKT, KEYS, DOUBLES, TEXT = 2112, 34735, 34736, 34737  # Record ids.
MODEL_TYPE, GEOGRAPHIC_TYPE, PROJECTED_TYPE, LINEAR_UNITS = 1024, 2048, 3072, 3076  # GeoTIFF keys.
VERTICAL_TYPE, VERTICAL_UNITS = 4096, 4099
EPSG_CODES = range(1024, 32767)  # 32767 means that other keys spell the system out.
UNIT_NAMES = {"m": "metre", "ft": "foot", "us-ft": "US survey foot"}
EPSG_UNITS = {9001: "m", 9002: "ft", 9003: "us-ft", 9102: "deg"}


def read(header: Header) -> dict[str, Any]:
    def first(number: int, user: bytes = USER) -> bytes:
        return next(iter(header.find((user, number))), b"")

    def numbers(data: bytes, dtype: str) -> list[Any]:
        return np.frombuffer(data, dtype, len(data) // np.dtype(dtype).itemsize).tolist()

    keys = numbers(first(KEYS), "<u2")
    wkt = (first(WKT) or first(WKT, b"liblas")).split(b"\0")[0].decode(errors="replace")
    crs: dict[str, Any] = {"wkt": wkt if "[" in wkt else ""}
    if any(keys[4:]) and not (crs["wkt"] and header["encoding"] & WKT_BIT):
        crs |= {"keys": keys, "doubles": numbers(first(DOUBLES), "<f8"), "text": first(TEXT).decode("latin-1")}
    return {name: value for name, value in crs.items() if value}


def records(crs: dict[str, Any], as_wkt: bool) -> list[Record]:
    if as_wkt:
        return [Record.new((USER, WKT), crs["wkt"].encode() + b"\0")]
    parts = {
        KEYS: np.array(crs.get("keys", []), "<u2").tobytes(),
        DOUBLES: np.array(crs.get("doubles", []), "<f8").tobytes(),
        TEXT: crs.get("text", "").encode("latin-1"),
    }
    return [Record.new((USER, number), data) for number, data in parts.items() if data]


def to_text(crs: dict[str, Any]) -> str:
    if "wkt" in crs:
        return crs["wkt"]
    return _epsg_codes(crs) or f"user-defined GeoTIFF keys {crs.get('keys', [])[4:]} {crs.get('doubles', [])}"


def from_text(text: str) -> dict[str, Any]:
    """From WKT or a code such as EPSG:25832. Empty for any other text."""
    if code := re.fullmatch(r"\s*EPSG:([0-9]{4,5})\s*", text, re.IGNORECASE):
        import pyproj

        with suppress(pyproj.exceptions.CRSError):
            return {"wkt": _to_wkt(pyproj.CRS.from_epsg(code[1]))}
    return {"wkt": text} if "[" in text else {}


def _to_wkt(system: Any) -> str:
    """LAS 1.4 asks for the first version."""
    return system.to_wkt("WKT1_GDAL") or system.to_wkt()


def with_wkt(crs: dict[str, Any]) -> dict[str, Any]:
    """With WKT made from the GeoTIFF keys, where they name the system by its code."""
    system = None if "wkt" in crs else _parsed(crs)
    return crs if system is None else crs | {"wkt": _to_wkt(system)}


def needs_geotiff(crs: dict[str, Any]) -> bool:
    """Whether only point formats below 6 can state the system: its keys spell it out, and have no WKT."""
    keys = _short_keys(crs.get("keys", []))
    return bool(keys.keys() & {PROJECTED_TYPE, GEOGRAPHIC_TYPE}) and "wkt" not in with_wkt(crs)


def name(crs: dict[str, Any]) -> str:
    system = _parsed(crs)
    if system is None:
        return next(iter(re.findall(r'"([^"]+)"', crs.get("wkt", ""))), crs.get("text", "").split("|")[0]) or "unnamed"
    code = system.to_json_dict().get("id")
    return f"{system.name} ({code['authority']}:{code['code']})" if code else system.name


def are_same(first: dict[str, Any], second: dict[str, Any]) -> bool:
    if first == second or not (first and second):
        return first == second
    one, other = _parsed(first), _parsed(second)
    if one is None or other is None:
        return to_text(first) == to_text(second)
    return one.equals(other, ignore_axis_order=True) or one.to_epsg() == other.to_epsg() is not None


def _parsed(crs: dict[str, Any]) -> Any:
    """As a CRS of pyproj's, or None."""
    import pyproj

    keys = _short_keys(crs.get("keys", []))
    try:
        if "wkt" in crs:
            return pyproj.CRS.from_wkt(crs["wkt"])
        if not (codes := _epsg_codes(crs)):
            return None
        units = (keys.get(LINEAR_UNITS), keys.get(VERTICAL_UNITS))
        parts = [_in_unit(pyproj.CRS.from_epsg(c), u) for c, u in zip(codes[5:].split("+"), units, strict=False)]
        if len(parts) == 1 or not parts[1].is_vertical:
            return parts[0]
        return pyproj.crs.CompoundCRS(" + ".join(part.name for part in parts), parts)
    except pyproj.exceptions.CRSError:
        return None


def _in_unit(system: Any, code: int | None) -> Any:
    """A key for the unit overrides that of the system's code, as with a system in metres and points in feet."""
    unit = EPSG_UNITS.get(code or 0, "deg")
    if unit == "deg" or system.is_geographic or not system.axis_info:
        return system
    if abs(system.axis_info[0].unit_conversion_factor - METRES_PER_UNIT[unit]) < 1e-9:
        return system
    described = {key: value for key, value in system.to_json_dict().items() if key != "id"}
    for axis in described.get("coordinate_system", {}).get("axis", ()):
        axis["unit"] = {"type": "LinearUnit", "name": UNIT_NAMES[unit], "conversion_factor": METRES_PER_UNIT[unit]}
    return system.from_json_dict(described)


def _epsg_codes(crs: dict[str, Any]) -> str | None:
    keys = _short_keys(crs.get("keys", []))
    is_projected = PROJECTED_TYPE in keys or keys.get(MODEL_TYPE) == 1
    horizontal, vertical = keys.get(PROJECTED_TYPE if is_projected else GEOGRAPHIC_TYPE), keys.get(VERTICAL_TYPE)
    if horizontal not in EPSG_CODES:
        return None
    return f"EPSG:{horizontal}+{vertical}" if vertical in EPSG_CODES else f"EPSG:{horizontal}"


def _short_keys(directory: list[int]) -> dict[int, int]:
    """The GeoTIFF keys whose value is one integer."""
    entries = zip(*(directory[start::4] for start in (4, 5, 7)), strict=False)
    return {key: value for key, location, value in entries if location == 0}


def unit(header: Header) -> str | None:
    """Of x and y."""
    crs = read(header)
    found = _geotiff_unit(crs.get("keys", [])) or _wkt_unit(crs.get("wkt", ""))
    bounds, scale = np.array(header["bounds"])[:2], np.abs(header["scale"])
    could_be_degrees = (np.abs(bounds) <= [[360], [90]]).all()
    if found:  # Projected points under the keys of their datum are common.
        return found if found != "deg" or could_be_degrees else None
    # With no CRS, degrees show in a small area away from the origin, with a step far finer than the vertical one.
    is_small = could_be_degrees and np.ptp(bounds, axis=1).max() < min(np.abs(bounds).min(axis=1).max(), 5)
    return "deg" if is_small and scale[:2].max() <= min(1e-5, scale[2] / 999) else None


def _geotiff_unit(directory: list[int]) -> str | None:
    keys = _short_keys(directory)
    if keys.get(MODEL_TYPE) == 2 or (GEOGRAPHIC_TYPE in keys and not keys.keys() & {MODEL_TYPE, PROJECTED_TYPE}):
        return "deg"
    code = keys.get(PROJECTED_TYPE, 0)
    is_utm = 32601 <= code <= 32760 or 26901 <= code <= 26923 or 25828 <= code <= 25838
    return EPSG_UNITS.get(keys.get(LINEAR_UNITS, 9001 if is_utm else 0))


def _wkt_unit(wkt: str) -> str | None:
    """The first horizontal system decides. A projected one names its own unit last."""
    text = re.sub(r'"[^"]*"', "", wkt).upper().replace("(", "[").replace(")", "]")
    system = re.search(r"\b(PROJ|GEOG|GEOD|GEOC|LOCAL_|ENG)[A-Z]*?CR?S\s*\[", text)
    if not system:
        return None
    depth = np.cumsum([(letter == "[") - (letter == "]") for letter in text[system.end() :]])
    body = text[system.end() :][: np.argmax(depth < 0) if (depth < 0).any() else None]
    if system[1] == "GEOG" or (system[1] == "GEOD" and "ELLIPSOIDAL" in body):
        return "deg"
    factors = re.findall(r"UNIT\s*\[\s*,\s*(\d+\.?\d*)", body.partition("VERT")[0])
    return next(
        (name for name, metres in METRES_PER_UNIT.items() if factors and abs(float(factors[-1]) - metres) < 1e-7), None
    )
