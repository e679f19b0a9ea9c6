"""The time and memory that a run will take, measured on one small pass before it starts."""

from __future__ import annotations

import time
from collections.abc import Iterable, Mapping, Sequence, Sized

import torch
from torch import Tensor

from ..errors import InputError
from ..experiment import Context, Metric, Result
from ..models import devices
from ..wording import duration, size
from . import losses
from .examples import Example, passes
from .recipe import Recipe
from .trainee import Trainee

#: What a token costs when it is only read, or is written, against one that is trained on.
READ, WRITTEN = 0.4, 1.5
_TIMED_TOKENS = 768
_ADAPTER_BYTES = 16  # a weight, its gradient and AdamW's two moments


def tokens(items: Iterable[Sized]) -> int:
    return sum(map(len, items))


def estimate(
    trainee: Trainee,
    examples: Sequence[Example],
    costs: Mapping[str, float],
    recipe: Recipe,
    context: Context,
    *,
    together: int = 1,
) -> Result:
    """`costs` are in trained tokens, and a row is `together` examples. A run that cannot fit is refused."""
    context.progress(0, "Loading the model")
    trainee.fresh(recipe, context.seed)
    weights = sum(each.nbytes for each in trainee.network.parameters())
    longest = together * max(map(len, examples))
    in_pass = max(longest, min(recipe.pass_tokens, recipe.batch * longest))
    working = _ADAPTER_BYTES * sum(each.numel() for each in trainee.trained.values())
    working += in_pass * _bytes_a_token(trainee, examples[0], recipe)
    if working > (free := devices.free_memory(trainee.device)):
        remedy = "lower pass_tokens or max_tokens" if recipe.recompute else "turn on recompute"
        raise InputError(
            f"The run does not fit: beside the weights, a pass of {in_pass:,} tokens needs about "
            f"{size(working)}, and {size(free)} is free. Choose a smaller model, or {remedy}."
        )
    context.progress(0, "Timing a pass")
    timed = next(passes(examples[: together * recipe.batch], len, min(_TIMED_TOKENS, recipe.pass_tokens)))
    trainee.network.train()
    for _ in range(2):  # the first also builds the kernels
        began = time.perf_counter()
        losses.log_probs(trainee, timed).sum().backward()
        next(iter(trainee.trained.values())).sum().item()  # waits for a GPU
    speed = tokens(timed) / (time.perf_counter() - began)
    trainee.drop()
    seconds = sum(costs.values()) / speed
    said = (
        f"About {duration(seconds)} and {size(weights + working)} of memory on the {trainee.device.upper()}, "
        f"at {speed:,.0f} training tokens a second in {'bfloat16' if trainee.half else 'float32'}."
    )
    context.log(said)
    found = {"seconds": seconds, "gigabytes": (weights + working) / 1e9, "tokens_a_second": speed}
    return Result(
        metrics={"estimate": {name: Metric(value=value) for name, value in found.items()}},
        data={"summary": [said]},
    )


def _bytes_a_token(trainee: Trainee, example: Example, recipe: Recipe) -> int:
    """What autograd keeps for the backward pass, counted on a short one."""
    short = Example((example.tokens * 64)[: min(64, trainee.model.context_length)], 1)
    own = {each.untyped_storage().data_ptr() for each in trainee.network.parameters()}
    sizes: list[int] = []
    for length in (len(short) // 2, len(short)):  # the difference leaves out what does not grow
        kept: dict[int, int] = {}

        def count(tensor: Tensor, kept: dict[int, int] = kept) -> Tensor:
            if (storage := tensor.untyped_storage()).data_ptr() not in own:
                kept[storage.data_ptr()] = storage.nbytes()
            return tensor.detach()

        with torch.autograd.graph.saved_tensors_hooks(count, lambda tensor: tensor):
            losses.log_probs(trainee, [Example(short.tokens[:length], 1)])
        sizes.append(sum(kept.values()))
    each = (sizes[1] - sizes[0]) / (len(short) - len(short) // 2)
    head = trainee.network.get_output_embeddings().weight
    logits, width, depth = head[:, 0].nbytes, head[0].nbytes, len(trainee.blocks)
    blocks = (each - logits) / depth * 2 + depth * width if recipe.recompute else each - logits
    return int(blocks + 2 * logits)
