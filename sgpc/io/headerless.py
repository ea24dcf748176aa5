"""Names for the columns of a table that has none, where only one reading fits."""

import numpy as np

from sgpc.errors import FormatError
from sgpc.io.numbers import whole_range

SAMPLE = 1 << 16  # Rows.
SORTED_ROWS = 16  # A column of fewer rows may rise by chance.
FARTHEST = 1e8  # No coordinate is so large, but seconds since 1970 or 1980 are.
UNIT_SLACK = 1e-3  # How far the length of a normal, as text rounds it, may be from 1.


def usual_names(columns: list[np.ndarray]) -> list[str]:
    """x, y and z, then intensity, a colour or a normal where the numbers leave no doubt."""
    rest = [f"column_{number}" for number in range(4, len(columns) + 1)]
    if len(rest) == 1:
        rest = ["intensity"]
    elif len(rest) == 3 and len(columns[0]):
        values = np.column_stack(_sample(columns[3:])).clip(-FARTHEST, FARTHEST)  # Squares must not overflow.
        ends = whole_range(values)
        if ends and ends[0] == 0 and 1 < ends[1] <= 255:
            rest = ["red", "green", "blue"]
        elif np.allclose(np.linalg.norm(values, axis=1), 1, atol=UNIT_SLACK):
            rest = ["nx", "ny", "nz"]
    return ["x", "y", "z", *rest]


def check_axes_come_first(columns: list[np.ndarray]) -> None:
    """Raises FormatError if the first column may as well be point numbers, rows of an image, colours or times."""
    if len(columns) < 4 or not len(columns[0]):
        return
    sample = _sample(columns)
    # In a few rows, a coordinate that is written as 1.0 may be whole by chance.
    is_whole = [
        own.dtype.kind != "f" or (len(values) > 2 and whole_range(values) is not None)
        for own, values in zip(columns, sample, strict=True)
    ]
    start = next((at for at in range(1, len(columns) - 2) if not any(is_whole[at : at + 3])), None)
    if start and all(is_whole[:start]):
        # After three whole coordinates, small fractions are a colour or a normal.
        is_small = start >= 3 and not (np.abs(sample[start : start + 3]) > 1 + UNIT_SLACK).any()
        if not is_small:
            layout = {1: "id", 2: "row,column", 3: "red,green,blue"}.get(start, ",".join(["n"] * start))
            first = "column looks like point numbers" if start == 1 else f"{start} columns are whole numbers"
            advice = f"state a layout, such as '{layout},x,y,z' and any other columns"
            raise FormatError(f"its first {first}, and x, y and z may follow; {advice}")
    if _counts_up(sample[0]) and not (_counts_up(sample[1]) and _counts_up(sample[2])):
        raise FormatError(
            "its first column rises like point numbers or times; state a layout, such as 'id,x,y,z', 'time,x,y,z' or "
            "'x,y,z,intensity'"
        )


def _sample(columns: list[np.ndarray]) -> list[np.ndarray]:
    with np.errstate(invalid="ignore"):
        return [column[:SAMPLE].astype(np.float64) for column in columns]


def _counts_up(values: np.ndarray) -> bool:
    """A raster's x never falls either, but mostly stays the same."""
    with np.errstate(all="ignore"):
        steps = np.diff(values)
        if len(values) < SORTED_ROWS:
            return len(values) > 2 and (bool((steps == 1).all()) or bool((steps >= 0).all() and values[0] > FARTHEST))
        return bool((steps >= 0).all() and ((steps > 0).mean() > 0.5 or values[0] > FARTHEST))
