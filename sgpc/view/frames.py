"""The frames of any input, ready to be shown."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from sgpc.cloud import PointCloud, concatenate
from sgpc.files import is_sgpc
from sgpc.jobs import listing
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job
from sgpc.jobs.scans import Scan
from sgpc.jobs.sources import opened
from sgpc.sampling import spread_rows

MAX_SHOWN = 4_000_000
OVERVIEW_FROM = 2_000_000  # Points. A picture has about as many pixels.


def frames(path: Path, job: Job, is_thinned: bool = True) -> Iterator[PointCloud]:
    """A large map is thinned as it is read, or afterwards if its format does not tell its size."""
    with opened(path, job) as given:
        for scan in given.scans:
            yield _cloud_of(edited(scan, job), scan.count, is_thinned)


def is_large_map(path: Path, job: Job) -> bool:
    """Whether it is a `.sgpc` file or a folder of them whose overview fills a picture."""
    if not (is_sgpc(path) or (listing.is_folder(path) and not listing.clouds_in(path, job.layout))):
        return False
    with opened(path, replace(job, frame=job.frame or 0)) as given:
        return given.frames == 1 and (next(given.scans).count or 0) >= OVERVIEW_FROM


def _cloud_of(scan: Scan, count: int | None, is_thinned: bool) -> PointCloud:
    total = (count or 0) if is_thinned else 0
    cloud = concatenate([_thinned(batch, total) for batch in scan.batches()])
    if is_thinned and count is None:
        cloud = _thinned(cloud, len(cloud))
    if scan.shape and len(cloud) == count:  # Batches have no shape, and it is what tells a depth camera's frame.
        cloud = replace(cloud, shape=scan.shape)
    return cloud


def _thinned(cloud: PointCloud, total: int) -> PointCloud:
    return cloud if total <= MAX_SHOWN else cloud[spread_rows(len(cloud), 1 + len(cloud) * MAX_SHOWN // total)]
