"""A folder as one task for each of its files. Output paths come from the input's paths, never from inside a file."""

import sys
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from sgpc.archive import Archive
from sgpc.errors import FormatError
from sgpc.files import SUFFIX, is_sgpc
from sgpc.jobs import listing
from sgpc.jobs.job import Job, Tick
from sgpc.jobs.outcome import FAULTS, Outcome, noting, some
from sgpc.jobs.runner import Task
from sgpc.jobs.sources import stored_name
from sgpc.jobs.targets import has_format, with_format
from sgpc.jobs.transfer import ROS2_FOLDER, transfer

Plan = tuple[list[Task], list[str]]  # The tasks, and notes on the files that have none.


def encoded_name(source: Path) -> str:
    return source.absolute().name + SUFFIX


def decoded_name(source: Path, job: Job) -> str:
    """`a.las.sgpc` gives `a.las`, and so does `a.sgpc` if it came from LAS. A recording of scans gives a folder."""
    name = source.stem if is_sgpc(source) else source.name
    is_recording, own_suffix = _peek(source, job)
    if name.lower().endswith(listing.BAG_SUFFIXES) and job.format is None:
        return name
    if is_recording or job.format == ROS2_FOLDER:
        return name.replace(".", "_") if has_format(name) else name
    return with_format(name, job.format or (None if has_format(name) else own_suffix))


def file_target(source: Path, target: Path | None, job: Job) -> Path:
    """Where the output of one input goes if the user names none, or a folder. A recording's frames fill that folder."""
    if target is None or (target.is_dir() and not _peek(source, job)[0]):
        return (target or source.parent) / (encoded_name(source) if job.format == SUFFIX else decoded_name(source, job))
    return target


def _peek(source: Path, job: Job) -> tuple[bool, str | None]:
    """Whether the input gives a recording, and the suffix that suits a `.sgpc` file's cloud best."""
    if is_sgpc(source):
        with (
            suppress(*FAULTS, IndexError),
            noting([]),
            Archive(source) as archive,
        ):  # Decoding it will tell what is wrong.
            info = archive.info(job.frame or 0) if len(archive) else None
            origin = info.fields.source if info else None
            is_recording = info is None or len(archive) > 1 or stored_name(info) is not None
            suffix = f".{origin.format}" if origin and origin.format in ("las", "pcd") else None
            return is_recording and job.frame is None, suffix
    return job.frame is None and (source.is_dir() or listing.is_bag(source)), None


def plan_encoding(source: Path, target: Path, job: Job) -> Plan:
    return _plan(source, _inputs(source), target, encoded_name, job, "not stored, so keep")


def plan_decoding(source: Path, target: Path, job: Job) -> Plan:
    return _plan(source, _archives(source), target, lambda path: decoded_name(path, job), job, "not decoded")


def plan_conversion(source: Path, target: Path, job: Job) -> Plan:
    def name(path: Path) -> str:
        return encoded_name(path) if job.format == SUFFIX else decoded_name(path, job)

    paths = listing.clouds_in(source) + (listing.archives_in(source) if job.format != SUFFIX else [])
    return _plan(source, paths, target, name, job, "not converted")


def plan_verification(folder: Path, originals: Path | None, job: Job) -> Plan:
    from sgpc.jobs.verification.files import verify

    archives = _archives(folder)
    if originals is None:
        return [Task(verify, path, None) for path in archives], []
    if not originals.is_dir():
        raise ValueError(f"the originals of a folder must be a folder, which {originals} is not")
    pairs = {path: originals / path.relative_to(folder).with_suffix("") for path in archives}
    clouds, paired = _inputs(originals), set(pairs.values())
    tasks = [Task(verify, path, original) for path, original in pairs.items()]
    tasks += [Task(_missing, path, None) for path in clouds if paired.isdisjoint([path, *path.parents])]
    used = listing.used_files(clouds, job.labels)
    others = listing.left_out(originals, used, folder)
    return tasks, [f"not stored, so keep: {some(others)}"] if others else []


def _archives(folder: Path) -> list[Path]:
    if archives := listing.archives_in(folder):
        return archives
    raise FormatError(f"{folder} holds no {SUFFIX} file")


def _inputs(folder: Path) -> list[Path]:
    bags = [path for path in listing.all_files(folder) if listing.is_bag(path) and not path.name.startswith(".")]
    return listing.clouds_in(folder) + bags


def _plan(source: Path, paths: list[Path], target: Path, name: Callable[[Path], str], job: Job, left: str) -> Plan:
    if target.exists() and not target.is_dir():
        raise ValueError(f"{target} is a file; the output of a folder is a folder")
    root, output = source.resolve(), target.resolve()
    if output != root and output.is_relative_to(root):  # An earlier run's output is not input.
        paths = [path for path in paths if not (root / path.relative_to(source)).is_relative_to(output)]
    if not paths:
        raise FormatError(f"{source} holds no cloud file")
    targets = [target / path.parent.relative_to(source) / name(path) for path in paths]
    claims = Counter(map(_place, targets))
    pairs = zip(paths, targets, strict=True)
    tasks = [Task(_transfer if claims[_place(to)] == 1 else _clash, path, to) for path, to in pairs]
    used = listing.used_files(paths, job.labels)
    others = listing.left_out(source, [*used, *targets], target)
    return tasks, [f"{left}: {some(others)}"] if others else []


def _place(path: Path) -> str:
    """The usual file systems of Windows and macOS ignore letter case."""
    return str(path) if sys.platform == "linux" else str(path).lower()


def _transfer(source: Path, target: Path, job: Job, tick: Tick) -> Outcome:
    target.parent.mkdir(parents=True, exist_ok=True)
    job = job if listing.is_bag(source) else replace(job, topic=None)
    return transfer(source, target, replace(job, resume=True), tick)


def _clash(source: Path, target: Path, job: Job, tick: Tick) -> Outcome:
    return Outcome(source, target, error=f"another file would also be written as {target}")


def _missing(source: Path, _: None, job: Job, tick: Tick) -> Outcome:
    return Outcome(source, error="it has no .sgpc file")
