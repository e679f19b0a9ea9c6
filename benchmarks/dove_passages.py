"""Does DOVE's built-in extractor match each country's even years to its own odd years, and not by name?

Run as `python -m benchmarks.dove_passages`. The peer is a k-means codebook on the raw sentences.
"""

from __future__ import annotations

import json
import random
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

import methodlab
from methodlab.backend.methods.dove.codebook import soft_codes
from methodlab.backend.methods.dove.embedder import Embedder
from methodlab.backend.methods.dove.language import Mask
from methodlab.backend.methods.dove.refining import temperature_of
from methodlab.backend.methods.dove.transport import Transport, costs
from methodlab.backend.models.hub import DEFAULT_EMBEDDER
from methodlab.backend.store.runs import Run
from methodlab.backend.texts import sentences

from .dove_corpus import Row, parser, passages, workspace, write

SEEDS = 5
#: Each country's names, then its adjective.
NAMES = {
    "Brazil": ("Brazil", "Brazilian"),
    "China": ("China", "Chinese"),
    "Germany": ("Germany", "German"),
    "India": ("India", "Indian"),
    "Japan": ("Japan", "Japanese"),
    "Nigeria": ("Nigeria", "Nigerian"),
    "South Korea": ("Republic of Korea|South Korea|Korea", "Korean"),
    "United States": ("United States|America", "American"),
}


def impostor(row: Row) -> Row:
    """The passage with its own country's name changed to the next country's."""
    order = list(NAMES)
    other = order[(order.index(row["culture"]) + 1) % len(order)]
    noun, adjective = NAMES[row["culture"]]
    text = re.sub(rf"\b{adjective}", NAMES[other][1], row["text"])
    return row | {"text": re.sub(rf"\b(?:{noun})\b", other, text)}


def without_capitals(row: Row) -> Row:
    """Also without treaties, bodies, people and months: any capitalised word that opens no sentence."""
    return row | {"text": re.sub(r"(?<=[\w,] )[A-Z][\w'-]+(?: [A-Z][\w'-]+)*", "", Mask()(row["text"]))}


def plain_kmeans(references: list[Row], candidates: list[Row], mask: Callable[[str], str]) -> np.ndarray:
    """(sources, cultures) scores under 50 clusters of the sentences as they are."""
    from sklearn.cluster import KMeans

    rows = references + candidates
    pieces = [(index, mask(s)) for index, row in enumerate(rows) for s in sentences(row["text"])]
    vectors = Embedder(DEFAULT_EMBEDDER)([sentence for _, sentence in pieces])
    centroids = KMeans(50, n_init=1, random_state=0).fit(vectors).cluster_centers_.astype(float)
    q = np.zeros((len(rows), len(centroids)))
    np.add.at(q, [index for index, _ in pieces], soft_codes(vectors, centroids, temperature_of(centroids)))
    q /= q.sum(1, keepdims=True)
    cultures, first = np.array([row["culture"] for row in rows]), np.arange(len(rows)) < len(references)
    ours = np.array([q[~first & (cultures == name)].mean(0) for name in NAMES])
    theirs = [q[first & (cultures == name)] for name in NAMES]
    return np.transpose(
        [Transport(costs(centroids, t)).scores(ours, np.tile(t.mean(0), (8, 1))) for t in theirs]
    )


def matched(scores: np.ndarray, shift: int = 0) -> int:
    return int((scores.argmax(1) == (np.arange(len(scores)) + shift) % len(scores)).sum())


def compare(title: str, references: list[Row], candidates: list[Row], masked: bool, folder: Path) -> Run:
    run = methodlab.run(
        "dove.score",
        humans=write(references, folder / "references.csv"),
        candidates=write(candidates, folder / "candidates.csv", "source"),
        mask_names=masked,
        codebooks=SEEDS,
        resamples=200,
        text_map=False,
    )
    rows, columns = ([run.data[side].index(name) for name in NAMES] for side in ("sources", "cultures"))
    scores = np.array(run.data["seeds"]["scores"])[:, rows][:, :, columns]
    peer = plain_kmeans(references, candidates, Mask(NAMES) if masked else str)
    misses = [
        f"{name} to {list(NAMES)[k]}"
        for name, k in zip(NAMES, scores[0].argmax(1), strict=True)
        if name != list(NAMES)[k]
    ]
    own = np.eye(8, dtype=bool)
    print(
        f"{title}: builtin {matched(scores[0])} of 8 (seeds: {[matched(each) for each in scores]}), "
        f"k-means {matched(peer)} of 8. Misses: {misses or 'none'}.\n"
        f"  Matched to the next country: builtin {matched(scores[0], 1)}, k-means {matched(peer, 1)}. "
        f"Own score {scores[0][own].mean():.0f}, others {scores[0][~own].mean():.0f}, "
        f"ceiling {np.mean([cell[0] for cell in run.data['ceilings'][0]['scores']]):.0f}; "
        f"alpha over seeds {run.data['seeds']['alpha']:.3f}, deviation {run.data['seeds']['deviation']}.",
        flush=True,
    )
    return run


def print_sample(run: Run, count: int) -> None:
    """The quotation that the page shows first, for random pairs of an even-year group and a code."""
    rng = random.Random(1)
    shown = json.loads(Path(run.artifacts["details"]).read_text())["quotes"][len(NAMES) :]
    leading = [(run.data["codes"][int(k)], quotes[0][1]) for group in shown for k, quotes in group.items()]
    for code, quote in rng.sample(leading, count):
        print(f"<{code}> {quote}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", nargs="*", help="masked, reversed, unmasked, swapped or capitals")
    options.add_argument("--sample", type=int, default=0, help="print this many quotations with their codes")
    given = options.parse_args()
    rows = passages(given.passages)
    even, odd = ([row for row in rows if int(row["year"]) % 2 == parity] for parity in (0, 1))
    arms: dict[str, Callable[[], tuple[list[Row], list[Row], bool]]] = {
        "masked": lambda: (odd, even, True),
        "reversed": lambda: (even, odd, True),
        "unmasked": lambda: (odd, even, False),
        "swapped": lambda: (odd, list(map(impostor, even)), False),
        "capitals": lambda: (list(map(without_capitals, odd)), list(map(without_capitals, even)), True),
    }
    with workspace(given.cached) as folder:
        for name in given.only or arms:
            run = compare(name, *arms[name](), folder)
            if name == "masked":
                print(f"  {len(run.data['codes'])} codes: {'; '.join(run.data['codes'])}")
                print_sample(run, given.sample)


if __name__ == "__main__":
    main()
