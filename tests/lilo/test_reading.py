"""The rules of the built-in judge, with no model behind them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.methods.lilo.reading.reader import Reader
from methodlab.backend.methods.lilo.spec import Spec

SPEC = Spec(
    parameters=[
        {"name": "sugar", "low": 0, "high": 500, "unit": "g"},
        {"name": "flour", "type": "choice", "values": ["rye", "spelt"]},
    ],
    outcomes=[
        {"name": "latency_ms", "unit": "ms"},
        {"name": "cost", "unit": "$"},
        {"name": "peak temperature", "unit": "°C"},
        {"name": "yield", "unit": "%"},
    ],
)
READER = Reader(
    SPEC,
    {"latency_ms": (50, 2000), "cost": (1, 5000), "yield": (10, 99), "peak temperature": (-20, 90)},
    None,
    None,
)


def standing(*remarks):
    wishes, earlier = [], []
    for remark in remarks:
        reading = READER.read(remark, earlier)
        wishes, earlier = reading.applied_to(wishes), reading.all_wishes or earlier
    return "; ".join(
        w.describe(SPEC.field(w.target)) + {"high": "!", "normal": "", "low": "?"}[w.priority] for w in wishes
    )


@pytest.mark.parametrize(
    ("remarks", "wishes"),
    [
        (["Latency under half a second"], "latency_ms at most 500 ms"),
        (["no slower than 1.2 s"], "latency_ms at most 1200 ms"),
        (["Keep it below 122 F"], "peak temperature at most 50 °C"),
        (["peak temperature above -5"], "peak temperature at least -5 °C"),
        (["cost <= $1,200"], "cost at most 1200 $"),
        (["Budget is $3k"], "cost at most 3000 $"),
        (["yield of 72,5% or more"], "yield at least 72.5 %"),
        (["Anything over 80 degrees is unacceptable"], "peak temperature at most 80 °C"),
        (["Don't let the yield fall below sixty percent"], "yield at least 60 %"),
        (["latency between 0.2 and 0.4 seconds"], "latency_ms between 200 and 400 ms"),
        (["yield 60-70%"], "yield between 60 and 70 %"),
        (["peak temperature 40 ± 2"], "peak temperature between 38 and 42 °C"),
        (["yield about 22"], "yield about 22 %"),
        (["Cost is too high"], "cost as low as possible"),
        (["The yield isn't high enough"], "yield as high as possible"),
        (["Keep cost and latency low"], "cost as low as possible; latency_ms as low as possible"),
        (["Less sugar, and the cost too"], "sugar as low as possible; cost as low as possible"),
        (["cost < 50 yield > 20"], "cost at most 50 $; yield at least 20 %"),
        (["Yield as high as possible, at least 40"], "yield at least 40 %; yield as high as possible"),
        (
            ["Yield must be over 50. Lower cost would be nice."],
            "yield at least 50 %!; cost as low as possible?",
        ),
        (
            ["more yield, less cost", "Cost matters more than yield"],
            "yield as high as possible; cost as low as possible!",
        ),
        (["cost under 20", "Make that 30"], "cost at most 30 $"),
        (["cost under 20", "I don't care about cost"], "cost does not matter"),
        (["more yield", "Scratch that, reduce the cost"], "yield does not matter; cost as low as possible"),
        (["yield about 50", "Trial 3 has too little yield"], "yield about 50 %"),
        (["yield about 50", "The yield is too low"], "yield about 50 %"),
        (["yield at least 50", "The yield is too high"], "yield as low as possible"),
        (["cost under 9", "Meeting these matters more than beating them"], "cost at most 9 $"),
        (["I'd rather use spelt"], "flour should be spelt"),
        (["no rye"], "flour should not be rye"),
    ],
)
def test_explicit_wording_is_read_by_rule(remarks, wishes):
    assert standing(*remarks) == wishes


@pytest.mark.parametrize(
    ("remark", "why"),
    [
        ("Thanks, goodbye!", "No wish"),
        ("The cost is fine as it is", "asks for no change"),
        ("cost under 3 metres", "does not fit cost"),
        ("keep the wobble under 7", "unclear"),
    ],
)
def test_what_is_not_a_wish_changes_nothing_and_says_why(remark, why):
    reading = READER.read(remark)
    assert not reading.understood and why in " ".join(reading.describe(SPEC))


@pytest.mark.parametrize(
    ("remark", "verdicts"),
    [
        ("run 3 was better than run 5", [("3", "5")]),
        ("I prefer trial 2 to 4", [("2", "4")]),
        ("Trial 7 is worse than trials 1 and 2", [("1", "7"), ("2", "7")]),
        ("#4 isn't as good as #9", [("9", "4")]),
        ("trial 1 beats trial 2, and trial 3 beats trial 4", [("1", "2"), ("3", "4")]),
        ("Trial 6 is my favourite", [("6", "*")]),
        ("I ran trial 3 and trial 5 yesterday", []),
    ],
)
def test_trials_compared_in_words(remark, verdicts):
    reading = READER.read(remark)
    assert reading.verdicts == verdicts and not reading.wishes


def test_an_answer_is_about_what_was_asked():
    assert (
        READER.read("Higher is better", about="yield").wishes[0].describe(SPEC.field("yield"))
        == "yield as high as possible"
    )
    assert READER.read("doesn't matter", about="cost").wishes[0].relation == "unimportant"


WORDS = (
    "cost yield latency sugar rye trial 3 5 -2 1e999 0.5 s % $ and but with than more less not under "
    "between to of , . ± must matters over even if for too within from"
)


@given(st.lists(st.sampled_from(WORDS.split()), max_size=14).map(" ".join) | st.text(max_size=60))
def test_any_remark_gives_wishes_on_known_targets(text):
    reading = READER.read(text)
    assert {wish.target for wish in reading.applied_to([])} <= {field.name for field in SPEC.fields}
    assert reading.describe(SPEC)
