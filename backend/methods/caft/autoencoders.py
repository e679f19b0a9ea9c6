"""An uploaded sparse autoencoder, and three rankings of its latents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ...errors import InputError
from ...files.arrays import read_arrays
from ...training import losses
from ...training.examples import passes
from ...training.trainee import Trainee
from .data import Item


@dataclass(frozen=True)
class Autoencoder:
    #: Both are (latent, width).
    encoder: np.ndarray
    decoder: np.ndarray
    bias: np.ndarray
    centre: np.ndarray
    threshold: np.ndarray
    active: int = 0

    @classmethod
    def read(cls, path: Path, width: int, active: int) -> Autoencoder:
        """In the layout of SAELens, Gemma Scope or sparsify. A lone decoder is its own encoder."""
        arrays = read_arrays(path)

        def matrix(ours: str, linear: str, turned: bool) -> np.ndarray | None:
            """`ours` is (latent, width) unless `turned`; a linear layer's weight is the other way round."""
            if (found := arrays.get(ours, arrays.get(linear))) is None:
                return None
            found = found.T if turned == (ours in arrays) else found
            if found.ndim != 2 or found.shape[1] != width:
                raise InputError(
                    f"{path.name} has a matrix of shape {found.shape}, and the model's width is {width}."
                )
            return found

        if (decoder := matrix("W_dec", "decoder.weight", False)) is None:
            raise InputError(f"{path.name} has no W_dec or decoder.weight. It has: {', '.join(arrays):.200}.")
        encoder, zeros = matrix("W_enc", "encoder.weight", True), np.zeros(len(decoder), np.float32)
        found = cls(
            decoder if encoder is None else encoder,
            decoder,
            arrays.get("b_enc", arrays.get("encoder.bias", zeros)),
            # JumpReLU autoencoders, which have thresholds, read the stream as it is.
            arrays.get("b_dec", np.zeros(width, np.float32)) * ("threshold" not in arrays),
            arrays.get("threshold", zeros),
            min(active, len(decoder)),
        )
        if {found.encoder.shape[:1], found.bias.shape, found.threshold.shape} != {
            zeros.shape
        } or found.centre.shape != (width,):
            raise InputError(f"The arrays in {path.name} disagree on the number of latents or on the width.")
        return found

    def activations(self, h: np.ndarray, *, centred: bool = True) -> np.ndarray:
        raw = (h - self.centre * centred) @ self.encoder.T + self.bias
        least = np.partition(raw, -self.active)[:, [-self.active]] if self.active else 0
        return raw * ((raw > self.threshold.clip(0)) & (raw >= least))

    def changes(self, pairs: Iterator[tuple[np.ndarray, np.ndarray]], ranking: str) -> np.ndarray:
        """Summed over tokens: how much more each latent fires after tuning, or fires on the differences."""
        total = np.zeros(len(self.decoder))
        for (before,), (after,) in pairs:
            if ranking == "differences":
                total += self.activations(after - before, centred=False).sum(0)
            else:
                total += (self.activations(after) - self.activations(before)).sum(0)
        return total

    def attributions(
        self, trainee: Trainee, items: Sequence[Item], depth: int, pass_tokens: int, report: losses.Report
    ) -> np.ndarray:
        """Σ_t a_j(h_t)·(w_j · ∂m/∂h_t), with m the right reply's log-probability less a wrong one's."""
        total, done, seen = np.zeros(len(self.decoder)), 0, list[Tensor]()

        def tap(h: Tensor) -> Tensor:
            seen[:] = [h.detach().requires_grad_()]
            return seen[0]

        trainee.network.eval()
        for group in passes(items, lambda item: sum(map(len, item.options[:2])), pass_tokens):
            examples = [each for item in group for each in item.options[:2]]
            with trainee.tapped({depth: tap}):
                found = losses.log_probs(trainee, examples)
            signs = found.new_tensor([sign for item in group for sign in (1, -1)[: len(item.options)]])
            (slopes,) = torch.autograd.grad(found @ signs, seen)
            places = trainee.layout([each.tokens[:-1] for each in examples]).places
            rows = sorted({place for own in places for place in own[1:]})
            h, slope = (each.detach().flatten(0, 1)[rows].float().cpu().numpy() for each in (seen[0], slopes))
            total += (self.activations(h) * (slope @ self.decoder.T)).sum(0)
            report((done := done + len(group)) / len(items))
        return total
