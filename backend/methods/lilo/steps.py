"""What the LILO page hands to the pool's interactive worker, which shares the app's data folder."""

from __future__ import annotations

from typing import Literal

from ...experiment import Context, Result, Settings
from ...models.hub import Progress, silent
from ...store.journal import Journal
from .chat_judge import ChatJudge
from .examples import EXAMPLES
from .rounds import Rounds
from .study import KIND, Study


class Step(Settings):
    study: str
    action: Literal["rank", "questions", "propose", "insight", "measure"]
    count: int = 1
    #: What the page was showing. It tells a new request from one that has already failed.
    seen: str = ""
    #: For `propose`, the round it follows, so that a second click or attempt adds no second batch.
    after_round: int = 0


def take_step(step: Step, context: Context) -> Result:
    journal = Journal.open(KIND, step.study)
    rounds = Rounds(journal, context.progress, download=False, chat=context.chat)
    if step.action == "propose" and rounds.state().round == step.after_round:
        rounds.propose(step.count)
    if step.action in ("propose", "measure"):
        measure_pending(Study(journal), context.progress)
    elif step.action == "rank":
        rounds.analysis(rounds.state())
    elif step.action == "questions":
        rounds.questions(rounds.state())
    else:
        rounds.insight(rounds.state())
    for notice in rounds.notices:
        context.warn(notice)
    return Result()


def measure_pending(study: Study, progress: Progress = silent) -> None:
    """If the study is one of the examples, measure its pending trials."""
    if example := EXAMPLES.get(study._rounds.state().options.instrument):
        for trial in study.trials():
            if trial.status == "pending":
                progress(0.98, f"Measuring trial {trial.id}")
                study.tell(trial.id, example.measure(trial.parameters))


class JudgeCheck(Settings):
    model: str


def check_judge(settings: JudgeCheck, context: Context) -> Result:
    return Result(
        data={"obvious_pairs": ChatJudge(context.chat(settings.model), context.progress).obvious_pairs()}
    )
