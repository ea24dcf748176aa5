"""What a file that was just written says of itself, and what its user should know."""

import math

import numpy as np

from sgpc.archive import Archive
from sgpc.jobs.outcome import Outcome, note
from sgpc.jobs.sources import Scan
from sgpc.sampling import spread_rows

SUSPECT_BITS = 16  # A point. Rows in a useful order take fewer.
SAMPLE = 100  # Rows.
RECENT = 256  # Rows: two firings of the largest sensors.


def review(archive: Archive, first: Scan | None, outcome: Outcome, threads: int) -> None:
    """`first` is what the first frame was made of."""
    outcome.promises, points = [], 0
    for info in map(archive.info, range(len(archive))):
        points += info.point_count
        outcome.add_promise(info)
    if first and (info := archive.info()).point_count:
        if info.method == "ordered" and _is_order_costly(archive):
            note("much of the file only keeps the rows' order; if that does not matter, use --method octree --no-merge")
        if info.method == "latent":
            from sgpc.jobs.verification.promises import measure

            errors = measure(first.batches(), archive.batches(), threads)
            note(errors.text(info.fields.unit) + " in the first frame" * (len(archive) > 1))
    outcome.points = points


def _is_order_costly(archive: Archive) -> bool:
    """Either the codec stores the order as a part of its own, or a row's neighbours are not among those before it."""
    info = archive.info()
    order_bits, point_bits = (8 * info.sizes.get(part, 0) / info.point_count for part in ("order", "points"))
    if info.point_count > SAMPLE and order_bits > max(point_bits, 1):
        return True
    if not SUSPECT_BITS < order_bits + point_bits < 3 * math.log2(info.point_count):  # An order holds log2(N) at most.
        return False
    from sgpc.kernels import knn

    cloud = next(archive.batches())
    with np.errstate(all="ignore"):
        points = cloud.points[cloud.valid] * cloud.metres_per_unit
        if len(points) < SAMPLE + RECENT:
            return False
        rows = RECENT + spread_rows(len(points) - RECENT, SAMPLE)
        spacing = knn(points, points[rows], 4, threads=1)[0][:, -1]
        recent = points[rows[:, None] - np.arange(1, RECENT + 1)] - points[rows, None]
        return bool(np.mean(np.linalg.norm(recent, axis=2).min(1) > 2 * spacing) > 0.5)
