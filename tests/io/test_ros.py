import array
import sys
from dataclasses import dataclass, field, replace
from types import SimpleNamespace

import numpy as np
import pytest

from sgpc import FormatError, NotStoredWarning, PointCloud, io, ros

typesys = pytest.importorskip("rosbags.typesys")
highlevel = pytest.importorskip("rosbags.highlevel")
STORE = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
TYPE = "sensor_msgs/msg/PointCloud2"
STAMP = 1_714_506_077_250_967_979


@dataclass
class Ros2Cloud:
    """Stands in for rclpy's class."""

    height: int
    width: int
    point_step: int
    row_step: int
    is_bigendian: bool
    is_dense: bool
    header: object = field(default_factory=lambda: SimpleNamespace(stamp=SimpleNamespace(sec=0, nanosec=0)))


@dataclass
class Ros1Cloud(Ros2Cloud):
    header: object = field(default_factory=lambda: SimpleNamespace(seq=0, stamp=SimpleNamespace(secs=0, nsecs=0)))


def message(order="<", row_padding=0):
    formats = [order + "u2", order + "f4", order + "f4", order + "f4", (order + "f8", (2,)), "u1"]
    names, offsets = ["ring", "x", "y", "z", "times", "label"], [1, 4, 8, 12, 21, 3]
    rows = np.zeros((2, 3), {"names": names, "formats": formats, "offsets": offsets, "itemsize": 40})
    for number, name in enumerate(names):
        rows[name] = number
    rows["x"] = np.arange(6).reshape(2, 3)
    data = np.pad(rows.view(np.uint8), ((0, 0), (0, row_padding))).reshape(-1)
    types = STORE.types
    described = zip(names, offsets, [4, 7, 7, 7, 8, 2], [1, 1, 1, 0, 2, 1], strict=True)
    header = types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(STAMP, 10**9)), "lidar")
    fields = [types["sensor_msgs/msg/PointField"](*each) for each in described]
    return types[TYPE](header, 2, 3, fields, order == ">", 40, 120 + row_padding, data, True)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("row_padding", [0, 5])
def test_any_layout_comes_back(order, row_padding):
    original = message(order, row_padding)
    cloud = ros.from_message(original)
    assert cloud.points.tolist() == [[x, 2, 3] for x in range(6)]
    assert (cloud.labels.tolist(), cloud.attributes["times"].tolist()) == ([5] * 6, [[4, 4]] * 6)
    assert (cloud.shape, cloud.stamp) == ((2, 3), STAMP)
    assert STORE.serialize_cdr(ros.to_message(cloud), TYPE) == STORE.serialize_cdr(original, TYPE)


def test_a_changed_cloud_gets_a_layout_that_fits(assert_same):
    cloud = ros.from_message(message(">", 5))[1:4].without("ring")
    cloud.points = cloud.points + np.float64(5e6 + 0.001)
    back = ros.from_message(ros.to_message(cloud))
    assert_same(back, replace(cloud, labels=None if cloud.labels is None else cloud.labels.astype(np.uint32)))


def test_a_plain_cloud_takes_the_usual_form():
    colour = {name: np.full(1, value, np.uint8) for name, value in (("red", 255), ("green", 128), ("blue", 0))}
    made = ros.to_message(PointCloud(np.full((1, 3), np.nan, np.float32), [7], attributes=colour), frame_id="base")
    assert [(f.name, f.offset) for f in made.fields] == [("x", 0), ("y", 4), ("z", 8), ("label", 12), ("rgb", 16)]
    assert (made.header.frame_id, made.is_dense, made.data[16:19].tolist()) == ("base", False, [0, 128, 255])


@pytest.mark.parametrize(("kind", "data_type"), [(Ros2Cloud, array.array), (Ros1Cloud, bytes)])
def test_classes_of_rclpy_and_rospy(assert_same, monkeypatch, kind, data_type):
    monkeypatch.setitem(sys.modules, "fake_msgs.msg", SimpleNamespace(PointField=SimpleNamespace, __spec__=None))
    monkeypatch.setattr(kind, "__module__", "fake_msgs.msg._point_cloud2")
    cloud = ros.from_message(message())
    made = ros.to_message(cloud, kind)
    assert (type(made), type(made.data), made.header.frame_id) == (kind, data_type, "lidar")
    assert_same(ros.from_message(made), cloud)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"width": 4}, "240 bytes"),
        ({"fields": message().fields * 9}, "overlap"),
        ({"point_step": 20, "width": 6}, "does not fit"),
        ({"fields": []}, "no x, y and z"),
    ],
)
def test_a_faulty_message_is_named(change, fault):
    with pytest.raises(FormatError, match=fault):
        ros.from_message(replace(message(), **change))


def test_empty_messages():
    for fields in ([], message().fields):
        empty = replace(message(), fields=fields, height=1, width=0, row_step=0, data=np.empty(0, np.uint8))
        assert len(ros.from_message(ros.to_message(ros.from_message(empty)))) == 0


@pytest.fixture
def recorded(tmp_path):
    from rosbags.rosbag2 import Writer

    with Writer(tmp_path / "recorded", version=8) as writer:
        for topic in ("/front", "/rear"):
            connection = writer.add_connection(topic, TYPE, typestore=STORE)
            for delay in (5, 9):
                writer.write(connection, STAMP + delay, STORE.serialize_cdr(message(), TYPE))
    return tmp_path / "recorded"


def test_topics_are_chosen_and_named(recorded):
    assert ros.is_bag(recorded) and not ros.is_bag(recorded.parent)
    assert ros.topics(recorded) == {"/front": (TYPE, 2), "/rear": (TYPE, 2)}
    for topic in (None, "/side"):
        with pytest.raises(ValueError, match="choose a topic from /front, /rear"):
            list(ros.read_bag(recorded, topic))
    with pytest.warns(NotStoredWarning, match="not stored: /front$"):
        assert len(list(ros.read_bag(recorded, "rear"))) == 2


@pytest.mark.parametrize("names", [["a.bag"], ["a.mcap"], ["a.db3"], ["a"], ["a.bag", "ros1.mcap", "b.bag"]])
def test_bags_keep_times_frames_and_fields(recorded, tmp_path, quietly, assert_same, names):
    clouds = list(ros.read_bag(recorded, "/rear"))
    for name in names:
        ros.write_bag(tmp_path / name, clouds)
        clouds = list(ros.read_bag(tmp_path / name))
        assert_same(clouds[1], ros.from_message(message()))
    with highlevel.AnyReader([tmp_path / names[-1]]) as reader:
        found = [(each.topic, time, reader.deserialize(data, TYPE)) for each, time, data in reader.messages()]
    assert [(topic, time, made.header.frame_id) for topic, time, made in found] == [
        ("/rear", STAMP + delay, "lidar") for delay in (5, 9)
    ]
    assert found[0][2].data.tobytes() == message().data.tobytes()


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3"])
def test_a_cut_bag_is_an_error(tmp_path, name):
    ros.write_bag(tmp_path / name, [PointCloud(np.random.default_rng(0).random((5000, 3)))] * 3)
    assert [cloud.stamp for cloud in ros.read_bag(tmp_path / name)] == [10**8, 2 * 10**8, 3 * 10**8]
    whole = (tmp_path / name).read_bytes()
    for size in (0, 10, len(whole) // 2):
        (tmp_path / name).write_bytes(whole[:size])
        with pytest.raises(FormatError, match=name):
            list(ros.read_bag(tmp_path / name))


def test_a_log_time_that_a_bag_cannot_hold(recorded, tmp_path, quietly):
    cloud = next(ros.read_bag(recorded, "/rear"))
    late = cloud.source._replace(header=cloud.source.header.replace(b"%d" % (STAMP + 5), b"%d" % 2**63))
    with pytest.raises(FormatError, match="1970 to 2262"):
        ros.write_bag(tmp_path / "a.db3", [replace(cloud, source=late)])


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3", "a"])
def test_a_full_disk_is_an_os_error_and_leaves_nothing(tmp_path, name):
    resource = pytest.importorskip("resource")
    cloud, before = PointCloud(np.random.default_rng(0).random((500_000, 3))), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 23, before[1]))
    try:
        with pytest.raises(OSError, match=r"too large|may be full"):
            ros.write_bag(tmp_path / name, [cloud])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not list(tmp_path.iterdir())


def test_real_bags_come_back(data, tmp_path, quietly, assert_same):
    for name, count in (("luminar_ros1.bag", 5), ("ouster_os1_ros1.mcap", 2)):
        clouds = list(ros.read_bag(data / "ros" / name))
        ros.write_bag(tmp_path / name, clouds)
        assert len(clouds) == count
        for back, cloud in zip(ros.read_bag(tmp_path / name), clouds, strict=True):
            assert_same(back, cloud)
            assert back.source == cloud.source
    cloud = io.read(data / "ros/pointcloud2_ros2.cdr")
    assert np.array_equal(cloud.points, io.read(data / "sensors/hesai_xt32_cloudini.pcd").points)


def test_a_message_file(made, tmp_path):
    raw = bytes(STORE.serialize_cdr(message(), TYPE))
    io.write(tmp_path / "out.cdr", io.read(made("in.cdr", raw)))
    assert (tmp_path / "out.cdr").read_bytes() == raw
    for size in range(0, len(raw), 5):
        with pytest.raises(FormatError, match="damaged"):
            io.read(made("in.cdr", raw[:size]))
