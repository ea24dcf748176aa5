"""Output that appears whole or not at all."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PREFIX = ".sgpc-"


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {path.parent} does not exist")


@contextmanager
def replacing(path: str | os.PathLike[str], check: Callable[[Path, Path], None] | None = None) -> Iterator[Path]:
    """Yield a path to write to, with the name of `path`. What is written there or beside it then moves into place.

    `check(written, existing)` is called for each that would replace something. If it or the block raises, nothing
    moves and nothing is left behind.
    """
    path = Path(path)
    check_folder(path)
    with _workspace(path) as folder:
        yield folder / path.name
        # The named file moves last, so whoever sees it also sees its side files.
        written = sorted(folder.iterdir(), key=lambda file: file.name == path.name)
        for file in written:
            if check and os.path.lexists(path.with_name(file.name)):
                check(file, path.with_name(file.name))
        for file in written:
            file.replace(path.with_name(file.name))


@contextmanager
def _workspace(path: Path) -> Iterator[Path]:
    """An empty hidden folder beside `path`. One that a killed process left for the same path is removed first."""
    import shutil
    import tempfile

    own = path.with_name(f"{PREFIX}{zlib.crc32(os.fsencode(path.name)):08x}")
    with ExitStack() as stack:
        if _claim(own, stack):
            stack.callback(shutil.rmtree, own, ignore_errors=True)
            for stale in own.iterdir():
                shutil.rmtree(stale, ignore_errors=True)
            yield Path(tempfile.mkdtemp(dir=own))
        else:
            yield Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=PREFIX, dir=path.parent)))


def _claim(folder: Path, stack: ExitStack) -> bool:
    """Make the folder and lock it until `stack` closes or the process dies. False if another writer has it."""
    if sys.platform == "win32":
        return False
    import fcntl

    try:
        folder.mkdir(0o700, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY | os.O_NOFOLLOW)
        stack.callback(os.close, descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        status = os.fstat(descriptor)
        return status.st_uid == os.getuid() and os.path.samestat(status, folder.lstat())
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:  # NFS locks no folders.
        with suppress(OSError):
            folder.rmdir()
        return False
