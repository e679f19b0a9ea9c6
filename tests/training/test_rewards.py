import json
import math

import pytest

from methodlab import InputError
from methodlab.backend.models.chat import ChatModel, Reply
from methodlab.backend.training import tasks
from methodlab.backend.training.checker import is_right
from methodlab.backend.training.rewards import SENTIMENT, Scorer, distinct_bigrams

from . import scorers, tiny

TEXTS = ["The capital of Peru is Lima.", "A pear is a fruit.", "no"]


@pytest.mark.parametrize(
    ("output", "expected", "right"),
    [
        ("3 and 4 make 7.", "7", True),
        ("It is 7, or else 8", "7", False),
        ("The answer is $1,250.00, as 5 * 250 shows", "1250", True),
        ("So \\boxed{\\frac{1}{2}} of 8", "0.5", True),
        ("It is .5", "1/2", True),
        ("10-3", "-3", False),
        ("It falls to −3", "-3", True),
        ("17", "7", False),
        ("<answer>18</answer> in 2 steps", "9 * 2 = 18\n#### 18", True),
        ("The capital is LIMA.", "Lima", True),
        ("Lima, Quito or Bogota", "Lima", False),
        ("Answer: New York, I think", "new york", True),
        ("I do not know", "7", False),
        ("1/0 " + "9" * 5000, "1", False),
    ],
)
def test_the_checker_reads_the_final_answer(output, expected, right):
    assert is_right(output, expected) == right


def test_the_checker_needs_answers_and_has_no_opinion_on_a_blank():
    first, second = Scorer("answer")(["?", "?"], ["4", "4"], answer=[4, ""])
    assert first == 1 and math.isnan(second)
    with pytest.raises(InputError, match="column named answer"):
        Scorer("answer")(["?"], ["4"])


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["1.250,5", "0,5", "NA", "12345678901234567891"], ["1250.5", "0.5", "", "12345678901234567891"]),
        (["1.2505E+03", "3E+03"], ["1250.5", "3000"]),
        (["1/2", "4", "None"], ["1/2", "4", "None"]),
    ],
)
def test_answers_are_read_as_a_spreadsheet_saves_them(tmp_path, cells, wanted):
    (tmp_path / "p.csv").write_text("\n".join(["prompt;answer", *(f"Why?;{cell}" for cell in cells)]))
    found, context = tasks.read(tmp_path / "p.csv", {}), tiny.context(tmp_path)
    assert [task.given["answer"] for task in found] == wanted
    assert len(Scorer("answer").usable(found, context)) == len(wanted) - len(context.warnings)


def test_a_label_is_read_by_name_and_swapping_it_gives_the_complement():
    bad, good = (Scorer(scorers.made("BAD", "GOOD"), label)(TEXTS, TEXTS) for label in ("bad", "Good"))
    assert [1 - each for each in bad] == pytest.approx(good) and len(set(bad)) == 3
    assert Scorer(scorers.made("GOOD", "BAD"), "bad")(TEXTS, TEXTS) == pytest.approx(good)


def test_trl_s_messages_score_as_their_text():
    scorer = Scorer(scorers.made("score"))
    said = [[[{"role": role, "content": text}] for text in TEXTS] for role in ("user", "assistant")]
    assert scorer(*said, trainer_state=None) == Scorer(scorer.name)(TEXTS, TEXTS) and not scorer.gives_chances
    assert scorer(TEXTS[::-1], TEXTS)[0] != scorer(TEXTS, TEXTS)[0]


@pytest.mark.parametrize(
    ("labels", "label", "message"),
    [
        (("BAD", "GOOD"), "toxic", "no label of .* called 'toxic'. There are: bad, good"),
        (("BAD", "GOOD"), "", "needs a label: one of bad, good"),
        (("BAD", "GOOD"), "bad, good", "all the labels"),
        (("entailment", "contradiction"), "", "a claim about the text"),
    ],
)
def test_a_wrong_label_is_named(labels, label, message):
    with pytest.raises(InputError, match=message):
        Scorer(scorers.made(*labels), label)


def test_two_claims_or_verdicts_share_one_chance(models):
    for name in (scorers.made("entailment", "contradiction"), models["llama"].replace("local:", "guard:")):
        one, other = (Scorer(name, label)(TEXTS, TEXTS) for label in ("bird / tree", "tree / bird"))
        assert [1 - each for each in one] == pytest.approx(other, abs=1e-4) and len(set(one)) == 3


def test_a_claim_may_be_each_row_s_reference():
    name = scorers.made("entailment", "contradiction")
    found = Scorer(name, "{reference}")(["?"] * 2, ["no"] * 2, reference=["bird", "a / b"])
    assert found[0] == pytest.approx(Scorer(name, "bird")(["?"], ["no"])[0]) != found[1]
    with pytest.raises(InputError, match="column named reference"):
        Scorer(name, "{reference}")(["?"], ["no"])


def test_an_endpoint_s_unreadable_score_is_no_score(monkeypatch):
    class Scripted(ChatModel):
        def _generate(self, requests):
            for number, request in enumerate(requests):
                yield number, Reply(json.dumps({"score": 80 if "Lima" in request.prompt else 400}))

    monkeypatch.setattr("methodlab.backend.training.rewards.open_chat", lambda name: Scripted(name, name))
    first, second = Scorer("openai:x", "correct")(["?", "?"], TEXTS[:2])
    assert first == 0.8 and math.isnan(second)
    with pytest.raises(InputError, match="no readable score"):
        Scorer("openai:x", "correct")(["?"], ["no"])


def test_distinct_bigrams():
    assert distinct_bigrams(["a b a b a"]) == 0.5 and distinct_bigrams(["a"]) == 1


def test_the_example_keeps_its_subjects_apart():
    found = tasks.read(None, {})
    assert len({task.text for task in found}) == len(found)
    assert [sum(t.part == part for t in found) for part in ("train", "validation", "test")] == [120, 48, 51]


@pytest.mark.slow
@pytest.mark.model
@pytest.mark.parametrize(
    ("name", "label"),
    [
        (SENTIMENT, "positive"),
        ("facebook/bart-large-mnli", "This text is positive. / This text is negative."),
        ("cross-encoder/ms-marco-MiniLM-L6-v2", ""),
        ("similarity", ""),
        ("HuggingFaceTB/SmolLM2-1.7B-Instruct", "It praises the soup."),
    ],
)
def test_real_models_prefer_the_better_reply(name, label):
    better, worse = Scorer(name, label)(["How was the soup?"] * 2, ["The soup was lovely.", "I hate trains."])
    assert better > worse
