"""A command's output: whole or not at all, and never over an input."""

import filecmp
import os
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from sgpc.atomic import check_folder, replacing
from sgpc.jobs.job import Location


def check_output(path: Path, force: bool, *inputs: Location) -> None:
    """For use before the long work."""
    if path.exists() and any(isinstance(source, Path) and path.samefile(source) for source in inputs):
        raise ValueError(f"{path} is the input; name another output")
    if os.path.lexists(path) and not force:
        raise ValueError(f"{path} exists; pass --force to overwrite it")
    check_folder(path)


def free_names(stem: str, suffixes: Iterable[str], force: bool) -> list[Path]:
    """For output that the user did not name: a.png, or else a-2.png and so on."""
    paths, number = [Path(stem + suffix) for suffix in suffixes], 1
    while not force and any(map(os.path.lexists, paths)):
        number += 1
        paths = [path.with_stem(f"{stem}-{number}") for path in paths]
    return paths


@contextmanager
def published(target: Path, force: bool, inputs: Iterable[Location] = (), may_be_done: bool = False) -> Iterator[Path]:
    """As `replacing`. A side file that is already there with the same bytes needs no `force`.

    With `may_be_done`, neither does the target.
    """
    input_ids = cache(lambda: {_file_id(file) for file in inputs if isinstance(file, Path)})

    def check(written: Path, existing: Path) -> None:
        is_input = existing.exists() and _file_id(existing) in input_ids()
        if force and not is_input:
            return
        is_same = written.is_file() and existing.is_file() and filecmp.cmp(written, existing, shallow=False)
        if is_input and not is_same:
            raise ValueError(f"{existing} is part of the input; name another output")
        check_output(existing, force or (is_same and (may_be_done or existing != target)))

    with ExitStack() as until_moved, replacing(target, check) as staged:
        yield staged
        # Several files move one by one, and a signal must not stop that halfway.
        for number in (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ():
            until_moved.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """In the system's temporary folder."""
    with tempfile.TemporaryDirectory(prefix="sgpc-") as folder:
        yield Path(folder)


def _file_id(path: Path) -> tuple[int, int]:
    """The same through any link, and in any letter case."""
    status = path.stat()
    return status.st_dev, status.st_ino
