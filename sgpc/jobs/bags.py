"""A bag to a bag: its clouds are compressed or restored, and all else is copied."""

import io
import shutil
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from sgpc import api, folder_models
from sgpc.cloud import PointCloud
from sgpc.errors import Error
from sgpc.frames.decoder import only_frame
from sgpc.frames.info import Info
from sgpc.jobs import copies, listing, resume, targets
from sgpc.jobs.edits import edited
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import Outcome, note, noting
from sgpc.jobs.output import check_output, published
from sgpc.jobs.review import note_exact_floats
from sgpc.jobs.scans import Scan
from sgpc.models.store import ModelLike
from sgpc.ros import channels
from sgpc.ros.bags import choose_topic
from sgpc.ros.compressed import UnfitError, compress_message, decompress_message
from sgpc.ros.definitions import TOPIC_END, is_compressed, is_raw_cloud
from sgpc.ros.rewriting import rewrite
from sgpc.ros.storage.bag import Bag
from sgpc.ros.storage.files import packed_like, unpacked
from sgpc.ros.storage.records import Channel, Message
from sgpc.ros.storage.sqlite_file import side_files

_counting = threading.Lock()


def encode_bag(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    """With `job.topic`, the other topics of clouds are copied too."""
    if job.stamps or job.poses or job.layout:
        raise ValueError("--stamps, --poses and --layout are not for a bag, which has its own")
    outcome, bag = Outcome(source, target), Bag(source)
    digest = resume.digest_of(source, job) if job.resume else ""
    if digest and _is_done(target, digest):
        return replace(outcome, was_done=True)
    encode = partial(_encoded, job=replace(job, threads=1), outcome=outcome)

    def compress(message: Message) -> Message:
        channel = message.channel
        try:
            data = compress_message(unpacked(message), channel.ros_version or 2, encode, channel.ros2_type, job.labels)
        except UnfitError as error:
            if job.drop or job.keep or job.remove or job.labels:  # A copy would hold what the user wants gone.
                raise
            note(f"some messages of {channel.topic} are copied as they are ({error})")
            return message
        return message._replace(channel=renamed[channel], data=packed_like(message, data))

    with noting(outcome.notes):
        renamed = channels.compressed_channels(_chosen(bag, job.topic), digest)
        _write(bag, target, renamed, compress, job, outcome, tick)
    return outcome


def decode_bag(source: Location, target: Path, job: Job, tick: Tick) -> Outcome:
    if job.frame is not None or job.overview:
        raise ValueError("--frame and --overview are not for a whole bag; write a cloud's file")
    outcome, bag = Outcome(source, target), Bag(source)
    renamed = channels.restored_channels(bag.counts)

    def decode(file: bytes) -> PointCloud:
        models = models_for(file, source, job)
        cloud = api.decode(file, models=models, threads=1)
        (cloud,) = edited(scan_of(cloud), job).batches()
        count(outcome, api.inspect(file, models=models), len(cloud))
        return cloud

    def restore(message: Message) -> Message:
        channel = renamed[message.channel]
        data = decompress_message(unpacked(message), channel.ros_version or 2, decode, channel.ros2_type)
        return message._replace(channel=channel, data=packed_like(message, data))

    with noting(outcome.notes):
        for channel in filter(is_compressed, bag.counts):
            if channel not in renamed:
                note(f"{channel.topic} is copied as it is, as the recorder wrote it")
        _write(bag, target, renamed, restore, job, outcome, tick)
    return outcome


def scan_of(cloud: PointCloud) -> Scan:
    return Scan(partial(iter, [cloud]), len(cloud), cloud.shape)


def models_for(file: bytes, bag: Location, job: Job) -> list[ModelLike]:
    """With the one that a folder's job wrote beside its files."""
    return [*job.models, *folder_models.needed(bag, only_frame(file, job.models))]


def count(outcome: Outcome, info: Info, points: int) -> None:
    """From any thread."""
    with _counting:
        outcome.frames += 1
        outcome.points += points
        outcome.add_promise(info)


@contextmanager
def naming(message: Message) -> Iterator[None]:
    """An error tells which message it is about."""
    try:
        yield
    except (Error, ValueError) as error:
        seconds, nanoseconds = divmod(message.log_time, 10**9)
        kind = type(error) if isinstance(error, Error) else ValueError
        raise kind(f"{message.channel.topic} at {seconds}.{nanoseconds:09}: {error}") from None


def _chosen(bag: Bag, topic: str | None) -> list[Channel]:
    wanted = None if topic is None else choose_topic(bag, topic)
    chosen, topics = [], {channel.topic for channel in bag.counts}
    for channel in bag.counts:
        if is_raw_cloud(channel) and wanted in (None, channel.topic):
            if channel.topic + TOPIC_END in topics:
                note(f"{channel.topic} is copied as it is, since the bag has {channel.topic}{TOPIC_END} already")
            else:
                chosen.append(channel)
    return chosen


def _encoded(cloud: PointCloud, job: Job, outcome: Outcome) -> bytes:
    scan = edited(scan_of(cloud), job)
    if scan.edits:  # Only a recorder stores the notes by which `verify` repeats them.
        targets.write_recording(buffer := io.BytesIO(), [scan], job, None, is_one_frame=True)
        file = buffer.getvalue()
    else:
        file = api.encode(next(scan.batches()), threads=job.threads, **job.encoding)
    info = api.inspect(file, models=job.own_models)
    count(outcome, info, info.point_count)
    note_exact_floats(info, job)
    return file


def _write(
    bag: Bag,
    target: Path,
    renamed: Mapping[Channel, Channel],
    change: Callable[[Message], Message],
    job: Job,
    outcome: Outcome,
    tick: Tick,
) -> None:
    def named_change(message: Message) -> Message:
        with naming(message):
            return change(message)

    source, inputs = outcome.source, listing.files_of(outcome.source)
    if bag.is_folder and listing.is_within(target, source):
        raise ValueError(f"{target} is part of the input; name another output")
    if job.resume:
        target.parent.mkdir(parents=True, exist_ok=True)
    else:
        _refuse_folder(target)
    check_output(target, job.force or job.resume, source)
    if not renamed:
        note("it has no clouds to change, so all is copied")
    with published(target, job.force, inputs, job.resume) as staged:
        rewrite(bag, staged, renamed, named_change, job.threads, tick)
        for inside in other_files(bag, source):
            copies.copy(source / inside, staged / inside, job, tick)
        outcome.source_size = listing.size_of(inputs)
        outcome.target_size = listing.size_of(listing.all_files(staged.parent))
        outcome.was_done = job.resume and _is_same(staged, target)
        if outcome.was_done and staged.is_dir():
            shutil.rmtree(staged)
        else:
            _refuse_folder(target)
    # SQLite would apply the log of a file that was overwritten to the new one.
    for stale in () if outcome.was_done else side_files(target):
        stale.unlink()


def other_files(bag: Bag, folder: Location) -> list[Path]:
    """What the folder of a bag holds besides the bag, relative to it."""
    files = []
    for entry in bag.others:
        is_tree = entry.is_dir() and not entry.is_symlink()
        files += (listing.all_files(entry, with_empty_folders=True) if is_tree else []) or [entry]
    return [listing.relative(file, folder) for file in files]


def _refuse_folder(target: Path) -> None:
    if target.is_dir():
        raise ValueError(f"{target} is a folder, which is never overwritten; remove it, or name another output")


def _is_same(staged: Path, target: Path) -> bool:
    files = listing.all_files(staged) if staged.is_dir() else [staged]
    return all(copies.is_same(file, target / listing.relative(file, staged)) for file in files)


def _is_done(target: Path, digest: str) -> bool:
    """A damaged bag is not."""
    with suppress(Error, OSError):
        bag = Bag(target)
        originals = map(channels.original_of, filter(is_compressed, bag.counts))
        if any(original and original.job_digest == digest for original in originals):
            deque(bag.records(), maxlen=0)
            return True
    return False
