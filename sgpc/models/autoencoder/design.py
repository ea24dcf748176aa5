"""The sizes of an autoencoder. Needs no PyTorch."""

from dataclasses import dataclass

from sgpc.options import LATENT_SIZES

LONGEST = LATENT_SIZES[-1]  # A shorter latent vector is the start of the longest.
LEVELS = 6  # Quantisers, from coarse to fine.
HALF_PRECISION = LEVELS  # In place of a level.
MAX_SYMBOL = 31  # A quantised latent is from minus this to this.
TABLE_TOTAL = 1 << 16
BOX_FEATURES = 16


@dataclass(frozen=True)
class Design:
    cap: int = 1024  # Most points in a patch.
    points: int = 256  # That the encoder reads. A multiple of `tokens`.
    tokens: int = 16  # That attention runs over. A square number.
    width: int = 96
    blocks: int = 3
    heads: int = 4
    feed_forward: int = 2  # Times the width.
    dropout: float = 0.0
    film: bool = True
    position: bool = True
    slots: int = 512  # Points that the decoder can choose from. A multiple of 4.
    trunk: int = 256  # The decoder's width for a whole patch,
    coarse_width: int = 48  # and for a coarse point.

    @property
    def most_points(self) -> int:
        """That a patch decodes to. The confidence mask always has some slots to refuse."""
        return self.slots * 7 // 8
