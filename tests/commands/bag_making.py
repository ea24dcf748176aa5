"""Bags as ROS writes them, made and read with the libraries alone."""

import struct
from pathlib import Path

import numpy as np
from mcap.reader import make_reader
from mcap.writer import Writer
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

CLOUD, TEXT, LIVOX = "sensor_msgs/msg/PointCloud2", "std_msgs/msg/String", "livox_ros_driver2/msg/CustomMsg"
STORES = {1: get_typestore(Stores.ROS1_NOETIC), 2: get_typestore(Stores.ROS2_HUMBLE)}
NEVER = QosTime(0, 0)
POLICIES = (QosHistory.KEEP_LAST, 5, QosReliability.BEST_EFFORT, QosDurability.TRANSIENT_LOCAL)
QOS = [Qos(*POLICIES, NEVER, NEVER, QosLiveliness.AUTOMATIC, NEVER, False)]
KINDS = ("drive.bag", "drive.mcap", "drive.db3", "drive")

for store in STORES.values():
    point = "uint32 offset_time\nfloat32 x\nfloat32 y\nfloat32 z\nuint8 reflectivity\nuint8 tag\nuint8 line"
    scan = (
        "std_msgs/Header header\nuint64 timebase\nuint32 point_num\nuint8 lidar_id\nuint8[3] rsvd\nCustomPoint[] points"
    )
    store.register(get_types_from_msg(point, LIVOX.replace("Msg", "Point")) | get_types_from_msg(scan, LIVOX))


def serialised(message, version):
    store = STORES[version]
    return bytes((store.serialize_ros1 if version == 1 else store.serialize_cdr)(message, message.__msgtype__))


def header(version, second, nanosecond=5, frame_id="lidar"):
    types = STORES[version].types
    stamp = types["builtin_interfaces/msg/Time"](second, nanosecond)
    return types["std_msgs/msg/Header"](stamp=stamp, frame_id=frame_id, **({"seq": 7} if version == 1 else {}))


def cloud(version=2, second=100, names=("x", "y", "z", "intensity"), last=None, **changes):
    """60 points in 3 rows. `last` fills the last field."""
    types = STORES[version].types
    rows = np.random.default_rng(abs(second)).uniform(-9, 9, (60, 4)).astype("<f4")
    rows[:, 3] = rows[:, 3] if last is None else last
    fields = [types["sensor_msgs/msg/PointField"](name, 4 * number, 7, 1) for number, name in enumerate(names)]
    values = {"header": header(version, second), "height": 3, "width": 20, "fields": fields, "is_bigendian": False}
    values |= {"point_step": 16, "row_step": 320, "data": rows.view("u1").ravel(), "is_dense": False}
    return serialised(types[CLOUD](**values | changes), version)


def livox(version, count, frame_id="livox"):
    types = STORES[version].types
    points = [types[LIVOX.replace("Msg", "Point")](row, row / 7, 2.5, -row / 3, 9, 16, row % 6) for row in range(count)]
    reserved = np.array([1, 2, 3], "u1")
    return serialised(
        types[LIVOX](header(version, 100, 5, frame_id), 10**11 + 3, count + 1, 2, reserved, points), version
    )


def drive(version, start=100):
    """Topic, type, log time and data of each message."""
    text = serialised(STORES[version].types[TEXT]("hello"), version)
    for second in range(start, start + 3):
        yield "/points", CLOUD, second * 10**9, cloud(version, second)
        yield "/status", TEXT, second * 10**9, text
    yield "/livox/lidar", LIVOX, (start + 3) * 10**9, livox(version, 30)


def version_of(name):
    return 1 if str(name).endswith(".bag") else 2


def record(name, messages=None, storage="SQLITE3", compression=None):
    """A bag with QoS or latching on each topic, and a topic without messages."""
    path, version = Path(name), version_of(name)
    messages = list(drive(version) if messages is None else messages)
    types = {"/silent": CLOUD} | {topic: kind for topic, kind, _, _ in messages}
    if path.suffix == ".mcap":
        return _record_mcap(path, types, messages)
    folder = path.with_name("recording") if path.suffix == ".db3" else path
    if version == 1:
        writer, offer = rosbag1.Writer(path), {"latching": 1, "callerid": "/driver"}
        writer.set_compression(writer.CompressionFormat.LZ4)
    else:
        writer = rosbag2.Writer(folder, version=9, storage_plugin=rosbag2.StoragePlugin[storage])
        offer = {"offered_qos_profiles": QOS}
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        ids = {
            name: writer.add_connection(name, kind, typestore=STORES[version], **offer) for name, kind in types.items()
        }
        for topic, _, time, data in messages:
            writer.write(ids[topic], time, data)
    if folder != path:
        (folder / "recording.db3").rename(path)
        (folder / "metadata.yaml").unlink()
        folder.rmdir()
    return path


def _record_mcap(path, types, messages):
    with path.open("wb") as file:
        writer, ids = Writer(file, chunk_size=2000), {}
        writer.start("ros2")
        for topic, kind in types.items():
            definition = "# The driver's own words.\n" + STORES[2].generate_msgdef(kind, ros_version=2)[0]
            schema = writer.register_schema(kind, "ros2msg", definition.encode())
            ids[topic] = writer.register_channel(topic, "cdr", schema, {"offered_qos_profiles": "", "own": topic})
        writer.add_attachment(1, 2, "calibration.yaml", "text/yaml", b"height: 1.8")
        for sequence, (topic, _, time, data) in enumerate(messages):
            writer.add_message(ids[topic], time, data, time - 9, sequence)
        writer.add_metadata("robot", {"name": "Zoë"})
        writer.finish()
    return path


def everything(name):
    """All that another program finds in a bag."""
    path = Path(name)
    with AnyReader([path]) as bag:
        found = [(own.topic, own.msgtype, own.msgdef, own.digest, own.ext, own.msgcount) for own in bag.connections]
        found += [(own.topic, time, bytes(data)) for own, time, data in bag.messages()]
    if path.suffix == ".mcap":
        with path.open("rb") as file:
            reader = make_reader(file)
            found += [(own.metadata, one.publish_time, one.sequence) for _, own, one in reader.iter_messages()]
            found += [*reader.iter_attachments(), *reader.iter_metadata()]
    return found


def with_stamp(data, second, nanosecond):
    """In both versions the stamp starts at byte 4."""
    return data[:4] + struct.pack("<II", second % 2**32, nanosecond) + data[12:]
