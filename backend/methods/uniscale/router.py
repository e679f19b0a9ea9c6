"""The saved policy: it chooses, says why, and keeps learning."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from threading import RLock
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from pydantic import TypeAdapter

from ...errors import InputError, ModelError, unknown, validating
from ...files import limits
from ...models.names import open_chat
from . import costs
from .actions import Action, Model, size_in
from .answering import Answerer
from .bandit import WARM_UP, LinUCB, decide
from .settings import Effort
from .space import Space

FORMAT = 1


class Choice(NamedTuple):
    """`samples` is `trees` times `candidates`. Only `Router.answer` fills the last three."""

    id: int
    model: str
    samples: int
    trees: int
    candidates: int
    kept: int
    reason: str
    text: str | None = None
    score: float | None = None
    cost: float | None = None

    @property
    def action(self) -> Action:
        return Action(self.model, self.trees, self.candidates, self.kept)


@dataclass
class Waiting:
    action: int
    query: list[float]
    score: float | None = None
    cost: float | None = None


@dataclass
class State:
    space: Space
    weights: costs.Weights
    unit: str
    limits: tuple[float, float]
    warm_up: int = 0
    seed: int = 0
    chosen: int = 0
    learnt: int = 0
    removed: list[str] = field(default_factory=list)
    waiting: dict[int, Waiting] = field(default_factory=dict)
    effort: Effort | None = None


_STATE = TypeAdapter(State)


def _checked(name: str, value: float | None, most: float) -> float:
    if value is None:
        return math.nan
    if (
        not isinstance(value, int | float | np.number | np.bool_)
        or not 0 <= value <= most
        or value == math.inf
    ):
        raise InputError(f"{name} must be a number from 0{' to 1' if most == 1 else ' up'}, not {value!r}.")
    return float(value)


class Router:
    """Load one from a run's `policy`. Threads may share it. It is written to disk only by `save`."""

    def __init__(self, state: State, bandit: LinUCB) -> None:
        self._state, self._bandit, self._lock = state, bandit, RLock()
        self._open_chat = cache(open_chat)
        self._refresh()

    def _refresh(self) -> None:
        self._weights = np.array(self._state.weights)
        self._allowed = np.array([a.model not in self._state.removed for a in self._state.space.actions])

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Router:
        return cls(*read_policy(Path(path)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it with the choices that await feedback. An earlier file is replaced whole or not at all."""
        path, bandit = Path(path), self._bandit
        with self._lock:
            learnt = {name: getattr(bandit, name).tolist() for name in ("gram", "inverse", "sums")}
            learnt |= {"alpha": bandit.alpha, "memory": bandit.memory}
            content = {
                "uniscale_policy": FORMAT,
                "state": _STATE.dump_python(self._state, mode="json"),
                **learnt,
            }
        draft = path.parent / f".{uuid4().hex}.part"
        try:
            draft.write_text(json.dumps(content), "utf-8")
            draft.replace(path)
        except OSError as error:
            if path.parent.is_dir():
                draft.unlink(missing_ok=True)
            raise InputError(f"{path} cannot be written: {error.strerror}.") from None

    @property
    def models(self) -> list[str]:
        return [model.name for model in self._state.space.models if model.name not in self._state.removed]

    def choose(self, question: str, *, without: Collection[str] = ()) -> Choice:
        """The setting for this question. `without` names models that cannot take it."""
        if not isinstance(question, str):
            raise InputError(f"The question must be text, not {type(question).__name__}.")
        query = self._state.space.encoder.one(question)
        with self._lock:
            state, allowed = self._state, self._allowed
            actions = state.space.actions
            if without:
                allowed = allowed & np.array([action.model not in without for action in actions])
                if not allowed.any():
                    raise InputError("No model is left to choose from.")
            if state.chosen < state.warm_up:
                rng = np.random.default_rng([state.seed, state.chosen])
                place, why = int(rng.choice(np.flatnonzero(allowed))), WARM_UP
            else:
                expected, bonus = self._bandit.assess(state.space.features(query), self._weights)
                place, why = decide(actions, expected, bonus, allowed)
            state.chosen += 1
            state.waiting[state.chosen] = Waiting(place, query)
            action = actions[place]
            return Choice(state.chosen, action.model, action.samples, *action[1:], why)

    def learn(
        self,
        choice: int,
        correct: float | None = None,
        *,
        score: float | None = None,
        cost: float | None = None,
        failed: bool = False,
    ) -> None:
        """Say how the choice with this id turned out, at any later time. A failed call teaches nothing."""
        with self._lock:
            state = self._state
            if not isinstance(choice, int) or (waiting := state.waiting.get(choice)) is None:
                raise InputError(f"No choice with the id {choice!r:.40} is waiting for feedback.")
            if not failed:
                right = _checked("correct", correct, 1)
                rated = _checked("score", waiting.score if score is None else score, 1)
                if math.isnan(right) and math.isnan(rated):
                    raise InputError("Give correct, a verifier's score, or failed=True.")
                action = state.space.actions[waiting.action]
                paid = _checked("cost", waiting.cost if cost is None else cost, math.inf)
                if math.isnan(paid):
                    paid = action.samples * next(
                        m.cost or 0 for m in state.space.models if m.name == action.model
                    )
                x = state.space.features(waiting.query)[waiting.action]
                self._bandit.learn(x, costs.targets(right, rated, paid, state.limits))
                state.learnt += 1
            del state.waiting[choice]

    def answer(self, question: str, *, numeric: bool = False) -> Choice:
        """Choose, and call a live policy's models. If one model's calls fail, the next is tried."""
        if (effort := self._state.effort) is None:
            raise InputError("A replayed policy knows no endpoints. Use choose, and call the model yourself.")
        answerer = Answerer(effort, self._open_chat)
        failures: dict[str, str] = {}
        while len(failures) < len(self.models):
            choice = self.choose(question, without=failures)
            try:
                attempt = answerer.answer(question, choice.action, numeric)
                if attempt.text is None:
                    raise ModelError(attempt.error)
            except ModelError as error:
                self.learn(choice.id, failed=True)
                failures[choice.model] = str(error)
                continue
            waiting = self._state.waiting[choice.id]
            waiting.score, waiting.cost = attempt.score, attempt.cost
            why = choice.reason + "".join(f" {name} failed." for name in failures)
            return choice._replace(reason=why, text=attempt.text, score=attempt.score, cost=attempt.cost)
        raise ModelError(f"Every model failed. {' '.join(failures.values())}")

    def set_objective(self, objective: str = "quality", cost_weight: float | None = None) -> None:
        """All that it has learnt applies to the new objective at once."""
        with self._lock:
            self._state.weights = costs.weights_for(objective, cost_weight)
            self._refresh()

    def add_model(self, name: str, **facts: float) -> None:
        """Offer a model at the others' efforts, or bring back a removed one.

        Give `cost` (of one answer) or, for a live policy, prices; and `size` if the others have one.
        """
        with self._lock:
            state, space = self._state, self._state.space
            if name in self.models:
                raise InputError(f"The policy already has {name}.")
            if name in state.removed:
                state.removed.remove(name)
                return self._refresh()
            with validating(f"The model {name}"):
                model = Model.model_validate({"name": name, "size": size_in(name), **facts})
            if effort := state.effort:
                effort = effort.model_copy(update={"models": [*effort.models, model]})
                if costs.unit_of([*effort.models, *filter(None, [effort.judge()])]) != state.unit:
                    raise InputError(f"This policy counts {state.unit}. Give {name} price_in and price_out.")
                model = with_typical_cost(model, effort, state.unit)
            if model.cost is None or (space.by_size and model.size is None):
                raise InputError(f"Give {name} a cost{' and a size' * space.by_size}, as the others have.")
            efforts = sorted(
                {action[1:] for action in space.actions if model.search or action.candidates == 1}
            )
            state.space = space.extended(model, [Action(name, *each) for each in efforts])
            state.effort = effort
            self._bandit.widen(state.space.width)
            return self._refresh()

    def remove_model(self, name: str) -> None:
        with self._lock:
            if name not in self.models:
                raise unknown("model", name, self.models)
            if len(self.models) == 1:
                raise InputError(f"{name} is the policy's last model.")
            self._state.removed.append(name)
            self._refresh()


def with_typical_cost(model: Model, effort: Effort, unit: str) -> Model:
    cost = costs.call_cost(model, unit, effort.intensity, 100, effort.max_tokens / 2, 1)
    return model.model_copy(update={"cost": cost})


def needs_embedder(path: Path) -> bool:
    return b'"kind": "embedding"' in path.read_bytes()


def read_policy(path: Path) -> tuple[State, LinUCB]:
    try:
        with path.open("rb") as file:
            content = json.loads(file.read(limits.MAX_BYTES))
        if (version := content["uniscale_policy"]) == FORMAT:
            state = _STATE.validate_python(content["state"])
            width, memory = state.space.width, content["memory"]
            bandit = LinUCB(width, float(content["alpha"]), memory and int(memory))
            for name, columns in (("gram", width), ("inverse", width), ("sums", 3)):
                setattr(bandit, name, np.asarray_chkfinite(content[name], float).reshape(width, columns))
            np.linalg.cholesky(bandit.inverse + bandit.inverse.T)  # or some variance would be negative
            state.space.encoder.check()
            return state, bandit
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except ModelError:
        raise
    except (ValueError, KeyError, TypeError, ArithmeticError, RecursionError):
        raise InputError(f"{path.name} is not a UniScale policy, or is damaged.") from None
    raise InputError(f"{path.name} has policy format {version!r:.20}. Upgrade Methodlab to read it.")
