"""What a file that was just written says of itself, and what its user should know."""

from sgpc.archive import Archive
from sgpc.frames.info import Info
from sgpc.jobs.job import Job
from sgpc.jobs.outcome import Outcome, note
from sgpc.jobs.scans import Scan
from sgpc.jobs.verification.promises import measure
from sgpc.tolerance import as_tolerance


def review(archive: Archive, first: Scan | None, outcome: Outcome, job: Job) -> None:
    """`first` is what the first frame was made of."""
    outcome.promises, points = [], 0
    for info in map(archive.info, range(len(archive))):
        points += info.point_count
        outcome.add_promise(info)
        note_exact_floats(info, job)
    if first and (info := archive.info()).point_count and info.method == "latent":
        errors = measure(first.batches(), archive.batches(), job.threads)
        note(errors.text(info.fields.unit) + " in the first frame" * (len(archive) > 1))
    outcome.points = points


def note_exact_floats(info: Info, job: Job) -> None:
    is_by_default = job.encoding.get("tolerance") is None and job.encoding.get("max_bytes") is None
    if is_by_default and _has_exact_floats(info):
        note("what is not a sensor's scan is kept exact; --tolerance makes it smaller")


def _has_exact_floats(info: Info) -> bool:
    """Those of LAS stand for integers, and are as small as their file's precision allows."""
    cloud = info.fields
    is_las = cloud.source is not None and cloud.source.format == "las"
    return (
        info.point_count > 0
        and as_tolerance(info.tolerance).default == 0
        and cloud.points.dtype.kind == "f"
        and not is_las
    )
