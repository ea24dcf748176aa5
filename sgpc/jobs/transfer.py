"""One input to one output: encoding, decoding and converting are the same job."""

import filecmp
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from sgpc import io
from sgpc.archive import Archive
from sgpc.atomic import replacing
from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.files import is_sgpc
from sgpc.io import label_files
from sgpc.jobs import listing, resume, targets
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job, Tick
from sgpc.jobs.outcome import Outcome, noting
from sgpc.jobs.review import review
from sgpc.jobs.sources import Input, Scan, check_exists, opened

ROS2_FOLDER = ".rosbag2"  # As a format.


def transfer(source: Path, target: Path, job: Job, tick: Tick) -> Outcome:
    """The output appears whole or not at all. A `target` that is a folder, or has no suffix, gets a file a frame."""
    outcome = Outcome(source, target)
    check_exists(source)
    if target.exists() and target.samefile(source):
        raise ValueError(f"{target} is the input; name another output")
    work = resume.fingerprint(source, job) if job.resume else b""
    if job.resume and resume.is_done(target, work):
        return replace(outcome, was_done=True)
    if target.is_file() and not (job.force or job.resume):
        raise _exists(target)
    with noting(outcome.notes), opened(source, job, target) as given:
        outcome.source_size, outcome.promises = listing.size_of(given.files), given.promises
        scans = _counted(given, job, outcome, tick)
        if is_sgpc(target):
            _encode(scans, given, target, job, outcome)
        else:
            _export((scan for scan, _ in scans), given, target, job, outcome)
    if job.resume:
        resume.mark_done(outcome.target or target, work)
    return outcome


def _counted(given: Input, job: Job, outcome: Outcome, tick: Tick) -> Iterator[tuple[Scan, dict[str, Any]]]:
    for number, original in enumerate(given.scans):
        scan, notes = edited(original, job)

        def batches(scan: Scan = scan, number: int = number) -> Iterator[PointCloud]:
            done = 0
            for batch in scan.batches():
                tick((number + min(done / (scan.count or 1), 1) * bool(scan.count)) / max(given.frames, 1))
                done, outcome.points = done + len(batch), outcome.points + len(batch)
                yield batch

        outcome.frames += 1
        yield replace(scan, batches=batches), notes


def _encode(scans: Any, given: Input, target: Path, job: Job, outcome: Outcome) -> None:
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {target}: the folder {target.parent} does not exist")
    # The long part of the work goes into a file with no name, which not even a kill leaves behind.
    with tempfile.TemporaryFile(dir=target.parent) as scratch:
        targets.write_recording(scratch, scans, job, target.parent, given.frames == 1)
        with Archive(scratch, _own_model(job), job.threads) as archive:
            review(archive, outcome, job)
        with _publishing(target, given, job) as staged, staged.open("wb") as file:
            scratch.seek(0)
            shutil.copyfileobj(scratch, file)
            outcome.target_size = file.tell()
            file.flush()
            os.fsync(file.fileno())  # The original may be deleted next.


def _export(scans: Iterator[Scan], given: Input, target: Path, job: Job, outcome: Outcome) -> None:
    first = list(islice(scans, 1))
    scans = chain(first, scans)
    is_recording = given.frames != 1 or (first and first[0].name is not None and job.frame is None)
    is_bag = target.suffix.lower() in listing.BAG_SUFFIXES or job.format == ROS2_FOLDER
    is_folder = not is_bag and (target.is_dir() or (is_recording and not io.is_supported(target)))
    if is_folder and not target.is_dir() and target.suffix and not job.resume:
        raise FormatError(f"{target.name} has no supported suffix; to get a folder of that name, make it first")
    if given.frames != 1 and not (is_bag or is_folder):
        raise ValueError(f"the input has {given.frames:,} frames; write a folder or a bag, or choose one with --frame")
    if job.format not in (None, ROS2_FOLDER) and not (is_folder or target.name.lower().endswith(job.format or "")):
        raise ValueError(f"--format is for the files in a folder; the suffix of {target.name} gives its format")
    inside = is_folder and target.is_dir()
    with _publishing(target / "frames" if inside else target, given, job) as staged:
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
        outcome.target_size = listing.size_of(listing.all_files(staged.parent))


def _publishing(target: Path, given: Input, job: Job) -> AbstractContextManager[Path]:
    def check(written: Path, existing: Path) -> None:
        is_same = written.is_file() and existing.is_file() and filecmp.cmp(written, existing, shallow=False)
        if not is_same and existing.resolve() in inputs:
            raise ValueError(f"{existing} is part of the input; name another output")
        if not (job.force or (is_same and (job.resume or existing != target))):
            raise _exists(existing)

    inputs = {file.resolve() for file in given.files}
    return replacing(target, check)


def _exists(path: Path) -> ValueError:
    return ValueError(f"{path} exists; pass --force to overwrite it")


def _own_model(job: Job) -> list[Path]:
    model = getattr(job.encoding.get("method"), "model", None)
    return [Path(model)] if model and Path(model).is_file() else []
