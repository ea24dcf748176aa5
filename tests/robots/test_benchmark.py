import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from sgpc.simulator import SENSORS, World

TO_CAMERA = np.array([[0, -1, 0, 0], [0, 0, -1, -0.08], [1, 0, 0, -0.27], [0, 0, 0, 1]])


def write_sequence(folder, world, metres):
    """As SemanticKITTI lays it out, with the poses in the frame of the first camera."""
    poses, sensor = np.array([world.pose_at(at) for at in metres]), replace(SENSORS["hdl64"], columns=360)
    for name in "velodyne", "labels":
        (folder / name).mkdir(parents=True)
    for number, pose in enumerate(poses):
        scan = world.scan(pose, sensor=sensor)
        np.column_stack([scan.points, scan.attributes["intensity"]]).tofile(folder / "velodyne" / f"{number:06}.bin")
        scan.labels.astype(np.uint32).tofile(folder / "labels" / f"{number:06}.label")
    in_camera = TO_CAMERA @ np.linalg.inv(poses[0]) @ poses @ np.linalg.inv(TO_CAMERA)
    np.savetxt(folder / "poses.txt", in_camera[:, :3].reshape(-1, 12))
    (folder / "calib.txt").write_text(f"Tr: {' '.join(map(str, TO_CAMERA[:3].ravel()))}\n")


def test_table_iii_runs_on_a_published_layout(tmp_path):
    for module in "gtsam", "kiss_icp", "kiss_matcher", "small_gicp":
        pytest.importorskip(module)
    world, metres = World(1), np.cumsum(np.minimum(np.arange(12) * 0.5, 3))
    write_sequence(tmp_path / "sequences" / "00", world, 20 + metres)
    write_sequence(tmp_path / "sequences" / "07", world, 25 + metres)
    benchmark = Path(__file__).parents[2] / "benchmarks" / "robots"
    command = [sys.executable, benchmark, "table", tmp_path, "--codecs", "octree", "--bytes", "12000"]
    output = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300).stdout
    assert "| Rejected loops | 0 | 0 |" in output
    assert float(re.search(r"Map merging, then GICP \|.*\| ([\d.]+) m", output)[1]) < 0.05
