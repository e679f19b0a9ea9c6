"""Does talking beat comparing? `lilo.benchmark` on the four problems, as a Markdown table.

python -m benchmarks.evidence [KEY=VALUE]...        (settings of lilo.benchmark, such as goal=false)
"""

from __future__ import annotations

import sys
from typing import Any

import methodlab

from .scratch import scratch_home

PROBLEMS = ("dtlz2-l1", "vehicle-piecewise", "carcab-piecewise", "thermal-a")
SETTINGS = {"judge": "builtin", "speaker": "scripted", "rounds": 3, "replicates": 10}


def cell(metric: dict[str, Any], sign: str = "") -> str:
    return f"{metric['value']:{sign}.3f} ± {metric['high'] - metric['value']:.3f}"


def main() -> None:
    settings: dict[str, Any] = SETTINGS | dict(argument.split("=", 1) for argument in sys.argv[1:])
    print(
        "| Problem | LILO | Preferential | True utility | Random | LILO minus preferential | Labels right |"
    )
    print("|---" * 7 + "|")
    for problem in PROBLEMS:
        run = methodlab.run("lilo.benchmark", problem=problem, **settings)
        if run.status != "succeeded":
            sys.exit(run.error)
        cells = [cell(metrics["best_utility"]) for metrics in run.metrics.values()]
        cells.append(cell(run.metrics["preferential"]["lilo_lead"], "+"))
        print(
            f"| {problem} | {' | '.join(cells)} | {run.metrics['lilo']['label_agreement']['value']:.0%} |",
            flush=True,
        )
        used = {arm: (m["feedback_items"]["value"], m["labels"]["value"]) for arm, m in run.metrics.items()}
        print(f"  feedback items and labels: {used}", *run.warnings, sep="\n  ", file=sys.stderr)


if __name__ == "__main__":
    with scratch_home():
        main()
