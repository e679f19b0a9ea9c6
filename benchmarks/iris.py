"""IRIS with each picture encoded once, beside the same run that encodes it for every pass that reads it.

`python -m benchmarks.iris`. Both start with an empty cache, and train the IRIS arm with the default settings.
"""

from __future__ import annotations

import argparse
import time
from contextlib import nullcontext
from unittest.mock import patch

from safetensors.torch import load_file
from torch import Tensor

import methodlab
from methodlab.backend.models.pictures import Eyes, Picture

from .scratch import scratch_home


def timed(scenes: list[int], *, once: bool) -> tuple[float, int, dict[str, Tensor]]:
    """The run's seconds, how often the vision tower ran, and the adapter's weights."""
    encoded, encode = [], Eyes.encode

    def counted(eyes: Eyes, picture: Picture) -> Tensor:
        encoded.append(picture)
        return encode(eyes, picture)

    def afresh(eyes: Eyes, picture: Picture) -> Tensor:
        """A picture's first pass uses the encoding that told how many tokens it takes."""
        again = picture in used
        used.add(picture)
        return counted(eyes, picture) if again else eyes.embeddings(picture)

    used: set[Picture] = set()
    peer = nullcontext() if once else patch.object(Eyes, "looked_up", afresh)
    with scratch_home(), patch.object(Eyes, "encode", counted), peer:
        began = time.perf_counter()
        run = methodlab.run("iris.train", scenes=scenes, arms=[], reply_tokens=24)
        seconds = time.perf_counter() - began
        return seconds, len(encoded), load_file(f"{run.artifacts['adapter']}/adapter_model.safetensors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--training", type=int, default=6, help="scenes to train on")
    parser.add_argument("--held", type=int, default=1, help="scenes to measure on")
    given = parser.parse_args()
    with scratch_home():  # imports, the download and the first read of the weights
        methodlab.run("iris.sift", scenes=[1, 0, 1], estimate_only=True)
    scenes = [given.training, 0, given.held]
    (ours, few, weights), (theirs, many, same) = timed(scenes, once=True), timed(scenes, once=False)
    print(f"Once: {ours:.0f} s, {few} encodings. For every pass: {theirs:.0f} s, {many} encodings.")
    gap = max((weights[name] - same[name]).abs().max().item() for name in weights)
    print(f"{theirs / ours:.2f} times as fast. The adapters differ by at most {gap:.1g}.")


if __name__ == "__main__":
    main()
