"""Livox's CustomMsg, to and from PointCloud2. rosbags would make a Python object of each point."""

import struct
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io.export import warn
from sgpc.io.table import to_records
from sgpc.ros.definitions import POINT_CLOUD, typestore
from sgpc.ros.envelope import Envelope, Livox

# Name, offset and PointField's datatype.
FIELDS = (
    ("offset_time", 0, 6),
    ("x", 4, 7),
    ("y", 8, 7),
    ("z", 12, 7),
    ("reflectivity", 16, 2),
    ("tag", 17, 2),
    ("line", 18, 2),
)
POINT = np.dtype([(name, {2: "u1", 6: "<u4", 7: "<f4"}[datatype]) for name, _, datatype in FIELDS])
STEPS = {1: POINT.itemsize, 2: POINT.itemsize + 1}  # ROS 2 starts each point at a multiple of 4.
CDR = b"\0\1\0\0"  # Starts a little-endian message of ROS 2. Alignment counts from its end.
STAMP = struct.Struct("<iII")  # Seconds, nanoseconds, and the size of the frame id that follows.
SCAN = struct.Struct("<QIB3sI")  # timebase, point_num, lidar_id, rsvd, and the number of points that follow.
START = 4  # Of the stamp: after ROS 1's seq, or after `CDR`.


def as_point_cloud2(data: bytes, ros_version: int, message_type: str) -> tuple[Any, Livox]:
    """The message of rosbags, and the numbers that it has no room for."""
    try:
        seconds, nanoseconds, size = STAMP.unpack_from(data, START)
        end = START + STAMP.size + size
        frame_id = data[end - size : end - (ros_version == 2)].decode()
        end += _padding(end, ros_version)
        timebase, point_num, lidar_id, reserved, count = SCAN.unpack_from(data, end)
    except (struct.error, UnicodeDecodeError):
        raise FormatError("it is damaged, or is not a CustomMsg") from None
    step, points = STEPS[ros_version], data[end + SCAN.size :]
    slack = 3 if ros_version == 2 else 0  # Bytes. A message of ROS 2 may be padded to a multiple of 4.
    if abs(len(points) - count * step) > slack or (ros_version == 2 and data[:2] != CDR[:2]):
        raise FormatError("it is damaged, or is not a CustomMsg")
    rows = np.frombuffer(points.ljust(count * step, b"\0"), np.uint8, count * step)  # The last has no padding.
    types = typestore(ros_version).types
    seq = {"seq": int.from_bytes(data[:START], "little")} if ros_version == 1 else {}
    stamp = types["builtin_interfaces/msg/Time"](seconds, nanoseconds)
    header = types["std_msgs/msg/Header"](stamp=stamp, frame_id=frame_id, **seq)
    fields = [types["sensor_msgs/msg/PointField"](*field, 1) for field in FIELDS]
    message = types[POINT_CLOUD](header, 1, count, fields, False, step, count * step, rows, True)
    return message, Livox(message_type, timebase, point_num - count, lidar_id, int.from_bytes(reserved, "little"))


def fits(cloud: PointCloud) -> bool:
    """Whether the cloud has just the fields of a CustomMsg."""
    types = {name: values.dtype for name, values in _columns(cloud).items()}
    return cloud.labels is None and types == {name: POINT[name] for name, _, _ in FIELDS}


def serialise(cloud: PointCloud, header: Any, ros_version: int) -> bytes:
    """A field that the cloud lacks is zero."""
    columns, step = _columns(cloud), STEPS[ros_version]
    if cloud.labels is not None or not set(columns) <= set(POINT.names or ()):
        warn("a CustomMsg has no room for labels or other new fields")
    names, offsets, _ = zip(*FIELDS, strict=True)
    record = np.dtype(
        {"names": names, "formats": [POINT[name] for name in names], "offsets": offsets, "itemsize": step}
    )
    points = to_records({name: columns[name] for name in columns if name in names}, record).tobytes()
    frame_id = header.frame_id.encode() + b"\0" * (ros_version == 2)
    start = struct.pack("<I", header.seq) if ros_version == 1 else CDR
    start += STAMP.pack(header.stamp.sec, header.stamp.nanosec, len(frame_id)) + frame_id
    own = Envelope.of(cloud).livox or Livox("", cloud.stamp or 0)
    point_num = (len(cloud) + own.point_num_excess) % 2**32
    scan = SCAN.pack(own.timebase, point_num, own.lidar_id, own.reserved.to_bytes(3, "little"), len(cloud))
    return start + bytes(_padding(len(start), ros_version)) + scan + points[: len(points) - step + POINT.itemsize]


def _columns(cloud: PointCloud) -> dict[str, np.ndarray]:
    return {**dict(zip("xyz", cloud.points.T, strict=True)), **cloud.attributes}


def _padding(position: int, ros_version: int) -> int:
    """Before the timebase."""
    return -(position - len(CDR)) % 8 if ros_version == 2 else 0
