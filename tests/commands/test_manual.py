"""The manual's command lines run, page by page and in order, on simulated files with the names that they use."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.simulator import SENSORS

ROOT = Path(__file__).parent.parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BRIEFLY = {
    "ordered": "--minutes 0.002 --samples 5000",
    "octree": "--minutes 0.002 --samples 5000",
    "latent": "--steps 2 --simulated 0 --batch 4",
    "segmenter": "--steps 2 --points 1024",
}
EFFORT = re.compile(r"--(minutes|samples|steps|simulated|batch|points) [^-\s]+")  # What `BRIEFLY` replaces.
DATA_SETS = ("aerial", "kitti", "s3dis", "semantickitti", "sensors")  # Folders that the bundled weights learn from.


def commands(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [line for kind, block in blocks if kind != "python" for line in re.findall(r"^sgpc ([^#\n]*)", block, re.M)]


def write_inputs(page, lines, survey):
    scan, named = sgpc.simulate(sensor=replace(SENSORS["hdl64"], columns=60)), set(" ".join(lines).split())
    for folder in ("scans", "rooms", "sequences/00", "surveys/north"):
        Path(folder).mkdir(parents=True)
    for name in ("survey.laz", "tile.laz", "city.las", "surveys/north/a.las"):
        survey(Path(name), epsg=32632)
    sgpc.write("scan.bin", scan if page.stem != "segmentation" else replace(scan, labels=None).without("instance"))
    sgpc.write("scan.pcd", scan)
    sgpc.write("room.ply", scan.points)
    sgpc.write("rooms/a.ply", sgpc.PointCloud(scan.points / 10, scan.labels % 13))
    for name in named.intersection(DATA_SETS):
        Path(name).mkdir()
        if name == "aerial":
            survey(Path("aerial/a.las"), 5000)
        else:
            sgpc.write(f"{name}/a.ply", sgpc.read("rooms/a.ply") if name == "s3dis" else scan)
    for name in ("open/scans", "open/sequences", "open/surveys") if "open/scans" in named else ():
        Path(name).mkdir(parents=True)
        survey(Path(name, "a.las"), 5000) if name == "open/surveys" else sgpc.write(f"{name}/a.ply", scan)
    frames = [f"sequences/00/{number:06}.bin" for number in range(121)] if "sequences/00" in named else ["scans/0.bin"]
    for name in frames:
        sgpc.write(name, scan[:: len(frames)])
    sgpc.write("damaged.sgpc", scan)
    Path("damaged.sgpc").write_bytes(Path("damaged.sgpc").read_bytes()[:-5])
    np.savetxt("lidar_poses.txt", np.tile(np.eye(4)[:3].ravel(), (len(frames), 1)))
    if "drive.mcap" in named:
        sgpc.ros.write_bag("drive.mcap", [scan], topic="/lidar/points")
    for name in ("drive", "first", "second") if "merge" in named else ():
        sgpc.write(f"{name}.sgpc", replace(scan, pose=np.eye(4)))


def run_on_dask(run, line):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp", "processes": False}
    options |= {"scheduler_kwargs": {"dashboard": False}, "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, silence_logs=50, **options) as cluster:
        assert "1 file encoded" in run(re.sub(r"tcp://\S+", cluster.scheduler_address, line).replace("/data/", "")).out


@pytest.mark.parametrize("page", list(filter(commands, PAGES)), ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(page, run, survey):
    lines = commands(page)
    write_inputs(page, lines, survey)
    for line in lines:
        command, kind, *_ = line.split()
        if "--scheduler" in line:
            run_on_dask(run, line)
        elif command == "train":
            run(f"{EFFORT.sub('', line)} {BRIEFLY[kind]} --force")
        elif line.startswith("decode archive surveys"):  # The originals are gone by then.
            Path("surveys").rename("originals")
            run(line)
        else:
            run(line)
