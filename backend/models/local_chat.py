"""A local model behind the chat contract."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING

from . import hub
from .chat import ChatModel, Reply, Request
from .drafts import Draft
from .replies import without_reasoning

if TYPE_CHECKING:
    from .local import LocalModel

_SHOW_EVERY = 0.25  # seconds


class LocalChat(ChatModel):
    def __init__(self, source: str, progress: hub.Progress = hub.silent) -> None:
        # A hub folder is named after its revision, so new weights do not meet old cached replies.
        super().__init__(f"local:{source}", str(hub.fetch(source, progress).resolve()))
        self._source = source

    def _generate(self, requests: Sequence[Request]) -> Generator[tuple[int, Reply], None, None]:
        return self._stream(requests, None)

    def _stream(
        self, requests: Sequence[Request], partial: Callable[[int, str], None] | None
    ) -> Generator[tuple[int, Reply], None, None]:
        from .local import local_model

        model = local_model(self._source)
        indices, drafts = [], []
        for index, request in enumerate(requests):
            prompt = model.encode(model.chat_text(request.messages()) + _opening(request))
            if len(prompt) + request.max_tokens > model.context_length:
                cause = f"the prompt takes {len(prompt)} tokens and the model reads {model.context_length}"
                yield index, Reply(error=cause)
            else:
                indices.append(index)
                drafts.append(_draft(model, request, prompt))

        shown = 0.0
        for grown in model.write(drafts):
            if due := time.monotonic() > shown + _SHOW_EVERY:
                shown = time.monotonic()
            for number in grown:
                index, draft = indices[number], drafts[number]
                if draft.finished:
                    text = _text(model, requests[index], draft)
                    error = draft.error or (None if text else "the reply was empty")
                    text = "" if error else text
                    yield index, Reply(text, error, draft.cut_off, len(draft.prompt), len(draft.tokens))
                elif partial and due:
                    partial(index, _text(model, requests[index], draft).rstrip("\ufffd"))


def _opening(request: Request) -> str:
    """Starting the object for it keeps a small model from opening with prose."""
    return '{"' if request.json and not request.schema else ""


def _draft(model: LocalModel, request: Request, prompt: list[int]) -> Draft:
    return Draft(
        prompt,
        request.max_tokens,
        stops=model.stops,
        temperature=request.temperature,
        top_p=request.top_p,
        seed=int(hashlib.sha256(json.dumps(request.fields()).encode()).hexdigest(), 16),
        matcher=model.grammars.matcher(request.schema) if request.schema else None,
    )


def _text(model: LocalModel, request: Request, draft: Draft) -> str:
    text = model.tokenizer.decode(draft.tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
    text = text if request.schema else without_reasoning(text)
    return text and _opening(request) + text
