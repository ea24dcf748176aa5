"""The posed frames or the tiles of several inputs as one map."""

from collections.abc import Iterator
from pathlib import Path

from sgpc import io
from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.files import is_sgpc
from sgpc.io import origins
from sgpc.jobs import listing, poses, tile_sets
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import Outcome, noting
from sgpc.jobs.output import check_output
from sgpc.jobs.scans import Input, Scan
from sgpc.jobs.sources import check_exists, opened
from sgpc.jobs.transfer import deliver
from sgpc.robots.merging import map_batches
from sgpc.robots.voxels import thinned


def merge(sources: list[Location], target: Path, voxel: float | None, job: Job, tick: Tick) -> Outcome:
    for source in sources:
        check_exists(source)
    check_output(target, job.force, *sources)
    sources = [path for source in sources for path in _archives_or_itself(source)]
    outcome, files = Outcome(sources[0], target), list[Location]()
    frame_counts: dict[int, int] = {}  # By the number of the input, so that a second pass counts nothing twice.
    with noting([]):
        tiles = _tiles(sources, job)

    def inputs() -> Iterator[Input]:
        if tiles:
            yield tile_sets.joined(tiles, job)
            return
        for source in sources:
            with opened(source, job, target) as given:
                yield given

    def frames() -> Iterator[PointCloud]:
        for done, given in enumerate(inputs()):
            check_output(target, job.force, *given.files)
            files.extend(given.files)
            for number, scan in enumerate(given.scans):
                tick((done + number / max(given.frames, 1)) / (1 if tiles else len(sources)))
                frame_counts[done] = number + 1
                yield from edited(scan, job).batches()

    join = thinned if tiles else map_batches
    world = Input(iter([Scan(lambda: join(frames(), voxel))]), 1, files)
    with noting(outcome.notes):
        deliver(world, target, Job(encoding=job.encoding, threads=job.threads, force=job.force), outcome)
    outcome.frames = sum(frame_counts.values())
    return outcome


def _archives_or_itself(source: Location) -> list[Location]:
    """A folder of scans stays one input, with its poses. One that has only `.sgpc` files stands for them."""
    if not listing.is_folder(source) or listing.clouds_in(source):
        return [source]
    return listing.archives_in(source) or [source]


def _tiles(sources: list[Location], job: Job) -> list[Location]:
    """All the files, if the first has a CRS and no pose. Else none."""
    paths = [path for own in sources for path in (listing.clouds_in(own) if listing.is_folder(own) else [own])]
    if job.poses or not paths or listing.is_bag(paths[0]):
        return []
    if sources[0].is_dir() and (sources[0] / poses.POSES).is_file():
        return []
    if is_sgpc(paths[0]):
        with Archive(paths[0]) as archive:
            first = archive.info().fields if len(archive) == 1 else None
    elif io.count_frames(paths[0]) != 1:
        return []
    else:
        first = tile_sets.look_at(paths[0], job).blank
    return paths if first is not None and first.pose is None and origins.crs_of(first.source) else []
