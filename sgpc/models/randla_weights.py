"""A segmenter's weights file: normalisation folded into the layers, and matrices in 8 bits with a scale per row."""

from dataclasses import asdict

import numpy as np
import torch
from torch.nn.utils import fuse_linear_bn_eval

from sgpc.errors import ModelError
from sgpc.models import store
from sgpc.models.randla import Dense, RandLANet
from sgpc.segmentation.settings import KIND, Settings

SMALLEST_QUANTISED = 2048  # Values in a matrix. The smaller ones are 2% of a network, and the most sensitive.


def untrained(settings: Settings, normalised: bool = True) -> RandLANet:
    return RandLANet(settings.feature_count, len(settings.classes), settings.widths, normalised)


def folded(network: RandLANet, settings: Settings) -> RandLANet:
    """A copy for inference, on the CPU."""
    copy = untrained(settings)
    copy.load_state_dict(network.state_dict())
    for layer in list(copy.eval().modules()):
        if isinstance(layer, Dense) and layer.norm is not None:
            layer.linear, layer.norm = fuse_linear_bn_eval(layer.linear, layer.norm), None
    return copy.requires_grad_(False)


def save(path: store.ModelLike, network: RandLANet, settings: Settings, eight_bit: bool = True) -> None:
    """`network` is folded."""
    tensors = {}
    for name, tensor in network.state_dict().items():
        tensors[name] = values = tensor.cpu().numpy()
        if eight_bit and values.ndim == 2 and values.size >= SMALLEST_QUANTISED:
            tensors[f"{name}.scale"] = scale = np.maximum(np.abs(values).max(1, keepdims=True), 1e-12) / 127
            tensors[name] = np.rint(values / scale).astype(np.int8)
    store.save(path, KIND, tensors, **asdict(settings))


def load(weights: store.Weights) -> tuple[RandLANet, Settings]:
    settings, stored = Settings.of(weights), weights.tensors
    with torch.device("meta"):  # Takes no memory, whatever sizes the file claims.
        network = untrained(settings, normalised=False)
    try:
        tensors = {name: stored[name] * stored.get(f"{name}.scale", 1) for name in network.state_dict()}
        network.load_state_dict({name: torch.from_numpy(v).float() for name, v in tensors.items()}, assign=True)
    except (KeyError, ValueError, TypeError, RuntimeError):
        raise ModelError(f"{weights.name} is damaged: its weights do not fit its settings") from None
    if not all(np.isfinite(values).all() for values in tensors.values()):
        raise ModelError(f"{weights.name} is damaged: it has weights that are not finite")
    return network.eval().requires_grad_(False), settings
