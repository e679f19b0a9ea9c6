"""`genleaf.train`: the embedding, the search for scripts, supervised tuning and then GRPO."""

from __future__ import annotations

import json
import random
import shutil
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np

from ... import intervals
from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...training import cards, grpo, loop, losses, rollouts
from ...training.estimate import WRITTEN, estimate, tokens
from ...training.examples import Speaker
from ...training.recipe import Recipe
from ...training.rollouts import Rollout
from ...training.stages import Stages, reporter
from ...training.tasks import Reinforcing, Task
from ...training.trainee import Trainee
from ...wording import count
from ...wording import estimate as with_interval
from . import choosing, example, report, rewards, search, writing
from .cases import Case
from .engine import route
from .library import Library
from .scripts import Script, valid
from .settings import GENLEAF, GOLDEN, POLISHED, VERSION, Process, Train
from .teaching import Teacher, referenced

TUNED, UNTUNED = "fine-tuned", "untuned"
#: For each held-out prompt, its `free` and `held` draws.
Draws = list[dict[str, list[str]]]


class Card(cards.Card):
    made_by: ClassVar[str] = "genleaf.train"
    mode: Literal["finger", "block"]
    #: In a row of the largest training cell.
    most_units: int


def reinforce(
    trainee: Trainee, speaker: Speaker, teacher: Teacher, settings: Train, context: Context
) -> None:
    rng, many = random.Random(f"{context.seed} grpo"), settings.grpo_steps * settings.grpo_batch
    cases = [teacher.training[n % len(teacher.training)].renumbered(rng) for n in range(many)]
    tasks = [
        Task(said := writing.request(c), {"case": str(n)}, "", speaker.prompt(said))
        for n, c in enumerate(cases)
    ]
    cost = cache(lambda n: search.cost_of(cases[n]))

    def reward(prompts: Any, texts: Sequence[str], case: Sequence[str]) -> list[float]:
        """Only for the curve: 0 for a typical random script, and 1 for one with no wire."""
        scripts = [valid(text, cases[int(n)].shape) for text, n in zip(texts, case, strict=True)]
        return [1 - cost(int(n))(each) if each else -1 for each, n in zip(scripts, case, strict=True)]

    def advantage(drawn: Sequence[Rollout]) -> np.ndarray:
        found = np.zeros(len(drawn))
        for group in rollouts.groups(drawn):
            case = cases[int(drawn[group[0]].task.given["case"])]
            layouts = [(own := valid(drawn[n].text, case.shape)) and route(case, own) for n in group]
            if (sound := [each for each in layouts if each]) and case.golden:
                like = teacher.likeness(case)(sound, [route(case, case.golden)])[:, 0].tolist()
                found[group] = rewards.advantages(layouts, like, centred=settings.centred)
        return found

    own = {"epochs": 1, "warm_up": 0, "learning_rate": settings.grpo_rate, "batch": settings.grpo_batch}
    own |= {"rollouts": settings.group, "kl": settings.kl, "max_steps": settings.grpo_steps}
    own |= {"reply_tokens": max(writing.reply_tokens(case, speaker) for case in cases)}
    recipe = Reinforcing(**{name: getattr(settings, name) for name in Recipe.model_fields} | own)
    trainee.fresh(recipe, context.seed)
    try:
        grpo.fit(trainee, tasks, reward, recipe, context, advantage=advantage)
    except grpo.NothingToLearn:
        context.warn("GRPO changed nothing: in no group did the scripts differ with one of them valid.")


def train(settings: Train, context: Context) -> Result:
    context.progress(0, "Reading the cells")
    process = settings if settings.cells else Process()
    library = Library(settings.cells or example.write(context.folder), process, context.folder)
    library.report(context.warn)
    given = choosing.divided(library, choosing.usable(library, settings, context), settings, context.seed)
    trainee = Trainee(settings.model, context.progress, settings.precision)
    speaker, rng = Speaker(trainee.model, settings.max_tokens), random.Random(context.seed)
    plain = [speaker.example(writing.request(c), Script.plain(c.shape).text) for part in given for c in part]
    if any(each.cut for each in plain):
        raise InputError(
            f"Some cells do not fit in {speaker.limit:,} tokens. Raise max_tokens, or lower most_units."
        )
    each, reply = tokens(plain) / len(plain), np.mean([own.counted for own in plain])
    measuring = len(given[1]) * settings.renumberings * settings.k * reply * WRITTEN
    costs = {
        "embedding": 8 * settings.embedding_steps,
        "scripts": 30 * settings.search_rounds * len(given[0]),
    }
    costs |= {UNTUNED: measuring, TUNED: settings.epochs * settings.examples * each + measuring}
    costs |= {
        "GRPO": settings.grpo_steps * settings.grpo_batch * (each + 3 * settings.group * reply) + measuring
    }
    planned = estimate(trainee, plain, costs, settings, context)
    if settings.estimate_only:
        return planned
    (training, held), stages = ([referenced(case) for case in part] for part in given), Stages(context, costs)
    teacher = Teacher(training, held, settings, stages)
    lessons = teacher.lessons(settings.examples, rng)
    tests = [case.renumbered(rng) for case in held for _ in range(settings.renumberings)]

    def asked(stage: Context, start: float) -> tuple[Any, ...]:
        return (
            trainee,
            speaker,
            tests,
            settings.k,
            settings.temperature,
            stage.seed,
            reporter(stage, "Writing", start),
        )

    def supervised(stage: Context) -> Draws:
        examples = [speaker.example(writing.request(case), script.text) for case, script in lessons]
        trainee.fresh(settings, stage.seed)
        loop.fit(trainee, examples, losses.supervised(trainee, settings.pass_tokens), settings, stage)
        trainee.save(stages.folder / TUNED)
        return writing.attempts(*asked(stage, 0.95))

    def preferred(stage: Context) -> Draws:
        reinforce(trainee, speaker, teacher, settings, stage)
        trainee.save(stages.folder / GENLEAF)
        return writing.attempts(*asked(stage, 0.95))

    draws = {
        UNTUNED: stages.run(UNTUNED, lambda stage: [{"free": own} for own in writing.drawn(*asked(stage, 0))])
    }
    draws[TUNED] = draws[GENLEAF] = stages.run(TUNED, supervised)
    trainee.release()
    if settings.grpo_steps:
        trainee = Trainee(f"local:{stages.folder / TUNED}", context.progress, settings.precision)
        draws[GENLEAF] = stages.run("GRPO", preferred)
        trainee.release()
    adapter = context.artifact("adapter", "adapter")
    shutil.copytree(stages.folder / (GENLEAF if settings.grpo_steps else TUNED), adapter)
    Card(mode=held[0].mode, most_units=max(case.shape[1] for case in training)).write(adapter)
    rows = (
        {
            "cell": case.name,
            "prompt": writing.request(case)[0]["content"],
            "script": script.text,
            "methodlab_format": VERSION,
        }
        for case, script in lessons
    )
    context.artifact("dataset", "scripts.jsonl").write_text(
        "".join(f"{json.dumps(row)}\n" for row in rows), "utf-8"
    )
    result = _result(tests, draws, teacher, library, settings, context)
    if searched := sum(not case.golden for part in given for case in part):
        said = (
            f"{count(searched, 'cell')} had no layout, so what is called golden there comes from annealing."
        )
        result.data["notes"].insert(0, " ".join([example.NOTE] * (not settings.cells) + [said]))
    return result


def _result(
    tests: Sequence[Case],
    draws: Mapping[str, Draws],
    teacher: Teacher,
    library: Library,
    settings: Train,
    context: Context,
) -> Result:
    found, rng = [], random.Random(f"{context.seed} baselines")
    for n, case in enumerate(tests):
        context.progress(0.99, "Searching for comparison")
        own = {arm: draws[arm][n]["held"] or draws[arm][n]["free"] for arm in (GENLEAF, TUNED)}
        found.append(report.solved(case, own, settings, rng))
    metrics = report.metrics(found)
    likeness = [teacher.likeness(each.case) for each in found]
    for arm, scores in metrics.items():
        pairs = [[[route(each.case, each.scripts[name])] for name in (arm, GOLDEN)] for each in found]
        like = np.reshape(
            [own(*pair) for own, pair in zip(likeness, pairs, strict=True)], (-1, settings.renumberings)
        )
        scores["similarity"] = Metric.of(like.mean(1).tolist())
    for arm, drawn in draws.items():
        sound = [
            bool(valid(text, case.shape))
            for case, each in zip(tests, drawn, strict=True)
            for text in each["free"]
        ]
        metrics.setdefault(arm, {})["valid_rate"] = intervals.share(sound)
    if redrawn := sum(bool(each["held"]) for each in draws[GENLEAF]):
        context.warn(
            f"For {redrawn} of {len(tests)} prompts no script was valid, so it wrote again under constraints."
        )
    lengths = {arm: [each[1] for each in report.by_cell(found, arm).values()] for arm in (GENLEAF, "random")}
    gain = metrics[GENLEAF]["wire_saved"] = intervals.paired(lengths["random"], lengths[GENLEAF])
    cells = count(len(lengths[GENLEAF]), "held-out cell")
    summary = [
        f"{metrics[GENLEAF]['valid_rate'].value:.0%} of GenLeaf's scripts for {cells} "
        f"are valid with no constraints, against {metrics[UNTUNED]['valid_rate'].value:.0%} before tuning.",
        f"Its best of {settings.k} takes {report.totals(found, GENLEAF)} in all, and saves "
        f"{with_interval(gain.model_dump())} µm a cell over the best of {settings.k} random scripts.",
        f"The golden placements take {report.totals(found, GOLDEN)}.",
    ]
    summary += (
        [f"With local search it takes {report.totals(found, POLISHED)}."] if POLISHED in metrics else []
    )
    return Result(
        metrics=metrics | teacher.metrics, data={"summary": summary} | report.stored(found, library, context)
    )
