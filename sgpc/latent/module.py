"""The autoencoder as a PyTorch module, with gradients."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from sgpc.graph.space import Space
from sgpc.latent import inference
from sgpc.latent.devices import load_networks
from sgpc.latent.editing import PatchTable
from sgpc.models.autoencoder.decoder import coarse_count
from sgpc.models.autoencoder.design import LONGEST
from sgpc.models.autoencoder.network import evenly


class PatchAutoencoder(nn.Module):
    """A trainable copy of the networks that a table's file names. Tables give the boxes, classes and counts."""

    def __init__(self, table: PatchTable) -> None:
        super().__init__()
        self.networks = load_networks(table.model).requires_grad_()

    def forward(self, table: PatchTable, points: Tensor, rows: Tensor) -> tuple[Tensor, Tensor]:
        return self.decode(table, self.encode(table, points, rows))

    def encode(self, table: PatchTable, points: Tensor, rows: Tensor) -> Tensor:
        """Vectors like `table.vectors` for (N, 3) points, each in the patch that `rows` gives. None may be empty."""
        counts = torch.bincount(rows, minlength=len(table))
        if len(counts) != len(table) or not counts.all():
            raise ValueError("each patch of the table needs a point, and each point a row of the table")
        by_patch, starts = points[rows.argsort(stable=True)], counts.cumsum(0) - counts
        vectors = torch.zeros(table.vectors.shape, device=points.device)
        for own_rows, stored in table.as_stored():
            boxes, warped = stored.boxes, _warp(by_patch, stored.boxes.space)
            fields = self._tensors(boxes.centers, boxes.from_space, boxes.features(), stored.groups.classes)
            places, is_stored, layers = self._tensors(own_rows, stored.stored, stored.networks)
            for layer in layers.unique().tolist():
                network, batch = self.networks[layer], layers == layer
                sample = evenly(warped, starts[places[batch]], counts[places[batch]], network.design.points)
                found = inference.to_latents(network, 0, sample, *(field[batch] for field in fields))[0]
                vectors[places[batch], : is_stored.shape[1]] = found[:, : is_stored.shape[1]] * is_stored[batch]
        return vectors

    def decode(self, table: PatchTable, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """The (N, 3) float64 points that these vectors draw in the table's boxes, and the table's row for each."""
        points, rows = [vectors.new_zeros(0, 3).double()], [vectors.new_zeros(0).long()]
        for own_rows, stored in table.as_stored():
            places, is_stored, layers = self._tensors(own_rows, stored.stored, stored.networks)
            own = pad(vectors[places, : is_stored.shape[1]] * is_stored, (0, LONGEST - is_stored.shape[1]))
            fields = [own, *self._tensors(*inference.decoder_inputs(stored, table.model))]
            most = int(coarse_count(stored.decoded_counts(table.model).max()))
            for layer in layers.unique().tolist():
                network, batch = self.networks[layer], layers == layer
                slots = min(most, int(coarse_count(network.design.most_points)))
                warped, kept = inference.to_points(network, slots, *(field[batch] for field in fields))
                points.append(_unwarp(warped[kept].double(), stored.boxes.space))
                rows.append(places[batch].repeat_interleave(kept.sum(1)))
        return torch.cat(points), torch.cat(rows)

    def _tensors(self, *arrays: object) -> list[Tensor]:
        tensors = [torch.as_tensor(array, device=next(self.parameters()).device) for array in arrays]
        return [tensor.float() if tensor.is_floating_point() else tensor for tensor in tensors]


def _warp(points: Tensor, space: Space) -> Tensor:
    """As `space.warp(space.to_metres(points))`."""
    if not space.is_polar:
        origin, scale = _lattice(space, points)
        return ((points - origin) / scale).float()
    x, y, z = points.T
    level = points[:, :2].norm(dim=1)
    return torch.stack([torch.atan2(y, x), torch.asinh(points.norm(dim=1)), torch.atan2(z, level)], 1).float()


def _unwarp(warped: Tensor, space: Space) -> Tensor:
    """As `space.from_metres(space.unwarp(warped))`."""
    if not space.is_polar:
        origin, scale = _lattice(space, warped)
        return warped * scale + origin
    azimuth, depth, elevation = warped.T
    directions = [elevation.cos() * azimuth.cos(), elevation.cos() * azimuth.sin(), elevation.sin()]
    return torch.stack(directions, 1) * depth.clamp(min=0).sinh()[:, None]


def _lattice(space: Space, like: Tensor) -> Tensor:
    """The origin, and a metre in the cloud's unit along each axis."""
    values = [space.lattice.origin, space.units_per_metre.tolist()]
    return torch.tensor(values, dtype=torch.float64, device=like.device)
