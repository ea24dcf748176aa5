"""The nodes as processes of their own, on real rclpy. `.ci/ros` runs this where only loopback can be reached."""

import os
import re
import signal
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest

import sgpc
from sgpc import ros
from sgpc.simulator import SENSORS

if not os.environ.get("SGPC_ISOLATED_ROS"):
    pytest.skip("only .ci/ros starts ROS 2", allow_module_level=True)

import rclpy
from mcap.reader import make_reader
from point_cloud_interfaces.msg import CompressedPointCloud2
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import PointCloud2

PATIENCE = 60  # Seconds.
RELIABLE = QoSProfile(depth=100)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


@pytest.fixture
def node():
    rclpy.init()
    yield (made := rclpy.create_node("driver"))
    made.destroy_node()
    rclpy.shutdown()


@pytest.fixture
def start(tmp_path):
    started = []

    def start(line):
        command = [sys.executable, "-m", "sgpc", *line.split()]
        started.append(subprocess.Popen(command, cwd=tmp_path, text=True, stdout=-1, stderr=subprocess.STDOUT))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture(scope="module")
def scan():
    made = sgpc.simulate(sensor=replace(SENSORS["hdl64"], columns=60))
    return sgpc.PointCloud(made.points, attributes={"intensity": made.attributes["intensity"]}, stamp=10**18)


def stop(process, number=signal.SIGINT):
    process.send_signal(number)
    said = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode == 0 and "Traceback" not in said, said
    return said


def listen(node, kind, topic, qos):
    node.create_subscription(kind, topic, (heard := []).append, qos)
    return heard


def until(node, condition, meanwhile=lambda: None):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end
        meanwhile()
        rclpy.spin_once(node, timeout_sec=0.1)


def test_a_best_effort_sensor_comes_through_both_nodes(node, start, scan):
    sensor = node.create_publisher(PointCloud2, "/points", qos_profile_sensor_data)
    nodes = start("ros compress /points --tolerance 0"), start("ros decompress /points")
    small = listen(node, CompressedPointCloud2, "/points/sgpc", qos_profile_sensor_data)
    back = listen(node, PointCloud2, "/points/decompressed", qos_profile_sensor_data)
    message = ros.to_message(scan, PointCloud2, frame_id="lidar")
    until(node, lambda: small and back, lambda: (sensor.publish(message), time.sleep(0.05)))
    assert back[0] == message
    assert (small[0].format, small[0].header, small[0].fields) == ("sgpc", message.header, message.fields)
    assert np.array_equal(sgpc.decode(bytes(small[0].compressed_data)).points, scan.points, equal_nan=True)
    (offer,) = node.get_publishers_info_by_topic("/points/sgpc")
    assert offer.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
    assert node.count_publishers("/points") == 1  # Or the first node would be fed its own output.
    assert all(" published, " in said for said in map(stop, nodes, (signal.SIGINT, signal.SIGTERM)))


def test_a_bags_messages_are_the_live_ones(node, start, scan, tmp_path):
    ros.write_bag(tmp_path / "a.mcap", [scan])
    assert start("encode a.mcap --tolerance 0.005").wait(PATIENCE) == 0
    with (tmp_path / "a.sgpc.mcap").open("rb") as file:
        ((_, channel, stored),) = make_reader(file).iter_messages()
    node.create_publisher(PointCloud2, "/map", LATCHED).publish(ros.to_message(scan, PointCloud2))
    player = node.create_publisher(CompressedPointCloud2, channel.topic, LATCHED)
    player.publish(stored.data)
    start("ros compress /map --tolerance 0.005 --ros-args -r __node:=renamed"), start("ros decompress /points")
    small, back = (
        listen(node, CompressedPointCloud2, "/map/sgpc", LATCHED),
        listen(node, PointCloud2, "/points", LATCHED),
    )
    until(node, lambda: small and back and "renamed" in node.get_node_names())
    assert small == [deserialize_message(stored.data, CompressedPointCloud2)]
    assert 0 < np.nanmax(np.linalg.norm(ros.from_message(back[0]).points - scan.points, axis=1)) <= 0.005
    (offer,) = node.get_publishers_info_by_topic("/map/sgpc")
    assert bytes(offer.topic_type_hash.value).hex() in channel.metadata["topic_type_hash"]


def test_frames_are_dropped_and_counted_and_a_bad_one_is_survived(node, start, scan):
    sensor = node.create_publisher(PointCloud2, "/points", RELIABLE)
    process = start("ros compress /points --max-bytes 6000 --threads 1")  # The search makes each frame slow.
    small = listen(node, CompressedPointCloud2, "/points/sgpc", RELIABLE)
    message = ros.to_message(scan, PointCloud2)
    until(node, lambda: sensor.get_subscription_count() and small, lambda: (sensor.publish(message), time.sleep(0.1)))
    for second in range(101):
        message.header.stamp.sec = second
        sensor.publish(message)
        time.sleep(0.001)
    until(node, lambda: small[-1].header.stamp.sec == 100)  # The newest is never the one that is dropped.
    sensor.publish(PointCloud2(height=1, width=5, point_step=12))
    while "cannot compress a frame" not in (line := process.stdout.readline()):
        assert line
    counts = re.search(r"(\d+) frames received, (\d+) published, (\d+) dropped, 1 failed", stop(process))
    received, published, dropped = map(int, counts.groups())
    assert dropped and received == published + dropped + 1


@pytest.mark.parametrize(
    ("line", "fault"), [("/a%b", "valid name"), ("/a --output /a", "both"), ("/a --fsat", "--fsat")]
)
def test_wrong_arguments(start, line, fault):
    process = start(f"ros compress {line}")
    said = process.communicate(timeout=PATIENCE)[0]
    assert process.returncode and fault in said and "Traceback" not in said
