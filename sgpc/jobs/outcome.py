"""What came of the work on one file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sgpc.errors import Error, NotStoredWarning, UnfinishedWarning
from sgpc.frames.info import Info
from sgpc.tolerance import Tolerance

# Told in one line. Any other is a bug.
FAULTS = (Error, OSError, MemoryError, RecursionError, ValueError, TypeError, ImportError)
MOST_NAMES = 5  # In one note.

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)
_show_warning = warnings.showwarning


class Promise(NamedTuple):
    method: str
    tolerance: float | Tolerance | None
    unit: str | None

    @classmethod
    def of(cls, info: Info) -> "Promise":
        return cls(info.method, info.tolerance, info.fields.unit)


@dataclass
class Outcome:
    source: Path
    target: Path | None = None
    frames: int = 0
    points: int = 0  # In the output.
    source_size: int = 0
    target_size: int = 0
    promises: list[Promise] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    was_done: bool = False  # By an earlier run.

    def add_promise(self, info: Info) -> None:
        if Promise.of(info) not in self.promises[-1:]:
            self.promises.append(Promise.of(info))


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    return "out of memory" if isinstance(error, MemoryError) else str(error)


def note(message: str) -> None:
    """Add to the closing line."""
    notes = _notes.get()
    if notes is not None and message not in notes:
        notes.append(message)


@contextmanager
def noting(notes: list[str]) -> Iterator[None]:
    """This thread's notes and warnings go to `notes`. `warnings.catch_warnings` would mix those of all threads."""
    warnings.simplefilter("always", NotStoredWarning)
    warnings.simplefilter("always", UnfinishedWarning)
    warnings.showwarning = _route
    token = _notes.set(notes)
    try:
        yield
    finally:
        _notes.reset(token)


@contextmanager
def only_reading(notes: list[str]) -> Iterator[None]:
    """`noting` for a command that stores no cloud, and so loses nothing."""
    with noting(notes), warnings.catch_warnings(action="ignore", category=NotStoredWarning):
        yield


def _route(message: Warning | str, *details: Any, **named: Any) -> None:
    if _notes.get() is None:
        _show_warning(message, *details, **named)
    else:
        note(str(message))


def some(names: list[Any]) -> str:
    more = len(names) - MOST_NAMES
    return ", ".join(map(str, names[:MOST_NAMES])) + (f" and {more:,} more" if more > 0 else "")
