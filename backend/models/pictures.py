"""Pictures as tokens: each goes through a model's vision tower once, and then has ids of its own.

A picture's ids lie above every vocabulary, and the embedding layer looks them up here. So whatever shares
the work on a common beginning of texts shares it for a picture too, and never between two pictures.
"""

from __future__ import annotations

import hashlib
import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from ..errors import ModelError
from ..home import home

#: Their language model sees a picture only as embeddings, at plain positions and with causal attention.
FAMILIES = ("idefics3", "llava", "llava_next")
MOST_IN_MEMORY = 1_000_000_000
_STRIDE = 2**24


@dataclass(frozen=True)
class Picture:
    #: The same for two pictures only if they give the same pixels.
    key: str
    open: Callable[[], Image.Image] = field(compare=False)
    #: Changes the normalised pixels.
    alter: Callable[[Tensor], Tensor] | None = field(default=None, compare=False)


class _Embedded(Exception):
    """Ends a pass where the language model would begin."""


def processor_of(folder: Path, config: Any, *, tiles: bool = False) -> Any:
    """Without `tiles`, a model that would also look at a photo in parts sees only the whole."""
    from transformers import AutoProcessor

    if config.model_type not in FAMILIES:
        fault = "is not supported" if hasattr(config, "vision_config") else "reads no pictures"
        raise ModelError(
            f"A model of the kind '{config.model_type}' {fault}. Choose a SmolVLM (the first generation), "
            "Idefics3, LLaVA or LLaVA-NeXT model."
        )
    try:
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    except Exception as error:  # a damaged or foreign folder fails in many ways
        raise ModelError(f"The image processor in {folder} cannot be loaded: {error!s:.300}") from None
    if not processor.chat_template:
        raise ModelError(f"The model in {folder} has no chat template, which says where a picture goes.")
    if config.model_type == "idefics3" and not tiles:
        processor.image_processor.do_image_splitting = False
        processor.image_processor.size.longest_edge = processor.image_processor.max_image_size["longest_edge"]
    return processor


class Eyes:
    """Embeddings are kept in memory and in the data folder's cache, so the tower has to stay frozen."""

    def __init__(self, processor: Any, network: Callable[[], Any], identity: str) -> None:
        """`identity` changes with the weights and their precision."""
        self._processor, self._network = processor, network
        self._identity = identity + processor.image_processor.to_json_string()
        self._numbers: dict[Picture, int] = {}
        self._pictures: list[Picture] = []
        self._kept: dict[Picture, Tensor] = {}  # oldest first
        self._bytes = 0
        #: How often the tower has run.
        self.encoded = 0

    def tokens(self, picture: Picture) -> list[int]:
        if picture not in self._numbers:
            self._pictures.append(picture)
            self._numbers[picture] = len(self._pictures)
        first = self._numbers[picture] * _STRIDE
        return list(range(first, first + len(self.embeddings(picture))))

    def attach(self, layer: torch.nn.Module) -> None:
        """Make an embedding layer know the pictures' ids."""
        plain = layer.forward

        def forward(ids: Tensor) -> Tensor:
            numbers = ids // _STRIDE
            found = plain(ids * (numbers == 0))
            for number in filter(None, numbers.unique().tolist()):
                own = numbers == number
                found[own] = self.looked_up(self._pictures[number - 1]).to(found)[ids[own] % _STRIDE]
            return found

        layer.forward = forward

    def looked_up(self, picture: Picture) -> Tensor:
        """What a pass of the language model is given."""
        return self.embeddings(picture)

    def embeddings(self, picture: Picture) -> Tensor:
        """(token, width), with the marks that the model puts round a picture."""
        if picture not in self._kept:
            self._kept[picture] = self._stored(picture)
            self._bytes += self._kept[picture].nbytes
        while self._bytes > MOST_IN_MEMORY and (oldest := next(iter(self._kept))) != picture:
            self._bytes -= self._kept.pop(oldest).nbytes
        return self._kept[picture]

    def is_stored(self, picture: Picture) -> bool:
        return self._file(picture).exists()

    def _file(self, picture: Picture) -> Path:
        digest = hashlib.sha256(f"{self._identity}\n{picture.key}".encode()).hexdigest()
        return home() / "cache" / "pictures" / f"{digest[:32]}.safetensors"

    def _stored(self, picture: Picture) -> Tensor:
        file = self._file(picture)
        with suppress(OSError, SafetensorError, KeyError):
            return load(file.read_bytes())["embeddings"]
        found, draft = self.encode(picture), file.with_name(f".{secrets.token_hex(6)}")
        with suppress(OSError):  # a full disk only costs time
            file.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(save({"embeddings": found}))
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
        return found

    def encode(self, picture: Picture) -> Tensor:
        """By the model's own pass, which knows how it arranges tiles and marks."""
        network, mark = self._network(), str(self._processor.image_token)
        inputs = self._processor(
            text=[mark], images=[[picture.open()]], add_special_tokens=False, return_tensors="pt"
        )
        if picture.alter:
            inputs["pixel_values"] = picture.alter(inputs["pixel_values"])

        def stop(module: Any, given: Any, named: Mapping[str, Any]) -> None:
            raise _Embedded(named["inputs_embeds"][0])

        self.encoded += 1
        with (
            network.get_decoder().register_forward_pre_hook(stop, with_kwargs=True),
            torch.autocast(network.device.type, enabled=False),
            torch.no_grad(),
        ):
            try:
                network(**inputs.to(network.device, network.dtype), use_cache=False)
            except _Embedded as embedded:
                return embedded.args[0].detach().cpu().contiguous()
        raise ModelError("The model never called its language model.")
