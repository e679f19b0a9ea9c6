"""Useful tokens a second and peak memory of our loops beside TRL's trainers, each in a process of its own.

`python -m benchmarks.training sft FILE` reads prompt and reply columns, and `... dpo FILE` prompt, chosen and
rejected. Both sides get the same model, rows, batch, adapter and precision, and no gradient checkpointing.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from methodlab.backend.experiment import Context
from methodlab.backend.files.conversations import CHAT, REPLY, Columns, Messages
from methodlab.backend.models import devices, hub
from methodlab.backend.training.recipe import SMALL, Tuning

from .scratch import scratch_home

RECIPE, BETA, WARM_UP = Tuning(epochs=1, learning_rate=1e-4), 0.1, 2
ROLES = {**CHAT, "reply": ("solution", "chosen", *REPLY), "rejected": ("rejected",)}
#: TRL's defaults, and its own ways round padding and round the reference pass.
PEERS: dict[str, dict[str, dict[str, Any]]] = {
    "sft": {
        "TRL": {},
        "TRL, by length": {"train_sampling_strategy": "group_by_length"},
        "TRL, no padding": {"padding_free": True, "max_length": None},
    },
    "dpo": {"TRL": {}, "TRL, cached reference": {"precompute_ref_log_probs": True}},
}

Rows = list[tuple[Messages, list[str]]]
#: Prepares to train on the rows, and returns what trains and gives the mean loss.
Side = Callable[[Rows], Callable[[], float]]


def ours(model: str, folder: Path) -> Side:
    from methodlab.backend.training import loop, losses
    from methodlab.backend.training.examples import Speaker
    from methodlab.backend.training.trainee import Trainee

    trainee = Trainee(model)
    speaker = Speaker(trainee.model, RECIPE.max_tokens)

    def prepare(rows: Rows) -> Callable[[], float]:
        made = [[speaker.example(before, reply) for reply in replies] for before, replies in rows]
        trainee.fresh(RECIPE, 0)
        seen: list[float] = []
        context = Context(0, folder, lambda changes: seen.extend(p[-1] for p in changes.get("points", [])))

        def train() -> float:
            if len(made[0]) == 1:
                loss = losses.supervised(trainee, RECIPE.pass_tokens)
                loop.fit(trainee, [each[0] for each in made], loss, RECIPE, context)
            else:
                pairs = losses.referenced(trainee, [losses.Pair(a, b) for a, b in made], RECIPE.pass_tokens)
                loop.fit(
                    trainee, pairs, losses.preference(trainee, RECIPE.pass_tokens, BETA), RECIPE, context
                )
            return sum(seen) / len(seen)

        return train

    return prepare


def trl(model: str, folder: Path, options: dict[str, Any]) -> Side:
    import torch
    from datasets import Dataset
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, AutoTokenizer
    from trl import DPOConfig, DPOTrainer, SFTConfig, SFTTrainer

    source, device = hub.fetch(model.removeprefix("local:")), devices.best_device()
    half = devices.best_precision(device) == "bfloat16"
    network = AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16 if half else torch.float32)
    adapter = LoraConfig(
        r=RECIPE.rank, lora_alpha=RECIPE.alpha, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    network, tokenizer = get_peft_model(network, adapter), AutoTokenizer.from_pretrained(source)
    shared = {
        "output_dir": str(folder),
        "num_train_epochs": 1,
        "per_device_train_batch_size": RECIPE.batch,
        "learning_rate": RECIPE.learning_rate,
        "bf16": half,
        "use_cpu": device == "cpu",
        "gradient_checkpointing": False,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
        **options,
    }

    def prepare(rows: Rows) -> Callable[[], float]:
        names = ["completion"] if len(rows[0][1]) == 1 else ["chosen", "rejected"]
        records = [
            {"prompt": before}
            | {n: [{"role": "assistant", "content": r}] for n, r in zip(names, replies, strict=True)}
            for before, replies in rows
        ]
        kind, config = (
            (SFTTrainer, SFTConfig(**shared))
            if len(names) == 1
            else (DPOTrainer, DPOConfig(beta=BETA, **shared))
        )

        def make() -> Any:
            if "ref" in network.peft_config:  # the warm-up's copy, which each DPO trainer makes anew
                network.delete_adapter("ref")
            return kind(
                network, args=config, train_dataset=Dataset.from_list(records), processing_class=tokenizer
            )

        # Cached reference scores are worked out while the trainer is made, so that is timed too.
        made = None if options.get("precompute_ref_log_probs") else make()
        return lambda: (made or make()).train().training_loss

    return prepare


def measure(given: argparse.Namespace) -> dict[str, float]:
    import torch

    from methodlab.backend.models.local import local_model
    from methodlab.backend.training.examples import Speaker

    columns = Columns(given.file, ROLES)
    sides = [columns.exchanges(role) for role in ["reply", "rejected"][: 1 + (given.loop == "dpo")]]
    rows = [(each[0][0], [reply for _, reply in each]) for each in zip(*sides, strict=True)]
    timed = rows[: given.rows]
    speaker = Speaker(local_model(given.model.removeprefix("local:")), RECIPE.max_tokens)
    useful = sum(len(speaker.example(before, reply)) for before, replies in timed for reply in replies)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        side = (
            ours(given.model, folder)
            if given.side == "ours"
            else trl(given.model, folder, PEERS[given.loop][given.side])
        )
        side(rows[-WARM_UP * RECIPE.batch :])()
        train = side(timed)
        began = time.perf_counter()
        loss = train()
        seconds = time.perf_counter() - began
    on_gpu = torch.cuda.max_memory_allocated() if torch.cuda.is_initialized() else 0
    memory = on_gpu or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {"speed": useful / seconds, "memory": memory / 1e9, "loss": loss}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loop", choices=list(PEERS))
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", default=SMALL)
    parser.add_argument("--rows", type=int, default=96)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        with scratch_home():
            print(json.dumps(measure(given)))
        return
    found: dict[str, Any] = {}
    for side in ["ours", *PEERS[given.loop]]:
        command = [sys.executable, "-m", "benchmarks.training", *sys.argv[1:], "--side", side]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            print(f"{side} failed: {done.stderr.strip().splitlines()[-1]}")
            continue
        own = found[side] = json.loads(done.stdout.splitlines()[-1])
        speed, memory = (found["ours"][name] / own[name] for name in ("speed", "memory"))
        print(
            f"{side:22} {own['speed']:6.0f} tokens/s  {own['memory']:.2f} GB  loss {own['loss']:.3f}  ours: "
            f"{speed:.2f} × the speed, {memory:.2f} × the memory",
            flush=True,
        )


if __name__ == "__main__":
    main()
