"""A training pass without padding, in which a beginning that examples share is computed once.

The network runs on the distinct tokens as if they were one text. Only attention, which is cheap beside the
linear layers, spreads them out again as one row for each example.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from ..models.engine import Span

NAME = "methodlab_packed"
#: Up to this many tokens, a CPU goes back through plain products much faster than through the fused kernel.
_SHORT = 320


@dataclass(frozen=True)
class Layout:
    #: What the network is called with.
    inputs: dict[str, Any]
    #: For each text, where its tokens lie among the rows of the pass, flattened.
    places: list[list[int]]
    spans: list[Span]


def padded(texts: Sequence[list[int]], device: str) -> Layout:
    """For any architecture. Padding comes last, where no real token attends to it, so it needs no mask."""
    width = max(map(len, texts))
    rows = [text + [0] * (width - len(text)) for text in texts]
    ids = torch.tensor(rows, device=device)
    places = [list(range(row * width, row * width + len(text))) for row, text in enumerate(texts)]
    inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    return Layout(inputs, places, [(row, 0, width) for row in rows])


def packed(texts: Sequence[list[int]], device: str, apart: Sequence[Hashable] | None = None) -> Layout:
    """Texts with different `apart` keys share nothing."""
    width = max(map(len, texts))
    places: list[list[int]] = [[] for _ in texts]
    spans: list[Span] = []
    ids: list[int] = []
    positions: list[int] = []
    owners: list[int] = []
    latest: dict[Hashable, int] = {}
    for row in sorted(range(len(texts)), key=texts.__getitem__):
        text, key = texts[row], apart[row] if apart else None
        before, latest[key] = latest.get(key), row
        shared = 0 if before is None else len(commonprefix([text, texts[before]]))  # noqa: RUF071
        places[row] = [*places[before or 0][:shared], *range(len(ids), len(ids) + len(text) - shared)]
        spans.append((text, shared, len(text) - shared))
        ids += text[shared:]
        positions += range(shared, len(text))
        owners += range(row * width + shared, row * width + len(text))
    spread = [each + each[-1:] * (width - len(each)) for each in places]
    inputs = {
        "input_ids": torch.tensor([ids], device=device),
        "position_ids": torch.tensor([positions], device=device),
        "packing": (torch.tensor(spread, device=device), torch.tensor(owners, device=device)),
    }
    return Layout(inputs, places, spans)


def _plainly(q: Tensor, k: Tensor, v: Tensor, mask: Tensor) -> Tensor:
    """The queries of all heads that share keys go into one product."""
    grouped = (*k.shape[:2], -1)
    scores = (q.reshape(*grouped, q.shape[-1]) @ k.mT).unflatten(2, (-1, len(mask)))
    weights = (scores + scores.new_zeros(mask.shape).masked_fill_(~mask, -torch.inf)).softmax(-1)
    return (weights.flatten(2, 3) @ v).view(*q.shape[:-1], -1)


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    packing: tuple[Tensor, Tensor],
    scaling: float | None = None,
    sliding_window: int | None = None,
    dropout: float = 0.0,
    **unused: Any,
) -> tuple[Tensor, None]:
    """(1, head, token, width) in and (1, token, head, width) out, as transformers expects."""
    spread, owners = packing
    q, k, v = (
        each[0].transpose(0, 1).index_select(0, spread.flatten()).unflatten(0, spread.shape).transpose(1, 2)
        for each in (query, key, value)
    )
    length, mask = spread.shape[1], None
    plain = q.is_cpu and length <= _SHORT and not dropout
    if plain or (sliding_window and length > sliding_window):
        mask = spread.new_ones(length, length, dtype=torch.bool).tril().triu(1 - (sliding_window or length))
    if plain and mask is not None:
        out = _plainly(q * (scaling or q.shape[-1] ** -0.5), k, v, mask)
    else:
        out = torch.nn.functional.scaled_dot_product_attention(
            q, k, v, mask, dropout, is_causal=mask is None, scale=scaling, enable_gqa=True
        )
    return out.transpose(1, 2).flatten(0, 1).index_select(0, owners)[None], None


AttentionInterface.register(NAME, attend)
