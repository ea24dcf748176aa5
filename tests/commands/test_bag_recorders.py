"""Bags as recorders leave them."""

import io
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import sgpc

pytest.importorskip("rosbags")
from rosbags.highlevel import AnyReader

from .bag_making import CLOUD, LIVOX, cloud, drive, everything, livox, record, version_of, with_stamp

pytestmark = pytest.mark.filterwarnings("ignore::sgpc.NotStoredWarning")


def seconds(bag):
    return [scan.stamp // 10**9 for scan in sgpc.ros.read_bag(bag, "/points")]


@pytest.fixture
def both_ways(run):
    """The bag gives these frames by itself, as a recording, and as a compressed bag."""

    def check(name, wanted, small="small"):
        assert seconds(name) == list(wanted)
        run("encode --topic /points", name, "a.sgpc")
        with sgpc.open("a.sgpc") as recording:
            assert len(recording) == len(wanted)
        run("encode --tolerance 0", name, small)
        run("verify", small, name)
        assert seconds(small) == list(wanted)

    return check


def add_part(folder, number, storage):
    made = record("part", drive(2, 100 + 4 * number), storage)
    (file,) = made.glob("part.*")
    file.rename(f"{folder}/drive_{number}{file.suffix}")
    shutil.rmtree(made)


def test_the_write_ahead_log_of_a_killed_recorder(run, both_ways, tree):
    with closing(sqlite3.connect(record("live.db3"))) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute("INSERT INTO messages VALUES (NULL, 2, ?, ?)", (200 * 10**9, cloud(2, 200)))
        recorder.commit()
        Path("left").mkdir()
        for file in Path().glob("live.db3*"):
            shutil.copy(file, "left")
    before = tree(Path("left"))
    both_ways("left/live.db3", [100, 101, 102, 200], "small.db3")
    run("encode left archive")
    assert tree(Path("left")) == before and list(tree(Path("archive"))) == ["live.sgpc.db3"]


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("metadata", ["stale", "empty", "none"])
def test_parts_that_the_metadata_omits(run, both_ways, storage, metadata):
    record("drive", storage=storage) if metadata == "stale" else Path("drive").mkdir()
    for number in (2, 10) if metadata == "stale" else (0, 2, 10):
        add_part("drive", number, storage)
    if metadata == "empty":
        Path("drive/metadata.yaml").touch()
    both_ways("drive", [start + step for start in (100, 108, 140) for step in range(3)])
    with AnyReader([Path("small")]) as bag:
        assert bag.message_count == len(list(bag.messages())) == 21


def test_a_part_whose_qos_differs_from_the_metadata(both_ways):
    with closing(sqlite3.connect(record("drive") / "drive.db3")) as part, part:
        part.execute("UPDATE topics SET offered_qos_profiles = ''")
    both_ways("drive", range(100, 103))


def test_the_tables_of_older_releases(run, both_ways):
    with closing(sqlite3.connect(record("drive.db3"))) as part, part:
        part.executescript("DROP TABLE schema; DROP TABLE metadata; DROP TABLE message_definitions;")
        part.executescript("CREATE TABLE old AS SELECT id, name, type, serialization_format FROM topics;")
        part.executescript("DROP TABLE topics; ALTER TABLE old RENAME TO topics;")
    both_ways("drive.db3", range(100, 103), "small.db3")


def test_missing_messages_are_an_error(run):
    with closing(sqlite3.connect(record("drive") / "drive.db3")) as part, part:
        part.execute("DELETE FROM messages WHERE id = 1")
    assert "ros2 bag reindex" in run("encode drive", error="states 3 messages on /points, but its parts have 2").err
    Path("drive/drive.db3").unlink()
    run("encode drive", error="lacks its part drive.db3")


@pytest.mark.parametrize("storage", ["SQLITE3", "MCAP"])
@pytest.mark.parametrize("compression", ["FILE", "MESSAGE"])
def test_compression_by_ros_2(run, both_ways, storage, compression):
    both_ways(record("drive", storage=storage, compression=compression), range(100, 103))
    run("decode small back")
    assert everything("back") == everything("drive")
    (part,) = Path("drive").glob("drive.*")
    assert Path("back", part.name).exists() and seconds(part) == [100, 101, 102]
    run("encode", shutil.copy(part, "."))
    run(f"verify {part.name.replace('drive', 'drive.sgpc')} {part.name}")


@pytest.mark.parametrize("name", ["drive.db3", "drive"])
def test_any_character_in_a_path(run, both_ways, name):
    folder = Path("run #2 at 50%20 é" + "?" * (os.name != "nt"))
    folder.mkdir()
    both_ways(record(name).rename(folder / name), range(100, 103), folder / name.replace("drive", "small"))


@pytest.mark.parametrize(
    ("name", "stamps"), [("drive.bag", (0, 2**32 - 1)), ("drive.mcap", (-(2**31), -37, 2**31 - 1))]
)
def test_any_stamp_comes_back_from_a_recording(run, name, stamps):
    messages = [with_stamp(cloud(version_of(name)), second, 5) for second in stamps]
    record(name, [("/points", CLOUD, 10 + number, data) for number, data in enumerate(messages)])
    run(f"encode {name} a.sgpc")
    run(f"decode a.sgpc back{Path(name).suffix}")
    assert seconds(f"back{Path(name).suffix}") == list(stamps)


def test_ros_1_would_skip_a_message_at_time_zero(tmp_path):
    sgpc.ros.write_bag(tmp_path / "a.bag", [sgpc.PointCloud(np.eye(3), stamp=0)])
    with AnyReader([tmp_path / "a.bag"]) as bag:
        assert bag.start_time == 1 and seconds(tmp_path / "a.bag") == [0]


@pytest.mark.parametrize("name", ["drive.bag", "drive.db3"])
def test_livox_messages_come_back_from_a_recording(run, name):
    message = livox(version_of(name), 30)
    run(f"encode {record(name, [('/livox', LIVOX, 10, message)])} a.sgpc --tolerance 0")
    assert sgpc.read("a.sgpc").attributes["line"].tolist() == [0, 1, 2, 3, 4, 5] * 5
    run(f"decode a.sgpc back{Path(name).suffix}")
    assert everything(f"back{Path(name).suffix}")[-1] == ("/livox", 10, message)


@pytest.mark.parametrize(
    ("name", "repair"), [("drive.bag", "rosbag reindex"), ("drive.mcap", "mcap recover"), ("drive.db3", ".recover")]
)
def test_a_cut_bag_names_its_repair(run, name, repair):
    whole = record(name).read_bytes()
    for size in (len(whole) // 2, len(whole) * 9 // 10):
        Path(name).write_bytes(whole[:size])
        run(f"encode {name}", error=repair)
    assert [file.name for file in Path().iterdir()] == [name]


@pytest.mark.parametrize("name", ["drive.bag", "drive.mcap", "drive.db3"])
def test_a_file_object(tmp_path, name):
    file = io.BytesIO(record(tmp_path / name).read_bytes())
    assert sgpc.ros.topics(file)["/status"].messages == 3
    assert seconds(file) == [100, 101, 102]


def test_rosbag2_is_written_as_mcap(run):
    sgpc.write("a.sgpc", np.eye(3))
    run("decode a.sgpc out --format rosbag2")
    assert sorted(file.name for file in Path("out").iterdir()) == ["metadata.yaml", "out_0.mcap"]
    assert everything("out")[0][:2] == ("/points", CLOUD)


def test_training_takes_bags(run):
    from sgpc.training.clouds import find_scenes, read_cloud

    Path("runs").mkdir()
    record("runs/drive"), record("runs/drive.bag")
    assert sorted(len(read_cloud(scene)) for scene in find_scenes(["runs"])) == [30] * 2 + [60] * 6
    assert len(find_scenes(["runs/drive"])) == 4
