"""What a bag holds, in the terms of MCAP, which can hold all that the other formats can."""

import re
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from sgpc.errors import FormatError

ENCODINGS = {1: "ros1", 2: "cdr"}  # Of messages, by the version of ROS.
QOS, TYPE_HASH, MD5 = "offered_qos_profiles", "topic_type_hash", "md5sum"  # Keys of a channel's metadata.

Pairs: TypeAlias = tuple[tuple[str, str], ...]  # Sorted by key.


@dataclass(frozen=True)
class Channel:
    """A topic as one publisher offered it. ROS 1 calls this a connection."""

    topic: str
    type: str  # As the file spells it.
    encoding: str
    definition: bytes
    definition_encoding: str
    metadata: Pairs  # QoS, latching, the caller's id and the digest of the type.

    @property
    def ros_version(self) -> int | None:
        return next((version for version, encoding in ENCODINGS.items() if encoding == self.encoding), None)

    @property
    def ros2_type(self) -> str:
        """With `/msg/` in it, also for ROS 1."""
        return re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", self.type)


class Message(NamedTuple):
    channel: Channel
    data: bytes
    log_time: int  # Nanoseconds.
    publish_delay: int = 0  # From the publish time to the log time. Only MCAP has this and `sequence`.
    sequence: int = 0


class Attachment(NamedTuple):
    create_time: int
    log_time: int
    name: str
    media_type: str
    data: bytes


class Metadata(NamedTuple):
    name: str
    values: Pairs


Record: TypeAlias = Message | Attachment | Metadata


class Header(NamedTuple):
    """How a file was written. Each format takes what applies to it."""

    profile: str  # MCAP: "ros1", "ros2" or any other.
    distro: str = ""  # SQLite: the release of ROS 2.
    compression: str = "none"  # ROS 1: that of the chunks.


class Contents(NamedTuple):
    header: Header
    counts: dict[Channel, int]  # The messages that the file states it has.


def pairs(values: dict[str, str]) -> Pairs:
    return tuple(sorted(values.items()))


def as_text(data: bytes) -> str:
    """Bytes that are not UTF-8 come back through `as_bytes`."""
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def plain_message(record: Record, suffix: str) -> Message:
    """The record, if a format other than MCAP can hold it."""
    if not isinstance(record, Message):
        raise no_room(suffix, f"the {type(record).__name__.lower()} {record.name!r}")
    if record.publish_delay or record.sequence:
        raise no_room(suffix, f"the publish times and sequence numbers of {record.channel.topic}")
    return record


def no_room(suffix: str, what: str) -> FormatError:
    return FormatError(f"a {suffix} file cannot hold {what}; write a .mcap file")
