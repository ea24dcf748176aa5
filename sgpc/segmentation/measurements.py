"""A cloud's coordinates in metres, and those of its attributes that a model reads, however they are spelled."""

from collections.abc import Collection
from typing import TypeAlias

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.io.names import plain

Columns: TypeAlias = dict[str, np.ndarray]  # Each (N,). What the cloud lacks is all zero.

COLOURS = ("red", "green", "blue")
INTENSITY_NAMES = ("intensity", "intensities", "remission", "reflectivity", "reflectance", "i")
FARTHEST = 1e9  # Metres. Stray rows beyond it must not overflow.
LARGEST_MEASUREMENT = 1e12


def measurements(cloud: PointCloud, inputs: Collection[str], metres_per_unit: np.ndarray) -> Columns:
    """Columns of the valid rows: x, y, z, and those that `inputs` ask for."""
    valid = cloud.valid
    rows = slice(None) if valid.all() else valid
    fields = {plain(name): values for name, values in cloud.attributes.items()}
    scalars = {name: values for name, values in fields.items() if values.ndim == 1}
    absent = np.zeros(len(cloud), np.float32)
    found = {}
    if "intensity" in inputs:
        found["intensity"] = next((scalars[name] for name in INTENSITY_NAMES if name in scalars), absent)
    if "colour" in inputs:
        found |= zip(COLOURS, _colours(fields, scalars) or [absent] * 3, strict=True)
    if "returns" in inputs:
        count = scalars.get("numberofreturns", absent)
        # Whether the shot had several returns, and whether it went on past this one.
        found |= {"multiple": count > 1, "passed": scalars.get("returnnumber", count) < count}
    columns = {name: _finite(values[rows]) for name, values in found.items()}
    for name, values, metres in zip("xyz", cloud.points.T, metres_per_unit, strict=True):
        columns[name] = values[rows].astype(np.float64).clip(-FARTHEST / metres, FARTHEST / metres) * metres
    return columns


def _colours(fields: Columns, scalars: Columns) -> list[np.ndarray] | None:
    for names in (COLOURS, "rgb", [f"diffuse{name}" for name in COLOURS]):
        if all(name in scalars for name in names):
            return [scalars[name] for name in names]
    for name in ("rgb", "rgba", "color", "colors", "colour", "colours"):
        if name in scalars and scalars[name].itemsize == 4:
            return [scalars[name].view(np.uint32) >> shift & 255 for shift in (16, 8, 0)]
        if name in fields and fields[name].shape[1:] in ((3,), (4,)):
            return list(fields[name].T[:3])
    return None


@np.errstate(invalid="ignore")  # Casting a signalling NaN.
def _finite(values: np.ndarray) -> np.ndarray:
    """A marker, such as NaN or the largest float, is no measurement."""
    values = values.astype(np.float64)
    return np.where(np.abs(values) < LARGEST_MEASUREMENT, values, 0).astype(np.float32)
