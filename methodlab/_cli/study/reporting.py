"""Commands that show or write out a study."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import methodlab

from ..terminal import AsJson, assignments, show, show_json, show_table
from .shared import Values, app, show_trials, working


@app.command("list")
def list_studies(as_json: AsJson = False) -> None:
    """List the studies, newest first."""
    names = methodlab.Study.names()
    show(names, "\n".join(names) or "There are no studies yet.", as_json)


@app.command("show")
def show_study(
    name: str,
    top: Annotated[int, typer.Option(min=1, help="Rows of the ranking to print.")] = 10,
    as_json: AsJson = False,
) -> None:
    """Show what was understood, the ranking and the open trials."""
    with working(name) as study:
        ranking = study.ranking()
    if as_json:
        return show_json(study._exported() | {"ranking": ranking})
    for remark in study._rounds.state().transcript:
        print(f"[{remark.id}] {remark.text}", *study.understood().get(remark.id, []), sep="\n    -> ")
    print(f"Wanted: {study.summary() or 'nothing yet, so the order below means nothing'}")
    for verdict in study.verdicts():
        print(f"Verdict {verdict.id}: trial {verdict.winner} over trial {verdict.loser}")
    if shown := ranking[:top]:
        show_trials(
            study,
            shown,
            rank=[f"{t.rank} ({t.rank_low}-{t.rank_high})" for t in shown],
            best=[f"{t.chance_best:.0%}" for t in shown],
        )
    if others := [trial for trial in study.trials() if trial.status != "finished"]:
        show_trials(study, others, status=[trial.status for trial in others])


@app.command()
def export(name: str, file: Path, as_json: AsJson = False) -> None:
    """Write the trials to .csv, or the whole study to .json, or to .methodlab for `runs import`."""
    with working(name) as study:
        path = study.export(file)
    show({"path": path}, f"Wrote {path}", as_json)


@app.command()
def sheet(name: str, file: Path, as_json: AsJson = False) -> None:
    """Write a run sheet to fill in at the bench and import again."""
    path = methodlab.Study.open(name).run_sheet(file)
    show({"path": path}, f"Wrote {path}", as_json)


@app.command()
def insight(name: str, as_json: AsJson = False) -> None:
    """Show which parameters matter, the Pareto front, and advice on when to stop."""
    with working(name) as study:
        found, front = study.insight(), [trial.id for trial in study.pareto()]
    if as_json:
        return show_json(found.model_dump() | {"pareto": front})
    names = [parameter["name"] for parameter in study.spec["parameters"]]
    show_table(
        ["share of", *names],
        [[subject, *(f"{shares[n]:.0%}" for n in names)] for subject, shares in found.importance.items()],
    )
    print(f"Pareto front: {', '.join(front) or 'none yet'}\n{found.advice}")


@app.command()
def predict(name: str, parameters: Values = None, as_json: AsJson = False) -> None:
    """Predict the outcomes of some settings. Those left out are the best trial's."""
    with working(name) as study:
        found = study.predict(assignments(parameters, parse=False))
    if as_json:
        return show_json(found)
    show_table(
        ["outcome", "expected", "95% from", "to"], [(key, f.value, f.low, f.high) for key, f in found.items()]
    )
