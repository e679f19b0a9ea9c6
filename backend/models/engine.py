"""Running many texts through a network together, computing what they share once."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from . import attention, devices
from .attention import Pass, Run, Slots

#: Architectures with plain or sliding-window attention. The tests compare each with transformers.
FAMILIES = frozenset(
    "gemma gemma3_text gpt2 gpt_neox granite llama mistral olmo2 phi phi3 qwen2 qwen3 smollm3".split()
)
PASS_TOKENS = 384  # more is no faster, and delays the texts that are being written
RESTING_SLOTS = 1536  # kept between batches, for the next one that starts the same way
_HEADROOM = 48  # slots left for each running text before another joins
_REMEMBERED = 64

#: A text's tokens, the first that a pass computes, and how many it computes.
Span = tuple[list[int], int, int]
#: Is told before each pass what its rows are, in their order.
Watch = Callable[[Sequence[Span]], object]


@dataclass(eq=False)
class Lane:
    """A text that may grow. The logits after each of its tokens from position `wanted` on are asked for."""

    tokens: list[int]
    wanted: int
    #: Where the engine holds the tokens that it has computed.
    slots: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))


def speeds_up(config: Any) -> bool:
    """Some kinds of rotary embedding depend on the longest text in a pass, and so on batch mates."""
    rope = str(getattr(config, "rope_parameters", ""))
    odd = any(
        getattr(config, name, None) for name in ("attn_logit_softcapping", "use_bidirectional_attention")
    )
    return config.model_type in FAMILIES and not odd and "dynamic" not in rope and "longrope" not in rope


class Engine:
    """Call `advance` until the lanes have given what is wanted, and `release` each when done with it."""

    #: How many lanes it is worth handing over at once.
    width = 64
    watch: Watch | None = None

    def __init__(self, network: Any, device: str, precision: devices.Precision) -> None:
        network.set_attn_implementation(attention.NAME)
        self.network = network
        self._device = device
        self._slots = Slots(torch.bfloat16 if precision == "int8" else network.dtype)
        config = network.config.get_text_config()
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        per_slot = 2 * config.num_hidden_layers * heads * width * self._slots.dtype.itemsize
        #: Only a text that is longer by itself takes more.
        self.most_slots = int(devices.cache_bytes(device) // per_slot)
        self._running: list[Lane] = []
        self._remembered: list[Lane] = []  # oldest first
        self._lock = threading.RLock()

    def advance(self, lanes: Sequence[Lane]) -> tuple[dict[Lane, Tensor], int]:
        """One pass: the wanted logits that it reached, and how many tokens it computed.

        Earlier lanes go first. When memory is short the last ones wait, or give up their slots and are
        computed again later. The first always advances.
        """
        with self._lock, torch.inference_mode():
            try:
                return self._advance(lanes)
            except BaseException:  # an interrupted pass leaves slots that only some layers have written
                for lane in lanes:
                    self._forget(lane)
                raise

    def release(self, lanes: Iterable[Lane]) -> None:
        with self._lock, torch.inference_mode():
            for lane in lanes:
                if lane in self._running:
                    self._running.remove(lane)
                    self._remembered.append(lane)
            while len(self._remembered) > _REMEMBERED:
                self._forget(self._remembered[0])

    def rest(self) -> None:
        """Give back the memory of a large batch, keeping the latest texts."""
        with self._lock, torch.inference_mode():
            if self._running or len(self._slots) <= RESTING_SLOTS:
                return
            while len(self._remembered) > 1 and np.count_nonzero(self._slots.users) > RESTING_SLOTS:
                self._forget(self._remembered[0])
            if len(self._slots.free()) > len(self._slots) / 2:
                kept, self._remembered = self._remembered, []
                renumbered = self._slots.compact()
                self._remembered = [Lane(each.tokens, 0, renumbered[each.slots]) for each in kept]
                devices.release_memory()

    def _advance(self, lanes: Sequence[Lane]) -> tuple[dict[Lane, Tensor], int]:
        runs: list[Run] = []
        spans: list[Span] = []
        tokens: list[int] = []
        positions: list[int] = []
        fresh: dict[int, int] = {}  # slot to its row in this pass
        asked: dict[Lane, list[int]] = {}
        for number, lane in enumerate(lanes):
            if len(tokens) >= PASS_TOKENS:
                break
            first = max(len(lane.slots), lane.wanted)
            joining = not len(lane.slots)
            if joining:
                self._join(lane, fresh)
            done = len(lane.slots)
            missing = len(lane.tokens) - done
            count = min(missing, PASS_TOKENS - len(tokens))
            if joining and number and not self._has_room(missing + _HEADROOM * len(self._running)):
                self._forget(lane)
                break
            later = [each for each in lanes[number + 1 :] if len(each.slots)] if count else []
            while not self._has_room(count) and later:
                self._forget(later.pop())
            if number and not self._has_room(count):
                break
            if count:
                new = self._take(count)
                lane.slots = np.concatenate([lane.slots, new])
                runs.append(Run(lane.slots, count, len(tokens)))
                spans.append((lane.tokens, done, count))
                fresh.update((slot, row) for row, slot in enumerate(new.tolist(), len(tokens)))
                tokens += lane.tokens[done : done + count]
                positions += range(done, done + count)
            if rows := [fresh[slot] for slot in lane.slots[first:].tolist()]:
                asked[lane] = rows

        if self.watch:
            self.watch(spans)
        kept = sorted({row for rows in asked.values() for row in rows}) or [0]
        logits = self.network(
            input_ids=torch.tensor([tokens], device=self._device),
            position_ids=torch.tensor([positions], device=self._device),
            use_cache=False,
            logits_to_keep=torch.tensor(kept, device=self._device),
            slot_pass=Pass(self._slots, runs, self._device),
        ).logits[0]
        logits = logits.float().cpu()
        return {lane: logits[np.searchsorted(kept, rows)] for lane, rows in asked.items()}, len(tokens)

    def _join(self, lane: Lane, fresh: dict[int, int]) -> None:
        """Share the longest known beginning. Logits are not kept, so wanted ones must be of this pass."""
        tokens = np.array(lane.tokens)
        for other in (*self._running, *self._remembered):
            size = min(len(other.slots), len(tokens))
            if size <= len(lane.slots):
                continue
            same = int(np.append(tokens[:size] == other.tokens[:size], False).argmin())
            if same > lane.wanted and other.slots[lane.wanted] not in fresh:
                same = lane.wanted
            if same > len(lane.slots):
                lane.slots = other.slots[:same]
        self._slots.users[lane.slots] += 1
        self._running.append(lane)

    def _has_room(self, count: int) -> bool:
        """Remembered texts do not count, since they give way."""
        if np.count_nonzero(self._slots.users) + count <= self.most_slots:
            return True
        held = np.zeros(len(self._slots), bool)
        for lane in self._running:
            held[lane.slots] = True
        return int(held.sum()) + count <= self.most_slots

    def _take(self, count: int) -> np.ndarray:
        slots = self._slots
        while (short := count - len(slots.free())) > 0:
            if self._remembered and len(slots) >= min(RESTING_SLOTS, self.most_slots):
                self._forget(self._remembered[0])
            else:
                slots.grow(max(len(slots) + short, min(max(2 * len(slots), RESTING_SLOTS), self.most_slots)))
        new = slots.free()[:count]
        slots.users[new] = 1
        return new

    def _forget(self, lane: Lane) -> None:
        for lanes in (self._running, self._remembered):
            if lane in lanes:
                lanes.remove(lane)
                self._slots.users[lane.slots] -= 1
        lane.slots = lane.slots[:0]
