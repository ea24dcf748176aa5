"""What the names of a file's fields mean."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from sgpc.errors import FormatError

DEGREES = ("longitude latitude", "lon lat", "long lat", "lng lat")
AXES = (
    ("x", "y", "z"),
    *((f"{prefix}x", f"{prefix}y", f"{prefix}z") for prefix in ("position", "pos", "point", "coord")),
    ("points0", "points1", "points2"),  # ParaView.
    *(
        (x, y, z)
        for x, y in map(str.split, ("x y", "easting northing", "east north", "e n", *DEGREES))
        for z in ("z", "elevation", "elev", "height", "h", "altitude", "alt", "up")
    ),
)
LABEL_NAMES = (
    *("label", "labels", "classification", "class", "classes", "classid", "labelid"),
    *("semantic", "semantics", "semanticlabel", "semanticid", "semanticclass", "semlabel", "semclass", "sem"),
    *("category", "objtag"),
)
PACKED_COLOURS = ("rgb", "rgba")  # Floats that stand for their bits.
# Looser spellings, tried last. Each axis is one of its words, in this order of preference, with any of FILLERS.
HORIZONTAL = ("x y", "easting northing", "east north", "e n", "rechtswert hochwert", "px py", "0 1", *DEGREES)
VERTICAL = "z elevation elev ele height hgt h altitude alt up hoehe höhe rl level depth pz 2"
FILLERS = re.compile(
    r"coord(inate)?s?|pos(ition)?|points?|vertex|xyz|cartesian|field|value|utm|wgs84|gps|ortho(metric)?|ellipsoid(al)?"
    r"|[cm]?m|met(er|re)s|ft|feet|deg(rees)?|dd"
)


class NoPointsError(FormatError):
    """The file may be sound, but it is no cloud."""


def plain(name: str) -> str:
    """A name without letter case, punctuation, a unit in brackets or CloudCompare's prefix."""
    return re.sub(r"[\W_]", "", re.sub(r"^scalar_|\s*[(\[].*[)\]]\s*$", "", name[:256].lower()))


def find_axes(names: Collection[str]) -> tuple[str, ...]:
    if set(AXES[0]) <= set(names):
        return AXES[0]
    spelled = {plain(name): name for name in reversed(list(names))}
    for axes in AXES:
        if all(axis in spelled for axis in axes):
            return tuple(spelled[axis] for axis in axes)
    spelled = {_without_fillers(name): name for name in reversed(list(names))}
    for x, y in map(str.split, HORIZONTAL):
        for z in ["2"] if x == "0" else VERTICAL.split()[:-1]:
            if {x, y, z} <= spelled.keys():
                return spelled[x], spelled[y], spelled[z]
    raise NoPointsError(f"it has no x, y and z coordinates; its fields are {', '.join(names) or 'none'}")


def is_latitude(name: str) -> bool:
    return _without_fillers(name).startswith("lat") or plain(name).startswith("lat")


def _without_fillers(name: str) -> str:
    """X_coord, x (m) and Point:0 give x, x and 0. A number counts only after a word for a point."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:256]).lower())
    kept = "".join(word for word in words if not FILLERS.fullmatch(word))
    return "" if kept.isdigit() and not re.match("po|coord|vertex|xyz", words[0]) else kept or "".join(words)


def label_candidates(names: Iterable[str]) -> list[str]:
    return sorted((name for name in names if plain(name) in LABEL_NAMES), key=lambda n: LABEL_NAMES.index(plain(n)))


def implied_schema(label: str | None) -> str | None:
    return "asprs" if label and plain(label) == "classification" else None


def find_field(wanted: str, names: Collection[str]) -> str:
    found = wanted if wanted in names else next((name for name in names if plain(name) == plain(wanted)), None)
    if found is None:
        others = f"the fields are {', '.join(names)}" if names else "there is none but the coordinates"
        raise ValueError(f"labels={wanted!r} is neither a file nor a field; {others}")
    return found


def unique(names: Iterable[str]) -> list[str]:
    """`names`, with _2, _3 and so on after repeats."""
    seen: dict[str, int] = {}
    for name in names:
        free = name
        while free in seen:
            seen[name] += 1
            free = f"{name}_{seen[name]}"
        seen[free] = 1
    return list(seen)


def parse_layout(layout: str) -> dict[str, np.dtype | None]:
    """A layout such as "x,y,z,ring:u2" as names and types. A field with no type gets None."""
    entries = [entry.partition(":") for entry in re.split(r"[,\s]+", re.sub(r"\s*:\s*", ":", layout.strip()))]
    types: list[np.dtype | None] = []
    for name, _, spelled in entries:
        if not name or not re.fullmatch(r"([<>]?([iu][1248]|f[248])|u?int(8|16|32|64)|float(16|32|64))?", spelled):
            raise ValueError(f"{name}:{spelled} is not a field of a layout such as 'x:f4,y:f4,z:f4,ring:u2'")
        types.append(np.dtype(spelled) if spelled else None)
    fields = dict(zip(unique(name for name, _, _ in entries), types, strict=True))
    try:
        find_axes(fields)
    except FormatError:
        raise ValueError(f"the layout {layout!r} must name x, y and z") from None
    return fields
