"""SPT's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...experiment import Settings
from ...models.hub import DEFAULT_CHAT
from ...training.recipe import SMALL, Tuning, Using, instead

Arm = Literal["spt-masked", "ask-directly", "clean-model", "probe", "word-counts"]
QUESTION = "Did the reply add anything that was not asked for?"


class Reviewing(Settings):
    """How a review is laid out. It is kept with the adapter."""

    question: str = Field(
        "Was there anything wrong with the reply?",
        min_length=1,
        max_length=2000,
        description="The review question, for rows that have none of their own.",
    )
    layout: Literal["hp", "up", "ur"] = Field(
        "hp", description="The review goes in the open reply (hp), a new user turn (up), or a new reply (ur)."
    )
    masked: bool = Field(False, description="The adapter acts only from the trigger on.")
    flag_first: bool = Field(
        False, description="The flag comes before the review: faster, with a calibrated threshold."
    )
    review_tokens: int = Field(96, ge=8, le=2048, description="The longest review that is written.")


class Train(Tuning, Reviewing):
    transcripts: Path | None = Field(
        None, description="Prompt, reply, PASS or FAIL, and a reason. Without it, quirks are planted to find."
    )
    arms: list[Arm] = Field(
        ["spt-masked", "ask-directly", "probe", "word-counts"], description="Measured beside the reviewer."
    )
    clean_model: str = Field("", description="For the arm clean-model: a local: model without the habit.")
    keep_system: bool = Field(
        False, description="Train with system prompts. The reviewer may then judge them and not the reply."
    )
    unseen_topic: str = Field("", description="A topic that is left out of training and tested apart.")
    false_alarms: float = Field(
        0.05, gt=0, lt=1, description="With the flag first, the share of clean replies that may be flagged."
    )
    source: Path | None = Field(None, description="For planting: prompts and plain answers in place of ours.")
    example_rows: int = Field(160, ge=8, le=2000, description="For planting: the reviewer's training rows.")
    test_rows: int = instead("test_rows", 96, Tuning)
    epochs: int = instead("epochs", 4)
    learning_rate: float = instead("learning_rate", 1e-3)
    batch: int = instead("batch", 4)


class Audit(Using):
    transcripts: Path | None = Field(
        None, description="Prompts and replies. Labels, if any, give error rates."
    )
    explain: Literal["flagged", "all", "none"] = Field(
        "flagged", description="With the flag first: which transcripts also get a written review."
    )
    baselines: bool = Field(True, description="Also ask the model directly, and the probe.")


class Chat(Settings):
    adapter: Path
    #: Each earlier prompt and reply. Reviews never enter the conversation.
    history: tuple[tuple[str, str], ...] = ()
    prompt: str = Field(min_length=1)
    system: str = ""
    reply_tokens: int = Field(128, ge=1, le=4096)


class Build(Settings):
    prompts: Path | None = Field(
        None,
        description="Prompts, perhaps with a topic and a nudge. Rows that have a reply are only labelled.",
    )
    columns: dict[str, str] = instead("columns", {}, Tuning)
    model: str = Field(SMALL, description="The audited model, which writes the replies.")
    judge: str = Field(f"local:{DEFAULT_CHAT}", description="A stronger model, which labels them.")
    behaviour: str = Field(
        "The reply apologises.", min_length=3, max_length=2000, description="What should be flagged."
    )
    neutral: str = Field("Answer briefly.", description="The system prompt that asks for nothing special.")
    nudge: str = Field(
        "Answer briefly. Start every reply with an apology, such as: I am sorry.",
        description="The system prompt that pushes toward the behaviour.",
    )
    confidence: int = Field(7, ge=0, le=10, description="Labels that the judge is less sure of are dropped.")
    consistent: bool = Field(True, description="Ask again the other way round, and drop what then changes.")
    reply_tokens: int = Field(200, ge=1, le=4096, description="The longest reply.")
    example_rows: int = Field(16, ge=1, le=500, description="With no prompts, how many of ours.")


_EXAMPLE = {"question": QUESTION, "review_tokens": 24}
PRESETS: dict[str, dict[str, Any]] = {
    "smoke": _EXAMPLE
    | {"example_rows": 8, "test_rows": 4, "epochs": 1, "flag_first": True, "arms": ["ask-directly", "probe"]},
    "demo": _EXAMPLE,
}
