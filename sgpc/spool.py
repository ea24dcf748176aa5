"""A list on disk, for the batches of clouds that do not fit in memory."""

import os
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Spool(Generic[Item]):
    """Items such as arrays, in a file that has no name and so cannot be left behind."""

    def __init__(self, folder: Path | None = None) -> None:
        import tempfile  # Here, since it would slow `import sgpc`.

        self.folder = folder
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._offsets: list[int] = []

    def __enter__(self) -> "Spool[Item]":
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, index: int) -> Item:
        self._file.seek(self._offsets[index])
        return pickle.load(self._file)

    def __iter__(self) -> Iterator[Item]:
        return (self[index] for index in range(len(self)))

    def append(self, item: Item) -> int:
        """Returns its index."""
        self._offsets.append(self._file.seek(0, os.SEEK_END))
        pickle.dump(item, self._file, protocol=5)  # This protocol writes arrays without a copy.
        return len(self) - 1

    def pop(self) -> Item:
        """The last item, whose space is given back."""
        item = self[-1]
        self._file.truncate(self._offsets.pop())
        return item
