"""Each script in benchmarks/ runs, on tiny simulated data in the documented layout. No time is checked."""

import os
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
    tile = survey()[:5000]
    clouds = {
        "semantickitti/test/00.bin": scan,
        "kitti/test/00.bin": sgpc.PointCloud(scan.points, attributes={"intensity": scan.attributes["intensity"]}),
        "nuscenes/test/00.ply": scan,
        "drivers/test/00.npz": sgpc.simulate(sensor=replace(SENSORS["vlp16"], columns=300)),
        "aerial/test/00.laz": tile,
        "s3dis/test/00.ply": replace(tile, points=tile.points / 5),
        "rooms/00.ply": sgpc.PointCloud(tile.points / 30, tile.labels, "s3dis"),
    }
    for name, cloud in clouds.items():
        (root / name).parent.mkdir(parents=True)
        sgpc.write(root / name, cloud)
    return root


@pytest.mark.filterwarnings("ignore::sgpc.NotStoredWarning")
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("attributes.py .", r"(?s)mean of kitti: .*intensity \d.*00.npz: .*whole file \d.*exact file \d"),
        ("bags.py drivers/test kitti/test", r"(?s)Mean [1-9].*default, decompress \| \d"),
        ("graph.py semantickitti/test --others aerial/test", r"[1-9]\d* of \d+ instances"),
        ("interfaces.py semantickitti/test/00.bin --runs 1 --large 0", r"(?s)sgpc --version \d.*assemble \| \d"),
        ("kernels.py --quick", r"extract_patches, \d+ boxes"),
        ("latent.py quality semantickitti/test", r"Draco, 2 bits +[12]\.\d+ bits"),
        ("loading.py semantickitti/test", r"fast +\d+ scans a second, \d"),
        ("maps.py --points 20000 --methods ordered", r"ordered 1% box \| \d"),
        ("packets.py drivers/test", r"Geometric mean, or least \| \d+ \| 1\.\d"),
        ("rates.py .", r"(?s)00.bin: skipped.*recorded, not run.*LAZ needs \d.*a base and its rest: 1"),
        ("remote.py aerial/test/00.laz --points 20000 --boxes 2", r"Overview \| \d"),
        ("segment.py . --only street aerial", r"street: accuracy \d"),
        ("segment_labels.py semantickitti/test semantickitti/test --methods octree", r"predicted: 100.0%"),
        ("segment_paper.py grid rooms rooms --steps 1 --workers 0", r"light-8192-0.06-8bit +mIoU \d"),
        ("speed.py semantickitti/test", r"(?s)10 scans as one cloud: \d.*octree at 1 cm: ms.*max_bytes=21875"),
        ("threads.py drivers/test --points 5000", r"(?s)decode, 2 threads: \d.*map.sgpc, 2 threads: \d"),
        ("whole_files.py .", r"(?s)streets, fast: [^;]* ours [1-9].*drivers, fast: [^;]* ours [1-9].*surveys, fast: "),
    ],
)
def test_a_script_prints_its_figures(command, expected, folder, monkeypatch, capfd):
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(SCRIPTS)
    monkeypatch.setattr(sys, "argv", command.split())
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # kernels.py sets it, and this puts it back.
    for name in ("PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"):
        monkeypatch.setenv(name, os.environ.get(name, ""))  # The same for interfaces.py.
    runpy.run_path(str(SCRIPTS / sys.argv[0]), run_name="__main__")
    assert re.search(expected, capfd.readouterr().out)


def test_a_folder_with_no_clouds_is_named(tmp_path):
    done = subprocess.run([sys.executable, SCRIPTS / "speed.py", tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and f"no clouds in {tmp_path}" in done.stderr
