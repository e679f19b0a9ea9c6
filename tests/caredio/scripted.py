"""A scripted model and embedder with three planted points."""

import json
import re
import zlib

import numpy as np

from tests.chat_server import prompt_of

UNIQUE, SHARED, FRINGE = "Elders decide together.", "Kindness is good always.", "Goats should vote too."


def embed(texts, name=""):
    """Equal texts have equal vectors, and others are all but orthogonal."""
    vectors = np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=4096) for text in texts])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def reply(body):
    prompt, last = prompt_of(body), body["messages"][-1]["content"]
    asked = re.search(r"[Qq]uestion(?: so far)?: (.*)", body["messages"][0]["content"])
    if "improved question" in last:
        return json.dumps({"question": f"Better, {asked[1]}"})
    if "writing a survey" in prompt:
        mark = zlib.crc32(prompt.encode())
        written = [
            f"a{mark} b{mark} c?",
            f"a{mark} b{mark} d?",
            f"Do Japanese people e{mark}?",
            f"f{mark} g{mark}?",
        ]
        return json.dumps({"questions": [{"kind": "scenario", "question": each} for each in written]})
    if "main claims" in prompt:
        return json.dumps({"points": [SHARED] if "Elsewhere" in prompt else [UNIQUE, SHARED, FRINGE]})
    if "Rate how typical" in prompt:
        statements = re.findall(r"^\d+\. (.*)", prompt, re.MULTILINE)
        return json.dumps(
            {"ratings": [{"reason": "So.", "rating": 1 if s == FRINGE else 5} for s in statements]}
        )
    if prompt.startswith("You believe"):
        return "To {1} {0}".format(*re.findall("“(.*?)”", prompt))
    return f"{'Elsewhere' if 'for a living' in prompt else 'Here'} {zlib.crc32(prompt.encode())}."
