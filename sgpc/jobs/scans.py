"""An input as the jobs see it: frames, each of which streams in batches."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from sgpc import io
from sgpc.archive import Archive
from sgpc.cloud import PointCloud
from sgpc.frames.info import Info
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import Promise

NAME, EDITS = "name", "sgpc"  # The keys of a frame's notes that the commands use.


@dataclass(frozen=True)
class Scan:
    """One frame. `batches()` starts anew at each call, and gives at least one cloud."""

    batches: Callable[..., Iterator[PointCloud]]
    count: int | None = None  # Of its points before any selection, if that is quick to tell.
    shape: tuple[int, int] | None = None
    name: str | None = None  # Of the file that a recording's frame came from. Not to be trusted.
    can_select: bool = False  # Whether `batches` takes a selection, and so skips chunks.
    notes: Mapping[str, Any] = field(default_factory=dict)  # The user's.
    edits: Mapping[str, Any] = field(default_factory=dict)  # What this job changed, for `verify` to do the same.


@dataclass
class Input:
    scans: Iterator[Scan]
    frames: int
    files: list[Location]
    promises: list[Promise] = field(default_factory=list)  # That of a .sgpc file's first frame.
    label_file: str | None = None  # Where that frame's labels lay, from its scan's folder. Not to be trusted.


def stored_name(info: Info) -> str | None:
    """Of the file that a frame came from. A note that is not a cloud file's name is the user's own."""
    name = info.notes.get(NAME)
    return name if isinstance(name, str) and io.is_supported(name) else None


def stored_edit(info: Info, name: str) -> Any:
    edits = info.notes.get(EDITS)
    return edits.get(name) if isinstance(edits, dict) else None


def stored_scan(archive: Archive, index: int, job: Job) -> Scan:
    """A frame of a `.sgpc` file, or its overview."""
    info = archive.info(index)
    name = stored_name(info)
    if job.overview:
        return Scan(lambda **selection: iter([archive.overview(index, **selection)]), name=name, can_select=True)
    notes = {key: value for key, value in info.notes.items() if key != EDITS and not (key == NAME and name)}
    return Scan(partial(archive.batches, index), info.point_count, info.shape, name, True, notes)
