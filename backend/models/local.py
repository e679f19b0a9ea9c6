"""A local language model: texts scored from the logits, and replies written in batches."""

from __future__ import annotations

import copy
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path

from jinja2 import TemplateError
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer, GenerationConfig
from transformers.utils import logging

from ..errors import ModelError
from . import devices, hub, preferences, warm
from .chat import without_system_role
from .devices import Precision
from .drafts import Draft
from .engine import Engine, Lane, speeds_up
from .grammars import Grammars
from .plain_engine import PlainEngine
from .weights import load_causal


def local_model(name: str, progress: hub.Progress = hub.silent) -> LocalModel:
    """The model with this hub id or folder. Its weights stay in memory while there is room."""
    return _opened(hub.fetch(name, progress), devices.best_device())


@lru_cache(maxsize=4)
def _opened(folder: Path, device: str) -> LocalModel:
    """Only a tokenizer. Among the warm models, making room for it would push out weights over the budget."""
    return LocalModel(folder, device)


class LocalModel:
    """The weights load at first use. With no `precision`, scoring and writing each get their own."""

    def __init__(self, folder: Path, device: str | None = None, precision: Precision | None = None) -> None:
        self.folder = folder
        self.device = device or devices.best_device()
        self._precision = precision
        self._lent: Engine | PlainEngine | None = None
        logging.disable_progress_bar()
        with self.loading():
            self.config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            self.tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self.context_length: int = getattr(self.config.get_text_config(), "max_position_embeddings", 2048)
        #: How many tokens have run through the network, as against being shared or found in its cache.
        self.tokens_computed = 0

    @property
    def precision(self) -> Precision:
        """That of `write` and `log_likelihoods`."""
        return self._precision or preferences.precision_for(self.folder, self.device)

    def encode(self, text: str) -> list[int]:
        text = text.encode(errors="replace").decode()  # the tokenizer refuses half an emoji
        return self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"]

    def encode_prompt(self, text: str) -> list[int]:
        """`encode`, after the token that opens every text for models that were trained with one."""
        ids, opening = self.encode(text), self.tokenizer.bos_token_id
        missing = self.tokenizer("a")["input_ids"][:1] == [opening] and ids[:1] != [opening]
        return [opening, *ids] if missing else ids

    def chat_text(self, messages: list[dict[str, str]]) -> str:
        """The messages in the model's own template, up to where its reply starts."""
        if not self.tokenizer.chat_template:
            return "".join(f"{message['content']}\n\n" for message in messages)
        try:
            return self.tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            if messages[0]["role"] == "system":
                return self.chat_text(without_system_role(messages))
            raise ModelError(f"The chat template in {self.folder} refuses the messages: {error}") from None

    def score(self, prompt: str, options: Sequence[str], leads: Sequence[str] | None = None) -> list[float]:
        """log P(option | prompt) for each. A lead is text taken as given before its option.

        On a CPU the arithmetic is float32's, since callers compare the scores with thresholds.
        """
        ids = self.encode(prompt)
        endings = [self.encode(option) for option in options]
        if not ids or not endings or not all(endings):
            raise ValueError("score needs a prompt and options that are not empty")
        contexts = [ids + self.encode(lead) for lead in leads or [""] * len(options)]
        pairs = list(zip(contexts, endings, strict=True))
        exact = self._precision or devices.scoring_precision(self.device)
        return [sum(each) for each in self._log_likelihoods(pairs, exact, lambda done, total: None)]

    def log_likelihoods(
        self,
        pairs: Sequence[tuple[str, str]],
        progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> list[list[float]]:
        """The log-probability of each token of each (context, continuation). A context may be empty."""
        start = self.tokenizer.bos_token_id
        start = self.tokenizer.eos_token_id if start is None else start
        encoded = [(self.encode_prompt(context) or [start], self.encode(ending)) for context, ending in pairs]
        return self._log_likelihoods(encoded, self.precision, progress)

    def _log_likelihoods(
        self,
        pairs: Sequence[tuple[list[int], list[int]]],
        precision: Precision,
        progress: Callable[[int, int], None],
    ) -> list[list[float]]:
        needed = max((len(context) + len(ending) for context, ending in pairs), default=0)
        if needed > self.context_length:
            raise ModelError(f"The prompt takes {needed} tokens and the model reads {self.context_length}.")
        results: list[list[float]] = [[] for _ in pairs]
        # In this order, texts that start alike meet. A text's last token predicts nothing we need.
        order = sorted((i for i, (_, ending) in enumerate(pairs) if ending), key=pairs.__getitem__)
        lanes = {Lane(pairs[i][0] + pairs[i][1][:-1], len(pairs[i][0]) - 1): i for i in order}
        done = len(pairs) - len(lanes)

        def read(lane: Lane, logits: Tensor) -> bool:
            ending, result = pairs[lanes[lane]][1], results[lanes[lane]]
            tokens = ending[len(result) : len(result) + len(logits)]
            result += (logits[range(len(tokens)), tokens] - logits.logsumexp(-1)).tolist()
            lane.wanted += len(tokens)
            return len(result) == len(ending)

        with closing(self._run(list(lanes), precision, read)) as passes:
            for finished in passes:
                done += sum(finished.values())
                progress(done, len(pairs))
        return results

    @cached_property
    def stops(self) -> frozenset[int]:
        """The tokens that end a reply."""
        try:
            configured = GenerationConfig.from_pretrained(self.folder).eos_token_id
        except OSError:
            configured = GenerationConfig.from_model_config(self.config).eos_token_id
        stops = [self.tokenizer.eos_token_id, *(configured if isinstance(configured, list) else [configured])]
        return frozenset(stop for stop in stops if stop is not None)

    @cached_property
    def grammars(self) -> Grammars:
        return Grammars(self.tokenizer, self.stops)

    def write(
        self, drafts: Sequence[Draft], precision: Precision | None = None
    ) -> Generator[list[int], None, None]:
        """Write the drafts to their ends. After each pass, yields the numbers of those that changed."""
        yield [number for number, draft in enumerate(drafts) if draft.finished]
        lanes = {
            Lane(draft.prompt + draft.tokens, len(draft.prompt) + len(draft.tokens) - 1): number
            for number, draft in enumerate(drafts)
            if not draft.finished
        }

        def read(lane: Lane, logits: Tensor) -> bool:
            draft = drafts[lanes[lane]]
            draft.extend(logits[-1].numpy())
            lane.tokens = draft.prompt + draft.tokens
            lane.wanted = len(lane.tokens) - 1
            return draft.finished

        with closing(self._run(list(lanes), precision or self.precision, read)) as passes:
            for finished in passes:
                yield [lanes[lane] for lane in finished]

    def generate(
        self, prompts: Sequence[list[int]], *, max_tokens: int, temperature: float, seed: int
    ) -> list[tuple[str, int, bool]]:
        """For each prompt: the text that follows, its length in tokens, and whether it was cut off."""
        drafts = [
            Draft(prompt, max_tokens, stops=self.stops, temperature=temperature, seed=seed << 32 | number)
            for number, prompt in enumerate(prompts)
        ]
        for _ in self.write(drafts):
            pass
        return [(self.decode(draft.tokens), len(draft.tokens), draft.cut_off) for draft in drafts]

    def decode(self, tokens: list[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def through(self, engine: Engine | PlainEngine) -> LocalModel:
        """This model with another network, such as one in training."""
        other = copy.copy(self)
        other._lent = engine
        return other

    def engine(self, precision: Precision | None = None) -> Engine | PlainEngine:
        """The loaded network, by default the one that writes."""
        if self._lent:
            return self._lent
        chosen = precision or self.precision
        if chosen in ("upcast", "int8") and not speeds_up(self.config):
            # Such a network may read its layers' weights directly, so they stay as transformers makes them.
            chosen = "float32" if chosen == "upcast" else devices.plain_precision(self.device)
        size = int(warm.size_on_disk(self.folder) * devices.RELATIVE_SIZE.get(chosen, 1))
        return warm.keep(
            ("network", self.folder, self.device, chosen), lambda: self._load(chosen), size, self.device
        )

    def _run(
        self, lanes: list[Lane], precision: Precision, read: Callable[[Lane, Tensor], bool]
    ) -> Generator[dict[Lane, bool], None, None]:
        """Hand each lane's logits to `read` until it says that it is done. A waiting lane then joins."""
        if not lanes:
            return
        engine, waiting = self.engine(precision), iter(lanes)
        running: list[Lane] = []
        try:
            while running := running + list(islice(waiting, engine.width - len(running))):
                reached, computed = engine.advance(running)
                self.tokens_computed += computed
                finished = {lane: read(lane, logits) for lane, logits in reached.items()}
                engine.release(lane for lane in running if finished.get(lane))
                running = [lane for lane in running if not finished.get(lane)]
                yield finished
        finally:
            engine.release(running)
            engine.rest()

    def _load(self, precision: Precision) -> Engine | PlainEngine:
        with self.loading():
            if speeds_up(self.config):
                return Engine(
                    load_causal(self.folder, self.device, precision, packed=True), self.device, precision
                )
            return PlainEngine(load_causal(self.folder, self.device, precision), self.device)

    @contextmanager
    def loading(self) -> Iterator[None]:
        """Gives the cause when the folder's files cannot be loaded."""
        try:
            yield
        except Exception as error:  # a damaged or foreign folder fails in many libraries' own ways
            if devices.is_out_of_memory(error):
                raise
            cause = str(error).strip().partition("\n")[0]
            raise ModelError(f"{self.folder} cannot be loaded as a language model: {cause[:300]}") from None
