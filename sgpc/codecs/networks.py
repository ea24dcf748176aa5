"""The integer networks in a weights file, ready for the codecs."""

from functools import lru_cache

import numpy as np

from sgpc import _codecs
from sgpc.errors import ModelError
from sgpc.models.store import Weights


@lru_cache(maxsize=8)
def network(weights: Weights, name: str) -> _codecs.Network:
    """Tensors are `name.0.weight`, `name.0.bias` and so on. The setting `adaptation` holds each network's step."""
    tensors = weights.tensors
    count = sum(key.startswith(f"{name}.") for key in tensors) // 2
    try:
        layers = [(tensors[f"{name}.{i}.weight"], tensors[f"{name}.{i}.bias"]) for i in range(count)]
        return _codecs.Network(layers, np.int32(weights.settings["adaptation"].get(name, 0)).item())
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
        raise ModelError(f"{weights.name} has no usable network {name!r}") from None
