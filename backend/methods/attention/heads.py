"""`attention.survey`: run every head of a real model as a dynamical system on one sentence.

Tokens never leave the span of their starting places, so each head is kept, exactly, in a basis of that span.
"""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...files import damage
from ...files.exports import csv_bytes
from ...store.rows import Run
from . import dynamics, geometry
from .settings import Motion, Rule, Survey
from .simulation import FORMAT, simulate
from .starts import Start, Tokens

MEASURES = {
    "hardmax_clusters": "Clusters under hardmax",
    "softmax_clusters": "Clusters under softmax",
    "fair_steps": "Steps for which hardmax stands in for softmax",
    "self_led": "Share of tokens that score themselves highest",
    "positive": "Positive share of the spectrum",
    "symmetry": "Symmetric share of B",
    "mismatch": "Largest error against the model's own attention",
}
_RULES: tuple[Rule, ...] = ("hardmax", "softmax")


def spectrum(queries: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, float]:
    """The eigenvalues of the symmetric part of B = keys^T queries, and that part's share of |B|^2."""
    basis = np.linalg.qr(np.vstack([queries, keys]).T)[0]
    matrix = (keys @ basis).T @ (queries @ basis)
    values = np.linalg.eigvalsh((matrix + matrix.T) / 2)
    return values, float((values**2).sum() / ((matrix**2).sum() or 1))


def _measured(start: Start, motion: Motion, attention: np.ndarray) -> dict[str, float]:
    done, x = simulate(start, motion, _RULES), start.x
    ours = dynamics.weights(x @ start.matrix.T, x, slice(0, len(x)), motion.causal)
    return {
        **{
            f"{rule}_clusters": geometry.cluster_count(done.frames[rule][-1], 0.02 * start.size)
            for rule in _RULES
        },
        "fair_steps": motion.steps if done.parted is None else done.parted - 1,
        "self_led": (dynamics.leaders(x, start.matrix, x, motion.causal) == np.arange(len(x))).mean(),
        "mismatch": np.abs(ours / ours.sum(1, keepdims=True) - attention).max(),
    }


def survey(settings: Survey, context: Context) -> Result:
    from .weights import read

    context.progress(0, "Reading the sentence")
    reading = read(settings.model, settings.sentence, context.progress)
    motion = Motion(beta=1, gamma=settings.gamma, steps=settings.steps, causal=reading.causal)
    arrays: dict[str, np.ndarray] = {"methodlab_format": np.array(FORMAT)}
    found: dict[str, list[list[float]]] = {name: [] for name in MEASURES}
    for number, layer in enumerate(reading.layers):
        context.progress(number / len(reading.layers), f"Layer {number} of {len(reading.layers)}")
        basis = np.linalg.qr(layer.x.T)[0].T
        x, matrices = layer.x @ basis.T, (layer.keys @ basis.T).swapaxes(1, 2) @ (layer.queries @ basis.T)
        spectra, row = [], defaultdict(list)
        for head, matrix in enumerate(matrices):
            values, symmetry = spectrum(layer.queries[head], layer.keys[head])
            spectra.append(values)
            own = {"symmetry": symmetry, "positive": values.clip(0).sum() / (np.abs(values).sum() or 1)}
            for name, value in (
                own | _measured(Start(Tokens(x), matrix), motion, layer.attention[head])
            ).items():
                row[name].append(float(f"{value:.4g}"))
        for name, values_by_head in row.items():
            found[name].append(values_by_head)
        kept = {"x": x, "basis": basis, "matrices": matrices, "spectra": np.array(spectra)}
        arrays |= {f"{name}_{number}": array for name, array in kept.items()}
    np.savez(context.artifact("heads", "heads.npz"), allow_pickle=False, **arrays)
    rows = [
        [layer, head, *(found[name][layer][head] for name in MEASURES), FORMAT]
        for layer, heads in enumerate(found["mismatch"])
        for head in range(len(heads))
    ]
    context.artifact("survey", "survey.csv").write_bytes(
        csv_bytes(["layer", "head", *MEASURES, "methodlab_format"], rows)
    )
    if (worst := max(map(max, found["mismatch"]))) > 0.01:
        cause = "turns its queries and keys by position" if reading.rotary else "changes its scores further"
        context.warn(
            f"This model {cause}, so it has no single B. That part is left out here, and our first step's "
            f"weights differ from the model's own by up to {worst:.2f}."
        )
    metrics = {
        rule: {"clusters": Metric.of(np.concatenate(found[f"{rule}_clusters"]).tolist())} for rule in _RULES
    }
    metrics["softmax"]["fair_steps"] = Metric.of(np.concatenate(found["fair_steps"]).tolist())
    return Result(metrics=metrics, data={"words": reading.words, "causal": reading.causal, "measures": found})


def head_of(run: Run, layer: int, head: int) -> tuple[Start, np.ndarray]:
    """A surveyed head as a start, and the eigenvalues of its symmetric part in the model's whole space."""
    try:
        with np.load(run.artifacts["heads"], allow_pickle=False) as kept:
            tokens = Tokens(kept[f"x_{layer}"], run.data["words"], basis=kept[f"basis_{layer}"])
            return Start(tokens, kept[f"matrices_{layer}"][head]), kept[f"spectra_{layer}"][head]
    except (KeyError, IndexError):
        raise InputError(f"This survey has no head {head} in a layer {layer}.") from None
    except damage.OF_ARRAYS as error:
        raise InputError(f"The heads of run {run.id} cannot be read ({error}).") from None
