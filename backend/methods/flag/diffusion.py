"""Variance-exploding diffusion on standardised genes: the noise, the losses and Heun's sampler."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn import functional

from .networks import Flag, Joint
from .tiles import Tiles

EARLIEST = 0.01


def sigma(t: Tensor) -> Tensor:
    return 0.01 * 1000**t


def denoised(network: Flag | Joint, noisy: Tensor, t: Tensor, tiles: Tiles) -> tuple[Tensor, Tensor]:
    """D = x/(1+σ²) + σ/√(1+σ²)·net(x/√(1+σ²)), so that the network's input and target have unit size."""
    s = sigma(t)[:, None, None]
    out, tokens = network(noisy / (1 + s**2).sqrt(), t, tiles)
    return noisy / (1 + s**2) + s / (1 + s**2).sqrt() * out, tokens


def regressed(network: Flag | Joint, like: Tensor, tiles: Tiles) -> tuple[Tensor, Tensor]:
    """The same network with no diffusion: it sees no expression."""
    return network(torch.zeros_like(like), like.new_ones(len(like)), tiles)


def _errors(network: Flag | Joint, x: Tensor, t: Tensor, tiles: Tiles) -> tuple[Tensor, Tensor, Tensor]:
    s = sigma(t)[:, None, None]
    found, tokens = denoised(network, x + s * torch.randn_like(x), t, tiles)
    return (found - x) ** 2 * (1 + s**2) / s**2, found, tokens


def loss(network: Flag, x: Tensor, t: Tensor, tiles: Tiles) -> tuple[Tensor, Tensor]:
    errors, _, tokens = _errors(network, x, t, tiles)
    return errors[tiles.real].mean(), tokens


def misalignment(projected: Tensor, embeddings: Tensor) -> Tensor:
    """−mean cosine, over the genes whose embedding is not all zeros."""
    known = embeddings.any(-1).expand(projected.shape[:-1])
    return -(functional.cosine_similarity(projected, embeddings, dim=-1) * known).sum() / known.sum().clamp(1)


def between_spots(x: Tensor) -> Tensor:
    unit = functional.normalize(x - x.mean(-1, keepdim=True), dim=-1)
    return unit @ unit.mT


def joint_loss(network: Joint, x: Tensor, t: Tensor, tiles: Tiles) -> Tensor:
    """node + edge + 0.1·mean|Â − corr(X̂)|."""
    errors, found, _ = _errors(network, torch.cat([x, between_spots(x)], -1), t, tiles)
    genes, pairs = x.shape[-1], tiles.real[:, :, None] & tiles.real[:, None]
    gap = found[..., genes:] - between_spots(found[..., :genes]).detach()
    own = errors[..., :genes][tiles.real].mean() + errors[..., genes:][pairs].mean()
    return own + 0.1 * gap[pairs].abs().mean()


def sample(denoise: Callable[[Tensor, Tensor], Tensor], start: Tensor, steps: int) -> Tensor:
    """Integrate dx/dσ = (x − D)/σ from t = 1 down to `EARLIEST`, and denoise what is left."""
    times, x = torch.linspace(1, EARLIEST, steps + 1, device=start.device), start
    for now, then in pairwise(times):
        gone, slope = sigma(then) - sigma(now), (x - denoise(x, now.expand(len(x)))) / sigma(now)
        ahead = x + gone * slope
        x = x + gone * (slope + (ahead - denoise(ahead, then.expand(len(x)))) / sigma(then)) / 2
    return denoise(x, times[-1].expand(len(x)))
