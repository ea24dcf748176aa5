"""Where a custom model is kept, and what the commands say of licences."""

import json
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.models import store

GOLDEN = Path(__file__).parent.parent / "golden" / "version-1"


@pytest.fixture
def scans(run, scan):
    """A folder, and a model that is the bundled one under another id."""
    bundled = store.load("default", "codec")
    store.save("own.safetensors", tensors=bundled.tensors, **bundled.settings, owner="us")
    Path("in/north").mkdir(parents=True)
    for seed, name in enumerate(["a.bin", "north/b.bin"]):
        sgpc.write(f"in/{name}", scan(200, seed))


def models(run, name):
    return json.loads(run(f"info {name} --json").out)["models"]


def test_a_folder_holds_its_model_once(run, scans, tree):
    run("encode in archive --model own.safetensors --tolerance 0")
    assert "2 files already done" in run("encode in archive --model own.safetensors --tolerance 0").out
    weights = Path("own.safetensors").read_bytes()
    Path("own.safetensors").unlink()
    files = [data for data in tree(Path("archive")).values() if data]
    assert files.count(weights) == 1 and sum(map(len, files)) < len(weights) + 10_000
    run("verify archive in")
    run("decode archive back")
    assert tree(Path("back")) == tree(Path("in"))
    assert np.array_equal(sgpc.read("archive/north/b.bin.sgpc").points, sgpc.read("in/north/b.bin").points)


def test_a_model_may_stay_outside(run, scans, tree):
    run("encode in/a.bin inside.sgpc --model own.safetensors")
    run("encode in/a.bin a.sgpc --model own.safetensors --model-outside")
    assert [models(run, name)[0]["place"] for name in ("inside.sgpc", "a.sgpc")] == ["inside", "outside"]
    run("decode a.sgpc a.ply", error="--model")
    run("decode a.sgpc a.ply --model own.safetensors")
    run("encode in archive --model own.safetensors --model-outside")
    assert set(tree(Path("archive"))) == {"a.bin.sgpc", "north", "north/b.bin.sgpc"}


def test_a_resumed_recording_keeps_its_model(run, scans, scan):
    for mode, options in (("w", {"method": sgpc.Ordered(model="own.safetensors")}), ("a", {})):
        with sgpc.open("a.sgpc", mode, **options) as recorder:
            recorder.append(scan(50))
    assert models(run, "a.sgpc --frame 1") == models(run, "a.sgpc --frame 0")
    assert Path("a.sgpc").stat().st_size < Path("own.safetensors").stat().st_size + 5000


def test_the_default_weights_are_open(run, scans):
    assert "commercial" not in run("encode in/a.bin a.sgpc").out + run("decode a.sgpc a.ply").out
    assert "Apache-2.0" in run("info a.sgpc").out


def test_running_non_commercial_weights_is_told(run):
    old = next(path for path in sorted(GOLDEN.glob("octree*.sgpc")) if models(run, path)[0]["name"])
    assert "CC-BY-NC-SA-4.0" in run("info", old).out and "ran the weights" not in run("info", old).out
    for line in (f"decode {old} a.ply", f"verify {old}", f"convert {old} b.sgpc"):
        assert "octree/default, which are for non-commercial use only" in run(line).out
