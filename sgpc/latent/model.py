"""What the codec needs of a weights file, short of running its networks."""

from functools import lru_cache

import numpy as np

from sgpc.errors import ModelError
from sgpc.models.autoencoder.design import LEVELS, LONGEST, MAX_SYMBOL, TABLE_TOTAL, Design
from sgpc.models.autoencoder.vocabulary import Vocabulary
from sgpc.models.store import Weights

NETWORKS = 4
SHAPE = (NETWORKS, LEVELS, LONGEST)
LARGEST_HALF = 65504  # The largest float16.


class Model:
    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        try:
            if len(designs := weights.settings["designs"]) != NETWORKS:
                raise ValueError("it does not have four networks")
            self.designs = [Design(**own) for own in designs]
            self.vocabulary = Vocabulary(weights.settings["classes"])
            self.gains, self.steps = (weights.tensors[name].reshape(SHAPE) for name in ("gains", "steps"))
            if not all(own.dtype == np.float32 and (abs(own) < LARGEST_HALF).all() for own in (self.gains, self.steps)):
                raise ValueError("its quantisers are out of range")
            frequencies = weights.tensors["tables"].reshape(*SHAPE, 2 * MAX_SYMBOL + 1)
            if frequencies.dtype != np.uint16 or frequencies.min() < 1 or (frequencies.sum(3) != TABLE_TOTAL).any():
                raise ValueError("its priors are not frequency tables")
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise ModelError(f"{weights.name} is not a usable latent model: {error}") from None
        rows = frequencies.reshape(-1, frequencies.shape[-1]).astype(np.int32)
        self.bits = np.log2(TABLE_TOTAL / rows, dtype=np.float32)
        self.cumulative = np.pad(rows.cumsum(1, np.int32), ((0, 0), (1, 0)))
        self.caps = np.array([design.cap for design in self.designs])
        self.most_points = np.array([design.most_points for design in self.designs])

    @staticmethod
    def table_rows(networks: np.ndarray, levels: np.ndarray, width: int) -> np.ndarray:
        """(..., width): the row of `cumulative` and of `bits` for each latent."""
        return (networks * LEVELS + levels).astype(np.int32)[..., None] * LONGEST + np.arange(width, dtype=np.int32)


model_of = lru_cache(maxsize=2)(Model)
