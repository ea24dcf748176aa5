"""Which files a path stands for."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from sgpc import atomic, io
from sgpc.files import is_sgpc
from sgpc.io import label_files

BAG_SUFFIXES = (".bag", ".mcap", ".db3")


def is_bag(path: Path) -> bool:
    if not path.is_dir() or not (path / "metadata.yaml").exists():  # Importing sgpc.ros is not worth it.
        return path.suffix.lower() in BAG_SUFFIXES and not path.is_dir()
    from sgpc import ros

    return ros.is_bag(path)


def is_folder(path: Path) -> bool:
    return path.is_dir() and not is_bag(path)


def all_files(folder: Path) -> list[Path]:
    """In and below a folder, with links to folders as files. A folder that cannot be listed is an error."""

    def refuse(error: OSError) -> None:
        raise error

    found: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(atomic.PREFIX)]
        found += [Path(parent, name) for name in names]
        found += [Path(parent, name) for name in folders if Path(parent, name).is_symlink()]
    return sorted(found, key=lambda path: path.parts)  # Windows would ignore letter case.


def clouds_in(folder: Path) -> list[Path]:
    """With 2.bin before 10.bin."""

    def order(path: Path) -> list[str]:
        return [re.sub(r"(?<![\d.])\d+", lambda number: number[0].zfill(32), part) for part in path.parts]

    return sorted(io.find_clouds(folder), key=order)


def archives_in(folder: Path) -> list[Path]:
    return [path for path in all_files(folder) if is_sgpc(path) and not path.name.startswith(".") and path.is_file()]


def label_file(labels: str | None) -> Path | None:
    """The file that `--labels` names, if it does not name a field."""
    return None if labels is None else label_files.choose(Path(), labels)


def files_of(path: Path, labels: str | None = None) -> list[Path]:
    """A cloud's file and its label file, or the files of a folder."""
    if path.is_dir():
        return all_files(path)
    return [path, *filter(None, [label_files.choose(path, labels)])]


def used_files(paths: Iterable[Path], labels: str | None) -> list[Path]:
    """Of the clouds of a folder."""
    if label_file(labels):
        raise ValueError("one label file cannot serve a whole folder; --labels may name a field")
    return [file for path in paths for file in files_of(path, labels)]


def size_of(files: Iterable[Path]) -> int:
    return sum(file.stat().st_size for file in files)


def left_out(folder: Path, used: Iterable[Path], output: Path | None = None) -> list[Path]:
    """The files of a folder that are neither `used` nor output, relative to it."""
    known = {file.absolute() for file in used}
    inside = output.resolve() if output and output.resolve() != folder.resolve() else None
    root = folder.resolve()
    others = (file.relative_to(folder) for file in all_files(folder) if file.absolute() not in known)
    return [
        file
        for file in others
        if not (inside and inside.is_relative_to(root) and (root / file).is_relative_to(inside))
        and not (output and is_sgpc(file) and (folder / file).with_suffix("").absolute() in known)
    ]
