"""Local inference beside plain transformers, and concurrent calls to an endpoint beside single ones.

python -m benchmarks.inference [writing] [scoring] [endpoint]
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import torch

from methodlab.backend.models import devices, hub, preferences, warm
from methodlab.backend.models.chat import Request
from methodlab.backend.models.endpoints import Endpoint
from methodlab.backend.models.local import local_model
from methodlab.backend.models.local_chat import LocalChat
from methodlab.backend.models.remote import RemoteChat
from methodlab.backend.models.weights import load_causal
from tests.chat_server import ChatServer

from .scratch import scratch_home

T = TypeVar("T")

PROMPT = "Write a short story about a bear."
RESPONSES, LENGTH = 30, 100
PEER_TURNS = 3  # a loop's speed is the same at every turn, so it is timed on a few
LATENCY = 0.5


def timed(work: Callable[..., T], *args: Any, **options: Any) -> tuple[T, float]:
    began = time.perf_counter()
    return work(*args, **options), time.perf_counter() - began


def stories(count: int, length: int) -> list[Request]:
    return [Request(PROMPT, temperature=0.8, max_tokens=length, sample=n) for n in range(count)]


def tokens_a_second(chat: LocalChat, count: int, length: int = LENGTH) -> float:
    """Through the whole path: the template, the prompt, sampling and the store."""
    replies, seconds = timed(chat.complete, stories(count, length))
    assert not chat.usage.cached and not chat.usage.failures
    return sum(reply.completion_tokens for reply in replies) / seconds


def writing() -> None:
    for choice in ("auto", "bfloat16"):
        warm.clear()
        os.environ[preferences.VARIABLE] = choice
        chat, model = LocalChat(hub.DEFAULT_CHAT), local_model(hub.DEFAULT_CHAT)
        chat.complete([Request("Hello", max_tokens=3)])
        # transformers has no int8 for a CPU, so there its loop runs on Methodlab's int8 layers.
        peer = load_causal(model.folder, model.device, chat.precision)
        ids = torch.tensor([model.encode(model.chat_text(stories(1, 1)[0].messages()))], device=model.device)
        options = {"attention_mask": torch.ones_like(ids), "do_sample": True, "temperature": 0.8, "top_k": 0}
        peer.generate(ids, max_new_tokens=2, **options)
        ours = tokens_a_second(chat, RESPONSES)
        turns = [timed(peer.generate, ids, max_new_tokens=LENGTH, **options) for _ in range(PEER_TURNS)]
        theirs = sum(out.shape[1] - ids.shape[1] for out, _ in turns) / sum(seconds for _, seconds in turns)
        print(
            f"{RESPONSES} responses in {chat.precision}: {ours:.1f} tokens/s against {theirs:.2f} from a "
            f"generate loop; ratio {ours / theirs:.1f} (target: 8)",
            flush=True,
        )


def scoring() -> None:
    """The peer reads all of a question's options from one pass, which is the best it can do with no cache."""
    warm.clear()
    model = local_model(hub.DEFAULT_CHAT)
    facts = "".join(f"Crate {n} weighs {7 * n % 90 + 10} kilograms.\n" for n in range(60))
    prompts = [f"{facts}Is crate {n} heavier than crate {n + 30}?\nAnswer:" for n in range(30)]
    options = [" Yes", " No", " Maybe"]
    [yes], [no], [maybe] = map(model.encode, options)
    model.score("Hello", options)
    ours = [timed(model.score, prompt, options) for prompt in prompts]

    precision = devices.scoring_precision(model.device)
    peer = load_causal(model.folder, model.device, "float32" if precision == "upcast" else precision)

    def plain(prompt: str) -> list[float]:
        logits = peer(torch.tensor([model.encode(prompt)], device=model.device), logits_to_keep=1).logits
        return logits[0, -1].float().log_softmax(-1)[[yes, no, maybe]].tolist()

    plain("Hello")
    theirs = [timed(plain, prompt) for prompt in prompts[:PEER_TURNS]]
    gap = max(
        abs(a - b) for (x, _), (y, _) in zip(ours, theirs, strict=False) for a, b in zip(x, y, strict=True)
    )
    slow = sum(seconds for _, seconds in theirs) / len(theirs)
    every, later = (sum(seconds for _, seconds in part) / len(part) for part in (ours, ours[1:]))
    print(
        f"{len(prompts)} questions after {len(model.encode(facts))} shared tokens: {every:.2f} s each "
        f"against {slow:.1f} s; ratio {slow / every:.1f} with the prefix's own time and {slow / later:.1f} "
        f"after it (target: 10); largest difference in a score {gap:.1e}",
        flush=True,
    )


def endpoint() -> None:
    def reply(body: dict[str, Any]) -> str:
        time.sleep(LATENCY)
        return "Done."

    rates = {}
    with ChatServer(reply) as server:
        for width in (1, 16):
            chat = RemoteChat(Endpoint(name="fixed", base_url=server.url, concurrency=width), "tiny")
            chat.ping()
            requests = [Request(f"Call {n} of {width} at once") for n in range(10 * width)]
            rates[width] = len(requests) / timed(chat.complete, requests)[1]
            assert chat.usage.calls == len(requests) and not chat.usage.failures
    print(
        f"Endpoint with {LATENCY} s of latency: {rates[16]:.1f} calls/s with 16 at once against "
        f"{rates[1]:.2f}; ratio {rates[16] / rates[1]:.1f} (target: 12)"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (writing, scoring, endpoint)}
    with scratch_home():
        for name in sys.argv[1:] or parts:
            parts[name]()
