import subprocess
import sys

import pytest

import sgpc
from sgpc.models import store

pytest.importorskip("torch")


def train(*arguments):
    return subprocess.run([sys.executable, "-m", "sgpc", "train", *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize(("method", "options"), [("ordered", sgpc.Ordered), ("octree", sgpc.Octree)])
def test_a_trained_model_differs_travels_in_the_file_and_codes_about_as_well(small_scan, tmp_path, method, options):
    scan, weights = small_scan(), tmp_path / "mine.safetensors"
    sgpc.write(tmp_path / "scan.ply", scan)
    result = train(method, tmp_path / "scan.ply", weights, "--minutes", 0.02, "--samples", 20_000)
    assert result.returncode == 0, result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["mine.safetensors", "scan.ply"]

    own, bundled = (sgpc.encode(scan.points, method=options(model=m), tolerance=0.05) for m in (weights, None))
    weights.unlink()
    assert sgpc.compare(scan, sgpc.decode(own)).max_error <= 0.05
    assert 0 < abs(sgpc.inspect(own).sizes["points"] / sgpc.inspect(bundled).sizes["points"] - 1) < 0.2


def test_clouds_that_a_network_never_codes_are_refused(tmp_path):
    sgpc.write(tmp_path / "few.ply", sgpc.PointCloud([[1.0, 2, 3]]))
    result = train("ordered", tmp_path, tmp_path / "mine.safetensors", "--network", "ranges")
    assert result.returncode == 1 and "nothing in these clouds" in result.stderr


def test_weights_to_start_from_must_hold_the_networks(tmp_path):
    store.save(empty := tmp_path / "empty.safetensors", "octree", {})
    result = train("octree", tmp_path, tmp_path / "mine.safetensors", "--start", empty)
    assert result.returncode == 1 and "empty.safetensors has no network 'occupancy'" in result.stderr
