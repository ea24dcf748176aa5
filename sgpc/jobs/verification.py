"""Whether a `.sgpc` file is sound, and keeps its promise about an original."""

import filecmp
import tempfile
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from sgpc import io
from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.errors import CorruptError
from sgpc.frames.info import Info
from sgpc.jobs import listing
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job, Tick
from sgpc.jobs.outcome import Outcome, note, noting
from sgpc.jobs.promises import BrokenError, Measured, check_fields, checked_rows, measure
from sgpc.jobs.sources import Scan, opened, promise_of


def verify(path: Path, original: Path | None, job: Job, tick: Tick) -> Outcome:
    """Raises unless every checksum holds, every point decodes and the promise is kept."""
    outcome = Outcome(path, original)
    with noting(outcome.notes), Archive(path, job.models, job.threads) as archive:
        archive.check()
        outcome.frames, outcome.source_size = len(archive), path.stat().st_size

        def decoded(index: int) -> Iterator[PointCloud]:
            done, count = 0, archive.info(index).point_count
            if (promise := promise_of(archive, index)) not in outcome.promises[-1:]:
                outcome.promises.append(promise)
            for batch in archive.batches(index):
                done, outcome.points = done + len(batch), outcome.points + len(batch)
                tick((index + done / max(count, 1)) / len(archive))
                yield batch

        if original is None:
            deque(chain.from_iterable(map(decoded, range(len(archive)))), maxlen=0)
        else:
            _compare(archive, decoded, original, path, job)
    return outcome


def _compare(archive: Archive, decoded: Any, original: Path, path: Path, job: Job) -> None:
    first = archive.info() if len(archive) else None
    if first:
        field = _noted(first, "label_field", str)
        job = replace(
            job,
            labels=job.labels or (None if listing.label_file(field) else field),
            layout=job.layout or _noted(first, "layout", str),
            topic=job.topic or _topic(first, original),
        )
    total = Measured()
    with opened(original, job, path) as given:
        if given.frames != len(archive):
            raise BrokenError(f"the original has {given.frames:,} frames, and the file {len(archive):,}")
        for index, scan in zip(range(len(archive)), given.scans, strict=True):
            try:
                info = archive.info(index)
                if scan.name and info.notes.get("name", scan.name) != scan.name:
                    raise BrokenError(f"it is {info.notes['name']}, not {scan.name}")
                one = _compare_frame(scan, decoded(index), info, original if len(archive) == 1 else None, job)
            except BrokenError as error:
                raise BrokenError(f"frame {index}: {error}" if len(archive) > 1 else error) from None
            chamfer = None if one.chamfer_sum is None else (total.chamfer_sum or 0) + one.chamfer_sum
            total = Measured(total.points + one.points, max(total.largest, one.largest), chamfer)
    if first and (total.largest or total.chamfer_sum is not None):
        note(total.text(first.fields.unit))


def _compare_frame(scan: Scan, decoded: Iterator[PointCloud], info: Info, file: Path | None, job: Job) -> Measured:
    keep, remove = _noted(info, "keep", dict) or {}, _noted(info, "remove", dict) or {}
    drop, is_subset = tuple(_noted(info, "drop", list) or ()), False
    is_whole = not (keep or remove or drop or info.notes.get("segmented"))
    if info.notes.get("segmented"):  # The labels that chose the points are not the original's.
        note("the labels are a model's, and not compared")
        is_subset = bool(remove or keep.keys() - {"box"})
        keep, remove = ({}, {}) if is_subset else (keep, remove)
    schema = None if info.schema is None else info.fields.schema
    scan = edited(scan, Job(schema=schema, drop=drop, keep=keep, remove=remove))[0]  # type: ignore[arg-type]
    originals = map(_unlabelled, scan.batches()) if info.notes.get("segmented") else scan.batches()
    first = next(originals)
    check_fields(first, info)
    if first.labels is None and info.fields.labels is not None and not info.notes.get("segmented"):
        note("the labels are not compared, since the original has none (--labels names them)")
    originals = chain(iter([first]), originals)

    if info.method == "latent":
        return measure(originals, decoded, job.threads)
    if info.method == "octree" or is_subset:
        from sgpc.jobs.unordered import check_partners

        return check_partners(originals, decoded, info, job.threads, is_subset)
    if (scan.shape or first.shape) not in (None, info.shape):
        raise BrokenError("the original's rows and columns are not stored")
    measured = Measured()
    rows = checked_rows(originals, decoded, info, measured)
    if file and file.suffix.lower() == ".las" and info.tolerance == 0 and is_whole:
        _check_bytes(rows, file)
    deque(rows, maxlen=0)
    return measured


def _check_bytes(batches: Iterator[PointCloud], original: Path) -> None:
    with tempfile.TemporaryDirectory(prefix="sgpc-") as folder:
        io.write_batches(copy := Path(folder, original.name), batches)
        if not filecmp.cmp(copy, original, shallow=False):
            raise BrokenError("every point is there, but the original file does not come back byte for byte")
    note("the original comes back byte for byte")


def _unlabelled(cloud: PointCloud) -> PointCloud:
    attributes = {name: v for name, v in cloud.attributes.items() if name != "instance" or cloud.labels is None}
    return replace(cloud, labels=None, attributes=attributes)


def _noted(info: Info, key: str, kind: type) -> Any:
    value = info.notes.get(key)
    if value is not None and not isinstance(value, kind):
        raise CorruptError(f"damaged notes: {key} is not a {kind.__name__}")
    return value


def _topic(info: Info, original: Path) -> str | None:
    if not (listing.is_bag(original) and info.fields.source and info.fields.source.format == "ros"):
        return None
    from sgpc.ros.envelope import Envelope

    return Envelope.of(info.fields).topic
