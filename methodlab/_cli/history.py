"""The `runs` commands that find, label, compare, move and remove runs."""

from __future__ import annotations

from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from ..backend import wording
from ..backend.errors import InputError
from ..backend.home import home
from ..backend.store import disk as stored
from ..backend.store import groups, labels, runs, search
from .runs import EitherId
from .terminal import AsJson, show, show_json, show_table

app = typer.Typer()

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Runs' or sweeps'.")]
Several = Annotated[list[str] | None, typer.Option(help="May be repeated.")]


@app.command("list")
def list_runs(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="[SEARCH]...", help="Words, or tests such as 'rounds>3'.")
    ] = None,
    experiment: Several = None,
    status: Several = None,
    tag: Several = None,
    sweep: Annotated[str | None, typer.Option(metavar="ID")] = None,
    sort: Annotated[
        str, typer.Option(help="A setting, metric or ARM.METRIC; -NAME for highest first.")
    ] = "-created",
    limit: Annotated[int, typer.Option(min=1)] = 1000,
    deleted: Annotated[bool, typer.Option("--deleted", help="List the trash.")] = False,
    steps: Annotated[
        bool, typer.Option("--steps", help="Include the small steps that pages submit.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List runs, newest first."""
    from ..backend import registry

    runs.recover()
    hidden = [] if steps or experiment else registry.steps()
    query = search.Query(
        " ".join(words or []), experiment or (), status or (), tag or (), sweep, deleted, hidden, sort
    )
    found, total = search.find(query, limit, with_data=as_json)
    if as_json:
        return show_json([each.as_json() for each in found])
    rows = [
        (
            *(r.id, r.experiment, r.status, f"{datetime.fromtimestamp(r.created):%Y-%m-%d %H:%M}"),
            *(r.started and wording.duration(r.seconds), r.name, ", ".join(r.tags), r.sweep),
        )
        for r in found
    ]
    show_table(["id", "experiment", "status", "created", "time", "name", "tags", "sweep"], rows)
    if total > len(found):
        print(f"{len(found):,} of {total:,}; --limit shows more.")


@app.command()
def compare(ids: Ids, as_json: AsJson = False) -> None:
    """Show how runs differ in settings, models and versions, and their metrics side by side."""
    from ..backend import comparing

    chosen = comparing.chosen(groups.members(*ids))
    differences = comparing.differences(chosen)
    metrics = comparing.metrics(chosen)
    if as_json:
        found = [{"arm": arm, "metric": name, "values": values} for (arm, name), values in metrics.items()]
        return show_json({"runs": [run.id for run in chosen], "differences": differences, "metrics": found})
    rows = [
        *([name, *values] for name, values in differences.items()),
        *([f"{arm}: {name}", *map(wording.estimate, values)] for (arm, name), values in metrics.items()),
    ]
    show_table(["", *comparing.titles(chosen)], rows)


@app.command()
def edit(
    ids: Ids,
    name: str | None = None,
    note: str | None = None,
    tag: Several = None,
    untag: Several = None,
    priority: Annotated[int | None, typer.Option(help="For runs that have not ended.")] = None,
    as_json: AsJson = False,
) -> None:
    """Name, annotate or tag runs, or change their turn in the queue."""
    from ..backend.options import Options

    members = groups.members(*ids)
    labelled = name is not None or note is not None or tag or untag
    if not labelled and priority is None:
        raise InputError("Say what to change, with --name, --note, --tag, --untag or --priority.")
    if priority is not None:
        Options.of({"priority": priority})
        unended = [each for each in members if runs.get(each, with_data=False).finished is None]
        for run_id in unended or members:
            runs.prioritize(run_id, priority)
    if labelled:
        labels.edit(members, name=name, note=note, add=tag or (), remove=untag or ())
    show(members, f"Changed {wording.count(len(members), 'run')}.", as_json)


@app.command()
def delete(ids: Ids, as_json: AsJson = False) -> None:
    """Move runs to the trash, and cancel those that have not ended."""
    labels.delete(members := groups.members(*ids))
    show(
        members,
        f"Moved {wording.count(len(members), 'run')} to the trash; `runs restore` undoes it.",
        as_json,
    )


@app.command()
def restore(ids: Ids, as_json: AsJson = False) -> None:
    """Take runs out of the trash."""
    labels.restore(members := groups.members(*ids))
    show(members, f"Restored {wording.count(len(members), 'run')}.", as_json)


@app.command()
def export(run_id: EitherId, file: Path, as_json: AsJson = False) -> None:
    """Write a run or sweep, with its inputs and artifacts, to one file that imports elsewhere."""
    from ..backend.archives import writing

    path = writing.export([run_id], file)
    show({"path": path}, f"Wrote {path} ({wording.size(path.stat().st_size)}).", as_json)


@app.command()
def report(
    run_id: Annotated[
        str, typer.Argument(metavar="ID", help="A run's or a sweep's, or several runs' with commas.")
    ],
    file: Path,
    as_json: AsJson = False,
) -> None:
    """Write one HTML file that opens offline, with the summary, figures, settings and provenance."""
    from ..backend.documents import of_runs

    content = of_runs.of(run_id.split(",")).html()
    try:
        (path := file.expanduser()).write_bytes(content)
    except OSError as error:
        raise InputError(f"{file} cannot be written ({error.strerror}).") from None
    show({"path": path}, f"Wrote {path} ({wording.size(len(content))}).", as_json)


@app.command("import")
def import_archive(file: Path, as_json: AsJson = False) -> None:
    """Add the runs or study in an exported file. Prints the run, or with several, the list."""
    from ..backend.archives import reading

    items = reading.import_archive(file, str(file))
    found = [(runs.get(item.id).as_json() if item.kind == "run" else {}) | asdict(item) for item in items]
    lines = [reading.summary(items), *(f"{item.id}  {item.name}" for item in items[:20])]
    show(found[0] if len(found) == 1 else found, "\n".join(lines), as_json)


@app.command()
def disk(
    free: Annotated[
        list[str] | None, typer.Option(metavar="PART", help=f"Remove for good: {', '.join(stored.FREEABLE)}.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show what takes up the data folder, or free part of it."""
    from ..backend import registry

    freed = stored.free(free, registry.steps()) if free else 0
    parts = stored.usage(registry.steps())
    if as_json:
        return show_json({"folder": home(), "freed": freed, "parts": parts})
    print(f"Freed {wording.size(freed)} in {home()}." if free else home())
    rows = [(p.name, wording.size(p.bytes), "yes" if p.freeable else "", p.meaning) for p in parts]
    show_table(["part", "size", "--free", "holds"], rows)
