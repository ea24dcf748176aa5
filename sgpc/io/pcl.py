"""The names and types that the Point Cloud Library's tools look for, in PCD files and in ROS messages."""

from sgpc.io import colour
from sgpc.io.export import Export

USUAL_NAMES = {"nx": "normal_x", "ny": "normal_y", "nz": "normal_z", "intensity": "intensity"}


def in_usual_form(export: Export) -> Export:
    """Types change only where no value does, and only for a cloud from another kind of file."""
    export = colour.packed(export.respelled(USUAL_NAMES))
    if export.origin in (None, "ros"):
        return export
    types: dict[str, str] = {}
    for names, dtype in ((export.axes, "f4"), (["intensity"], "f4"), (["label"], "u4")):
        if all(name in export.fields and export.fits(name, dtype) for name in names):
            types |= dict.fromkeys(names, dtype)
    return export.cast(types)
