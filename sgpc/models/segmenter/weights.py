"""A segmenter's weights file: normalisation folded into the layers, and matrices in 8 bits with a scale per row."""

from dataclasses import asdict

import numpy as np
from torch.nn.utils import fuse_linear_bn_eval

from sgpc.models import store
from sgpc.models.runtime import loaded
from sgpc.models.segmenter.network import Dense, RandLANet
from sgpc.models.segmenter.settings import KIND, Settings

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


def save(path: store.PathLike, network: RandLANet, settings: Settings, eight_bit: bool = True) -> None:
    """`network` is folded."""
    tensors = {}
    for name, tensor in network.state_dict().items():
        tensors[name] = values = tensor.cpu().numpy()
        if eight_bit and values.ndim == 2 and values.size >= SMALLEST_QUANTISED:
            tensors[f"{name}.scale"] = scale = np.maximum(np.abs(values).max(1, keepdims=True), 1e-12) / 127
            tensors[name] = np.rint(values / scale).astype(np.int8)
    store.save(path, KIND, tensors, **asdict(settings))


def load(weights: store.Weights) -> tuple[RandLANet, Settings]:
    settings = Settings.of(weights)
    return loaded(lambda: untrained(settings, normalised=False), weights), settings
