"""Conversations, splits and intervals."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab import InputError
from methodlab.backend import intervals
from methodlab.backend.files import splits
from methodlab.backend.files.conversations import CHAT, Columns, as_text
from methodlab.backend.files.tables import table_from_records

SAID = [("user", "Hi"), ("assistant", "Hello"), ("user", "Well?"), ("assistant", "Yes")]
MESSAGES = [{"role": role, "content": text} for role, text in SAID]


def read(row, chosen=None, role="reply", roles=CHAT):
    return Columns(table_from_records([row]), roles, chosen).exchanges(role)[0]


@pytest.mark.parametrize(
    "row",
    [
        {"messages": json.dumps(MESSAGES)},
        {
            "Conversations": json.dumps(
                [{"from": {"user": "human"}.get(r, "gpt"), "value": t} for r, t in SAID]
            )
        },
        {"messages": json.dumps([{"role": r, "content": [{"type": "text", "text": t}]} for r, t in SAID])},
        {"transcript": "\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: Well?\n\nAssistant: Yes"},
        {"prompt": json.dumps(MESSAGES[:3]), "completion": json.dumps(MESSAGES[3:])},
        {"PROMPT": as_text(MESSAGES[:3]), "Response": " Yes "},
    ],
)
def test_every_layout_is_cut_at_its_last_reply(row):
    assert read(row) == (MESSAGES[:3], "Yes")


def test_columns_can_be_chosen_and_what_is_wrong_is_named():
    before, reply = read(
        {"instruction": "Add", "input": "1 2", "B": "3", "system": "Be brief."}, {"reply": "b"}
    )
    assert ([each["content"] for each in before], reply) == (["Be brief.", "Add\n\n1 2"], "3")
    assert (
        read({"chosen": json.dumps(MESSAGES)}, role="chosen", roles=CHAT | {"chosen": ["chosen"]})[1] == "Yes"
    )
    for row, cause in (
        ({"prompt": "a"}, "no column 'reply'"),
        ({"messages": "hello"}, "row 1, column 'messages' is not a list of messages"),
        ({"messages": '[{"role": "judge", "content": "a"}]'}, "the role 'judge'"),
    ):
        with pytest.raises(InputError, match=cause):
            read(row)
    with pytest.raises(InputError, match="row 2, column 'Split': 'tset' is none of"):
        splits.named(table_from_records([{"Split": "Dev"}, {"Split": "tset"}]))


@given(st.lists(st.integers(0, 12), min_size=1, max_size=40), st.integers(0, 9))
def test_a_drawn_split_keeps_groups_together_and_something_to_train_on(groups, seed):
    parts = splits.completed(None, groups, seed, 0.3, 0.1)
    assert "train" in parts and not splits.leaked(parts, groups)
    assert ("test" in parts) == (len(set(groups)) > 1)


def test_intervals_at_known_values():
    assert list(intervals.share([1] * 8 + [0] * 2).model_dump().values()) == pytest.approx(
        [0.8, 0.4902, 0.9433], abs=1e-4
    )
    both = intervals.mean_of_shares([1] * 10, [0] * 10)
    assert (both.value, both.low, both.high) == pytest.approx(
        [0.5, 0.5 - 0.2775 / 2, 0.5 + 0.2775 / 2], abs=1e-4
    )
    assert intervals.auroc([1, 2, 2, 3], [0, 0, 1, 1]).value == 0.875
    values = np.repeat(np.random.default_rng(0).normal(size=30), 9)
    clustered, naive = (
        intervals.resampled(lambda rows: values[rows].mean(), each) for each in (values, range(270))
    )
    assert (clustered.high - clustered.low) / (naive.high - naive.low) == pytest.approx(3, rel=0.2)
