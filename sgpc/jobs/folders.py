"""A folder as one task for each of its files. A cloud's output path comes from its input's path alone."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sgpc import folder_models
from sgpc.archive import Archive
from sgpc.errors import FormatError
from sgpc.files import SUFFIX, is_sgpc
from sgpc.frames.encoder import Settings
from sgpc.jobs import bag_names, copies, file_work, listing
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import FAULTS, noting, some
from sgpc.jobs.output import published
from sgpc.jobs.output_names import converted_name, decoded_name, encoded_name
from sgpc.jobs.runner import Task
from sgpc.jobs.scans import stored_edit


class Plan(NamedTuple):
    tasks: list[Task]
    notes: list[str]  # On the files that have no task.
    job: Job


def plan_encoding(source: Location, target: Path, job: Job) -> Plan:
    paths, reasons = listing.clouds_and_reasons(source, job)
    bags = bag_names.raw_bags_in(source)
    paths = bag_names.outside(paths, bags) + bags
    tasks = _tasks(source, paths, target, encoded_name, reasons)
    copies_rest = not (job.only_clouds or _is_in_place(source, target))
    work = file_work.encode_or_copy if copies_rest else file_work.encode_or_leave
    tasks = [task._replace(work=work) for task in tasks]
    if job.topic is None:
        tasks = [_on_whole_bag(task) if listing.is_bag(task.source) else task for task in tasks]
    others = _others(source, tasks, target, job)
    job = replace(_with_shared_model(job, target), root=source.absolute())
    if _is_in_place(source, target):  # What is no cloud stays where it is.
        return Plan(_without_clashes(tasks), [], job)
    if job.only_clouds:
        notes = _naming("not stored, so keep", others)
    else:
        tasks += [
            Task(copies.copy, source / path, target / path.parent / copies.archived_name(path)) for path in others
        ]
        notes = []
    notes += [f"taken for no cloud: {reason}" for reason in reasons[:1]]
    return Plan(_without_clashes(tasks), notes, job)


def _on_whole_bag(task: Task) -> Task:
    assert task.other
    return Task(file_work.encode_bag, task.source, task.other.with_name(bag_names.compressed_name(task.source)))


def _with_shared_model(job: Job, target: Path) -> Job:
    """A custom model is written once, at the top of the output, and not into each file."""
    settings = Settings.of(**job.encoding)
    if settings.method.model is None or settings.weights.is_bundled or not settings.embed_model:
        return job
    target.mkdir(parents=True, exist_ok=True)
    with published(target / folder_models.name_of(settings.weights.id), job.force, may_be_done=True) as staged:
        staged.write_bytes(settings.weights.data)
    return replace(job, encoding={**job.encoding, "embed_model": False})


def plan_decoding(source: Location, target: Path, job: Job) -> Plan:
    tasks = _tasks(source, _encoded_in(source), target, lambda path: _restored_name(path, job))
    tasks = [task._replace(work=file_work.decode_bag) if listing.is_bag(task.source) else task for task in tasks]
    # A folder that was encoded in place may still hold its originals.
    originals = [path for task in tasks if (path := _original(task.source)).is_file() or listing.is_bag_folder(path)]
    others = [] if _is_in_place(source, target) else _others(source, tasks, target, job, originals)
    others = [path for path in others if not folder_models.NAME.fullmatch(path.name)]
    if not job.only_clouds:
        tasks += [
            Task(copies.copy, source / path, target / path.parent / copies.restored_name(path)) for path in others
        ]
    notes = _naming("not copied", others) if job.only_clouds else []
    return Plan(_without_clashes(tasks), notes, replace(job, root=target.absolute()))


def plan_conversion(source: Location, target: Path, job: Job) -> Plan:
    paths = listing.clouds_and_reasons(source, job)[0] + (listing.archives_in(source) if job.format != SUFFIX else [])
    tasks = _tasks(source, paths, target, lambda path: converted_name(path, job))
    return Plan(_without_clashes(tasks), _naming("not converted", _others(source, tasks, target, job)), job)


def plan_verification(folder: Location, originals: Location | None, job: Job) -> Plan:
    """Each original must have its `.sgpc` file, or be stored in one, or have its copy."""
    archives = _encoded_in(folder)
    if originals is None:
        return Plan([Task(file_work.verify_any, path, None) for path in archives], [], job)
    if not originals.is_dir():
        raise ValueError(f"the originals of a folder must be a folder, which {originals} is not")
    job = replace(job, root=originals.absolute())
    pairs = {path: originals / listing.relative(_original(path), folder) for path in archives}
    tasks = [Task(file_work.verify_any, path, original) for path, original in pairs.items()]
    others = listing.left_out(originals, listing.used_files(pairs.values(), job.labels), folder, with_empty=True)
    is_in_place = _is_in_place(originals, folder)
    if not (is_in_place or job.only_clouds or _holds_only_clouds(archives[0])):
        copied = (folder / path.parent / copies.archived_name(path) for path in others)
        tasks += [Task(copies.verify_copy, originals / path, copy) for path, copy in zip(others, copied, strict=True)]
        return Plan(tasks, [], job)
    bag_files = listing.used_files(bag_names.raw_bags_in(originals), None)
    clouds = {*listing.clouds_and_reasons(originals, job)[0], *bag_files}
    tasks += [Task(file_work.report_missing, originals / path, None) for path in others if originals / path in clouds]
    left = [] if is_in_place else [path for path in others if originals / path not in clouds]
    return Plan(tasks, _naming("not stored, so keep", left), job)


def _holds_only_clouds(path: Location) -> bool:
    """Whether the file was made under `--only-clouds`."""
    with suppress(*FAULTS, IndexError), noting([]), Archive(path) as archive:  # Its own task tells what is wrong.
        return stored_edit(archive.info(), "only_clouds") is True
    return False


def archives_of(folder: Location) -> list[Location]:
    if archives := listing.archives_in(folder):
        return archives
    raise FormatError(f"{folder} holds no {SUFFIX} file")


def _encoded_in(folder: Location) -> list[Location]:
    """The `.sgpc` files and the compressed bags."""
    bags = bag_names.compressed_bags_in(folder)
    return bag_names.outside(listing.archives_in(folder) if bags else archives_of(folder), bags) + bags


def _original(encoded: Location) -> Location:
    return encoded.with_suffix("") if is_sgpc(encoded) else encoded.with_name(bag_names.original_name(encoded) or "")


def _restored_name(encoded: Location, job: Job) -> str:
    return decoded_name(encoded, job) if is_sgpc(encoded) else _original(encoded).name


def _is_in_place(source: Location, target: Location) -> bool:
    return source.resolve() == target.resolve()


def _tasks(
    source: Location, paths: list[Location], target: Path, name: Callable[[Location], str], reasons: Sequence[str] = ()
) -> list[Task]:
    """One for each cloud. `reasons` tell why other files are none."""
    if target.exists() and not target.is_dir():
        raise ValueError(f"{target} is a file; the output of a folder is a folder")
    paths = [path for path in paths if not listing.is_earlier_output(listing.relative(path, source), source, target)]
    if not paths:
        raise FormatError("; ".join([f"{source} holds no cloud file", *reasons[:1]]))
    outputs = [target / listing.relative(path, source).parent / name(path) for path in paths]
    return [Task(file_work.transfer_file, path, output) for path, output in zip(paths, outputs, strict=True)]


def _others(
    source: Location, tasks: list[Task], target: Path, job: Job, also_used: Sequence[Location] = ()
) -> list[Path]:
    """What no task reads or writes, relative to `source`."""
    used = listing.used_files([*(task.source for task in tasks), *also_used], job.labels)
    return listing.left_out(source, [*used, *(task.other for task in tasks if task.other)], target, with_empty=True)


def _naming(title: str, paths: list[Path]) -> list[str]:
    return [f"{title}: {some(paths)}"] if paths else []


def _without_clashes(tasks: list[Task]) -> list[Task]:
    claims = Counter(_place(task.other) for task in tasks)
    return [task if claims[_place(task.other)] == 1 else task._replace(work=file_work.report_clash) for task in tasks]


def _place(path: Location | None) -> str:
    """The usual file systems of Windows and macOS ignore letter case."""
    return str(path) if sys.platform == "linux" else str(path).lower()
