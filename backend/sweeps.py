"""One experiment over a grid of settings and seeds, and the summary of its runs."""

from __future__ import annotations

import itertools
import json
import math
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from . import running, submitting, wording
from .errors import InputError
from .experiment import Metric
from .models.hub import Progress, silent
from .options import Options
from .store import groups, pulse, runs, search
from .store.rows import Run

MOST_RUNS = 10_000


@dataclass(frozen=True)
class Sweep:
    """A group of runs. Each entry of `summary` is one point of the grid, with `settings`, `runs` (how many
    succeeded) and `metrics`: by arm, then by metric, the mean over seeds with its 95% interval.
    """

    id: str
    experiment: str
    name: str
    #: The first of running, queued, waiting, failed, cancelled and succeeded that any of its runs is.
    status: str
    counts: dict[str, int]
    #: The settings of the grid.
    varied: list[str]
    runs: list[Run]
    summary: list[dict[str, Any]]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def table(self) -> tuple[list[str], list[list[Any]]]:
        """The summary as columns and rows, one row for each point, arm and metric."""
        rows = [
            [*point["settings"].values(), point["runs"], arm, name, m["value"], m["low"], m["high"]]
            for point in self.summary
            for arm, metrics in point["metrics"].items()
            for name, m in metrics.items()
        ]
        return [*self.varied, "runs", "arm", "metric", "value", "low", "high"], rows


def submit(
    name: str,
    settings: Mapping[str, Any],
    grid: Mapping[str, Sequence[Any]],
    seeds: int | Sequence[int],
    *,
    preset: str | None = None,
    options: Mapping[str, Any] | None = None,
) -> str:
    """Queue a run for each point of the grid and each seed, or none if any is refused. Returns the id."""
    chosen = Options.of(options).fields()
    title, chosen["name"] = chosen["name"], ""
    axes = {setting: _axis(setting, values, settings) for setting, values in grid.items()}
    if (
        isinstance(seeds, bool | str)
        or not isinstance(seeds, int | Sequence)
        or not (seeds := _listed(seeds))
    ):
        raise InputError("Give the seeds as a count of at least 1, or as a list.")
    if (count := len(seeds) * math.prod(map(len, axes.values()))) > MOST_RUNS:
        raise InputError(f"This sweep has {count:,} runs, and the limit is {MOST_RUNS:,}.")
    stored: submitting.Stored = {}
    points = {}
    for values in itertools.product(*axes.values()):
        point = dict(zip(axes, values, strict=True))
        try:
            fields = submitting.prepared(name, {**settings, **point}, preset, stored)
        except InputError as error:
            at = ", ".join(f"{setting}={value}" for setting, value in point.items())
            raise InputError(f"At {at:.200}: {error}" if at else str(error)) from None
        points[json.dumps(fields["settings"])] = fields  # 1 and 1.0 are one point
    # Seed by seed, so that a sweep cut short has covered the whole grid.
    members = [
        {**fields, **chosen, "seed": seed, "lane": "batch"}
        for seed in dict.fromkeys(map(submitting.checked_seed, seeds))
        for fields in points.values()
    ]
    return groups.create(name, title, list(axes), members)


def _listed(seeds: int | Sequence[int]) -> Sequence[int]:
    return range(min(seeds, 2**32)) if isinstance(seeds, int) else seeds


def _axis(setting: str, values: Any, fixed: Mapping[str, Any]) -> Sequence[Any]:
    values = values.tolist() if hasattr(values, "tolist") else values
    if isinstance(values, str | bytes) or not isinstance(values, Sequence) or not values:
        raise InputError(f"The grid needs a list of values for {setting}, not {values!r:.60}.")
    if setting in fixed:
        raise InputError(f"{setting} is both fixed and in the grid. Leave it out of one.")
    return values


def parse_values(text: str) -> list[Any]:
    """A grid's values as people type them: `1, 2, 3`, `direct, sequence`, or JSON such as `["a, b", "c"]`."""
    for whole in (text, f"[{text}]"):
        with suppress(ValueError, RecursionError):
            if isinstance(values := json.loads(whole), list):
                return values

    def value(part: str) -> Any:
        try:
            return json.loads(part)
        except (ValueError, RecursionError):
            return part

    return [value(part.strip()) for part in text.split(",") if part.strip()]


def get(sweep_id: str, *, with_data: bool = False) -> Sweep:
    group = groups.get(sweep_id)
    members, _ = search.find(search.Query(sweep=sweep_id, order="created"), MOST_RUNS, with_data=with_data)
    summary = summarize(members, group.varied)
    return Sweep(
        group.id, group.experiment, group.name, status(group), group.counts, group.varied, members, summary
    )


def status(group: groups.Group) -> str:
    order = ("running", "queued", "waiting", "failed", "cancelled", "succeeded")
    return next((each for each in order if group.counts.get(each)), "deleted")


def summarize(members: Sequence[Run], varied: Sequence[str]) -> list[dict[str, Any]]:
    """With one run at a point, the interval is that run's own; with more, Student's over their values."""
    points: dict[str, list[Run]] = {}
    for run in members:
        points.setdefault(json.dumps([run.settings.get(name) for name in varied]), []).append(run)
    summary = []
    for group in points.values():
        done = [run for run in group if run.status == "succeeded"]
        found: dict[str, dict[str, list[dict[str, Any]]]] = {}
        for run in done:
            for arm, metrics in run.metrics.items():
                for name, metric in metrics.items():
                    found.setdefault(arm, {}).setdefault(name, []).append(metric)
        summary.append(
            {
                "settings": {name: _shown(group[0], name) for name in varied},
                "runs": len(done),
                "metrics": {
                    arm: {n: _mean(each) for n, each in named.items()} for arm, named in found.items()
                },
            }
        )
    return summary


def _shown(run: Run, name: str) -> Any:
    return wording.setting(run, name) if name in run.inputs else run.settings.get(name)


def _mean(metrics: list[dict[str, Any]]) -> dict[str, Any]:
    if len(metrics) == 1:
        return metrics[0]
    return Metric.of([each["value"] for each in metrics if each["value"] is not None]).model_dump()


def retry(sweep_id: str, options: Mapping[str, Any] | None = None) -> None:
    """Queue the failed and cancelled runs again."""
    for run in get(sweep_id).runs:
        if run.status in ("failed", "cancelled"):
            submitting.retry(run.id, options)


def finish(sweep_id: str, progress: Progress = silent, *, here: bool, timeout: float | None = None) -> Sweep:
    """Wait for the sweep. With `here`, this process takes its runs one by one whenever no pool is running."""
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while status(group := groups.get(sweep_id)) in ("running", "queued") and time.monotonic() < deadline:
        total = sum(group.counts.values())
        ended = total - group.counts.get("queued", 0) - group.counts.get("running", 0)

        def report(fraction: float, message: str, ended: int = ended, total: int = total) -> None:
            progress((ended + fraction) / total, f"{ended} of {total} runs have ended. {message}".strip())

        report(0, "")
        waiting = search.Query(sweep=sweep_id, statuses=["queued"], order="created")
        if here and pulse.current() is None and (queued := search.find(waiting, 1)[0]):
            with suppress(InputError):  # it is in that run's record, and the others may do better
                running.work_on(queued[0].id, report)
        else:
            runs.recover()
            time.sleep(0.2)
    return get(sweep_id, with_data=True)


def run_here(sweep_id: str, progress: Progress = silent) -> Sweep:
    """See a new sweep through. An interrupt cancels what is left of it."""
    try:
        return finish(sweep_id, progress, here=True)
    except KeyboardInterrupt:
        groups.cancel(sweep_id)
        raise
