"""What a folder holds besides clouds goes into its archive, and comes back, as it is."""

import os
import re
import shutil
from pathlib import Path

from sgpc import folder_models
from sgpc.errors import Error
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import Outcome
from sgpc.jobs.output import published

# A .sgpc file or a compressed bag that was in the folder must not be decoded with the rest, nor a model be taken for
# the archive's own. Their copies get this suffix.
MARK = ".copy"
NEEDS_MARK = re.compile(rf"(\.sgpc(\.(bag|mcap|db3)(\.zstd)?)?|^{folder_models.NAME.pattern})(\.copy)*$", re.IGNORECASE)
BLOCK = 1 << 22  # Bytes read at a time.


def archived_name(path: Location) -> str:
    return path.name + MARK * bool(NEEDS_MARK.search(path.name))


def restored_name(path: Location) -> str:
    return path.name.removesuffix(MARK) if NEEDS_MARK.search(path.name) else path.name


def copy(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    """A file with its time and permissions, an empty folder, or a link that leads to no file."""
    outcome = Outcome(source, target, is_copy=True, was_done=is_same(source, target))
    if outcome.was_done:
        return outcome
    target.parent.mkdir(parents=True, exist_ok=True)
    if _is_plain_folder(source):
        target.mkdir(exist_ok=True)
        return outcome
    with published(target, job.force) as staged:
        if isinstance(source, Path) and _is_bare_link(source):
            staged.symlink_to(source.readlink())
        elif not source.is_file():
            raise Error("it is a pipe, a socket or a device, which cannot be copied; pass --only-clouds")
        else:
            with source.open("rb") as original, staged.open("wb") as file:
                shutil.copyfileobj(original, file, BLOCK)
                file.flush()
                os.fsync(file.fileno())  # The original may be deleted next.
            if isinstance(source, Path):
                shutil.copystat(source, staged)
    return outcome


def verify_copy(original: Location, copied: Location, job: Job, tick: Tick) -> Outcome:
    if not (copied.is_symlink() or copied.exists()):
        return Outcome(original, error="it has no .sgpc file and no copy (--only-clouds passes over what is no cloud)")
    return Outcome(original, is_copy=True, error=None if is_same(original, copied) else f"{copied} differs from it")


def is_same(first: Location, second: Location) -> bool:
    if isinstance(first, Path) and _is_bare_link(first):
        return isinstance(second, Path) and second.is_symlink() and first.readlink() == second.readlink()
    if _is_plain_folder(first):
        return second.is_dir()
    if not (first.is_file() and second.is_file() and first.stat().st_size == second.stat().st_size):
        return False
    with first.open("rb") as one, second.open("rb") as other:
        return all(block == other.read(BLOCK) for block in iter(lambda: one.read(BLOCK), b""))


def _is_plain_folder(path: Location) -> bool:
    return path.is_dir() and not path.is_symlink()


def _is_bare_link(path: Location) -> bool:
    """A link to a file is followed, since the file may go with the folder. Any other stays a link."""
    return path.is_symlink() and not path.is_file()
