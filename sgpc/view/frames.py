"""The frames of any input, ready to be shown."""

from collections.abc import Iterator
from pathlib import Path

from sgpc.cloud import PointCloud, concatenate
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job
from sgpc.jobs.sources import opened
from sgpc.sampling import spread_rows

MAX_SHOWN = 4_000_000


def frames(path: Path, job: Job, is_thinned: bool = True) -> Iterator[PointCloud]:
    """A large map is thinned as it is read, or afterwards if its format does not tell its size."""
    with opened(path, job) as given:
        for scan in given.scans:
            total = (scan.count or 0) if is_thinned else 0
            cloud = concatenate([_thinned(batch, total) for batch in edited(scan, job).batches()])
            yield _thinned(cloud, len(cloud)) if is_thinned and scan.count is None else cloud


def _thinned(cloud: PointCloud, total: int) -> PointCloud:
    return cloud if total <= MAX_SHOWN else cloud[spread_rows(len(cloud), 1 + len(cloud) * MAX_SHOWN // total)]
