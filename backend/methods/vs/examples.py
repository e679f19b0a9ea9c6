"""The built-in prompts, questions and preference pairs. All are model-written."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Literal

FOLDER = Path(__file__).parents[3] / "assets" / "vs"

PromptSet = Literal["one", "sampler", "jokes", "stories", "poems", "ideas", "all", "support"]
SUPPORT = "Write a message that a customer might send to an online shop's help desk."


def load(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_text("utf-8"))


def example_prompts(name: PromptSet) -> list[str]:
    kinds: dict[str, list[str]] = load("prompts")["prompts"]
    if name == "support":
        return [SUPPORT]
    if name in ("one", "sampler"):
        return [prompts[0] for prompts in kinds.values()][: 1 if name == "one" else None]
    return [prompt for kind, prompts in kinds.items() if name in (kind, "all") for prompt in prompts]
