"""One feature vector for each pair of a question and an action."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from pydantic import BaseModel

from .actions import Action, Model
from .costs import limits_of, on_scale
from .texts import Encoder, Kind


def _describe(action: Action, model: Model) -> str:
    return (
        f"The {'reasoning ' * model.reasoning}language model {model.name} makes {action.trees} independent "
        f"attempts, with {action.candidates} candidates for each step, of which it keeps {action.kept}."
    )


class Space(BaseModel):
    """x = [g; q; q ⊗ g_short], for a question q and an action g.

    g_short = (1, log size, log samples, reasoning). Without the product, the best action would be the same
    for every question. Each model's own entries come last, so that adding a model only lengthens x.
    """

    models: list[Model]
    actions: list[Action]
    encoder: Encoder
    #: Embeds each action's description, which then joins g_short.
    describer: Encoder | None = None
    #: Whether q also meets each model's indicator, for models that differ in more than size.
    specialists: bool = False
    #: Where not every size is known, cost stands in for it.
    by_size: bool
    sizes: tuple[float, float]
    most_samples: int

    @classmethod
    def fit(
        cls,
        models: Sequence[Model],
        actions: Sequence[Action],
        encoder: Encoder,
        specialists: bool = False,
        action_text: bool = False,
    ) -> Space:
        by_size, named = all(each.size for each in models), {each.name: each for each in models}
        descriptions = [_describe(action, named[action.model]) for action in actions]
        embedding: Kind = "embedding"
        return cls(
            models=list(models),
            actions=list(actions),
            encoder=encoder,
            describer=Encoder.fit(embedding, descriptions, 4) if action_text else None,
            specialists=specialists,
            by_size=by_size,
            sizes=limits_of((each.size if by_size else each.cost) or 0 for each in models),
            most_samples=max(action.samples for action in actions),
        )

    def extended(self, model: Model, actions: Sequence[Action]) -> Space:
        kept = {name: getattr(self, name) for name in Space.model_fields}
        return Space(**kept | {"models": [*self.models, model], "actions": [*self.actions, *actions]})

    @cached_property
    def _layout(self) -> tuple[np.ndarray, np.ndarray]:
        """Each entry of x is a factor of the action's, times one entry of (1, q): the factors and places."""
        named = {each.name: each for each in self.models}
        owners = [named[action.model] for action in self.actions]
        size = on_scale([(m.size if self.by_size else m.cost) or 0 for m in owners], self.sizes)
        effort = on_scale([action.samples for action in self.actions], (1, self.most_samples))
        one = np.ones(len(owners))
        short = [one, size, effort, np.array([float(model.reasoning) for model in owners])]
        if self.describer:
            short += list(self.describer(list(map(_describe, self.actions, owners))).T[1:])
        search = np.log([[action.candidates, action.kept] for action in self.actions]).T / math.log(4)
        query = range(1, len(self.encoder.axes) + 1)
        entries = [(factor, 0) for factor in (*short, size * effort, *search)]
        entries += [(factor, place) for factor in (one, *short) for place in query]
        for name in named:
            indicator = np.array([0.5 * (model.name == name) for model in owners])
            entries += [(indicator, place) for place in (0, *(query if self.specialists else ()))]
        return np.column_stack([factor for factor, _ in entries]), np.array([place for _, place in entries])

    @property
    def width(self) -> int:
        return len(self._layout[1])

    def features(self, query: Iterable[float]) -> np.ndarray:
        """(actions, width), for one encoded question."""
        factors, places = self._layout
        return factors * np.array([1.0, *query]).take(places)
