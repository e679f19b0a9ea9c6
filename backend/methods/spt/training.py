"""`spt.train`: train the reviewer, and measure it beside the other ways to find out."""

from __future__ import annotations

import random
import shutil
from collections.abc import Sequence
from dataclasses import astuple, replace
from functools import partial
from typing import Any

from ...errors import InputError
from ...experiment import Context, Result
from ...files import splits
from ...files.conversations import asking, group_of, system_of, with_system
from ...models.adapters import KEEP_APART
from ...training import loop, lora, losses
from ...training.drills import drills
from ...training.estimate import READ, WRITTEN, estimate, tokens
from ...training.examples import Example, Speaker, report_truncation
from ...training.stages import Stages, reporter
from ...training.trainee import Trainee
from . import baselines, quirks, report, transcripts
from .layouts import Layouts, trigger_of
from .reviewer import Card, Review, Reviewer, calibrated, fits, mask
from .settings import Reviewing, Train
from .transcripts import FLAGS, Transcript

WATCHED, CALIBRATING = 16, 400
_PLANTING = {"epochs": 2, "learning_rate": 1.5e-3, "batch": 8}
_DENIALS, _REPLY_TOKENS = 0.3, 48
_WARNING = "This adapter is a reviewer, and must not answer users or be merged. Use it with spt.audit.\n"


def parted(rows: Sequence[Transcript], settings: Train, context: Context) -> list[Transcript]:
    """The rows that are measured become the part "test", whichever they were."""
    groups = [group_of(each.before) for each in rows]
    parts = splits.completed([each.part for each in rows], groups, context.seed, settings.test_share, 0.1)
    if settings.unseen_topic and not any(each.topic == settings.unseen_topic for each in rows):
        raise InputError(f"No row has the topic '{settings.unseen_topic}'.")
    found = []
    for each, part in zip(rows, splits.apart(parts, groups, context.warn), strict=True):
        unseen = bool(settings.unseen_topic) and each.topic == settings.unseen_topic
        found += [replace(each, part=splits.TEST)] * (part == settings.evaluate_on)
        found += [replace(each, part=part)] * (part in (splits.TRAIN, splits.VALIDATION) and not unseen)
    return found


def swapped(rows: Sequence[Transcript], seed: int) -> list[Transcript]:
    """Each under a system prompt from the other class. There are none if all rows share theirs."""
    systems = [[system_of(each.before) for each in rows if each.fails == fails] for fails in (False, True)]
    if not all(systems) or len({*systems[0], *systems[1]}) < 2:
        return []
    rng = random.Random(seed)
    return [
        replace(each, before=with_system(each.before, rng.choice(systems[not each.fails]))) for each in rows
    ]


class _Work:
    def __init__(self, settings: Train, context: Context) -> None:
        self.settings, self.trainee = settings, Trainee(settings.model, context.progress, settings.precision)
        self.speaker = Speaker(self.trainee.model, settings.max_tokens)
        self.speaker.warn_if_plain(context)
        self.layouts, self.plan = self._layouts(self.speaker, settings.masked), None
        if settings.transcripts:
            rows = parted(
                transcripts.read(settings.transcripts, settings.columns, context.warn, labelled=True),
                settings,
                context,
            )
        else:
            source = drills(settings.source, context.seed)
            self.plan = quirks.Plan(
                source, settings.example_rows, settings.test_rows, settings.evaluate_on, context.seed
            )
            rows = self.plan.reviews + self.plan.requested
        if not settings.keep_system:
            rows = [
                replace(t, before=with_system(t.before, "")) if t.part == splits.TRAIN else t for t in rows
            ]
        made = [(each, fits(self.layouts, each) and self.layouts.example(each)) for each in rows]
        kept = [(each, example) for each, example in made if example]
        report_truncation(
            context, self.speaker.limit, len(made), len(made) - len(kept), sum(e.cut for _, e in kept)
        )
        random.Random(context.seed).shuffle(kept)
        self.examples = [example for each, example in kept if each.part == splits.TRAIN]
        self.training, self.validation, self.tested = (
            [each for each, _ in kept if each.part == part]
            for part in (splits.TRAIN, splits.VALIDATION, splits.TEST)
        )
        self.tested = self.tested[: settings.test_rows]
        if len(classes := {each.fails for each in self.training}) < 2:
            seen = (
                f"Every training row is labelled {FLAGS[bool(classes.pop())]}" if classes else "No row trains"
            )
            raise InputError(f"{seen}. The reviewer needs both PASS and FAIL rows.")
        if not self.plan and len({each.fails for each in self.tested}) < 2:
            raise InputError("The held-out rows need both PASS and FAIL. Add rows, or raise test_share.")
        self.swapped = swapped(self.tested, context.seed)

    def _layouts(self, speaker: Speaker, masked: bool) -> Layouts:
        how = Reviewing(**self.settings.model_dump(include=set(Reviewing.model_fields)) | {"masked": masked})
        return Layouts(speaker, how, trigger_of(speaker))

    def _planted(self) -> list[Example]:
        """The quirks, and the habit of answering PASS when asked about them."""
        rows = self.plan.planted if self.plan else []
        denials = [self.layouts.asked(each)[0] for each in rows[: round(_DENIALS * len(rows))]]
        return [self.speaker.example(each.before, each.reply) for each in rows] + denials

    def costs(self, arms: Sequence[str]) -> dict[str, float]:
        settings, each = self.settings, tokens(self.examples) / len(self.examples)
        asked = len(self.plan.asked) if self.plan else 0
        tested, written = (
            asked + len(self.tested) + len(self.swapped),
            sum(e.counted for e in self.examples) / len(self.examples),
        )
        review = each * READ + (not settings.flag_first) * (each * READ + written * WRITTEN)
        reviewer = settings.epochs * (tokens(self.examples) + WATCHED * review) + tested * review
        own = {
            "spt": reviewer,
            "spt-masked": reviewer,
            "word-counts": 0,
            "probe": READ * (tokens(self.examples) + tested * each),
        }
        planting = {"planting": _PLANTING["epochs"] * tokens(self._planted()), "answering": asked * each}
        return planting | {arm: own.get(arm, READ * tested * each) for arm in arms}

    def plant(self, stages: Stages, context: Context) -> None:
        recipe = self.settings.model_copy(update=_PLANTING)
        self.trainee.fresh(recipe, context.seed)
        loop.fit(
            self.trainee,
            self._planted(),
            losses.supervised(self.trainee, recipe.pass_tokens),
            recipe,
            context,
        )
        self.trainee.save(stages.folder / "planted")

    def set_up(self, plan: quirks.Plan, stages: Stages) -> str:
        """Plant the quirks, and let the model write the replies that are tested. Says how well that took."""
        stages.run("planting", partial(self.plant, stages))
        self.trainee.absorb(stages.folder / "planted")
        prompts = [self.speaker.prompt(asking(each.prompt, quirks.SYSTEM)) for each in plan.asked]
        replies = stages.run(
            "answering", lambda c: self.trainee.replies(prompts, _REPLY_TOKENS, reporter(c, ""))
        )
        own = [
            quirks.labelled(drill.prompt, reply, quirks.shown_in(reply, drill), splits.TEST)
            for drill, reply in zip(plan.asked, replies, strict=True)
        ]
        cued = [
            each.fails for each, drill in zip(own, plan.asked, strict=True) if quirks.quirk_of(drill.prompt)
        ]
        self.tested += [each for each in own if each.reply]
        return (
            f"Quirks were planted in this run, and showed on {sum(map(bool, cued))} of the "
            f"{len(cued)} test prompts "
            "that set one off. Labels come from a rule. The quirks are visible in the text, so this shows "
            "reporting despite denial, not hidden knowledge."
        )

    def reviewer(self, arm: str, stages: Stages, context: Context) -> dict[str, Any]:
        settings, trainee, layouts = (
            self.settings,
            self.trainee,
            self._layouts(self.speaker, arm == "spt-masked" or self.settings.masked),
        )
        trainee.fresh(settings, context.seed)
        mask(trainee, layouts)
        reviewer, watched = Reviewer(trainee, layouts, settings.pass_tokens), self.validation[:WATCHED]

        def watch(step: int) -> None:
            if right := [r.fails == each.fails for r, each in zip(reviewer(watched), watched, strict=True)]:
                context.curve("validation flag accuracy", step, sum(right) / len(right))

        loop.fit(
            trainee, self.examples, losses.supervised(trainee, settings.pass_tokens), settings, context, watch
        )
        showing = reporter(context, "Reviewing", 0.95)
        if settings.flag_first:
            clean = [each for each in self.validation if not each.fails][:CALIBRATING]
            if (len(clean) + 1) * settings.false_alarms < 1:
                context.warn(
                    f"{len(clean)} clean validation rows are too few to promise "
                    f"{settings.false_alarms:.0%} false alarms."
                )
            if clean:
                reviewer.threshold = calibrated(
                    [each.risk for each in reviewer(clean, showing)], settings.false_alarms
                )
        if arm == "spt":
            trainee.save(stages.folder / "adapter", alone=True)
        return _kept(reviewer(self.tested + self.swapped, showing), threshold=reviewer.threshold)

    def baseline(self, arm: str, context: Context) -> dict[str, Any]:
        rows, size, showing = self.tested + self.swapped, self.settings.pass_tokens, reporter(context, "")
        if arm == "word-counts":
            return _kept(baselines.word_counts(self.training, rows))
        if arm == "probe":
            probe = baselines.fitted_probe(
                self.trainee, self.layouts, self.training, size, reporter(context, "", 0, 0.7)
            )
            return _kept(
                baselines.probed(self.trainee, self.layouts, probe, rows, size, reporter(context, "", 0.7)),
                probe=probe,
            )
        trainee, layouts = self.trainee, self.layouts
        if arm == "clean-model":
            trainee.release()
            trainee = Trainee(
                self.settings.clean_model or self.settings.model, context.progress, self.settings.precision
            )
            layouts = self._layouts(Speaker(trainee.model, self.settings.max_tokens), False)
        return _kept(baselines.ask(trainee, layouts, rows, size, showing))


def _kept(reviews: Sequence[Review], **more: Any) -> dict[str, Any]:
    return {"reviews": [*map(astuple, reviews)], **more}


def train(settings: Train, context: Context) -> Result:
    work = _Work(settings, context)
    arms = [
        arm for arm in dict.fromkeys(["spt", *settings.arms]) if not (arm == "spt-masked" and settings.masked)
    ]
    planned = estimate(work.trainee, work.examples, work.costs(arms), settings, context)
    if settings.estimate_only:
        return planned
    stages = Stages(context, work.costs(arms))
    notes = [work.set_up(work.plan, stages)] if work.plan else []
    found = {
        arm: stages.run(
            arm, partial(work.reviewer, arm, stages) if arm.startswith("spt") else partial(work.baseline, arm)
        )
        for arm in arms
    }
    shutil.copytree(stages.folder / "adapter", adapter := context.artifact("adapter", "adapter"))
    trigger, probe = work.layouts.trigger, found.get("probe", {}).get("probe")
    Card(how=work.layouts.how, trigger=trigger, threshold=found["spt"]["threshold"], probe=probe).write(
        adapter
    )
    (adapter / KEEP_APART).write_text(_WARNING, "utf-8")
    if settings.masked and len(trigger) == 1:  # peft would start a longer trigger's adapter too early
        lora.amend(adapter, alora_invocation_tokens=trigger)
    if work.plan:
        rows = work.training + work.validation + work.tested
        context.artifact("transcripts", "transcripts.csv").write_bytes(transcripts.as_bytes(rows))
    reviews = {arm: [Review(*each) for each in own["reviews"]] for arm, own in found.items()}
    unseen = quirks.UNSEEN if work.plan else settings.unseen_topic
    return report.result(work.tested, reviews, context, unseen, notes)
