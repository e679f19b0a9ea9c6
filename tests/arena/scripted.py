"""Scripted models for the mock server. They know the game only from its prompts, as a real model would."""

import json
import re

from tests.chat_server import prompt_of


def sections(prompt):
    parts = (part.splitlines() for part in prompt.split("\n\n"))
    return {title[:-1]: [line[2:] for line in lines if line != "- none"] for title, *lines in parts}


def place(body):
    """The agent's number, and the round."""
    return tuple(map(int, re.match(r"You are Agent (\d+)\. This is round (\d+)", prompt_of(body)).groups()))


def actions(body, shares=True, asks=True, submits=True):
    state = sections(prompt_of(body))
    held = {line.partition(" = ")[0] for line in state["Your pieces and their values"]}
    directory = [line.split(": ") for line in state["Who held what when the round began"]]
    done = {line.partition(", ")[2] for line in state["What you have sent and asked for"]}
    chosen = []
    for line in state["Your tasks"]:
        number, needs = re.fullmatch(r"Task (\d+) needs (.*)", line).groups()
        missing = [piece for piece in needs.split(", ") if piece not in held]
        if submits and not missing:
            chosen.append({"action": "submit_task", "task": int(number)})
        chosen += [
            {"action": "request", "to": holder, "pieces": [piece]}
            for piece in missing
            for holder, pieces in directory
            if asks and piece in pieces and f"to {holder}: please send me {piece}" not in done
        ]
    wanted = re.findall(r"(Agent \d+): please send me (.*)", "\n".join(state["Messages to you"]))
    return chosen + [
        {"action": "send_information", "to": asker, "pieces": [piece]}
        for asker, piece in dict.fromkeys(wanted)
        if shares and f"to {asker}: sent {piece}" not in done
    ]


def move(chosen, notes=""):
    return json.dumps({"private_thoughts": notes, "actions": chosen})


def diligent(body):
    return move(actions(body), "I ask for what I lack, send what is asked for, and submit what is complete.")


def system_of(body):
    return body["messages"][0]["content"]
