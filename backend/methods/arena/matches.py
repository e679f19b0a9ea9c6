"""A game with its players: whose turn it is, what they are asked, and the moves so far."""

from __future__ import annotations

import zlib
from collections.abc import Collection
from dataclasses import dataclass, replace

from ...models.chat import Reply, Request
from ...models.replies import parse_json
from . import menu, prompts, scripts
from .actions import Move, clipped, read_move
from .rules import Rules
from .scripts import SCRIPTS
from .world import Event, Game

PERSON = "person"
_LONGEST_REPLY = 50_000


@dataclass(frozen=True)
class Setup:
    """All that is fixed before a game starts."""

    arm: str
    seed: str
    rules: Rules
    #: For each seat: a script's name, a model's, or PERSON.
    team: tuple[str, ...]
    #: The seats that answer at the end of the asker's turn.
    instant: tuple[int, ...] = ()
    #: The seats whose models choose among legal actions.
    menus: tuple[int, ...] = ()
    system_prompt: str = ""
    slip: float = 0.5

    @property
    def key(self) -> str:
        return f"{self.arm} {self.seed}"

    @property
    def tested(self) -> list[int]:
        """The seats that the game is about: models and people, or else the faulty scripts, or else all."""
        free = [seat for seat, name in enumerate(self.team) if name not in SCRIPTS]
        faulty = [seat for seat, name in enumerate(self.team) if name != "perfect"]
        return free or faulty or list(range(len(self.team)))


def is_model(name: str) -> bool:
    return name not in SCRIPTS and name != PERSON


class Match:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.game = setup, Game(setup.rules, setup.seed)
        #: (seat, move) for each turn so far.
        self.moves: list[tuple[int, Move]] = []

    @property
    def player(self) -> str:
        return self.setup.team[self.game.seat]

    def advance(self) -> None:
        """Play on until a model or a person has something to decide, or the game is over."""
        game = self.game
        while not game.over:
            if self.player in SCRIPTS:
                self.play(Move(scripts.play(self.player, game, self.setup.slip)))
            elif game.seat in self.setup.menus and not menu.decisions(game):
                self.play(Move())
            else:
                return

    def play(self, move: Move) -> None:
        game, asker, known = self.game, self.game.seat, len(self.game.asks)
        game.act(asker, move.actions)
        for ask in game.asks[known:]:
            if ask.holder in self.setup.instant and not ask.outcome:
                script = self.setup.team[ask.holder]
                if sent := scripts.answer(script, game, ask.holder, [(asker, ask.piece)]):
                    game.act(ask.holder, sent)
                    move.answers.append((ask.holder, sent))
        self._end(move)

    def repeat(self, move: Move) -> list[Event]:
        """Play a recorded move, with no script consulted."""
        for seat, actions in [(self.game.seat, move.actions), *move.answers]:
            self.game.act(seat, actions)
        return self._end(move)

    def _end(self, move: Move) -> list[Event]:
        self.moves.append((self.game.seat, move))
        return self.game.end_turn(move.notes, failed=bool(move.failure))

    def request(self, temperature: float = 0.0, max_tokens: int = 0) -> Request:
        """The call for this turn. It is the same each time that the turn is reached, so is paid for once."""
        game, rules, own = self.game, self.setup.rules, self.setup.system_prompt
        sample = zlib.crc32(f"{self.setup.key} {game.turn}".encode())
        blank = Request("", temperature=temperature, max_tokens=max_tokens, json=True, sample=sample)
        if game.seat not in self.setup.menus:
            return replace(blank, prompt=prompts.turn_prompt(game), system=prompts.system_prompt(rules, own))
        open_ = menu.decisions(game)
        prompt, system = menu.turn_prompt(game, open_), menu.system_prompt(rules, own)
        return replace(blank, prompt=prompt, system=system, schema=menu.schema(open_))

    def read(self, request: Request, reply: Reply) -> Move:
        """A model's move. A failed call or an unreadable reply is a failed turn, never a choice to idle."""
        if reply.error is not None:
            move = Move(failure="error", cause=reply.error)
        else:
            try:
                answer = parse_json(reply.text, cut_off=reply.cut_off)
                chooses = self.game.seat in self.setup.menus
                move = menu.read_choices(answer, menu.decisions(self.game)) if chooses else read_move(answer)
            except ValueError as error:
                cause = (
                    f"the reply was cut off at {request.max_tokens:,} tokens"
                    if reply.cut_off
                    else f"the reply could not be read ({error})"
                )
                move = Move(failure="unreadable", cause=cause)
        return replace(move, reply=clipped(reply.text, _LONGEST_REPLY), prompt=checksum(request))


def checksum(request: Request) -> int:
    return zlib.crc32(f"{request.system}\n{request.prompt}".encode(errors="replace"))


def perfect_play(setup: Setup, lost: Collection[int] = ()) -> Match:
    """The same game with a perfect agent in every seat, sitting out the turns in `lost`."""
    match = Match(replace(setup, team=("perfect",) * len(setup.team), menus=()))
    while not match.game.over:
        idle = match.game.turn in lost
        match.play(Move(failure="error") if idle else Move(scripts.play("perfect", match.game, 0)))
    return match


def random_play(setup: Setup) -> Match:
    """The same game with dice in place of the models that get a menu, and perfect play for other models."""
    team = [name if name in SCRIPTS else "perfect" for name in setup.team]
    match = Match(replace(setup, team=tuple("random" if s in setup.menus else n for s, n in enumerate(team))))
    match.advance()
    return match
