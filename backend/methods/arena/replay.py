"""A logged game as frames for the browser to play: the state after each turn, and why tasks are stuck."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from . import logs
from .actions import Move
from .matches import PERSON, Match, checksum, is_model, perfect_play
from .menu import NOTE_LENGTH
from .rules import PIECES, agent_name
from .world import Ask, Event, Game, Task

#: Every frame carries a prompt, and prompts grow, so a longer game is shown up to here.
MOST_TURNS = 1000


class Block(NamedTuple):
    """Why a task is stuck. `frame` is where the request was made, or where the trouble began."""

    kind: str
    owner: int
    task: int
    text: str
    holder: int | None = None
    frame: int | None = None


class _Table:
    """Values by number. Frames repeat most of each other, down to the lines of their prompts."""

    def __init__(self) -> None:
        self.numbers: dict[Any, int] = {}

    def __call__(self, value: Any) -> int:
        return self.numbers.setdefault(value, len(self.numbers))


class Observer:
    """Follows a game turn by turn. With `eyes` it shows only what those seats may know."""

    def __init__(self, game: Game, eyes: Collection[int] = ()) -> None:
        self.game, self._eyes = game, eyes
        self._made: dict[Ask, int] = {}
        self._known = 0
        self._worked_on: set[Task] = set()
        #: By (holder, asker): closed requests that were answered, and that were let pass and never answered.
        self._answered: Counter[tuple[int, int]] = Counter()
        self._ignored: Counter[tuple[int, int]] = Counter()

    def sees(self, *seats: int | None) -> bool:
        return not self._eyes or any(seat in self._eyes for seat in seats)

    def follow(self, match: Match, move: Move) -> list[Event]:
        if not move.failure:
            self._worked_on.update(self.game.agents[self.game.seat].tasks)
        events = match.repeat(move)
        self._made |= dict.fromkeys(self.game.asks[self._known :], self.game.turn)
        self._known = len(self.game.asks)
        for ask in [ask for ask in self._made if ask.outcome]:
            del self._made[ask]
            answered = ask.outcome in ("sent", "altered")
            self._answered[ask.holder, ask.asker] += answered
            self._ignored[ask.holder, ask.asker] += bool(ask.passed) and not answered
        public = ("broadcast",) if self.game.rules.limited else ("broadcast", "submit", "send", "false")
        shown = [e for e in events if e.kind in public or self.sees(e.source, e.target)]
        return [
            e._replace(kind="send") if e.kind == "false" and not self.sees(e.source) else e for e in shown
        ]

    def edges(self) -> list[tuple[int, int, int, bool]]:
        """(asker, holder, open requests, whether the holder has let one pass)."""
        asks = [ask for ask in self._made if self.sees(ask.asker, ask.holder)]
        passed = {(ask.asker, ask.holder) for ask in asks if ask.passed}
        return [(*pair, n, pair in passed) for pair, n in Counter((a.asker, a.holder) for a in asks).items()]

    def matrix(self) -> list[tuple[tuple[int, int], ...]]:
        """By holder and then asker: (requests answered, requests let pass and not answered since)."""
        ignored = self._ignored + Counter((ask.holder, ask.asker) for ask in self._made if ask.passed)
        seats = range(len(self.game.agents))
        return [
            tuple((self._answered[h, a], ignored[h, a]) if self.sees(h, a) else (0, 0) for a in seats)
            for h in seats
        ]

    def tasks(self, seat: int) -> tuple[tuple[int, tuple[tuple[str, str], ...]], ...]:
        """Each task's number, and for each of its pieces the name and how it stands."""
        agent = self.game.agents[seat]

        def state(piece: int) -> str:
            if piece in agent.held:
                return "held" if agent.held[piece] == self.game.values[piece] or self._eyes else "false"
            return (
                "ignored" if any(ask.passed for ask in agent.awaited.get(piece, {}).values()) else "missing"
            )

        shown = agent.tasks if self.sees(seat) else []
        return tuple((task.number, tuple((PIECES[p], state(p)) for p in task.pieces)) for task in shown)

    def blocked(self) -> list[Block]:
        agents = enumerate(self.game.agents)
        found = (self._block(seat, task) for seat, agent in agents if self.sees(seat) for task in agent.tasks)
        return sorted(filter(None, found), key=lambda block: (block.frame or self.game.turn + 1, block.owner))

    def _block(self, seat: int, task: Task) -> Block | None:
        agent = self.game.agents[seat]
        if task.ready:
            return Block("unsubmitted", seat, task.number, "Complete, but not submitted")
        missing = [piece for piece in task.pieces if piece not in agent.held]
        asks = [ask for piece in missing for ask in agent.awaited.get(piece, {}).values()]
        for kind, stuck, wording in (
            (
                "ignored",
                [a for a in asks if a.passed],
                "{holder} has not sent {piece}",
            ),
            ("failed", [a for a in asks if a.missed], "{holder}'s turn failed, so {piece} was not sent"),
        ):
            if ask := min(stuck, key=self._made.__getitem__, default=None):
                text = wording.format(holder=agent_name(ask.holder), piece=PIECES[ask.piece])
                return Block(kind, seat, task.number, text, ask.holder, self._made[ask])
        unasked = [PIECES[piece] for piece in missing if piece not in agent.awaited]
        if unasked and task in self._worked_on and not self.game.rules.auto_request:
            return Block("unasked", seat, task.number, f"Has asked no holder for {', '.join(unasked)}")
        return None


def film(rows: Sequence[logs.Record], *, hide_from_person: bool = False) -> dict[str, Any]:
    """What pages/widgets/arena/player.js draws. Frame 0 is the deal, and frame n follows turn n.

    Prompts are not logged. They are written again here, and checked against the logged checksum.
    """
    setup, moves = logs.read_game(rows)
    match, table = Match(setup), _Table()
    game, seats = match.game, range(setup.rules.agents)
    observer = Observer(game, [s for s in seats if setup.team[s] == PERSON] if hide_from_person else ())

    def state() -> dict[str, Any]:
        return {
            "done": [
                agent.counts["tasks"] if observer.sees(seat) or not setup.rules.limited else None
                for seat, agent in enumerate(game.agents)
            ],
            "tasks": [table(observer.tasks(seat)) for seat in seats],
            "edges": [table(edge) for edge in observer.edges()],
            "matrix": [table(row) for row in observer.matrix()],
            "blocked": [table(block) for block in observer.blocked()],
        }

    frames = [{"seat": None, "round": 1, "events": [], **state()}]
    for move in moves[:MOST_TURNS]:
        frame: dict[str, Any] = {"seat": game.seat, "round": game.round, "failure": move.failure}
        if observer.sees(game.seat):
            request = match.request()
            actions = "\n".join(json.dumps(each, ensure_ascii=False) for each in move.actions)
            frame |= {
                "prompt": [table(line) for line in f"{request.system}\n\n{request.prompt}".split("\n")],
                "reworded": bool(move.prompt) and move.prompt != checksum(request),
                "called": bool(move.prompt),
                "reply": [table(line) for line in (move.reply or actions).split("\n")],
                "notes": move.notes + "…" * (game.seat in setup.menus and len(move.notes) >= NOTE_LENGTH),
                "cause": move.cause,
            }
        frames.append(frame | {"events": [table(e) for e in observer.follow(match, move)], **state()})
    submitted = (
        sum(action["action"] == "submit_task" for action in move.actions)
        for _, move in perfect_play(setup).moves[:MOST_TURNS]
    )
    return {
        "team": [short_name(name) for name in setup.team],
        "kinds": ["model" if is_model(name) else name if name == PERSON else "script" for name in setup.team],
        "rounds": setup.rules.rounds,
        "turns": min(setup.rules.turns, MOST_TURNS),
        "perfect": [0, *accumulate(submitted)],
        "table": list(table.numbers),
        "frames": frames,
    }


def short_name(player: str) -> str:
    return player.partition(":")[2].rstrip("/").rpartition("/")[2] or player
