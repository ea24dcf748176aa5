"""Frames to any output. Each function writes to a path that is not yet in view."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from sgpc import io
from sgpc.cloud import PointCloud, concatenate
from sgpc.errors import FormatError
from sgpc.io.suffixes import BAG_SUFFIXES
from sgpc.jobs import poses
from sgpc.jobs.job import Job
from sgpc.jobs.outcome import note, some
from sgpc.jobs.scans import EDITS, NAME, Scan
from sgpc.recorder import Recorder

USUAL_FORMAT = ".ply"
WITH_NOTES = (".ply", ".pcd", ".npz")  # These hold a stamp and a pose themselves.
# One visible file in the output's own folder, on any system: no separator, drive, stream or device.
PLAIN_NAME = re.compile(r'(?!\.|(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *\.)[^/\\:*?"<>|]+', re.IGNORECASE)
SUFFIX = re.compile(r"(\.pcd\.bin|\.copc\.laz|\.(mcap|db3)\.zstd|\.\w+)$", re.IGNORECASE)
LONGEST_NAME = 240  # Bytes. Most systems take 255, and a label file's name is longer.


def write_recording(file: BinaryIO, scans: Iterable[Scan], job: Job, folder: Path | None, is_one_frame: bool) -> None:
    with Recorder(file, "w", threads=job.threads, temporary_folder=folder, **job.encoding) as recorder:
        recorder.counts_model = is_one_frame
        for scan in scans:
            own = {key: value for key, value in ((NAME, scan.name), (EDITS, scan.edits)) if value}
            recorder.append(scan.batches(), shape=scan.shape, notes={**scan.notes, **own})


def write_cloud(path: Path, scan: Scan) -> None:
    io.write_batches(path, [_whole(scan)] if scan.shape else _batches(scan))  # Only a whole cloud has a shape.


def write_bag(path: Path, scans: Iterable[Scan]) -> None:
    from sgpc import ros

    ros.write_bag(path, map(_whole, scans))


def write_scans(folder: Path, scans: Iterable[Scan], suffix: str | None) -> None:
    """One file a frame, under the name that it had if that is a plain one, and else under its number."""
    for number, scan in enumerate(scans):
        name = _name(scan.name, suffix)
        if name is None or (folder / name).exists():
            if scan.name is not None:
                note("frames whose names are not usable as those of files are numbered")
            name = f"{number:06}{suffix or USUAL_FORMAT}"
        if (folder / name).exists():
            raise FormatError(f"two frames would be written as {name}")
        if not name.lower().endswith(WITH_NOTES):
            scan = _without_pose(scan, folder, name)
        write_cloud(folder / name, scan)


def has_format(name: str) -> bool:
    return io.is_supported(name) or name.lower().endswith(BAG_SUFFIXES)


def with_format(name: str, suffix: str | None) -> str:
    """The name of a cloud's file in another format, or in its own if that is None."""
    name = io.writable_name(name) if suffix is None else name
    is_known = has_format(name)
    if suffix is None or suffix == (SUFFIX.search(name.lower()) or [None])[0]:
        return name if is_known else name + (suffix or USUAL_FORMAT)
    return (SUFFIX.sub("", name) if is_known else name) + suffix


def _name(stored: str | None, suffix: str | None) -> str | None:
    if stored is None or not (stored.isprintable() and PLAIN_NAME.fullmatch(stored)):
        return None
    name = with_format(stored, suffix)
    return name if len(os.fsencode(name)) <= LONGEST_NAME and name.lower() not in (poses.STAMPS, poses.POSES) else None


def _batches(scan: Scan) -> Iterator[PointCloud]:
    if scan.notes:
        note(f"only a .sgpc file holds the notes: {some([*scan.notes])}")
    return scan.batches()


def _whole(scan: Scan) -> PointCloud:
    cloud = concatenate(list(_batches(scan)))
    return replace(cloud, shape=scan.shape) if scan.shape else cloud


def _without_pose(scan: Scan, folder: Path, name: str) -> Scan:
    """The stamp and the pose go into the folder's lists."""

    def batches() -> Iterator[PointCloud]:
        clouds = scan.batches()
        first = next(clouds)
        lines: Any = (poses.STAMPS, poses.stamp_line, first.stamp), (poses.POSES, poses.pose_line, first.pose)
        for file_name, line, value in lines:
            if value is not None:
                with (folder / file_name).open("a", encoding="utf-8") as file:
                    file.write(line(name, value))
        return (replace(cloud, stamp=None, pose=None) for cloud in chain([first], clouds))

    return replace(scan, batches=batches)
