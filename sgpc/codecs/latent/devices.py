"""Running the networks in batches: on a GPU if there is one, and otherwise on threads."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from sgpc.models.autoencoder.network import Autoencoder, load
from sgpc.models.store import Weights
from sgpc.parallel import ordered_map

CPU_BATCH, GPU_BATCH = 48, 384  # Patches. On a CPU, a batch's features should stay in the cache.

# Takes a network, a setting, and tensors with a row for each patch. It must never wait for the device.
Step = Callable[..., tuple[Tensor, ...]]


def device_name() -> str:
    return os.environ.get("SGPC_DEVICE") or ("cuda" if torch.cuda.is_available() else "cpu")


def on_device(*arrays: np.ndarray) -> list[Tensor]:
    device = device_name()
    narrowed = (array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array for array in arrays)
    return [torch.from_numpy(array).to(device) for array in narrowed]


def run_batches(
    run: Callable[[int, Autoencoder, slice], Tensor], layers: np.ndarray, weights: Weights, threads: int
) -> np.ndarray:
    """The results of `run` on runs of rows, joined. `layers` is each row's network, rising."""
    device = device_name()
    networks, size = load(weights, device), CPU_BATCH if device == "cpu" else GPU_BATCH
    ends = np.searchsorted(layers, np.arange(len(networks) + 1)).tolist()
    batches = [
        (layer, network, slice(start, min(start + size, ends[layer + 1])))
        for layer, network in enumerate(networks)
        for start in range(ends[layer], ends[layer + 1], size)
    ]

    def run_alone(batch: tuple[int, Autoencoder, slice]) -> Tensor:
        with torch.inference_mode():
            return run(*batch)

    with _ONE_THREAD.held() if device == "cpu" else _GPU_TURN:
        return torch.cat(list(ordered_map(run_alone, batches, threads if device == "cpu" else 1))).cpu().numpy()


def call(step: Step, network: Autoencoder, setting: int, *inputs: Tensor) -> tuple[Tensor, ...]:
    """On a GPU this replays a CUDA graph, and the results last only until the next call."""
    if not inputs[0].is_cuda:
        return step(network, setting, *inputs)
    with torch.cuda.device(inputs[0].device):
        graph, held, outputs = _captured(step, network, setting, *((own.shape[1:], own.dtype) for own in inputs))
        for buffer, values in zip(held, inputs, strict=True):
            buffer[: len(values)] = values
        graph.replay()
    return tuple(output[: len(inputs[0])] for output in outputs)


@lru_cache(maxsize=8)
def _captured(
    step: Step, network: Autoencoder, setting: int, *kinds: tuple[torch.Size, torch.dtype]
) -> tuple[torch.cuda.CUDAGraph, list[Tensor], tuple[Tensor, ...]]:
    """Launching a network's hundred small kernels one by one takes several times as long as they run."""
    held = [torch.zeros(GPU_BATCH, *shape, dtype=dtype, device="cuda") for shape, dtype in kinds]
    step(network, setting, *held)  # Lazy set-up has to happen before the capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
        outputs = step(network, setting, *held)
    return graph, held, outputs


class _OneThread:
    """Holds PyTorch to one thread an operation while any call is inside.

    Threads then share out whole batches, which is faster on such small ones, and rounds alike for any number of them.
    """

    def __init__(self) -> None:
        self._lock, self._inside, self._before = threading.Lock(), 0, 1

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            self._before = self._before if self._inside else torch.get_num_threads()
            self._inside += 1
            torch.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    torch.set_num_threads(self._before)


_ONE_THREAD, _GPU_TURN = _OneThread(), threading.Lock()
