"""The settings that every fine-tuning method shares."""

from __future__ import annotations

import math

from pydantic import Field

from ..experiment import Settings


class Recipe(Settings):
    epochs: int = Field(10, ge=1, le=1000, description="Passes over the training examples.")
    learning_rate: float = Field(1e-4, gt=0, le=1, description="The peak, before a cosine decay to zero.")
    batch: int = Field(32, ge=1, le=4096, description="Examples in each step.")
    pass_tokens: int = Field(
        2048, ge=16, description="Tokens in one pass. Fewer need less memory; a step adds up its passes."
    )
    max_tokens: int = Field(1024, ge=16, description="Longer examples are cut to this.")
    warm_up: float = Field(0.1, ge=0, le=0.9, description="The share of steps over which the rate rises.")
    weight_decay: float = Field(0.05, ge=0, le=1, description="AdamW's.")
    rank: int = Field(8, ge=1, le=512, description="Of the LoRA matrices.")
    alpha: float = Field(16, gt=0, description="LoRA's update is scaled by alpha / rank.")
    dropout: float = Field(0.05, ge=0, lt=1, description="On the input of the LoRA matrices.")
    recompute: bool = Field(False, description="Gradient checkpointing: far less memory, a third more time.")

    def steps(self, examples: int) -> int:
        return self.epochs * math.ceil(examples / self.batch)

    def rate(self, step: int, steps: int) -> float:
        """The learning rate of a step, counted from 0. Neither the first nor the last is zero."""
        rising = round(self.warm_up * steps)
        if step < rising:
            return self.learning_rate * (step + 1) / rising
        return self.learning_rate * (1 + math.cos(math.pi * (step - rising) / (steps - rising))) / 2
