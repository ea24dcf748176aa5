"""The `latent` method: a box and a vector for each patch of each node. `sgpc.latent.module` has it for PyTorch."""

from sgpc.latent.editing import PatchTable, draw, patches

__all__ = ["PatchTable", "draw", "patches"]
