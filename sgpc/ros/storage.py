"""Serialised messages in and out of bags. rosbags refuses MCAP with the ROS 1 profile, so mcap handles that format."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.ros.envelope import Envelope
from sgpc.ros.messages import POINT_CLOUD, typestore

MCAP_ENCODINGS = {1: "ros1", 2: "cdr"}


class Topic(NamedTuple):
    type: str  # Spelled as in ROS 2: sensor_msgs/msg/PointCloud2.
    messages: int


class Serialised(NamedTuple):
    data: bytes
    ros_version: int
    log_time: int
    publish_delay: int = 0
    sequence: int = 0


def list_topics(path: Path) -> dict[str, Topic]:
    with _opened(path) as reader:
        if not _is_mcap(path):
            found = [(each.topic, each.msgtype, each.msgcount) for each in reader.connections]
        elif (summary := reader.get_summary()) and summary.statistics and summary.channels:
            counts = summary.statistics.channel_message_counts
            found = [
                (channel.topic, getattr(summary.schemas.get(channel.schema_id), "name", ""), counts.get(number, 0))
                for number, channel in summary.channels.items()
            ]
        else:
            messages = reader.iter_messages(log_time_order=False)
            found = [(channel.topic, getattr(schema, "name", ""), 1) for schema, channel, _ in messages]
    topics: dict[str, Topic] = {}
    for name, kind, count in found:
        before = topics[name].messages if name in topics else 0
        topics[str(name)] = Topic(re.sub(r"^(\w+)/(\w+)$", r"\1/msg/\2", str(kind)), before + count)
    return topics


def read_messages(path: Path, topic: str) -> Iterator[Serialised]:
    with _opened(path) as reader:
        if not _is_mcap(path):
            for _, time, data in reader.messages([each for each in reader.connections if each.topic == topic]):
                yield Serialised(data, 1 if path.suffix.lower() == ".bag" else 2, time)
            return
        # Either other way round, mcap would hold every message in memory.
        is_indexed = bool(getattr(reader.get_summary(), "chunk_indexes", None))
        for _, channel, message in reader.iter_messages([topic], log_time_order=is_indexed):
            version = 1 if channel.message_encoding == MCAP_ENCODINGS[1] else 2
            delay = message.log_time - message.publish_time
            yield Serialised(message.data, version, message.log_time, delay, message.sequence)


def write_messages(path: Path, ros_version: int, messages: Iterable[tuple[Envelope, bytes]]) -> None:
    if _is_mcap(path):
        _write_mcap(path, ros_version, messages)
        return
    # rosbags writes SQLite only as a folder, with a database that is named after it.
    target = path.with_suffix(".folder") if path.suffix.lower() == ".db3" else path
    if ros_version == 1:
        writer = require("rosbags.rosbag1", "ros").Writer(target)
    else:
        writer = require("rosbags.rosbag2", "ros").Writer(target, version=8)
    connections: dict[str, Any] = {}
    try:
        with writer:
            for envelope, data in messages:
                if (topic := envelope.topic) not in connections:
                    connections[topic] = writer.add_connection(topic, POINT_CLOUD, typestore=typestore(ros_version))
                writer.write(connections[topic], envelope.log_time, data)
    except sqlite3.OperationalError as error:
        raise OSError(f"cannot write {path.name}; the disk may be full ({error})") from None
    if target != path:
        next(target.glob("*.db3")).rename(path)
        (target / "metadata.yaml").unlink()
        target.rmdir()


def _is_mcap(path: Path) -> bool:
    return path.suffix.lower() == ".mcap" and not path.is_dir()


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    path.stat()  # A missing file is an OSError, not damage.
    module = (
        "mcap.reader" if _is_mcap(path) else "rosbags.rosbag1" if path.suffix.lower() == ".bag" else "rosbags.rosbag2"
    )
    library = require(module, "ros")
    try:
        with path.open("rb") if _is_mcap(path) else library.Reader(path) as opened:
            yield library.make_reader(opened, validate_crcs=True) if _is_mcap(path) else opened
    except PermissionError:
        raise
    except Exception as error:  # On damaged data, these libraries and their decompressors raise a dozen types.
        raise FormatError(
            f"cannot read {path.name}: it is cut off or damaged ({str(error) or type(error).__name__})"
        ) from None


def _write_mcap(path: Path, ros_version: int, messages: Iterable[tuple[Envelope, bytes]]) -> None:
    definition, md5sum = typestore(ros_version).generate_msgdef(POINT_CLOUD, ros_version=ros_version)
    name, metadata = (POINT_CLOUD, {"offered_qos_profiles": ""})
    if ros_version == 1:
        name, metadata = POINT_CLOUD.replace("/msg", ""), {"md5sum": md5sum}
    with path.open("wb") as file:
        writer = require("mcap.writer", "ros").Writer(file)
        writer.start(profile=f"ros{ros_version}")
        schema = writer.register_schema(name, f"ros{ros_version}msg", definition.encode())
        channels: dict[str, int] = {}
        for envelope, data in messages:
            if (topic := envelope.topic) not in channels:
                channels[topic] = writer.register_channel(topic, MCAP_ENCODINGS[ros_version], schema, metadata)
            publish_time = envelope.log_time - envelope.publish_delay
            writer.add_message(channels[topic], envelope.log_time, data, publish_time, envelope.sequence)
        writer.finish()
