"""The archive's format: a zip of `manifest.json` and `files/<SHA-256>`. A release may only add to it."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from ..experiment import Metric
from ..options import MOST_PRIORITY, Options
from ..store.rows import Status

FORMAT = "methodlab.archive"
VERSION = 1
SUFFIX = ".methodlab"
MANIFEST = "manifest.json"
MOST_MANIFEST_BYTES = 200_000_000


def _one_tree(files: dict[str, str]) -> dict[str, str]:
    for name in files:
        parts = name.split("/")
        if {"", ".", ".."} & set(parts) or "\\" in name or "\0" in name or max(map(len, parts)) > 200:
            raise ValueError(f"the file name {name!r:.80} is not a plain relative path")
        if any("/".join(parts[:end]) in files for end in range(1, len(parts))):
            raise ValueError(f"{name!r:.80} lies inside another file")
    if len({name.partition("/")[0] for name in files}) != 1:
        raise ValueError("an input or artifact must be one file or one folder")
    return files


def _known_options(options: dict[str, Any]) -> dict[str, Any]:
    return Options.of(options).fields()["options"]


Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{12}$")]
Digest = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
Time = Annotated[float, Field(ge=0, le=3e10)]
Count = Annotated[int, Field(ge=0, lt=2**62)]
#: Hashes by relative path.
Tree = Annotated[dict[str, Digest], AfterValidator(_one_tree)]


class _Part(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class Provenance(_Part, extra="allow"):
    versions: dict[str, str] = {}
    models: dict[str, str] = {}
    usage: dict[str, dict[str, Count]] = {}


class RunEntry(_Part):
    id: Id
    experiment: str
    owner: str
    status: Status
    attempt: Count
    seed: Annotated[int, Field(ge=0, lt=2**32)]
    settings: dict[str, Any]
    created: Time
    started: Time | None
    finished: Time | None
    seconds: Time
    progress: Annotated[float, Field(ge=0, le=1)] | None
    metrics: dict[str, dict[str, Metric]]
    data: dict[str, Any]
    warnings: list[str]
    error: str | None
    provenance: Provenance
    name: str
    note: str
    tags: list[str]
    priority: Annotated[int, Field(ge=-2 * MOST_PRIORITY, le=2 * MOST_PRIORITY)]
    options: Annotated[dict[str, Any], AfterValidator(_known_options)]
    sweep: Id | None
    origin: Id | None
    #: The settings whose files were left out.
    private: list[str]
    inputs: dict[str, Annotated[list[Tree], Field(min_length=1)]]
    artifacts: dict[str, Tree]
    checkpoint: Any
    checkpoint_files: Tree | None
    log: list[tuple[Time, str]]
    #: Curve, arm, step and value.
    points: list[tuple[str, str, float, float | None]]

    @property
    def outputs(self) -> list[dict[str, str]]:
        return [*self.artifacts.values(), *filter(None, [self.checkpoint_files])]


class SweepEntry(_Part):
    id: Id
    experiment: str
    name: str
    owner: str
    created: Time
    varied: list[str]


class JournalEntry(_Part):
    id: Id
    kind: str
    name: str
    owner: str
    created: Time
    #: Number, author, time, description, and the change it undoes.
    changes: Annotated[list[tuple[Count, str, Time, str, Count | None]], Field(min_length=1)]
    #: Kind, key, revision, change and body, oldest first.
    entries: list[tuple[str, str, Count, Count, Any]]
    derived: dict[str, Any]
    files: list[Digest]


class Manifest(_Part):
    format: Literal["methodlab.archive"]
    version: int
    runs: list[RunEntry] = []
    sweeps: list[SweepEntry] = []
    journals: list[JournalEntry] = []

    @property
    def stored(self) -> set[str]:
        """The files that are kept by their hash: inputs and pictures."""
        trees = [tree for run in self.runs for given in run.inputs.values() for tree in given]
        return {*(d for tree in trees for d in tree.values()), *(d for j in self.journals for d in j.files)}

    @property
    def outputs(self) -> list[str]:
        """The hash of each file that goes into a run's folder, as often as it does."""
        return [digest for run in self.runs for tree in run.outputs for digest in tree.values()]
