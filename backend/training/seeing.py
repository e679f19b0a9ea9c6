"""A vision-language model in training. Only its language model gets an adapter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file

from ..errors import ModelError
from ..models import hub
from ..models.adapters import WEIGHTS
from ..models.engine import speeds_up
from ..models.pictures import Eyes, Picture, processor_of
from . import lora
from .examples import MARK, Example, Speaker
from .recipe import Recipe
from .trainee import Trainee


class SeeingTrainee(Trainee):
    """The shared losses, loop and writing take its examples as they take any others."""

    def __init__(
        self, name: str, progress: hub.Progress = hub.silent, precision: str = "auto", *, tiles: bool = False
    ) -> None:
        super().__init__(name, progress, precision)
        if self.beneath:
            raise ModelError(f"{name} is an adapter. Give its base, {self.base}, as the model.")
        self.processor = processor_of(self.model.folder, self.model.config, tiles=tiles)
        self.packs = speeds_up(self.model.config.get_text_config())
        files = [(each.stat().st_size, each.stat().st_mtime) for each in sorted(self.model.folder.iterdir())]
        self.eyes = Eyes(self.processor, lambda: self.network, f"{self.model.folder} {files} {self.half}")
        self._speaker = Speaker(self.model, self.model.context_length, template=False)
        before, _, after = self._text("?", picture=True, reply=MARK).rpartition(MARK)
        #: What the template puts between the prompt and a reply, such as a space.
        self._gap = before[len(before.rstrip()) :] * (not self._text("?", picture=True)[-1].isspace())
        ends = [token for token in self.model.encode(after) if token in self.model.stops]
        #: The token that ends a reply.
        self.stop: int = [*ends, self.model.tokenizer.eos_token_id][0]

    def _loaded(self, dtype: torch.dtype) -> Any:
        from transformers import AutoModelForImageTextToText

        network = AutoModelForImageTextToText.from_pretrained(
            self.model.folder, dtype=dtype, use_safetensors=True
        )
        network.set_attn_implementation = network.get_decoder().set_attn_implementation  # not the tower's
        self.eyes.attach(network.get_input_embeddings())
        return network

    @property
    def _language(self) -> str:
        """Where the language model lies in the network."""
        decoder = self.network.get_decoder()
        return next(name for name, module in self.network.named_modules() if module is decoder)

    def fresh(self, recipe: Recipe, seed: int) -> None:
        self.drop()
        torch.manual_seed(seed)
        self._adopt(lora.added(self.network, recipe, within=self._language))

    def load(self, adapter: Path) -> None:
        """Its training can go on."""
        if lora.factors(adapter) is None:
            raise ModelError(f"{adapter.name} is not a plain LoRA adapter.")
        super().load(adapter)
        if not all(name.startswith(f"{self._language}.") for name in self.trained):
            self.drop()
            raise ModelError(
                f"The adapter {adapter.name} changes more than the language model, and pictures are encoded "
                "only once. Merge it, and give the merged folder as the model."
            )
        for each in self.trained.values():
            each.requires_grad_(True)

    @contextmanager
    def recalling(self, adapter: Path) -> Iterator[None]:
        """With an earlier state of the adapter for a while, as a reference."""
        earlier, trained = load_file(adapter / WEIGHTS, self.device), self.trained
        now = {name: each.data for name, each in trained.items()}
        try:
            for name, each in trained.items():
                each.data = earlier[f"base_model.model.{name.replace('.default.', '.')}"].to(each.dtype)
            yield
        finally:
            for name, each in trained.items():
                each.data = now[name]

    def _text(self, question: str, *, picture: bool, reply: str = "") -> str:
        asked = [{"type": "image"}] * picture + [{"type": "text", "text": self._speaker.defused(question)}]
        turns = [{"role": "user", "content": asked}]
        turns += [{"role": "assistant", "content": [{"type": "text", "text": reply}]}] * bool(reply)
        return self.processor.apply_chat_template(turns, tokenize=False, add_generation_prompt=not reply)

    def prompt(self, question: str, picture: Picture | None) -> list[int]:
        """In the model's template. With no picture, its marks are left out too."""
        tokens = self.model.encode_prompt(self._text(question, picture=bool(picture)))
        if not picture:
            return tokens
        place = tokens.index(self.model.config.image_token_id)
        return [*tokens[:place], *self.eyes.tokens(picture), *tokens[place + 1 :]]

    def words(self, reply: str) -> list[int]:
        """A reply's tokens as the model would write them, without the one that ends it."""
        before = len(self.model.encode("a:"))  # on its own, a text may gain or lose its first space
        return (
            self._speaker.words(f"a:{self._gap}{reply}")[before:] if self._gap else self._speaker.words(reply)
        )

    def example(self, question: str, picture: Picture | None, reply: Sequence[int]) -> Example:
        prompt = self.prompt(question, picture)
        return Example([*prompt, *reply], len(prompt))
