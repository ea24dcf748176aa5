import os
import shutil
from pathlib import Path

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


def test_files_that_are_not_stored_are_named(run, surveys):
    for name in ("README.txt", "north/a.prj", ".hidden.las"):
        (surveys / name).write_text("some words")
    for line in (run("encode in archive").out, run("encode in archive").out, run("verify archive in").out):
        assert "not stored, so keep: .hidden.las, README.txt, north/a.prj" in line.replace(os.sep, "/")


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
    assert "1 file encoded" in run("encode in archive").out
    run("verify archive in")


def test_label_files_travel_with_their_scans(run, scan):
    for folder in ("in/velodyne", "in/labels"):
        Path(folder).mkdir(parents=True)
    sgpc.write("in/velodyne/0.bin", scan())
    Path("in/velodyne/0.label").rename("in/labels/0.label")
    assert "not stored" not in run("encode in archive").out
    run("decode archive back")
    assert Path("back/velodyne/0.label").read_bytes() == Path("in/labels/0.label").read_bytes()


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
