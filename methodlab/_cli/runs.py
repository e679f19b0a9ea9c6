"""Commands that follow and control a run, or all the runs of a sweep."""

from __future__ import annotations

import time
from typing import Annotated

import typer

from ..backend.store import groups, runs, traces
from .showing import finish, mention_missing_pool, show_result
from .terminal import AsJson, Options, Queue, Sets, assignments, progress, show_json

app = typer.Typer(help="Find, follow and control recorded runs.", no_args_is_help=True, rich_markup_mode=None)

RunId = Annotated[str, typer.Argument(metavar="ID")]
EitherId = Annotated[str, typer.Argument(metavar="ID", help="A run's or a sweep's.")]


@app.command()
def show(run_id: EitherId, as_json: AsJson = False) -> None:
    """Show a run, or a sweep's summary."""
    runs.recover()
    if groups.exists(run_id):
        from ..backend import sweeps

        return show_result(sweeps.get(run_id, with_data=as_json), as_json)
    show_result(runs.get(run_id), as_json)


@app.command()
def wait(
    run_id: EitherId,
    timeout: Annotated[float | None, typer.Option(min=0, help="Seconds.")] = None,
    as_json: AsJson = False,
) -> None:
    """Wait until it has ended or needs a person."""
    from ..backend import running, sweeps

    if (is_sweep := groups.exists(run_id)) or runs.get(run_id).status == "queued":
        mention_missing_pool()
    with progress() as report:
        result = (
            sweeps.finish(run_id, report, here=False, timeout=timeout)
            if is_sweep
            else running.wait(run_id, timeout, report)
        )
    finish(result, as_json)


@app.command()
def log(
    run_id: RunId,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on until the run ends.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a run's log."""
    lines: dict[int, str] = {}
    while True:
        active = runs.get(run_id, with_data=False).status in ("queued", "running")
        lines |= (new := traces.log(run_id, after=max(lines, default=0)))
        for line in [] if as_json else new.values():
            print(line, flush=True)
        if not (follow and active):
            return show_json(list(lines.values())) if as_json else None
        runs.recover()
        time.sleep(0.5)


@app.command()
def cancel(run_id: EitherId, as_json: AsJson = False) -> None:
    """Stop it."""
    groups.cancel(run_id) if groups.exists(run_id) else runs.cancel(run_id)
    show(run_id, as_json)


@app.command()
def retry(run_id: EitherId, options: Options = None, as_json: AsJson = False) -> None:
    """Queue what failed or was cancelled again, from its last checkpoint."""
    from ..backend import submitting, sweeps

    if groups.exists(run_id):
        sweeps.retry(run_id, assignments(options))
        show(run_id, as_json)
    else:
        show_result(submitting.retry(run_id, assignments(options)), as_json)
    mention_missing_pool()


@app.command()
def again(
    run_id: RunId,
    sets: Sets = None,
    seed: int | None = None,
    queue: Queue = False,
    options: Options = None,
    as_json: AsJson = False,
) -> None:
    """Start a new run with this one's settings, seed and stored files, but for the changes."""
    from ..backend import running, submitting

    chosen = assignments(options)
    if not queue:
        running.refuse_pool_options(chosen)
    run = submitting.again(
        run_id, assignments(sets), seed=seed, lane=None if queue else "inline", options=chosen
    )
    if queue:
        mention_missing_pool()
        return show_result(run, as_json)
    with progress() as report:
        run = running.work_on(run.id, report)
    finish(run, as_json)
