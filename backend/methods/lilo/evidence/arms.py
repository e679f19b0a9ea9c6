"""LILO and its five baselines on a simulated problem. Each arm takes a round's feedback and proposes.

All arms that fit a model share one acquisition search, so they differ only in what they learn from.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import numpy as np

from .. import prompts
from ..analysis import Analysis, Label, Labelling
from ..chat_judge import ChatJudge
from ..features import outcome_features, parameter_features
from ..outcomes import outcome_models
from ..pair_choice import pairs_to_label
from ..pairs import eubo, pairs_by_value
from ..proposing import Proposer
from ..ranking import analyse, utility_model
from ..space import Space
from ..state import Remark, State, Trial
from ..surface import Surface, root
from ..wishes import Wish
from .problems import Problem

#: Labels the trials of a state, given the last round's labelling.
Judge = Callable[[State, Labelling | None], Labelling]
#: What the decision maker says after a round, as (question, answer).
Voice = Callable[[State, Analysis | None], list[tuple[str, str]]]


@dataclass
class Arm:
    """Uniform random search, and what every other arm builds on."""

    problem: Problem
    state: State
    random: np.random.Generator
    #: The arm's estimate of each measured trial's utility, once it has one.
    estimate: np.ndarray | None = None
    feedback_items: int = 0
    labels: int = 0
    notices: list[str] = field(default_factory=list)
    #: Further metrics, by name, with one value for each round.
    checks: dict[str, list[float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.space = Space(self.state.spec)

    def measure(self, points: np.ndarray) -> None:
        trials = dict(self.state.trials)
        for point, y in zip(points, self.problem.measure(points).tolist(), strict=True):
            outcomes = dict(zip(self.problem.outcome_names, y, strict=True))
            key = str(len(trials) + 1)
            trials[key] = Trial(
                id=key,
                status="finished",
                round=self.state.round + 1,
                parameters=self.space.settings(point),
                outcomes=outcomes,
            )
        self.state = replace(self.state, trials=trials)

    def truth(self) -> np.ndarray:
        return true_utilities(self.problem, self.state)

    def learn(self) -> None:
        """Take the feedback on the trials so far."""

    def propose(self, count: int) -> np.ndarray:
        return self.space.from_unit(self.random.random((count, len(self.space.low))))

    def _search(self, utility: Surface | None, count: int, wishes: Sequence[Wish] = ()) -> np.ndarray:
        assert self.estimate is not None
        ranked = [self.state.measured[i].id for i in np.argsort(-self.estimate, kind="stable")]
        outcomes = outcome_models(self.state, self.estimate, self.notices) if wishes else {}
        trials = Proposer(self.state, ranked, wishes, utility, outcomes, self.notices).propose(count)
        return self.space.points([trial.parameters for trial in trials])


def true_utilities(problem: Problem, state: State) -> np.ndarray:
    return problem.utility(
        np.array([[trial.outcomes[name] for name in problem.outcome_names] for trial in state.measured])
    )


def oracle(problem: Problem) -> Judge:
    """Labels every chosen pair by the true utility: the most that any judge could make of those pairs."""

    def label(state: State, previous: Labelling | None) -> Labelling:
        truth = dict(zip(state.trials, true_utilities(problem, state), strict=True))
        pairs = [
            sorted(pair, key=truth.__getitem__)
            for pair in pairs_to_label(state, previous)
            if truth[pair[0]] != truth[pair[1]]
        ]
        return Labelling(
            judge="oracle",
            labels=[
                Label(winner=b, loser=a, votes_for=state.options.votes, source="oracle") for a, b in pairs
            ],
        )

    return label


@dataclass(kw_only=True)
class Listening(Arm):
    """An arm that the decision maker talks to. The oracle needs no words, and has no voice."""

    voice: Voice | None
    analysis: Analysis | None = None

    def learn(self) -> None:
        remarks = list(self.state.remarks)
        for question, text in self.voice(self.state, self.analysis) if self.voice else []:
            number = len(remarks) + 1
            remarks.append(
                Remark(
                    id=str(number),
                    order=number,
                    text=text,
                    question=question,
                    trials_then=len(self.state.trials),
                )
            )
        self.state = replace(self.state, remarks=remarks)
        self.feedback_items = len(self.state.transcript) if self.voice else 0


@dataclass(kw_only=True)
class Lilo(Listening):
    judge: Judge

    def learn(self) -> None:
        super().learn()
        labelling = self.judge(self.state, self.analysis.labelling if self.analysis else None)
        self.analysis = analyse(self.state, labelling)
        self.notices += self.analysis.notices
        self.estimate = -np.array(
            [self.analysis.standings[trial.id].rank for trial in self.state.measured], dtype=float
        )
        self.labels += len(labelling.labels) + len(labelling.ratings)
        truth = dict(zip(self.state.trials, self.truth(), strict=True))
        votes = [
            (label.votes_for, label.votes_against)[:: 1 if truth[label.winner] > truth[label.loser] else -1]
            for label in labelling.labels
            if truth[label.winner] != truth[label.loser]
        ]
        if votes:
            self.checks.setdefault("label_agreement", []).append(
                sum(right for right, _ in votes) / np.sum(votes)
            )
        if "swap_agreement" in labelling.checks:
            self.checks.setdefault("swap_agreement", []).append(labelling.checks["swap_agreement"])

    def propose(self, count: int) -> np.ndarray:
        assert self.analysis is not None
        utility = utility_model(
            self.state,
            parameter_features(self.state),
            self.analysis.labelling,
            self.analysis.labels,
            self.notices,
        )
        return self._search(utility, count, self.analysis.labelling.wishes)


def _ask_model(arm: Arm, proposer: ChatJudge, count: int, evidence: str) -> np.ndarray:
    """The model's own proposals, filled up with random points where it gave too few."""
    points = np.clip(proposer.suggest(arm.state, count, arm.notices, evidence), arm.space.low, arm.space.high)
    arm.checks.setdefault("random_fill", []).append(1 - len(points) / count)
    return np.vstack([points, Arm.propose(arm, count - len(points))])


@dataclass(kw_only=True)
class TwoStep(Lilo):
    """LILO's labels, but the chat model proposes from the settings and their estimated utility."""

    proposer: ChatJudge

    def propose(self, count: int) -> np.ndarray:
        assert self.analysis is not None
        rows = [
            (
                f"{prompts.row(self.state.trials[key], self.state.spec.parameters)}; estimated utility = "
                f"{s.utility:.3g}"
            )
            for key, s in self.analysis.standings.items()
        ]
        return _ask_model(
            self, self.proposer, count, "\n".join(["Trials so far, best first. Improve on the best:", *rows])
        )


@dataclass(kw_only=True)
class Direct(Listening):
    """No GP: the chat model proposes from the raw trials and the conversation."""

    proposer: ChatJudge

    def propose(self, count: int) -> np.ndarray:
        rows = [prompts.row(trial, self.state.spec.fields) for trial in self.state.measured]
        return _ask_model(self, self.proposer, count, "\n".join(["Trials so far:", *rows]))


class Imputing(Arm):
    """A model on the outcomes imputes every trial's utility, and a second GP maps the settings to that."""

    def propose(self, count: int) -> np.ndarray:
        from ..fitting import fit_regression

        assert self.estimate is not None
        return self._search(
            fit_regression(parameter_features(self.state), self.estimate, self.notices, "utility"), count
        )


@dataclass
class Preferential(Imputing):
    """The decision maker answers the pairs with the highest EUBO, exactly. Answers accumulate."""

    answers: list[tuple[int, int]] = field(default_factory=list)

    def learn(self) -> None:
        from ..fitting import fit_preferences

        features, truth = outcome_features(self.state), self.truth()
        if model := fit_preferences(features, self.answers, self.notices):
            pairs = pairs_by_value(eubo(model.mean(features), model.covariance(features, features)))
        else:
            pairs = [
                (a, b) for a, b in self.random.permutation(list(combinations(range(len(truth)), 2))).tolist()
            ]
        for a, b in [p for p in pairs if p not in self.answers and p[::-1] not in self.answers][
            : self.state.options.questions
        ]:
            first_wins = truth[a] > truth[b] if truth[a] != truth[b] else self.random.random() < 0.5
            self.answers.append((a, b) if first_wins else (b, a))
        model = fit_preferences(features, self.answers, self.notices)
        self.estimate = model.mean(features) if model else np.zeros(len(truth))
        self.feedback_items = self.labels = len(self.answers)


@dataclass
class TrueUtility(Imputing):
    """The decision maker reveals the exact utility of the unrated trials chosen by qEUBO."""

    rated: list[int] = field(default_factory=list)

    def learn(self) -> None:
        from ..fitting import fit_regression

        features, truth = outcome_features(self.state), self.truth()
        draws = np.zeros((len(truth), 512))  # with no model yet, the first trials are rated
        if self.rated:
            model = fit_regression(features[self.rated], truth[self.rated], self.notices, "utility")
            draws = model.mean(features)[:, None] + root(
                model.covariance(features, features)
            ) @ self.random.normal(size=draws.shape)
        best = np.full(512, -np.inf)
        for _ in range(min(self.state.options.questions, len(truth) - len(self.rated))):
            values = np.maximum(draws, best).mean(axis=1)
            values[self.rated] = -np.inf
            self.rated.append(int(values.argmax()))
            best = np.maximum(best, draws[self.rated[-1]])
        self.estimate = fit_regression(features[self.rated], truth[self.rated], self.notices, "utility").mean(
            features
        )
        self.feedback_items = self.labels = len(self.rated)
