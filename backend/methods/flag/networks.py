"""The graph encoder over a tile's spots, and the transformer over each spot's genes."""

from __future__ import annotations

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .settings import Shape
from .tiles import Tiles


def _mlp(inputs: int, width: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, outputs))


def _zeroed(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def _normed(h: Tensor) -> Tensor:
    return functional.layer_norm(h, h.shape[-1:])


class GraphLayer(nn.Module):
    """S_ij = (q_i·k_j / √d)·(1 + α·Lin(c_ij)) + γ·Lin′(c_ij), and then a gated feed-forward layer."""

    def __init__(self, width: int, heads: int, edges: int) -> None:
        super().__init__()
        self.heads, self.drop = heads, nn.Dropout(0.1)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.edge, self.strength = nn.Linear(edges, 2 * heads), nn.Parameter(torch.full((2,), 0.1))
        self.up, self.down = nn.Linear(width, 4 * width), nn.Linear(2 * width, width)
        # Half of the heads start by looking at their neighbours, which a short run would not get to.
        nn.init.constant_(self.edge.weight[heads : heads + (heads + 1) // 2, 0], 80.0)

    def forward(self, h: Tensor, edges: Tensor, allowed: Tensor) -> Tensor:
        q, k, v = self.qkv(_normed(h)).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        scale, shift = self.edge(edges).permute(0, 3, 1, 2).chunk(2, 1)
        scores = q @ k.mT / math.sqrt(q.shape[-1]) * (1 + self.strength[0] * scale) + self.strength[1] * shift
        mixed = scores.masked_fill(~allowed[:, None], -math.inf).softmax(-1) @ v
        h = h + self.drop(self.out(mixed.transpose(1, 2).flatten(2)))
        value, gate = self.up(_normed(h)).chunk(2, -1)
        return h + self.drop(self.down(value * functional.gelu(gate)))


class GraphEncoder(nn.Module):
    """Without `linked`, each spot attends to itself alone."""

    def __init__(self, shape: Shape, genes: int, features: int, linked: bool = True, edges: int = 2) -> None:
        super().__init__()
        width, self.linked = shape.width, linked
        self.values, self.image = _mlp(genes, width, width), nn.Linear(features, width)
        self.time, self.out = _mlp(16, width, width), _mlp(width, width, width)
        self.layers = nn.ModuleList(GraphLayer(width, shape.heads, edges) for _ in range(shape.graph_layers))

    def forward(self, x: Tensor, t: Tensor, tiles: Tiles) -> Tensor:
        angles = t[:, None, None] * math.pi * torch.arange(1, 9, device=t.device) / 2
        time = self.time(torch.cat([angles.sin(), angles.cos()], -1))
        allowed = (tiles.real[:, None] & self.linked) | torch.eye(
            x.shape[1], dtype=torch.bool, device=x.device
        )
        h = self.values(x) + self.image(tiles.features) + time
        for layer in self.layers:
            h = layer(h, tiles.edges, allowed)
        return time + self.out(h)


class GeneBlock(nn.Module):
    """adaLN-Zero: the spot's condition shifts, scales and gates both parts."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.condition = heads, _zeroed(width, 6 * width)
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = _mlp(width, 2 * width, width)

    def forward(self, h: Tensor, condition: Tensor) -> Tensor:
        shift, scale, gate, shift_2, scale_2, gate_2 = self.condition(condition).chunk(6, -1)
        qkv = self.qkv(torch.addcmul(shift, _normed(h), 1 + scale))
        q, k, v = qkv.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        h = torch.addcmul(h, gate, self.out(mixed))
        return torch.addcmul(h, gate_2, self.mlp(torch.addcmul(shift_2, _normed(h), 1 + scale_2)))


class Flag(nn.Module):
    def __init__(
        self, shape: Shape, genes: int, features: int, aligned: int = 0, linked: bool = True
    ) -> None:
        """`aligned` is the width of the gene embeddings, which only training needs."""
        super().__init__()
        width = shape.width
        self.graph = GraphEncoder(shape, genes, features, linked)
        self.genes, self.value = nn.Parameter(torch.randn(genes, width) / 2), _mlp(1, width, width)
        self.blocks = nn.ModuleList(GeneBlock(width, shape.heads) for _ in range(shape.gene_blocks))
        self.final, self.out = _zeroed(width, 2 * width), _zeroed(width, 1)
        self.projector = _mlp(width, 2 * width, aligned) if aligned else None

    def forward(self, x: Tensor, t: Tensor, tiles: Tiles) -> tuple[Tensor, Tensor]:
        """The output, and the real spots' gene tokens two thirds of the way up."""
        condition = functional.silu(self.graph(x, t, tiles)[tiles.real])[:, None]
        h = tokens = self.genes + self.value(x[tiles.real][..., None])
        for depth, block in enumerate(self.blocks, 1):
            h = block(h, condition)
            tokens = h if depth <= math.ceil(2 * len(self.blocks) / 3) else tokens
        shift, scale = self.final(condition).chunk(2, -1)
        out = self.out(torch.addcmul(shift, _normed(h), 1 + scale))[..., 0]
        return torch.zeros_like(x).index_put((tiles.real,), out), tokens


class Joint(nn.Module):
    """The graph network alone. Its state is each spot's genes, and then its correlation with every spot."""

    def __init__(self, shape: Shape, genes: int, features: int) -> None:
        super().__init__()
        self.count, self.graph = genes, GraphEncoder(shape, genes, features, edges=3)
        self.nodes, self.kept = _zeroed(shape.width, genes), _zeroed(shape.width, 2)
        self.pairs, self.edges = nn.Linear(shape.width, 16), _zeroed(16, 1)

    def forward(self, state: Tensor, t: Tensor, tiles: Tiles) -> tuple[Tensor, Tensor]:
        x, a = state[..., : self.count], state[..., self.count :]
        h = self.graph(x, t, Tiles(tiles.features, torch.cat([tiles.edges, a[..., None]], -1), tiles.real))
        ends, (of_x, of_a) = self.pairs(h), self.kept(h).chunk(2, -1)
        edges = self.edges(ends[:, :, None] * ends[:, None])[..., 0]
        return torch.cat([self.nodes(h) + of_x * x, edges + of_a * a], -1), h
