"""The slow steps of a stored study: judging, fitting and proposing. Each result is kept until it is stale.

A page only reads, through the `kept_` methods, which load neither torch nor a model.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
from pydantic import ValidationError

from ...errors import ConflictError, InputError
from ...models import hub
from ...models.chat import ChatModel
from ...models.names import open_chat
from ...store.journal import Journal
from . import builtin_judge
from .analysis import Analysis, Question
from .builtin_judge import BuiltinJudge
from .chat_judge import ChatJudge
from .edits import add_trial
from .features import parameter_features
from .insight import Insight, insight
from .outcomes import OutcomeModel, outcome_models
from .proposing import MOST_AT_ONCE, Proposer
from .questions import builtin_questions, still_open
from .ranking import analyse, utility_model
from .state import State, digest
from .surface import Surface
from .wishes import Wish


@dataclass
class Rounds:
    journal: Journal
    progress: hub.Progress = hub.silent
    #: False where someone else downloads the built-in judge's models, and what is on disk must do.
    download: bool = True
    chat: Callable[[str], ChatModel] | None = None
    #: What fell back or ran short in the last proposal.
    notices: list[str] = field(default_factory=list)
    _no_download: str | None = None
    _utility: tuple[str, Surface | None, list[str]] | None = None

    def state(self) -> State:
        return State.of(self.journal.read())

    def kept_analysis(self) -> Analysis | None:
        """The last analysis, current or not."""
        try:
            return Analysis(**kept) if (kept := self.journal.derived("analysis")) else None
        except ValidationError:  # from another release; it is only worked out again
            return None

    def current(self) -> tuple[State, Analysis | None]:
        """The state, and the kept analysis if it is of that state."""
        state, analysis = self.state(), self.kept_analysis()
        return state, analysis if analysis and analysis.digest == state.digest else None

    def kept_wishes(self, state: State, analysis: Analysis | None) -> list[Wish]:
        """The wishes from the remarks read so far and from every correction."""
        readings = analysis.labelling.readings if analysis and state.options.builtin else {}
        return builtin_judge.standing_wishes(state, readings)

    def is_current(self, state: State, analysis: Analysis | None) -> bool:
        return (
            analysis is not None
            and analysis.digest == state.digest
            and not self._better_reader(state, analysis)
        )

    def _better_reader(self, state: State, analysis: Analysis) -> bool:
        judge = state.options.judge
        return state.options.builtin and builtin_judge.available_reader(judge) != analysis.labelling.reader

    def _chat_judge(self, state: State) -> ChatJudge:
        name = state.options.judge
        return ChatJudge(self.chat(name) if self.chat else open_chat(name, self.progress), self.progress)

    def _with_builtin(self, state: State, work: Callable[[BuiltinJudge], Any]) -> Any:
        memory = self.journal.derived("readings") or {}
        try:
            return work(
                BuiltinJudge(builtin_judge.available_reader(state.options.judge), memory, self.progress)
            )
        finally:
            self.journal.keep_derived("readings", memory)

    def analysis(self, state: State) -> Analysis:
        if (
            state.options.builtin
            and self.download
            and not self._no_download
            and (state.transcript or state.spec.prior)
        ):
            self._no_download = builtin_judge.download(state.options.judge, self.progress)
        kept = self.kept_analysis()
        if kept and self.is_current(state, kept):
            return kept
        if state.options.builtin:
            labelling = self._with_builtin(state, lambda judge: judge.label(state))
            if self._no_download:
                labelling.notices.append(f"Your words were read with {labelling.reader}. {self._no_download}")
        elif kept and kept.words_digest == state.words_digest:  # only the person's own verdicts changed
            labelling = kept.labelling
        else:
            labelling = self._chat_judge(state).label(state, kept.labelling if kept else None)
        labelling.said = {remark.id: remark.text for remark in state.transcript}
        self.progress(0.8, "Ranking the trials")
        result = analyse(state, labelling)
        self.journal.keep_derived("analysis", result.model_dump(mode="json"))
        return result

    def kept_questions(self, state: State, analysis: Analysis | None) -> list[Question] | None:
        """The open questions, or None if they have yet to be written."""
        if state.options.builtin:
            return (
                builtin_questions(state, analysis) if analysis and analysis.digest == state.digest else None
            )
        kept = self.journal.derived("questions")
        if not kept or kept["digest"] != _interview_digest(state):
            return None
        return still_open(state, [Question(**question) for question in kept["questions"]], *kept["since"])

    def questions(self, state: State) -> list[Question]:
        if state.options.builtin:
            return builtin_questions(state, self.analysis(state))
        if (questions := self.kept_questions(state, None)) is None:
            questions = self._chat_judge(state).interview(state)
            # A question may come again in a new round, and is then open again.
            since = max((remark.order for remark in state.remarks), default=0), len(state.skipped)
            dumped = [question.model_dump(mode="json") for question in questions]
            self.journal.keep_derived(
                "questions", {"digest": _interview_digest(state), "questions": dumped, "since": since}
            )
        return questions

    def kept_outcomes(self, state: State) -> dict[str, OutcomeModel] | None:
        kept = self.journal.derived("outcomes")
        if not kept or kept["digest"] != state.data_digest:
            return None
        return outcome_models(state, np.zeros(len(state.measured)), [], kept["models"])

    def outcomes(self, state: State, analysis: Analysis) -> dict[str, OutcomeModel]:
        if (models := self.kept_outcomes(state)) is None:
            self.progress(0.85, "Modelling the outcomes")
            merit = np.array([-analysis.standings[trial.id].rank for trial in state.measured])
            models = outcome_models(state, merit, self.notices)
            self.journal.keep_derived(
                "outcomes",
                {"digest": state.data_digest, "models": {n: m.stored() for n, m in models.items()}},
            )
        return models

    def _utility_model(self, state: State, analysis: Analysis) -> Surface | None:
        key = digest(state.digest, analysis.labelling.reader)
        if self._utility is None or self._utility[0] != key:
            self.progress(0.9, "Fitting the preference model")
            notices: list[str] = []
            self._utility = (
                key,
                utility_model(state, parameter_features(state), analysis.labelling, analysis.labels, notices),
                notices,
            )
        self.notices += self._utility[2]
        return self._utility[1]

    def kept_insight(self, state: State) -> Insight | None:
        kept = self.journal.derived("insight")
        return Insight(**kept["insight"]) if kept and kept["digest"] == _insight_digest(state) else None

    def insight(self, state: State) -> Insight:
        analysis = self.analysis(state)
        if (found := self.kept_insight(state)) is None:
            found = insight(
                state, analysis, self._utility_model(state, analysis), self.outcomes(state, analysis)
            )
            self.journal.keep_derived(
                "insight", {"digest": _insight_digest(state), "insight": found.model_dump()}
            )
        return found

    def propose(self, count: int) -> list[str]:
        """Add up to `count` pending trials and return their ids."""
        if isinstance(count, bool) or not isinstance(count, Integral) or not 1 <= count <= MOST_AT_ONCE:
            raise InputError(f"Ask for 1 to {MOST_AT_ONCE} trials at a time, not {count!r}.")
        for _ in range(3):
            state, self.notices = self.state(), []
            analysis = self.analysis(state)
            proposer = Proposer(
                state,
                list(analysis.standings),
                analysis.labelling.wishes,
                self._utility_model(state, analysis),
                self.outcomes(state, analysis),
                self.notices,
            )
            self.progress(0.95, "Choosing the next trials")
            trials = proposer.propose(
                int(count), **self._prior_knowledge(state, count) if proposer.utility is None else {}
            )
            with self.journal.edit() as edit:
                now = State.of(edit.entries)
                # A remark made meanwhile can wait for the next batch; new trials, ranges or limits cannot.
                if (now.spec, now.trials.keys(), now.corrections) == (
                    state.spec,
                    state.trials.keys(),
                    state.corrections,
                ):
                    edit.description = (
                        f"Proposed {len(trials)} trial{'s' * (len(trials) != 1)} for round {state.round + 1}"
                    )
                    return [add_trial(edit, trial) for trial in trials]
        raise ConflictError("The study kept changing while trials were being chosen. Ask again.")

    def _prior_knowledge(self, state: State, count: int) -> dict[str, Any]:
        if not state.spec.prior:
            return {}
        if state.options.builtin:
            return {"hunches": self._with_builtin(state, lambda judge: judge.hunches(state))}
        return {"suggested": self._chat_judge(state).suggest(state, count, self.notices)}


def _interview_digest(state: State) -> str:
    """A chat judge asks once a round: again when the results of a batch are all in."""
    open_rounds = {t.round for t in state.trials.values() if t.status == "pending" and t.round == state.round}
    return digest(
        state.options.judge,
        state.options.questions,
        [t.id for t in state.measured if t.round not in open_rounds],
    )


def _insight_digest(state: State) -> str:
    reader = state.options.builtin and builtin_judge.available_reader(state.options.judge)
    return digest(state.digest, reader, state.spec.constraints, list(state.trials))
