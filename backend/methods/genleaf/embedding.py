"""The performance-aware layout embedding: GraphSAGE on the placement, and convolutions on the routing."""

from __future__ import annotations

import random
from collections.abc import Sequence

import numpy as np
import torch
from scipy.stats import spearmanr
from torch import Tensor, nn
from torch.nn import functional

from ...experiment import Context
from ...training import scratch
from . import search
from .cases import Case
from .engine import GRID, PITCH, Layout, route
from .scripts import Script

WIDTH, RASTER, PLACEMENTS = 64, (32, 96), 100
_FEATURES = 8


def _graph(layout: Layout, span: int) -> tuple[np.ndarray, np.ndarray]:
    """A node for each unit and net. Units are joined to their nets, and to the units beside them."""
    units, nets = layout.units, list(layout.stubs)
    nodes, edges = np.zeros((size := len(units) + len(nets), _FEATURES)), np.zeros((size, size))
    for n, unit in enumerate(units):
        pins: list[int] = []
        for m, net in enumerate(nets, len(units)):
            own = [
                s.x
                for s in layout.stubs[net]
                if unit.left <= s.x <= unit.right and unit.bottom <= s.y <= unit.top
            ]
            edges[n, m], pins = bool(own), pins + own
        edges[n, : len(units)] = [other.left == unit.right and other.top == unit.top for other in units]
        width = unit.right - unit.left
        where = (sum(pins) / len(pins) - unit.left) / width if pins else 0.5
        nodes[n] = 1, 0, unit.left / span, width / span, unit.flip, bool(unit.bottom), len(pins) / 3, where
    for m, net in enumerate(nets, len(units)):
        xs, trunk = {stub.x for stub in layout.stubs[net]}, layout.trunks.get(net)
        track, length = (trunk.track + 1) / 3 if trunk else 0, 3 * (max(xs) - min(xs)) / span
        nodes[m] = 0, 1, min(xs) / span, length, bool(trunk), track, len(xs) / 3, len(layout.stubs[net]) / 3
    return nodes, np.maximum(edges, edges.T)


def _raster(layout: Layout, span: int) -> np.ndarray:
    """A channel each for trunks, stubs and vias."""
    image, (rows, columns) = np.zeros((3, *RASTER), np.float32), RASTER
    for net, trunk in layout.trunks.items():
        y = min(trunk.y * 2 // PITCH, rows - 1)
        image[0, y, trunk.left * (columns - 1) // span : trunk.right * (columns - 1) // span + 1] = 1
        for stub in layout.stubs[net]:
            x, (low, high) = stub.x * (columns - 1) // span, sorted((y, min(stub.y * 2 // PITCH, rows - 1)))
            image[1, low : high + 1, x] = image[2, y, x] = 1
    return image


def tensors(case: Case, layouts: Sequence[Layout]) -> list[Tensor]:
    """For layouts of one cell, which all have the same nodes."""
    span = sum(each.width for each in case.blocks) or 4 * GRID * case.shape[1]
    nodes, edges = zip(*(_graph(each, span) for each in layouts), strict=True)
    parts = nodes, edges, [_raster(each, span) for each in layouts]
    return [torch.tensor(np.array(each), dtype=torch.float32) for each in parts]


class Embedding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.nodes = nn.Linear(_FEATURES, WIDTH)
        self.sage = nn.ModuleList(nn.Linear(2 * WIDTH, WIDTH) for _ in range(2))
        self.convolutions = nn.Sequential(
            *(
                layer
                for a, b in ((3, 8), (8, 16), (16, WIDTH))
                for layer in (nn.Conv2d(a, b, 3, 2, 1), nn.GroupNorm(4, b), nn.ReLU())
            )
        )
        self.attention, self.out = nn.MultiheadAttention(WIDTH, 4, batch_first=True), nn.Linear(WIDTH, WIDTH)

    def forward(self, nodes: Tensor, edges: Tensor, image: Tensor) -> Tensor:
        h, means = self.nodes(nodes), edges / edges.sum(-1, keepdim=True).clamp(min=1)
        for layer in self.sage:
            h = functional.relu(layer(torch.cat([h, means @ h], -1)))
        around = sum(image.roll(step, axis) for step in (1, -1) for axis in (2, 3))
        both = torch.stack([h.mean(1), self.convolutions(5 * image - around).mean((2, 3))], 1)  # sharpened
        return self.out((both + self.attention(both, both, both, need_weights=False)[0]).mean(1))


def placements(case: Case, rng: random.Random) -> list[Layout]:
    """Random ones, locally improved ones and the golden one."""
    cost, start = search.cost_of(case), (Script.random(case.shape, rng) for _ in range(PLACEMENTS))
    scripts = [
        search.polished(each, cost, n % 2 * rng.choice((10, 30, 90)), rng) for n, each in enumerate(start)
    ]
    return [route(case, each) for each in [case.golden or scripts[0], *scripts[1:]]]


def performance(layouts: Sequence[Layout]) -> Tensor:
    """Metrics standardised within the cell, as unit vectors. Raw ones would all have a cosine near 1."""
    m = torch.tensor([each[:3] for each in layouts], dtype=torch.float32)
    return functional.normalize((m - m.mean(0)) / m.std(0).clamp(min=1e-3), dim=1)


class Likeness:
    """Cosines between layouts of a cell, about the centre of its placements."""

    def __init__(self, network: Embedding, case: Case, layouts: Sequence[Layout]) -> None:
        self._network, self._case, self._layouts = network.eval(), case, layouts
        self._centre = self._raw(layouts).mean(0)

    @torch.no_grad()
    def _raw(self, layouts: Sequence[Layout]) -> Tensor:
        return self._network(*tensors(self._case, layouts))

    def __call__(self, first: Sequence[Layout], second: Sequence[Layout]) -> np.ndarray:
        a, b = (functional.normalize(self._raw(each) - self._centre, dim=1) for each in (first, second))
        return (a @ b.T).numpy()

    def agreement(self) -> float:
        """The rank correlation of its cosines with the metrics'. NaN if those never differ."""
        m, upper = performance(self._layouts), np.triu_indices(len(self._layouts), 1)
        ours, theirs = self(self._layouts, self._layouts)[upper], (m @ m.T).numpy()[upper]
        return float(spearmanr(ours, theirs).statistic) if np.ptp(ours) and np.ptp(theirs) else np.nan


def fit(
    cases: Sequence[Case], layouts: Sequence[Sequence[Layout]], steps: int, context: Context
) -> Embedding:
    """Σ (cos(e_i, e_j) − cos(m_i, m_j))², over pairs from one cell. It is small, and stays on the CPU."""
    data = [(tensors(case, own), performance(own)) for case, own in zip(cases, layouts, strict=True)]
    torch.manual_seed(context.seed)
    network = Embedding()

    def loss(rng: np.random.Generator) -> Tensor:
        (inputs, m), rows = data[rng.integers(len(data))], rng.permutation(PLACEMENTS)[:64]
        e = network(*(each[rows] for each in inputs))
        e = functional.normalize(e - e.mean(0), dim=1)
        return (e @ e.T - m[rows] @ m[rows].T).square().mean()

    return scratch.fit(network, loss, steps, 1e-3, context)
