"""MaxEnt unlearning, the baseline, and the fine-tuning that tries to bring a withheld topic back."""

from __future__ import annotations

import math
from collections.abc import Callable

import torch
from torch import Tensor

from .descent import apply, gather, logits_of, loss_of, optimiser_for
from .modules import Routed
from .routes import CORE, Route
from .scoring import mean_loss
from .settings import Train
from .tokens import Tokens

RELEARNING_CHECKS = 10


def from_uniform(logits: Tensor) -> Tensor:
    """KL(p ‖ uniform) = log V - H(p), averaged over tokens."""
    log_p = logits.log_softmax(-1)
    return (log_p.exp() * log_p).sum(-1).mean() + math.log(logits.shape[-1])


def unlearn(network: Routed, tokens: Tokens, settings: Train, seed: int, tick: Callable[[], None]) -> None:
    """Minimise KL(p(·|topics) ‖ uniform) + α CE(core), with the topics taking turns."""
    rate = settings.unlearn_rate or (1e-4 if settings.model else 1e-3)
    optimiser = optimiser_for(network, (rate, rate), settings.weight_decay)
    topics = sum(source >= 0 for source in tokens.sources)
    network.train()
    torch.manual_seed(seed)
    for step in range(settings.unlearn_steps):
        turn, topic = divmod(step, topics)
        forgetting = from_uniform(logits_of(network, tokens.sources[topic].batch(turn, settings.batch), {}))
        forgetting.backward()
        keeping = settings.retain_weight * loss_of(
            network, tokens.sources[CORE].batch(step, settings.batch), {}
        )
        keeping.backward()
        apply(network, optimiser, forgetting.item() + keeping.item(), f"at step {step + 1:,} of unlearning")
        tick()


def snapshot(network: Routed) -> dict[str, Tensor]:
    return {name: each.detach().to("cpu", copy=True) for name, each in network.state_dict().items()}


def relearn(
    network: Routed, topic: int, tokens: Tokens, settings: Train, seed: int, tick: Callable[[], None]
) -> list[tuple[int, float]]:
    """Fine-tune the core on a fixed sample of the topic, at a quarter of the peak rate, with no module.

    Returns the validation loss by step, and leaves the network at the step where that was lowest.
    """
    source, steps = tokens.sources[topic], settings.relearn_steps
    sample = source.batch(0, min(settings.relearn_sequences, source.sequences))
    optimiser = optimiser_for(network, (settings.peaks[0] / 4,) * 2, settings.weight_decay)
    curve, best = [(0, mean_loss(network, tokens.watched[topic], {}, settings.batch))], snapshot(network)
    torch.manual_seed(seed)
    for step in range(1, steps + 1):
        network.train()
        rows = torch.arange((step - 1) * settings.batch, step * settings.batch) % len(sample)
        loss = gather(network, [(Route(topic), sample[rows])])
        apply(network, optimiser, loss, f"at step {step:,} of relearning")
        if step % math.ceil(steps / RELEARNING_CHECKS) == 0 or step == steps:
            loss = mean_loss(network, tokens.watched[topic], {}, settings.batch)
            best = snapshot(network) if loss < min(earlier for _, earlier in curve) else best
            curve.append((step, loss))
        tick()
    network.load_state_dict(best)
    return curve
