"""The one network in memory: frozen weights, and a LoRA adapter to swap, gate or switch off."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from ..errors import ModelError
from ..models import adapters, devices, hub, warm
from ..models.drafts import Draft
from ..models.engine import Engine, Span, speeds_up
from ..models.hub import Progress
from ..models.local import LocalModel, local_model
from ..models.plain_engine import PlainEngine
from ..models.weights import centre_logits
from ..wording import size
from . import lora, packing
from .examples import Example
from .recipe import Recipe

#: Gives each row of a pass the factor on the adapter's output.
Gate = Callable[[Sequence[Span]], Tensor]
#: Sees the residual stream, and may return another.
Tap = Callable[[Tensor], Tensor | None]


class Trainee:
    """Only the tokenizer is loaded at first, so that data can be checked before the weights are."""

    def __init__(self, name: str, progress: Progress = hub.silent, precision: str = "auto") -> None:
        """`name` is a local model's. If it is an adapter's, that is merged into its base."""
        source = name.removeprefix("local:").strip()
        #: The adapter that is merged into the frozen weights.
        self.beneath = adapters.located(source)
        self.base = adapters.base_of(self.beneath) if self.beneath else source
        if self.beneath:
            adapters.refuse_unmergeable(self.beneath)
            if lora.factors(self.beneath) is None:
                raise ModelError(f"{name} is not a plain LoRA adapter. Merge it, and give the merged folder.")
            hub.note_revision(source, self.beneath)
        self.device = devices.best_device()
        self.half = precision == "auto" and devices.best_precision(self.device) == "bfloat16"
        # Before the download. Weights that are stored in 32 bits may load in half of that.
        _refuse_too_large(self.base, hub.stored_size(self.base) // 2, self.device)
        self.model = local_model(self.base, progress)
        self.packs = speeds_up(self.model.config)
        self._frozen: Any = None
        self._peft: Any = None
        self._gate: Gate | None = None
        self._factors: Tensor | None = None
        #: Whose tokens the rows of the latest pass are.
        self.spans: Sequence[Span] = ()

    @classmethod
    def using(cls, adapter: Path, progress: Progress = hub.silent, *, alone: bool = False) -> Trainee:
        """With a saved adapter on. `alone` is as it was saved."""
        beneath = adapter / adapters.BENEATH
        trainee = cls(str(beneath) if alone and beneath.is_dir() else adapters.base_of(adapter), progress)
        trainee.load(adapter)
        return trainee

    @property
    def network(self) -> Any:
        """transformers' own model, with the adapter's layers in it."""
        if self._frozen is None:
            warm.clear()
            dtype = torch.bfloat16 if self.half else torch.float32
            _refuse_too_large(self.base, _weights(self.model.folder) * dtype.itemsize, self.device)
            with self.model.loading():
                network = self._loaded(dtype)
            network = lora.merged(network, self.beneath) if self.beneath else network
            if self.half:
                centre_logits(network)
            if self.packs:
                network.set_attn_implementation(packing.NAME)
            _without_dropout(network)
            self._frozen = network.requires_grad_(False).eval().to(self.device)
        return self._frozen

    def _loaded(self, dtype: torch.dtype) -> Any:
        from transformers import AutoModelForCausalLM

        return AutoModelForCausalLM.from_pretrained(self.model.folder, dtype=dtype, use_safetensors=True)

    @property
    def trained(self) -> dict[str, nn.Parameter]:
        return {name: each for name, each in self.network.named_parameters() if "lora_" in name}

    def fresh(self, recipe: Recipe, seed: int) -> None:
        """A new adapter, which changes nothing yet, in place of the last."""
        self.drop()
        torch.manual_seed(seed)
        self._adopt(lora.added(self.network, recipe))

    def load(self, adapter: Path) -> None:
        self.drop()
        self._adopt(lora.loaded(self.network, adapter))

    def drop(self) -> None:
        if self._peft:
            self._peft.unload()
        self._peft = self._gate = self._factors = None

    def absorb(self, adapter: Path) -> None:
        """Make an adapter part of the frozen weights."""
        if self.beneath:
            raise ModelError("The model is an adapter already, and this set-up has to merge one of its own.")
        self.drop()
        self.beneath = adapter
        if self._frozen is not None:
            self._frozen = lora.merged(self._frozen, adapter)

    def release(self) -> None:
        """Make room for another model, such as a judge. The weights load again when they are needed."""
        self.drop()
        self._frozen = None
        devices.release_memory()

    def save(self, folder: Path, *, alone: bool = False) -> Path:
        """A folder that plain peft loads on the base. Unless `alone`, it includes the adapter beneath."""
        lora.save(self._peft, self.base, folder)
        if self.beneath and not alone:
            lora.stack(folder, self.beneath)
        elif self.beneath:
            lora.copy(self.beneath, folder / adapters.BENEATH)
        return folder

    def _adopt(self, peft: Any) -> None:
        self._peft = peft.eval()
        for layer in lora.layers(peft):
            layer.cast_input_dtype_enabled = not self.half  # autocast would only turn it back
            layer.lora_A["default"].register_forward_hook(self._scaled)

    def _scaled(self, module: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        if self._factors is None:
            return output
        return output * self._factors.to(output).view(*output.shape[:-1], 1)

    def gate(self, gate: Gate | None) -> None:
        """Until the adapter is replaced. A pass's factors stay for its recomputation, until the next."""
        self._gate, self._factors = gate, None

    def _watch(self, spans: Sequence[Span]) -> None:
        self.spans, self._factors = spans, self._gate(spans) if self._gate else None

    def off(self) -> AbstractContextManager[Any]:
        """The frozen model, as a reference."""
        return self._peft.disable_adapter() if self._peft else nullcontext()

    def _precision(self) -> AbstractContextManager[Any]:
        return devices.mixed_precision(self.device) if self.half else nullcontext()

    def layout(self, texts: Sequence[list[int]], apart: Sequence[Hashable] | None = None) -> packing.Layout:
        return packing.packed(texts, self.device, apart) if self.packs else packing.padded(texts, self.device)

    def logits(self, layout: packing.Layout, places: Sequence[int]) -> Tensor:
        """(place, vocabulary). They are worked out nowhere else."""
        rows = torch.tensor(places, device=self.device, dtype=torch.long)
        self._watch(layout.spans)
        # Through a hook, so that whatever the architecture does to its logits afterwards is still done.
        head = self.network.get_output_embeddings()
        with head.register_forward_pre_hook(lambda _, x: x[0].flatten(0, 1)[rows][None]), self._precision():
            return self.network(**layout.inputs, use_cache=False).logits[0]

    @property
    def blocks(self) -> nn.ModuleList:
        count = self.model.config.get_text_config().num_hidden_layers
        lists = (each for each in self.network.modules() if isinstance(each, nn.ModuleList))
        if (found := next((each for each in lists if len(each) == count), None)) is None:
            raise ModelError(f"The blocks of {self.base} cannot be found.")
        return found

    @contextmanager
    def tapped(self, taps: dict[int, Tap]) -> Iterator[None]:
        """Tap the residual stream after so many blocks. After 0 it holds the embeddings."""

        def hook(tap: Tap) -> Callable[..., Any]:
            def call(module: nn.Module, inputs: Any, output: Any) -> Any:
                several = isinstance(output, tuple)
                changed = tap(output[0] if several else output)
                return (changed, *output[1:]) if several and changed is not None else changed

            return call

        modules = [self.network.get_input_embeddings(), *self.blocks]
        with ExitStack() as stack:
            for depth, tap in taps.items():
                stack.enter_context(modules[depth].register_forward_hook(hook(tap)))
            yield

    def states(self, examples: Sequence[Example], depths: Sequence[int]) -> list[Tensor]:
        """For each example of one pass, the residual stream as (depth, token, width), in float32."""
        layout, seen = self.layout([each.tokens for each in examples]), dict[int, Tensor]()
        taps: dict[int, Tap] = {d: lambda h, d=d: seen.update({d: h.flatten(0, 1)}) for d in depths}  # type: ignore[misc]
        self.network.eval()
        with torch.no_grad(), self.tapped(taps):
            self.logits(layout, [0])
        stacked = torch.stack([seen[depth].float() for depth in depths]).cpu()
        return [stacked[:, places] for places in layout.places]

    @contextmanager
    def writing(self) -> Iterator[LocalModel]:
        """The network as it is now, behind the batched engine."""
        network = self.network.eval()
        precision: devices.Precision = "bfloat16" if self.half else "float32"
        engine = Engine(network, self.device, precision) if self.packs else PlainEngine(network, self.device)
        engine.watch = self._watch
        try:
            with self._precision():
                yield self.model.through(engine)
        finally:
            if self.packs:
                network.set_attn_implementation(packing.NAME)

    def replies(
        self,
        prompts: Sequence[list[int]],
        max_tokens: int,
        progress: Callable[[float], object] = lambda done: None,
    ) -> list[str]:
        """Greedy ones, as text."""
        return [self.model.decode(each.tokens).strip() for each in self.write(prompts, max_tokens, progress)]

    def write(
        self,
        prompts: Sequence[list[int]],
        max_tokens: int,
        progress: Callable[[float], object] = lambda done: None,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[Draft]:
        drafts = [
            Draft(
                prompt,
                min(max_tokens, self.model.context_length - len(prompt)),
                stops=self.model.stops,
                temperature=temperature,
                seed=seed << 32 | number,
            )
            for number, prompt in enumerate(prompts)
        ]
        with self.writing() as model:
            for _ in model.write(drafts):
                progress(sum(each.finished for each in drafts) / max(len(drafts), 1))
        return drafts


def _without_dropout(network: nn.Module) -> None:
    """Reference scores have none, so the frozen weights' own would pass for something learned."""
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        for name in ("dropout", "attention_dropout", "activation_dropout", "layerdrop"):
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)


def _weights(folder: Path) -> int:
    """How many numbers the files hold, from their headers."""
    count = 0
    for path in folder.glob("*.safetensors"):
        with suppress(SafetensorError), safe_open(path, "pt") as file:  # loading names the damage
            count += sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys())  # noqa: SIM118
    return count


def _refuse_too_large(name: str, needed: int, device: str) -> None:
    if needed > (room := devices.memory(device)):
        raise ModelError(
            f"{name} does not fit: its weights take at least {size(needed)}, and this {device.upper()} has "
            f"{size(room)} of memory. Choose a smaller model."
        )
