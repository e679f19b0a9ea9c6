"""Proving 2^20 answers with R3, beside the same two steps in Python integers.

Run as `python -m benchmarks.proofs`.
"""

from __future__ import annotations

import operator
import random
import resource
import sys
import time

import numpy as np

from methodlab.backend.methods.proofs import commitment, oracles, provers, running
from methodlab.backend.methods.proofs.field import LARGE as P
from methodlab.backend.methods.proofs.field import Field, array
from methodlab.backend.methods.proofs.items import Example
from methodlab.backend.methods.proofs.plan import Plan
from methodlab.backend.methods.proofs.wire import Entry

ROWS = 2**20
SAMPLED_COLUMNS = 64


def plain_sum_check(answers: list[int], entries: list[Entry]) -> list[list[int]]:
    """The count's round polynomials, for the recorded challenges."""
    times, *rho = next(entry["value"] for entry in entries if entry["name"].startswith("test that"))
    test = [times]
    for r in reversed(rho):
        high = [value * r % P for value in test]
        test = [(value - part) % P for value, part in zip(test, high, strict=True)] + high
    tables, sent = [answers, [1] * len(answers), test], []
    for (r,) in (entry["value"] for entry in entries if entry["name"] == "next coordinate"):
        half = len(tables[0]) // 2
        lows = now = [table[:half] for table in tables]
        steps = [list(map(operator.sub, table[half:], table)) for table in tables]
        values = []
        for x in range(4):
            values.append(sum(a * (w + t * (1 - a)) for a, w, t in zip(*now, strict=True)) % P)
            now = [list(map(operator.add, *pair)) for pair in zip(now, steps, strict=True)] if x < 3 else now
        sent.append(values)
        tables = [
            [(a + r * b) % P for a, b in zip(*pair, strict=True)] for pair in zip(lows, steps, strict=True)
        ]
    return sent


def plain_encoding_seconds(answers: list[int]) -> float:
    """Timed on some of the 3L new columns, with their coefficients given, and scaled to all."""
    length, height = commitment.shape(20)
    places = range(length, length + SAMPLED_COLUMNS)
    coefficients = commitment.encoded(Field(), np.eye(length, dtype=np.uint64), places).tolist()
    rows = [answers[row::height] for row in range(height)]
    began = time.perf_counter()
    found = [[sum(map(operator.mul, each, row)) % P for row in rows] for each in coefficients]
    taken = time.perf_counter() - began
    if found != commitment.encoded(Field(), array(answers).reshape(length, height), places).tolist():
        raise SystemExit("The two encodings differ.")
    return taken * 3 * length / SAMPLED_COLUMNS


def main() -> None:
    trials = {}
    for protocol, rows in (("r3", 2**10), ("r3", 2**15), ("l1", ROWS), ("r3", ROWS)):
        plan, truth = Plan.model_validate({"protocol": protocol, "rows": rows}), Example(rows).bits("oracle")
        how = provers.Strategy(truth, truth)
        trial = trials[protocol] = running.attempt(plan, how, oracles.known(plan, truth), random.Random(0))
        print(
            f"{protocol}, {rows:,} answers: {trial.verdict.outcome}, {trial.wire.queries} queries, "
            f"{trial.wire.bits // 8:,} bytes, prover {trial.wire.seconds['prover']:.2f} s, verifier "
            f"{trial.verifier_seconds:.2f} s"
        )
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
    entries, answers = trials["l1"].wire.entries, truth.tolist()
    began = time.perf_counter()
    sent = plain_sum_check(answers, entries)
    summing, encoding = time.perf_counter() - began, plain_encoding_seconds(answers)
    if sent != [entry["value"] for entry in entries if entry["name"] == "round polynomial"]:
        raise SystemExit("The two sum-checks differ.")
    alone, whole = (trials[name].wire.seconds["prover"] for name in ("l1", "r3"))
    print(
        f"Peak memory {peak:.2f} GB. Python integers: sum-check {summing:.2f} s ({summing / alone:.1f} "
        f"times), and with the encoding {summing + encoding:.0f} s ({(summing + encoding) / whole:.0f} "
        "times)."
    )


if __name__ == "__main__":
    main()
