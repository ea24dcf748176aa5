"""Files that a release wrote must decode to the same for ever. If one fails, fix the code: never the file."""

import json
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from contents import contents

import sgpc

FOLDER = Path(__file__).parent
FILES = sorted(FOLDER.glob("version-*/*.json"))
VERSIONS = sorted(folder.name for folder in FOLDER.glob("version-*"))


def name_of(path):
    return path.relative_to(FOLDER).with_suffix("").as_posix()


@pytest.fixture(params=VERSIONS)
def version(request):
    """The folder of one format version."""
    return FOLDER / request.param


@pytest.fixture
def golden(version):
    return lambda name: (version / f"{name}.sgpc").read_bytes()


@pytest.fixture(params=["baseline", "128", "avx2", "avx512"])
def vector_target(request, monkeypatch):
    monkeypatch.setenv("SGPC_VECTOR", request.param)
    try:
        sgpc.build_graph(sgpc.PointCloud(np.ones((1, 3))))
    except ValueError as error:  # It is not built, or the processor lacks it.
        pytest.skip(str(error))


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_a_golden_file_decodes_to_what_it_did(path, vector_target):
    frames = json.loads(path.read_text("utf-8"))
    if frames[0]["method"] == "latent":
        pytest.importorskip("torch")
    for frame in frames:
        frame.update({"boxes": pytest.approx(frame["boxes"], rel=1e-9)} if "boxes" in frame else {})
    with pytest.warns(sgpc.UnfinishedWarning) if "unfinished" in path.stem else nullcontext():
        assert contents(path.with_suffix(".sgpc").read_bytes()) == frames


@pytest.mark.parametrize("path", sorted(FOLDER.glob("version-*/*.npy")), ids=name_of)
def test_latent_points_are_the_same_up_to_rounding(path):
    pytest.importorskip("torch")
    distances = np.linalg.norm(sgpc.read(path.with_suffix(".sgpc")).points - np.load(path), axis=1)
    assert np.mean(distances < 1e-3) >= 0.99  # Rounding may change which of two equally likely points a patch keeps.


@pytest.mark.parametrize("path", sorted(FOLDER.glob("version-*/invalid/*.sgpc")), ids=name_of)
def test_an_invalid_golden_file_is_refused_for_its_own_fault(path):
    error, words = json.loads(path.with_name("errors.json").read_text())[path.stem]
    with pytest.raises(getattr(sgpc, error), match=words):
        sgpc.decode(path.read_bytes())


def test_an_octree_file_can_be_split(golden):
    data = golden("octree-coarse")
    base, rest = sgpc.split(data, len(data) * 2 // 3)
    assert 0 < len(sgpc.decode(base)) < len(sgpc.decode(data))
    assert contents(base + rest) == contents(data)


@pytest.mark.parametrize("name", ["ordered-attributes", "fast-survey", "octree-survey", "unmerged-survey"])
def test_any_attribute_decodes_alone(name, golden):
    for key, values in sgpc.decode(golden(name)).attributes.items():
        alone = sgpc.decode(golden(name), attributes=[key]).attributes
        assert list(alone) == [key] and alone[key].tobytes() == values.tobytes()


def test_golden_packets_assemble(version):
    packets = [path.read_bytes() for path in version.glob("packet-*.sgpc")]
    assert len(packets) > 1
    assert len(sgpc.assemble(packets)) == sum(sgpc.inspect(packet).point_count for packet in packets)


@pytest.mark.parametrize("suffix", ["ply", "pcd", "csv", "npz", "mcap"])
def test_a_stored_header_still_writes_its_format(suffix, golden, tmp_path):
    cloud, path = sgpc.decode(golden(f"from-{suffix}")), tmp_path / f"a.{suffix}"
    if suffix == "mcap":
        sgpc.ros.write_bag(path, [cloud])
    else:
        sgpc.write(path, cloud)
    (back,) = sgpc.ros.read_bag(path) if suffix == "mcap" else [sgpc.read(path)]
    assert np.array_equal(back.points, cloud.points) and np.array_equal(back.labels, cloud.labels)


@pytest.mark.parametrize("archive", sorted(FOLDER.glob("version-*/archive")), ids=name_of)
def test_an_archive_gives_back_all_that_its_originals_hold(archive, tmp_path):
    pytest.importorskip("rosbags")
    originals = archive.with_name("originals")
    for command in (["verify", archive, originals], ["decode", archive, tmp_path]):
        subprocess.run([sys.executable, "-m", "sgpc", *command], check=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(path.name for path in originals.iterdir())
    assert (tmp_path / "mesh.ply").read_bytes()[-390:] == (originals / "mesh.ply").read_bytes()[-390:]  # The faces.
    assert np.array_equal(np.load(tmp_path / "arrays.npz")["calibration"], np.eye(4))
    assert "1700000000,123456789" in (tmp_path / "marks.csv").read_text()
