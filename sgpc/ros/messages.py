"""sensor_msgs/PointCloud2 to and from PointCloud."""

import array
import importlib
import sys
from dataclasses import replace
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.io.export import warn
from sgpc.io.names import find_axes
from sgpc.io.outgoing import exporting
from sgpc.io.table import Table, fields_of, in_memory, to_records
from sgpc.ros import definitions, layouts
from sgpc.ros.definitions import POINT_CLOUD, typestore
from sgpc.ros.envelope import Envelope

SECOND = 10**9
SECONDS = {1: (range(2**32), "1970 to 2106"), 2: (range(-(2**31), 2**31), "1901 to 2038")}  # By the version of ROS.
MAX_BYTES = 1 << 32


def from_message(message: Any, *, labels: str | None = None) -> PointCloud:
    """A PointCloud2 of rclpy, rospy or rosbags. `labels` names the field of labels if it has no usual name."""
    if not hasattr(message, "point_step"):
        raise TypeError(f"expected a PointCloud2 message, not {type(message).__name__}")
    height, width, step = int(message.height), int(message.width), int(message.point_step)
    fields, row_padding = layouts.fields_in(message), layouts.row_padding_in(message)
    header, time = message.header, message.header.stamp
    envelope = Envelope(
        frame_id=header.frame_id,
        fields=fields,
        point_step=step,
        row_padding=row_padding,
        is_bigendian=bool(message.is_bigendian),
        is_dense=bool(message.is_dense),
        seq=int(getattr(header, "seq", 0)),
        ros_version=1 if hasattr(header, "seq") else 2,
    )
    seconds, nanoseconds = (time.sec, time.nanosec) if hasattr(time, "sec") else (time.secs, time.nsecs)
    seconds = int(seconds) % 2**32 if envelope.ros_version == 1 else int(seconds)  # rosbags reads them as signed.
    if not fields and not height * width:  # As a node publishes when it has nothing to show.
        cloud = PointCloud(np.empty((0, 3), np.float32))
    else:
        columns = fields_of(layouts.rows_in(message, envelope))
        table = Table(None, height * width, in_memory(columns), notes={"shape": [height, width]} if height > 1 else {})
        (cloud,) = table.batches(sys.maxsize, labels)
        taken = {*find_axes(columns), *cloud.attributes}
        envelope = envelope._replace(label=next((name for name in columns if name not in taken), ""))
    return replace(cloud, stamp=seconds * SECOND + int(nanoseconds), source=envelope.to_source())


def to_message(cloud: PointCloud, message_type: Any = None, *, frame_id: str | None = None) -> Any:
    """A PointCloud2 with the cloud's stamp, in the layout of the message that the cloud came from if it still fits.

    `message_type` is the PointCloud2 class of rclpy or rospy, or a rosbags typestore; by default, rosbags's for ROS 2.
    """
    envelope = Envelope.of(cloud)
    with exporting(iter([cloud]), None) as export:
        own = layouts.in_own_layout(export, envelope)
        export, envelope = (own, envelope) if own else layouts.in_new_layout(export, envelope)
        record = layouts.record_of(envelope)
        data = np.concatenate([to_records(block, record).view(np.uint8) for block in export.blocks()])
    height, width = cloud.shape or (1, len(cloud))
    row_padding = envelope.row_padding if height > 1 else 0
    row_step = width * envelope.point_step + row_padding
    if height * row_step >= MAX_BYTES:
        raise FormatError(f"a message holds less than 4 GiB, but these {len(cloud)} points take more")
    data = layouts.padded(data, height, row_padding)
    values = {
        "height": int(height),
        "width": int(width),
        "point_step": envelope.point_step,
        "row_step": int(row_step),
        "is_bigendian": envelope.is_bigendian,
        "is_dense": envelope.is_dense and bool(np.isfinite(cloud.points).all()),
    }
    envelope = envelope if frame_id is None else envelope._replace(frame_id=frame_id)
    if hasattr(message_type, "__msgtype__"):
        message_type = typestore(1 if message_type is typestore(1).types[POINT_CLOUD] else 2)
    if message_type is None or hasattr(message_type, "types"):
        types = (message_type or typestore(2)).types
        fields = [types["sensor_msgs/msg/PointField"](*field) for field in envelope.fields]
        return types[POINT_CLOUD](header=header_of(cloud, types, envelope), fields=fields, data=data, **values)
    return _for_ros(message_type, cloud, envelope, values, data)


def original_data(cloud: PointCloud, described: Any) -> np.ndarray | None:
    """The `data` of the message that the cloud came from. None if it no longer has the `described` rows and fields."""
    envelope = Envelope.of(cloud)
    height, width = int(described.height), int(described.width)
    is_same_layout = envelope.fields == layouts.fields_in(described) and envelope.point_step == described.point_step
    if len(cloud) != height * width or not is_same_layout:
        return None
    if not envelope.fields:
        return None if len(cloud) else np.empty(0, np.uint8)
    record, columns = layouts.record_of(envelope), layouts.named_columns(cloud, envelope)
    if set(columns) != set(record.names or ()) or (height > 1 and len(cloud) and cloud.shape != (height, width)):
        return None
    if height * (width * record.itemsize + envelope.row_padding) >= MAX_BYTES:
        raise FormatError("a message holds less than 4 GiB, but this one's rows take more")
    return layouts.padded(to_records(columns, record).view(np.uint8), height, envelope.row_padding)


def check_reversible(message: Any, cloud: PointCloud) -> None:
    """A cloud has one type for its three axes and whole numbers for labels, where a message may have any."""
    envelope = Envelope.of(cloud)
    if not len(cloud):
        return
    record = layouts.record_of(envelope)
    if len({record[axis] for axis in find_axes(record.names or ())}) > 1:
        raise FormatError("its x, y and z are of different types")
    if cloud.labels is not None and record[envelope.label].kind == "f":
        values = layouts.rows_in(message, envelope)[envelope.label]
        if values.tobytes() != cloud.labels.astype(values.dtype).tobytes():
            raise FormatError(f"its field {envelope.label} does not come back from whole numbers")


def serialise(cloud: PointCloud, ros_version: int) -> bytes:
    if cloud.pose is not None:
        warn("a PointCloud2 has no room for the pose")
    return definitions.serialise(to_message(cloud, typestore(ros_version)), ros_version)


def header_of(cloud: PointCloud, types: Any, envelope: Envelope) -> Any:
    """For the `types` of a rosbags typestore."""
    header = types["std_msgs/msg/Header"]
    seq = {"seq": envelope.seq} if "seq" in header.__dataclass_fields__ else {}
    seconds, nanoseconds = _time(cloud, 1 if seq else 2)
    signed = seconds - 2**32 * (seconds >= 2**31)  # As rosbags has them for ROS 1 too.
    return header(stamp=types["builtin_interfaces/msg/Time"](signed, nanoseconds), frame_id=envelope.frame_id, **seq)


def _time(cloud: PointCloud, ros_version: int) -> tuple[int, int]:
    """Seconds and nanoseconds."""
    seconds, nanoseconds = divmod(int(cloud.stamp or 0), SECOND)
    allowed, years = SECONDS[ros_version]
    if seconds not in allowed:
        raise FormatError(f"ROS {ros_version} holds times from {years}, but the cloud's stamp is {cloud.stamp} ns")
    return seconds, nanoseconds


def _for_ros(message_type: Any, cloud: PointCloud, envelope: Envelope, values: dict[str, Any], data: Any) -> Any:
    message = message_type(**values)
    # The class is defined in a private module of sensor_msgs.msg.
    point_field = importlib.import_module(message_type.__module__.partition("._")[0]).PointField
    message.fields = [point_field(name=a, offset=b, datatype=c, count=d) for a, b, c, d in envelope.fields]
    header = message.header
    header.frame_id = envelope.frame_id
    if hasattr(header.stamp, "sec"):
        header.stamp.sec, header.stamp.nanosec = _time(cloud, 2)
        message.data = array.array("B", data.tobytes())  # rclpy checks any other type byte by byte.
    else:
        header.seq, (header.stamp.secs, header.stamp.nsecs) = envelope.seq, _time(cloud, 1)
        message.data = data.tobytes()
    return message
