"""A transformers decoder whose every MLP computes E_core(x) + Σ m_i E_i(x)."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from ...errors import ModelError

#: The names of an MLP's linear layers. The last one writes to the residual stream.
_LAYOUTS = (
    ("gate_proj", "up_proj", "down_proj"),
    ("up_proj", "down_proj"),
    ("c_fc", "c_proj"),
    ("dense_h_to_4h", "dense_4h_to_h"),
)
#: Their MLP adds the residual itself, or its width cannot be set in the configuration.
_UNSUITED = ("bloom", "mpt", "falcon", "openai-gpt", "gpt_neo")


def _layout(mlp: nn.Module) -> tuple[str, ...] | None:
    weighted = {n: type(child) for n, child in mlp.named_children() if any(True for _ in child.parameters())}
    plain = set(weighted.values()) <= {nn.Linear, Conv1D}
    return next((names for names in _LAYOUTS if plain and set(names) == set(weighted)), None)


def mlp_names(network: Any) -> list[str]:
    """Where each block's MLP is, or an error if modules cannot stand beside them."""
    names = [name for name, _ in network.named_modules() if name.endswith(".mlp")]
    kind = network.config.model_type
    if kind in _UNSUITED or not names or not all(_layout(network.get_submodule(name)) for name in names):
        raise ModelError(
            f"Modules cannot be added to a '{kind}' model. GRAM needs a plain MLP in each block, as in "
            "Llama, Mistral, Qwen, Gemma, SmolLM, GPT-2 and Pythia."
        )
    return names


def _matrix(layer: Any) -> Tensor:
    """As (outputs, inputs), which GPT-2 stores the other way round."""
    return layer.weight.data.T if isinstance(layer, Conv1D) else layer.weight.data


def _like(layer: Any, matrix: Tensor, bias: Tensor) -> nn.Module:
    """A layer of the same kind with these weights, and with the bias if that kind has one."""
    outputs, inputs = matrix.shape
    with torch.device("meta"):
        made: Any = Conv1D(outputs, inputs) if isinstance(layer, Conv1D) else nn.Linear(inputs, outputs)
    made.weight = nn.Parameter((matrix.T if isinstance(layer, Conv1D) else matrix).contiguous())
    made.bias = None if layer.bias is None else nn.Parameter(bias)
    return made


def _rebuilt(mlp: nn.Module, layers: Mapping[str, nn.Module]) -> nn.Module:
    """The same class and activation round other layers."""
    return copy.deepcopy(mlp, {id(getattr(mlp, name)): layer for name, layer in layers.items()})


def narrow(mlp: nn.Module, width: int, *, silent: bool) -> nn.Module:
    """A module like `mlp`, drawn from N(0, 0.02²). A `silent` one starts with an output of zero."""
    *inputs, output = _layout(mlp) or ()
    hidden = _matrix(getattr(mlp, output)).shape[0]
    made = {n: _like(getattr(mlp, n), 0.02 * torch.randn(width, hidden), torch.zeros(width)) for n in inputs}
    last = torch.zeros(hidden, width) if silent else 0.02 * torch.randn(hidden, width)
    return _rebuilt(mlp, made | {output: _like(getattr(mlp, output), last, torch.zeros(hidden))})


def joined(parts: list[tuple[nn.Module, float]]) -> nn.Module:
    """One MLP that computes the weighted sum of several, with their hidden units side by side."""
    first = parts[0][0]
    *inputs, output = _layout(first) or ()

    def bias(layer: Any) -> Tensor:
        return _matrix(layer).new_zeros(len(_matrix(layer))) if layer.bias is None else layer.bias.data

    made = {}
    for name in inputs:
        layers = [getattr(mlp, name) for mlp, _ in parts]
        made[name] = _like(layers[0], torch.cat([*map(_matrix, layers)]), torch.cat([*map(bias, layers)]))
    matrix = torch.cat([level * _matrix(getattr(mlp, output)) for mlp, level in parts], 1)
    summed = torch.stack([level * bias(getattr(mlp, output)) for mlp, level in parts]).sum(0)
    return _rebuilt(first, made | {output: _like(getattr(first, output), matrix, summed)})


class Routed(nn.Module):
    """An ordinary model, the `core`, and beside it one module for each topic. With none, it is a dense model.

    The modules join through hooks, so the core stays a model that transformers saves and loads as it is.
    """

    def __init__(self, core: Any, count: int = 0, width: int = 0, *, silent: bool = False) -> None:
        super().__init__()
        self.core, self._places = core, mlp_names(core)
        mlps = [core.get_submodule(name) for name in self._places]
        #: By topic, then by block.
        self.topics: Any = nn.ModuleList(
            nn.ModuleList(narrow(mlp, width, silent=silent) for mlp in mlps) for _ in range(count)
        )

    @property
    def device(self) -> torch.device:
        return self.core.device

    def trained(self, modules: Iterable[int], core: bool) -> list[nn.Parameter]:
        """The parameters of these groups. The groups are disjoint, and together hold every parameter."""
        groups = [self.core] * core + [self.topics[topic] for topic in modules]
        return [each for group in groups for each in group.parameters() if each.requires_grad]

    def forward(self, tokens: Tensor, levels: Mapping[int, float], head: bool = True, **options: Any) -> Any:
        """The core's output with the modules at these `levels`. One that is off is not run at all."""
        on = [(self.topics[topic], level) for topic, level in levels.items() if level]

        def adding(block: int) -> Any:
            return lambda mlp, given, out: sum((level * each[block](*given) for each, level in on), out)

        hooks = [
            self.core.get_submodule(name).register_forward_hook(adding(block))
            for block, name in enumerate(self._places if on else ())
        ]
        try:
            return (self.core if head else self.core.base_model)(tokens, **{"use_cache": False, **options})
        finally:
            for hook in hooks:
                hook.remove()

    def dense(self, levels: Mapping[int, float]) -> Any:
        """An ordinary model that computes this profile, and holds nothing of a module that is off."""
        model = copy.deepcopy(self.core)
        for block, name in enumerate(self._places):
            kept = [(self.topics[topic][block], level) for topic, level in levels.items() if level]
            model.set_submodule(name, mlp := joined([(self.core.get_submodule(name), 1.0), *kept]))
        width = _matrix(getattr(mlp, (_layout(mlp) or ())[-1])).shape[1]
        setattr(model.config, "n_inner" if hasattr(model.config, "n_inner") else "intermediate_size", width)
        return model
