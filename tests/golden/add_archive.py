"""Adds a folder of other formats' files, and the archive that `sgpc encode` makes of it for a new format version.

They freeze what sgpc stores beside the points: headers, faces, arrays, a COPC octree and the messages of bags.

python -m tests.golden.add_archive
"""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import plyfile

import sgpc
from sgpc.container.records import VERSION

from ..commands.bag_making import record
from .clouds import random, scan, tile

FOLDER = Path(__file__).parent / f"version-{VERSION}"


def write_originals():
    points = scan(columns=20).points
    vertices = points.view([(axis, points.dtype) for axis in "xyz"])[:, 0]
    faces = np.array(
        [(corners,) for corners in random().integers(len(points), size=(30, 3))], [("vertex_indices", "O")]
    )
    elements = [plyfile.PlyElement.describe(vertices, "vertex"), plyfile.PlyElement.describe(faces, "face")]
    plyfile.PlyData(elements, comments=["TextureFile bark.png"]).write("mesh.ply")
    np.savez("arrays.npz", points=points, calibration=np.eye(4))
    sgpc.write("tile.copc.laz", tile(0.02))
    sgpc.write("scan.bin", scan(columns=20).without("time", "ring"))
    Path("marks.csv").write_text("id;x;y;z;time\nA1;0,5;1,25;2;1700000000,123456789\nB2;3;4,5;6;1700000001,000000001\n")
    Path("sensor.yaml").write_text("model: vlp16\n")
    for name in ("drive.bag", "drive.mcap"):
        record(name)


def main():
    originals = FOLDER / "originals"
    originals.mkdir()
    os.chdir(originals)
    write_originals()
    command = [sys.executable, "-m", "sgpc", "encode", "originals", "archive", "--tolerance", "0.01"]
    subprocess.run(command, cwd=FOLDER, check=True)


if __name__ == "__main__":
    main()
