"""Tells whether an output is what the same job made of the same input.

The fraction of a second in the output's modification time holds a digest of the job, the input and the output. That
needs no journal among the user's files and no word between machines. Where the time is lost, the work is done again.
"""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

import sgpc
from sgpc.jobs import listing
from sgpc.jobs.job import Job

SECOND, TICK = 10**9, 100  # Nanoseconds. NTFS keeps no finer times.


def fingerprint(source: Path, job: Job) -> bytes:
    return _digest(repr((sgpc.__version__, job)).encode(), listing.files_of(source, job.labels) + job.own_models)


def is_done(target: Path, work: bytes) -> bool:
    return target.exists() and target.stat().st_mtime_ns % SECOND == _mark(target, work)


def mark_done(target: Path, work: bytes) -> None:
    status = target.stat()
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns // SECOND * SECOND + _mark(target, work)))


def _mark(target: Path, work: bytes) -> int:
    return (int.from_bytes(_digest(work, listing.files_of(target))) % (SECOND // TICK - 1) + 1) * TICK


def _digest(start: bytes, files: Iterable[Path]) -> bytes:
    digest = hashlib.sha256(start)
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.digest()
