"""Local text classifiers, entailment models among them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..errors import ModelError
from . import hub, warm
from .devices import best_device, best_precision

DEFAULT_ENTAILER = "facebook/bart-large-mnli"
_BATCH, _MOST_TOKENS = 16, 1024


class Classifier:
    def __init__(self, name: str, progress: hub.Progress = hub.silent, *, half: bool = False) -> None:
        """`half` takes bfloat16 where the device has it, which is faster and moves a logit by about 0.03."""
        from transformers import AutoConfig

        self.name = name
        self.folder, self._device = hub.fetch(name.removeprefix("local:"), progress), best_device()
        config = self._loading(lambda: AutoConfig.from_pretrained(self.folder, trust_remote_code=False))
        if not any("SequenceClassification" in each for each in config.architectures or ()):
            raise ModelError(f"{name} is not a text classifier.")
        self.labels: list[str] = [config.id2label[i].casefold() for i in range(config.num_labels)]
        #: Whether its labels exclude each other.
        self.exclusive = config.num_labels > 1 and config.problem_type != "multi_label_classification"
        self._half = half and best_precision(self._device) == "bfloat16"

    def _loading(self, load: Callable[[], Any]) -> Any:
        try:
            return load()
        except Exception as error:  # a damaged or foreign folder fails in many libraries' own ways
            raise ModelError(f"{self.name} cannot be loaded as a classifier: {error!s:.300}") from None

    def _load(self) -> tuple[Any, Any]:
        from transformers import AutoModelForSequenceClassification, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        network = AutoModelForSequenceClassification.from_pretrained(self.folder, use_safetensors=True)
        network = network.bfloat16() if self._half else network
        return AutoTokenizer.from_pretrained(self.folder), network.eval().to(self._device)

    def logits(
        self,
        texts: Sequence[tuple[str, ...]],
        report: Callable[[float], object] = lambda done: None,
        *,
        templated: bool = False,
    ) -> np.ndarray:
        """(text, label). Each text has one part, or two such as a premise and a claim. A long one is cut.

        A `templated` text holds its special tokens already.
        """
        import torch

        key, size = ("classifier", self.folder, self._device, self._half), warm.size_on_disk(self.folder)
        tokenizer, network = warm.keep(key, lambda: self._loading(self._load), size, self._device)
        order = sorted(range(len(texts)), key=lambda i: sum(map(len, texts[i])))
        found = np.zeros((len(texts), len(self.labels)))
        cut = {"truncation": True, "max_length": min(tokenizer.model_max_length, _MOST_TOKENS)}
        cut |= {"split_special_tokens": not templated, "add_special_tokens": not templated}
        batch = 1 if None in (tokenizer.pad_token_id, network.config.pad_token_id) else _BATCH
        for start in range(0, len(order), batch):
            rows = order[start : start + batch]
            parts = map(list, zip(*(texts[i] for i in rows), strict=True))
            inputs = tokenizer(*parts, padding=batch > 1, return_tensors="pt", **cut)
            with torch.inference_mode():
                found[rows] = network(**inputs.to(self._device)).logits.float().cpu().numpy()
            report((start + len(rows)) / len(order))
        return found

    def entailed(
        self, pairs: Sequence[tuple[str, str]], report: Callable[[float], object] = lambda done: None
    ) -> np.ndarray:
        """For each (premise, claim), the chance of entailment against contradiction."""
        from scipy.special import expit

        yes = [i for i, label in enumerate(self.labels) if label.startswith("entail")]
        no = [i for i, label in enumerate(self.labels) if label.startswith(("contradict", "not"))]
        if not yes or not no:
            raise ModelError(
                f"{self.name} is no entailment model: its labels are {', '.join(self.labels[:5])}."
            )
        logits = self.logits(pairs, report)
        return expit(logits[:, yes[0]] - logits[:, no[0]])
