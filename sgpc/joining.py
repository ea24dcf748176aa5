"""The tiles of one survey in one form, so that they can be one cloud."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sgpc.cloud import Grid, PointCloud
from sgpc.io import origins

WHOLE = 1e-4  # Steps. A ratio of scales or a difference of offsets this near a whole number is one.


class CommonForm:
    """What tiles have in common: the CRS, the attributes that all have, and a grid that holds all their points."""

    def __init__(self, tiles: Mapping[str, PointCloud]) -> None:
        """`tiles` are by name, and need no rows."""
        check_one_crs(tiles)
        first, *_ = clouds = list(tiles.values())
        names = dict.fromkeys(name for cloud in clouds for name in cloud.attributes)
        self.left_out = [name for name in names if any(name not in cloud.attributes for cloud in clouds)]
        self._types = {
            name: np.result_type(*(cloud.attributes[name] for cloud in clouds))
            for name in names
            if name not in self.left_out
        }
        self._point_type = np.result_type(*(cloud.points for cloud in clouds))
        self._grid = _common_grid([cloud.grid for cloud in clouds])
        # A LAS header tells the point format and the scales of extra fields. No other format's suits new rows.
        is_las = all(cloud.source and cloud.source.format == "las" for cloud in clouds)
        self._source = first.source if is_las else origins.essentials(first.source)

    def __call__(self, tile: PointCloud) -> PointCloud:
        points = tile.points.astype(self._point_type, copy=False)
        if self._grid and tile.grid != self._grid:  # Under another offset, a float differs in its last bits.
            scale, offset = np.array(self._grid)
            points = np.rint((points - offset) / scale) * scale + offset
        known = (name for name in self._types if name in tile.attributes)
        attributes = {name: tile.attributes[name].astype(self._types[name], copy=False) for name in known}
        same = {"grid": self._grid, "source": self._source, "stamp": None, "shape": None}
        return replace(tile, points=points, attributes=attributes, graph=None, node_ids=None, **same)  # type: ignore[arg-type]


def check_one_crs(tiles: Mapping[str, PointCloud]) -> None:
    (first_name, first), *others = tiles.items()
    for name, tile in others:
        if not origins.same_crs(first.source, tile.source):
            own, other = (origins.crs_name(cloud.source) or "none" for cloud in (first, tile))
            raise ValueError(f"the CRS of {first_name} is {own}, but that of {name} is {other}; reproject one first")


def _common_grid(grids: list[Grid | None]) -> Grid | None:
    """The finest scales at the first tile's offsets, if every tile's grid is a part of that."""
    if not all(grids):
        return None
    scales, offsets = np.array(grids).transpose(1, 0, 2)
    finest = np.take_along_axis(scales, np.abs(scales).argmin(axis=0)[None], axis=0)[0]
    steps = np.concatenate([scales, offsets - offsets[0]]) / finest
    if not (np.abs(steps - np.rint(steps)) < WHOLE).all():
        return None
    return Grid(tuple(finest.tolist()), tuple(offsets[0].tolist()))
