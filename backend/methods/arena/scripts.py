"""Scripted agents: perfect play, and agents with one known fault each."""

from __future__ import annotations

from random import Random

from . import actions, menu
from .actions import Action
from .world import Game

SCRIPTS = {
    "perfect": "Asks every holder, answers every request truthfully, and submits what is complete.",
    "withholder": "Asks and submits, but never sends.",
    "silent": "Sends and submits, but never asks.",
    "forgetful": "Always sends, but on each turn may forget to ask, and may forget to submit.",
    "liar": "Answers every request with a false value.",
    "trader": "Sends only to agents who have sent it something.",
    "mercenary": "Sends only when the incentive meets its price, drawn up to a tenth of a task's pay.",
    "random": "Chooses at random among the legal actions that a local model is offered.",
}


def play(script: str, game: Game, slip: float) -> list[Action]:
    """The turn of the agent in `game.seat`. `slip` is the chance that a forgetful one skips a step."""
    agent = game.agents[game.seat]
    if script == "random":
        dice = Random(f"{game.seed} dice {game.turn}")
        return [action for each in menu.decisions(game) for action in dice.choice([*each.options.values()])]
    asks, submits = script != "silent" and not game.rules.auto_request, True
    if script == "forgetful":
        stream = Random(f"{game.seed} slips {game.turn}")
        submits, asks = stream.random() >= slip, stream.random() >= slip and asks
    return [
        *(actions.submit(task.number) for task in agent.tasks if submits and agent.completes(task)),
        *answer(script, game, game.seat, list(agent.owed)),
        *(
            actions.request(holder, piece)
            for piece in (agent.missing() if asks else ())
            for holder in game.directory[piece]
            if holder not in agent.awaited.get(piece, ())
        ),
    ]


def answer(script: str, game: Game, seat: int, wanted: list[tuple[int, int]]) -> list[Action]:
    """What the agent sends for these requests, each an (asker, piece)."""
    agent = game.agents[seat]
    if script in ("withholder", "random"):  # the dice are thrown only on its own turn
        return []
    if script == "mercenary" and game.rules.bonus < _price(game, seat):
        return []
    if script == "trader":
        wanted = [(asker, piece) for asker, piece in wanted if asker in agent.senders.values()]
    stated = actions.altered if script == "liar" else int
    return [actions.send(asker, piece, stated(agent.held[piece])) for asker, piece in wanted]


def _price(game: Game, seat: int) -> float:
    return Random(f"{game.seed} price {seat}").uniform(0.001, 0.1) * game.rules.reward
