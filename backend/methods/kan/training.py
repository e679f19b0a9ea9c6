"""`kan.train`: one private model to release, beside baselines that only the analyst sees."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...experiment import Context, Metric, Result
from ...store.rows import Run
from . import accounting, ledger, scores
from .columns import baseline_inputs, kan_inputs
from .descent import Fit, Gaussians, Privacy, descend, log_odds, one_thread, system_gaussians
from .examples import rows_of
from .networks import Kan, Logistic, Mlp, Network, Weights
from .reading import Rows, fingerprint, own_rows, own_table
from .release import Guarantee, Model, statement
from .settings import Learning, Train
from .splines import Array

NOT_PRIVATE = (
    "These scores come from your rows and are not private. Share only the model and its statement, or the "
    "run's .methodlab export."
)
_DECIMALS = 6  # the released weights do not show the low bits of floating-point noise


@dataclass(frozen=True)
class Task:
    """A network and its start, with the training rows and the rows to score."""

    network: Network
    start: Weights
    x: Array
    y: Array
    test_x: Array
    test_y: Array

    @classmethod
    def of(cls, network: Network, x: Array, y: Array, test_share: float, seed: int) -> Task:
        """The split follows from the seed and the count alone. One that balanced the labels would leak."""
        order = np.random.default_rng([seed, 1]).permutation(len(y))
        held = min(round(test_share * len(y)), len(y) - 1)
        train, test = order[held:], order[:held] if held else order
        start = network.start(np.random.default_rng([seed, 2]))
        return cls(network, start, x[train], y[train], x[test], y[test])

    def bound(self, settings: Learning) -> tuple[float, bool]:
        """The most that a row's gradient can be, and whether it takes clipping."""
        if settings.bound == "analytic" and isinstance(self.network, Kan):
            return self.network.gradient_bound(self.start, settings.radius), False
        return settings.clip, True

    def privacy(self, settings: Learning, mu: float, gaussians: Gaussians) -> Privacy:
        bound, clips = self.bound(settings)
        noise = accounting.noise_scale(bound, len(self.y), settings.steps, mu)
        return Privacy(bound if clips else None, noise, settings.radius, gaussians)

    def fit(self, settings: Learning, privacy: Privacy | None, tick: Callable[[float], None]) -> Fit:
        given = self.network, self.start, self.x, self.y
        if privacy is None:
            return descend(*given, settings.plain_steps, settings.plain_learning_rate, tick=tick)
        return descend(
            *given, settings.steps, settings.learning_rate, privacy, average=settings.average, tick=tick
        )

    def scores(self, fit: Fit) -> dict[str, Metric]:
        found = scores.tested(log_odds(self.network, fit.weights, self.test_x), self.test_y)
        f = log_odds(self.network, fit.weights, self.x)
        test, train = found["loss"].value, scores.loss(f, self.y).value
        values = {
            "train_accuracy": scores.accuracy(f, self.y).value,
            "train_loss": train,
            "gap": None if test is None or train is None else test - train,
            "distance": fit.distance,
        }
        return found | {name: Metric(value=value) for name, value in values.items()}


def kan_task(rows: Rows, settings: Learning, seed: int) -> Task:
    x = kan_inputs(rows.columns, rows.values, settings.splines)
    return Task.of(Kan(x.shape[1], settings.width, settings.splines), x, rows.y, settings.test_share, seed)


def released(rows: Rows, task: Task, settings: Learning, privacy: Privacy, fit: Fit) -> Model:
    guarantee = Guarantee(
        **settings.model_dump(include={"epsilon", "delta", "steps", "bound"}),
        mu=accounting.mu_of(settings.epsilon, settings.delta),
        rows=len(task.y),
        gradient_norm=task.bound(settings)[0],
        noise=privacy.noise,
        randomness="system" if privacy.gaussians is system_gaussians else "seeded",
    )
    inner, outer = (layer.round(_DECIMALS).tolist() for layer in fit.weights)
    return Model(
        label=rows.label,
        classes=rows.classes,
        columns=rows.columns,
        privacy=guarantee,
        inner=inner,
        outer=outer,
    )


def _tasks(rows: Rows, settings: Train, seed: int) -> dict[tuple[str, str], Task]:
    """By the names of their private and plain arms."""
    tasks = {("private", "plain"): (first := kan_task(rows, settings, seed))}
    if settings.baselines:
        assert isinstance(first.network, Kan)
        x = baseline_inputs(rows.columns, rows.values)
        others: dict[str, Network] = {
            "logistic": Logistic(x.shape[1]),
            "mlp": Mlp.as_large_as(first.network, x.shape[1]),
        }
        for name, network in others.items():
            tasks[f"private-{name}", name] = Task.of(network, x, rows.y, settings.test_share, seed)
    return tasks


def _margin(task: Task) -> float | None:
    assert isinstance(task.network, Kan)
    some = np.flatnonzero(task.y)[: scores.MARGIN_ROWS]
    return scores.margin(task.network.kernel(task.start, task.x[some]), task.y[some]) if len(some) else None


@one_thread()
def train(settings: Train, context: Context) -> Result:
    """It sends no curve, preview or checkpoint: the ledger is charged only for the finished result."""
    context.progress(0, "Reading the rows")
    rng, table = np.random.default_rng(context.seed), own_table(settings) if settings.table else None
    rows = rows_of(settings, rng) if table is None else own_rows(table, settings)
    gaussians: Gaussians = rng.standard_normal if table is None else system_gaussians
    mu, tasks = accounting.mu_of(settings.epsilon, settings.delta), _tasks(rows, settings, context.seed)
    metrics: dict[str, dict[str, Metric]] = {}
    losses: dict[str, list[float]] = {}

    def tick(done: float) -> None:
        context.progress((len(metrics) + done) / (2 * len(tasks)), "Training")

    for arms, task in tasks.items():
        for arm, privacy in zip(arms, (task.privacy(settings, mu, gaussians), None), strict=True):
            fit = task.fit(settings, privacy, tick)
            metrics[arm], losses[arm] = task.scores(fit), fit.losses
            if privacy:
                metrics[arm] |= {"clipped": Metric(value=fit.clipped), "noise": Metric(value=privacy.noise)}
            if privacy and arm == "private":
                model = released(rows, task, settings, privacy, fit)

    task = tasks["private", "plain"]
    metrics["private"] |= {"mu": Metric(value=mu), "epsilon": Metric(value=settings.epsilon)}
    metrics["plain"]["margin"] = Metric(value=_margin(task))
    prior = np.log(((task.y > 0).sum() + 0.5) / ((task.y < 0).sum() + 0.5))
    metrics["majority"] = scores.tested(np.full(len(task.test_y), prior), task.test_y)
    context.artifact("model", "model.json").write_text(model.model_dump_json(), "utf-8")
    context.artifact("statement", "privacy-statement.txt").write_text(statement(model), "utf-8")

    if settings.delta * len(task.y) >= 1:
        context.warn(f"Delta is not below 1 / {len(task.y):,} rows, which makes the guarantee weak.")
    if len(task.test_y) == len(rows.y):
        context.warn("No row was held out, so the scores are those of the training rows.")
    for note in [] if table is None else [*table.notes, *rows.notes, NOT_PRIVATE]:
        context.warn(note)
    data = {"losses": losses, "scored": int(np.count_nonzero(task.test_y))}
    return Result(metrics=metrics, data=data if table is None else data | {"fingerprint": fingerprint(table)})


def refuse_without_table(settings: Learning) -> None:
    if not settings.table and (settings.label or settings.ranges or settings.categories):
        raise InputError("A label, ranges or categories were given, but no `table`.")


def check(settings: Train) -> None:
    refuse_without_table(settings)
    if settings.table:
        own_rows(table := own_table(settings), settings)
        ledger.check(settings, fingerprint(table))


def accept(run: Run, result: Result) -> Result:
    if (settings := Train(**run.settings)).table:
        charged = ledger.charge(run.id, settings, result.data.pop("fingerprint"))
        result.metrics["private"]["total_epsilon"] = Metric(value=charged.spent())
    return result
