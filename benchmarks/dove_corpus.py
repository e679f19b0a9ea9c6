"""The UN General Debate passages, as the files that a user would bring."""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from methodlab.backend.files.exports import csv_bytes
from methodlab.backend.files.tables import read_table

from .scratch import scratch_home

PASSAGES = Path(__file__).parents[2] / "shared" / "data" / "culture" / "un_debate_passages.csv"

Row = dict[str, str]


def passages(file: Path = PASSAGES) -> list[Row]:
    table = read_table(file)
    names = ("text", "culture", "topic", "year", "speech")
    columns = [table.texts(name) for name in names]
    return [{n: cell or "" for n, cell in zip(names, row, strict=True)} for row in zip(*columns, strict=True)]


def write(rows: Iterable[Mapping[str, str]], file: Path, group: str = "culture") -> Path:
    cells = ([row["text"], row["culture"], row["topic"], row["speech"]] for row in rows)
    file.write_bytes(csv_bytes(["text", group, "topic", "speech"], cells))
    return file


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument(
        "--passages", type=Path, default=PASSAGES, help="with text, culture, topic, year, speech"
    )
    options.add_argument("--cached", action="store_true", help="use your own data folder and its caches")
    return options


@contextmanager
def workspace(cached: bool) -> Iterator[Path]:
    with nullcontext() if cached else scratch_home(), TemporaryDirectory() as folder:
        yield Path(folder)
