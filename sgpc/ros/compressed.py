"""Serialised clouds to and from CompressedPointCloud2, as both bags and live topics hold it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.ros import livox
from sgpc.ros.definitions import COMPRESSED, FORMAT, LIVOX, POINT_CLOUD, deserialise, serialise, typestore
from sgpc.ros.envelope import Envelope
from sgpc.ros.messages import check_reversible, from_message, original_data, to_message

# What the two types of message share.
SHARED = ("header", "height", "width", "fields", "is_bigendian", "point_step", "row_step", "is_dense")


class Raw(NamedTuple):
    """A serialised PointCloud2 or CustomMsg, taken apart."""

    message: Any  # A PointCloud2 of rosbags.
    cloud: PointCloud


class UnfitError(FormatError):
    """A message is damaged, or would not come back from a cloud."""


def parse_raw(data: bytes, ros_version: int, message_type: str = POINT_CLOUD, labels: str | None = None) -> Raw:
    if message_type == POINT_CLOUD:
        message = deserialise(data, ros_version)
        return Raw(message, from_message(message, labels=labels))
    message, numbers = livox.as_point_cloud2(data, ros_version, message_type)
    cloud = from_message(message, labels=labels)
    return Raw(message, replace(cloud, source=Envelope.of(cloud)._replace(livox=numbers).to_source()))


def parse_compressed(data: bytes, ros_version: int) -> Any:
    message = deserialise(data, ros_version, COMPRESSED)
    if message.format != FORMAT:
        raise FormatError(f"its format is {message.format!r}, not {FORMAT!r}")
    return message


def description(message: Any) -> dict[str, Any]:
    """All of either type of message but its points."""
    return {name: getattr(message, name) for name in SHARED}


def compress_message(
    data: bytes,
    ros_version: int,
    encode: Callable[[PointCloud], bytes],
    message_type: str = POINT_CLOUD,
    labels: str | None = None,
) -> bytes:
    """`encode` makes a `.sgpc` file. The other fields are those of the original message."""
    try:
        message, cloud = parse_raw(data, ros_version, message_type, labels)
        check_reversible(message, cloud)
    except FormatError as error:
        raise UnfitError(str(error)) from None
    file = np.frombuffer(encode(cloud), np.uint8)
    compressed = typestore(ros_version).types[COMPRESSED](**description(message), compressed_data=file, format=FORMAT)
    return serialise(compressed, ros_version, like=data)


def decompress_message(
    data: bytes, ros_version: int, decode: Callable[[bytes], PointCloud], message_type: str = POINT_CLOUD
) -> bytes:
    compressed = parse_compressed(data, ros_version)
    cloud = decode(compressed.compressed_data.tobytes())
    if LIVOX.fullmatch(message_type):
        return livox.serialise(cloud, compressed.header, ros_version)
    store = typestore(ros_version)
    points = original_data(cloud, compressed)
    if points is None:  # The user left points or fields out.
        message = replace(to_message(cloud, store), header=compressed.header)
    else:
        message = store.types[POINT_CLOUD](**description(compressed), data=points)
    return serialise(message, ros_version, like=data)
