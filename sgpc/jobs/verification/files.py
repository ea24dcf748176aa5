"""Whether a `.sgpc` file is sound, and keeps its promise about an original."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

from sgpc import io
from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.frames.info import Info
from sgpc.jobs import listing
from sgpc.jobs.copies import is_same
from sgpc.jobs.edits import edited, recorded_job, without_attachment
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import Outcome, note, noting, refusing_losses
from sgpc.jobs.output import scratch_folder
from sgpc.jobs.scans import Scan, stored_name
from sgpc.jobs.sources import advice_on_losses, opened
from sgpc.jobs.verification.promises import BrokenError, Measured, check_fields, checked_rows, measure
from sgpc.schema import as_schema


def verify(path: Location, original: Location | None, job: Job, tick: Tick) -> Outcome:
    """Raises unless every checksum holds, every point decodes and the promise is kept."""
    outcome = Outcome(path, original)
    with noting(outcome.notes), Archive(path, job.models, job.threads) as archive:
        archive.check()
        outcome.frames, outcome.source_size = len(archive), path.stat().st_size

        def decoded(index: int) -> Iterator[PointCloud]:
            done, info = 0, archive.info(index)
            outcome.add_promise(info)
            for batch in archive.batches(index):
                done, outcome.points = done + len(batch), outcome.points + len(batch)
                tick((index + done / max(info.point_count, 1)) / len(archive))
                yield batch

        if original is None:
            deque(chain.from_iterable(map(decoded, range(len(archive)))), maxlen=0)
        else:
            _compare(archive, decoded, original, path, job)
    return outcome


def _compare(
    archive: Archive, decoded: Callable[[int], Iterator[PointCloud]], original: Location, path: Location, job: Job
) -> None:
    first = archive.info() if len(archive) else None
    if first:
        recorded = recorded_job(first)
        job = replace(
            job,
            labels=job.labels or recorded.labels,
            layout=job.layout or recorded.layout,
            topic=job.topic or recorded.topic,
            only_clouds=job.only_clouds or recorded.only_clouds,
        )
    job = job if listing.is_bag(original) else replace(job, topic=None)
    job = job if original.is_dir() else replace(job, layout=listing.layout_for(original, job.layout))
    advice = advice_on_losses(original, job, first.method if first else "ordered")
    job = replace(job, topic=job.topic or (_topic(first, original) if first else None))
    total = Measured()
    with refusing_losses(advice, job.root is not None), opened(original, job, path) as given:
        if given.frames != len(archive):
            raise BrokenError(f"the original has {given.frames:,} frames, and the file {len(archive):,}")
        for index, scan in zip(range(len(archive)), given.scans, strict=True):
            try:
                info = archive.info(index)
                if scan.name and stored_name(info) not in (None, scan.name):
                    raise BrokenError(f"it is {stored_name(info)}, not {scan.name}")
                if lost := [key for key, value in scan.notes.items() if repr(info.notes.get(key)) != repr(value)]:
                    raise BrokenError(f"the original's note {lost[0]!r} is not stored")
                one = compare_frame(scan, decoded(index), info, original if len(archive) == 1 else None, job)
            except BrokenError as error:
                raise BrokenError(f"frame {index}: {error}" if len(archive) > 1 else error) from None
            total = total.joined(one)
    if first and (total.largest or total.chamfer_sum is not None):
        note(total.text(first.fields.unit))


def compare_frame(scan: Scan, decoded: Iterator[PointCloud], info: Info, file: Location | None, job: Job) -> Measured:
    recorded, is_subset = recorded_job(info), False
    is_segmented = recorded.relabel
    is_whole = not (recorded.keep or recorded.remove or recorded.drop or is_segmented)
    if recorded.keep or recorded.remove or info.method != "ordered":
        scan = without_attachment(scan)
    if is_segmented:
        note("the labels are a model's, and not compared")
        is_subset = bool(recorded.remove or recorded.keep.keys() - {"box"})
    if is_subset:  # The labels that chose the points are not the original's.
        recorded = replace(recorded, keep={}, remove={})
    scan = edited(scan, replace(recorded, schema=None if info.schema is None else as_schema(info.schema)))
    originals = map(_unlabelled, scan.batches()) if is_segmented else scan.batches()
    first = next(originals)
    check_fields(first, info)
    if first.labels is None and info.fields.labels is not None and not is_segmented:
        note("the labels are not compared, since the original has none (--labels names them)")
    originals = chain([first], originals)

    if info.method == "latent":
        return measure(originals, decoded, job.threads)
    if info.method == "octree" or is_subset:
        from sgpc.jobs.verification.unordered import check_partners

        return check_partners(originals, decoded, info, job.threads, is_subset)
    if (scan.shape or first.shape) not in (None, info.shape):
        raise BrokenError("the original's rows and columns are not stored")
    measured = Measured()
    rows = checked_rows(originals, decoded, info, measured)
    if file and file.suffix.lower() == ".las" and info.tolerance == 0 and is_whole:
        _check_bytes(rows, file)
    deque(rows, maxlen=0)
    return measured


def _check_bytes(batches: Iterator[PointCloud], original: Location) -> None:
    with scratch_folder() as folder:
        io.write_batches(copy := folder / original.name, batches)
        if not is_same(copy, original):
            raise BrokenError("every point is there, but the original file does not come back byte for byte")
    note("the original comes back byte for byte")


def _unlabelled(cloud: PointCloud) -> PointCloud:
    attributes = {name: v for name, v in cloud.attributes.items() if name != "instance" or cloud.labels is None}
    return replace(cloud, labels=None, attributes=attributes)


def _topic(info: Info, original: Location) -> str | None:
    if not (listing.is_bag(original) and info.fields.source and info.fields.source.format == "ros"):
        return None
    from sgpc.ros.envelope import Envelope

    return Envelope.of(info.fields).topic
