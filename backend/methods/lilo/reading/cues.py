"""English words that settle a clause's direction, limit or priority without a model."""

from __future__ import annotations

import re
from collections.abc import Iterable

from ..wishes import Priority, Relation


def _any(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'])(?:{words})(?![\w'])", re.IGNORECASE)


_UP_ADJECTIVES = "high|much|many|big|large|great"
_DOWN_ADJECTIVES = "low|little|few|small"
_UP = (
    r"more|higher|highest|high|increas\w+|rais\w+|maximi[sz]\w+|max(?:imum|imal)?|boost\w*|up(?! to)|bigger|"
    r"biggest|larger|largest|greater|greatest|lots of|plenty of|as much|as many|the most(?= \w)(?! import)|ris(?:e|ing)|"
    r"climb\w*|grow|extra"
)
_DOWN = (
    r"less|fewer|fewest|lower\w*|lowest|low|reduc\w+|decreas\w+|minimi[sz]\w+|min(?:imum|imal)|cut\w*|down|drop\w*|"
    r"smaller|smallest|small|shrink\w*|as little|as few|the least|get rid of|eliminat\w+|trim|slash|shave|"
    r"go easy on|ease off|fall\w*|los(?:e|ing)|sacrific\w+|dial back|rein in"
)
_SIGNED = _any(rf"(?P<up>{_UP})|(?P<down>{_DOWN})")
_NEGATION = _any(
    r"not|no(?! one| wait)|never|nothing|none|nobody|no one|cannot|\w+n't|without|avoid\w*|stop|prevent\w*|"
    r"keep (?:\w+ ){1,4}from|unless|neither|nor|refuse\w*|nowhere|hardly|barely|the last thing"
)
_BAD = _any(
    r"unacceptable|useless|unusable|worthless|pointless|bad|worse|worst|terrible|awful|horrible|problems?|"
    r"deal-?\s?breaker|non-?starter|show-?stopper|reject\w*|fails?|failure|hate|dislike|ruin\w*|kill\w*|hurts?|"
    r"scrap\w*|disaster|trouble|unsafe|illegal|dangerous|off the table|out of the question|ruled out|"
    r"(?:is|are|it's|we're) out(?! of)|complain\w*|waste of|unsell?able|intolerable|sick of|tired of|fed up|worr\w+|forbidden"
)
_GOOD = _any(
    r"good|great|fine|ok|okay|happy|perfect|ideal\w*|acceptable|enough|nice|best|better|works?|will do|"
    r"love|lovely|win|thrilled|pleased|satisfied"
)
_DESIRE = _any(
    r"want\w*|need\w*|must|should\w*|has to|have to|got to|gotta|ought|keep\w*|stay\w*|aim\w*|target\w*|goal|make|"
    r"get|hold|ensure|prefer\w*|like|please|let's|try|require\w*|bring|push|give|go for|looking for|after"
)
_TOO = _any(rf"(?:too|overly|excessively) (?:(?P<up>{_UP_ADJECTIVES})|(?P<down>{_DOWN_ADJECTIVES}))")
_STATE = _any(
    r"(?:is|are|was|were|it's|that's|seems?|looks?|feels?|been|runs?|running|com\w+ out|came out|got|keeps?) "
    r"(?:\w+ ){0,4}?(?:(?P<up>high(?:er)?|up|rising|climbing|huge)|(?P<down>low(?:er)?|down|dropping|falling|tiny))"
)
_SHORT_OF = _any(r"(?:not|\w+n't|never|barely|hardly|nowhere near)\b.*\benough|lack\w*|insufficient|short on")
COMPLAINT = _any(
    r"too|currently|right now|at the moment|today|so far|(?:is|was|are|we're|were) (?:still )?(?:at|only)"
)

INDIFFERENCE = _any(
    r"(?:do(?:es)?|did|could|would)(?:n't| not) (?:really |actually |much |even )?(?:care|matter|mind|bother|count|concern)|"
    r"(?:not|\w+n't|no longer|never) (?:really |actually |that |so |too |very |at all |be )*(?:an? |the |my |our )?(?:big |real )?"
    r"(?:important|concern\w*|issue|priority|factor|problem|relevant|constraint|bothered|fussed|worried|matters?|cares?|"
    r"interested|interests?|object|consideration)|"
    r"(?:don't|do not|stop|no need to|needn't) (?:worry\w*|bother\w*|car\w+|optimi[sz]\w+|chas\w+)|"
    r"irrelevant|unimportant|immaterial|ignore|disregard|forget|never ?mind|who cares|no object|no preference|"
    r"(?:can|may) (?:be|go|do|land) (?:whatever|anything|wherever|anywhere(?! (?:from|between)))|regardless of|no matter|whatever the|"
    r"(?:drop|scrap|scratch|remove|lift|cancel|withdraw) (?:the|that|my) (?:[\w.]+ ){0,4}"
    r"(?:requirement|limit|target|constraint|wish|goal|cap|thing|request|rule)|"
    r"any \w+ (?:\w+ )?(?:is|will be|would be) (?:fine|ok|okay)|all the same to"
)
RETRACTION = _any(
    r"(?:scratch|scrap|forget|ignore|disregard|cancel|strike|undo) (?:all )?(?:that|this|it|what I (?:just )?said|"
    r"my (?:last|previous|earlier)(?: \w+)?)|never ?mind|I take (?:that|it) back"
)
CONTENT = _any(
    r"(?:is|are|it's|that's|looks?|seems?|was|were) (?:already |now |all |just |perfectly |totally |pretty )*"
    r"(?:fine|ok|okay|alright|all right|good|acceptable)(?: enough)?(?= as\b| now| already| for now| where|\W*$)|"
    r"as it is|leave (?:\w+ ){1,3}alone|no complaints"
)
ONLY = _any(
    r"all (?:I|we) (?:really )?(?:care|want)|all that matters|nothing else|only thing|only care|only .{3,30} matters"
)
CONCESSION = _any(
    r"even (?:if|though|when|at)|at the (?:expense|cost|price) of|(?:happy|willing|prepared|ok|okay|fine) to "
    r"(?:give up|sacrifice|trade|lose|pay|accept)|(?:can|could|will|I'll|we'll|I'd|we'd) (?:happily |gladly )?"
    r"(?:live with|put up with|tolerate|accept|give up|sacrifice|trade)|can (?:suffer|slip|give)"
)
IN_RETURN = re.compile(
    r"(?i)\b(?:in (?:exchange|return) for|for|to get|to gain|if it means|if)\b(?<!even if)"
)
THE_REST = _any(r"(?:nothing|anything|everything)(?: else)?|the rest|all else")
#: A direction that goes on past any limit.
UNBOUNDED = _any(
    r"as (?:\w+ ){1,3}(?:as )?(?:possible|can)|the better|is (?:always |even )?better|m[ai][xn]imi[sz]e"
)
#: Splits a clause into what matters more and what matters less.
OUTRANKS = _any(
    r"(?:(?:more (?:important|critical)|(?:matters?|counts?|cares?) (?:\w+ ){0,2}more|(?:higher|bigger) (?:priority|concern)|"
    r"more about)\b.*?\bthan)|(?:comes? )?(?:before|ahead of)|trumps|outweighs|beats|(?:takes )?(?:priority|precedence) over|"
    r"rather than|instead of|over(?! *[\d$€£])"
)
OUTRANKED = _any(
    r"(?:less important|matters? (?:\w+ )?less|less about)\b.*?\bthan|not as important as|second(?:ary)? to"
)
_HIGH = _any(
    r"must|mustn't|essential|critical|crucial|vital|paramount|non-?negotiable|mandatory|above all|most important\w*|"
    r"(?:matters?|counts?|care) (?:the |about )?most|most of all|(?:top|first|main|highest|number (?:one|1)|biggest|real|the|my|our) "
    r"(?:priority|concern)|(?:main|key|big) (?:thing|goal|aim|one)|the big one|at all costs|deal-?\s?breaker|"
    r"hard (?:limit|requirement|cap)|comes? first|first(?=\W*$)|foremost|prioriti[sz]e|really matters|is (?:king|everything|key)|"
    r"(?:very|really|super) important|mainly|mostly|primarily|especially|whole point|absolutely|above (?:everything|anything)|"
    r"more than anything|overrid\w+"
)
_LOW = _any(
    r"nice[- ]to[- ]have|(?:would|'d) (?:also |just )?be (?:a )?(?:nice|plus|welcome|handy)|it'd be nice|bonus|"
    r"if (?:at all )?possible|if (?:you|we) can|secondary|minor|(?:low|lower|lowest|lesser|second) (?:priority|concern)|"
    r"less (?:important|so)|matters? (?:\w+ )?less|matters (?:only )?a (?:little|bit)|least important|optional|"
    r"(?:not|\w+n't) (?:a |an )?(?:essential|critical|crucial|vital|must|big deal|deal-?\s?breaker|top priority)|no big deal|"
    r"tie-?\s?break\w*|icing|cherry on top|wouldn't hurt|all else (?:being )?equal|distant second|comes? (?:second|last)|"
    r"slight preference|afterthought|after that"
)
PLEASANTRY = _any(
    r"hi|hello|hey|thanks?|thank you|cheers|bye|goodbye|good (?:morning|afternoon|evening|night)|morning(?=\W*$)|see you|"
    r"talk (?:soon|later|tomorrow)|sorry|how are you|hope you|have a (?:good|nice|great)|lol|haha|brb"
)
#: Words that carry no wish, so that a fragment made of them and a name is only that name.
FILLER = frozenset(
    [
        "a",
        "an",
        "the",
        "i",
        "we",
        "i'd",
        "we'd",
        "i'm",
        "it",
        "it's",
        "its",
        "is",
        "are",
        "be",
        "to",
        "for",
        "of",
        "on",
        "in",
        "as",
        "about",
        "regarding",
        "both",
        "also",
        "too",
        "well",
        "and",
        "or",
        "but",
        "keep",
        "get",
        "make",
        "want",
        "need",
        "like",
        "would",
        "please",
        "my",
        "our",
        "that",
        "this",
        "just",
        "so",
        "now",
        "then",
        "ok",
        "okay",
        "oh",
        "actually",
        "anyway",
        "really",
        "right",
        "hmm",
        "um",
        "yeah",
        "yes",
        "no",
        "wait",
        "honestly",
        "basically",
        "wise",
        "terms",
        "though",
        "however",
        "still",
        "all",
    ]
)
_OF_IMPORTANCE = [
    "that's",
    "what",
    "what's",
    "which",
    "one",
    "thing",
    "part",
    "here",
    "there",
    "by",
    "far",
    "only",
    "matters",
    "matter",
    "important",
    "importance",
    "care",
    "cares",
    "focus",
    "priority",
    "me",
    "us",
    "else",
    "merely",
    "much",
    "most",
    "more",
    "less",
    "second",
    "next",
    "absolute",
    "definitely",
    "has",
    "have",
    "say",
    "requirement",
]
_OF_AMOUNT = [
    "possible",
    "can",
    "could",
    "go",
    "going",
    "goes",
    "at",
    "from",
    "between",
    "somewhere",
    "anywhere",
    "anything",
    "something",
    "bit",
    "little",
    "lot",
    "even",
    "instead",
    "than",
    "do",
    "will",
    "let",
    "i'll",
    "we'll",
    "you",
    "change",
    "raise",
    "relax",
    "tighten",
    "update",
    "move",
    "thought",
    "thoughts",
    "on",
    "second",
    "say",
    "sorry",
    "meant",
    "mean",
    "way",
    "if",
    "any",
    "anymore",
    "after",
    "longer",
    "turns",
    "out",
    "range",
    "somewhat",
    "slightly",
]
PRONOUN = _any(r"it|its|it's|that|this|them|they|those")
SPELLINGS = [
    "least",
    "most",
    "more",
    "less",
    "than",
    "under",
    "over",
    "above",
    "below",
    "between",
    "around",
    "about",
    "roughly",
    "exactly",
    "higher",
    "lower",
    "high",
    "low",
    "increase",
    "decrease",
    "reduce",
    "minimise",
    "maximise",
    "minimize",
    "maximize",
    "minimum",
    "maximum",
    "possible",
    "exceed",
    "within",
    "important",
    "care",
    "keep",
    "want",
    "need",
    "should",
    "must",
    "never",
    "nothing",
    "enough",
    "much",
    "better",
    "smaller",
    "larger",
    "bigger",
    "longer",
    "shorter",
    "faster",
    "slower",
    "cheaper",
    "please",
    "make",
    "stay",
    "close",
    "target",
    "approximately",
    "priority",
]

_SMALLER = "less|lower|fewer|smaller|shorter|cheaper|lighter|thinner|cooler|colder|quieter|narrower|sooner|softer|weaker"
_LARGER = "more|higher|greater|bigger|larger|longer|heavier|thicker|hotter|warmer|louder|wider|taller|pricier|later|stronger"
_BEFORE_NUMBER = re.compile(
    r"(?<![\w'])(?:"
    r"(?P<at_least>at (?:the )?(?:very )?least|min(?:imum)?|floor(?= (?:of|is|at))|upwards of|lower (?:limit|bound))|"
    r"(?P<at_most>at (?:the )?(?:very )?most|max(?:imum)?|cap(?:ped)?|ceiling|(?:upper )?limit(?:ed)?|budget|within|inside|"
    r"down to|tops? out)|"
    rf"(?P<below>under|below|beneath|sub|south of|short of|(?:{_SMALLER})\b[^\d]{{0,25}}?\bthan)|"
    rf"(?P<above>over|above|beyond|past|exceed\w*|north of|in excess of|tops?|clears?|(?:{_LARGER})\b[^\d]{{0,25}}?\bthan)|"
    r"(?P<faster>(?:faster|quicker) than)|(?P<slower>slower than)|"
    r"(?P<about>about|around|roughly|approx\w*|near(?:ly|er|est)?|clos(?:e|er|est)|exactly|precisely|circa|right (?:at|on)|"
    r"spot on|bang on|dead on|ballpark|cent(?:er|re)e?d?|sweet spot|hover\w*|neighbou?rhood|region of)|"
    r"(?P<reach>reach\w*|achiev\w+|attain\w*|withstand\w*|surviv\w+|lasts?)|(?P<up_to>up to)"
    r")(?![\w'])|(?P<le><=?|≤|=<)|(?P<ge>>=?|≥|=>)|(?P<tilde>[~≈=])",
    re.IGNORECASE,
)
_AFTER_NUMBER = re.compile(
    r"^\+(?!/?-)(?P<plus>)|(?<![\w'])(?:"
    rf"(?P<above>(?:or|and) (?:{_LARGER}|above|over|up|upwards?|beyond))|"
    rf"(?P<below>(?:or|and) (?:{_SMALLER}|below|under))|"
    r"(?P<faster>or (?:faster|quicker))|"
    r"(?P<at_least>at (?:the )?(?:very )?least|minimum|(?<=\w )min(?=\W*$)|floor(?=\W*$))|"
    r"(?P<at_most>at (?:the )?(?:very )?most|max(?:imum)?|tops|ceiling|cap|limit|budget)|"
    r"(?P<about>or so|ish|give or take|thereabouts|sweet spot|exactly|spot on|on the dot|is (?:ideal|perfect|just right))"
    r")(?![\w'])",
    re.IGNORECASE,
)
_CONDITION = re.compile(
    r"^\W*(?:if|when|once|whenever|anything|any|above|below|over|under|past|beyond)\b", re.I
)


def _flips(text: str) -> int:
    text = _LOW.sub(
        " ",
        re.sub(r"(?i)\b(?:no matter|if not|why not|not only|no-go)\b", lambda m: "bad" * ("-" in m[0]), text),
    )
    return len(_NEGATION.findall(text)) + bool(_BAD.search(text))


def negated(text: str) -> bool:
    return _flips(text) % 2 == 1


def direction(text: str) -> tuple[int, bool]:
    """+1 for more, -1 for less or 0, and whether the words leave no doubt. Mask names out first."""
    text = _HIGH.sub(" ", _LOW.sub(" ", text))
    if match := _TOO.search(text):
        return (-1 if match["up"] else 1), not re.search(r"(?i)too (much|many|little|few) (?!#)\w", text)
    if re.search(r"(?i)\btoo #", text):  # "too bitter", of bitterness
        return -1, True
    if _SHORT_OF.search(text):
        if sized := re.search(rf"(?i)\b(?:({_UP_ADJECTIVES})|{_DOWN_ADJECTIVES}) enough", text):
            return (1 if sized[1] else -1), True
        return (
            (1, False)
            if re.search(r"(?i)(enough|lack\w*|insufficient|short on) (\w+ )?#|# enough", text)
            else (0, False)
        )
    wishing = _DESIRE.search(re.sub(r"(?i)\bthan\b.*|\bkeeps\b", "", text)) or _GOOD.search(text)
    if (match := _STATE.search(text)) and not wishing:
        return (-1 if match["up"] else 1) * (-1 if _NEGATION.search(text) else 1), False
    signs = [1 if match["up"] else -1 for match in _SIGNED.finditer(text)]
    if not signs:
        unwanted = re.search(
            r"(?i)\b(no|not|zero|without|avoid|don't (want|like)|hate|can't stand) (any |the |it |so |as )?#",
            text,
        )
        return (-1 if unwanted else 0), False
    flips = _flips(text)
    return signs[0] * (-1) ** flips, len(set(signs)) == 1 and flips == 0


def comparison(before: str, after: str, clause: str, *, duration: bool) -> tuple[Relation | None, bool]:
    """The relation that the words round a number put it in, and whether they leave no doubt."""
    kinds = [str(match.lastgroup) for match in _BEFORE_NUMBER.finditer(before)]
    kind = next(
        (k for k in reversed(kinds) if k not in ("about", "tilde", "reach")), kinds[-1] if kinds else None
    )
    if (
        kind in ("at_most", "above", "below")
        and kinds[-1] == "about"
        and re.search(r"(?i)\b(clos|near)", before)
    ):
        kind = "about"
    if (match := _AFTER_NUMBER.search(after)) and kind in (None, "about", "tilde", "reach"):
        kind = match.lastgroup
    if kind in ("faster", "slower"):
        kind = "below" if (kind == "faster") == duration else "above"
    if kind in ("above", "below", "reach"):
        flips = _flips(clause) + bool(re.search(r"(?i)\btoo \w", clause) and not _BAD.search(clause))
        wishing = _DESIRE.search(clause) or _GOOD.search(clause)
        # "Above 80 the seals melt" warns against a region without one negative word.
        warning = (
            not flips
            and not wishing
            and bool(_CONDITION.match(clause))
            and (len(after.split()) > 3 or "," in after)
        )
        upward = (kind != "below") == ((flips + warning) % 2 == 0)
        return ("at_least" if upward else "at_most"), kind != "reach" and not warning and flips < 2
    settled: dict[str | None, Relation] = {
        **dict.fromkeys(["at_least", "ge", "plus"], "at_least"),
        **dict.fromkeys(["at_most", "le", "up_to"], "at_most"),
        **dict.fromkeys(["about", "tilde"], "about"),
    }
    return settled.get(kind), kind in settled and kind != "up_to"


def priority(text: str) -> Priority:
    if _LOW.search(text):
        return "low"
    return "high" if _HIGH.search(text) else "normal"


def is_condition(text: str) -> bool:
    """Whether a fragment waits for its consequence: "if it passes 80", "anything over 5"."""
    return bool(re.match(r"(?i)\W*(?:if|when|once|whenever|unless)\b", text)) and not _LOW.search(text)


def conditional(text: str) -> bool:
    """Whether indifference stops at a number: "I don't mind unless it passes 5", not "forget the 5"."""
    return bool(re.search(r"(?i)\b(unless|until|if|up to)\b", text))


def qualifies(text: str) -> bool:
    return bool(
        _AFTER_NUMBER.fullmatch(text.strip()) or re.fullmatch(r"(?i)roughly|approx\w*|ideally", text.strip())
    )


def choosing(text: str) -> bool:
    """Whether a value named here is being chosen or refused, and not merely mentioned."""
    return (
        len(text.split()) <= 2
        or negated(text)
        or bool(_DESIRE.search(text) or re.search(r"(?i)\b(use|rather|stick|switch)", text))
    )


def wishful(text: str) -> bool:
    """Whether the clause has the ring of a wish or a complaint."""
    return bool(
        _DESIRE.search(text) or _SHORT_OF.search(text) or re.search(r"(?i)\btoo \w|as possible", text)
    )


def _nothing_left(text: str, allowed: Iterable[str]) -> bool:
    words = re.findall(r"[^\W\d_][\w']*", text.lower())
    return set(words) <= FILLER | set(allowed)


def only_priority(text: str) -> bool:
    """Whether the clause says how much something matters and nothing more."""
    rest = ONLY.sub(" ", _HIGH.sub(" ", _LOW.sub(" ", text)))
    weighs = rest != text or re.search(r"(?i)\b(matters?|important|cares?|focus|priority)\b", text)
    return bool(weighs) and _nothing_left(rest, _OF_IMPORTANCE)


def only_cues(text: str, units: Iterable[str]) -> bool:
    """Whether the clause has no subject of its own: "keep it under 5 mm", "the lower the better"."""
    for pattern in (
        _LOW,
        _HIGH,
        INDIFFERENCE,
        _BEFORE_NUMBER,
        _AFTER_NUMBER,
        _TOO,
        _SIGNED,
        _NEGATION,
        _BAD,
        _GOOD,
        _DESIRE,
    ):
        text = pattern.sub(" ", text)
    return _nothing_left(text, [*_OF_IMPORTANCE, *_OF_AMOUNT, *re.findall(r"\w+", " ".join(units).lower())])
