"""The work on one file of a folder. The modules for bags are imported only for a bag, since they are slow to load."""

from dataclasses import replace
from pathlib import Path

from sgpc import io
from sgpc.io.names import NoPointsError
from sgpc.io.suffixes import FORMATS
from sgpc.jobs import copies, listing
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import FAULTS, LeftOutError, Outcome
from sgpc.jobs.sources import advice_on_losses
from sgpc.jobs.transfer import transfer
from sgpc.jobs.verification.files import verify


def verify_any(path: Location, original: Location | None, job: Job, tick: Tick) -> Outcome:
    """A `.sgpc` file or a bag."""
    if not listing.is_bag(path):
        return verify(path, original, job, tick)
    from sgpc.jobs.verification.bags import verify_bag

    return verify_bag(path, original, job, tick)


def encode_bag(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    from sgpc.jobs import bags

    return bags.encode_bag(source, target, replace(job, layout=None, resume=True), tick)


def decode_bag(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    from sgpc.jobs import bags

    return bags.decode_bag(source, target, replace(job, resume=True), tick)


def transfer_file(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    target.parent.mkdir(parents=True, exist_ok=True)
    job = job if listing.is_bag(source) else replace(job, topic=None)
    return transfer(source, target, replace(job, layout=listing.layout_for(source, job.layout), resume=True), tick)


def encode_or_copy(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    """A file that would not come back as it is gets a copy."""
    known = FORMATS.get(source.suffix.lower())
    try:
        if known and not known.writer and (advice := advice_on_losses(source, job)):
            raise LeftOutError(f"{source.suffix.lower()} cannot be written again, only its points; {advice}")
        return transfer_file(source, target, job, tick)
    except (LeftOutError, NoPointsError) as error:
        outcome = copies.copy(source, target.with_name(source.name), job, tick)
        return replace(outcome, notes=[f"copied as it is, since {error}"])


def encode_or_leave(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    try:
        return transfer_file(source, target, job, tick)
    except NoPointsError:
        return _left(source)


def _left(source: Location) -> Outcome:
    return Outcome(source, is_left=True, notes=[f"not stored, so keep: {source.name}"])


def report_clash(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    return Outcome(source, target, error=f"another file would also be written as {target}")


def report_missing(source: Location, _: None, job: Job, tick: Tick) -> Outcome:
    try:
        next(io.read_batches(source, 1))
    except NoPointsError:
        return _left(source)
    except FAULTS:  # A faulty cloud is missed too.
        pass
    return Outcome(source, error="it has no .sgpc file")
