"""Which files a path stands for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sgpc import atomic, io
from sgpc.errors import FormatError, LimitError
from sgpc.files import is_sgpc
from sgpc.io import label_files
from sgpc.io.places import Url
from sgpc.io.suffixes import ARRAYS, FORMATS, GENERAL_TEXT, RAW, TEXT, bag_suffix
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import noting

GENERAL_BINARY = (".bin", ".npy", ".npz")  # Files of any kind have these suffixes.
UNFINISHED = re.compile(re.escape(atomic.PREFIX) + r"\w{8}")  # The folder of an output that is being written.


def is_bag(path: Any) -> bool:
    if not path.is_dir():  # Importing sgpc.ros is not worth it.
        return bool(bag_suffix(path.name))
    from sgpc import ros

    return ros.is_bag(path)


def is_bag_folder(path: Location) -> bool:
    return path.is_dir() and is_bag(path)


def is_folder(path: Location) -> bool:
    return path.is_dir() and not is_bag(path)


def all_files(folder: Location, with_empty_folders: bool = False) -> list[Location]:
    """In and below a folder, with links to folders as files. A folder that cannot be listed is an error."""

    def refuse(error: OSError) -> None:
        raise error

    found: list[Location] = []
    if isinstance(folder, Url):
        for entry in folder.iterdir():
            found += all_files(entry) if entry.is_dir() and not UNFINISHED.fullmatch(entry.name) else [entry]
        return found
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not UNFINISHED.fullmatch(name)]
        found += [Path(parent, name) for name in names]
        found += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
        if with_empty_folders and not (folders or names) and Path(parent) != folder:
            found.append(Path(parent))
    return sorted(found, key=lambda path: path.parts)  # Windows would ignore letter case.


def clouds_in(folder: Location, layout: str | None = None) -> list[Any]:
    """By their names, and text by its header too. With 2.bin before 10.bin."""

    def order(path: Location) -> list[str]:
        return [re.sub(r"(?<![\d.])\d+", lambda number: number[0].zfill(32), part) for part in path.parts]

    return sorted(io.find_clouds(folder, layout), key=order)


def clouds_and_reasons(folder: Location, job: Job) -> tuple[list[Location], list[str]]:
    """The clouds of a folder, and why other files that have a cloud's suffix are none.

    Files are tried only for a job that answers for the rest. For any other, reading them names the fault.
    """
    if label_file(job.labels):
        raise ValueError("one label file cannot serve a whole folder; --labels may name a field")
    paths = clouds_in(folder, job.layout)
    faults = {path: _fault(path, job) for path in paths} if job.keeps_all or job.only_clouds else {}
    clouds = [path for path in paths if not faults.get(path)]
    reasons = list(filter(None, faults.values()))
    return clouds, reasons


def layout_for(path: Location, layout: str | None) -> str | None:
    """In a folder, a layout is for the files that do not name their own fields."""
    return layout if FORMATS.get(path.suffix.lower()) in (RAW, TEXT, ARRAYS) else None


def _fault(path: Location, job: Job) -> str | None:
    suffix = path.suffix.lower()
    if not path.is_file():
        return f"{path.name} is no file"
    if suffix not in GENERAL_BINARY and not (job.layout and suffix in GENERAL_TEXT):
        return None
    try:
        with noting([]):
            next(io.read_batches(path, 1, labels=job.labels, layout=job.layout))
    except (FormatError, LimitError) as error:
        return str(error)
    return None


def archives_in(folder: Location) -> list[Location]:
    return [path for path in all_files(folder) if is_sgpc(path) and not path.name.startswith(".") and path.is_file()]


def label_file(labels: str | None) -> Any:
    """The file that `--labels` names, if it does not name a field."""
    return None if labels is None else label_files.choose(Path(), labels)


def files_of(path: Location, labels: str | None = None) -> list[Location]:
    """A cloud's file and its label file, or the files of a folder."""
    if path.is_dir():
        return all_files(path)
    if is_bag(path):
        from sgpc.ros.storage.sqlite_file import side_files

        return [path, *side_files(path)]
    own: Any = label_files.choose(path, labels)
    return [path, own] if own else [path]


def used_files(paths: Iterable[Location], labels: str | None) -> list[Location]:
    """Of the clouds of a folder."""
    return [file for path in paths for file in files_of(path, labels)]


def size_of(files: Iterable[Location]) -> int:
    return sum(file.stat().st_size for file in files)


def relative(path: Location, folder: Location) -> Path:
    """The path from a folder to a file in it."""
    return Path(*path.parts[len(folder.parts) :])


def is_within(path: Location, folder: Location) -> bool:
    """After following links."""
    own, parts = path.resolve().parts, folder.resolve().parts
    return type(path) is type(folder) and own[: len(parts)] == parts


def left_out(
    folder: Location, used: Iterable[Location], output: Location | None = None, with_empty: bool = False
) -> list[Path]:
    """The files of a folder that are neither `used` nor output, relative to it."""
    known = set(map(_identity, used))
    unused = [relative(file, folder) for file in all_files(folder, with_empty) if _identity(file) not in known]
    return [own for own in unused if not (output and is_earlier_output(own, folder, output))]


def is_earlier_output(inside: Path, folder: Location, output: Location) -> bool:
    """Whether a file of `folder` lies in an output folder inside it."""
    if not is_within(output, folder) or is_within(folder, output):
        return False
    return inside.is_relative_to(relative(output.resolve(), folder.resolve()))


def _identity(file: Location) -> str:
    return str(file) if isinstance(file, Url) else os.path.abspath(file)  # noqa: PTH100
