"""The clouds of ROS 1 bags, MCAP files and ROS 2 bags."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from sgpc import api
from sgpc.atomic import replacing
from sgpc.cloud import PointCloud
from sgpc.errors import Error, FormatError
from sgpc.io.export import warn
from sgpc.io.places import PathLike, Place, Readable, locate
from sgpc.io.suffixes import bag_suffix
from sgpc.models.store import ModelLike
from sgpc.ros import livox
from sgpc.ros.compressed import parse_compressed, parse_raw
from sgpc.ros.definitions import LIVOX, POINT_CLOUD, TOPIC_END, is_compressed, is_raw_cloud, new_channel, typestore
from sgpc.ros.envelope import Envelope
from sgpc.ros.messages import SECOND, header_of, serialise
from sgpc.ros.storage import bag, files
from sgpc.ros.storage.bag import Bag, Part
from sgpc.ros.storage.records import Header, Message

PERIOD = SECOND // 10  # Between clouds that have no time of their own.
LOG_TIMES = range(2**63)


class Topic(NamedTuple):
    type: str  # Spelled as in ROS 2: sensor_msgs/msg/PointCloud2.
    messages: int


def is_bag(path: Readable) -> bool:
    """Whether the name is that of a bag file, or the path is the folder of a ROS 2 bag."""
    with _located(path) as place:
        return bag.is_bag(place)


def topics(path: Readable) -> dict[str, Topic]:
    """Each topic's type and number of messages."""
    with _located(path) as place:
        return topics_of(Bag(place))


def topics_of(opened: Bag) -> dict[str, Topic]:
    found: dict[str, Topic] = {}
    for channel, count in opened.counts.items():
        before = found[channel.topic].messages if channel.topic in found else 0
        found[channel.topic] = Topic(channel.ros2_type, before + count)
    return found


def cloud_counts(opened: Bag) -> dict[str, int]:
    """The number of messages on each topic of clouds, compressed or not."""
    names = {channel.topic for channel in opened.counts if is_raw_cloud(channel) or is_compressed(channel)}
    return {name: topic.messages for name, topic in topics_of(opened).items() if name in names}


def choose_topic(opened: Bag, wanted: str | None) -> str:
    """A name may lack its first slash, and that of a compressed topic its end."""
    clouds = cloud_counts(opened)
    if not clouds:
        known = ", ".join(topics_of(opened)) or "none"
        raise FormatError(f"{opened.name} has no PointCloud2 topic; its topics are {known}")
    if wanted is None:
        matches = [name for name, count in clouds.items() if count] or list(clouds)[:1]
    else:
        bare = wanted.strip("/")
        matches = (
            [name for name in clouds if name == wanted]
            or [name for name in clouds if name.strip("/") == bare]
            or [name for name in clouds if name.strip("/") == bare + TOPIC_END]
        )
    if len(matches) != 1:
        fault = "several PointCloud2 topics" if wanted is None else f"no PointCloud2 topic {wanted}"
        raise ValueError(f"{opened.name} has {fault}; choose a topic from {', '.join(clouds)}")
    return matches[0]


def read_bag(
    path: Readable, topic: str | None = None, *, labels: str | None = None, models: Iterable[ModelLike] = ()
) -> Iterator[PointCloud]:
    """The clouds of one topic, which need not be named if it is the only one. Others are named in a warning.

    `path` may be a URL or a binary file object. `models` are the weights that a compressed topic may need.
    """
    with _located(path) as place:
        opened = Bag(place)
        yield from read_clouds(opened, choose_topic(opened, topic), labels, list(models))


def read_clouds(opened: Bag, topic: str, labels: str | None, models: Iterable[ModelLike]) -> Iterator[PointCloud]:
    if left := [name for name, found in topics_of(opened).items() if found.messages and name != topic]:
        warn(f"these topics of {opened.name} are not stored: {', '.join(left)}")
    if unread := [entry.name for entry in opened.others if bag_suffix(entry.name)]:
        warn(f"these files are not named as parts of {opened.name}, and are not stored: {', '.join(unread)}")
    for number, message in enumerate(opened.records(topic), 1):
        try:
            yield cloud_of(message, labels, models)
        except Error as error:
            raise type(error)(f"cannot read message {number} of {topic} in {opened.name}: {error}") from None


def cloud_of(message: Message, labels: str | None = None, models: Iterable[ModelLike] = ()) -> PointCloud:
    channel, data = message.channel, files.unpacked(message)
    topic, version = channel.topic, channel.ros_version or 2
    if is_compressed(channel):
        topic = topic.removesuffix(TOPIC_END)
        cloud = api.decode(parse_compressed(data, version).compressed_data.tobytes(), models=models)
    elif is_raw_cloud(channel):
        cloud = parse_raw(data, version, channel.ros2_type, labels).cloud
    else:
        raise FormatError(f"it is a {channel.type}")
    envelope = Envelope.of(cloud)._replace(
        topic=topic, log_time=message.log_time, publish_delay=message.publish_delay, sequence=message.sequence
    )
    return replace(cloud, source=envelope.to_source())


def write_bag(path: PathLike, clouds: Iterable[PointCloud], *, topic: str | None = None) -> None:
    """Write a `.bag`, a `.mcap`, a `.db3`, or with no suffix the folder of a ROS 2 bag.

    A cloud from a bag keeps its topic, frame id and log time. MCAP gets the ROS version of the first cloud.
    """
    path = Path(path)
    suffix = bag_suffix(path.name).lower().removesuffix(files.ZSTD)
    if path.suffix and not suffix:
        known = ", ".join(files.FORMATS)
        raise ValueError(f"a bag's name ends in {known}, or has no suffix for a folder; got {path.suffix}")
    clouds = iter(clouds)
    first = next(clouds, None)
    own_version = 2 if first is None else Envelope.of(first).ros_version
    version = 1 if suffix == ".bag" or (suffix == ".mcap" and own_version == 1) else 2
    messages = _messages(chain([] if first is None else [first], clouds), version, topic)
    if suffix in (".bag", ".db3"):
        messages = (message._replace(publish_delay=0, sequence=0) for message in messages)
    with replacing(path) as temporary:
        if suffix:
            files.write(temporary, Header(f"ros{version}"), [], messages)
        else:
            bag.write_folder(temporary, [Part(bag.first_part_name(path), Header("ros2"), [], messages)], {})


def _messages(clouds: Iterable[PointCloud], version: int, topic: str | None) -> Iterator[Message]:
    time = 0
    for given in clouds:
        envelope = Envelope.of(given)
        stamp = time + PERIOD if given.stamp is None else int(given.stamp)
        cloud = replace(given, stamp=stamp)
        if envelope.livox and LIVOX.fullmatch(envelope.livox.message_type) and livox.fits(cloud):
            message_type = envelope.livox.message_type
            data = livox.serialise(cloud, header_of(cloud, typestore(version).types, envelope), version)
        else:
            message_type, data = POINT_CLOUD, serialise(cloud, version)
        earliest = 1 if version == 1 else 0  # ROS 1 skips a message that is logged at time 0.
        time = max(stamp if envelope.log_time < 0 else envelope.log_time, earliest)
        if time not in LOG_TIMES or time - envelope.publish_delay not in LOG_TIMES:
            raise FormatError("a bag holds times from 1970 to 2262, but the cloud was logged or published outside them")
        channel = new_channel(topic or envelope.topic, message_type, version)
        yield Message(channel, data, time, envelope.publish_delay, envelope.sequence)


@contextmanager
def _located(path: Any) -> Iterator[Place]:
    """A file object is put back to where it stood, so that it can be read again."""
    start = path.tell() if getattr(path, "seekable", bool)() else None
    yield locate(path)
    if start is not None:
        path.seek(start)
