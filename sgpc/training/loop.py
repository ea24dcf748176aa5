"""The training loop of every model: one cycle of the learning rate, checkpoints, and several devices under torchrun."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import safetensors.torch
import torch
import torch.distributed
from torch import Tensor

from sgpc.atomic import replacing
from sgpc.errors import ModelError
from sgpc.models.runtime import find_device
from sgpc.progress import progress

log = logging.getLogger(__name__)

WARM_UP = 0.03  # Share of the run.
CHECKPOINT_SECONDS = 30.0
MAX_GRADIENT_NORM = 1.0

# Takes the share of the run that is done (a 0-d tensor on the device), then a batch's tensors.
Loss = Callable[..., Tensor]


@dataclass(frozen=True)
class Schedule:
    """A run ends after `steps` or `minutes`, whichever comes first, counting what its checkpoint had done."""

    steps: float = math.inf
    minutes: float = math.inf
    learning_rate: float = 2e-3
    weight_decay: float = 1e-4
    one_cycle: bool = True

    def learning_rate_at(self, done: float) -> float:
        if not self.one_cycle:
            return self.learning_rate
        return self.learning_rate * min(0.02 + done / WARM_UP, 0.5 + 0.5 * math.cos(math.pi * done))


def training_device(name: str | None = None) -> torch.device:
    """The named device, else a GPU if there is one. Under torchrun, this process's own, with the group joined."""
    device = find_device(name)
    if "LOCAL_RANK" in os.environ and not torch.distributed.is_initialized():
        if device.type == "cuda":
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
            torch.cuda.set_device(device)
        torch.distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    return device


def rank() -> int:
    """Seed the data with this, and write results only where it is 0."""
    return torch.distributed.get_rank() if torch.distributed.is_initialized() else 0


def fit(
    model: torch.nn.Module,
    loss: Loss,
    batches: Iterator[Sequence[Tensor]],
    schedule: Schedule,
    checkpoint: Path | None = None,
    fixed_shapes: bool = False,
    optimizer_type: Callable[..., torch.optim.Optimizer] | None = None,
) -> None:
    """Train `model` where it lies, going on from `checkpoint` if that exists.

    With `fixed_shapes`, a GPU replays one captured step. `loss` must then never wait for the device. The optimizer is
    AdamW unless another type is given.
    """
    device = next(model.parameters()).device
    on_gpu, shared = device.type == "cuda", torch.distributed.is_initialized()
    rate, done = torch.zeros((), device=device), torch.zeros((), device=device)
    optimizer_type = optimizer_type or partial(torch.optim.AdamW, fused=True, capturable=on_gpu)
    optimizer = optimizer_type(model.parameters(), rate, weight_decay=schedule.weight_decay)
    steps, seconds = _resume(checkpoint, model, optimizer) if checkpoint and checkpoint.exists() else (0, 0.0)
    if shared:
        for value in model.state_dict().values():
            torch.distributed.broadcast(value, 0)

    def step(*batch: Tensor) -> Tensor:
        optimizer.zero_grad()
        value = loss(done, *batch)
        value.backward()
        if shared:
            _average_gradients(model)
        torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRADIENT_NORM)
        optimizer.step()
        return value.detach()

    run_step = _Replayed(step) if on_gpu and fixed_shapes and not shared else step
    start, saved_at = time.monotonic() - seconds, seconds
    loss_sum, loss_count = torch.zeros((), device=device), 0
    model.train()
    with progress("training", 1.0) as show:
        while True:
            seconds = time.monotonic() - start
            if shared:  # Every process must stop at the same step.
                torch.distributed.broadcast(clock := torch.tensor(seconds, device=device), 0)
                seconds = clock.item()
            share = max(steps / schedule.steps, seconds / 60 / schedule.minutes)
            if loss_count and (share >= 1 or seconds - saved_at > CHECKPOINT_SECONDS):
                mean_loss = loss_sum.item() / loss_count
                if not math.isfinite(mean_loss):
                    raise ModelError(f"training diverged before step {steps}")
                if rank() == 0:
                    log.info("step %d, %.0f s, loss %.5f", steps, seconds, mean_loss)
                    if checkpoint:
                        _save(checkpoint, model, optimizer, steps, seconds)
                loss_sum, loss_count, saved_at = loss_sum * 0, 0, seconds
            if share >= 1:
                break
            rate.fill_(schedule.learning_rate_at(share))
            done.fill_(share)
            loss_sum += run_step(*(tensor.to(device) for tensor in next(batches)))
            steps, loss_count = steps + 1, loss_count + 1
            show(share)
    model.eval()


class _Replayed:
    """A step as a CUDA graph: a small network spends most of its time launching kernels."""

    EAGER_STEPS = 3  # Lazy set-up has to happen before the capture.

    def __init__(self, step: Callable[..., Tensor]) -> None:
        self._step, self._calls = step, 0
        self._stream, self._graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, *batch: Tensor) -> Tensor:
        self._calls += 1
        if self._calls <= self.EAGER_STEPS:
            torch.cuda.synchronize()
            with torch.cuda.stream(self._stream):
                value = self._step(*batch)
            torch.cuda.synchronize()
            return value
        if self._calls == self.EAGER_STEPS + 1:
            self._inputs = [tensor.clone() for tensor in batch]
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._output = self._step(*self._inputs)
        for held, tensor in zip(self._inputs, batch, strict=True):
            held.copy_(tensor)
        self._graph.replay()
        return self._output


def _average_gradients(model: torch.nn.Module) -> None:
    gradients = [parameter.grad for parameter in model.parameters() if parameter.grad is not None]
    flat = torch.nn.utils.parameters_to_vector(gradients) / torch.distributed.get_world_size()
    torch.distributed.all_reduce(flat)
    torch.nn.utils.vector_to_parameters(flat, gradients)


def _save(path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer, steps: int, seconds: float) -> None:
    tensors = {f"model/{name}": value for name, value in model.state_dict().items()}
    for index, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    tensors["run/position"] = torch.tensor([steps, seconds], dtype=torch.float64)
    with replacing(path) as target:
        safetensors.torch.save_file({name: value.contiguous() for name, value in tensors.items()}, target)


def _resume(path: Path, model: torch.nn.Module, optimizer: torch.optim.Optimizer) -> tuple[int, float]:
    groups: dict[str, dict[str, Tensor]] = {}
    try:
        # Not mapped: Windows could then neither replace nor remove the file.
        for key, value in safetensors.torch.load(path.read_bytes()).items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = value
        model.load_state_dict(groups.pop("model"))
        steps, seconds = groups.pop("run")["position"].tolist()
    except (safetensors.SafetensorError, KeyError, RuntimeError):
        raise ModelError(f"{path} is not a checkpoint of this training run; remove it to start afresh") from None
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(key): state for key, state in groups.items()}})
    for parameters in optimizer.param_groups:  # Loading copies the settings, but the loop writes to the original.
        parameters["lr"] = optimizer.defaults["lr"]
    log.info("resuming at step %d", steps)
    return int(steps), seconds
