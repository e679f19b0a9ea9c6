"""A trained FLAG with its scalings: fitting it, drawing from it, and its file."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ...errors import InputError
from ...experiment import Context
from ...files.saved import Header
from ...training import scratch
from . import diffusion, tiles
from .networks import Flag, Joint
from .settings import Fitting, Looking, Sampling, Shape
from .tiles import Tiles

_TOKENS = 4000  # gene tokens in one pass of the sampler, which then stays in a CPU's cache


@dataclass(frozen=True)
class Spots:
    """One section as the networks see it."""

    #: In spot pitches.
    places: np.ndarray
    features: np.ndarray
    values: np.ndarray


@dataclass(frozen=True)
class Scaling:
    """From the training spots alone."""

    centre: np.ndarray
    spread: np.ndarray
    #: From standardised features to the network's input.
    directions: np.ndarray
    gene_mean: np.ndarray
    gene_spread: np.ndarray

    @classmethod
    def of(cls, features: np.ndarray, values: np.ndarray, components: int) -> Scaling:
        """The directions are those that covary most with the genes, half way to being of one size."""
        centre, spread = features.mean(0), features.std(0) + 1e-6
        mean, deviation = values.mean(0), np.maximum(values.std(0), 1e-3)
        v, x = (features - centre) / spread, (values - mean) / deviation
        directions = np.linalg.svd(v.T @ x, full_matrices=False)[0][:, :components]
        sizes = (v @ directions).std(0).clip(1e-3)
        return cls(centre, spread, directions / np.sqrt(sizes * sizes.max()), mean, deviation)

    def standard(self, features: np.ndarray) -> np.ndarray:
        return (features - self.centre) / self.spread

    def inputs(self, features: np.ndarray) -> np.ndarray:
        return self.standard(features) @ self.directions


@dataclass(frozen=True)
class Model:
    network: Flag | Joint
    scaling: Scaling
    tile: float
    diffuses: bool = True

    @torch.inference_mode()
    def draws(
        self,
        places: np.ndarray,
        features: np.ndarray,
        how: Sampling,
        seed: int,
        show: Callable[[float], object],
    ) -> np.ndarray:
        """(draw, spot, gene) in log2(1 + count). Each draw has tiles of its own, which hides their seams."""
        inputs, genes = self.scaling.inputs(features), len(self.scaling.gene_mean)
        found = np.zeros((how.samples, len(places), genes), np.float32)
        device = str(next(self.network.parameters()).device)
        for number in range(how.samples):
            rng = np.random.default_rng([seed, number])
            every = sorted(tiles.cut(places, self.tile, rng.random(2)), key=len)
            step = max(_TOKENS * (1 if device == "cpu" else 100) // (len(every[-1]) * genes), 1)
            for start in range(0, len(every), step):
                show((number + start / len(every)) / how.samples)
                part = every[start : start + step]
                batch = Tiles.of([places[each] for each in part], [inputs[each] for each in part], device)
                width = genes + len(part[-1]) * isinstance(self.network, Joint)
                noise = tiles.padded([rng.standard_normal((len(each), width)) for each in part], device)
                drawn = self._drawn(batch, noise, how.sampler_steps)
                found[number, np.concatenate(part)] = drawn[batch.real][:, :genes].cpu().numpy()
        return (found * self.scaling.gene_spread + self.scaling.gene_mean).clip(0)

    def _drawn(self, batch: Tiles, noise: Tensor, steps: int) -> Tensor:
        if not self.diffuses:
            return diffusion.regressed(self.network, noise, batch)[0]

        def denoise(x: Tensor, t: Tensor) -> Tensor:
            return diffusion.denoised(self.network, x, t, batch)[0]

        # Genes that move together have a spread near σ(1). Noise about zero would shrink what the image says.
        centre = denoise(torch.zeros_like(noise), noise.new_ones(len(noise)))
        return diffusion.sample(denoise, centre + noise * diffusion.sigma(noise.new_ones(())), steps)


def fit(arm: str, sections: Sequence[Spots], embeddings: np.ndarray, how: Fitting, context: Context) -> Model:
    features, values = (
        np.concatenate([getattr(s, name) for s in sections]) for name in ("features", "values")
    )
    scaling, device = Scaling.of(features, values, how.components), context.device
    inputs, targets = scaling.inputs(features), (values - scaling.gene_mean) / scaling.gene_spread
    starts = np.cumsum([0, *(len(each.places) for each in sections)])
    aligned = embeddings.shape[-1] if how.alignment and arm != "no-alignment" else 0
    torch.manual_seed(context.seed)
    sizes = how, targets.shape[1], inputs.shape[1]
    network = (Joint(*sizes) if arm == "joint" else Flag(*sizes, aligned, arm != "no-graph")).to(device)

    def loss(rng: np.random.Generator) -> Tensor:
        places, rows = [], []
        for n in rng.choice(len(sections), how.batch, p=np.diff(starts) / starts[-1]):
            own = tiles.around(sections[n].places, how.tile, rng)
            places.append(sections[n].places[own])
            rows.append(starts[n] + own)
        blur = how.feature_noise * inputs.std(0)
        batch = Tiles.of(places, [rng.normal(inputs[each], blur) for each in rows], device)
        x = tiles.padded([targets[each] for each in rows], device)
        spread = (rng.random() + np.arange(how.batch) / how.batch) % 1  # each is uniform, and they cover it
        t = x.new_tensor(diffusion.EARLIEST + (1 - diffusion.EARLIEST) * spread)
        if isinstance(network, Joint):
            return diffusion.joint_loss(network, x, t, batch)
        if arm == "no-diffusion":
            found, tokens = diffusion.regressed(network, x, batch)
            total = (found - x)[batch.real].square().mean()
        else:
            total, tokens = diffusion.loss(network, x, t, batch)
        if network.projector is None:
            return total
        wanted = x.new_tensor(embeddings[np.concatenate(rows)] if embeddings.ndim == 3 else embeddings)
        return total + how.alignment * diffusion.misalignment(network.projector(tokens), wanted)

    average = 1 - min(10 / how.steps, 1)
    trained = scratch.fit(network, loss, how.steps, how.learning_rate, context, average=average)
    return Model(trained, scaling, how.tile, arm != "no-diffusion")


class Card(Header):
    made_by: ClassVar[str] = "flag.train"
    genes: list[str] = Field(min_length=1)
    shape: Shape
    looking: Looking
    #: Between the training spots, in µm.
    pitch: float | None = Field(gt=0)
    #: Each gene's PCC on held-out sections.
    reliability: list[float | None]
    #: The mean square of the standardised features that 99% of the training spots stay under.
    usual: float

    def save(self, model: Model, path: Path) -> None:
        weights = {
            name: each for name, each in scratch.weights(model.network).items() if "projector" not in name
        }
        self.write(path, weights | {f"scaling.{name}": each for name, each in vars(model.scaling).items()})

    @classmethod
    def load(cls, path: Path, device: str) -> tuple[Card, Model]:
        card, arrays = cls.read(path)
        scaling = Scaling(*(arrays.get(f"scaling.{each.name}", np.zeros(0)) for each in fields(Scaling)))
        per_gene = {scaling.gene_mean.shape, scaling.gene_spread.shape, (len(card.reliability),)}
        per_feature = {scaling.centre.shape, scaling.spread.shape, scaling.directions.shape[:-1]}
        if per_gene != {(len(card.genes),)} or len(per_feature) > 1 or scaling.directions.ndim != 2:
            raise InputError(f"{path.name} is damaged: its scalings do not fit its genes.")
        sizes = card.shape, len(card.genes), scaling.directions.shape[1]
        return card, Model(scratch.restored(lambda: Flag(*sizes), arrays, device), scaling, card.shape.tile)
