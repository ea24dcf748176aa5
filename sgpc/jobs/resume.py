"""Tells whether a `.sgpc` file is what the same job made of the same input, by a digest in its notes."""

import hashlib
from contextlib import suppress
from pathlib import Path

from sgpc.archive import Archive
from sgpc.errors import Error
from sgpc.jobs import listing
from sgpc.jobs.copies import BLOCK
from sgpc.jobs.job import Job, Location
from sgpc.jobs.outcome import noting
from sgpc.jobs.scans import stored_edit

DIGITS = 24  # Hexadecimal.


def digest_of(source: Location, job: Job) -> str:
    digest = hashlib.sha256(repr(job).encode())
    for path in listing.files_of(source, job.labels) + job.own_models:
        digest.update(str(path.stat().st_size).encode())
        with path.open("rb") as file:
            while block := file.read(BLOCK):
                digest.update(block)
    return digest.hexdigest()[:DIGITS]


def is_done(target: Path, digest: str) -> bool:
    """A damaged file is not."""
    with suppress(Error, OSError), noting([]), Archive(target) as archive:
        if len(archive) and stored_edit(archive.info(), "digest") == digest:
            archive.check()
            return True
    return False
