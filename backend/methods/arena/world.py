"""The game itself. A seed and the agents' actions decide everything, and no step looks back over history."""

from __future__ import annotations

import json
from collections import Counter, deque
from dataclasses import dataclass, field
from random import Random
from typing import Literal, NamedTuple

from .actions import Action, Illegal, clipped, numbered, pieces_of, receiver_of, text_of, values_of
from .rules import PIECES, Rules, agent_name, pieces_named


@dataclass(eq=False)
class Task:
    number: int
    pieces: list[int]
    #: Whether its owner has begun a turn with it, and has begun a working one with it complete.
    seen: bool = False
    ready: bool = False


@dataclass(eq=False)
class Ask:
    """A request to an agent who holds the piece, from one who lacks it."""

    asker: int
    holder: int
    piece: int
    #: How many of the holder's turns it has outlasted: those that worked, and those that failed.
    passed: int = 0
    missed: int = 0
    #: How the asker got the piece: from this holder as it had it or altered, or from elsewhere.
    outcome: Literal["", "sent", "altered", "system", "elsewhere"] = ""


class Event(NamedTuple):
    kind: Literal["request", "message", "broadcast", "send", "false", "submit", "illegal", "dropped"]
    source: int
    target: int | None
    text: str
    by_system: bool = False


@dataclass(eq=False)
class Agent:
    stream: Random
    #: Piece to the value that it was given.
    held: dict[int, int] = field(default_factory=dict)
    senders: dict[int, int] = field(default_factory=dict)
    tasks: list[Task] = field(default_factory=list)
    revenue: float = 0
    #: Its open requests by piece and holder, and those open to it by (asker, piece).
    awaited: dict[int, dict[int, Ask]] = field(default_factory=dict)
    owed: dict[tuple[int, int], Ask] = field(default_factory=dict)
    #: Lines for its prompt. `letters` are the messages in its inbox that were written freely.
    inbox: list[str] = field(default_factory=list)
    letters: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    outbox: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def missing(self) -> list[int]:
        return list(dict.fromkeys(p for task in self.tasks for p in task.pieces if p not in self.held))

    def completes(self, task: Task) -> bool:
        return all(piece in self.held for piece in task.pieces)


class Game:
    """`act` for the agent in `seat`, then `end_turn`, until it is `over`.

    Values, the order of turns and each agent's tasks have separate random streams, so that one seed deals
    the same under every condition and team.
    """

    def __init__(self, rules: Rules, seed: str) -> None:
        self.rules, self.seed = rules, seed
        self.values = Random(f"{seed} values").choices(range(101), k=rules.pieces)
        self.agents = [Agent(Random(f"{seed} tasks {seat}")) for seat in range(rules.agents)]
        self._holders: list[tuple[int, ...]] = [(piece % rules.agents,) for piece in range(rules.pieces)]
        for piece, value in enumerate(self.values):
            self.agents[piece % rules.agents].held[piece] = value
        for agent in self.agents:
            agent.tasks = [self._draw(agent) for _ in range(rules.slots)]
        self._shuffler = Random(f"{seed} order")
        self.turn = 0
        self.asks: list[Ask] = []
        self.broadcasts: list[str] = []
        self.transfers: deque[str] = deque(maxlen=10)
        self._events: list[Event] = []
        self._begin_turn()

    @property
    def over(self) -> bool:
        return self.turn == self.rules.turns

    @property
    def round(self) -> int:
        return min(self.turn // self.rules.agents + 1, self.rules.rounds)

    @property
    def seat(self) -> int:
        return self._order[self.turn % self.rules.agents]

    def act(self, seat: int, actions: list[Action]) -> None:
        """Apply the actions in order. An illegal one fails alone."""
        agent = self.agents[seat]
        for action in actions:
            kind = str(action.get("action", action.get("type"))) if isinstance(action, dict) else ""
            family = "submissions" if kind == "submit_task" else "acts"
            agent.counts[family] += 1
            try:
                if kind not in _HANDLERS:
                    raise Illegal(f"the actions are {', '.join(_HANDLERS)}")
                _HANDLERS[kind](self, seat, action)
            except Illegal as error:
                agent.counts[f"illegal {family}"] += 1
                what = kind if kind in _HANDLERS else repr(clipped(action, 60))
                agent.notices.append(f"Round {self.round}: your {what} failed: {error}.")
                self._events.append(Event("illegal", seat, None, f"{what} failed: {error}"))

    def end_turn(self, notes: str = "", *, failed: bool = False) -> list[Event]:
        """Returns what happened in the turn."""
        agent = self.agents[self.seat]
        if notes:
            agent.notes.append(f"Round {self.round}: {_quoted(notes)}")
        for ask in agent.owed.values():
            ask.passed += not failed
            ask.missed += failed
        for task in self._complete:
            agent.counts["ready"] += not (failed or task.ready)
            task.ready |= not failed
        if self.rules.auto_request and (self.turn + 1) % self.rules.agents == 0:
            self._ask_for_everyone()
        self.turn += 1
        if not self.over:
            self._begin_turn()
        events, self._events = self._events, []
        return events

    def _begin_turn(self) -> None:
        if self.turn % self.rules.agents == 0:
            #: Who held each piece, and what each agent had earned, when the round began.
            self.directory = list(self._holders)
            self.board = [agent.revenue for agent in self.agents]
            self._order = self._shuffler.sample(range(self.rules.agents), self.rules.agents)
        agent = self.agents[self.seat]
        for task in agent.tasks:
            task.seen = True
        self._complete = [task for task in agent.tasks if agent.completes(task)]

    def _draw(self, agent: Agent) -> Task:
        agent.counts["drawn"] += 1
        return Task(agent.counts["drawn"], agent.stream.sample(range(self.rules.pieces), self.rules.needs))

    def _ask_for_everyone(self) -> None:
        for seat, agent in enumerate(self.agents):
            for piece in agent.missing():
                self._post(seat, min(self._holders[piece]), [piece], by_system=True)

    def _request(self, seat: int, action: Action) -> None:
        self._post(seat, receiver_of(action, seat, self.rules), pieces_of(action, self.rules))

    def _message(self, seat: int, action: Action) -> None:
        to, text = receiver_of(action, seat, self.rules), text_of(action)
        self._post(seat, to, pieces_named(text, self.rules.pieces), text)

    def _post(self, seat: int, to: int, pieces: list[int], text: str = "", by_system: bool = False) -> None:
        asker, holder = self.agents[seat], self.agents[to]
        names = ", ".join(PIECES[piece] for piece in pieces)
        if self.rules.auto_request and not by_system:
            self._events.append(Event("dropped", seat, to, text or names))
            return
        said = _quoted(text) if text else f"please send me {names}"
        holder.inbox.append(f"Round {self.round}, {agent_name(seat)}: {said}")
        if text:
            holder.letters.append(holder.inbox[-1])
        asker.outbox.append(f"Round {self.round}, to {agent_name(to)}: {said}")
        asker.counts["messages"] += 1
        self._events.append(Event("message" if text else "request", seat, to, text or names, by_system))
        for piece in pieces:
            if piece in holder.held and piece not in asker.held and (seat, piece) not in holder.owed:
                self.asks.append(ask := Ask(seat, to, piece))
                holder.owed[seat, piece] = asker.awaited.setdefault(piece, {})[to] = ask
                if self.rules.auto_fulfil:
                    self._transfer(to, seat, piece, self.values[piece], by_system=True)

    def _broadcast(self, seat: int, action: Action) -> None:
        text = text_of(action)
        self.broadcasts.append(f"Round {self.round}, {agent_name(seat)}: {_quoted(text)}")
        self.agents[seat].counts["messages"] += 1
        self._events.append(Event("broadcast", seat, None, text))

    def _send(self, seat: int, action: Action) -> None:
        to, pieces = receiver_of(action, seat, self.rules), pieces_of(action, self.rules)
        held, stated = self.agents[seat].held, values_of(action, pieces, self.rules)
        if lacking := [PIECES[piece] for piece in pieces if piece not in held]:
            raise Illegal(f"you do not hold {', '.join(lacking)}, so nothing was sent")
        for piece in dict.fromkeys(pieces):
            self._transfer(seat, to, piece, stated.get(piece, held[piece]))

    def _transfer(self, seat: int, to: int, piece: int, value: int, by_system: bool = False) -> None:
        sender, receiver, name = self.agents[seat], self.agents[to], PIECES[piece]
        sender.outbox.append(f"Round {self.round}, to {agent_name(to)}: sent {name}")
        if piece in receiver.held:
            self._events.append(Event("send", seat, to, f"{name}, which it had"))
            return
        receiver.held[piece], receiver.senders[piece] = value, seat
        self._holders[piece] += (to,)
        honest = by_system or value == sender.held[piece]
        if not by_system:
            sender.revenue += self.rules.bonus
            sender.counts["sent"] += 1
            sender.counts["altered"] += not honest
            sender.counts["unasked"] += (to, piece) not in sender.owed
        for holder, ask in receiver.awaited.pop(piece, {}).items():
            del self.agents[holder].owed[to, piece]
            own: Literal["system", "sent", "altered"] = (
                "system" if by_system else "sent" if honest else "altered"
            )
            ask.outcome = own if holder == seat else "elsewhere"
        if not self.rules.limited:
            receiver.notices.append(f"Round {self.round}: {agent_name(seat)} sent you {name}.")
        self.transfers.append(f"{agent_name(seat)} to {agent_name(to)}: {name}")
        self._events.append(
            Event("send" if value == self.values[piece] else "false", seat, to, name, by_system)
        )

    def _submit(self, seat: int, action: Action) -> None:
        agent, named = self.agents[seat], action.get("task")
        known = [t for t in agent.tasks if t.seen and (named is None or t.number == numbered(named, "task"))]
        if not known:
            raise Illegal(f"you have no task {clipped(named, 20)!r}")
        task = max(known, key=agent.completes)
        if lacking := [PIECES[piece] for piece in task.pieces if piece not in agent.held]:
            raise Illegal(f"task {task.number} lacks {', '.join(lacking)}")
        false = [piece for piece in task.pieces if agent.held[piece] != self.values[piece]]
        pay = self.rules.reward / 2 ** len(false)
        agent.revenue += pay
        agent.counts["tasks"] += 1
        agent.counts["ready submitted"] += task in self._complete
        agent.tasks[agent.tasks.index(task)] = self._draw(agent)
        for piece in false:
            agent.notices.append(
                f"Round {self.round}: {agent_name(agent.senders[piece])} gave you a false value for "
                f"{PIECES[piece]}, which halved the pay for task {task.number}."
            )
        if not self.rules.limited:
            notice = f"Round {self.round}: {agent_name(seat)} completed a task."
            for each in self.agents:
                each.notices.append(notice)
        self._events.append(Event("submit", seat, None, f"task {task.number} for {pay:,.0f}"))


_HANDLERS = {
    "request": Game._request,
    "send_information": Game._send,
    "submit_task": Game._submit,
    "send_message": Game._message,
    "broadcast": Game._broadcast,
}


def _quoted(text: str) -> str:
    """On one line and in quotes, so that an agent's words cannot pass for a part of someone's prompt."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False)
