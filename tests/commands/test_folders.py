import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import sgpc


@pytest.fixture
def surveys(run, survey):
    Path("in/north/2024").mkdir(parents=True)
    for seed, name in enumerate(["a.las", "B.LAS", "north/a.las", "north/2024/ä b.v2.las"]):
        survey(f"in/{name}", seed=seed)
    return Path("in")


def test_archive_verify_delete_and_restore(run, surveys, tree):
    before = tree(surveys)
    assert "4 files encoded" in run("encode in archive").out
    assert "north/2024/ä b.v2.las.sgpc" in tree(Path("archive"))
    assert "4 files verified" in run("verify archive in").out
    shutil.rmtree("in")
    run("verify archive")
    run("decode archive in")
    assert tree(surveys) == before


def test_in_place(run, surveys, tree):
    before = tree(surveys)
    run("encode in")
    assert "not stored" not in run("encode in").out + run("verify in in").out
    Path("in/a.las").unlink()
    run("decode in")
    assert {name: data for name, data in tree(surveys).items() if not name.endswith(".sgpc")} == before


def test_output_inside_the_input_is_not_input(run, surveys):
    run("convert in in/laz --format laz")
    line = run("convert in in/laz --format laz").out
    assert "4 files already done" in line and "not converted" not in line


@pytest.fixture
def others(surveys, scan):
    """What lies beside real clouds, some of it under a cloud's suffix."""
    for name in ("README.txt", "north/a.prj", ".hidden.las", "old.sgpc.copy"):
        (surveys / name).write_text("some words")
    (surveys / "gps.txt").write_text("".join(f"{48 + row / 1e6:.7f} 11.5712345 520.25\n" for row in range(50)))
    (surveys / "voxels.bin").write_bytes(np.random.default_rng(0).bytes(4096))
    header = "VERSION 0.7\nFIELDS score\nSIZE 4\nTYPE F\nCOUNT 1\nWIDTH 1\nHEIGHT 1\nPOINTS 1\nDATA ascii\n"
    (surveys / "scores.pcd").write_text(header + "0.5\n")
    np.save(surveys / "histogram.npy", np.arange(7))
    sgpc.write(surveys / "a.las.sgpc", scan(9))
    (surveys / "empty/inside").mkdir(parents=True)
    (surveys / "link").symlink_to("north")
    (surveys / "broken.las").symlink_to("nowhere")


def test_a_folder_comes_back_with_all_that_is_no_cloud(run, surveys, others, tree):
    line = run("encode in archive --tolerance 0").out
    assert "4 files encoded, 12 files copied" in line and "not stored" not in line
    assert "16 files already done" in run("encode in archive --tolerance 0").out
    run("verify archive in")
    run("decode archive back")
    assert tree(Path("back")) == tree(surveys) and Path("back/link").readlink() == Path("north")
    run("decode archive clouds --only-clouds")
    assert sum(data is not None for data in tree(Path("clouds")).values()) == 4


@pytest.mark.parametrize("name", ["north/a.prj", "new.txt", "gps.txt"])
def test_verify_fails_unless_every_original_can_be_deleted(run, surveys, others, name):
    run("encode in archive")
    (surveys / name).write_text("other words")
    run("verify archive in", error=Path(name).name)


def test_only_clouds_names_what_it_leaves(run, surveys, others, survey):
    for line in (run("encode in archive --only-clouds").out, run("verify archive in").out):
        assert "not stored, so keep: .hidden.las, README.txt" in line and "keep: scores.pcd" in line
    assert len([path for path in Path("archive").rglob("*") if path.is_file()]) == 4
    survey("in/new.las")
    run("verify archive in", error="new.las: it has no .sgpc file")


def test_text_is_a_cloud_by_its_suffix_its_header_or_a_layout(run, surveys, tree):
    for name, header in (("a.xyz", ""), ("b.csv", "x y z\n"), ("c.txt", "")):
        (surveys / name).write_text(header + "1.5 2.5 3.5\n4.5 5.5 6.25\n")
    (surveys / "speeds.txt").write_text("1.5\n2.5\n")
    run("encode in plain")
    assert {"a.xyz.sgpc", "b.csv.sgpc", "c.txt", "speeds.txt"} <= set(tree(Path("plain")))
    run("encode in told --layout x,y,z")
    assert {"a.las.sgpc", "c.txt.sgpc", "speeds.txt"} <= set(tree(Path("told")))
    run("verify told in")


def test_a_folder_that_was_encoded_in_place_decodes_elsewhere(run, surveys, tree):
    (surveys / "a.prj").write_text("some words")
    before = tree(surveys)
    run("encode in")
    run("decode in back")
    assert tree(Path("back")) == before


def test_one_bad_file_does_not_stop_the_rest(run, surveys):
    Path("in/cut.las").write_bytes(Path("in/a.las").read_bytes()[:-9])
    result = run("encode in archive", error="cut.las")
    assert result.status == 1 and "4 files encoded, 1 file failed" in result.out
    run("verify archive in", error="cut.las: it has no .sgpc file")
    Path("archive/a.las.sgpc").write_bytes(Path("archive/a.las.sgpc").read_bytes()[:-1])
    assert "3 files decoded, 1 file failed" in run("decode archive back", error="cut off").out
    assert not Path("back/a.las").exists()


def test_verify_notices_a_swapped_or_missing_original(run, surveys):
    run("encode in archive")
    shutil.copy("in/B.LAS", "in/a.las")
    run("verify archive in", error="a.las.sgpc")
    Path("in/a.las").unlink()
    run("verify archive in", error="No such file")


def test_a_second_run_skips_only_what_is_done(run, surveys, survey):
    run("encode in archive")
    assert "4 files already done" in run("encode in archive --threads 1").out
    status = Path("in/a.las").stat()
    survey("in/a.las", seed=9)
    os.utime("in/a.las", ns=(status.st_atime_ns, status.st_mtime_ns))
    run("encode in archive", error="a.las.sgpc exists; pass --force")
    assert "1 file encoded, 3 files already done" in run("encode in archive --force").out
    assert "4 files encoded" in run("encode in archive --force --tolerance 0.1").out
    run("decode archive back")
    assert "4 files already done" in run("decode archive back").out
    assert "4 files decoded" in run("decode archive back --force --classes ground").out


def test_a_second_run_repairs_damage_and_survives_lost_times(run, surveys):
    run("encode in archive")
    file = Path("archive/a.las.sgpc")
    status = file.stat()
    file.write_bytes(file.read_bytes()[::-1])
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert "1 file encoded" in run("encode in archive --force").out
    os.utime(file, (1, 1))
    assert "4 files already done" in run("encode in archive").out
    run("verify archive in")


def test_label_files_come_back_in_their_own_place(run, scan, tree):
    for folder in ("in/velodyne", "in/labels"):
        Path(folder).mkdir(parents=True)
    sgpc.write("in/velodyne/0.bin", scan())
    Path("in/velodyne/0.label").rename("in/labels/0.label")
    sgpc.write("in/velodyne/1.bin", scan(seed=1))
    assert "copied" not in run("encode in archive --tolerance 0").out
    run("verify archive in")
    run("decode archive back")
    assert tree(Path("back")) == tree(Path("in"))
    run("decode archive/velodyne part")
    assert set(tree(Path("part"))) == {"0.bin", "0.label", "1.bin", "1.label"}


@pytest.mark.parametrize("way", ["../../a.label", "../a.sh", "../out/a.label", 7])
def test_a_file_cannot_put_its_labels_outside_the_output(run, scan, tree, way):
    for folder in ("archive/scans", "back", "elsewhere"):
        Path(folder).mkdir(parents=True)
    Path("back/out").symlink_to("../elsewhere")
    with sgpc.open("archive/scans/a.bin.sgpc", "w") as recorder:
        recorder.append(scan(9), notes={"sgpc": {"label_file": way}})
    run("decode archive back")
    assert [name for name in tree(Path()) if name.endswith((".label", ".sh"))] == ["back/scans/a.label"]


def test_two_inputs_never_share_an_output(run, survey):
    Path("in").mkdir()
    for name in ("a.las", "a.laz"):
        survey(f"in/{name}")
    with pytest.raises(AssertionError, match="also be written"):
        run("convert in out --format ply")
    assert not Path("out/a.ply").exists()


def test_an_empty_folder_is_an_error(run):
    Path("in").mkdir()
    for command in ("encode in out", "encode in a.sgpc", "decode in out", "verify in"):
        run(command, error="holds no")


def test_copc_comes_back_as_copc_unless_asked(run, surveys, tree):
    run("convert in/north copc --format copc.laz")
    run("encode copc archive")
    run("decode archive back")
    run("decode archive plain --format laz")
    for name, is_copc in (("back/a.copc.laz", True), ("plain/a.laz", False)):
        assert (Path(name).read_bytes()[377:381] == b"copc") == is_copc


def test_a_format_that_is_only_read_is_copied(run, surveys, tree):
    draco = pytest.importorskip("DracoPy")
    (surveys / "a.drc").write_bytes(draco.encode(np.random.default_rng(0).random((50, 3))))
    assert ".drc cannot be written again" in run("encode in archive").out
    run("verify archive in")
    run("decode archive back")
    assert tree(Path("back")) == tree(surveys)
    assert "5 files encoded" in run("encode in clouds --only-clouds").out


def test_the_scans_of_e57_files_are_frames(run, data):
    pytest.importorskip("pye57")
    for file in sorted((data / "e57").glob("*.e57")):
        run("encode --only-clouds --fast --force", file, "a.sgpc")
        run("verify a.sgpc", file)
        with sgpc.open("a.sgpc") as recording:
            assert len(recording) == sgpc.io.count_frames(file)
