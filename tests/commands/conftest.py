import gc
import signal
import sys
from typing import NamedTuple

import numpy as np
import pytest

import sgpc
from sgpc.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, in an empty folder. It must succeed, or fail if `error` is given."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)

    def run(line, *more, error=None):
        monkeypatch.setattr(sys, "argv", ["sgpc", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as stop:
            main()
        result = Result(stop.value.code or 0, *capsys.readouterr())
        if error is None:
            assert result.status == 0, result.err
        else:
            assert result.status and error in result.err and result.err.count("\n") == 1, result
        return result

    return run


@pytest.fixture(scope="session")
def scan():
    """Builds a labelled scan as KITTI's files hold it."""

    def build(count=500, seed=0):
        rng = np.random.default_rng(seed)
        labels = rng.choice(np.array([40, 50, 10], np.uint16), count)
        points = rng.uniform((-40, -40, -1.8), (40, 40, -1.7), (count, 3))
        points[labels == 10] = rng.uniform((4, 2, -1.7), (7, 3.5, -0.3), ((labels == 10).sum(), 3))
        attributes = {"intensity": rng.random(count, np.float32), "instance": (labels == 10).astype(np.uint16)}
        return sgpc.PointCloud(points.astype(np.float32), labels, "semantickitti", attributes)

    return build


@pytest.fixture(scope="session")
def survey():
    """Writes a LAS or LAZ file with another library."""
    import laspy

    def write(path, count=500, seed=0, epsg=None, east=0):
        rng = np.random.default_rng(seed)
        header = laspy.LasHeader(point_format=1)
        header.scales, header.offsets = np.full(3, 0.01), np.array([500_000.0 + east, 5_500_000, 0])
        las = laspy.LasData(header)
        las.X, las.Y, las.Z = rng.integers(0, (20_000, 20_000, 300), (count, 3)).T
        las.classification, las.intensity = rng.choice([2, 5, 6], count), rng.integers(0, 256, count)
        las.gps_time = np.arange(count) * 1e-5
        if epsg:  # A projected system, as GeoTIFF keys.
            keys = np.array([1, 1, 0, 2, 1024, 0, 1, 1, 3072, 0, 1, epsg], "<u2")
            las.vlrs.append(laspy.VLR("LASF_Projection", 34735, "", keys.tobytes()))
        las.write(path)

    return write


@pytest.fixture
def small_batches(monkeypatch):
    """Makes a few thousand points a map."""
    for module in ("recorder", "jobs.sources", "jobs.edits", "jobs.verification.promises"):
        monkeypatch.setattr(f"sgpc.{module}.BATCH", 700)
    monkeypatch.setattr("sgpc.frames.tiles.SAMPLE_EVERY", 4)


@pytest.fixture
def tree():
    """The bytes of all that is in a folder, hidden or not, by relative path. A folder's are None."""
    return lambda top: {p.relative_to(top).as_posix(): p.read_bytes() if p.is_file() else None for p in top.rglob("*")}
