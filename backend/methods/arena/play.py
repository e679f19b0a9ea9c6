"""`arena.play`: every condition on every seed, saved turn by turn, then measured and diagnosed."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from ...errors import ModelError
from ...experiment import Context, Result
from ...store import database
from . import logs, menu, prompts
from .actions import Move, read_move
from .calling import Call, Switchboard
from .diagnosis import compare_prompts, diagnose
from .matches import PERSON, Match, Setup, is_model, perfect_play
from .measures import Score, score, summarise, tasks_by_seat
from .rules import PIECES, agent_name
from .settings import OTHER, Play

MENU_LABEL = "The model chose among legal actions, which is an easier task than the paper's."


class _Paced:
    """Does something no more than once a second, and for no more than a twentieth of the time."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action, self._due = action, 0.0

    def if_due(self) -> None:
        if (began := time.monotonic()) >= self._due:
            self._action()
            self._due = began + max(1.0, 20 * (time.monotonic() - began))


class _Tournament:
    """Scripts are played again on resuming. Models' and people's moves come from the checkpoint, and any
    reply that arrived after it from the reply cache."""

    def __init__(self, settings: Play, context: Context) -> None:
        self.settings, self.context, self.cost = settings, context, settings.cost()
        self.setups = settings.setups(context.seed)
        context.log(self.cost)
        context.progress(0, self.cost)
        restored = context.restored or {}
        self.saved: dict[str, list[logs.Record]] = defaultdict(list, restored.get("moves", {}))
        chats = {name: context.chat(name) for name in settings.models()}
        self.board = Switchboard(chats, settings.calls_at_once, settings.token_cap, restored.get("spent", 0))
        self.open: dict[str, Match] = {}
        self.scores: dict[str, Score] = {}
        self.logs: dict[str, str] = {}
        #: The cause of each failed turn.
        self.failures = [
            move.get("cause", "") for moves in self.saved.values() for move in moves if "failure" in move
        ]
        #: What the page shows while the run goes on: each condition's first seed, or a person's game.
        self._watched: dict[str, Match] = {}
        self._perfect: dict[Any, list[int]] = {}
        self._shown: dict[str, int] = {}
        self._saving, self._showing = _Paced(self.save), _Paced(self.show)

    def play(self) -> None:
        for setup in self.setups:
            match = self.open[setup.key] = Match(setup)
            if self.settings.models() and PERSON not in setup.team:
                self._watched.setdefault(setup.arm, match)
            for record in self.saved.get(setup.key, ()):
                match.advance()
                match.play(Move(**record))
            self._go_on(match)
            self._report()
        while self.open:
            self._take_replies()
            if self.open:
                self._ask_person(next(iter(self.open.values())))

    def _take_replies(self) -> None:
        try:
            for call, reply in self.board.replies(self._pulse):
                self._take(call.match, call.match.read(call.request, reply))
        except ModelError:
            self.show()
            self.context.checkpoint(self._state() | {"spent": 0})  # resuming starts a new allowance
            raise

    def _take(self, match: Match, move: Move) -> None:
        self.saved[match.setup.key].append(logs.move_record(replace(move, answers=[])))
        self.failures += [move.cause] * bool(move.failure)
        uncached = move.failure == "error" or match.player == PERSON
        match.play(move)
        self._go_on(match)
        if uncached:
            self.save()

    def _go_on(self, match: Match) -> None:
        match.advance()
        setup = match.setup
        if match.game.over:
            self.scores[setup.key] = score(match, self._perfect_tasks(setup))
            self.logs[setup.key] = logs.lines(logs.records(match))
            del self.open[setup.key]
        elif is_model(match.player):
            request = match.request(self.settings.temperature, self.settings.max_tokens)
            self.board.place(Call(match, match.player, request))

    def _perfect_tasks(self, setup: Setup) -> list[int]:
        """Prompts and pay mean nothing to a perfect script, so those conditions share the baseline's."""
        key = setup.seed, setup.rules.auto_request, setup.rules.auto_fulfil
        if key not in self._perfect:
            self._perfect[key] = tasks_by_seat(perfect_play(setup))
        return self._perfect[key]

    def _ask_person(self, match: Match) -> None:
        question = _question(match)
        self._watched = {match.setup.arm: match}
        if self.context.answer is None:
            self.show()
        answer = self.context.ask_person(question, self._state())
        # An answer to an earlier turn, as from a second tab, is dropped and the question asked again.
        if isinstance(answer, dict) and answer.get("turn") == question["turn"]:
            try:
                move = read_move(answer)
            except ValueError:
                return
            self._take(match, move)

    def _state(self) -> dict[str, Any]:
        return {"moves": self.saved, "spent": self.board.spent}

    def save(self) -> None:
        self.context.checkpoint(self._state())

    def show(self) -> None:
        turns = {match.setup.key: match.game.turn for match in self._watched.values()}
        if turns != self._shown:
            self._shown = turns
            self.context.preview({"live": {m.setup.key: logs.records(m) for m in self._watched.values()}})

    def _pulse(self) -> None:
        self._report()
        self._saving.if_due()
        self._showing.if_due()

    def _report(self) -> None:
        rules = self.setups[0].rules
        turns = len(self.scores) * rules.turns + sum(match.game.turn for match in self.open.values())
        done = turns / (len(self.setups) * rules.turns)
        reached = min(int(done * rules.rounds) + 1, rules.rounds)
        failed = f" Failed turns: {len(self.failures):,}." * bool(self.failures)
        self.context.progress(done, f"Round {reached} of {rules.rounds}.{failed} {self.cost}")


def _question(match: Match) -> dict[str, Any]:
    """All that the page needs to offer a person their turn. `turn` must come back with the answer."""
    game, setup = match.game, match.setup
    agent = game.agents[game.seat]
    return {
        "turn": f"{setup.key} {game.turn}",
        "heading": prompts.heading(game),
        "briefing": prompts.briefing(setup.rules, ""),
        "prompt": prompts.turn_prompt(game),
        "decisions": [asdict(each) for each in menu.decisions(game)],
        "letters": [*game.broadcasts[-3:], *agent.letters[-3:]],
        "others": [agent_name(seat) for seat in range(setup.rules.agents) if seat != game.seat],
        "held": [PIECES[piece] for piece in agent.held],
    }


def play(settings: Play, context: Context) -> Result:
    tournament = _Tournament(settings, context)
    setups = tournament.setups
    if settings.delivery == "instant" and len(setups[0].instant) < len(setups[0].team):
        context.warn("Only scripts answer instantly. Other seats answer on their turn, in perfect play too.")
    if settings.system_prompt.strip() and not settings.models():
        context.warn("Scripted agents read no prompt, so the system prompt changes nothing.")
    with database.watching():  # while one connection stays open, storing a reply is cheap
        tournament.play()
    for cause, count in Counter(tournament.failures).most_common(1):
        context.warn(f"Turns that failed: {len(tournament.failures):,}. In {count:,} of them, {cause}.")

    scores: dict[str, list[Score]] = defaultdict(list)
    for setup in setups:
        scores[setup.arm].append(tournament.scores[setup.key])
    metrics = summarise(scores)
    data: dict[str, Any] = {
        "diagnosis": diagnose(scores, metrics),
        "comparison": compare_prompts(scores, metrics),
    }
    summary = [*[MENU_LABEL] * bool(setups[0].menus), *data["diagnosis"].lines()]
    if data["comparison"]:
        data["other_diagnosis"] = diagnose(scores, metrics, OTHER)
        summary += ["With prompt B:", *data["other_diagnosis"].lines(), data["comparison"]]
    data |= {
        "summary": summary,
        "menu": bool(setups[0].menus),
        "tasks": {arm: [game.measures["tasks"] for game in games] for arm, games in scores.items()},
    }
    with context.artifact("log", "log.jsonl").open("w", encoding="utf-8") as file:
        file.write(logs.lines([logs.HEADER]))
        file.writelines(tournament.logs[setup.key] for setup in setups)
    context.log(" ".join(summary))
    return Result(metrics=metrics, data=data)
