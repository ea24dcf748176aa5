"""Running the networks in batches: on a GPU if there is one, and otherwise on threads."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from sgpc.latent.model import Model
from sgpc.models.autoencoder.network import Autoencoder
from sgpc.models.runtime import inference_device, loaded, workers

CPU_BATCH, GPU_BATCH = 48, 384  # Patches. On a CPU, a batch's features should stay in the cache.

# Takes a network, a setting, and tensors with a row for each patch. It must never wait for the device.
Step = Callable[..., tuple[Tensor, ...]]

_gpu_turn = threading.Lock()  # Callers share the captured graphs' buffers.


def on_device(*arrays: np.ndarray) -> list[Tensor]:
    device = inference_device()
    narrowed = (array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array for array in arrays)
    return [torch.from_numpy(array).to(device) for array in narrowed]


def run_batches(
    run: Callable[[int, Autoencoder, slice], Tensor], layers: np.ndarray, model: Model, threads: int
) -> np.ndarray:
    """The results of `run` on runs of rows, joined. `layers` is each row's network, rising."""
    device = inference_device()
    networks, size = _networks(model, device), CPU_BATCH if device.type == "cpu" else GPU_BATCH
    ends = np.searchsorted(layers, np.arange(len(networks) + 1)).tolist()
    batches = [
        (layer, network, slice(start, min(start + size, ends[layer + 1])))
        for layer, network in enumerate(networks)
        for start in range(ends[layer], ends[layer + 1], size)
    ]

    def run_batch(batch: tuple[int, Autoencoder, slice]) -> Tensor:
        with torch.inference_mode():
            return run(*batch)

    if device.type == "cpu":
        with workers(min(threads, len(batches))) as pool:
            return np.concatenate([result.numpy() for result in pool.map(run_batch, batches)])
    with _gpu_turn, torch.autocast(device.type, enabled=False):
        return torch.cat(list(map(run_batch, batches))).cpu().numpy()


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
    step: Step, network: Autoencoder, setting: int, *formats: tuple[torch.Size, torch.dtype]
) -> tuple[torch.cuda.CUDAGraph, list[Tensor], tuple[Tensor, ...]]:
    """Launching a network's hundred small kernels one by one takes several times as long as they run."""
    held = [torch.zeros(GPU_BATCH, *shape, dtype=dtype, device="cuda") for shape, dtype in formats]
    step(network, setting, *held)  # Lazy set-up has to happen before the capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
        outputs = step(network, setting, *held)
    return graph, held, outputs


def load_networks(model: Model) -> Any:
    """A new ModuleList of the four autoencoders."""

    def build() -> nn.ModuleList:
        return nn.ModuleList(Autoencoder(design, len(model.vocabulary)) for design in model.designs)

    return loaded(build, model.weights)


@lru_cache(maxsize=2)
def _networks(model: Model, device: torch.device) -> list[Autoencoder]:
    return list(load_networks(model).to(device))
