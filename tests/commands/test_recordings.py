import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc

NAMES = ["2.bin", "10.bin", "last one.bin"]


@pytest.fixture
def scans(run, scan):
    Path("run").mkdir()
    for seed, name in enumerate(NAMES):
        sgpc.write(f"run/{name}", scan(100, seed))
    return Path("run")


def test_a_folder_of_scans_comes_back(run, scans, tree):
    assert "3 frames" in run("encode run run.sgpc --tolerance 0").out
    with sgpc.open("run.sgpc") as recording:
        assert [recording.info(index).notes["name"] for index in range(3)] == NAMES
    run("verify run.sgpc run")
    run("decode run.sgpc back")
    assert tree(Path("back")) == tree(scans)
    assert "3 frames" in run("info run.sgpc --frame 2").out


def test_one_scan_is_a_recording_too(run, scan, tree):
    Path("run").mkdir()
    sgpc.write("run/0.bin", scan())
    run("convert run run.sgpc")
    run("decode run.sgpc back")
    assert tree(Path("back")) == tree(Path("run"))


def test_stamps_and_poses(run, scans):
    poses = np.random.default_rng(0).normal(size=(3, 12))
    Path("run/times.txt").write_text("1.7e9\n1700000000.100000001\n\n1700000000.2\n")
    np.savetxt("run/poses.txt", poses)
    run("encode run a.sgpc", error="holds only clouds, not poses.txt")
    assert "not stored, so keep: poses.txt" in run("encode run a.sgpc --only-clouds").out
    run("verify a.sgpc run")
    assert "not stored" not in run("encode run b.sgpc --poses run/poses.txt").out
    run("decode b.sgpc back")
    run("encode back c.sgpc")
    for name in ("b.sgpc", "c.sgpc"):
        with sgpc.open(name) as recording:
            assert [stamp - 17 * 10**17 for stamp in recording.stamps] == [0, 100_000_001, 200_000_000]
            assert np.array_equal([cloud.pose[:3].ravel() for cloud in recording], poses)
    run("verify b.sgpc run", error="not poses.txt")
    Path("short.txt").write_text("1\n2\n")
    run("encode run d.sgpc --stamps short.txt", error="2 lines, but there are 3 scans")
    facts = json.loads(run("info b.sgpc --json").out)
    assert facts["last_stamp"] - facts["first_stamp"] == 200_000_000


@pytest.mark.parametrize(
    "text",
    [
        "0,000\n1,002\n2,500\n",
        "\ufeffRun 7\r\ntime\r\n0\r\n1.002\r\n\r\n25e-1\r\n",
        '"last one.bin";2,5;\n"10.bin";1,002;\n"2.bin";0;\n',
        "time,speed,file\n0,9,2\n2.5,9,3\n1.002,9,10\n",
        "2,0\n10,1.002\nlast one,2.5\n3,2.5",
    ],
)
def test_times_as_people_save_them(run, scans, text):
    if "file" in text:
        for suffix in (".bin", ".label"):
            Path(f"run/last one{suffix}").rename(f"run/3{suffix}")
    Path("run/times.txt").write_bytes(text.encode())
    run("encode run a.sgpc")
    with sgpc.open("a.sgpc") as recording:
        assert sorted(recording.stamps) == [0, 1_002_000_000, 2_500_000_000] and recording.stamps[0] == 0


@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--stamps", "0,5\n1,5\n2,5\n", "line 1: the comma in '0,5' can be read in two ways"),
        ("--stamps", "999\n1,000\n1,001\n", "line 2: the comma"),
        ("--stamps", "0\nnan\n2\n", "'nan' in line 2"),
        ("--stamps", "scan time\n00\n01\n02\n", "no line with a time"),
        ("--stamps", "0 1\n1 2\n1 3\n2 4\n", "2 lines for 1.bin"),
        ("--poses", "a b c d e f g h i x y z\n" + "1 0 0 0 1 0 0 0 1 5 6 7\n" * 3, "row by row"),
    ],
)
def test_times_and_poses_are_not_guessed(run, scan, option, text, message):
    Path("run").mkdir()
    for number in range(3):
        sgpc.write(f"run/{number}.bin", scan(9))
    Path("a.txt").write_text(text)
    run(f"encode run a.sgpc {option} a.txt", error=message)


def test_one_frame_or_another_format(run, scans, tree):
    run("convert run run.sgpc")
    run("decode run.sgpc a.ply", error="--frame")
    run("decode run.sgpc a.ply --frame -2")
    assert np.array_equal(sgpc.read("a.ply").points, sgpc.read("run/10.bin").points)
    run("decode run.sgpc back --format pcd")
    assert set(tree(Path("back"))) == {"2.pcd", "10.pcd", "last one.pcd"}


def test_an_existing_folder_keeps_its_files(run, scans, tree):
    run("encode run run.sgpc --tolerance 0.1")
    before = tree(scans)
    run("decode run.sgpc run", error="--force")
    assert tree(scans) == before


def test_a_bad_scan_leaves_no_recording(run, scans):
    Path("run/10.bin").write_bytes(b"12345")
    run("encode run run.sgpc", error="10.bin")
    assert [path.name for path in Path().iterdir()] == ["run"]


def test_verify_names_the_frame(run, scans, scan):
    run("encode run run.sgpc")
    sgpc.write("run/10.bin", scan(100, 9))
    run("verify run.sgpc run", error="frame 1")
    Path("run/10.bin").unlink()
    Path("run/10.label").unlink()
    run("verify run.sgpc run", error="2 frames")


def test_stored_names_never_leave_the_folder(run, scan, tree, tmp_path):
    names = ["../a.ply", str(tmp_path / "b.ply"), "..\\c.ply", "d/e.ply", "C:f.ply", ".g.ply", "h.sh", "NUL .ply", ".."]
    names += ["i\n.ply", "j" * 300 + ".ply", ["k.ply"], "twice.ply", "twice.ply"]
    with sgpc.open("a.sgpc", "w") as recorder:
        for name in names:
            recorder.append(scan(5), notes={"name": name})
    assert "numbered" in run("decode a.sgpc back").out
    numbered = {f"back/{number:06}.ply" for number in (*range(12), 13)}
    assert set(tree(tmp_path)) == {"a.sgpc", "back", "back/twice.ply", *numbered}


def test_an_unfinished_recording_gives_up_its_whole_frames(run, scans, tree):
    run("convert run run.sgpc")
    Path("run.sgpc").write_bytes(Path("run.sgpc").read_bytes()[:-300])
    assert "cut off" in run("decode run.sgpc back").out
    assert set(tree(Path("back"))) == {"2.bin", "2.label", "10.bin", "10.label"}
    run("verify run.sgpc", error="cut off")
    assert "whole frames found: 2" in run("convert run.sgpc mended.sgpc").out
    run("verify mended.sgpc")


@pytest.mark.parametrize("target", ["back.bag", "back.mcap", "back.db3", "back --format rosbag2"])
def test_a_bag_comes_back(run, scan, target):
    clouds = [replace(scan(50, seed), stamp=10**18 + seed) for seed in range(3)]
    sgpc.ros.write_bag("drive.mcap", clouds, topic="/top")
    run("encode drive.mcap --topic /side", error="/top")
    run("encode drive.mcap --topic /top --tolerance 0")
    run("verify drive.mcap.sgpc drive.mcap")
    run(f"decode drive.mcap.sgpc {target}")
    back = list(sgpc.ros.read_bag(target.split()[0], "/top"))
    assert [cloud.stamp for cloud in back] == [cloud.stamp for cloud in clouds]
    assert np.array_equal(back[2].points, clouds[2].points) and np.array_equal(back[2].labels, clouds[2].labels)
    run(f"encode {target.split()[0]} again.sgpc")


@pytest.mark.parametrize("name", ["luminar_ros1.bag", "ouster_os1_ros1.mcap"])
def test_real_bags(run, data, name):
    run("encode", data / "ros" / name, f"{name}.sgpc", error="--topic")
    topic = next(key for key, found in sgpc.ros.topics(data / "ros" / name).items() if "PointCloud2" in found.type)
    run(f"encode --tolerance 0.005 --fast --topic {topic}", data / "ros" / name, f"{name}.sgpc")
    run("verify", f"{name}.sgpc", data / "ros" / name)
    run(f"decode {name}.sgpc")
    run(f"verify {name}.sgpc {name}")
