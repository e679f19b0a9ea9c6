"""Direct, Sequence and VS-Standard on the twenty built-in prompts, none of which shaped the instruction.

    python -m benchmarks.vs_diversity [--model NAME] [--n 30] [--record]

Replies are stored in the data folder, so a stopped benchmark goes on where it was.
"""

from __future__ import annotations

import argparse
import json

import numpy as np

import methodlab
from methodlab.backend.experiment import Metric
from methodlab.backend.methods.vs import examples
from methodlab.backend.methods.vs.verdicts import LABELS, stated, title, verdicts
from methodlab.backend.models.hub import DEFAULT_CHAT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=f"local:{DEFAULT_CHAT}")
    parser.add_argument("--record", action="store_true", help="rewrite the run that the page opens with")
    parser.add_argument("--n", type=int, default=30, help="responses for each prompt and method")
    arguments = parser.parse_args()
    settings = {"model": arguments.model, "n": arguments.n, "k": 5, "words": 15}
    if arguments.record:
        run = methodlab.run("vs.generate", prompt=examples.example_prompts("stories")[0], **settings)
        kept = {"note": "Model-written.", "settings": run.settings, "metrics": run.metrics, "data": run.data}
        (examples.FOLDER / "recorded.json").write_text(json.dumps(kept) + "\n", "utf-8")
        return

    run = methodlab.run("vs.generate", examples="all", **settings)
    if run.status != "succeeded":
        raise SystemExit(run.error)
    print(f"| | {' | '.join(map(title, run.metrics))} |\n|{'---|' * (1 + len(run.metrics))}")
    for name in (name for name in LABELS if name in run.metrics["direct"]):
        print(f"| {LABELS[name].name} | {' | '.join(stated(name, m[name]) for m in run.metrics.values())} |")
    print("", *verdicts(run.metrics, "diversity"), *run.warnings, sep="\n")

    diversity = {arm: np.array(values, dtype=float) for arm, values in run.data["diversity"].items()}
    for baseline in ("direct", "sequence"):
        ours, theirs = diversity["vs-standard"], diversity[baseline]
        ratio = Metric.of(np.log(ours / theirs).tolist())
        value, low, high = np.exp(np.array([ratio.value, ratio.low, ratio.high], dtype=float))
        print(
            f"Over {title(baseline)}: {value:.2f} times ({low:.2f} to {high:.2f}, geometric mean), "
            f"and ahead on {(ours > theirs).sum()} of {len(ours)} prompts"
        )
    for place, kind in enumerate(examples.load("prompts")["prompts"]):
        means = (f"{title(arm)} {x[5 * place : 5 * place + 5].mean():.1f}" for arm, x in diversity.items())
        print(f"{kind}: {', '.join(means)}")
    print(f"The texts are in {run.artifacts['responses_csv']}")


if __name__ == "__main__":
    main()
