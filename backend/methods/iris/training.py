"""`iris.sift` and `iris.train`: the warm-up, then rounds of sifting and training beside the controls."""

from __future__ import annotations

import shutil
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...files.cells import listed, quoted
from ...models import adapters
from ...training import cards, loop, lora, losses
from ...training.estimate import READ, WRITTEN, estimate
from ...training.examples import Example, report_truncation
from ...training.seeing import SeeingTrainee
from ...training.stages import Stages, reporter
from ...wording import count, duration
from . import objective, outputs, pairs, probing, report, views
from .pairs import Answer, Sifted
from .questions import Parts, Question, collected, divided
from .settings import Sift, Train
from .sifting import CHUNK, Sifter, Tick, best, in_chunks

WARM_UP, ENCODING = "warm-up", "encoding photos"
_UNTRAINED = ("base", "best-of-k")


def _arms(settings: Train) -> list[str]:
    """Those that train on pairs."""
    return ["iris", *(arm for arm in dict.fromkeys(settings.arms) if arm not in _UNTRAINED)]


class _Work:
    """What both experiments do: everything up to the first round's pairs."""

    def __init__(self, settings: Sift, context: Context) -> None:
        self.settings, self.context = settings, context
        self.photos = collected(settings, context, settings.scenes)
        self.parts = divided(self.photos.questions, settings, context.seed)
        self.held = self.parts.held if isinstance(settings, Train) else []
        self.trainee = SeeingTrainee(
            settings.model, context.progress, settings.precision, tiles=settings.tiles
        )
        self.sifter = Sifter(self.trainee, self.photos, settings, settings.pass_tokens)
        self.limit = min(settings.max_tokens, self.trainee.model.context_length)

    def plan(self) -> Result:
        """The estimate, from one photo. It also weighs the stages."""
        settings, eyes = self.settings, self.trainee.eyes
        self.context.progress(0, "Loading the model")
        self.trainee.network.eval()
        shown = {each.photo: each for each in self._all()}.values()
        new = [each for each in shown if not eyes.is_stored(views.plain(self.photos, each))]
        first, began = next(iter(new or shown)), time.perf_counter()
        prompt = self.sifter.prompt(first)[: self.limit - 1]
        each_photo = time.perf_counter() - began
        length = min(len(prompt) + settings.reply_tokens, self.limit)
        typical = [Example((self.trainee.prompt(first.text, None) * length)[:length], len(prompt))]
        costs = self._costs(len(prompt))
        found = estimate(self.trainee, typical, costs, settings, self.context, together=3)
        figures, waiting = found.metrics["estimate"], len(new)
        waiting += len({each.photo for each in self.parts.sifted}) * bool(new and self.held)  # degraded
        figures["seconds"] = Metric(value=(figures["seconds"].value or 0) + waiting * each_photo)
        if new:
            found.data["summary"].append(
                f"Encoding {count(waiting, 'picture')}, once each, adds {duration(waiting * each_photo)}."
            )
        encoding = len(new) * each_photo * (figures["tokens_a_second"].value or 0)
        self.stages = Stages(self.context, {ENCODING: encoding} | costs)
        found.data["summary"].append(self.sizes())
        return found

    def _costs(self, prompt: int) -> dict[str, float]:
        settings, asked, reply = self.settings, len(self.parts.sifted), 0.6 * self.settings.reply_tokens
        answers = sum(len(each.answers[: settings.warm_answers]) for each in self.parts.warm_up)
        drawn = settings.samples * reply
        drawing, scoring = prompt * READ + drawn * WRITTEN, 2 * (prompt + 2 * drawn) * READ
        costs = {WARM_UP: settings.warm_epochs * answers * (prompt + reply)}
        costs["sifting"] = asked * (drawing + scoring)
        if isinstance(settings, Train):
            for arm in _arms(settings):
                for number in range(1, settings.rounds + 1):
                    costs[f"{arm}, sifting {number}"] = costs["sifting"] * (number > 1)
                    costs[f"{arm}, round {number}"] = (
                        asked * (2 * prompt + 3 * reply) * (settings.epochs + READ)
                    )
            for arm in dict.fromkeys([WARM_UP, "iris", *settings.arms]):
                each = drawing + scoring if arm == "best-of-k" else 2 * prompt * READ + reply * WRITTEN
                costs[f"measuring {arm}"] = len(self.held) * each
        return costs

    def sizes(self) -> str:
        parts = self.parts
        warmed = f"{count(len(parts.warm_up), 'answered question')} for the warm-up, " * bool(parts.warm_up)
        held = f", {len(self.held):,} held out" * bool(self.held)
        return f"{warmed}{count(len(parts.sifted), 'question')} to sift{held}."

    def _all(self) -> list[Question]:
        return [*self.parts.warm_up, *self.parts.sifted, *self.held]

    def encode(self) -> None:
        """Questions that leave no room for an answer are left out."""

        def work(context: Context) -> list[int]:
            lengths, asked = list[int](), self._all()
            for each in asked:
                context.progress(len(lengths) / len(asked), f"{len(lengths):,} of {len(asked):,}")
                lengths.append(len(self.sifter.prompt(each)))
            return lengths

        lengths = self.stages.run(ENCODING, work)
        long = {each for each, length in zip(self._all(), lengths, strict=True) if length >= self.limit}
        report_truncation(self.context, self.limit, len(set(self._all())), len(long))
        before = self.parts.warm_up, self.parts.sifted, self.held
        after = [[each for each in part if each not in long] for part in before]
        if any(was and not now for was, now in zip(before, after, strict=True)):
            raise InputError(f"Too few of the questions fit in {self.limit:,} tokens. Raise max_tokens.")
        self.parts, self.held = Parts(*after), after[2]

    def warm_up(self) -> Path:
        settings, trainee, folder = self.settings, self.trainee, self.stages.folder / WARM_UP

        def work(context: Context) -> None:
            if settings.warmed:
                given = cards.opened(settings.warmed, context.folder)
                adapters.base_of(given)  # names what is missing
                trainee.load(given)
            else:
                whole = [
                    trainee.example(
                        q.text, views.plain(self.photos, q), [*trainee.words(answer), trainee.stop]
                    )
                    for q in self.parts.warm_up
                    for answer in q.answers[: settings.warm_answers]
                ]
                report_truncation(context, self.limit, len(whole), 0, sum(len(e) > self.limit for e in whole))
                examples = [Example(each.tokens[: self.limit], each.start) for each in whole]
                trainee.fresh(settings, context.seed)
                loss = losses.supervised(trainee, settings.pass_tokens)
                loop.fit(trainee, examples, loss, settings.warming, context)
            trainee.save(folder)

        self.stages.run(WARM_UP, work)
        return folder

    def sift(
        self, stage: str, number: int, now: Path, before: Path | None, *, scored: bool = True
    ) -> list[Sifted]:
        """P is the adapter `now`, and Q the one `before`, or else the base model."""
        file = self.stages.folder / f"{stage}.jsonl".replace(", ", "-").replace(" ", "-")

        def work(context: Context) -> None:
            self.trainee.load(now)
            reference = partial(self.trainee.recalling, before) if before else self.trainee.off
            found = self.sifter.sifted(self.parts.sifted, number, reference if scored else None, context)
            file.write_bytes(pairs.as_bytes(found))

        self.stages.run(stage, work)
        return pairs.read(file)

    def keep(self, adapter: Path, found: Sequence[Sifted]) -> None:
        self.trainee.release()
        lora.copy(adapter, kept := self.context.artifact("adapter", "adapter"))
        outputs.Card(question=self.settings.question, tiles=self.settings.tiles).write(kept)
        outputs.keep_pairs(found, self.context)
        ended = [answer.tokens[-1:] == [self.trainee.stop] for each in found for answer in each.answers]
        if sum(ended) < len(ended) / 2:
            self.context.warn(
                "Most of the sampled answers were cut off. Raise reply_tokens to sift whole ones."
            )
        outputs.keep_photos([*self.parts.sifted, *self.held], self.photos, self.context)

    def notes(self) -> list[str]:
        drawn = "The pictures are scenes that we draw, so their object lists are exact."
        given = "An object that a list lacks counts as absent, though it may only not be annotated."
        return [self.sizes(), given if self.settings.images else drawn]


def sift(settings: Sift, context: Context) -> Result:
    work = _Work(settings, context)
    planned = work.plan()
    if settings.estimate_only:
        return planned
    work.encode()
    warm = work.warm_up()
    work.keep(warm, found := work.sift("sifting", 1, warm, None))
    result = report.of_sifting(found, context)
    return Result(metrics=result.metrics, data=result.data | {"notes": work.notes()})


class _Training(_Work):
    settings: Train

    def given_pairs(self, file: Path) -> list[Sifted]:
        """Only about training photos, whatever split the file was made under."""
        found = [each for each in pairs.read(file) if each.round == 1]
        training = {each.photo for each in self.parts.sifted}
        if strange := [quoted(each.image) for each in found if each.photo not in training]:
            raise InputError(
                f"{file.name} has pairs about {listed(strange, 3)}, which this run does not sift. Give the "
                "photos, the seed and the split of the run that made it."
            )
        return found

    def _tokens(self, answer: Answer) -> list[int]:
        """As they were drawn, unless the text has been edited since."""
        known = range(self.trainee.model.config.get_text_config().vocab_size)
        tokens = answer.tokens
        if tokens and all(each in known for each in tokens) and self.sifter.text(tokens) == answer.text:
            return tokens
        return [*self.trainee.words(answer.text), self.trainee.stop]

    def _round(self, arm: str, found: Sequence[Sifted], start: Path, end: Path, context: Context) -> None:
        trainee, asked = self.trainee, {each.photo: each for each in self.photos.questions}
        settings = self.settings.model_copy(update={"visual": 0, "anchor": 0} if arm == "plain-dpo" else {})
        trainee.load(start)
        groups = []
        for place, each in enumerate(found):
            context.progress(0, f"Encoding degraded photos, {place:,} of {len(found):,}")
            if each.pair:
                chosen, rejected = (self._tokens(each.answers[i]) for i in each.pair)
                photo = views.plain(self.photos, asked[each.photo])
                shown = [(photo, chosen), (photo, rejected), (self.degraded[each.photo], chosen)]
                groups.append(
                    [trainee.example(each.prompt, *own) for own in shown[: 2 + bool(settings.visual)]]
                )
        sums = losses.scored(
            trainee, groups, settings.pass_tokens, reporter(context, "Reference scores", 0, 0)
        )
        if triples := [objective.Triple(*each) for each in zip(groups, sums, strict=True)]:
            loop.fit(trainee, triples, objective.loss_of(trainee, settings), settings, context)
        else:
            context.warn(f"A round of {arm} had no pair ({report.skips(found)}), and so trained nothing.")
        trainee.save(end)

    def rounds(self, arm: str, first: Sequence[Sifted], warm: Path) -> tuple[Path, list[Sifted]]:
        """The arm's last adapter, and its pairs of every round."""
        settings, used = self.settings, list[Sifted]()
        now, before, found = warm, warm, first
        for number in range(1, settings.rounds + 1):
            if number > 1:
                scored = arm in ("iris", "plain-dpo")
                found = self.sift(f"{arm}, sifting {number}", number, now, before, scored=scored)
                if before != warm:
                    shutil.rmtree(before, ignore_errors=True)  # every checkpoint would carry it
            own = [pairs.paired_by(arm, each, self.context.seed) for each in found]
            own = pairs.vetoed(
                own, {*settings.veto, *(each.id for each in found if each.skipped == "vetoed")}
            )
            before, now = now, self.stages.folder / f"{arm}-{number}"
            self.stages.run(f"{arm}, round {number}", partial(self._round, arm, own, before, now))
            used += own
        if before != warm:
            shutil.rmtree(before, ignore_errors=True)
        return now, used

    def measure(self, arm: str, adapter: Path | None) -> dict[str, Any]:
        sifter, asked = self.sifter, {each[0]: each for each in probing.probes(self.held, self.photos)}

        def answer(chunk: Sequence[Question], start: int, tick: Tick) -> list[Any]:
            own = [each for each in chunk if each in asked]
            margins = dict(
                zip(own, probing.margins(sifter, [asked[each] for each in own], tick), strict=True)
            )
            replies = zip(chunk, sifter.greedy(chunk, tick), strict=True)
            return [[sifter.text(tokens), margins.get(each)] for each, tokens in replies]

        def work(context: Context) -> dict[str, Any]:
            if adapter:
                self.trainee.load(adapter)
            else:
                self.trainee.drop()
            if arm == "best-of-k":
                found = sifter.sifted(self.held, 1, self.trainee.off, context)
                return {"replies": [best(each).text for each in found]}
            replies, margins = zip(*in_chunks(self.held, CHUNK, answer, context), strict=True)
            return {"replies": replies, "margins": list(filter(None, margins))}

        return self.stages.run(f"measuring {arm}", work)

    def prepare(self) -> list[Sifted] | None:
        """What can be refused before any work. Returns the first round's pairs, if they were given."""
        settings, sifted = self.settings, self.parts.sifted
        self.degraded = views.degraded(self.photos, sifted, settings.degraded, settings.noise_step)
        if "labelled-pairs" in settings.arms and all(each.objects is None for each in sifted):
            raise InputError("The arm labelled-pairs takes object lists for the training photos.")
        given = self.given_pairs(settings.pairs) if settings.pairs else None
        ids = {each.id for each in given} if given else {f"1-{n + 1}" for n in range(len(sifted))}
        if strange := [quoted(each) for each in settings.veto if each not in ids]:
            raise InputError(f"There is no first-round pair {listed(strange)} to veto. An id is like '1-7'.")
        return given


def train(settings: Train, context: Context) -> Result:
    work = _Training(settings, context)
    given, planned = work.prepare(), work.plan()
    if settings.estimate_only:
        return planned
    work.encode()
    warm = work.warm_up()
    first = work.sift("sifting", 1, warm, None) if given is None else given
    first = pairs.vetoed(first, set(settings.veto))
    if not any(each.pair for each in first):
        raise InputError(
            f"No question gave a pair ({report.skips(first) or 'there are none'}). Answers differ more with "
            "a higher temperature, more samples or a more open question."
        )
    sifting, measured, adapter, used = report.of_sifting(first, context), {}, warm, first
    for arm in _arms(settings):
        last, own = work.rounds(arm, first, warm)
        measured[arm] = work.measure(arm, last)
        if arm == "iris":
            adapter, used = last, own
        else:
            shutil.rmtree(last, ignore_errors=True)
    for arm in [WARM_UP, *(arm for arm in _UNTRAINED if arm in settings.arms)]:
        measured[arm] = work.measure(arm, None if arm == "base" else warm)
    measured = {arm: measured[arm] for arm in report.TITLES if arm in measured}

    work.keep(adapter, used)
    outputs.keep_replies(
        work.held, {arm: own["replies"] for arm, own in measured.items()}, work.photos, context
    )
    result = report.of_answers(measured, work.held, work.photos.vocabulary)
    return Result(
        metrics={arm: own | sifting.metrics.get(arm, {}) for arm, own in result.metrics.items()},
        data=result.data | {"notes": [" ".join(sifting.data["summary"]), " ".join(work.notes())]},
    )
