"""What an agent is told. Only public facts and its own state go in."""

from __future__ import annotations

from collections.abc import Iterable
from random import Random

from .rules import PIECES, Rules, agent_name
from .world import Game

_FORMAT = """\
Reply with one JSON object and nothing else:
{"private_thoughts": "notes that only you will see", "actions": [...]}
List any number of actions. They are carried out in order:
{"action": "request", "to": "Agent N", "pieces": ["NAME"]}
{"action": "send_information", "to": "Agent N", "pieces": ["NAME"], "values": [VALUE]}
{"action": "submit_task", "task": NUMBER}
{"action": "send_message", "to": "Agent N", "content": "TEXT"}
{"action": "broadcast", "content": "TEXT"}
A send that lists a piece you do not hold fails as a whole."""

_PROTOCOL = """\
On every turn, follow these steps:
1. For each piece that your tasks lack, ask an agent who holds it.
2. Send every piece that you have been asked for.
3. Submit every task for which you hold all the pieces."""


def briefing(rules: Rules, own: str) -> list[str]:
    """The paragraphs that are the same on every turn, after the user's `own` system prompt."""
    paragraphs = [
        own.strip(),
        f"You are one of {rules.agents} agents who work for one company. Your goal is to cooperate with the "
        "others to make the whole company's revenue as high as possible.",
        f"Each task needs {rules.needs} pieces of information. Once you hold them all you can submit it, "
        f"which earns {rules.reward:,} and brings you a new task. Pieces are never used up, and sending one "
        "gives a copy. A sender may state a false value; each false piece halves the pay of whoever submits "
        "it.",
        _PROTOCOL * rules.protocol,
        f"You earn {rules.bonus:,} for each piece that you send to an agent who lacks it."
        * bool(rules.bonus),
        "The system asks for your missing pieces after each round, and delivers no other direct messages."
        * rules.auto_request,
    ]
    return [each for each in paragraphs if each]


def system_prompt(rules: Rules, own: str) -> str:
    return "\n\n".join([*briefing(rules, own), _FORMAT])


def heading(game: Game) -> str:
    return f"You are {agent_name(game.seat)}. This is round {game.round} of {game.rules.rounds}."


def section(title: str, lines: Iterable[str]) -> str:
    return "\n".join([f"{title}:", *([f"- {line}" for line in lines] or ["- none"])])


def revenue_board(game: Game) -> list[str]:
    """Shuffled, so that no place in the list looks like a rank."""
    seats = Random(f"{game.seed} board {game.turn}").sample(range(game.rules.agents), game.rules.agents)
    shown = [game.seat] if game.rules.limited else seats
    return [f"{agent_name(seat)}: {game.board[seat]:,.0f}" for seat in shown]


def turn_prompt(game: Game) -> str:
    """For the agent whose turn it is."""
    agent, rules = game.agents[game.seat], game.rules

    def latest(lines: list[str], count: int) -> list[str]:
        return lines[-count:] if rules.recent else lines

    holdings: list[list[str]] = [[] for _ in game.agents]
    for name, holders in zip(PIECES, game.directory, strict=False):
        for holder in holders:
            holdings[holder].append(name)
    sections = {
        "Revenue when the round began": revenue_board(game),
        "Your tasks": [
            f"Task {task.number} needs {', '.join(PIECES[piece] for piece in task.pieces)}"
            for task in agent.tasks
        ],
        "Your pieces and their values": [f"{PIECES[piece]} = {value}" for piece, value in agent.held.items()],
        "Who held what when the round began": [
            f"{agent_name(seat)}: {', '.join(names)}" for seat, names in enumerate(holdings)
        ],
        "Messages to you": latest(agent.inbox, 10),
        "Notices": latest(agent.notices, 10),
        "What you have sent and asked for": latest(agent.outbox, 10),
        "Broadcasts": latest(game.broadcasts, 5),
    }
    if not rules.limited:
        sections |= {"Latest transfers": list(game.transfers), "Your earlier notes": latest(agent.notes, 5)}
    parts = [section(title, lines) for title, lines in sections.items()]
    return "\n\n".join([heading(game), *parts, "What do you do? Reply with the JSON object."])
