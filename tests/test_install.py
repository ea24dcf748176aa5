"""The smoke test of a built wheel: it needs no extra, and nothing else from the checkout."""

import json
import re
import subprocess
import sys
from importlib import metadata

import numpy as np
import pytest

import sgpc
from sgpc import kernels
from sgpc.models import store


@pytest.mark.parametrize("method", ["ordered", "octree"])
def test_the_commands_take_a_scan_there_and_back(method, tmp_path):
    def run(command):
        return subprocess.check_output([sys.executable, "-m", "sgpc", *command.split()], cwd=tmp_path)

    scan = sgpc.simulate(sensor="vlp16")
    scan = scan[scan.valid]
    sgpc.write(tmp_path / "scan.pcd", scan)
    run(f"encode scan.pcd scan.sgpc --method {method} --tolerance 0.05")
    assert json.loads(run("info scan.sgpc --json"))["method"] == method
    run("verify scan.sgpc scan.pcd")
    run("decode scan.sgpc back.csv")
    assert kernels.knn(sgpc.read(tmp_path / "back.csv").points, scan.points, 1)[0].max() <= 0.05 + 1e-5


def test_a_missing_extra_names_its_own_packages(monkeypatch):
    if not any(metadata.distributions(name="sgpc")):
        pytest.skip("sgpc is not installed")
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=re.escape(sys.executable) + r'"? -m pip install "torch>=[\d.]+"$'):
        sgpc.segment(np.ones((5, 3)), model="aerial")


def test_the_metadata_names_the_licences_of_the_weights_that_are_installed():
    if not any(metadata.distributions(name="sgpc")):
        pytest.skip("sgpc is not installed")
    weights = [f"{path.parent.name}/{path.stem}" for path in metadata.files("sgpc") if path.suffix == ".safetensors"]
    if not weights:
        pytest.skip("an editable install lists no weights")
    assert {*metadata.metadata("sgpc")["License-Expression"].split(" AND ")} == set(map(store.licence, weights))
