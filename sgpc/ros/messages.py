"""sensor_msgs/PointCloud2 to and from PointCloud."""

import array
import importlib
import struct
import sys
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from sgpc.cloud import PointCloud
from sgpc.errors import FormatError
from sgpc.extras import require
from sgpc.io import pcl
from sgpc.io.export import Export, warn
from sgpc.io.names import find_axes, unique
from sgpc.io.outgoing import exporting
from sgpc.io.table import MAX_PADDING, Table, fields_of, in_memory, to_records
from sgpc.ros.envelope import Envelope

POINT_CLOUD = "sensor_msgs/msg/PointCloud2"
DATATYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8", "i8", "u8", "b1"), 1))
SECOND = 10**9
LAST_TIME = 2**31 * SECOND - 1  # Seconds are int32.


@cache
def typestore(ros_version: int) -> Any:
    typesys = require("rosbags.typesys", "ros")
    return typesys.get_typestore(typesys.Stores.ROS1_NOETIC if ros_version == 1 else typesys.Stores.ROS2_HUMBLE)


def from_message(message: Any, *, labels: str | None = None) -> PointCloud:
    """A PointCloud2 of rclpy, rospy or rosbags. `labels` names the field of labels if it has no usual name."""
    if not hasattr(message, "point_step"):
        raise TypeError(f"expected a PointCloud2 message, not {type(message).__name__}")
    height, width, step = int(message.height), int(message.width), int(message.point_step)
    fields = tuple((field.name, int(field.offset), int(field.datatype), int(field.count)) for field in message.fields)
    row_padding = max(int(message.row_step) - width * step, 0) if height > 1 else 0
    header, time = message.header, message.header.stamp
    envelope = Envelope(header.frame_id, fields, "", step, row_padding, bool(message.is_bigendian))
    envelope = envelope._replace(is_dense=bool(message.is_dense), seq=int(getattr(header, "seq", 0)))
    envelope = envelope._replace(ros_version=1 if hasattr(header, "seq") else 2)
    seconds, nanoseconds = (time.sec, time.nanosec) if hasattr(time, "sec") else (time.secs, time.nsecs)

    data = message.data
    data = np.asarray(data, np.uint8) if isinstance(data, list | np.ndarray) else np.frombuffer(data, np.uint8)
    row_size = width * step + row_padding
    if len(data) != height * row_size and not (height == 1 and len(data) == message.row_step >= row_size):
        raise FormatError(f"the message has {len(data)} bytes, but {height} x {width} points of {step} bytes each")
    if not fields and not height * width:  # As a node publishes when it has nothing to show.
        cloud = PointCloud(np.empty((0, 3), np.float32))
    else:
        record = _record(envelope)
        rows = data[: height * row_size].reshape(height, row_size)[:, : width * step]
        columns = fields_of(np.ascontiguousarray(rows).reshape(-1).view(record))
        table = Table(None, height * width, in_memory(columns), notes={"shape": [height, width] * (height > 1)})
        (cloud,) = table.batches(sys.maxsize, labels)
        taken = {*find_axes(columns), *cloud.attributes}
        envelope = envelope._replace(label=next((name for name in columns if name not in taken), ""))
    return replace(cloud, stamp=int(seconds) * SECOND + int(nanoseconds), source=envelope.to_source())


def to_message(cloud: PointCloud, message_type: Any = None, *, frame_id: str | None = None) -> Any:
    """A PointCloud2 with the cloud's stamp, in the layout of the message that the cloud came from if it still fits.

    `message_type` is the PointCloud2 class of rclpy or rospy, or a rosbags typestore; by default, rosbags's for ROS 2.
    """
    envelope = Envelope.of(cloud)
    with exporting(iter([cloud]), None) as export:
        own = _in_own_layout(export, envelope)
        export, envelope = (own, envelope) if own else _in_new_layout(export, envelope)
        data = np.concatenate([to_records(block, _record(envelope)).view(np.uint8) for block in export.blocks()])
    height, width = cloud.shape or (1, len(cloud))
    row_step = width * envelope.point_step + envelope.row_padding * (height > 1)
    if height * row_step >= 1 << 32:
        raise FormatError(f"a message holds less than 4 GiB, but these {len(cloud)} points take more")
    if len(data) < height * row_step:
        data = np.pad(data.reshape(height, -1), ((0, 0), (0, envelope.row_padding))).reshape(-1)
    values = {
        **{"height": int(height), "width": int(width), "point_step": envelope.point_step, "row_step": int(row_step)},
        "is_bigendian": envelope.is_bigendian,
        "is_dense": envelope.is_dense and bool(np.isfinite(cloud.points).all()),
    }
    envelope = envelope if frame_id is None else envelope._replace(frame_id=frame_id)
    time = divmod(int(cloud.stamp or 0), SECOND)
    if hasattr(message_type, "__msgtype__"):
        message_type = typestore(1 if message_type is typestore(1).types[POINT_CLOUD] else 2)
    if message_type is None or hasattr(message_type, "types"):
        return _for_rosbags((message_type or typestore(2)).types, envelope, time, values | {"data": data})
    return _for_ros(message_type, envelope, time, values, data)


def deserialise(data: bytes, ros_version: int) -> Any:
    store = typestore(ros_version)
    try:
        return (store.deserialize_ros1 if ros_version == 1 else store.deserialize_cdr)(data, POINT_CLOUD)
    except (require("rosbags.serde", "ros").SerdeError, ValueError, IndexError, AssertionError, struct.error):
        raise FormatError("it is damaged, or is not a PointCloud2") from None


def serialise(cloud: PointCloud, ros_version: int) -> bytes:
    if not 0 <= (cloud.stamp or 0) <= LAST_TIME:
        raise FormatError(f"a message holds times from 1970 to 2038, but the cloud's stamp is {cloud.stamp} ns")
    if cloud.pose is not None:
        warn("a PointCloud2 has no room for the pose")
    store = typestore(ros_version)
    return bytes(
        (store.serialize_ros1 if ros_version == 1 else store.serialize_cdr)(to_message(cloud, store), POINT_CLOUD)
    )


def _record(envelope: Envelope) -> np.dtype:
    """Without the fields that only mark padding."""
    names, formats, offsets = [], [], []
    for name, offset, datatype, count in envelope.fields:
        if datatype not in DATATYPES:
            raise FormatError(f"field {name} has the unknown datatype {datatype}")
        dtype = np.dtype("<>"[envelope.is_bigendian] + DATATYPES[datatype])
        if not 0 <= offset <= envelope.point_step - dtype.itemsize * max(count, 1) < 1 << 24:
            raise FormatError(f"field {name} at offset {offset} does not fit a point of {envelope.point_step} bytes")
        if name != "_":
            names.append(name or "field")
            formats.append((dtype, (count,) * (count > 1)))  # Some drivers leave the count at 0.
            offsets.append(offset)
    find_axes(names)
    record = np.dtype({"names": unique(names), "formats": formats, "offsets": offsets, "itemsize": envelope.point_step})
    if _packed_size(record) > 4 * record.itemsize:  # A little overlap is normal, as of rgb with r, g and b.
        raise FormatError(f"its {len(names)} fields overlap in a point of {record.itemsize} bytes")
    return record


def _packed_size(record: np.dtype) -> int:
    return sum(record[name].itemsize for name in record.names or ())


def _in_own_layout(export: Export, envelope: Envelope) -> Export | None:
    if not envelope.fields:
        return None
    record = _record(envelope)
    if max(record.itemsize - _packed_size(record), envelope.row_padding) > MAX_PADDING:
        return None
    names = dict(zip(export.axes, find_axes(record.names or ()), strict=True))
    export = export.renamed(names | ({export.label: envelope.label} if export.label and envelope.label else {}))
    is_same = set(export.fields) == set(record.names or ()) and all(
        record[name].shape == values.shape[1:] and export.fits(name, record[name].base.newbyteorder("="))
        for name, values in export.fields.items()
    )
    return export if is_same else None


def _in_new_layout(export: Export, envelope: Envelope) -> tuple[Export, Envelope]:
    export = pcl.in_usual_form(export).without_64_bit_integers("PointCloud2")
    export = export.renamed({name: name.encode(errors="replace").decode() or "field" for name in export.fields})
    numbers = {code: number for number, code in DATATYPES.items()}
    fields, offset = [], 0
    for name, values in export.fields.items():
        offset += -offset % values.itemsize
        fields.append((name, offset, numbers[values.dtype.str[1:]], values.shape[1] if values.ndim == 2 else 1))
        offset += fields[-1][3] * values.itemsize
    step = offset + -offset % max(values.itemsize for values in export.fields.values())
    return export, envelope._replace(fields=tuple(fields), point_step=step, row_padding=0, is_bigendian=False)


def _for_rosbags(types: Any, envelope: Envelope, time: tuple[int, int], values: dict[str, Any]) -> Any:
    header = types["std_msgs/msg/Header"]
    seq = {"seq": envelope.seq} if "seq" in header.__dataclass_fields__ else {}
    return types[POINT_CLOUD](
        header=header(stamp=types["builtin_interfaces/msg/Time"](*time), frame_id=envelope.frame_id, **seq),
        fields=[types["sensor_msgs/msg/PointField"](*field) for field in envelope.fields],
        **values,
    )


def _for_ros(message_type: Any, envelope: Envelope, time: tuple[int, int], values: dict[str, Any], data: Any) -> Any:
    message = message_type(**values)
    # The class is defined in a private module of sensor_msgs.msg.
    point_field = importlib.import_module(message_type.__module__.partition("._")[0]).PointField
    message.fields = [point_field(name=a, offset=b, datatype=c, count=d) for a, b, c, d in envelope.fields]
    header = message.header
    header.frame_id = envelope.frame_id
    if hasattr(header.stamp, "sec"):
        header.stamp.sec, header.stamp.nanosec = time
        message.data = array.array("B", data.tobytes())  # rclpy checks any other type byte by byte.
    else:
        header.seq, (header.stamp.secs, header.stamp.nsecs) = envelope.seq, time
        message.data = data.tobytes()
    return message
