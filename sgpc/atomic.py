"""Output that appears whole or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

PREFIX = ".sgpc-"  # Of the hidden folder in which output is written.


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {path.parent} does not exist")


@contextmanager
def replacing(path: str | os.PathLike[str], check: Callable[[Path, Path], None] | None = None) -> Iterator[Path]:
    """Yield a path to write to, with the name of `path`. What is written there or beside it then moves into place.

    `check(written, existing)` is called for each that would replace something. If it or the block raises, nothing
    moves and nothing is left behind.
    """
    import tempfile  # Here, since it would slow `import sgpc`.

    path = Path(path)
    check_folder(path)
    with tempfile.TemporaryDirectory(prefix=PREFIX, dir=path.parent) as folder:
        yield Path(folder, path.name)
        # The named file moves last, so whoever sees it also sees its side files.
        written = sorted(Path(folder).iterdir(), key=lambda file: file.name == path.name)
        for file in written:
            if check and os.path.lexists(path.with_name(file.name)):
                check(file, path.with_name(file.name))
        for file in written:
            file.replace(path.with_name(file.name))
