"""A point encoder under a head that gives a mixture of Gaussians over poses."""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

from .settings import Shape


@dataclass(frozen=True)
class Mixture:
    """With axes (cloud, component, ...)."""

    log_weights: Tensor
    means: Tensor
    #: Symmetric. Its matrix exponential is the covariance.
    log_covariances: Tensor

    @property
    def covariances(self) -> Tensor:
        return torch.linalg.matrix_exp(self.log_covariances)

    @property
    def _log_volumes(self) -> Tensor:
        """ln det(2πΣ)."""
        return self.log_covariances.diagonal(0, -2, -1).sum(-1) + self.means.shape[-1] * math.log(math.tau)

    def log_density(self, poses: Tensor) -> Tensor:
        gaps = poses[:, None] - self.means
        turn = math.pi - (math.pi - gaps[..., 2:3]) % math.tau
        gaps = torch.cat([gaps[..., :2], turn, gaps[..., 3:]], -1)[..., None]
        squares = (gaps.mT @ torch.linalg.matrix_exp(-self.log_covariances) @ gaps)[..., 0, 0]
        return (self.log_weights - (squares + self._log_volumes) / 2).logsumexp(-1)

    def covers(self, pose: Tensor) -> bool:
        """Whether the first cloud's pose lies within some component's 95% ellipse on the floor."""
        gaps = (pose[:2] - self.means[0, :, :2])[..., None]
        return bool((gaps.mT @ self.covariances[0, :, :2, :2].inverse() @ gaps <= -2 * math.log(0.05)).any())

    def loss(self, poses: Tensor, weight_entropy: float, tightness: float) -> Tensor:
        """−log p − λ_w·H(w) + λ_d·Σ w_k·H_k."""
        weights, entropies = self.log_weights.exp(), (self.means.shape[-1] + self._log_volumes) / 2
        terms = (weights * (weight_entropy * self.log_weights + tightness * entropies)).sum(-1)
        return (terms - self.log_density(poses)).mean()


def _mlp(*widths: int) -> nn.Sequential:
    layers = [each for a, b in pairwise(widths) for each in (nn.Linear(a, b), nn.ReLU(inplace=True))]
    return nn.Sequential(*layers[:-1])


class PointNet(nn.Module):
    width = 256

    def __init__(self) -> None:
        super().__init__()
        self.shared = _mlp(6, 64, 128, self.width)

    def forward(self, clouds: Tensor) -> Tensor:
        return self.shared(clouds).max(1).values


class Grouped(nn.Module):
    """Point-BERT's shape: a token for each group of 32 neighbours, round centres that lie far apart."""

    width = 768

    def __init__(self) -> None:
        super().__init__()
        self.group, self.place = _mlp(6, 128, 256), _mlp(3, 128, 384)
        self.token, self.first = nn.Linear(256, 384), nn.Parameter(torch.zeros(1, 1, 384))
        layer = nn.TransformerEncoderLayer(384, 6, 1536, 0.1, "gelu", batch_first=True, norm_first=True)
        self.layers = nn.TransformerEncoder(layer, 12, nn.LayerNorm(384), enable_nested_tensor=False)

    def forward(self, clouds: Tensor) -> Tensor:
        xyz, each = clouds[..., :3].detach(), torch.arange(len(clouds), device=clouds.device)
        gaps, centres, members = (xyz - xyz.mean(1, keepdim=True)).norm(dim=-1), [], []
        for number in range(xyz.shape[1] // 16):
            centres.append(chosen := gaps.argmax(1))
            distances = (xyz - xyz[each, chosen][:, None]).norm(dim=-1)
            gaps = torch.minimum(gaps, distances) if number else distances
            members.append(distances.topk(32, largest=False).indices)
        middles = clouds[each[:, None], torch.stack(centres, 1), :3]
        groups = (
            clouds[each[:, None, None], torch.stack(members, 1)]
            - nn.functional.pad(middles, (0, 3))[:, :, None]
        )
        tokens = self.token(self.group(groups).max(2).values) + self.place(middles)
        found = self.layers(torch.cat([self.first.expand(len(clouds), -1, -1), tokens], 1))
        return torch.cat([found[:, 0], found[:, 1:].max(1).values], -1)


class Network(nn.Module):
    def __init__(self, shape: Shape, dimensions: int) -> None:
        super().__init__()
        self.dimensions, self.components = dimensions, shape.components
        self.anchor = _mlp(4, 32, 32, 1) if shape.anchored else None
        self.encoder = PointNet() if shape.encoder == "pointnet" else Grouped()
        self.head = _mlp(self.encoder.width, 512, 256, shape.components * (dimensions + 2 + dimensions**2))

    def forward(self, clouds: Tensor) -> Mixture:
        clouds = torch.cat([clouds[..., :3], 4 * clouds[..., 3:] - 2], -1)
        origin = clouds.new_zeros(len(clouds), 1, 2)
        if self.anchor:  # a weighted mean of the points, by height and colour, from which all is measured
            origin = ((8 * self.anchor(clouds[..., 2:])).softmax(1) * clouds[..., :2]).sum(1, keepdim=True)
        seen = self.encoder(clouds - nn.functional.pad(origin, (0, 4)))
        out = self.head(nn.functional.dropout(seen, 0.1, self.training))
        parts = [2, 1, 1, self.dimensions - 3, self.dimensions**2, 1]
        place, cos, sin, torso, matrix, logit = out.unflatten(1, (self.components, -1)).split(parts, -1)
        matrix = matrix.unflatten(-1, (self.dimensions, -1))
        means = torch.cat([origin + place, torch.atan2(sin, 1 + cos), torso], -1)
        return Mixture(logit[..., 0].log_softmax(-1), means, (matrix + matrix.mT) / 2)
