import numpy as np
import pytest
import torch

from sgpc import kernels
from sgpc.kernels import device

VECTOR_TARGETS = ["baseline", "128", "avx2", "avx512"]


class Backend:
    """Moves arrays to where a kernel is to run, and results back."""

    def __init__(self, name):
        self.device = {"cuda": "cuda", "tensor": "cpu", "gpu-steps": "cpu"}.get(name)

    def put(self, values):
        return values if values is None or self.device is None else torch.from_numpy(values.copy()).to(self.device)

    def get(self, results):
        if self.device is None:
            return [np.asarray(result) for result in results]
        assert all(result.device.type == self.device for result in results)
        return [result.detach().cpu().numpy() for result in results]


@pytest.fixture
def gpu():
    if not (torch.cuda.is_available() and kernels.cuda_available()):
        pytest.skip("needs a CUDA GPU, and sgpc built with nvcc")


def _backend(request, monkeypatch):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    if request.param in VECTOR_TARGETS:
        monkeypatch.setenv("SGPC_VECTOR", request.param)
        try:
            kernels.knn(np.zeros((1, 3)), np.zeros((1, 3)), 1)
        except ValueError as error:
            pytest.skip(str(error))
    monkeypatch.setattr(device, "GPU_STEPS_ON_HOST", request.param == "gpu-steps")
    return Backend(request.param)


@pytest.fixture(params=[*VECTOR_TARGETS, "gpu-steps", "cuda"])
def searcher(request, monkeypatch):
    """Every implementation of the search. "gpu-steps" runs the GPU's per-point bodies on the CPU."""
    return _backend(request, monkeypatch)


@pytest.fixture(params=["tensor", "cuda"])
def tensors(request, monkeypatch):
    return _backend(request, monkeypatch)


@pytest.fixture(params=["array", "tensor", "cuda"])
def backend(request, monkeypatch):
    return _backend(request, monkeypatch)
