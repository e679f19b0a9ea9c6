"""A local model behind the chat contract."""

from __future__ import annotations

import hashlib
import json
import time
from collections.abc import Generator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING

from . import hub, preferences
from .chat import ChatModel, Listener, Reply, Request
from .devices import best_device
from .drafts import Draft
from .replies import without_reasoning

if TYPE_CHECKING:
    from .local import LocalModel

_SHOW_EVERY = 0.25  # seconds


class LocalChat(ChatModel):
    def __init__(self, source: str, progress: hub.Progress = hub.silent) -> None:
        # A hub folder is named after its revision, so new weights do not meet old cached replies.
        folder = hub.fetch(source, progress)
        self.precision = preferences.precision_for(folder, best_device())
        arithmetic = "float32" if self.precision == "upcast" else self.precision
        super().__init__(f"local:{source}", f"{folder.resolve()} in {arithmetic}")
        self._former_identity = str(folder.resolve())
        self._source = source

    def _generate(self, requests: Sequence[Request]) -> Generator[tuple[int, Reply], None, None]:
        return self._stream(requests, Listener())

    def _stream(
        self, requests: Sequence[Request], listener: Listener
    ) -> Generator[tuple[int, Reply], None, None]:
        from .local import local_model

        model = local_model(self._source)
        # A chat template writes the opening token itself, if the model has one.
        encode = model.encode if model.tokenizer.chat_template else model.encode_prompt
        unsent: dict[int, Draft] = {}
        for index, request in enumerate(requests):
            prompt = encode(model.chat_text(request.messages()) + _opening(request))
            if 0 < len(prompt) < model.context_length:
                unsent[index] = _draft(model, request, prompt)
            else:
                cause = f"the prompt takes {len(prompt)} tokens and the model reads {model.context_length}"
                yield index, Reply(error=cause)

        indices, shown = list(unsent), 0.0
        try:
            with closing(model.write(list(unsent.values()), self.precision)) as passes:
                for changed in passes:
                    if due := bool(changed) and time.monotonic() > shown + _SHOW_EVERY:
                        shown = time.monotonic()
                    for index in (indices[number] for number in changed):
                        if unsent[index].finished:
                            yield index, _reply(model, requests[index], unsent.pop(index))
                        elif listener.partial and due:
                            listener.partial(
                                index, _text(model, requests[index], unsent[index]).rstrip("\ufffd")
                            )
        finally:
            for index, draft in unsent.items():
                if draft.finished:
                    listener.late(index, _reply(model, requests[index], draft))


def _opening(request: Request) -> str:
    """Starting the object for it keeps a small model from opening with prose."""
    return '{"' if request.json and not request.schema else ""


def _draft(model: LocalModel, request: Request, prompt: list[int]) -> Draft:
    return Draft(
        prompt,
        min(request.max_tokens, model.context_length - len(prompt)),
        stops=model.stops,
        temperature=request.temperature,
        top_p=request.top_p,
        seed=int(hashlib.sha256(json.dumps(request.fields()).encode()).hexdigest(), 16),
        matcher=model.grammars.matcher(request.schema) if request.schema else None,
    )


def _text(model: LocalModel, request: Request, draft: Draft) -> str:
    text = model.decode(draft.tokens)
    text = text if request.schema else without_reasoning(text)
    return text and _opening(request) + text


def _reply(model: LocalModel, request: Request, draft: Draft) -> Reply:
    text = _text(model, request, draft)
    empty = (
        f"the reply was cut off at {draft.max_tokens} tokens before it began"
        if draft.cut_off
        else "the reply was empty"
    )
    error = draft.error or (None if text else empty)
    return Reply("" if error else text, error, draft.cut_off, len(draft.prompt), len(draft.tokens))
