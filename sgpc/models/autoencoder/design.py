"""The sizes of an autoencoder. Needs no PyTorch."""

import math
from dataclasses import dataclass

from sgpc.options import LATENT_SIZES

LONGEST = LATENT_SIZES[-1]  # A shorter latent vector is the start of the longest.
LEVELS = 6  # Quantisers, from coarse to fine.
HALF_PRECISION = LEVELS  # In place of a level.
MAX_SYMBOL = 31  # A quantised latent is from minus this to this.
TABLE_TOTAL = 1 << 16
BOX_FEATURES = 16
# They bound the memory of a batch, whatever a weights file claims.
LARGEST = {
    "cap": 4096,
    "points": 2048,
    "tokens": 256,
    "width": 256,
    "blocks": 12,
    "heads": 8,
    "feed_forward": 4,
    "slots": 4096,
    "trunk": 1024,
    "coarse_width": 256,
}


@dataclass(frozen=True)
class Design:
    cap: int = 1024  # Most points in a patch.
    points: int = 256  # The encoder reads this many. A multiple of `tokens`.
    tokens: int = 16  # Attention runs over this many. A square number.
    width: int = 96  # A multiple of `heads`.
    blocks: int = 3
    heads: int = 4
    feed_forward: int = 2  # Times the width.
    dropout: float = 0.0
    film: bool = True
    position: bool = True
    slots: int = 512  # Points that the decoder can choose from. A multiple of 4.
    trunk: int = 256  # The decoder's width for a whole patch,
    coarse_width: int = 48  # and for a coarse point.

    def __post_init__(self) -> None:
        for name, largest in LARGEST.items():
            if type(size := getattr(self, name)) is not int or not 1 <= size <= largest:
                raise ValueError(f"{name} must be a whole number from 1 to {largest}; got {size!r}")
        is_square = math.isqrt(self.tokens) ** 2 == self.tokens
        if self.points % self.tokens or self.width % self.heads or self.slots % 4 or not is_square:
            raise ValueError("its sizes do not fit each other")
        if not (0 <= self.dropout < 1 and isinstance(self.film, bool) and isinstance(self.position, bool)):
            raise ValueError("dropout must be from 0 to 1, and film and position true or false")

    @property
    def most_points(self) -> int:
        """The most that a patch decodes to. An eighth of the slots are spare, so the least confident can go."""
        return self.slots * 7 // 8
