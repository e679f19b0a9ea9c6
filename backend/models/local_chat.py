"""A local model behind the chat contract."""

from __future__ import annotations

import re
import zlib
from collections import defaultdict
from collections.abc import Generator, Sequence

from . import hub
from .chat import ChatModel, Reply, Request

_BATCH_TOKENS = 4096  # prompts and replies in one batch, which bounds the attention cache
_THINKING = re.compile(r"<think>.*?(</think>|$)", re.DOTALL)


class LocalChat(ChatModel):
    def __init__(self, source: str, progress: hub.Progress = hub.silent) -> None:
        # A hub folder is named after its revision, so new weights do not meet old cached replies.
        super().__init__(f"local:{source}", str(hub.fetch(source, progress).resolve()))
        self._source = source

    def _generate(self, requests: Sequence[Request]) -> Generator[tuple[int, Reply], None, None]:
        from .local import local_model

        model = local_model(self._source)
        # Starting the object for it keeps a small model from opening with prose.
        openings = ['{"' if request.json else "" for request in requests]
        prompts = [
            model.encode(model.chat_text(request.messages()) + opening)
            for request, opening in zip(requests, openings, strict=True)
        ]
        groups: dict[tuple[float, int], list[int]] = defaultdict(list)
        for i, request in enumerate(requests):
            if len(prompts[i]) + request.max_tokens > model.context_length:
                cause = (
                    f"the prompt takes {len(prompts[i])} tokens and the model reads {model.context_length}"
                )
                yield i, Reply(error=cause)
            else:
                groups[request.temperature, request.max_tokens].append(i)

        for (temperature, max_tokens), members in groups.items():
            size = max(1, _BATCH_TOKENS // (max(len(prompts[i]) for i in members) + max_tokens))
            for start in range(0, len(members), size):
                batch = members[start : start + size]
                seed = zlib.crc32(repr([requests[i] for i in batch]).encode())
                results = model.generate(
                    [prompts[i] for i in batch], max_tokens=max_tokens, temperature=temperature, seed=seed
                )
                for i, (text, length, cut_off) in zip(batch, results, strict=True):
                    text = _THINKING.sub("", text).strip()
                    error = None if text else "the reply was empty"
                    yield i, Reply(openings[i] + text, error, cut_off, len(prompts[i]), length)
