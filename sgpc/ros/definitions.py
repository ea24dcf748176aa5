"""The types of message that hold clouds, and their serialisation."""

import re
import struct
from functools import cache
from typing import Any

from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.ros.storage.records import ENCODINGS, MD5, QOS, TYPE_HASH, Channel, pairs

POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
COMPRESSED = "point_cloud_interfaces/msg/CompressedPointCloud2"
LIVOX = re.compile(r"livox\w*/msg/CustomMsg")  # Each of Livox's drivers has a package of its own.
FORMAT = "sgpc"  # In a compressed message.
TOPIC_END = f"/{FORMAT}"

COMPRESSED_FIELDS = (
    "std_msgs/Header header",
    "uint32 height",
    "uint32 width",
    "sensor_msgs/PointField[] fields",
    "bool is_bigendian",
    "uint32 point_step",
    "uint32 row_step",
    "uint8[] compressed_data",
    "bool is_dense",
    "string format",
)
LIVOX_FIELDS = (
    "std_msgs/Header header",
    "uint64 timebase",
    "uint32 point_num",
    "uint8 lidar_id",
    "uint8[3] rsvd",
    "CustomPoint[] points",
)
LIVOX_POINT_FIELDS = (
    "uint32 offset_time",
    "float32 x",
    "float32 y",
    "float32 z",
    "uint8 reflectivity",
    "uint8 tag",
    "uint8 line",
)


@cache
def typestore(ros_version: int) -> Any:
    typesys = require("rosbags.typesys", "ros")
    store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros_version == 1 else typesys.Stores.ROS2_HUMBLE)
    _register(store, COMPRESSED, COMPRESSED_FIELDS)
    return store


def is_raw_cloud(channel: Channel) -> bool:
    return channel.ros_version is not None and (channel.ros2_type == POINT_CLOUD or is_livox(channel))


def is_livox(channel: Channel) -> bool:
    return bool(LIVOX.fullmatch(channel.ros2_type))


def is_compressed(channel: Channel) -> bool:
    """Other codecs use the same type, on topics that end in their own names."""
    return channel.ros_version is not None and channel.ros2_type == COMPRESSED and channel.topic.endswith(TOPIC_END)


@cache
def new_channel(topic: str, message_type: str, ros_version: int) -> Channel:
    store = typestore(ros_version)
    if LIVOX.fullmatch(message_type):
        _register(store, message_type.replace("CustomMsg", "CustomPoint"), LIVOX_POINT_FIELDS)
        _register(store, message_type, LIVOX_FIELDS)
    definition, md5sum = store.generate_msgdef(message_type, ros_version=ros_version)
    if ros_version == 1:
        name, metadata = message_type.replace("/msg/", "/"), {MD5: md5sum}
    else:
        name, metadata = message_type, {QOS: "", TYPE_HASH: store.hash_rihs01(message_type)}
    return Channel(topic, name, ENCODINGS[ros_version], definition.encode(), f"ros{ros_version}msg", pairs(metadata))


def deserialise(data: bytes, ros_version: int, message_type: str = POINT_CLOUD) -> Any:
    store = typestore(ros_version)
    try:
        return (store.deserialize_ros1 if ros_version == 1 else store.deserialize_cdr)(data, message_type)
    except (require("rosbags.serde", "ros").SerdeError, ValueError, IndexError, AssertionError, struct.error):
        raise FormatError(f"it is damaged, or is not a {message_type.rpartition('/')[2]}") from None


def serialise(message: Any, ros_version: int, like: bytes = b"\0\1") -> bytes:
    """A message of rosbags. In ROS 2 it gets the byte order of the serialised message `like`."""
    store = typestore(ros_version)
    if ros_version == 1:
        return bytes(store.serialize_ros1(message, message.__msgtype__))
    return bytes(store.serialize_cdr(message, message.__msgtype__, little_endian=bool(like[1])))


def _register(store: Any, name: str, fields: tuple[str, ...]) -> None:
    store.register(require("rosbags.typesys", "ros").get_types_from_msg("\n".join(fields), name))
