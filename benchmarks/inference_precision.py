"""Each precision's speed on this device, and how far its predictions are from float32's.

python -m benchmarks.inference_precision [MODEL]
"""

from __future__ import annotations

import statistics
import sys
import time
from itertools import pairwise

import torch

from methodlab.backend.models import devices, hub, warm
from methodlab.backend.models.drafts import Draft
from methodlab.backend.models.engine import Lane
from methodlab.backend.models.local import LocalModel

from .scratch import scratch_home

PROMPTS = [
    "Write a short story about a bear.",
    "Write a poem about the harbour at night.",
    "Tell me five jokes about coffee.",
    "Explain why the sky is blue.",
    "Write a Python function that merges two sorted lists.",
    "A train covers 180 km in 2.5 hours. How long does it need for 300 km? Show the steps.",
    "List six US states as JSON, each with its name and capital.",
    "Write an email that asks a landlord to repair the heating.",
]


def asked(model: LocalModel, prompt: str) -> list[int]:
    return model.encode(model.chat_text([{"role": "user", "content": prompt}]))


def seconds_a_pass(model: LocalModel, rows: int) -> float:
    drafts = [Draft(asked(model, PROMPTS[0]), 12, temperature=1, seed=seed) for seed in range(rows)]
    times = [time.perf_counter() for _ in model.write(drafts)]
    return statistics.median(b - a for a, b in pairwise(times))


def predictions(model: LocalModel, drafts: list[Draft]) -> torch.Tensor:
    """The log-probabilities of all tokens, at each position of the drafts' replies."""
    rows, engine = [], model.engine()
    for draft in drafts:
        lane = Lane(draft.prompt + draft.tokens[:-1], len(draft.prompt) - 1)
        rows.append(engine.advance([lane])[0][lane].log_softmax(-1))
        engine.release([lane])
    return torch.cat(rows)


def main(name: str = hub.DEFAULT_CHAT) -> None:
    folder, device = hub.fetch(name), devices.best_device()
    size = warm.size_on_disk(folder)
    offered = [
        devices.writing_precision(device, choice, size, float("inf"))
        for choice in ("float32", "bfloat16", "int8")
    ]
    print(f"{name} on {devices.describe(device)}")
    drafts: list[Draft] = []
    for precision in dict.fromkeys([*offered, devices.scoring_precision(device)]):
        warm.clear()
        model, began = LocalModel(folder, device, precision), time.perf_counter()
        model.engine()
        loading = time.perf_counter() - began
        alone, batch = seconds_a_pass(model, 1), seconds_a_pass(model, 30)
        if first := not drafts:  # float32 writes the texts on which all are compared
            drafts = [
                Draft(asked(model, prompt), 64, stops=model.stops, temperature=1, seed=seed)
                for seed, prompt in enumerate(PROMPTS)
            ]
            for _ in model.write(drafts):
                pass
        found = predictions(model, drafts)
        if first:
            exact = found
        tokens = [token for draft in drafts for token in draft.tokens]
        divergence = (exact.exp() * (exact - found)).sum(1).mean()
        print(
            f"{precision:9} loads in {loading:4.1f} s; {1 / alone:5.1f} tokens/s alone, {30 / batch:6.1f} "
            f"in a batch of 30; over {len(tokens)} tokens: KL from float32 {divergence:.4f}, "
            f"same likeliest token {(exact.argmax(1) == found.argmax(1)).float().mean():.1%}, "
            f"perplexity {(-found[range(len(tokens)), tokens].mean()).exp():.3f}",
            flush=True,
        )


if __name__ == "__main__":
    with scratch_home():
        main(*sys.argv[1:])
