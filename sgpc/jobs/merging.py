"""The posed frames of several inputs as one map."""

from collections.abc import Iterator
from pathlib import Path

from sgpc.cloud import PointCloud
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job, Tick
from sgpc.jobs.outcome import Outcome, noting
from sgpc.jobs.output import check_output
from sgpc.jobs.sources import Input, Scan, check_exists, opened
from sgpc.jobs.transfer import deliver
from sgpc.robots.merging import map_batches


def merge(sources: list[Path], target: Path, voxel: float | None, job: Job, tick: Tick) -> Outcome:
    for source in sources:
        check_exists(source)
    check_output(target, job.force, *sources)
    outcome, files, frame_counts = Outcome(sources[0], target), list[Path](), dict[int, int]()

    def frames() -> Iterator[PointCloud]:
        for done, source in enumerate(sources):
            with opened(source, job, target) as given:
                check_output(target, job.force, *given.files)
                files.extend(given.files)
                for number, scan in enumerate(given.scans):
                    tick((done + number / max(given.frames, 1)) / len(sources))
                    frame_counts[done] = number + 1
                    yield from edited(scan, job).batches()

    world = Input(iter([Scan(lambda: map_batches(frames(), voxel))]), 1, files)
    with noting(outcome.notes):
        deliver(world, target, Job(encoding=job.encoding, threads=job.threads, force=job.force), outcome)
    outcome.frames = sum(frame_counts.values())
    return outcome
