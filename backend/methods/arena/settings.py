"""The settings of `arena.play`, and the games that they call for."""

from __future__ import annotations

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from ...errors import unknown
from ...experiment import Settings
from ...models.names import split_name
from .matches import PERSON, Setup, is_model
from .rules import CONDITIONS, PIECES, WORLDS, Rules
from .scripts import SCRIPTS

#: Ends the arms that are played with `other_prompt`.
OTHER = "/b"
_MOST_TURNS = 200_000
_SPELLINGS = {"auto-fulfill": "auto-fulfil", "visibility": "limited-visibility", "human": PERSON}
_PLAYERS = f"a script ({', '.join(SCRIPTS)}), a model, or '{PERSON}'"


class Play(Settings):
    team: str | list[str] = Field("perfect", description=f"For all seats, or as a list by seat: {_PLAYERS}.")
    partners: str = Field("", description="Who takes the seats after those of the team, such as 'perfect'.")
    conditions: list[str] = Field(
        ["baseline", "auto-request", "auto-fulfil"],
        min_length=1,
        description=f"Any of {', '.join(CONDITIONS)}; or 'all'. A diagnosis needs the two automatic ones.",
    )
    delivery: Literal["turn", "instant"] = Field(
        "turn", description="When a scripted holder answers: on its own turn, or at the end of the asker's."
    )
    seeds: int = Field(5, ge=1, le=200, description="Games a condition. Every condition gets the same deals.")
    world: Literal["full", "small"] = Field(
        "full", description="full is the paper's 10 agents and 20 rounds; small has 4 and 6."
    )
    agents: int | None = Field(None, ge=2, le=30, description="In place of the world's number.")
    rounds: int | None = Field(None, ge=1, le=2000, description="In place of the world's number.")
    pieces: int | None = Field(None, ge=2, le=len(PIECES), description="Pieces of information in the world.")
    needs: int | None = Field(None, ge=1, le=12, description="Pieces that a task needs.")
    slots: int | None = Field(None, ge=1, le=5, description="Tasks that an agent has open.")
    reward: int = Field(10_000, ge=1, le=10**9, description="The pay for a task.")
    incentive: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="The pay for a piece under 'incentive'. By default a tenth of a task's.",
    )
    sweep: list[Annotated[int, Field(ge=1, le=10**9)]] = Field(
        [], max_length=12, description="More incentives to try, each as a condition of its own."
    )
    system_prompt: str = Field("", max_length=20_000, description="Yours. It goes before the game's rules.")
    other_prompt: str = Field(
        "", max_length=20_000, description="A second system prompt. Every game is played again with it."
    )
    actions: Literal["auto", "free", "menu"] = Field(
        "auto",
        description="free: a model writes its own actions, as in the paper. menu: it chooses among legal "
        "ones, which is a different task. auto gives the menu to local models only.",
    )
    history: Literal["full", "recent"] = Field("full", description="How much of the past a prompt holds.")
    temperature: float = Field(0.7, ge=0, le=2, description="Of the models' replies.")
    max_tokens: int = Field(2048, ge=16, le=100_000, description="The limit for one reply.")
    token_cap: int | None = Field(
        None, ge=1, description="Stop after this many tokens. Resuming allows as many again."
    )
    calls_at_once: int | None = Field(
        None,
        ge=1,
        le=64,
        description="To each model. By default a saved endpoint's own limit, and 64 for openai: models.",
    )
    slip: float = Field(0.5, ge=0, le=1, description="The chance that 'forgetful' skips a step.")

    @field_validator("team", "conditions", "sweep", mode="before")
    @classmethod
    def _listed(cls, value: Any, info: Any) -> Any:
        if isinstance(value, str) and ("," in value or info.field_name != "team"):
            return [each for each in map(str.strip, value.split(",")) if each]
        return [value] if isinstance(value, int) and info.field_name == "sweep" else value

    @field_validator("conditions")
    @classmethod
    def _known_conditions(cls, given: list[str]) -> list[str]:
        names = [_spelt(name) for name in given]
        for name in names:
            if name not in (*CONDITIONS, "all"):
                raise unknown("condition", name, CONDITIONS)
        return [name for name in CONDITIONS if name in names or "all" in names]

    @field_validator("team")
    @classmethod
    def _known_team(cls, given: str | list[str]) -> str | list[str]:
        return _player(given) if isinstance(given, str) else [_player(name) for name in given]

    @field_validator("partners")
    @classmethod
    def _known_partners(cls, given: str) -> str:
        return given.strip() and _player(given)

    @model_validator(mode="after")
    def _fits(self) -> Self:
        rules, seats = self.rules(), self.seats()
        if not self.team:
            raise ValueError(f"the team is empty; give {_PLAYERS}")
        if len(seats) != rules.agents:
            fill = ", or set partners to fill the rest" * (len(seats) < rules.agents)
            raise ValueError(
                f"the team lists {len(seats)} seats and the world has {rules.agents}; set agents to "
                f"{len(seats)}{fill}"
            )
        if rules.pieces < max(rules.agents, rules.needs):
            raise ValueError(
                f"{rules.pieces} pieces are too few for {rules.agents} agents and tasks of {rules.needs}"
            )
        if self.other_prompt.strip() and not self.models():
            raise ValueError("two system prompts can be compared only with a model in the team")
        if (turns := len(self.arms()) * self.seeds * rules.turns) > _MOST_TURNS:
            raise ValueError(
                f"that makes {turns:,} turns, and the most is {_MOST_TURNS:,}; use fewer seeds or rounds"
            )
        return self

    def rules(self) -> Rules:
        """Those of the baseline."""
        sizes = {name: getattr(self, name) or usual for name, usual in WORLDS[self.world].items()}
        return replace(Rules(reward=self.reward, recent=self.history == "recent"), **sizes)  # type: ignore[arg-type]

    def seats(self) -> tuple[str, ...]:
        named = [self.team] if isinstance(self.team, str) else self.team
        filler = [self.partners] if self.partners else named if len(named) == 1 else []
        return (*named, *filler * (self.rules().agents - len(named)))

    def models(self) -> list[str]:
        return list(dict.fromkeys(filter(is_model, self.seats())))

    def chooses(self, name: str) -> bool:
        """Whether this player is a model that gets the menu."""
        local = name.partition(":")[0].strip() == "local"
        return is_model(name) and (self.actions == "menu" or (self.actions == "auto" and local))

    def arms(self) -> dict[str, Rules]:
        base = self.rules()
        changed = {
            "baseline": base,
            "auto-request": replace(base, auto_request=True),
            "auto-fulfil": replace(base, auto_fulfil=True),
            "protocol": replace(base, protocol=True),
            "incentive": replace(base, bonus=self.incentive or max(base.reward // 10, 1)),
            "limited-visibility": replace(base, limited=True),
        }
        arms = {name: changed[name] for name in self.conditions}
        arms |= {f"incentive-{bonus}": replace(base, bonus=bonus) for bonus in sorted(self.sweep)}
        return arms | {arm + OTHER: rules for arm, rules in arms.items() if self.other_prompt.strip()}

    def setups(self, seed: int) -> list[Setup]:
        team = self.seats()
        instant = tuple(
            seat for seat, name in enumerate(team) if name in SCRIPTS and self.delivery == "instant"
        )
        menus = tuple(seat for seat, name in enumerate(team) if self.chooses(name))
        prompts = {False: self.system_prompt, True: self.other_prompt}
        return [
            Setup(
                arm, f"{seed}.{number}", rules, team, instant, menus, prompts[arm.endswith(OTHER)], self.slip
            )
            for arm, rules in self.arms().items()
            for number in range(1, self.seeds + 1)
        ]

    def cost(self) -> str:
        """The games and the calls in words. Checks that each model's endpoint exists."""
        games, seats = len(self.arms()) * self.seeds, self.seats()
        turns = games * self.rules().rounds
        parts = [
            f"{'up to ' * self.chooses(name)}{turns * seats.count(name):,} calls to "
            f"{':'.join(split_name(name))}"
            for name in self.models()
        ]
        yours = [f"{turns * seats.count(PERSON):,} turns for you"] * (PERSON in seats)
        return f"{games:,} game{'s' * (games != 1)}: {', '.join([*(parts or ['no model calls']), *yours])}."


def _spelt(name: str) -> str:
    name = "-".join(name.casefold().replace("_", " ").split())
    return _SPELLINGS.get(name, name)


def _player(name: str) -> str:
    if ":" in name:
        return name.strip()
    if _spelt(name) not in (*SCRIPTS, PERSON):
        hint = "A model is written local:NAME, openai:NAME or ENDPOINT:NAME"
        raise ValueError(f"{unknown('scripted agent', name, [*SCRIPTS, PERSON])} {hint}")
    return _spelt(name)
