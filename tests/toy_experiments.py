"""Experiments that exercise the contract. Found through METHODLAB_EXPERIMENTS."""

import ctypes
import os
import random
import subprocess
import time
from pathlib import Path

from pydantic import Field

from methodlab.backend.errors import InputError
from methodlab.backend.experiment import Experiment, Metric, Result, Settings
from methodlab.backend.models.chat import Request


class Toy(Settings):
    file: Path | None = None
    seconds: float = 0
    then: str = ""
    #: The run goes on once this file exists.
    gate: str = ""
    #: Bytes of artifact.
    weight: int = 0


def play(settings, context):
    attempts = (context.restored or 0) + 1
    diary = context.folder / "diary.txt"
    diary.write_text((context.restored_files.read_text() if context.restored_files else "") + str(attempts))
    context.checkpoint(attempts, diary)
    context.curve("loss", attempts, 1 / attempts)
    if settings.then == "spawn":
        context.log(f"child {subprocess.Popen(['sleep', '600']).pid}")
    context.progress(0.5, f"pid {os.getpid()}")
    while settings.then == "freeze" or (settings.then == "freeze once" and attempts == 1):
        ctypes.PyDLL(None).sleep(600)  # holds the interpreter's lock, so no other thread runs either
    deadline = time.monotonic() + settings.seconds * (attempts == 1)
    while time.monotonic() < deadline or (settings.gate and not Path(settings.gate).exists()):
        time.sleep(0.05)
        context.progress(0.5, f"pid {os.getpid()}")
    _mishap(settings.then)
    answer = context.ask_person("Which?", attempts) if settings.then == "ask" else None
    if settings.file:
        folder = context.artifact("copy", "folder")
        folder.mkdir()
        (folder / settings.file.name).write_text(settings.file.read_text().upper())
    if settings.weight:
        context.artifact("weights", "weights.bin").write_bytes(bytes(settings.weight))
    print("A stray print must not corrupt anything.")
    return Result(
        metrics={"toy": {"seed": Metric(value=context.seed)}},
        data={"attempts": attempts, "answer": answer, "pid": os.getpid(), "diary": diary.read_text()}
        | ({"ballast": "x" * 5_000_000} if settings.then == "ballast" else {})
        | {name: os.environ.get(name) for name in ("METHODLAB_HOME", "CUDA_VISIBLE_DEVICES")},
    )


def _mishap(kind):
    if kind == "crash":
        raise ZeroDivisionError("as planned")
    if kind == "refuse":
        raise InputError("The file is no good.")
    if kind == "die":
        os._exit(3)
    if kind == "leak":
        print("key:", os.environ["OPENAI_API_KEY"])
        raise ValueError(os.environ["OPENAI_API_KEY"])
    if kind == "gorge":
        bytearray(2**60)
    if kind == "swell":
        held = b"x" * 600_000_000
        time.sleep(len(held))


class Line(Settings):
    slope: float = Field(1.0, description="Of the line.")
    shape: str = Field("straight", description="Ignored.")
    steps: int = Field(5, ge=1, description="Points of the curve.")


def line(settings, context):
    """Its height is slope + seed, so that a sweep's summary can be worked out by hand."""
    noise = random.Random(context.seed)
    for step in range(settings.steps):
        context.curve("height", step, settings.slope * step + noise.random(), arm="ours")
    if settings.slope < 0:
        raise InputError("It slopes down.")
    height = settings.slope + context.seed
    ours = {"height": Metric(value=height, low=height - 1, high=height + 1)}
    return Result(metrics={"ours": ours, "flat.v2": {"height": Metric(value=0)}})


class Talk(Settings):
    model: str
    calls: int = 4
    #: Half way, the run goes on once this file exists.
    gate: str = ""


def talk(settings, context):
    chat = context.chat(settings.model)
    (context.folder / "state").write_text("kept")
    context.checkpoint("began", context.folder / "state")
    for number in range(settings.calls):
        chat.complete([Request(f"Say {number}.")])
        context.progress(number / settings.calls, f"Call {number}")
        while settings.gate and number == settings.calls // 2 and not Path(settings.gate).exists():
            context.progress(0.5, f"pid {os.getpid()}")
            time.sleep(0.05)
    return Result(data={"restored": context.restored_files and context.restored_files.read_text()})


def train(settings, context):
    """A few real steps on the run's device, or with `then`, more memory than any device has."""
    import torch

    from methodlab.backend.models.devices import mixed_precision

    if settings.then:
        torch.empty(2**45, dtype=torch.uint8, device=context.device)
    torch.manual_seed(context.seed)
    layer, x = torch.nn.Linear(8, 1).to(context.device), torch.randn(64, 8).to(context.device)
    optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)
    for step in range(60):
        with mixed_precision(context.device):
            guess = layer(x)
        loss = (guess.float() - x.sum(1, keepdim=True)).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        context.curve("loss", step, loss.item())
    return Result(metrics={"toy": {"loss": Metric(value=loss.item())}}, data={"dtype": str(guess.dtype)})


TOY = Experiment("toy.play", "A toy.", Toy, play, presets={"smoke": {}})
STEP = Experiment("toy.step", "An interactive toy.", Toy, play, lane="interactive", listed=False)
SECRET = Experiment("toy.secret", "A toy with private data.", Toy, play, private=("file",), listed=False)
LINE = Experiment("toy.line", "A line.", Line, line, presets={"smoke": {}})
TALK = Experiment("toy.talk", "Calls a chat model.", Talk, talk, listed=False)
TRAIN = Experiment("toy.train", "Fits a line.", Toy, train, listed=False)
