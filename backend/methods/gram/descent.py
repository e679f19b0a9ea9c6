"""The routed optimiser step, and the loop that can go on from any step."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ...errors import InputError
from ...models.devices import mixed_precision
from .modules import Routed
from .routes import Route, rate
from .settings import Train
from .tokens import Source


def logits_of(network: Routed, batch: Tensor, levels: Mapping[int, float]) -> Tensor:
    """(tokens, vocabulary) in float32, for all but the last token of each sequence."""
    # These models' logits share an offset of about 100, where bfloat16 counts in halves.
    delicate = network.core.config.model_type in ("gpt2", "gpt_neox")
    with mixed_precision(network.device.type):
        output = network(batch[:, :-1].to(network.device), levels, head=not delicate)
    logits = network.core.get_output_embeddings()(output[0].float()) if delicate else output.logits
    return logits.flatten(0, 1).float()


def loss_of(network: Routed, batch: Tensor, levels: Mapping[int, float], reduction: str = "mean") -> Tensor:
    targets = batch[:, 1:].flatten().to(network.device)
    return cross_entropy(logits_of(network, batch, levels), targets, reduction=reduction)


def optimiser_for(network: Routed, peaks: tuple[float, float], decay: float) -> torch.optim.AdamW:
    """AdamW counts steps for each parameter, and skips one without a gradient, decay and momentum included.

    So this one behaves as the paper's separate optimiser for each group.
    """
    groups = [
        {"params": chosen, "lr": peak, "peak": peak, "weight_decay": decay * matrices}
        for part, peak in zip((network.core, network.topics), peaks, strict=True)
        for matrices in (True, False)
        if (chosen := [each for each in part.parameters() if (each.ndim > 1) == matrices])
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.95), fused=True)


def gather(network: Routed, batches: Sequence[tuple[Route, Tensor]]) -> float:
    """Add up the gradients of the mean loss, each micro-batch's in the groups that its route allows.

    Gating them later, at the step, would leak a topic into the core whenever the routes differ.
    """
    total = 0.0
    for route, batch in batches:
        loss = loss_of(network, batch, dict.fromkeys(route.modules, 1.0)) / len(batches)
        loss.backward(inputs=network.trained(route.modules, route.updates_core))
        total += loss.item()
    return total


def apply(network: Routed, optimiser: torch.optim.Optimizer, loss: float, where: str) -> None:
    """Clip the joint norm to 1 and step the groups that have a gradient. A NaN changes nothing."""
    norm = torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).item()
    if not math.isfinite(loss + norm):
        raise InputError(
            f"The loss was no longer finite {where}. Run it again with a lower learning rate. "
            "The last checkpoint, if there is one, is kept."
        )
    optimiser.step()
    optimiser.zero_grad(set_to_none=True)


def descend(
    network: Routed,
    optimiser: torch.optim.Optimizer,
    routes: Sequence[Route],
    sources: Mapping[int, Source],
    settings: Train,
    *,
    seed: int,
    name: str,
    done: int = 0,
) -> Iterator[int]:
    """Take the steps after `done`, and yield how many are done after each."""
    each = settings.accumulate
    drawn, steps = Counter(route.source for route in routes[: done * each]), len(routes) // each
    for step in range(done, steps):
        network.train()
        torch.manual_seed(seed * steps + step)  # for a pretrained model's dropout
        batches = []
        for route in routes[step * each : (step + 1) * each]:
            batches.append((route, sources[route.source].batch(drawn[route.source], settings.batch)))
            drawn[route.source] += 1
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * rate(step, steps, settings.warm_up)
        apply(network, optimiser, gather(network, batches), f"at step {step + 1:,} of {name}")
        yield step + 1
