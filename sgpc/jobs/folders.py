"""A folder as one task for each of its files. A cloud's output path comes from its input's path alone."""

import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sgpc import folder_models, io
from sgpc.archive import Archive
from sgpc.errors import FormatError
from sgpc.files import SUFFIX, is_sgpc
from sgpc.frames.encoder import Settings
from sgpc.io.names import NoPointsError
from sgpc.io.suffixes import BAG_SUFFIXES, FORMATS
from sgpc.jobs import bag_names, copies, listing
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import FAULTS, LeftOutError, Outcome, noting, some
from sgpc.jobs.output import published
from sgpc.jobs.runner import Task
from sgpc.jobs.scans import stored_edit, stored_name
from sgpc.jobs.sources import advice_on_losses
from sgpc.jobs.targets import has_format, with_format
from sgpc.jobs.transfer import ROS2_FOLDER, transfer
from sgpc.jobs.verification.files import verify


class Plan(NamedTuple):
    tasks: list[Task]
    notes: list[str]  # On the files that have no task.
    job: Job


def encoded_name(source: Location) -> str:
    return source.absolute().name + SUFFIX


def decoded_name(source: Location, job: Job) -> str:
    """`a.las.sgpc` gives `a.las`, and so does `a.sgpc` if it came from LAS. A recording of scans gives a folder."""
    name = source.stem if is_sgpc(source) else source.name
    is_recording, own_suffix = _peek(source, job)
    if name.lower().endswith(BAG_SUFFIXES) and job.format is None:
        return name
    if is_recording or job.format == ROS2_FOLDER:
        return name.replace(".", "_") if has_format(name) else name
    return with_format(name, job.format or (None if has_format(name) else own_suffix))


def file_target(source: Location, target: Path | None, job: Job) -> Path:
    """Where the output of one input goes if the user names none, or a folder. A recording's frames fill that folder."""
    if target is None or (target.is_dir() and not _peek(source, job)[0]):
        return (target or beside(source)) / (
            encoded_name(source) if job.format == SUFFIX else decoded_name(source, job)
        )
    return target


def beside(source: Location) -> Path:
    """The folder of a file's output if the user names none."""
    return source.parent if isinstance(source, Path) else Path()


def folder_target(source: Location, target: Path | None) -> Path:
    """A folder's output if the user names none: in place, or for a URL a folder of that name here."""
    return target or (source if isinstance(source, Path) else Path(source.name))


def _peek(source: Location, job: Job) -> tuple[bool, str | None]:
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


def plan_encoding(source: Location, target: Path, job: Job) -> Plan:
    paths, reasons = listing.sorted_out(source, job)
    bags = bag_names.raw_bags_in(source)
    paths = bag_names.outside(paths, bags) + bags
    tasks = _tasks(source, paths, target, encoded_name, reasons)
    copies_rest = not (job.only_clouds or _is_in_place(source, target))
    tasks = [task._replace(work=_encode_or_copy if copies_rest else _encode_or_leave) for task in tasks]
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
    return Task(_encode_bag, task.source, task.other.with_name(bag_names.compressed_name(task.source)))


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
    tasks = [task._replace(work=_decode_bag) if listing.is_bag(task.source) else task for task in tasks]
    # A folder that was encoded in place may still hold its originals.
    originals = [
        path for task in tasks if (path := _original(task.source)).is_file() or (path.is_dir() and listing.is_bag(path))
    ]
    others = [] if _is_in_place(source, target) else _others(source, tasks, target, job, originals)
    others = [path for path in others if not folder_models.NAME.fullmatch(path.name)]
    if not job.only_clouds:
        tasks += [
            Task(copies.copy, source / path, target / path.parent / copies.restored_name(path)) for path in others
        ]
    notes = _naming("not copied", others) if job.only_clouds else []
    return Plan(_without_clashes(tasks), notes, replace(job, root=target.absolute()))


def plan_conversion(source: Location, target: Path, job: Job) -> Plan:
    def name(path: Location) -> str:
        return encoded_name(path) if job.format == SUFFIX else decoded_name(path, job)

    paths = listing.sorted_out(source, job)[0] + (listing.archives_in(source) if job.format != SUFFIX else [])
    tasks = _tasks(source, paths, target, name)
    return Plan(_without_clashes(tasks), _naming("not converted", _others(source, tasks, target, job)), job)


def plan_verification(folder: Location, originals: Location | None, job: Job) -> Plan:
    """Each original must have its `.sgpc` file, or be stored in one, or have its copy."""
    archives = _encoded_in(folder)
    if originals is None:
        return Plan([Task(verify_any, path, None) for path in archives], [], job)
    if not originals.is_dir():
        raise ValueError(f"the originals of a folder must be a folder, which {originals} is not")
    job = replace(job, root=originals.absolute())
    pairs = {path: originals / listing.way(_original(path), folder) for path in archives}
    tasks = [Task(verify_any, path, original) for path, original in pairs.items()]
    others = listing.left_out(originals, listing.used_files(pairs.values(), job.labels), folder, with_empty=True)
    is_in_place = _is_in_place(originals, folder)
    if not (is_in_place or job.only_clouds or _holds_only_clouds(archives[0])):
        copied = (folder / path.parent / copies.archived_name(path) for path in others)
        tasks += [Task(copies.verify_copy, originals / path, copy) for path, copy in zip(others, copied, strict=True)]
        return Plan(tasks, [], job)
    clouds = {*listing.sorted_out(originals, job)[0], *listing.used_files(bag_names.raw_bags_in(originals), None)}
    tasks += [Task(_missing, originals / path, None) for path in others if originals / path in clouds]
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


def verify_any(path: Location, original: Location | None, job: Job, tick: Tick) -> Outcome:
    """A `.sgpc` file or a bag."""
    if not listing.is_bag(path):
        return verify(path, original, job, tick)
    from sgpc.jobs.verification.bags import verify_bag  # Like the next two, only for a job on a bag.

    return verify_bag(path, original, job, tick)


def _encode_bag(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    from sgpc.jobs.bags import encode_bag

    return encode_bag(source, target, replace(job, layout=None, resume=True), tick)


def _decode_bag(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    from sgpc.jobs.bags import decode_bag

    return decode_bag(source, target, replace(job, resume=True), tick)


def _is_in_place(source: Location, target: Location) -> bool:
    return source.resolve() == target.resolve()


def _tasks(
    source: Location, paths: list[Location], target: Path, name: Callable[[Location], str], reasons: Sequence[str] = ()
) -> list[Task]:
    """One for each cloud. `reasons` tell why other files are none."""
    if target.exists() and not target.is_dir():
        raise ValueError(f"{target} is a file; the output of a folder is a folder")
    paths = [path for path in paths if not listing.is_earlier_output(listing.way(path, source), source, target)]
    if not paths:
        raise FormatError("; ".join([f"{source} holds no cloud file", *reasons[:1]]))
    return [Task(_transfer, path, target / listing.way(path, source).parent / name(path)) for path in paths]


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
    return [task if claims[_place(task.other)] == 1 else task._replace(work=_clash) for task in tasks]


def _place(path: Location | None) -> str:
    """The usual file systems of Windows and macOS ignore letter case."""
    return str(path) if sys.platform == "linux" else str(path).lower()


def _transfer(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    target.parent.mkdir(parents=True, exist_ok=True)
    job = job if listing.is_bag(source) else replace(job, topic=None)
    return transfer(source, target, replace(job, layout=listing.layout_for(source, job.layout), resume=True), tick)


def _encode_or_copy(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    """A file that would not come back as it is gets a copy."""
    known = FORMATS.get(source.suffix.lower())
    try:
        if known and not known.writer and (advice := advice_on_losses(source, job)):
            raise LeftOutError(f"{source.suffix.lower()} cannot be written again, only its points; {advice}")
        return _transfer(source, target, job, tick)
    except (LeftOutError, NoPointsError) as error:
        outcome = copies.copy(source, target.with_name(source.name), job, tick)
        return replace(outcome, notes=[f"copied as it is, since {error}"])


def _encode_or_leave(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    try:
        return _transfer(source, target, job, tick)
    except NoPointsError:
        return _left(source)


def _left(source: Location) -> Outcome:
    return Outcome(source, is_left=True, notes=[f"not stored, so keep: {source.name}"])


def _clash(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    return Outcome(source, target, error=f"another file would also be written as {target}")


def _missing(source: Location, _: None, job: Job, tick: Tick) -> Outcome:
    try:
        next(io.read_batches(source, 1))
    except NoPointsError:
        return _left(source)
    except FAULTS:  # A faulty cloud is missed too.
        pass
    return Outcome(source, error="it has no .sgpc file")
