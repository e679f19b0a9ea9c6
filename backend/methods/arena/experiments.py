"""The arena's experiment."""

from __future__ import annotations

from ...experiment import Experiment
from ...models.hub import DEFAULT_CHAT
from . import figures
from .play import play
from .settings import Play

PLAY = Experiment(
    "arena.play",
    "Play a team of agents in a world where helping is free, and see whether it is unwilling or unable.",
    Play,
    play,
    figures.of_run,
    presets={
        "smoke": {"team": "forgetful", "world": "small", "seeds": 3},
        "demo": {"team": f"local:{DEFAULT_CHAT}", "world": "small", "seeds": 5},
    },
)
