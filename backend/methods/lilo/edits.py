"""The changes a person makes to trials and to the set-up, checked before anything is written."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...errors import InputError, unknown, validating
from ...models.names import split_name
from ...store.journal import Edit
from .reading.quantities import conversion
from .space import Space
from .spec import BUILTIN_JUDGES, Named, Options, Outcome, Parameter, Spec, Value
from .state import State, Trial
from .values import outcome_value, parameter_value
from .wishes import Wish

MOST_TRIALS = 20_000


def checked_spec(spec: Spec | Mapping[str, Any]) -> Spec:
    if not isinstance(spec, Spec | Mapping):
        raise InputError(f"The set-up must be a mapping with 'parameters' and 'outcomes', not {spec!r:.60}.")
    with validating("The study's set-up cannot be used"):
        checked = Spec.model_validate(spec)
    Space(checked).check()
    return checked


def checked_options(given: Mapping[str, Any]) -> Options:
    with validating("The study's options cannot be used"):
        options = Options(**given)
    if not options.builtin:
        if ":" not in options.judge:
            raise InputError(
                f"There is no judge '{options.judge}'. Choose {' or '.join(BUILTIN_JUDGES)}, or a chat "
                "model such as openai:<model>, <saved endpoint>:<model> or local:<hub id or folder>."
            )
        split_name(options.judge)
    return options


def checked_values(spec: Spec, given: Any, kind: type[Parameter | Outcome]) -> dict[str, Value | None]:
    """Typed values under their fields' own names. None stands for a measurement to clear."""
    word = kind.__name__.lower()
    if not hasattr(given, "items"):
        raise InputError(f"Give the {word}s as a mapping from name to value, not {given!r:.60}.")
    fields = {field.name.casefold(): field for field in spec.fields if isinstance(field, kind)}
    values: dict[str, Value | None] = {}
    for name, value in given.items():
        if (field := fields.get(str(name).strip().casefold())) is None:
            raise unknown(word, name, (field.name for field in fields.values()))
        if isinstance(field, Parameter):
            values[field.name] = parameter_value(field, value)
        else:
            values[field.name] = (
                None
                if value is None or (isinstance(value, str) and not value.strip())
                else outcome_value(field, value)
            )
    return values


def add_trial(edit: Edit, trial: Trial) -> str:
    key = edit.new_key("trial")
    if int(key) > MOST_TRIALS:
        raise InputError(f"A study holds at most {MOST_TRIALS:,} trials.")
    edit.put("trial", key, trial.body())
    return key


def updated(
    trial: Trial, parameters: Mapping[str, Any], outcomes: Mapping[str, Value | None], **more: Any
) -> Trial:
    """The trial with these values laid over its own."""
    kept = {name: value for name, value in {**trial.outcomes, **outcomes}.items() if value is not None}
    return trial.model_copy(
        update={"parameters": {**trial.parameters, **parameters}, "outcomes": kept, **more}
    )


def checked_wish(state: State, **fields: Any) -> Wish:
    target = state.spec.target(fields.pop("target"))
    is_choice = isinstance(target, Parameter) and target.type == "choice"
    if isinstance(target, Parameter) and is_choice and fields.get("choice") is not None:
        fields["choice"] = parameter_value(target, fields["choice"])
    with validating("The wish cannot be used"):
        wish = Wish(target=target.name, **fields)
    if wish.relation != "unimportant" and is_choice != (wish.relation in ("is", "is_not")):
        kind = "a choice, which takes is or is_not" if is_choice else "a number, which takes no is or is_not"
        raise InputError(f"'{target.name}' is {kind}.")
    return wish


def change_spec(edit: Edit, spec: Spec, earlier: Mapping[str, Any], revision: int | None) -> None:
    """Replace the set-up. `earlier` gives the value that each new parameter had in the trials so far."""
    state = State.of(edit.entries)
    filled = checked_values(spec, earlier, Parameter)
    for field in spec.fields:
        old = next((f for f in state.spec.fields if f.name == field.name), None)
        if old is not None and any(field.name in trial.values for trial in state.trials.values()):
            _refuse_new_meaning(old, field)
    for trial in state.trials.values():
        if missing := [
            p.name for p in spec.parameters if p.name not in trial.parameters and p.name not in filled
        ]:
            refuse_orphans(spec, state)  # a renamed parameter is better explained as a lost one
            raise InputError(f"'{missing[0]}' is new, so say what value it had in the trials so far.")
        edit.put(
            "trial", trial.id, trial.model_copy(update={"parameters": {**filled, **trial.parameters}}).body()
        )
    edit.put("study", "spec", spec.model_dump(mode="json", exclude_defaults=True), revision=revision)
    check_consistent(edit)


def _refuse_new_meaning(old: Named, new: Named) -> None:
    if type(old) is not type(new) or (
        isinstance(old, Outcome) and isinstance(new, Outcome) and old.type != new.type
    ):
        raise InputError(
            f"'{old.name}' already has values, so it cannot become another kind of thing. Add a new one "
            "beside it."
        )
    if conversion(old.unit, new.unit) not in (None, 1):
        raise InputError(
            f"'{old.name}' already has values in {old.unit}, which would be misread as {new.unit}. Keep the "
            "unit."
        )


def refuse_orphans(spec: Spec, state: State) -> None:
    names = {field.name for field in spec.fields}
    for trial in state.trials.values():
        for name in trial.values.keys() - names:
            count = sum(name in each.values for each in state.trials.values())
            raise InputError(
                f"That would orphan the values of '{name}' in {count} trial{'s' * (count != 1)}, so nothing "
                "was changed. Keep it: an outcome can be marked as unimportant, and a parameter held fixed "
                "by a constraint."
            )


def check_consistent(edit: Edit) -> None:
    """Refuse a state in which some trial's values, or some hard limit, no longer fit the set-up."""
    state = State.of(edit.entries)
    refuse_orphans(state.spec, state)
    for trial in state.trials.values():
        for parameter in state.spec.parameters:
            try:
                value = trial.parameters[parameter.name]
                if parameter_value(parameter, value) != value:
                    raise InputError(f"'{parameter.name}' would have to spell {value!r} in the same way.")
            except (InputError, KeyError) as error:
                cause = error if isinstance(error, InputError) else f"it has no value for '{parameter.name}'."
                raise InputError(
                    f"That would orphan trial {trial.id}, so nothing was changed: {cause}"
                ) from None
    Space(state.spec, [wish for correction in state.corrections for wish in correction.wishes]).check()
