"""Outputs that are not trained on: from any chat model, or from a saved adapter beside its base."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError, ModelError
from ..experiment import Context
from ..files.conversations import system_of, with_system
from ..models import adapters
from ..models.chat import Request
from ..models.names import split_name
from .recipe import Prompting
from .rollouts import Rollout
from .stages import reporter
from .tasks import Asking, Task, encoded


def outputs(
    model: str, asked: Sequence[Task], each: int, settings: Asking, context: Context
) -> list[Rollout]:
    """`each` for every prompt, at temperature 1. A call that fails gives none."""
    show = reporter(context, "Writing", 0, 0.5)
    if split_name(model)[0] == "local":
        from .sampling import sample
        from .trainee import Trainee

        trainee = Trainee(model, context.progress)
        fitting = encoded(asked, trainee, settings, context)
        drawn = sample(trainee, fitting, each, settings.reply_tokens, f"{context.seed} outputs", (), show)
        trainee.release()
        return drawn
    requests = [
        _request(task, settings.reply_tokens, context.seed * each + n) for task in asked for n in range(each)
    ]
    replies = context.chat(model).complete(requests, progress=lambda done, total: show(done / total))
    if len(failed := [reply.error for reply in replies if reply.error]) == len(replies):
        raise ModelError(f"Every call to {model} failed: {failed[0]}")
    if failed:
        context.warn(f"{len(failed):,} of {len(replies):,} calls failed, and are left out: {failed[0]}")
    return [
        Rollout(asked[n // each], n // each, reply.text.strip())
        for n, reply in enumerate(replies)
        if not reply.error
    ]


def _request(task: Task, most_tokens: int, number: int) -> Request:
    turns = with_system(task.messages, "")
    if [turn["role"] for turn in turns] != ["user", "assistant"] * (len(turns) // 2) + ["user"]:
        raise InputError(f"For an endpoint, user and assistant must take turns: {task.text!r:.80}")
    texts = [turn["content"] for turn in turns]
    history = tuple(zip(texts[:-1:2], texts[1::2], strict=True))
    return Request(texts[-1], system_of(task.messages), 1.0, most_tokens, sample=number, history=history)


def before_and_after(
    adapter: Path, settings: Prompting, context: Context, *, template: bool
) -> tuple[list[Rollout], list[Rollout]]:
    """One output for each prompt without the adapter and one with it, from the same random numbers."""
    from .sampling import sample
    from .trainee import Trainee

    trainee = Trainee(adapters.base_of(adapter), context.progress)
    asking = Asking(reply_tokens=settings.reply_tokens, template=template)
    asked, found = encoded([Task(said) for said in settings.asked()], trainee, asking, context), []
    # The adapter includes the one that the run started from, if that was an adapter too.
    for folder, start in ((adapter / adapters.BENEATH, 0.0), (adapter, 0.45)):
        if folder.is_dir():
            trainee.load(folder)
        show = reporter(context, "Answering", start, start + 0.45)
        found.append(sample(trainee, asked, 1, settings.reply_tokens, str(context.seed), (), show))
    trainee.release()
    return found[0], found[1]
