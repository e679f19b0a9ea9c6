"""Running proofs as experiments: one claim, every cheater, or a saved transcript."""

from __future__ import annotations

import json
import math
import random
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from . import oracles, provers, transcripts
from .field import Field
from .items import Example, Items, items_of, plan_of
from .plan import Plan
from .settings import PERSON, Case, Replay, Verify
from .verifier import Verdict, verify
from .wire import Oracle, Wire

_OUTCOMES = {"accepted": "Accepted.", "rejected": "Rejected.", "too close": "Too close to certify."}


@dataclass
class Trial:
    wire: Wire
    verdict: Verdict
    verifier_seconds: float


def checked(plan: Plan, wire: Wire) -> Trial:
    began, before = time.perf_counter(), sum(wire.seconds.values())
    verdict = verify(plan, wire)
    return Trial(wire, verdict, time.perf_counter() - began - sum(wire.seconds.values()) + before)


def attempt(plan: Plan, how: provers.Strategy, oracle: Oracle, rng: random.Random) -> Trial:
    return checked(plan, Wire(Field(plan.prime), oracle, provers.prove(plan, how), rng))


def rate(wins: int, trials: int) -> Metric:
    """With Clopper and Pearson's exact interval."""
    from scipy.special import betaincinv

    low = betaincinv(wins, trials - wins + 1, 0.025) if wins else 0
    high = betaincinv(wins + 1, trials - wins, 0.975) if wins < trials else 1
    return Metric(value=wins / trials, low=low, high=high)


def _costs(trial: Trial) -> dict[str, float]:
    return {
        "accept_rate": trial.verdict.outcome == "accepted",
        "oracle_queries": trial.wire.queries,
        "bytes": math.ceil(trial.wire.bits / 8),
        "rounds": trial.wire.rounds,
        "prover_seconds": trial.wire.seconds["prover"],
        "verifier_seconds": trial.verifier_seconds,
    }


def _metrics(costs: Sequence[dict[str, float]], bound: float) -> dict[str, Metric]:
    found = {name: Metric.of([each[name] for each in costs]) for name in costs[0]}
    if len(costs) > 1:
        found["accept_rate"] = rate(int(sum(each["accept_rate"] for each in costs)), len(costs))
    return found | {"error_bound": Metric(value=bound)}


def _result(plan: Plan, first: Trial, costs: Sequence[dict[str, float]], seal: str) -> Result:
    metrics = {
        "verifier": _metrics(costs, plan.error),
        "ask-everything": {"oracle_queries": Metric(value=plan.rows)},
    }
    if plan.protocol != "l2" and not plan.circuit:
        metrics["no-prover"] = {"oracle_queries": Metric(value=plan.without_prover)}
        metrics["send-everything"] = {"bytes": Metric(value=8 + math.ceil(plan.rows / 8))}
    if plan.noise:
        metrics["verifier"]["honest_rejected"] = Metric(value=plan.honest_rejected(plan.noise))
    data = {
        "verdict": first.verdict.outcome,
        "summary": [_OUTCOMES[first.verdict.outcome], transcripts.in_words(plan, first.verdict)],
        "protocol": plan.protocol,
        "rows": plan.rows,
        "seal": seal,
        "rounds": transcripts.rounds(first.wire),
    }
    return Result(metrics=metrics, data=data)


def _finished(plan: Plan, first: Trial, costs: Sequence[dict[str, float]], context: Context) -> Result:
    saved = transcripts.saved(plan, first.wire.entries)
    context.artifact("transcript", "transcript.json").write_text(json.dumps(saved))
    result = _result(plan, first, costs, saved["seal"])
    if first.verdict.outcome == "too close":
        context.warn(" ".join(result.data["summary"]))
    return result


def _column(case: Case, plan: Plan, items: Items | Example, name: str) -> np.ndarray:
    return provers.chain(plan) if case.protocol == "l2" else items.bits(name)


def prove_claim(settings: Verify, context: Context) -> Result:
    items = items_of(settings)
    plan, cheat = plan_of(settings, len(items)), random.Random(f"prover {context.seed}")
    rng = random.Random(context.seed) if settings.seeded else random.SystemRandom()
    claims = _column(settings, plan, items, settings.claims)
    for note in items.table.notes if isinstance(items, Items) else ():
        context.warn(note)
    if not items.has(settings.oracle) and (settings.oracle == PERSON or ":" in settings.oracle):
        trial = _judged(
            settings, plan, items, provers.strategy(settings.prover, plan, claims, cheat), rng, context
        )
        return _finished(plan, trial, [_costs(trial)], context)
    truth = _column(settings, plan, items, settings.oracle)
    own, costs = claims if settings.prover == "honest" else truth, []
    for number in range(settings.trials):
        context.progress(number / settings.trials, "Proving")
        trial = attempt(
            plan, provers.strategy(settings.prover, plan, own, cheat), oracles.known(plan, truth), rng
        )
        costs.append(_costs(trial))
        if number == 0:
            first = trial
    return _finished(plan, first, costs, context)


def _judged(
    settings: Verify,
    plan: Plan,
    items: Items | Example,
    how: provers.Strategy,
    rng: random.Random,
    context: Context,
) -> Trial:
    """The messages are kept before anyone is asked, so that neither a wait nor a retry draws new items."""
    if plan.exact or settings.trials > 1:
        raise InputError("A model or a person can be the oracle of r1, r2 or r3, for one trial.")
    model = None if settings.oracle == PERSON else context.chat(settings.oracle)

    def oracle(rows: list[int]) -> list[int]:
        texts = items.describe(rows, settings.shown)
        state = context.restored or {"entries": wire.entries, "seconds": wire.seconds["prover"]}
        if model:
            context.checkpoint(state)
            return oracles.judged(
                model,
                settings.question,
                texts,
                lambda done, total: context.progress(done / total, "Asking the oracle"),
            )
        asked = {"question": settings.question, "rows": rows, "texts": texts}
        while not _is_answer(answers := context.ask_person(asked, state), len(rows)):
            context.log(f"The answer must be a list of {len(rows)} zeros and ones.")
        return list(map(int, answers))

    context.progress(0, "Proving")
    if context.restored:
        wire = Wire(Field(plan.prime), oracle, recorded=context.restored["entries"])
        wire.seconds["prover"] = context.restored["seconds"]
    else:
        wire = Wire(Field(plan.prime), oracle, provers.prove(plan, how), rng)
    return checked(plan, wire)


def _is_answer(value: Any, count: int) -> bool:
    return isinstance(value, list) and len(value) == count and all(each in (0, 1) for each in value)


def cheat(settings: Case, context: Context) -> Result:
    """Every prover starts from the oracle's own answers."""
    items = items_of(settings)
    plan, metrics = plan_of(settings, len(items)), {}
    truth, names = _column(settings, plan, items, settings.oracle), provers.provers_for(plan.protocol)
    for place, name in enumerate(names):
        own, rng = (random.Random(f"{side} {name} {context.seed}") for side in ("prover", "verifier"))
        wins = 0
        for number in range(settings.trials):
            context.progress((place + number / settings.trials) / len(names), f"Trying the prover '{name}'")
            trial = attempt(plan, provers.strategy(name, plan, truth, own), oracles.known(plan, truth), rng)
            wins += trial.verdict.outcome == "accepted"
        metrics[str(name)] = {"accept_rate": rate(wins, settings.trials)}
        if name != "honest":
            metrics[name]["bound"] = Metric(
                value=plan.error if name in ("flip", "spoil") else plan.algebraic_error
            )
        context.metrics(metrics)
    return Result(metrics=metrics)


def replay(settings: Replay, context: Context) -> Result:
    if settings.transcript is None:
        prove_claim(Verify(), context)
    plan, entries, seal, intact = transcripts.read(settings.transcript or context.artifacts["transcript"])
    trial = checked(plan, Wire(Field(plan.prime), recorded=entries))
    if not intact:
        what = "The transcript is as it was sealed"
        trial.wire.checks.append((len(trial.wire.entries), what, False))
        trial.verdict = Verdict("rejected", trial.verdict.output, trial.verdict.failed or what)
        context.warn("This transcript has been changed since it was saved.")
    costs = _costs(trial)
    del costs["prover_seconds"]
    return _result(plan, trial, [costs], seal)
