"""A channel of clouds as a compressed one, and back.

The original's definition and digest go into a comment in the new definition: that is the one place that every format
of bag has, and it changes no digest.
"""

import base64
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from sgpc.errors import FormatError
from sgpc.io.forms import has_form
from sgpc.ros.definitions import COMPRESSED, POINT_CLOUD, TOPIC_END, is_compressed, is_raw_cloud, new_channel
from sgpc.ros.storage.records import MD5, TYPE_HASH, Channel, as_bytes, as_text, pairs

MARK = b"# For sgpc decode: "
COMMENT = re.compile(b"^" + MARK + rb"(\S+)$", re.MULTILINE)


class Original(NamedTuple):
    topic: str
    type: str
    definition: str
    definition_encoding: str
    type_digest: str
    job_digest: str  # Of the input and the options, by which a folder's job tells that this bag is done.

    @classmethod
    def of(cls, channel: Channel, job_digest: str = "") -> "Original":
        digest = dict(channel.metadata).get(_digest_key(channel), "")
        definition = as_text(channel.definition)
        return cls(channel.topic, channel.type, definition, channel.definition_encoding, digest, job_digest)


def compressed_channels(channels: Iterable[Channel], job_digest: str = "") -> dict[Channel, Channel]:
    originals = {channel: Original.of(channel, job_digest) for channel in channels}
    compressed = {}
    for channel, own in originals.items():
        # A .db3 file has one definition for each type, which must then serve every topic.
        listed = [own, *(other for other in originals.values() if other[1:] != own[1:])]
        comments = b"".join(MARK + base64.b64encode(json.dumps(one).encode()) + b"\n" for one in listed)
        new = new_channel(channel.topic + TOPIC_END, COMPRESSED, channel.ros_version)
        compressed[channel] = _as_type(channel, Original.of(replace(new, definition=comments + new.definition)))
    return compressed


def restored_channels(channels: Iterable[Channel]) -> dict[Channel, Channel]:
    """Those that `compressed_channels` made or, if there are none, those that were recorded from the live node.

    One that was recorded beside its original stays as it is, or each cloud would be there twice.
    """
    channels = list(channels)
    topics, restored = {channel.topic for channel in channels}, {}
    originals = {channel: original_of(channel) for channel in channels if is_compressed(channel)}
    for channel, original in originals.items():
        topic = channel.topic.removesuffix(TOPIC_END)
        if original:
            restored[channel] = _as_type(channel, original._replace(topic=topic))
        elif topic not in topics and not any(originals.values()):
            restored[channel] = _as_type(channel, Original.of(new_channel(topic, POINT_CLOUD, channel.ros_version)))
    return restored


def original_of(channel: Channel) -> Original | None:
    """None for a topic that was recorded from `sgpc ros compress`."""
    try:
        listed = [json.loads(base64.b64decode(text)) for text in COMMENT.findall(channel.definition)]
    except ValueError:
        listed = [None]
    if not has_form(listed, [(str,) * len(Original._fields)]):
        raise FormatError(f"the definition of {channel.topic} is damaged")
    originals = [Original(*values) for values in listed]
    if not all(is_raw_cloud(replace(channel, type=original.type)) for original in originals):
        raise FormatError(f"the definition of {channel.topic} names an original that is no cloud")
    own = [original for original in originals if original.topic + TOPIC_END == channel.topic]
    return next(iter(own + originals), None)


def _as_type(channel: Channel, new: Original) -> Channel:
    """QoS and latching stay. A bag that names no digest gets none."""
    metadata = dict(channel.metadata)
    if metadata.get(_digest_key(channel)):
        metadata[_digest_key(channel)] = new.type_digest
    definition = as_bytes(new.definition)
    return Channel(new.topic, new.type, channel.encoding, definition, new.definition_encoding, pairs(metadata))


def _digest_key(channel: Channel) -> str:
    return MD5 if channel.ros_version == 1 else TYPE_HASH
