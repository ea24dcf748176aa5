"""What came of the work on one file."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sgpc.errors import Error, NotStoredWarning, SideFileWarning, UnfinishedWarning
from sgpc.frames.info import Info
from sgpc.jobs.job import Location
from sgpc.tolerance import Tolerance

# Told in one line. Any other is a bug.
FAULTS = (Error, OSError, MemoryError, RecursionError, ValueError, TypeError, ImportError)
MOST_NAMES = 5  # In one note.

_notes: ContextVar[list[str] | None] = ContextVar("notes", default=None)
_advice: ContextVar[str | None] = ContextVar("advice", default=None)
_has_side_files: ContextVar[bool] = ContextVar("has_side_files", default=False)
_show_warning = warnings.showwarning


class LeftOutError(Error):
    """Something of the input is not stored, and the user did not name it."""


class Promise(NamedTuple):
    method: str
    tolerance: float | Tolerance | None
    unit: str | None

    @classmethod
    def of(cls, info: Info) -> "Promise":
        return cls(info.method, info.tolerance, info.fields.unit)


@dataclass
class Outcome:
    source: Location
    target: Location | None = None
    frames: int = 0
    points: int = 0  # In the output.
    source_size: int = 0
    target_size: int = 0
    promises: list[Promise] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    was_done: bool = False  # By an earlier run.
    is_copy: bool = False  # Of a file that is no cloud.
    is_left: bool = False  # Such a file, which the user did not want copied.

    def add_promise(self, info: Info) -> None:
        note_models(info)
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


def note_models(info: Info) -> None:
    """Those of a frame that is being coded."""
    for model in info.models:
        note_licence(model.name, model.licence)


def note_licence(name: str | None, licence: str | None) -> None:
    if licence and "-NC" in licence:
        note(f"ran the weights {name}, which are for non-commercial use only ({licence})")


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
    with noting(notes), warnings.catch_warnings():
        warnings.simplefilter("ignore", NotStoredWarning)
        yield


@contextmanager
def refusing_losses(advice: str | None, has_side_files: bool) -> Iterator[None]:
    """Inside `noting`: a NotStoredWarning of this thread becomes an error that ends in `advice`, if there is one.

    `has_side_files` says that the job is on a folder, and so sees to the files beside a cloud.
    """
    tokens = _advice.set(advice), _has_side_files.set(has_side_files)
    try:
        yield
    finally:
        _advice.reset(tokens[0])
        _has_side_files.reset(tokens[1])


def _route(message: Warning | str, *details: Any, **named: Any) -> None:
    if _notes.get() is None:
        _show_warning(message, *details, **named)
    elif isinstance(message, SideFileWarning):
        if not _has_side_files.get():
            note(str(message))
    elif isinstance(message, NotStoredWarning) and _advice.get():
        raise LeftOutError(f"{message}; {_advice.get()}")
    else:
        note(str(message))


def some(names: list[Any]) -> str:
    more = len(names) - MOST_NAMES
    return ", ".join(map(str, names[:MOST_NAMES])) + (f" and {more:,} more" if more > 0 else "")
