"""Experiments that exercise the contract. Found through METHODLAB_EXPERIMENTS."""

import os
import time
from pathlib import Path

from methodlab.backend.errors import InputError
from methodlab.backend.experiment import Experiment, Metric, Result, Settings


class Toy(Settings):
    file: Path | None = None
    seconds: float = 0
    then: str = ""


def play(settings, context):
    attempts = (context.restored or 0) + 1
    context.checkpoint(attempts)
    context.progress(0.5, f"pid {os.getpid()}")
    deadline = time.monotonic() + settings.seconds * (attempts == 1)
    while time.monotonic() < deadline:
        time.sleep(0.05)
        context.progress(0.5, f"pid {os.getpid()}")
    if settings.then == "crash":
        raise ZeroDivisionError("as planned")
    if settings.then == "refuse":
        raise InputError("The file is no good.")
    if settings.then == "die":
        os._exit(3)
    answer = context.ask_person("Which?", attempts) if settings.then == "ask" else None
    if settings.file:
        folder = context.artifact("copy", "folder")
        folder.mkdir()
        (folder / settings.file.name).write_text(settings.file.read_text().upper())
    print("A stray print must not corrupt anything.")
    return Result(
        metrics={"toy": {"seed": Metric(value=context.seed)}},
        data={"attempts": attempts, "answer": answer, "pid": os.getpid()},
    )


TOY = Experiment("toy.play", "A toy.", Toy, play, presets={"smoke": {}})
STEP = Experiment("toy.step", "An interactive toy.", Toy, play, lane="interactive", listed=False)
