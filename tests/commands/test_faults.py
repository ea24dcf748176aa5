"""Real processes: signals, a full disk, and a Dask cluster on loopback."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

if sys.platform != "linux":
    pytest.skip("needs signals and resource limits", allow_module_level=True)

# Runs the command, but tells when it opens its output and then waits, so that a signal meets it midway.
MIDWAY = """
import itertools, signal, sys, time
import sgpc.cli

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.

opened = itertools.count()

def wait(event, arguments):
    if event == "open" and ".sgpc-" in str(arguments[0]) and "w" in (arguments[1] or "") and next(opened) >= AFTER:
        print("midway", flush=True)
        time.sleep(SECONDS)

sys.addaudithook(wait)
sgpc.cli.main()
"""
WRITERS = [
    "encode in/1.las a.sgpc -f",
    "decode a.sgpc old.las -f",
    "decode run.sgpc back",
    "convert in/0.las b.laz",
    "merge run.sgpc b.ply",
    "view a.sgpc",
    "view a.sgpc b.rrd",
    "bench in/0.las --codecs zstd-fast --tolerances 1",
]


def stop_midway(arguments, number, seconds=30, after=0):
    """`after` outputs are whole by then."""
    script = MIDWAY.replace("SECONDS", str(seconds)).replace("AFTER", str(after))
    command = [sys.executable, "-B", "-c", script, *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert b"midway\n" in iter(process.stdout.readline, b"")
            os.killpg(process.pid, number)
            assert b"Traceback" not in process.communicate(timeout=20)[1]
        finally:
            process.kill()
    assert process.returncode in (128 + number, -number)


@pytest.fixture
def files(run, survey):
    Path("in").mkdir()
    for seed in range(3):
        survey(f"in/{seed}.las", 5000, seed)
    Path("in/poses.txt").write_text("".join(f"{seed} 1 0 0 0 0 1 0 0 0 0 1 0\n" for seed in range(3)))
    run("encode in/0.las a.sgpc --fast")
    run("encode in run.sgpc --fast")
    Path("old.las").write_text("precious")


@pytest.mark.parametrize("arguments", WRITERS)
def test_a_stopped_run_leaves_nothing(files, tree, tmp_path, arguments):
    before = tree(tmp_path)
    stop_midway(arguments, [signal.SIGTERM, signal.SIGINT][WRITERS.index(arguments) % 2], seconds=3)
    assert tree(tmp_path) == before


def test_a_killed_run_leaves_only_its_hidden_folder_which_is_no_input(run, files, tree, tmp_path):
    before = tree(tmp_path)
    stop_midway("decode a.sgpc in/1.las -f", signal.SIGKILL)
    assert {name: data for name, data in tree(tmp_path).items() if ".sgpc-" not in name} == before
    run("encode in out --fast")
    assert sorted(tree(Path("out"))) == ["0.las.sgpc", "1.las.sgpc", "2.las.sgpc", "poses.txt"]


def test_a_stopped_folder_keeps_only_whole_files(run, files, tree):
    stop_midway("encode in out --threads 1 --fast", signal.SIGINT, seconds=1, after=1)
    assert len(tree(Path("out"))) == 1
    assert "2 files encoded, 1 file copied, 1 file already done" in run("encode in out --fast").out


@pytest.mark.parametrize("arguments", [*WRITERS, "decode run.sgpc b.db3"])
def test_a_full_disk_leaves_nothing(files, tree, tmp_path, arguments):
    import resource

    before = tree(tmp_path)
    result = subprocess.run(
        [sys.executable, "-B", "-m", "sgpc", *arguments.split()],
        capture_output=True,
        text=True,
        timeout=60,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert result.returncode == 1 and result.stderr.startswith("sgpc: error:") and result.stderr.count("\n") == 1
    assert tree(tmp_path) == before


@pytest.mark.parametrize("link", [os.link, os.symlink])
@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("encode a.sgpc b.sgpc", "a.sgpc"),
        ("decode a.sgpc b.ply", "a.sgpc"),
        ("convert in b.sgpc", "in/1.las"),
        ("merge in b.las", "in/2.las"),
        ("view a.sgpc b.png", "a.sgpc"),
        ("bench in --json b.json", "in/0.las"),
    ],
)
def test_a_link_to_an_input_is_no_output(run, files, tree, tmp_path, link, line, name):
    link(name, line.split()[-1])
    before = tree(tmp_path)
    run(line, "--force", error="the input; name another output")
    assert tree(tmp_path) == before


def test_dask_finishes_a_folder_when_a_worker_is_killed(run, survey, tree):
    distributed = pytest.importorskip("distributed")
    Path("in").mkdir()
    for seed in range(24):
        survey(f"in/{seed}.las", 20_000, seed)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    options["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(n_workers=0, processes=False, silence_logs=50, **options) as cluster:
        address, done_at_kill = cluster.scheduler_address, []
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--nthreads", "1", "--no-nanny", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command += ["--local-directory", "dask"]
        workers = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(2)]

        def kill_one():
            deadline = time.monotonic() + 60
            while len(done := list(Path("out").glob("*.sgpc"))) < 4 and time.monotonic() < deadline:
                time.sleep(0.002)
            workers[0].kill()
            done_at_kill.append(len(done))

        try:
            cluster.wait_for_workers(2, 60)
            (killer := threading.Thread(target=kill_one)).start()
            run(f"encode in out --fast --scheduler {address}")
            killer.join()
            assert 4 <= done_at_kill[0] < 24 and len(cluster.scheduler.workers) == 1
            assert "24 files verified" in run(f"verify out in --scheduler {address}").out
            run(f"decode out back --scheduler {address}")
        finally:
            for worker in workers:
                os.kill(worker.pid, signal.SIGKILL)
                worker.wait()
    shown = {name for name in tree(Path("out")) if not name.startswith(".")}  # The worker may leave its hidden folder.
    assert shown == {f"{seed}.las.sgpc" for seed in range(24)} and tree(Path("back")) == tree(Path("in"))
