"""What came of the work on one file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sgpc.errors import Error, NotStoredWarning, UnfinishedWarning
from sgpc.tolerance import Tolerance

FAULTS = (Error, OSError, MemoryError, ValueError, TypeError, ImportError)  # Told in one line. Any other is a bug.

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)
_show_warning = warnings.showwarning


@dataclass
class Outcome:
    source: Path
    target: Path | None = None
    frames: int = 0
    points: int = 0  # In the output.
    source_size: int = 0
    target_size: int = 0
    promises: list[tuple[str, float | Tolerance | None, str | None]] = field(default_factory=list)  # With the unit.
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    was_done: bool = False  # By an earlier run.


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


def _route(message: Warning | str, *details: Any, **named: Any) -> None:
    if _notes.get() is None:
        _show_warning(message, *details, **named)
    else:
        note(str(message))


def some(names: list[Any], most: int = 5) -> str:
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")
