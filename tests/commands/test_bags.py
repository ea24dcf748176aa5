"""A bag into a bag, and back."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import sgpc

pytest.importorskip("rosbags")
from rosbags.highlevel import AnyReader

from .bag_making import CLOUD, KINDS, LIVOX, cloud, drive, everything, livox, record, version_of, with_stamp

COMPRESSED = "point_cloud_interfaces/msg/CompressedPointCloud2"


def counts(name):
    return {topic: found.messages for topic, found in sgpc.ros.topics(name).items() if found.messages}


@pytest.mark.parametrize("name", KINDS)
def test_everything_comes_back(run, name):
    small, back = name.replace("drive", "small"), name.replace("drive", "back")
    run(f"encode {record(name)} {small} --tolerance 0 --threads 3")
    assert counts(small) == {"/points/sgpc": 3, "/status": 3, "/livox/lidar/sgpc": 1}
    assert "7 messages in all" in run(f"verify {small} {name}").out
    run(f"verify {small}")
    run(f"decode {small} {back} --threads 3")
    assert everything(back) == everything(name)


@pytest.mark.parametrize("name", KINDS)
def test_another_program_reads_the_compressed_bag(run, name):
    run(f"encode {record(name)} {name.replace('drive', 'small')} --tolerance 0.05")
    with AnyReader([Path(name.replace("drive", "small"))]) as bag, AnyReader([Path(name)]) as original:
        assert [own.ext for own in bag.connections] == [own.ext for own in original.connections]
        (connection, _, data), (_, _, raw) = next(bag.messages()), next(original.messages())
        message, wanted = bag.deserialize(data, connection.msgtype), original.deserialize(raw, CLOUD)
    assert (connection.topic, connection.msgtype, message.format) == ("/points/sgpc", COMPRESSED, "sgpc")
    assert (message.height, message.width, message.row_step, message.header.frame_id) == (3, 20, 320, "lidar")
    errors = sgpc.decode(message.compressed_data.tobytes()).points - sgpc.ros.from_message(wanted).points
    assert 0 < np.linalg.norm(errors, axis=1).max() <= 0.05


@pytest.mark.parametrize(
    ("name", "small", "back"),
    [("drive.bag", "small.mcap", "back.bag"), ("drive.db3", "small.mcap", "back.db3"), ("drive", "small.mcap", "back")],
)
def test_by_way_of_another_format(run, name, small, back):
    run(f"encode {record(name)} {small} --tolerance 0")
    run(f"verify {small} {name}")
    run(f"decode {small} {back}" + " --format rosbag2" * (back == "back"))
    assert everything(back) == everything(name)


def test_what_the_other_format_cannot_hold_is_an_error(run):
    run(f"encode {record('drive.mcap')} small.db3", error="write a .mcap file")
    run(f"encode {record('drive.db3')} small.bag", error="write a .mcap file")
    run(f"encode {record('drive.bag')} small", error="write a .mcap file")
    (record("drive") / "notes.txt").write_text("rain")
    run("encode drive small.mcap", error="notes.txt")
    assert not list(Path().glob("*small*"))


@pytest.mark.parametrize(("name", "small"), [("drive.mcap", "drive.sgpc.mcap"), ("drive", "drive.sgpc.rosbag2")])
def test_with_no_out_a_bag_gives_a_bag(run, name, small):
    wanted = everything(record(name))
    run(f"encode {name} --tolerance 0")
    run(f"decode {small}", error=name)
    Path(name).rename("moved")
    run(f"decode {small}")
    assert everything(name) == wanted
    assert "small.mcap" in run(f"encode {name} a.sgpc", error="--topic").err


def test_a_folder_with_bags(run, tree):
    Path("runs/day").mkdir(parents=True)
    names = [record(f"runs/day/{name}") for name in KINDS]
    record("runs/camera.mcap", [message for message in drive(2) if message[0] == "/status"])
    Path("runs/day/drive/notes.txt").write_text("rain")
    Path("runs/old.sgpc.mcap").write_text("not to be decoded")
    run("encode runs archive --tolerance 0")
    assert {"day/drive.sgpc.bag", "day/drive.sgpc.rosbag2/notes.txt", "old.sgpc.mcap.copy"} < set(tree(Path("archive")))
    assert "encoded" not in run("encode runs archive --tolerance 0").out
    run("verify archive runs")
    run("decode archive back")
    assert "decoded" not in run("decode archive back").out
    assert set(tree(Path("back"))) == set(tree(Path("runs")))
    assert all(everything(str(name).replace("runs", "back")) == everything(name) for name in names)
    Path("archive/day/drive.sgpc.bag").unlink()
    run("verify archive runs", error="drive.bag")


def test_a_folder_in_place(run):
    Path("runs").mkdir()
    record("runs/drive"), record("runs/drive.bag")
    assert "2 files encoded" in run("encode runs").out
    assert "2 files already done" in run("encode runs").out
    assert "2 files verified" in run("verify runs runs").out


def changed(messages, row, column, value):
    messages[row] = (*messages[row][:column], value, *messages[row][column + 1 :])
    return messages


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda messages: [*messages, messages[1]], "4 messages on /status"),
        (lambda messages: [*messages, ("/imu", *messages[1][1:])], "/imu is not stored"),
        (lambda messages: changed(messages, 1, 3, messages[1][3].replace(b"hello", b"jello")), "has changed"),
        (lambda messages: changed(messages, 1, 2, 100 * 10**9 + 1), "times"),
        (lambda messages: changed(messages, 0, 3, cloud(last=1)), "intensity has changed"),
        (lambda messages: changed(messages, 0, 3, cloud(is_dense=True)), "header or layout"),
        (lambda messages: changed(messages, 0, 3, with_stamp(cloud(second=5), 100, 5)), "over the tolerance"),
    ],
)
def test_verify_finds_any_difference(run, change, fault):
    run(f"encode {record('drive.db3')} small.db3 --tolerance 0.01")
    run(f"verify small.db3 {record('other.db3', change(list(drive(2))))}", error=fault)


def test_verify_misses_no_attachment(run):
    run(f"encode {record('drive.mcap')} small.mcap")
    bag = sgpc.ros.storage.bag.Bag(Path("small.mcap"))
    (part,) = bag.parts()
    records = (one for one in part.records if getattr(one, "name", "") != "calibration.yaml")
    sgpc.ros.storage.files.write(Path("less.mcap"), part.header, part.channels, records)
    run("verify less.mcap drive.mcap", error="calibration.yaml")


@pytest.mark.parametrize("name", ["drive.bag", "drive.db3"])
def test_odd_messages_keep_their_bytes(run, name):
    version = version_of(name)
    nothing = {"height": 0, "width": 0, "row_step": 0, "data": np.empty(0, "u1")}
    padded = np.pad(np.arange(240, dtype="<f4").view("u1").reshape(3, -1), ((0, 0), (0, 8))).ravel()
    odd = [
        *(with_stamp(cloud(version), *stamp) for stamp in ((-37, 5), (0, 0), (2**31 - 1, 2**32 - 1))),
        *(cloud(version, row_step=size) for size in (0, 960)),
        cloud(version, row_step=328, data=padded),
        cloud(version, height=1, width=61, row_step=984, data=padded),
        cloud(version, names=("x", "y", "z", "label"), last=3),
        cloud(version, **nothing),
        cloud(version, names=(), **nothing),
    ]
    unfit = [
        cloud(version, names="abcd"),
        cloud(version)[:99],
        cloud(version, names=("x", "y", "z", "label"), last=-0.0),
    ]
    messages = [("/points", CLOUD, 1 + time, data) for time, data in enumerate(odd + unfit)]
    messages += [("/livox", LIVOX, 99 + size, livox(version, size, "f" * size)) for size in range(9)]
    assert "copied as they are" in run(f"encode {record(name, messages)} small.mcap --tolerance 0").out
    assert counts("small.mcap")["/points/sgpc"] >= len(odd) and counts("small.mcap")["/livox/sgpc"] == 9
    run(f"verify small.mcap {name}")
    run(f"decode small.mcap back{Path(name).suffix}")
    assert everything(f"back{Path(name).suffix}") == everything(name)


@pytest.mark.parametrize("options", ["--drop intensity", "--box 0,0,9,9", "--method octree --tolerance 0.1"])
def test_options_that_keep_less(run, options):
    messages = [message for message in drive(2) if message[0] != "/livox/lidar"]
    run(f"encode {record('drive.mcap', messages)} small.mcap {options}")
    run("verify small.mcap drive.mcap")
    run("decode small.mcap back.mcap")
    with pytest.warns(sgpc.NotStoredWarning):
        stored, back = (next(sgpc.ros.read_bag(name, "/points")) for name in ("small.mcap", "back.mcap"))
    assert np.array_equal(stored.points, back.points) and stored.attributes.keys() == back.attributes.keys()
    assert (len(back) < 60, "intensity" in back.attributes) != (False, True) or "octree" in options


def test_topic_chooses_what_is_compressed(run):
    run(f"encode {record('drive.mcap')} small.mcap --topic points")
    assert counts("small.mcap") == {"/points/sgpc": 3, "/status": 3, "/livox/lidar": 1}
    run("verify small.mcap drive.mcap")
    run("convert small.mcap scans --topic /points")
    assert len(list(Path("scans").iterdir())) == 3


def test_a_topic_that_was_recorded_from_the_live_node(run):
    run(f"encode {record('drive.db3')} live.db3 --topic /points --tolerance 0")
    with closing(sqlite3.connect("live.db3")) as bag, bag:
        bag.execute("DELETE FROM message_definitions WHERE topic_type = ?", (COMPRESSED,))
    run("decode live.db3 back.db3")
    assert everything("back.db3") == everything("drive.db3")


def test_lz4_frames_are_of_the_one_kind_that_ros_1_reads(run):
    run(f"encode {record('drive.bag')} small.bag")
    flags = Path("small.bag").read_bytes().partition(b"\x04\x22\x4d\x18")[2][0]
    assert flags == 0b0110_0100  # Version 1, independent blocks, no size, and a checksum of the content.


def test_a_bag_is_never_lost_to_its_output(run):
    wanted = everything(record("drive"))
    record("drive.mcap"), shutil.copytree("drive", "other")
    run("encode drive.mcap drive.mcap --force", error="is the input")
    run("encode drive drive/drive.db3 --force", error="part of the input")
    run("encode drive other --force", error="never overwritten")
    assert everything("drive") == everything("other") == wanted


@pytest.mark.parametrize("name", ["ros/luminar_ros1.bag", "bags/sick_lms1xx_rms1xxx_ros1.bag"])
def test_real_bags_come_back(run, data, name):
    run("encode --tolerance 0 --fast", data / name, "small.bag")
    run("verify small.bag", data / name)
    run("decode small.bag back.bag")
    back, original = everything("back.bag"), everything(data / name)
    assert [(one[:2], len(one[2])) for one in back] == [(one[:2], len(one[2])) for one in original]
