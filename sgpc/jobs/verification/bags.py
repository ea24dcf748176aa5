"""Whether a compressed bag is sound, and holds every message of its original."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from typing import Any

from sgpc import api
from sgpc.jobs import copies, listing
from sgpc.jobs.bags import count, models_for, naming, other_files, scan_of
from sgpc.jobs.edits import recorded_job
from sgpc.jobs.job import Job, Location, Tick
from sgpc.jobs.outcome import Outcome, note, noting
from sgpc.jobs.sources import check_exists
from sgpc.jobs.verification.files import compare_frame
from sgpc.jobs.verification.promises import BrokenError, Measured
from sgpc.ros.channels import restored_channels
from sgpc.ros.compressed import decompress_message, description, parse_compressed, parse_raw
from sgpc.ros.definitions import is_compressed
from sgpc.ros.rewriting import in_parallel, size_of
from sgpc.ros.storage.bag import Bag
from sgpc.ros.storage.files import unpacked
from sgpc.ros.storage.records import Channel, Message

Pair = tuple[Message, Message | None]  # The bag's message and the original's.


def verify_bag(path: Location, original: Location | None, job: Job, tick: Tick) -> Outcome:
    """Raises unless every cloud decodes and keeps its promise, and everything else is the original's."""
    outcome, bag = Outcome(path, original), Bag(path)
    restored, extras, own_extras = restored_channels(bag.counts), Counter[Any](), Counter[Any]()
    pairs: Iterator[Any] = ((message, None) for message in _messages(bag, own_extras))
    if original is not None:
        check_exists(original)
        if not listing.is_bag(original):
            raise ValueError(f"the original of a bag must be a bag, which {original} is not")
        given = Bag(original)
        restored = {channel: own for channel, own in restored.items() if _key(channel) not in map(_key, given.counts)}
        _compare_counts(bag, given, restored)
        _compare_folders(bag, path, given, original)
        pairs = zip_longest(_messages(bag, own_extras), _messages(given, extras))

    def check(pair: Pair) -> Measured:
        message, other = pair
        with naming(other or message):
            if other is not None:
                _compare_envelopes(message, other, restored.get(message.channel, message.channel))
            if other is not None and message.channel not in restored and message.data != other.data:
                raise BrokenError("the message has changed")
            if not is_compressed(message.channel):
                return Measured()
            return _check_cloud(message, other if message.channel in restored else None, path, job, outcome)

    def weigh(pair: Pair) -> tuple[bool, int]:
        return is_compressed(pair[0].channel), sum(map(size_of, pair))

    total, messages = Measured(), sum(bag.counts.values())
    with noting(outcome.notes):
        for done, measured in enumerate(in_parallel(check, pairs, weigh, job.threads), 1):
            total = total.joined(measured)
            tick(done / messages)
        if lost := next(iter(extras - own_extras), None):
            raise BrokenError(f"the original's {lost[0]} is not stored")
        note(f"{messages:,} messages in all")
        if total.largest or total.chamfer_sum is not None:
            note(total.text(None))
    return outcome


def _messages(bag: Bag, extras: Counter[Any]) -> Iterator[Message]:
    """Attachments and metadata, whose place among the messages means nothing, go into `extras`."""
    for record in bag.records():
        if isinstance(record, Message):
            yield record
        else:
            values = (hashlib.sha256(value).digest() if isinstance(value, bytes) else value for value in record)
            extras[(f"{type(record).__name__.lower()} {record.name!r}", *values)] += 1


def _key(channel: Channel) -> Channel:
    """One format stores an empty value where another stores none."""
    return replace(channel, metadata=tuple(pair for pair in channel.metadata if pair[1]))


def _compare_counts(bag: Bag, given: Bag, restored: dict[Channel, Channel]) -> None:
    stored, wanted = Counter[Channel](), Counter[Channel]()
    for channel, number in bag.counts.items():
        stored[_key(restored.get(channel, channel))] += number
    for channel, number in given.counts.items():
        wanted[_key(channel)] += number
    for channel in (*wanted, *stored):
        if channel not in stored and channel.topic in {own.topic for own in stored}:
            raise BrokenError(f"the type, the definition or the QoS of {channel.topic} is not the original's")
        if channel not in stored:
            raise BrokenError(f"the original's topic {channel.topic} is not stored")
        if stored[channel] != wanted[channel]:
            numbers = f"{wanted[channel]:,} messages on {channel.topic}, and the bag {stored[channel]:,}"
            raise BrokenError(f"the original has {numbers}")


def _compare_folders(bag: Bag, path: Location, given: Bag, original: Location) -> None:
    if not bag.is_folder and (lost := given.only_in_folder()):
        raise BrokenError(f"the original has {lost}, which is not stored")
    if given.metadata.get("custom_data") not in (None, {}, bag.metadata.get("custom_data")):
        raise BrokenError("the original's custom_data is not stored")
    for inside in other_files(given, original):
        if not copies.is_same(original / inside, path / inside):
            raise BrokenError(f"the original's {inside} is not stored")


def _compare_envelopes(message: Message, original: Message, channel: Channel) -> None:
    if channel != original.channel and _key(channel) != _key(original.channel):
        raise BrokenError(f"the bag has a message of {channel.topic} in its place")
    if message._replace(channel=original.channel, data=b"") != original._replace(data=b""):
        raise BrokenError("the message's times or its sequence number have changed")


def _check_cloud(message: Message, original: Message | None, path: Location, job: Job, outcome: Outcome) -> Measured:
    version = message.channel.ros_version or 2
    compressed = parse_compressed(unpacked(message), version)
    file = compressed.compressed_data.tobytes()
    models = models_for(file, path, job)
    info, cloud = api.inspect(file, models=models), api.decode(file, models=models, threads=1)
    count(outcome, info, len(cloud))
    if original is None:
        return Measured()
    edits, message_type = recorded_job(info), original.channel.ros2_type
    raw = parse_raw(unpacked(original), version, message_type, job.labels or edits.labels)
    if description(raw.message) != description(compressed):
        raise BrokenError("the message's header or layout has changed")
    if info.method == "ordered" and not (edits.keep or edits.remove or edits.drop or edits.relabel):
        # Judge the message that `decode` would write, not just the cloud that it is made of.
        restored = decompress_message(unpacked(message), version, lambda _: cloud, message_type)
        back = parse_raw(restored, version, message_type, job.labels or edits.labels)
        if (description(back.message), back.cloud.source) != (description(raw.message), raw.cloud.source):
            raise BrokenError("the message does not come back in its own layout")
        cloud = replace(back.cloud, schema=cloud.schema, unit=cloud.unit)
    return compare_frame(scan_of(raw.cloud), iter([cloud]), info, None, replace(job, threads=1))
