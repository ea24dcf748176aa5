"""A bag into a bag, with the messages of some channels changed on all cores and everything else copied."""

import contextvars
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import TypeVar

from sgpc.errors import FormatError
from sgpc.io.suffixes import bag_suffix
from sgpc.parallel import ordered_map
from sgpc.ros.definitions import new_channel
from sgpc.ros.storage import files, folders
from sgpc.ros.storage.bag import Bag, Part, first_part_name, write_folder
from sgpc.ros.storage.records import TYPE_HASH, Channel, Message, Record

# A thread takes one cloud together with the messages before it, up to these limits.
BATCH_RECORDS = 4096
BATCH_BYTES = 1 << 23

Item = TypeVar("Item")
Result = TypeVar("Result")


def rewrite(
    bag: Bag,
    path: Path,
    channels: Mapping[Channel, Channel],
    change: Callable[[Message], Message],
    threads: int,
    tick: Callable[[float], None],
) -> None:
    """`change` gets each message of the keys of `channels`. A name with no bag's suffix gives a folder."""
    total, done = sum(bag.counts.values()), 0

    def is_changed(record: Record) -> bool:
        return isinstance(record, Message) and record.channel in channels

    def changed(record: Record) -> Record:
        return change(record) if isinstance(record, Message) and is_changed(record) else record

    def records_of(part: Part) -> Iterator[Record]:
        nonlocal done
        for record in in_parallel(changed, part.records, lambda own: (is_changed(own), size_of(own)), threads):
            done += 1
            tick(min(done / max(total, 1), 1))
            yield record

    parts = [
        part._replace(channels=[channels.get(own, own) for own in part.channels], records=records_of(part))
        for part in bag.parts()
    ]
    if not bag_suffix(path.name):
        new_topics = {old.topic: (new, _type_hash(new)) for old, new in channels.items()}
        named_parts = parts if bag.is_folder else [parts[0]._replace(name=first_part_name(path))]
        write_folder(path, named_parts, folders.with_topics(bag.metadata, new_topics))
    elif lost := bag.only_in_folder():
        raise FormatError(f"{bag.name} has {lost}, which one file cannot hold; name a folder as the output")
    else:
        all_channels = chain.from_iterable(part.channels for part in parts)
        files.write(path, parts[0].header, all_channels, chain.from_iterable(part.records for part in parts))


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], weigh: Callable[[Item], tuple[bool, int]], threads: int
) -> Iterator[Result]:
    """Like `map`. `weigh` tells whether an item takes long, and its bytes."""
    context = contextvars.copy_context()  # A command's notes and warnings must reach it from every thread.

    def batches() -> Iterator[list[Item]]:
        batch, size = list[Item](), 0
        for item in items:
            is_slow, own_size = weigh(item)
            batch.append(item)
            size += own_size
            if is_slow or size >= BATCH_BYTES or len(batch) >= BATCH_RECORDS:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def work_on(batch: list[Item]) -> list[Result]:
        return context.copy().run(lambda: list(map(work, batch)))

    for results in ordered_map(work_on, batches(), threads):
        yield from results


def _type_hash(channel: Channel) -> str:
    """Some programs write it only into a folder's metadata."""
    usual = new_channel(channel.topic, channel.ros2_type, 2)
    return dict(channel.metadata).get(TYPE_HASH) or dict(usual.metadata)[TYPE_HASH]


def size_of(record: Record | None) -> int:
    return len(getattr(record, "data", b""))
