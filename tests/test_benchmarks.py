"""Each script in benchmarks/ runs, on tiny simulated data in the documented layout. No time is checked."""

import re
import runpy
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import sgpc
from sgpc.simulator import SENSORS, survey

SCRIPTS = Path(__file__).parents[1] / "benchmarks"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the scripts measure memory as Linux tells it")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, scan = tmp_path_factory.mktemp("data"), sgpc.simulate(sensor=replace(SENSORS["hdl64"], columns=400))
    tile = survey()[:100_000]
    clouds = {
        "semantickitti/test/00.bin": scan,
        "kitti/test/00.bin": sgpc.PointCloud(scan.points, attributes={"intensity": scan.attributes["intensity"]}),
        "nuscenes/test/00.ply": scan,
        "sensors/00.pcd": scan,
        "drivers/test/00.npz": scan,
        "ros/00.pcd": scan,
        "aerial/test/00.laz": tile[:5000],
        "s3dis/test/00.ply": replace(tile, points=tile.points / 5)[:5000],
        "tiles/00.laz": tile,
    }
    for name, cloud in clouds.items():
        (root / name).parent.mkdir(parents=True)
        sgpc.write(root / name, cloud)
    return root


@pytest.mark.filterwarnings("ignore::sgpc.NotStoredWarning")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("attributes.py .", r"labels and graph at 0.04 m: 0\.\d+"),
        ("graph.py semantickitti/test --others aerial/test", r"[1-9]\d* of \d+ instances"),
        ("kernels.py --quick", r"extract_patches, \d+ boxes"),
        ("latent.py quality semantickitti/test", r"Draco, 2 bits +[12]\.\d+ bits"),
        ("loading.py semantickitti/test", r"fast +\d+ scans a second, \d"),
        ("maps.py --points 20000 --methods ordered", r"ordered 1% box \| \d"),
        ("rates.py .", r"(?s)00.bin: skipped.*recorded, not run.*LAZ needs \d.*a base and its rest: 1"),
        ("recordings.py --frames 20", r"MB after 20"),
        ("segment.py . --only street aerial", r"street: accuracy \d"),
        ("segment_labels.py semantickitti/test semantickitti/test --methods octree", r"predicted: 100.0%"),
        ("surveys.py tiles --repeats 1", r"mean, over LAZ +0\.\d"),
        ("whole_files.py .", r"(?s)mean of streets +[1-9].*mean of drivers +[1-9].*mean of surveys +\d"),
    ],
)
def test_a_script_prints_its_figures(command, expected, folder, monkeypatch, capfd):
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.setattr(sys, "argv", command.split())
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # kernels.py sets it, and this puts it back.
    runpy.run_path(str(SCRIPTS / sys.argv[0]), run_name="__main__")
    assert re.search(expected, capfd.readouterr().out)


def test_a_folder_with_no_clouds_is_named(tmp_path):
    done = subprocess.run([sys.executable, SCRIPTS / "speed.py", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and f"no clouds in {tmp_path}" in done.stderr
