"""A scripted chat judge that reads one outcome off the prompt and likes it high."""

import json
import re

from tests.chat_server import prompt_of


def judge(body, sign=1):
    prompt = prompt_of(body)
    if options := re.findall(r"Option [AB] is trial \d+: (\w+) = ([-\d.]+)", prompt):
        name, (a, b) = options[0][0], (float(value) for _, value in options)
        better = {"cost": a < b, "yield": a > b, "temperature": abs(a - 60) < abs(b - 60)}.get(
            name, sign * a > sign * b
        )
        return json.dumps({"reason": f"Option {'BA'[better]} does better.", "choice": "BA"[better]})
    if '"ratings"' in prompt:
        trials = re.findall(r"trial (\d+): gain = ([-\d.]+)", prompt)
        return json.dumps(
            {
                "ratings": [
                    {"trial": int(t), "reason": "so", "probability": float(g) / 100}
                    for t, g in reversed(trials)
                ]
            }
        )
    if '"questions"' in prompt:
        return json.dumps({"questions": ["How much gain is enough?", "Does cost matter?", "One too many?"]})
    if '"settings"' in prompt:
        names = re.findall(r'"([^"]+)": \.\.\.', prompt)
        return json.dumps({"settings": [dict.fromkeys(names, 2), dict.fromkeys(names, 99)]})
    return json.dumps({"summary": "They want gain.", "statements": {"[goal]": "Gain should be high."}})
