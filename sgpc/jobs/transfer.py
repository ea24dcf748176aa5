"""One input to one output: encoding, decoding and converting are the same job."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sgpc import io
from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.files import is_sgpc
from sgpc.io import label_files
from sgpc.io.suffixes import ROS2_FOLDER, bag_suffix
from sgpc.jobs import listing, resume, targets
from sgpc.jobs.copies import is_same
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import Outcome, noting, refusing_losses
from sgpc.jobs.output import check_output, published
from sgpc.jobs.review import review
from sgpc.jobs.scans import Input, Scan
from sgpc.jobs.sources import advice_on_losses, check_exists, opened


def transfer(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    """A `target` that is a folder, or has no suffix, gets a file a frame."""
    outcome = Outcome(source, target)
    check_exists(source)
    check_output(target, job.force or job.resume or target.is_dir(), source)
    facts = {"topic": job.topic, "only_clouds": job.only_clouds}
    if job.resume and is_sgpc(target):
        digest = resume.digest_of(source, job)
        if resume.is_done(target, digest):
            return replace(outcome, was_done=True)
        facts |= {"digest": digest, "label_file": _label_place(source, job)}
    advice = advice_on_losses(source, job)
    with noting(outcome.notes), refusing_losses(advice, job.root is not None), opened(source, job, target) as given:
        outcome.source_size, outcome.promises = listing.size_of(given.files), given.promises
        deliver(given, target, job, outcome, tick, {key: value for key, value in facts.items() if value})
    return outcome


def deliver(
    given: Input,
    target: Path,
    job: Job,
    outcome: Outcome,
    tick: Tick = lambda share: None,
    facts: Mapping[str, Any] = {},
) -> None:
    """Edit and write the frames, and count them in `outcome`. `facts`, of the whole input, go with the first frame."""
    scans = _counted(given, job, outcome, tick)
    first = [replace(scan, edits={**scan.edits, **facts}) for scan in islice(scans, 1)]
    write = _encode if is_sgpc(target) else _export
    write(chain(first, scans), first[0] if first else None, given, target, job, outcome)


def _label_place(scan: Location, job: Job) -> str | None:
    """The way from a scan's folder to its label file, if that is in the job's folder and not beside the scan."""
    file: Any = label_files.choose(scan, job.labels)
    if job.root is None or file is None or not listing.is_within(file.parent, job.root):
        return None
    start, end = (Path("/", *place.absolute().parts[1:]) for place in (scan.parent, file))
    way = Path(os.path.relpath(end, start)).as_posix()
    return None if way == label_files.beside(Path(scan.name)).name else way


def _restore_label_file(staged: Path, target: Path, way: Any, job: Job) -> int:
    """Moves the labels to where they lay, and returns their size. A file can name only a label file in the output."""
    written = label_files.beside(staged)
    if not (job.root and isinstance(way, str) and way.isprintable() and written.exists()):
        return 0
    place = (target.parent / way).parent.resolve() / Path(way).name
    if not (listing.is_within(place.parent, job.root) and label_files.is_label_file(place)):
        return 0
    place.parent.mkdir(parents=True, exist_ok=True)
    with published(place, job.force, may_be_done=True) as moved:
        written.replace(moved)
    return place.stat().st_size


def _counted(given: Input, job: Job, outcome: Outcome, tick: Tick) -> Iterator[Scan]:
    def batches(scan: Scan, number: int) -> Iterator[PointCloud]:
        done = 0
        for batch in scan.batches():
            tick((number + (min(done / scan.count, 1) if scan.count else 0)) / max(given.frames, 1))
            done, outcome.points = done + len(batch), outcome.points + len(batch)
            yield batch

    for number, original in enumerate(given.scans):
        outcome.frames += 1
        scan = edited(original, job)
        yield replace(scan, batches=partial(batches, scan, number))


def _encode(scans: Iterator[Scan], first: Scan | None, given: Input, target: Path, job: Job, outcome: Outcome) -> None:
    with published(target, job.force, given.files, job.resume) as staged, staged.open("w+b") as file:
        targets.write_recording(file, scans, job, target.parent, given.frames == 1)
        outcome.target_size = file.tell()
        os.fsync(file.fileno())  # The original may be deleted next.
        with Archive(file, job.own_models, job.threads) as archive:
            review(archive, first, outcome, job)


def _export(scans: Iterator[Scan], first: Scan | None, given: Input, target: Path, job: Job, outcome: Outcome) -> None:
    is_recording = given.frames != 1 or (first and first.name is not None and job.frame is None)
    is_bag = bool(bag_suffix(target.name)) or job.format == ROS2_FOLDER
    is_folder = not is_bag and (target.is_dir() or (is_recording and not io.is_supported(target)))
    if is_folder and not target.is_dir() and target.suffix and not job.resume:
        raise FormatError(f"{target.name} has no supported suffix; to get a folder of that name, make it first")
    if given.frames != 1 and not (is_bag or is_folder):
        raise ValueError(f"the input has {given.frames:,} frames; write a folder or a bag, or choose one with --frame")
    if job.format not in (None, ROS2_FOLDER) and not (is_folder or target.name.lower().endswith(job.format or "")):
        raise ValueError(f"--format is for the files in a folder; the suffix of {target.name} gives its format")
    if is_bag and target.is_dir():
        raise ValueError(f"{target} is a folder, which is never overwritten; remove it, or name another output")
    inside = is_folder and target.is_dir()
    with published(target / "frames" if inside else target, job.force, given.files, job.resume) as staged:
        if is_bag:
            targets.write_bag(staged, scans)
        elif is_folder:
            folder = staged.parent if inside else staged
            folder.mkdir(exist_ok=True)
            targets.write_scans(folder, scans, job.format)
        else:
            for scan in scans:
                targets.write_cloud(staged, scan)
        for file in staged.parent.iterdir():
            label_files.refuse_stale((target if inside else target.parent) / file.name, file)
        outcome.target_size = _restore_label_file(staged, target, given.label_file, job)
        outcome.target_size += listing.size_of(listing.all_files(staged.parent))
        outcome.was_done = job.resume and is_same(staged, target) and staged.is_file()
