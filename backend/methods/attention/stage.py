"""What the player in assets/attention/ draws, and the stand-alone page that holds both."""

from __future__ import annotations

import base64
import json
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ...wording import count as count_of
from . import geometry
from .charts import charts
from .settings import TITLES
from .simulation import FORMAT, Simulation
from .starts import Start

_ASSETS = Path(__file__).parents[3] / "assets" / "attention"
MOST_SHOWN = 1500
_MOST_CELLS = 40
_MOST_FACES = 80
_ABOUT = {
    "hardmax": "to its top-scoring token",
    "softmax": "to the weighted mean",
    "chain": "to one token, drawn by weight",
    "ode": "hardmax in continuous time",
}

Stage = dict[str, Any]


@cache
def script() -> str:
    return "\n".join((_ASSETS / f"{name}.js").read_text("utf-8") for name in ("scene", "chart", "player"))


@cache
def style() -> str:
    return (_ASSETS / "player.css").read_text("utf-8")


def _cells(start: Start, faces: list[np.ndarray]) -> list[tuple[int, np.ndarray]]:
    """Each vertex's row with its pieces of the faces."""
    if start.vertices is None or len(start.vertices) > _MOST_CELLS or start.negative:
        return []
    keys, pieces = start.x[start.vertices] @ start.matrix, []
    for face in faces:
        scores = keys @ face.T
        for own, row in enumerate(start.vertices):
            beaten = scores > scores[own]
            if not beaten.all(1).any():
                pieces.append((int(row), geometry.clipped(face, keys[own] - keys[beaten.any(1)])))
    return [(row, piece) for row, piece in pieces if len(piece) > 2]


def _level_sets(start: Start) -> list[np.ndarray]:
    values, vectors = start.spectrum
    if not start.negative or len(values) != 2 or values[-1] == 0:
        return []
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) / np.sqrt(-values) @ vectors.T
    highest = np.linalg.norm(start.x @ vectors * np.sqrt(-values), axis=1).max()
    return [ring * highest / 2 ** (level / 2) for level in range(16)]


def _shown(start: Start) -> np.ndarray:
    """The rows to draw: the cells' vertices, and an even sample of the rest."""
    leaders = np.unique(start.cells)[: MOST_SHOWN // 3]
    if len(start.x) <= MOST_SHOWN:
        return np.arange(len(start.x))
    return np.union1d(leaders, np.linspace(0, len(start.x) - 1, MOST_SHOWN - len(leaders)).astype(int))


def stage(done: Simulation, seed: int) -> Stage:
    """Positions are about `centre` in units of `reach`; frames hold them as 16-bit shares of that."""
    start, count = done.start, done.start.x.shape[1]
    rows, axes, notes = _shown(start), np.eye(count, max(count, 2)), []
    if projected := count > 3 or start.tokens.basis is not None:
        spread, found = geometry.principal_axes(start.x)
        axes = np.zeros((count, 3))
        axes[:, : len(found)] = found[:3].T
        held = [(spread[:k] ** 2).sum() / (spread**2).sum() if len(spread) else 1 for k in (2, 3)]
        notes.append(
            f"Simulated in all {len(start.tokens.columns):,} dimensions, and projected: 2D keeps "
            f"{held[0]:.0%} of the starting variance, and 3D {held[1]:.0%}."
        )
    if len(rows) < len(start.x):
        notes.append(f"{len(rows):,} of the {len(start.x):,} tokens are drawn.")
    first = start.x @ axes
    centre = (first.min(0) + first.max(0)) / 2
    reach = float(np.linalg.norm(first - centre, axis=1).max()) or start.size

    def placed(x: np.ndarray) -> np.ndarray:
        return (x @ axes - centre) / reach

    def packed(xs: np.ndarray) -> str:
        places = placed(xs[:, rows])
        if count == 1 and not projected:
            places[..., 1] = 0.8 - 1.6 * np.linspace(0, 1, len(xs))[:, None] ** 0.4
        return base64.b64encode((places.clip(-1, 1) * 32767).round().astype("<i2").tobytes()).decode()

    faces = [] if projected else geometry.faces(start.x)
    faces = faces if len(faces) <= _MOST_FACES else []
    cells = [] if done.motion.causal else _cells(start, faces)
    # Colours go round the wheel with the vertices.
    owners = np.union1d(done.leaders, [row for row, _ in cells]).astype(int)
    owners = owners[np.argsort(np.arctan2(*placed(start.x[owners])[:, :2].T) % (2 * np.pi), kind="stable")]
    colour = {int(row): place / len(owners) for place, row in enumerate(owners)}
    labels = start.tokens.labels
    if count == 1 and not projected:
        notes.append("One dimension: time runs downwards, ever faster.")
    return {
        "methodlab_format": FORMAT,
        "dimensions": len(centre),
        "projected": projected,
        "line": count == 1,
        "zoomed": start.negative and count > 1,
        "steps": done.steps.tolist(),
        "panels": [
            {"kind": rule, "title": TITLES[rule], "about": _ABOUT[rule], "frames": packed(xs)}
            for rule, xs in done.frames.items()
        ],
        "numbers": (rows + 1).tolist(),
        "labels": labels and [labels[row] for row in rows],
        "hues": [colour[row] for row in done.leaders[rows].tolist()],
        "corners": np.flatnonzero(np.isin(rows, [] if start.negative else owners)).tolist(),
        "faces": [placed(face).round(4).tolist() for face in faces],
        "cells": [{"hue": colour[row], "points": placed(piece).round(4).tolist()} for row, piece in cells],
        "rings": [placed(ring).round(5).tolist() for ring in _level_sets(start)],
        "origin": (-centre / reach).tolist(),
        "centre": centre.tolist(),
        "reach": reach,
        "charts": charts(done),
        "note": " ".join([f"{_caption(done, seed)}.", *notes]),
    }


def _caption(done: Simulation, seed: int) -> str:
    motion = done.motion
    step = "2/(t+2)" if motion.schedule == "frank-wolfe" else f"{motion.gamma:g}"
    step += "/(t+1)²" * (motion.schedule == "summable")
    parts = [count_of(len(done.start.x), "token"), f"β = {motion.beta:g}", f"γ = {step}", f"seed {seed}"]
    return " · ".join(parts + ["causal"] * motion.causal)


def standalone(shown: Stage) -> str:
    """One HTML file that needs no server and no network."""
    data = json.dumps(shown, separators=(",", ":")).replace("<", "\\u003c")
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="methodlab_format" content="{FORMAT}">
<title>Attention dynamics</title>
<style>
body {{ max-width: 1200px; margin: 2rem auto; padding: 0 1rem; background: #05080f; color: #94a3bd;
  font: 15px system-ui, sans-serif; }}
h1 {{ color: #e8eefb; font-size: 1.5rem; }}
{style()}</style>
<h1>Attention dynamics</h1>
<div id="player"></div>
<p>Simulated with Methodlab, after Alcalde, Geshkovski and Ruiz-Balet, “Attention's forward pass and
Frank-Wolfe”, ICML 2026.</p>
<script type="module">
{script()}
new Player(document.getElementById("player")).load({data});
</script>
</html>
"""
