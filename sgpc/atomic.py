"""Output that appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a path to write to, with the name of `path`. What is written there or beside it then moves into place.

    If the block raises, nothing moves and nothing is left behind.
    """
    import tempfile

    path = Path(path)
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: the folder {path.parent} does not exist")
    with tempfile.TemporaryDirectory(prefix=".sgpc-", dir=path.parent) as folder:
        yield Path(folder) / path.name
        # The named file moves last, so whoever sees it also sees its side files.
        for written in sorted(Path(folder).iterdir(), key=lambda file: file.name == path.name):
            written.replace(path.with_name(written.name))
