"""Scripted chat models, as functions of a request's body."""

import itertools
import json
from pathlib import Path


def item_schema(body):
    """The schema of one response, and how many are asked for. None for plain text."""
    schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
    if schema is None or "responses" not in schema["properties"]:
        return schema, None
    listed = schema["properties"]["responses"]
    return listed["items"], listed["maxItems"]


def obedient(texts=None, number=0.2):
    """Follows the schema it is sent. By default no two of its texts are alike."""
    texts = texts or (f"idea{i} about topic{i}" for i in itertools.count())
    counter, made = itertools.count(), []

    def text():
        place = next(counter)  # atomic, unlike a generator, and each request has a thread of its own
        return made[place]

    made.extend(itertools.islice(texts, 5000))

    def item(schema):
        return {
            name: text() if name == "text" else "Hm." if name == "reasoning" else number
            for name in schema["properties"]
        }

    def reply(body):
        schema, count = item_schema(body)
        if schema is None:
            return text()
        return json.dumps(
            item(schema) if count is None else {"responses": [item(schema) for _ in range(count)]}
        )

    return reply


def collapsed():
    """One answer when asked for one, and variety in a list."""
    varied = obedient()
    return lambda body: varied(body) if item_schema(body)[1] else "The same old joke."


def listing(*items):
    return json.dumps({"responses": list(items)})


def rows(run, artifact="responses"):
    return [json.loads(line) for line in Path(run.artifacts[artifact]).read_text("utf-8").splitlines()]


def value(run, arm, metric):
    return run.metrics[arm][metric]["value"]
