"""FLAG on a large scan: peak memory, and how the time grows with the spots.

`python -m benchmarks.flag` tiles a simulated section up to 92 megapixels and predicts from the image alone,
each size in a process of its own. The peer for memory is that scan held as the float32 tensor it would make.
"""

from __future__ import annotations

import argparse
import multiprocessing
import resource
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import methodlab
from methodlab.backend.methods.flag import example

from .scratch import scratch_home

SIDES = (4800, 6800, 9600)
MICRONS = 1.0


def predicted(model: str, image: Path) -> tuple[float, float, float]:
    """Spots, seconds and peak gigabytes. A first run loads the encoder."""
    given: dict[str, Any] = {"model": model, "samples": 2, "microns_per_pixel": MICRONS}
    methodlab.run("flag.predict", image=image.with_name("small.jpg"), **given)
    run = methodlab.run("flag.predict", image=image, **given)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return run.metrics["flag"]["spots"]["value"] or 0, run.seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--encoder", default="local:facebook/dinov2-small")
    with scratch_home(), tempfile.TemporaryDirectory() as name:
        own = {
            "encoder": parser.parse_args().encoder,
            "steps": 2,
            "example_side": 6,
            "genes": 50,
            "width": 64,
        }
        model, folder = methodlab.run("flag.train", "smoke", **own).artifacts["model"], Path(name)
        piece = Image.open(example.write(folder, 1, 14) / "image.jpg").crop((200, 200, 900, 900))
        piece.save(folder / "small.jpg")
        first = 0.0
        for side in SIDES:
            Image.fromarray(np.tile(np.asarray(piece), (14, 14, 1))[:side, :side]).save(folder / "scan.jpg")
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                spots, seconds, peak = pool.apply(predicted, (model, folder / "scan.jpg"))
            first = first or seconds / spots
            print(
                f"{side**2 / 1e6:.0f} MP: {spots:,.0f} spots in {seconds:.0f} s, "
                f"{seconds / spots / first:.2f} times the first's time a spot. Peak {peak:.2f} GB; as a "
                f"tensor the scan alone is {12 * side**2 / 1e9:.2f} GB.",
                flush=True,
            )


if __name__ == "__main__":
    main()
