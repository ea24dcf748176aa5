"""`latent` and `segment` inside a process that has threads, forks, and PyTorch settings of its own."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import sgpc
from sgpc.simulator import SENSORS

torch = pytest.importorskip("torch")

POINTS = sgpc.simulate(sensor=replace(SENSORS["hdl32"], columns=200)).points

# Nothing is loaded before the first fork, and the second comes while another thread is at work.
FORKS = """
import faulthandler, os, sys, threading
import sgpc, torch

torch.set_num_threads(4)
torch.ones(1 << 20).exp()  # Starts the OpenMP threads that a child lacks.
points = sgpc.simulate(sensor="vlp16").points[::4]

def work():
    sgpc.decode(sgpc.encode(points, method="latent"))
    sgpc.segment(points, "street")

def work_in_a_child():
    if not os.fork():
        faulthandler.dump_traceback_later(60, exit=True)
        work()
        os._exit(0)
    assert os.wait()[1] == 0

work_in_a_child()
work()
(busy := threading.Thread(target=work)).start()
work_in_a_child()
busy.join()
assert "torch._dynamo" not in sys.modules, "importing it takes seconds"
"""


def results(threads=2):
    data = sgpc.encode(POINTS, method=sgpc.Latent(entropy_coded=True), threads=threads)
    labels = sgpc.segment(POINTS, "street", threads=threads)
    return data, sgpc.decode(data, threads=threads).points.tobytes(), labels.tobytes()


@pytest.fixture(autouse=True)
def three_torch_threads(monkeypatch):
    monkeypatch.setenv("SGPC_DEVICE", "cpu")
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_calls_from_several_threads_agree_and_leave_each_its_torch_threads():
    def call(threads):
        return results(threads), torch.get_num_threads()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(call, [1, 2, 3, 4])) == {(results(), 3)}
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == 3


def test_the_callers_settings_neither_matter_nor_change():
    from sgpc.latent import devices
    from sgpc.segmentation import predict

    expected, seed = results(), torch.get_rng_state()
    devices._networks.cache_clear()
    predict._load.cache_clear()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"), torch.device("meta"), torch.no_grad():
            assert results() == expected
            assert not torch.is_grad_enabled()
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), seed) and torch.get_num_threads() == 3


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, fork is missing or unsafe in the system's libraries")
def test_a_forked_child_can_work():
    subprocess.run([sys.executable, "-c", FORKS], check=True, timeout=200)


def test_a_device_that_does_not_exist_is_named(monkeypatch):
    monkeypatch.setenv("SGPC_DEVICE", "gpu")
    with pytest.raises(ValueError, match="cannot use the device 'gpu'"):
        sgpc.encode(POINTS, method="latent")
