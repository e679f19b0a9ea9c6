"""Setting up a run: the team, the conditions and the world, with its cost beside the button."""

from __future__ import annotations

from typing import Any

import streamlit as st

from methodlab.backend import running
from methodlab.backend.errors import InputError
from methodlab.backend.methods.arena.diagnosis import title
from methodlab.backend.methods.arena.experiments import PLAY
from methodlab.backend.methods.arena.matches import PERSON
from methodlab.backend.methods.arena.rules import CONDITIONS, WORLDS
from methodlab.backend.methods.arena.scripts import SCRIPTS
from methodlab.backend.methods.arena.settings import Play
from methodlab.backend.models import hub
from methodlab.backend.models.endpoints import available_endpoints, endpoint
from methodlab.backend.models.names import split_name

from ..feedback import escape, go
from ..forms import Fields
from ..models import LOCAL, model_picker

_MODES = {
    "team": "A whole team",
    "one": "One model among scripts",
    "seats": "Seat by seat",
    "me": "Play it yourself",
}
_SCRIPT_HELP = "  \n".join(f"**{name}**: {words}" for name, words in SCRIPTS.items()) + "\n\n"
#: With no model, a run this short goes to the worker that is kept for interactive steps.
_BRIEF_TURNS = 10_000
_MORE = (
    "agents rounds pieces needs slots reward incentive slip history actions temperature max_tokens "
    "calls_at_once"
).split()


def _key(name: str) -> str:
    return f"arena-form-{name}"


def keep() -> None:
    """While another view is on show, keep the form as it was left, ready for the next variation."""
    for key in [key for key in st.session_state if str(key).startswith(_key(""))]:
        st.session_state[key] = st.session_state[key]


def show() -> None:
    more = Fields(Play, {}, _key("more"))
    more.schemas = {name: more.schemas[name] for name in _MORE}
    given: dict[str, Any] = more.changes()
    left, right = st.columns(2, border=True)
    with left:
        st.subheader("Who plays", anchor=False)
        mode = st.pills(
            "Line-up",
            _MODES,
            default="team",
            required=True,
            format_func=_MODES.__getitem__,
            key=_key("mode"),
            label_visibility="collapsed",
        )
    with right:
        st.subheader("What to try", anchor=False)
        given |= _trials(mode == "me")
    with left:
        given |= _team(mode, min(max(given.get("agents") or WORLDS[given["world"]]["agents"], 2), 30))
        if any(":" in name for name in given["team"]):
            given |= _prompts()
    button = st.container()
    with st.expander("More settings"):
        more.draw_in_columns(_MORE, 5)
        seed = st.number_input(
            "Seed",
            0,
            2**32 - 1,
            help="The same seed reuses stored replies, at no cost.",
            width=220,
            key=_key("seed"),
        )
    with button:
        _submit(given, seed)


def _first_model() -> str:
    return next((f"{each.name}:{each.model}" for each in available_endpoints()), LOCAL)


def _team(mode: str, agents: int) -> dict[str, Any]:
    if mode == "team":
        return {
            "team": [model_picker("Every seat", _key("team"), _first_model(), list(SCRIPTS), _SCRIPT_HELP)]
        }
    if mode == "seats":
        team = []
        for seat in range(agents):
            if seat % 2 == 0:
                columns = st.columns(2)
            with columns[seat % 2]:
                team.append(
                    model_picker(
                        f"Agent {seat + 1}", _key(f"seat-{seat}"), "perfect", [*SCRIPTS, PERSON], _SCRIPT_HELP
                    )
                )
        return {"team": team}
    first = PERSON if mode == "me" else model_picker("Agent 1", _key("one"), _first_model())
    return {
        "team": [first],
        "partners": model_picker("Partners", _key("partners"), "perfect", list(SCRIPTS), _SCRIPT_HELP),
    }


def _prompts() -> dict[str, str]:
    hint = "Optional. It goes before the game's rules."
    prompts = {"system_prompt": st.text_area("System prompt", placeholder=hint, height=90, key=_key("a"))}
    if st.toggle("Compare with a second prompt", key=_key("compare")):
        prompts["other_prompt"] = st.text_area("Prompt B", height=90, key=_key("b"))
    return prompts


def _trials(by_hand: bool) -> dict[str, Any]:
    """A person gets one short game to begin with."""
    given: dict[str, Any] = {}
    given["conditions"] = st.pills(
        "Conditions",
        CONDITIONS,
        selection_mode="multi",
        default=list(CONDITIONS)[: 1 if by_hand else 3],
        format_func=title,
        key=_key(f"conditions-{by_hand}"),
        help="  \n".join(f"**{title(name)}**: {words}" for name, words in CONDITIONS.items()),
    )
    with st.container(horizontal=True, gap="medium"):
        given["world"] = st.segmented_control(
            "World",
            WORLDS,
            default="small",
            required=True,
            format_func=lambda name: "{agents} agents, {rounds} rounds".format(**WORLDS[name]),
            key=_key("world"),
            help="The larger one is the paper's.",
        )
        given["delivery"] = st.segmented_control(
            "Scripts answer",
            ["turn", "instant"],
            default="turn",
            required=True,
            format_func={"turn": "On their turn", "instant": "At once"}.__getitem__,
            key=_key("delivery"),
            help="The paper's perfect play answers at once, which a model cannot.",
        )
    a, b = st.columns(2)
    given["seeds"] = a.number_input(
        "Seeds", 1, 200, 1 if by_hand else 5, key=_key(f"games-{by_hand}"), help=_help("seeds")
    )
    given["token_cap"] = b.number_input(
        "Stop after this many tokens",
        1,
        value=None,
        step=100_000,
        key=_key("cap"),
        placeholder="No cap",
        help=_help("token_cap"),
    )
    given["sweep"] = st.multiselect(
        "Sweep the incentive",
        ["100", "250", "500", "1000", "2500", "5000"],
        key=_key("sweep"),
        placeholder="No sweep",
        accept_new_options=True,
        help="Pay for each piece sent. A task pays 10,000 unless you change that.",
    )
    return given


def _help(name: str) -> str | None:
    return Play.model_fields[name].description


def _submit(given: dict[str, Any], seed: int) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        pressed = st.button("Start", type="primary", icon=":material/play_arrow:")
        try:
            if not given["conditions"]:
                raise InputError("Choose at least one condition.")
            settings = PLAY.configure(None, given)
            st.markdown(escape(" ".join([settings.cost(), *_cautions(settings)])))
            if pressed:
                turns = len(settings.arms()) * settings.seeds * settings.rules().turns
                brief = not settings.models() and turns <= _BRIEF_TURNS
                run = running.submit(PLAY.name, given, seed=seed, lane="interactive" if brief else "batch")
                go(run=run.id)
                st.rerun()
        except InputError as error:
            (st.error if pressed else st.caption)(escape(error))


def _cautions(settings: Play) -> list[str]:
    said, games = [], len(settings.arms()) * settings.seeds
    for name in settings.models():
        provider, model = split_name(name)
        if settings.chooses(name):
            said.append("It chooses among legal actions, which is not the paper's task.")
        if provider == "local":
            said += ["The model is downloaded first."] * (hub.on_disk(model) is None)
        elif (
            provider != "openai"
            and not settings.calls_at_once
            and (limit := endpoint(provider).concurrency) < games
        ):
            said.append(
                f"{provider} takes {limit} at once; raise that under More settings to play all games "
                "together."
            )
    return list(dict.fromkeys(said))
