"""FLAG: predict spatial gene expression from an H&E image."""

from __future__ import annotations

from . import Guide, Page, Question
from .widgets import results
from .widgets.flag import result, start
from .widgets.training import outcomes

_PURPOSE = (
    "Learn from sections that have both an H&E scan and spatial transcriptomics, and predict expression for "
    "those with a scan alone. For research use only."
)


def render() -> None:
    outcomes.page(
        "FLAG",
        _PURPOSE,
        start.form,
        {
            "flag.train": ("Trained model", result.trained),
            "flag.predict": ("Prediction", result.predicted),
            "flag.score": ("Scored prediction", result.scored),
            "flag.sweep": ("Gene-count sweep", results.show),
        },
    )


_GUIDE = Guide(
    Question.SCIENCE,
    "Predict gene expression from an H&E scan.",
    "Si et al.",
    "2605.18055",
    reading="PCC is how well each gene's level is predicted, GSC how well genes vary together, and "
    "SSC their spatial texture. Ignoring the image scores high on GSC, so read it beside PCC.",
    differs="The networks are smaller by default, the exact forms of GSC and SSC are ours, and gene "
    "embeddings are a stand-in unless you bring some.",
)
PAGE = Page("FLAG", "flag", "biotech", render, order=70, purpose=_PURPOSE, guide=_GUIDE)
