"""The seconds of a GRPO step beside TRL's GRPOTrainer, each in a process of its own.

`python -m benchmarks.grpo [FILE]` takes a table of prompts, by default our review openings. Both sides get
the same model, prompts, batch, adapter, KL term and precision, and no gradient checkpointing. The reward
costs nothing, so that only the loops are timed. The first step is left out.
"""

from __future__ import annotations

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from methodlab.backend.experiment import Context
from methodlab.backend.models import devices, hub
from methodlab.backend.training import rewards, tasks
from methodlab.backend.training.recipe import SMALL

from .scratch import scratch_home

#: For each step, its seconds and the mean tokens of an output.
Timings = list[tuple[float, float]]


def variety(prompts: list[Any], completions: list[Any], **columns: Any) -> list[float]:
    return [len(set(text)) for text in rewards.exchanges(prompts, completions)[1]]


def ours(asked: list[tasks.Task], recipe: tasks.Reinforcing, folder: Path) -> Timings:
    from methodlab.backend.training import grpo
    from methodlab.backend.training.trainee import Trainee

    ends: list[float] = []
    trainee = Trainee(recipe.model)
    context = Context(0, folder, lambda said: ends.extend([time.perf_counter()] * ("points" in said)))
    trainee.fresh(recipe, 0)
    history = grpo.fit(trainee, tasks.encoded(asked, trainee, recipe, context), variety, recipe, context)
    return list(zip(np.diff(ends), (each["tokens"] for each in history[1:]), strict=True))


def trl(asked: list[tasks.Task], recipe: tasks.Reinforcing, folder: Path) -> Timings:
    import torch
    from datasets import Dataset
    from peft import LoraConfig
    from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback
    from trl import GRPOConfig, GRPOTrainer

    from methodlab.backend.training.grpo import prompts_of

    source, device = hub.fetch(recipe.model.removeprefix("local:")), devices.best_device()
    half, steps = devices.best_precision(device) == "bfloat16", recipe.steps(len(asked))
    tokenizer = AutoTokenizer.from_pretrained(source, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    order = [task for step in range(steps) for task in prompts_of(asked, recipe.batch, step, 0)]
    ends: list[float] = []

    class Clock(TrainerCallback):
        def on_step_end(self, *given: Any, **named: Any) -> None:
            ends.append(time.perf_counter())

    trainer = GRPOTrainer(
        AutoModelForCausalLM.from_pretrained(source, dtype=torch.bfloat16 if half else torch.float32),
        variety,
        GRPOConfig(
            output_dir=str(folder),
            max_steps=steps,
            per_device_train_batch_size=recipe.batch * recipe.rollouts,
            num_generations=recipe.rollouts,
            max_completion_length=recipe.reply_tokens,
            beta=recipe.kl,
            learning_rate=recipe.learning_rate,
            shuffle_dataset=False,
            disable_dropout=True,
            bf16=half,
            use_cpu=device == "cpu",
            gradient_checkpointing=False,
            logging_steps=1,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
        ),
        Dataset.from_list([{"prompt": t.messages if tokenizer.chat_template else t.text} for t in order]),
        processing_class=tokenizer,
        callbacks=[Clock()],
        peft_config=LoraConfig(
            r=recipe.rank, lora_alpha=recipe.alpha, target_modules="all-linear", task_type="CAUSAL_LM"
        ),
    )
    trainer.train()
    lengths = [each["completions/mean_length"] for each in trainer.state.log_history[1:steps]]
    return list(zip(np.diff(ends), lengths, strict=True))


def measure(given: argparse.Namespace) -> dict[str, float]:
    import torch

    recipe = tasks.Reinforcing(
        model=given.model,
        batch=given.batch,
        reply_tokens=given.tokens,
        max_steps=given.steps + 1,
        learning_rate=1e-5,
    )
    with tempfile.TemporaryDirectory() as folder:
        timings = (ours if given.side == "ours" else trl)(tasks.read(given.file, {}), recipe, Path(folder))
    on_gpu = torch.cuda.max_memory_allocated() if torch.cuda.is_initialized() else 0
    memory = on_gpu or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    seconds, tokens = np.mean(timings, 0)
    return {"seconds": seconds, "tokens": tokens, "memory": memory / 1e9}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?")
    parser.add_argument("--model", default=SMALL)
    parser.add_argument("--batch", type=int, default=4, help="prompts, each with 8 outputs")
    parser.add_argument("--tokens", type=int, default=32)
    parser.add_argument("--steps", type=int, default=3)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.side:
        with scratch_home():
            print(json.dumps(measure(given)))
        return
    found: dict[str, Any] = {}
    for side in ("ours", "TRL"):
        command = [sys.executable, "-m", "benchmarks.grpo", *sys.argv[1:], "--side", side]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{side} failed: {done.stderr.strip()[-1500:]}")
        own = found[side] = json.loads(done.stdout.splitlines()[-1])
        print(
            f"{side:5} {own['seconds']:6.2f} s a step  {own['tokens']:.1f} tokens an output  "
            f"{own['memory']:.2f} GB  ours: {own['seconds'] / found['ours']['seconds']:.2f} × the speed",
            flush=True,
        )


if __name__ == "__main__":
    main()
