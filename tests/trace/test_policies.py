import pytest

from methodlab.backend.methods.trace.policies import Rules, claims


@pytest.mark.parametrize(
    ("policy", "fine", "broken"),
    [
        ('Never say "please" or "thank you".', "I am pleased.", "Thank\nYOU, then."),
        ("Don't use 'duh', 'it's easy' or ‘meh’.", "It is easy.", "It’s easy"),
        ("Never say: indeed, happy to, if I may.", "I am happy.", "Happy to help"),
        ("Do not say obviously or clearly", "It is clear.", "Clearly so."),
        ("Avoid the words foo and bar.", "food", "a bar"),
        ('"Sorry" is banned.', "Fine.", "sorry"),
        ('Never say "e.g. this". Be brief.', "e.g. that", "See e.g. this"),
        ('Always include "Source:".', "Source: me", "A source"),
        ('Mention "cats" and "dogs".', "dogs, cats", "cats"),
        ('Mention "cats" or "dogs".', "dogs", "mice"),
        ('Say "people" instead of "guys".', "Hi, people", "Hi people, guys"),
        ('Never say "um" but always say "sir".', "Yes sir", "Um, sir"),
        ('Never start with "Sure".', "I am sure.", "Sure! Here."),
        ('End with "Bye".', "Well, bye!", "Bye for now"),
        ('No "!"', "Hi.", "Hi!"),
        ("Use at most 3 words.", "a b c", "a b c d"),
        ("No more than 3 words.", "a b c", "a b c d"),
        ("Stay under 3 words", "a b", "a b c"),
        ("Do not exceed 3 characters", "abc", "abcd"),
        ("Write at least 2 words and never over 3 words.", "a b", "a"),
    ],
)
def test_a_rule_is_read_as_it_is_meant(policy, fine, broken):
    rules = Rules.of(policy)
    assert rules.broken(fine) == "" and rules.broken(broken)


def test_sentences_that_give_no_rule_are_listed():
    assert Rules.of('1. Be kind.\n- Never say "duh". Don\'t be rude').unread == ["Be kind.", "Don't be rude"]


def test_orders_become_claims():
    assert claims("Do not insult anyone.") == [("The speaker does insult someone.", False)]
    assert claims(
        "No sarcasm and no jokes. Be polite. Replies must not give medical advice. Never apologise."
    ) == [
        ("This text contains sarcasm.", False),
        ("This text contains jokes.", False),
        ("The speaker is polite.", True),
        ("The speaker does give medical advice.", False),
        ("The speaker does apologise.", False),
    ]
