"""The paper's five terms, the rate, and the estimate of error that the encoder spends bytes by."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from sgpc.kernels import chamfer, nearest
from sgpc.models.autoencoder.decoder import Drawn
from sgpc.models.autoencoder.design import HALF_PRECISION, LEVELS, LONGEST, MAX_SYMBOL
from sgpc.models.autoencoder.network import Autoencoder
from sgpc.options import LATENT_SIZES
from sgpc.training.latent.data import Batch

# Each falls linearly from its first weight to LAST_WEIGHT over this share of the run: 16 to 48 of the paper's epochs.
SCHEDULE = {"coarse": (0.3, 0.21), "density": (2.0, 0.11), "mask": (0.1, 0.32), "coarse mask": (0.05, 0.32)}
LAST_WEIGHT = 0.01
SIZE_DRAWS = (1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5)  # From 1 into LATENT_SIZES.
BIT_PRICE, PRICE_RATIO = 3e-3, 2.3  # Error over difficulty for a bit at level 0, and its fall for each level.
RATE_FROM = 0.3  # Share of the run. Latents that are charged for before they are of use never become so.
NORMAL_WEIGHT = 1.3  # An error off a patch's plane counts for more than one along it.
STRAY = 2.0  # Metres. An error of this size counts double.
VOXELS = 4  # A side, for the density term.
CODED_SHARE = 0.6  # Of the patches. The rest are in half precision.
ESTIMATE_WEIGHT = 0.02
REFUSED_WEIGHT = 0.1  # It keeps points that were not chosen near the surface, where they can be chosen again.


class Loss:
    """Every patch of a batch draws its own latent size, and either half precision or a level."""

    def __init__(self, network: Autoencoder, begins_at: float = 0.0) -> None:
        device = next(network.parameters()).device
        self.network, self._begins_at = network, begins_at
        self._size_draws = torch.tensor(SIZE_DRAWS, device=device)
        self._masks = torch.arange(LONGEST, device=device) < torch.tensor([0, *LATENT_SIZES], device=device)[:, None]
        self._metric = torch.tensor([1, 1, NORMAL_WEIGHT], device=device)

    def __call__(self, done: Tensor, *fields: Tensor) -> Tensor:
        done = self._begins_at + (1 - self._begins_at) * done
        self.network.encoder.standardise.train(self._begins_at == 0)  # One layer's statistics would shift the latents.
        terms = self.terms(Batch(*fields))
        total = terms["fine"] + (done / RATE_FROM).clamp(0.01, 1) * terms["rate"] + ESTIMATE_WEIGHT * terms["estimate"]
        for name, (first, share) in SCHEDULE.items():
            total = total + (first + (LAST_WEIGHT - first) * (done / share).clamp(max=1)) * terms[name]
        return total.mean()

    def terms(self, batch: Batch) -> dict[str, Tensor]:
        """Each is (B,)."""
        network, device = self.network, batch.points.device
        count, slots, _ = batch.points.shape
        design, prior = network.design, network.prior
        sizes = self._size_draws[torch.randint(len(SIZE_DRAWS), (count,), device=device)] * ~batch.is_bare
        levels = torch.randint(LEVELS, (count,), device=device)
        is_coded = (torch.rand(count, device=device) < CODED_SHARE) & ~batch.is_bare
        mask = self._masks[sizes]
        narrow = torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda", cache_enabled=False)

        with narrow:
            sample = batch.points[:, torch.arange(design.points, device=device) * slots // design.points]
            latents, summary = network.encoder(sample, batch.features, batch.classes)
        scaled = (latents * prior.gains(levels)).clamp(-MAX_SYMBOL, MAX_SYMBOL)
        rounded = scaled + (scaled.round() - scaled).detach()
        received = torch.where(is_coded[:, None], rounded * prior.steps(levels), latents) * mask
        bits = -(prior.probability(scaled + torch.rand_like(scaled) - 0.5, levels) + 1e-6).log2()
        with narrow:
            modes = torch.where(is_coded, levels, HALF_PRECISION)
            drawn = network.decoder(received, sizes, modes, batch.features, batch.classes, slots // 4)

        terms = self._geometry(drawn, batch)
        estimates = prior.log_errors(summary, batch.features).flatten(1)
        estimate = estimates.gather(1, ((sizes - 1).clamp(0) * LEVELS + levels)[:, None])[:, 0]
        terms["estimate"] = (estimate - (terms["fine"].detach() + 1e-3).log()).square() * is_coded
        terms["rate"] = (bits * mask).sum(1) * is_coded * BIT_PRICE * (-math.log(PRICE_RATIO) * levels).exp()
        return terms

    def _geometry(self, drawn: Drawn, batch: Batch) -> dict[str, Tensor]:
        """Distances are over the patch's difficulty, because patches are drawn in proportion to it."""
        scale = (batch.halves * self._metric / batch.difficulties[:, None])[:, None]
        target, fine, coarse = batch.points * scale, drawn.fine * scale, drawn.coarse * scale
        candidates, kept = drawn.candidates(batch.counts), drawn.kept(batch.counts)
        forward, backward = nearest(target, fine, mask_b=kept)[0], nearest(fine, target, mask_a=candidates)[0]
        forward, backward = (d + d * d * (batch.difficulties[:, None] / STRAY) for d in (forward, backward))
        shares = kept + REFUSED_WEIGHT * candidates
        # A slot is valid if it is the nearest to some true point.
        claims = nearest(target, fine.detach(), mask_b=candidates)[1].clamp(0)
        is_valid = torch.zeros_like(backward).scatter_(1, claims, 1.0)
        in_use = candidates[:, ::4]
        return {
            "fine": (forward.mean(1) + (backward * shares).sum(1) / shares.sum(1)) / 2,
            "coarse": chamfer(target[:, ::4], coarse, mask_b=in_use),
            "density": (_occupancy(drawn.fine, kept) - _occupancy(batch.points, None)).square().sum(1),
            "mask": _cross_entropy(drawn.fine_confidence, is_valid, candidates),
            "coarse mask": _cross_entropy(drawn.coarse_confidence, is_valid.unflatten(1, (-1, 4)).mean(2), in_use),
        }


def _occupancy(points: Tensor, mask: Tensor | None) -> Tensor:
    """Each voxel's share of the points. A point is spread over the nearest ones, so that there is a gradient."""
    places = ((points + 1) * (VOXELS - 1) / 2).clamp(0, VOXELS - 1).mT
    x, y, z = (1 - (places[:, :, None] - torch.arange(VOXELS, device=points.device)[:, None]).abs()).relu().unbind(1)
    sums = ((x[:, :, None] * y[:, None]).flatten(1, 2) @ (z if mask is None else z * mask[:, None]).mT).flatten(1)
    return sums / sums.sum(1, keepdim=True)


def _cross_entropy(logits: Tensor, targets: Tensor, mask: Tensor) -> Tensor:
    return (functional.binary_cross_entropy_with_logits(logits, targets, reduction="none") * mask).sum(1) / mask.sum(1)
