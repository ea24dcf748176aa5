"""Loading and running networks inside a caller's process, whose own use of PyTorch must not matter or change."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import nn

from sgpc.errors import ModelError
from sgpc.models.store import Weights
from sgpc.parallel import fork_safe_lock

Network = TypeVar("Network", bound=nn.Module)

_starting = fork_safe_lock()


def find_device(name: str | None) -> torch.device:
    """The named device, else a GPU if there is one."""
    try:
        return torch.empty(0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")).device
    except (RuntimeError, AssertionError) as error:  # The second is how a build without CUDA says so.
        reason = str(error).partition("\n")[0]
        raise ValueError(f"cannot use the device {name or 'cuda'!r}: {reason}") from None


def inference_device() -> torch.device:
    """The one that SGPC_DEVICE names, else a GPU that this process can use. A forked one cannot, if its parent did."""
    if name := os.environ.get("SGPC_DEVICE"):
        return find_device(name)
    try:
        return find_device(None)
    except ValueError:
        return torch.device("cpu")


def loaded(build: Callable[[], Network], weights: Weights) -> Network:
    """The network with the file's tensors in float32, for inference. An 8-bit one has a `.scale` for each row.

    It is built without values, so it takes no memory for sizes that the file only claims, and draws no random number.
    """
    with torch.device("meta"):
        network = build()
    tensors = {}
    for name, blank in network.state_dict().items():
        values, scale = weights.tensors.get(name), weights.tensors.get(f"{name}.scale", np.float32(1))
        scale_shape = (*blank.shape[:-1], 1) if values is not None and values.dtype == np.int8 else ()
        if values is None or (values.shape, scale.shape) != (blank.shape, scale_shape):
            raise ModelError(f"{weights.name} is damaged: its tensor {name} does not fit its settings")
        with np.errstate(all="ignore"):
            values = np.asarray(values.astype(np.float32) * scale, np.float32)
        if not np.isfinite(values).all():
            raise ModelError(f"{weights.name} is damaged: its tensor {name} is not finite")
        tensors[name] = torch.from_numpy(values)
    network.load_state_dict(tensors, assign=True)
    return network.eval().requires_grad_(False)


@contextmanager
def workers(count: int) -> Iterator[Executor]:
    """New threads, each of which runs PyTorch's operations by itself and with none of the caller's modes (autocast).

    PyTorch's own threads would change the rounding with their number, and hang after fork. A thread keeps the number
    that is set when it first uses PyTorch, so the caller's is back as soon as these have started.
    """
    all_started = threading.Barrier(count)

    def start(_: int) -> None:
        torch.get_num_threads()
        all_started.wait()

    with ThreadPoolExecutor(count) as pool:
        with _starting:
            before = torch.get_num_threads()
            try:
                torch.set_num_threads(1)
                list(pool.map(start, range(count)))
            finally:
                all_started.abort()
                torch.set_num_threads(before)
        yield pool
