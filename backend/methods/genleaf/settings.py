"""GenLeaf's settings."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...experiment import Settings
from ...training.recipe import Tuning, Using, instead

VERSION = 1
GENLEAF, GOLDEN, POLISHED = "genleaf", "golden", "local-search"
CELLS = "A folder or zip of GDS, SPICE, CDL and LEF files, or one of them."


class Process(Settings):
    layers: str | dict[str, str] = Field(
        "sky130", description='A preset, or your layers laid over it, such as {"poly": "30/0"}.'
    )
    supplies: list[str] = Field(
        ["VPWR", "VGND", "VPB", "VNB", "VDD", "VSS", "VCC", "GND", "0"],
        description="Nets that are not routed.",
    )


class Searching(Settings):
    k: int = Field(5, ge=1, le=200, description="Scripts drawn for each cell. The best is kept.")
    search_calls: int = Field(
        1000,
        ge=0,
        le=100_000,
        description="Engine calls of annealing and of local search, for each unit in a row.",
    )


class Writing(Searching):
    temperature: float = Field(0.7, gt=0, le=2, description="Of the model's draws.")


class Train(Tuning, Process, Writing):
    cells: Path | None = Field(None, description=f"{CELLS} None: logic gates that we compose.")
    mode: Literal["auto", "finger", "block"] = Field(
        "auto", description="Rows of transistors, or a row of sub-cells. auto takes the commoner."
    )
    most_units: int = Field(5, ge=2, le=32, description="In a row. Larger cells are left out.")
    most_cells: int = Field(200, ge=2, description="The most that are used, drawn at random.")
    composed: int = Field(
        0, ge=0, le=500, description="In block mode, random circuits of your sub-cells to add."
    )
    held_out: list[str] = Field(
        [], description="Cells to test on, by name or its ending. By default a share."
    )
    embedding_steps: int = Field(300, ge=1, le=100_000, description="Updates of the layout embedding.")
    search_rounds: int = Field(12, ge=1, le=100, description="Of Bayesian optimization, with 4 scripts each.")
    examples: int = Field(
        640, ge=1, le=1_000_000, description="Renumbered copies of the scripts, to tune on."
    )
    grpo_steps: int = Field(12, ge=0, le=100_000, description="Updates by GRPO.")
    grpo_batch: int = Field(2, ge=1, le=256, description="Prompts in each.")
    group: int = Field(5, ge=2, le=64, description="Scripts for each prompt, which are compared.")
    grpo_rate: float = Field(5e-5, gt=0, le=1, description="GRPO's learning rate.")
    kl: float = Field(0.04, ge=0, le=100, description="The pull back to the fine-tuned model.")
    centred: bool = Field(True, description="Centre the similarity term of the advantage within its group.")
    renumberings: int = Field(2, ge=1, le=100, description="Of each held-out cell.")
    epochs: int = instead("epochs", 1)
    learning_rate: float = instead("learning_rate", 1.5e-3)
    batch: int = instead("batch", 4)
    rank: int = instead("rank", 16)
    alpha: float = instead("alpha", 32)


class Score(Process, Searching):
    layout: Path | None = Field(None, description="A GDS file. None: a half adder that we compose.")
    cell: str = Field("", description="Which cell, by name or its ending. By default the top one.")
    script: str = Field("", max_length=4000, description="A script of your own to score beside it.")


class Generate(Using, Process, Writing):
    cells: Path | None = Field(None, description=f"{CELLS} None: logic gates that we compose.")
    only: list[str] = Field([], description="Which cells, by name or its ending. By default all that suit.")
    writer: str = Field("", description="A chat model that writes the scripts, in place of an adapter.")
    constrained: bool = Field(False, description="Let the adapter's model write only valid scripts.")


_SMOKE = {"model": "local:distilbert/distilgpt2", "most_units": 2, "most_cells": 3, "embedding_steps": 10}
_SMOKE |= {"search_rounds": 1, "examples": 32, "batch": 2, "learning_rate": 5e-3, "grpo_steps": 1}
PRESETS: dict[str, dict[str, Any]] = {
    "smoke": _SMOKE | {"k": 2, "renumberings": 1, "search_calls": 20},
    "demo": {"examples": 480, "search_rounds": 8},
}
