"""Real processes: signals, a full disk, and a Dask cluster on loopback."""

import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs signals and resource limits")

# Runs the command, but tells when a first batch is through and then waits, so that a signal meets it midway.
MIDWAY = """
import signal, sys, time
import sgpc.cli, sgpc.jobs.transfer as transfer

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.

def counted(given, job, outcome, tick, real=transfer._counted):
    def wait(share):
        print(flush=True)
        while True:
            tick(share)
            time.sleep(0.01)
    return real(given, job, outcome, wait)

transfer._counted = counted
sgpc.cli.main()
"""


def stop_midway(arguments, number):
    command = [sys.executable, "-c", MIDWAY, *arguments.split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline() == b"\n"
            process.send_signal(number)
            assert b"Traceback" not in process.communicate(timeout=30)[1]
        finally:
            process.kill()
    assert process.returncode in (128 + number, -number)


@pytest.fixture
def files(run, survey):
    Path("in").mkdir()
    for seed in range(3):
        survey(f"in/{seed}.las", 5000, seed)
    run("encode in/0.las a.sgpc")
    Path("old.las").write_text("precious")


@pytest.mark.parametrize(
    ("arguments", "number"),
    [
        ("encode in/1.las a.sgpc --force", signal.SIGKILL),
        ("encode in", signal.SIGINT),
        ("decode a.sgpc old.las --force", signal.SIGINT),
        ("decode a.sgpc new.las", signal.SIGTERM),
    ],
)
def test_a_stopped_run_leaves_nothing(files, tree, tmp_path, arguments, number):
    before = tree(tmp_path)
    stop_midway(arguments, number)
    assert tree(tmp_path) == before


def test_the_next_run_clears_up_after_a_killed_decode(run, files, tree, tmp_path):
    before = tree(tmp_path)
    stop_midway("decode a.sgpc new.las", signal.SIGKILL)
    assert not Path("new.las").exists()
    run("decode a.sgpc new.las")
    assert tree(tmp_path) == before | {"new.las": before["in/0.las"]}


@pytest.mark.parametrize(
    "arguments", ["encode in/1.las a.sgpc -f", "decode a.sgpc old.las -f", "decode a.sgpc b.ply", "decode a.sgpc b.laz"]
)
def test_a_full_disk_leaves_nothing(files, tree, tmp_path, arguments):
    import resource

    before = tree(tmp_path)
    result = subprocess.run(
        [sys.executable, "-B", "-m", "sgpc", *arguments.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
    )
    assert result.returncode == 1 and result.stderr.startswith("sgpc: error:") and result.stderr.count("\n") == 1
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
    assert tree(Path("back")) == tree(Path("in")) and len(tree(Path("out"))) == 24
