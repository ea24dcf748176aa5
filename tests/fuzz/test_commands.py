"""Forged files through the commands and the robots' API: a result or a plain error, and names stay text."""

import gc
import io
import json
import math
import shutil
import signal
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import sgpc
from sgpc.cli import main
from sgpc.container.records import Type
from sgpc.simulator import SENSORS

NAMES = [
    *("\x1b]0;title\x07\x9b31m", "two\nlines\r\u2028", "\u202etxt.ply", "[/bold]:smile:", r"$\frac$", "\0", "", " "),
    *("../up.ply", "../up.bin", "..\\up.ply", "C:up.ply", "nul.ply", "TIMES.txt", "a.ply", "b.bin", "c.csv", "木.las"),
    *("x" * 5000 + ".ply", "car", "10", "moving", "agents", "intensity", "labels", "x,y,z", "x,y,z,a:f4*99", "ft"),
]
KEYS = ["name", "sgpc", "layout", "label_field", "unit", "segmented", "drop", "keep", "remove"]
SELECTORS = ["classes", "layers", "nodes", "box", "cloud"]
NUMBERS = [None, True, 0, 3, -1, 10**400, 0.5, -9e9, 9e9, math.nan, math.inf]
COMMANDS = [
    *("info a.sgpc --nodes", "info a.sgpc --json", "verify a.sgpc", "verify a.sgpc a.bin", "verify a.sgpc a.bin"),
    *("decode a.sgpc out", "decode a.sgpc out/b.csv", "convert a.sgpc out/b.sgpc", "merge a.sgpc out/b.npz --voxel 1"),
]


@pytest.fixture(scope="module")
def scan():
    cloud = sgpc.simulate(1, sensor=replace(SENSORS["vlp16"], columns=24, missed="omit"))
    return replace(cloud.without("ring", "time"), pose=np.eye(4))


@pytest.fixture
def run(scan, tmp_path, monkeypatch, capsys):
    """Runs a command on these bytes as a.sgpc. It may write only in the folder `out`. An error is an sgpc.Error."""
    (home := tmp_path / "home").mkdir()
    monkeypatch.chdir(home)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(gc, "set_threshold", lambda *_: None)
    sgpc.write("a.bin", replace(scan, pose=None, stamp=None))

    def run(data, line):
        Path("a.sgpc").write_bytes(data)
        Path("out").mkdir()
        monkeypatch.setattr(sys, "argv", ["sgpc", *line.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert (out + err).replace("\n", "").isprintable()
        assert all(path.is_file() for path in Path("out").iterdir())
        assert not (stop.value.code and any(Path("out").iterdir()))
        shutil.rmtree("out")
        assert {path.name for path in tmp_path.rglob("*")} == {"home", "a.bin", "a.label", "a.sgpc"}
        if stop.value.code:
            assert err.startswith("sgpc: error: ") and err.count("\n") == 1 and not out
            raise sgpc.Error(err)
        assert out.count("\n") == 1 or line.endswith("--nodes")
        if line.endswith("--json"):
            json.loads(out, parse_constant=pytest.fail)

    return run


def any_json(rng, keys, depth=0):
    kind = rng.randrange(5 if depth < 3 else 2)
    if kind < 2:
        return rng.choice([NUMBERS, [*NAMES, "\ud800"]][kind])
    if kind == 2:
        return [any_json(rng, keys, depth + 1) for _ in range(rng.randrange(4))]
    return {rng.choice(keys): any_json(rng, SELECTORS, depth + 1) for _ in range(rng.randrange(3))}


def any_notes(rng):
    names, box = rng.choices(NAMES, k=rng.randrange(3)), [rng.choices(NUMBERS[5:], k=3) for _ in range(2)]
    selection = {rng.choice(SELECTORS): rng.choice([names, box, [rng.choice(NUMBERS)]])}
    edit = rng.choice([rng.choice(NAMES), True, names, selection, any_json(rng, SELECTORS)])
    deep = json.loads("[" * 400 + "]" * 400)
    notes = {"name": rng.choice(NAMES), "sgpc": {rng.choice(KEYS): edit}, rng.choice(NAMES): deep}
    return {key: rng.choice([value, value, any_json(rng, KEYS)]) for key, value in notes.items() if rng.random() < 0.7}


def recording(clouds, notes=None, **options):
    with sgpc.open(file := io.BytesIO(), "w", threads=1, **options) as recorder:
        for cloud in clouds:
            recorder.append(cloud, notes=notes)
    return file.getvalue()


def test_any_notes_and_names_give_a_result_or_one_line(scan, run, fuzz):
    def attempt(rng):
        cloud = scan
        if rng.random() < 0.5:
            schema = [(label, rng.choice(NAMES), 1 + label % 4) for label in (10, 40, 50)]
            attributes = scan.attributes | {rng.choice(NAMES): scan.labels}
            source = sgpc.Source(rng.choice([*NAMES, "las", "ros", "pcd"]), b"")
            cloud = replace(scan, schema=schema, attributes=attributes, source=source)
        data = recording([cloud] * rng.choice([1, 1, 2]), any_notes(rng), method=sgpc.Ordered(fast=True))
        run(data, rng.choice(COMMANDS))

    fuzz(attempt)


def test_forged_files_give_a_result_or_one_line(scan, run, fuzz):
    by_layer = sgpc.Tolerance(0.1, layers={1: 0.2}, axes=(1, 1, 1))
    files = [
        recording([scan] * frames, {"name": "a.bin"}, method=method, tolerance=tolerance)
        for frames, tolerance in ((1, 0.1), (1, by_layer), (2, 0.1))
        for method in ("ordered", "octree", sgpc.Octree(merge=False))
    ]
    pictures = ["view a.sgpc out/b.png", "view a.sgpc out/b.png --against a.bin", "view a.sgpc out/b.rrd"]
    lines = COMMANDS * 12 + pictures  # A picture takes as long as a hundred of the others.
    fuzz(lambda rng: run(rng.forged(rng.choice(files), {Type.FRAME, Type.GRAPH, Type.CHUNK}), rng.choice(lines)))


@contextmanager
def refusals(*messages):
    """A forged file may be a sound one that does not suit the call, which is then a ValueError."""
    try:
        yield
    except ValueError as error:
        if not any(message in str(error) for message in messages):
            raise


def test_forged_packets_cost_a_receiver_no_other_packet(scan, fuzz):
    scans = [sgpc.packets(scan, 600, method=method, tolerance=0.2, sender="rover") for method in ("octree", "ordered")]

    def attempt(rng):
        packets, receiver = list(rng.choice(scans)), sgpc.Receiver(max_memory=1 << 24)
        place = rng.randrange(len(packets))
        forged = rng.forged(packets[place], {Type.FRAME, Type.GRAPH, Type.CHUNK})
        packets.insert(rng.choice([0, place, len(packets)]), forged)
        received = [one for packet in packets for one in receiver.add(packet)] + receiver.flush()
        assert sum(one.packets for one in received) + receiver.repeats + receiver.rejected == len(packets)
        assert all(len(one.cloud.node_ids) == len(one.cloud) for one in received)
        sgpc.assemble([forged])

    fuzz(attempt)


def test_forged_clouds_can_be_pruned_and_merged(scan, fuzz):
    files = [sgpc.encode(scan, method=method, tolerance=0.1) for method in ("ordered", "octree")]

    def attempt(rng):
        cloud = sgpc.decode(rng.forged(rng.choice(files), {Type.FRAME, Type.GRAPH, Type.CHUNK}), threads=1)
        with refusals("schema", "labels", "no node"):
            choice = rng.choice([{"classes": "moving"}, {"layers": 1}, {"nodes": "agents-on-road"}, {"nodes": 2}])
            assert len(sgpc.prune(rng.choice([cloud, replace(cloud, graph=None)]), **choice)) <= len(cloud)
        with refusals("pose", "must have the same"):
            assert np.isfinite(sgpc.merge([scan, cloud], voxel=rng.choice([None, 0.5])).points).all()

    fuzz(attempt)
