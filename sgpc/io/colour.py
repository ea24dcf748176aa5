"""Colour and intensity in the form that a format's users expect, with the exact values beside them if it rounds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sgpc.io.export import EXACT, Export
from sgpc.io.numbers import cast_exactly
from sgpc.io.table import Columns

RGB = ("red", "green", "blue")
SPELLINGS = (RGB, ("r", "g", "b"), ("rf", "gf", "bf"), ("diffusered", "diffusegreen", "diffuseblue"))
SIGNED_OFFSET = 2048  # PTS has intensities from -2048 to 2047. PDAL adds the same.
TO_16_BITS = 257  # Takes 255 to 65535. Some writers of LAS multiply 8-bit colour by 256 instead, or by 1.
INTENSITY = ("intensity", "i", "remission", "reflectance")


def as_channels(export: Export) -> Export:
    """With any form of colour as red, green and blue, and with rounded fields exact again."""
    export = _unpacked(export)
    for spelling in SPELLINGS:
        found = [name for name in map(export.find, spelling) if name and export.fields[name].ndim == 1]
        if len(found) == 3:
            export = export.renamed(dict(zip(found, RGB, strict=True)))
            break
    exact = {EXACT + name: name for name in (*RGB, "intensity") if {name, EXACT + name} <= set(export.attributes)}
    return export.replaced([*exact, *exact.values()], lambda block: {exact[name]: block[name] for name in exact})


def as_8_bits(export: Export) -> Export:
    export = as_channels(export)
    full = _full_scale(export, RGB)
    if full is None:
        return export
    if export.origin == "las" and full != 1 and (factor := _widening_factor(export, full)):
        las = export.description.las | ({} if factor == TO_16_BITS else {"colour_factor": int(factor)})
        export = replace(export, description=replace(export.description, las=las))
        return export.replaced(RGB, lambda block: {name: (block[name] // factor).astype("u1") for name in RGB})
    return _rescaled(export, RGB, full, np.dtype("u1"), 255)


def as_16_bits(export: Export) -> Export:
    """For LAS, whose intensity is a 16-bit integer too."""
    export = as_channels(export)
    if (full := _full_scale(export, RGB)) is not None:
        factor = export.description.las.get("colour_factor")
        white = 255 * factor if full == 255 and factor in (1, 256) else 65535
        export = _rescaled(export, RGB, full, np.dtype("u2"), white)
    name = export.find(*INTENSITY[:3])
    if name is None or export.fields[name].ndim != 1:
        return export
    export = export.renamed({name: "intensity"})
    low, high = finite_range(export, ["intensity"])
    is_pts = export.style("text").get("suffix") == ".pts" and export.fields["intensity"].dtype.kind != "f"
    is_signed = low < 0 or (is_pts and high < SIGNED_OFFSET)
    if not is_signed and export.fits("intensity", np.uint16):
        return export
    scale, offset = (1, SIGNED_OFFSET) if is_signed else (65535 if high <= 1 else 1, 0)

    def levels(block: Columns) -> Columns:
        values = np.nan_to_num(block["intensity"].astype(np.float64) * scale + offset)
        rounded = np.rint(values).clip(0, 65535).astype("u2")
        return {"intensity": rounded, EXACT + "intensity": block["intensity"]}

    return export.replaced(["intensity"], levels)


def packed(export: Export) -> Export:
    """As PCL and ROS keep colour: the bytes blue, green, red and alpha in one field."""
    if _packed_field(export):
        return export
    export = as_8_bits(export)
    channels = [name for name in ("blue", "green", "red", "alpha") if _is_bytes(export, name)]
    if len(set(channels) & set(RGB)) < 3:
        return export

    def pack(block: Columns) -> Columns:
        bits = sum(block[name].astype(np.uint32) << np.uint32(8 * place) for place, name in enumerate(channels))
        return {"rgba": np.asarray(bits)} if "alpha" in channels else {"rgb": np.asarray(bits).view(np.float32)}

    return export.replaced(channels, pack)


def _widening_factor(export: Export, full: int) -> np.uint16 | None:
    """What the writer of a LAS file multiplied 8-bit colour by. None if this colour has more bits."""
    factors = map(np.uint16, (1,) if full == 255 else (TO_16_BITS, 256))
    return next((f for f in factors if not any((b[name] % f).any() for b in export.blocks() for name in RGB)), None)


def _is_bytes(export: Export, name: str) -> bool:
    return name in export.attributes and export.fields[name].dtype == np.uint8 and export.fields[name].ndim == 1


def _packed_field(export: Export) -> str | None:
    name = export.find("rgb", "rgba")
    return name if name and export.fields[name].ndim == 1 and export.fields[name].itemsize == 4 else None


def _unpacked(export: Export) -> Export:
    if set(RGB) & set(export.fields):
        return export
    if name := _packed_field(export):
        tops = {int(top) for values in export.column(name) for top in np.unique(values.view(np.uint32) >> 24)}
        shifts = dict(zip(RGB, (16, 8, 0), strict=True))
        if name.lower() == "rgba" or len(tops) > 1:  # The fourth byte of rgb is normally a filler.
            shifts["alpha"] = 24
        return export.replaced(
            [name],
            lambda block: {k: (block[name].view(np.uint32) >> shift).astype("u1") for k, shift in shifts.items()},
        )
    array = export.find("rgb", "rgba", "color", "colors", "colour", "colours")
    if array and export.fields[array].shape[1:] in ((3,), (4,)):
        return export.replaced([array], lambda block: dict(zip((*RGB, "alpha"), block[array].T, strict=False)))
    return export


def finite_range(export: Export, names: Sequence[str]) -> tuple[float, float]:
    ends = [
        float(end(block[name], initial=0, where=np.isfinite(block[name])))
        for block in export.blocks()
        for name in names
        for end in (np.min, np.max)
    ]
    return min(ends), max(ends)


def _full_scale(export: Export, names: Sequence[str]) -> int | None:
    """The value of white, or None if these fields are missing or are no colour."""
    if not all(name in export.attributes and export.fields[name].ndim == 1 for name in names):
        return None
    low, high = finite_range(export, names)
    is_float = any(export.fields[name].dtype.kind == "f" for name in names)
    scales = (1, 255, 65535) if is_float else (255, 65535)
    return None if low < 0 else next((full for full in scales if high <= full), None)


def _rescaled(export: Export, names: Sequence[str], full: int, dtype: np.dtype, top: int) -> Export:
    def levels(values: np.ndarray) -> np.ndarray:
        scaled = np.nan_to_num(values.astype(np.float64), posinf=full, neginf=0) * (top / full)
        return np.rint(scaled).astype(dtype)

    def survives(values: np.ndarray) -> bool:
        if full > 1:
            is_whole = cast_exactly(values, np.uint16) is not None
            return is_whole and (top >= full or not (values % np.uint16(TO_16_BITS)).any())
        return np.array_equal((levels(values) / top).astype(values.dtype), values)

    is_exact = all(survives(block[name]) for block in export.blocks() for name in names)
    kept = () if is_exact else names
    return export.replaced(names, lambda b: {k: levels(b[k]) for k in names} | {EXACT + k: b[k] for k in kept})
