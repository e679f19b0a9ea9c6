"""Verbalized Sampling's experiments."""

from __future__ import annotations

from ...experiment import Experiment
from . import figures
from .dataset import Dataset, build
from .dialogue import Dialogue, simulate
from .generate import Generate, generate
from .questions import Die, Questions, answer
from .typicality import Typicality, fit

_TINY = "local:HuggingFaceTB/SmolLM2-135M-Instruct"

GENERATE = Experiment(
    "vs.generate",
    "Many responses to your prompts by Verbalized Sampling, beside direct prompting and a plain list.",
    Generate,
    generate,
    figures.generate_figures,
    presets={
        "smoke": {"model": _TINY, "examples": "one", "n": 6, "k": 2, "words": 10},
        "demo": {"examples": "sampler", "words": 15},
    },
)
QUESTIONS = Experiment(
    "vs.questions",
    "Coverage, precision and KL on questions with many valid answers.",
    Questions,
    answer,
    figures.question_figures,
    presets={
        "smoke": {"model": _TINY, "examples": ["states"], "n": 9, "k": 3},
        "demo": {"examples": ["states", "eu", "greek"]},
    },
)
DIE = Experiment(
    "vs.die",
    "Ask a model to roll a fair die, and see how fair it is.",
    Die,
    answer,
    figures.question_figures,
    presets={"smoke": {"model": _TINY, "n": 9, "k": 3}, "demo": {}},
)

_DOORSTEP = {
    "person": "You are at home on a weekday evening when a stranger collecting for a charity knocks.",
    "script": [
        "Good evening! I'm collecting for the town's food bank. Have you heard of us?",
        "Five dollars feeds a child for a day. What do you think about chipping in?",
    ],
    "closing": "How many dollars will you give tonight? Please name a number, even if it is 0.",
}
DIALOGUE = Experiment(
    "vs.dialogue",
    "Simulate a person in a conversation, drawing each reply by its stated probability.",
    Dialogue,
    simulate,
    figures.dialogue_figures,
    presets={
        "smoke": {**_DOORSTEP, "model": _TINY, "turns": 1, "dialogues": 3, "k": 2, "words": 8, "closing": ""},
        "demo": {**_DOORSTEP, "turns": 2, "dialogues": 8, "words": 15},
    },
)
DATASET = Experiment(
    "vs.dataset",
    "Synthetic data: keep asking until there are enough unique responses or records.",
    Dataset,
    build,
    figures.dataset_figures,
    presets={
        "smoke": {"model": _TINY, "examples": "one", "n": 6, "k": 2, "words": 10, "pilot": 2, "effort": 2},
        "demo": {"examples": "support", "n": 60, "words": 15, "keep": 10},
    },
)
TYPICALITY = Experiment(
    "vs.typicality",
    "Fit how much a preference file favours text that a base model finds likely.",
    Typicality,
    fit,
    lambda run: [figures.typicality_curve(run)],
    presets={"smoke": {"model": "local:HuggingFaceTB/SmolLM2-135M"}, "demo": {}},
)
