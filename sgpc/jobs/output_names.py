"""Where an output goes if the user does not name its file."""

from contextlib import suppress
from pathlib import Path

from sgpc.archive import Archive
from sgpc.files import SUFFIX, is_sgpc
from sgpc.io.suffixes import BAG_SUFFIXES, ROS2_FOLDER
from sgpc.jobs import listing
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import FAULTS, noting
from sgpc.jobs.scans import stored_name
from sgpc.jobs.targets import has_format, with_format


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


def converted_name(source: Location, job: Job) -> str:
    return encoded_name(source) if job.format == SUFFIX else decoded_name(source, job)


def file_target(source: Location, target: Path | None, job: Job) -> Path:
    """Where the output of one input goes if the user names none, or a folder. A recording's frames fill that folder."""
    if target is None or (target.is_dir() and not _peek(source, job)[0]):
        return (target or beside(source)) / converted_name(source, job)
    if not (target.suffix or target.is_dir() or job.format == ROS2_FOLDER or _peek(source, job)[0]):
        raise ValueError(f"there is no folder {target}; make it first, or name a file such as {target}.ply")
    return target


def beside(source: Location) -> Path:
    """The folder of an output if the user names none. The input may be the working folder, as a bag."""
    if not isinstance(source, Path):
        return Path()
    return source.parent if source.name not in ("", "..") else source.resolve().parent


def folder_target(source: Location, target: Path | None) -> Path:
    """A folder's output if the user names none: in place, or for a URL a folder of that name here."""
    return target or (source if isinstance(source, Path) else Path(source.name))


def _peek(source: Location, job: Job) -> tuple[bool, str | None]:
    """Whether the input gives a recording, and the suffix that suits a `.sgpc` file's cloud best."""
    if is_sgpc(source):
        # Decoding it will tell what is wrong.
        with suppress(*FAULTS, IndexError), noting([]), Archive(source) as archive:
            info = archive.info(job.frame or 0) if len(archive) else None
            origin = info.fields.source if info else None
            is_recording = info is None or len(archive) > 1 or stored_name(info) is not None
            suffix = f".{origin.format}" if origin and origin.format in ("las", "pcd") else None
            return is_recording and job.frame is None, suffix
    return job.frame is None and (source.is_dir() or listing.is_bag(source)), None
