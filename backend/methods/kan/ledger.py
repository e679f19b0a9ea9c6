"""What each data set has spent of its privacy budget.

A model is charged at the moment its result is stored, in one transaction beside the data folder. No noisy
value leaves a job before that, so a failed or cancelled attempt costs nothing, and two runs at once or a
worker elsewhere cannot overspend. Charges outlive their runs, and the ledger is never exported.
"""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from ...errors import InputError, StorageError
from ...store.journal import Edit, Entries, Journal, checked_name
from . import accounting
from .settings import Train

DEFAULT_BUDGET = 10.0

_KIND, _NAME = "privacy ledger", "all"  # one journal, so that finding a ledger and charging it are one step
_ROUNDING = 1 + 1e-9


@dataclass(frozen=True)
class Ledger:
    name: str
    #: The limit on epsilon, at `delta`, which is that of the first model.
    budget: float
    delta: float
    #: The fingerprints of the tables that have been charged here.
    tables: list[str]
    #: By run: `mu`, `epsilon`, `delta` and `time`.
    charges: dict[str, dict[str, float]]

    @property
    def mu(self) -> float:
        return accounting.composed(charge["mu"] for charge in self.charges.values())

    def spent(self, more: float = 0) -> float:
        """The epsilon of all its models together, perhaps with one more of this mu."""
        return accounting.epsilon_of(accounting.composed([self.mu, more]), self.delta)

    def room(self, delta: float) -> float:
        """The largest epsilon that one more model can have, rounded down to three decimals."""
        left = math.sqrt(max(accounting.mu_of(self.budget, self.delta) ** 2 - self.mu**2, 0))
        return math.floor(1000 * _ROUNDING * accounting.epsilon_of(left, delta)) / 1000


def _journal() -> Journal:
    if not Journal.all(_KIND):
        with suppress(InputError):  # another process may be quicker
            Journal.create(_KIND, _NAME, lambda edit: edit.put("format", "version", 1))
    if not (found := Journal.all(_KIND)):
        raise StorageError("The privacy ledger cannot be written. Is the disk full?")
    return found[0]


def _ledgers(entries: Entries) -> list[Ledger]:
    charges: dict[str, dict[str, Any]] = {name: {} for name in entries["ledger"]}
    for run_id, entry in entries["charge"].items():
        charges[entry.body["ledger"]][run_id] = entry.body["cost"]
    return [Ledger(name, **entry.body, charges=charges[name]) for name, entry in entries["ledger"].items()]


def _put(edit: Edit, ledger: Ledger) -> None:
    edit.put("ledger", ledger.name, {"budget": ledger.budget, "delta": ledger.delta, "tables": ledger.tables})


def ledgers() -> list[Ledger]:
    return [each for journal in Journal.all(_KIND) for each in _ledgers(journal.read())]


def holding(fingerprint: str, among: list[Ledger]) -> Ledger | None:
    return next((each for each in among if fingerprint in each.tables), None)


def named(name: str, among: list[Ledger]) -> Ledger | None:
    return next((each for each in among if each.name.casefold() == " ".join(name.split()).casefold()), None)


def _affording(settings: Train, fingerprint: str, among: list[Ledger]) -> Ledger:
    """The ledger that this run would be charged to, or an InputError if it cannot pay."""
    assert settings.table
    name = checked_name("data set", settings.ledger or settings.table.stem[:80])
    ledger = holding(fingerprint, among) or named(name, among)
    if ledger is None:
        ledger = Ledger(
            name, settings.budget or max(DEFAULT_BUDGET, settings.epsilon), settings.delta, [], {}
        )
    elif settings.ledger and not named(name, [ledger]):
        raise InputError(f"These rows are already charged to '{ledger.name}', so they cannot go to '{name}'.")
    elif settings.budget not in (None, ledger.budget):
        if not settings.change_budget:
            raise InputError(
                f"'{ledger.name}' has a budget of {ledger.budget:g}, not {settings.budget:g}. Leave `budget` "
                "out, or set `change_budget` to replace it."
            )
        ledger = replace(ledger, budget=settings.budget or ledger.budget)
    total = ledger.spent(accounting.mu_of(settings.epsilon, settings.delta))
    if total > ledger.budget * _ROUNDING:
        room = ledger.room(settings.delta)
        raise InputError(
            f"This model would take '{ledger.name}' from epsilon {ledger.spent():.4g} to {total:.4g}, over "
            f"its budget of {ledger.budget:g}. "
            + (f"There is room for one of epsilon {room:g}. " if room else "The budget is used up. ")
            + "Nothing was spent. To raise the budget, see Budgets on the page, or set `budget` and "
            "`change_budget`."
        )
    return ledger


def check(settings: Train, fingerprint: str) -> None:
    """Refuse early what `charge` would refuse."""
    _affording(settings, fingerprint, ledgers())


def charge(run_id: str, settings: Train, fingerprint: str) -> Ledger:
    """A run stores at most one model, so it is charged once, however many attempts get this far."""
    with _journal().edit() as edit:
        if run_id not in edit.entries["charge"]:
            ledger = _affording(settings, fingerprint, _ledgers(edit.entries))
            _put(edit, replace(ledger, tables=sorted({*ledger.tables, fingerprint})))
            cost = {"epsilon": settings.epsilon, "delta": settings.delta, "time": time.time()}
            cost["mu"] = accounting.mu_of(settings.epsilon, settings.delta)
            edit.put("charge", run_id, {"ledger": ledger.name, "cost": cost})
            edit.description = f"Charged run {run_id} to {ledger.name}."
        return next(each for each in _ledgers(edit.entries) if run_id in each.charges)


def set_budget(name: str, budget: float) -> None:
    if not 0.001 <= budget <= 1000:
        raise InputError(f"A budget is an epsilon from 0.001 to 1,000, not {budget:g}.")
    with _journal().edit() as edit:
        if (ledger := named(name, _ledgers(edit.entries))) is None:
            raise InputError(f"No data set is called '{name}'.")
        _put(edit, replace(ledger, budget=budget))
        edit.description = f"Changed the budget of {ledger.name} from {ledger.budget:g} to {budget:g}."
