"""`lilo.benchmark`: LILO beside its baselines on problems whose true utility is known."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, Self, get_args

import numpy as np
from pydantic import Field, field_validator, model_validator
from scipy.stats import spearmanr

from ....errors import InputError, ModelError, unknown
from ....experiment import Context, Metric, Result, Settings
from ....models import hub
from ....models.names import split_name
from .. import builtin_judge
from ..analysis import Analysis
from ..chat_judge import ChatJudge
from ..questions import builtin_questions
from ..spec import BUILTIN_JUDGES, Options, Spec
from ..state import State
from . import arms, voices
from .problems import PROBLEMS

Method = Literal["lilo", "preferential", "true-utility", "llm-direct", "llm-two-step", "random"]
_WORDLESS: dict[str, type[arms.Arm]] = {
    "preferential": arms.Preferential,
    "true-utility": arms.TrueUtility,
    "random": arms.Arm,
}
_OPEN_QUESTIONS = (
    "What matters most to you, and what level should it reach?",
    "How should the best trial so far improve?",
)


class Benchmark(Settings):
    problem: str = Field(
        "dtlz2-l1", description="The simulated problem.", json_schema_extra={"enum": list(PROBLEMS)}
    )
    methods: tuple[Method, ...] = Field(
        ("lilo", "preferential", "true-utility", "random"),
        min_length=1,
        description=f"Any of {', '.join(get_args(Method))}.",
    )
    judge: str = Field(
        "builtin", description="builtin, builtin-light, a chat model, or oracle for an upper bound."
    )
    speaker: str = Field("scripted", description="The simulated decision maker: scripted, or a chat model.")
    model: str = Field(
        "",
        description="The model that proposes in the llm arms. By default a chat judge, else the local model.",
    )
    rounds: int = Field(8, ge=1, le=50, description="Batches of trials, the shared random one included.")
    replicates: int = Field(5, ge=1, le=200, description="Repeats, each from its own first batch.")
    batch: int = Field(0, ge=0, le=64, description="Trials a round; 0 for one per parameter.")
    feedback: int = Field(2, ge=1, le=10, description="Remarks, comparisons or ratings a round.")
    goal: bool = Field(
        True, description="Whether the decision maker opens by stating their goal, as in the paper."
    )
    pairs: int = Field(64, ge=1, le=500, description="Pairs that a chat judge or the oracle labels a round.")
    votes: int = Field(5, ge=1, le=20, description="Verdicts sampled for each pair.")
    form: Literal["pairwise", "scalar"] = Field("pairwise", description="How a chat judge labels.")
    paper: bool = Field(
        False, description="Turn off our changes to the choice and order of pairs and to the ranking."
    )

    @field_validator("methods", mode="before")
    @classmethod
    def _from_text(cls, value: Any) -> Any:
        return [name.strip() for name in value.split(",")] if isinstance(value, str) else value

    @model_validator(mode="after")
    def _known_names(self) -> Self:
        if self.problem not in PROBLEMS:
            raise unknown("problem", self.problem, PROBLEMS)
        if self.batch == 1:
            raise InputError("A batch needs at least two trials, or the first round has nothing to compare.")
        for name, plain in (
            (self.judge, ("oracle", *BUILTIN_JUDGES)),
            (self.speaker, ("scripted",)),
            (self.model, ("",)),
        ):
            if name not in plain:
                split_name(name)
        return self

    @property
    def chat_judge(self) -> bool:
        return self.judge not in ("oracle", *BUILTIN_JUDGES)


def run_benchmark(settings: Benchmark, context: Context) -> Result:
    done: dict[str, list[dict[str, Any]]] = context.restored or {method: [] for method in settings.methods}
    readings: dict[str, Any] = {}
    todo = [(r, method) for r in range(settings.replicates) for method in done]
    for count, (replicate, method) in enumerate(todo):
        if replicate < len(done[method]):
            continue

        def report(
            round_: int, count: int = count, label: str = f"Replicate {replicate + 1}, {method}"
        ) -> None:
            context.progress((count + round_ / settings.rounds) / len(todo), f"{label}, round {round_ + 1}")

        tokens = sum(chat.usage.tokens for chat in context.chats)
        # Replicates of different runs share no seed, and every arm of a replicate starts from the same batch.
        seed = int(np.random.SeedSequence([context.seed, replicate]).generate_state(1)[0]) % 2**24
        record = _play(_arm(method, settings, seed, context, readings), settings, report)
        record["metrics"]["tokens"] = sum(chat.usage.tokens for chat in context.chats) - tokens
        done[method].append(record)
        context.checkpoint(done)
        context.metrics(_metrics(done))
        for round_, mean in enumerate(np.mean([each["curve"] for each in done[method]], axis=0), 1):
            context.curve("best utility by round", round_, mean, arm=method)
    for method, records in done.items():
        for notice in dict.fromkeys(notice for record in records for notice in record["notices"]):
            context.warn(f"{method}: {notice}")
    if settings.judge == "oracle":
        context.warn(
            "The oracle labels pairs by the true utility, so its lilo arm is an upper bound, not a result."
        )
    return Result(
        metrics=_metrics(done),
        data={"curves": {method: [r["curve"] for r in records] for method, records in done.items()}},
    )


def _arm(method: str, settings: Benchmark, seed: int, context: Context, readings: dict[str, Any]) -> arms.Arm:
    problem = PROBLEMS[settings.problem]
    spec = Spec.model_validate(
        {"goal": problem.goal * settings.goal, "parameters": problem.parameters, "outcomes": problem.outcomes}
    )
    options = Options(
        seed=seed,
        questions=settings.feedback,
        **settings.model_dump(include={"judge", "pairs", "votes", "form", "paper"}),
    )
    start = problem, State(spec, options), np.random.default_rng(seed)
    if method in _WORDLESS:
        return _WORDLESS[method](*start)

    chat = ChatJudge(context.chat(settings.judge)) if settings.chat_judge else None

    def interview(state: State, analysis: Analysis | None) -> list[str]:
        if chat:
            return [question.text for question in chat.interview(state)]
        asked = [q.text for q in builtin_questions(state, analysis) if q.kind == "open"] if analysis else []
        return [*asked, *_OPEN_QUESTIONS * settings.feedback][: settings.feedback]

    if settings.speaker == "scripted":
        voice = voices.scripted_voice(problem, seed)
    else:
        voice = voices.chat_voice(problem, seed, context.chat(settings.speaker), interview)
    if method == "lilo":
        return arms.Lilo(
            *start,
            voice=None if settings.judge == "oracle" else voice,
            judge=_judge(settings, chat, context, readings),
        )
    name = settings.model or (settings.judge if chat else f"local:{hub.DEFAULT_CHAT}")
    proposer = ChatJudge(context.chat(name))
    if method == "llm-direct":
        return arms.Direct(*start, voice=voice, proposer=proposer)
    return arms.TwoStep(
        *start, voice=voice, judge=_judge(settings, chat, context, readings), proposer=proposer
    )


def _judge(
    settings: Benchmark, chat: ChatJudge | None, context: Context, readings: dict[str, Any]
) -> arms.Judge:
    if chat:
        return chat.label
    if settings.judge == "oracle":
        return arms.oracle(PROBLEMS[settings.problem])
    if failure := builtin_judge.download(settings.judge, context.progress):
        raise ModelError(failure)  # a lesser reader would be another experiment
    judge = builtin_judge.BuiltinJudge(builtin_judge.available_reader(settings.judge), readings)
    return lambda state, previous: judge.label(state)


def _play(arm: arms.Arm, settings: Benchmark, report: Callable[[int], None]) -> dict[str, Any]:
    size, curve = settings.batch or len(arm.problem.parameters), []
    for round_ in range(settings.rounds):
        report(round_)
        arm.measure(arm.propose(size) if round_ else arms.Arm.propose(arm, size))
        curve.append(float(arm.truth().max()))
        arm.learn()
    metrics = {"best_utility": curve[-1], "feedback_items": arm.feedback_items, "labels": arm.labels}
    if arm.estimate is not None:
        metrics["recommended_utility"] = arm.truth()[arm.estimate.argmax()]
        if np.ptp(arm.estimate) and np.ptp(arm.truth()):
            metrics["spearman"] = spearmanr(arm.estimate, arm.truth()).statistic
    metrics |= {name: float(np.mean(values)) for name, values in arm.checks.items()}
    return {
        "curve": curve,
        "metrics": {name: float(value) for name, value in metrics.items()},
        "notices": list(dict.fromkeys(arm.notices)),
    }


def _metrics(done: dict[str, list[dict[str, Any]]]) -> dict[str, dict[str, Metric]]:
    metrics = {}
    for method, records in done.items():
        names = dict.fromkeys(name for record in records for name in record["metrics"])
        metrics[method] = {
            name: Metric.of([r["metrics"].get(name, np.nan) for r in records]) for name in names
        }
        # Arms share first batches, so the paired difference is tighter than the two intervals suggest.
        if method != "lilo" and (pairs := list(zip(done.get("lilo", []), records, strict=False))):
            metrics[method]["lilo_lead"] = Metric.of(
                [ours["curve"][-1] - theirs["curve"][-1] for ours, theirs in pairs]
            )
    return {method: found for method, found in metrics.items() if found}
