"""What a folder holds besides clouds goes into its archive, and comes back, as it is."""

import filecmp
import os
import re
import shutil
from pathlib import Path

from sgpc.errors import Error
from sgpc.jobs.job import Job, Tick
from sgpc.jobs.outcome import Outcome
from sgpc.jobs.output import published

# A .sgpc file that was in the folder must not be decoded with the rest, so its copy gets this suffix.
MARK = ".copy"
NEEDS_MARK = re.compile(r"\.sgpc(\.copy)*$", re.IGNORECASE)


def archived_name(path: Path) -> str:
    return path.name + MARK * bool(NEEDS_MARK.search(path.name))


def restored_name(path: Path) -> str:
    return path.name.removesuffix(MARK) if NEEDS_MARK.search(path.name) else path.name


def copy(source: Path, target: Path, job: Job, tick: Tick) -> Outcome:
    """A file with its time and permissions, an empty folder, or a link that leads to no file."""
    outcome = Outcome(source, target, is_copy=True, was_done=is_same(source, target))
    if outcome.was_done:
        return outcome
    target.parent.mkdir(parents=True, exist_ok=True)
    if _is_plain_folder(source):
        target.mkdir(exist_ok=True)
        return outcome
    with published(target, job.force) as staged:
        if _is_bare_link(source):
            staged.symlink_to(source.readlink())
        elif not source.is_file():
            raise Error("it is a pipe, a socket or a device, which cannot be copied; pass --only-clouds")
        else:
            shutil.copyfile(source, staged)
            with staged.open("rb+") as file:
                os.fsync(file.fileno())  # The original may be deleted next.
            shutil.copystat(source, staged)
    return outcome


def verify_copy(original: Path, copied: Path, job: Job, tick: Tick) -> Outcome:
    if not os.path.lexists(copied):
        return Outcome(original, error="it has no .sgpc file and no copy (--only-clouds passes over what is no cloud)")
    return Outcome(original, is_copy=True, error=None if is_same(original, copied) else f"{copied} differs from it")


def is_same(first: Path, second: Path) -> bool:
    if _is_bare_link(first):
        return second.is_symlink() and first.readlink() == second.readlink()
    if _is_plain_folder(first):
        return second.is_dir()
    filecmp.clear_cache()  # It trusts a file whose size and time have not changed.
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


def _is_plain_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_bare_link(path: Path) -> bool:
    """A link to a file is followed, since the file may go with the folder. Any other stays a link."""
    return path.is_symlink() and not path.is_file()
