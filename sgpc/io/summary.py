"""What `sgpc info` tells of a file of another format."""

from dataclasses import dataclass

import numpy as np

from sgpc import io
from sgpc.cloud import PointCloud
from sgpc.io.places import Readable, locate
from sgpc.io.suffixes import FORMATS, LAS

BATCH = 1 << 20  # Points.


@dataclass
class Summary:
    frames: int
    point_count: int
    bounds: np.ndarray | None  # (2, 3): the least and the greatest coordinates of the points that are no missed shots.
    fields: PointCloud  # The first frame with no rows.


def summarise(path: Readable, *, layout: str | None = None) -> Summary:
    """Of LAS and LAZ only the header is read. Any other file is read through."""
    place = locate(path)
    if FORMATS.get(place.suffix.lower()) == LAS and layout is None:
        from sgpc.io.las.reader import LasFile

        with io.naming(place):
            file = LasFile(place)
            return Summary(1, file.count, file.bounds if file.count else None, file.blank())
    frames, count, corners = io.count_frames(place), 0, []
    blank = None
    for frame in range(frames):
        for batch in io.read_batches(place, BATCH, layout=layout, frame=frame):
            blank = batch[np.arange(0)] if blank is None else blank  # A slice would keep the batch in memory.
            count += len(batch)
            if len(points := batch.points[batch.valid]):
                corners += [points.min(axis=0), points.max(axis=0)]
    bounds = np.array([np.min(corners, axis=0), np.max(corners, axis=0)], np.float64) if corners else None
    return Summary(frames, count, bounds, PointCloud(np.empty((0, 3))) if blank is None else blank)
