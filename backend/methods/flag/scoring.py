"""`flag.score`: PCC, MSE, GSC and SSC for a prediction from any tool."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ...errors import InputError
from ...experiment import Context, Result
from ...files.cells import listed
from . import counts, example, outputs, panel, scores, sections
from .baselines import DRAWS
from .settings import Scale, Score
from .study import scored
from .training import in_words

MOST_GENES = 3000


def _example(folder: Path) -> tuple[Path, Path]:
    truth = example.write(folder, 1, 14)
    values = np.log2(1 + pd.read_csv(truth / "counts.tsv", sep="\t", index_col=0))
    (values + np.random.default_rng(0).normal(size=values.shape)).to_csv(folder / "noisy.csv")
    return folder / "noisy.csv", truth


def score(settings: Score, context: Context) -> Result:
    own = (settings.prediction, settings.truth) if settings.prediction and settings.truth else None
    path, truth = own or _example(context.folder)
    section, given = sections.read(truth, Scale(), context.folder, context.warn), counts.read(path)
    ids = section.data.obs_names
    given = given.T if given.var_names.isin(ids).sum() > given.obs_names.isin(ids).sum() else given
    given.obs_names = given.obs_names.str.removesuffix(f":{section.name}")  # as flag.train names them
    if given.X is None or given.obs_names.has_duplicates or given.var_names.has_duplicates:
        raise InputError(f"{path.name} must hold one value for each spot and gene, with no name twice.")
    genes = given.var_names.intersection(section.data.var_names).tolist()
    if (shared := ids.isin(given.obs_names)).sum() < sections.FEWEST_SPOTS or not 3 <= len(
        genes
    ) <= MOST_GENES:
        raise InputError(
            f"{path.name} shares {shared.sum():,} spots and {len(genes):,} genes with {section.name}, whose "
            f"spots are like {listed(list(ids), 2)}. It takes {sections.FEWEST_SPOTS} spots, and 3 to "
            f"{MOST_GENES:,} genes."
        )
    section = section.only(shared)
    values = sparse.csr_array(given[section.data.obs_names, genes].X).toarray().astype(float)
    if not np.isfinite(values).all():
        raise InputError(f"{path.name} has values that are missing or infinite.")
    if settings.scale != "counts" and values.max() > 30:
        raise InputError(
            f"{path.name} reaches {values.max():,.0f}, which is no logarithm. Set scale to counts."
        )
    values = {"log2": values, "log1p": values / np.log(2), "counts": np.log2(1 + values.clip(0))}[
        settings.scale
    ]
    true, rng = panel.values(section, genes), np.random.default_rng(context.seed)
    arms = {"prediction": values[None], "shuffled": np.stack([rng.permutation(values) for _ in range(DRAWS)])}
    metrics = {a: scores.averaged([scored(d, true, section, settings.neighbours)]) for a, d in arms.items()}
    outputs.write_genes(genes, {"pcc": (by_gene := outputs.by_gene([values], [true]))}, context)
    if constant := by_gene.count(None):
        context.warn(f"{constant} genes are constant on one side, and enter no correlation.")
    summary = [
        f"On {section.data.n_obs:,} spots and {len(genes):,} genes it has {in_words(metrics['prediction'])}.",
        f"With its spots shuffled it has {in_words(metrics['shuffled'])}, so read GSC only beside PCC.",
    ]
    notes = [f"{example.NOTE} The prediction is the truth with noise."] * (not own)
    return Result(
        metrics=metrics, data={"summary": summary, "notes": [*notes, "The forms of GSC and SSC are ours."]}
    )
