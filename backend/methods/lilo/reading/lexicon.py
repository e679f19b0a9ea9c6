"""The English words and phrases that the rules know. In the text they search, # stands for a name."""

from __future__ import annotations

import re


def _any(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![\w'])(?:{words})(?![\w'])", re.IGNORECASE)


UP_ADJECTIVES = "high|much|many|big|large|great"
DOWN_ADJECTIVES = "low|little|few|small"
_UP = (
    r"more|higher|highest|high|increas\w+|rais\w+|maximi[sz]\w+|max(?:imum|imal)?|boost\w*|up(?! to)|bigger|"
    r"biggest|larger|largest|greater|greatest|lots of|plenty of|as much|as many|the most(?= \w)(?! import)|"
    r"ris(?:e|ing)|climb\w*|grow|extra"
)
_DOWN = (
    r"less|fewer|fewest|lower\w*|lowest|low|reduc\w+|decreas\w+|minimi[sz]\w+|min(?:imum|imal)|cut\w*|down|"
    r"drop\w*|smaller|smallest|small|shrink\w*|as little|as few|the least|get rid of|eliminat\w+|trim|slash|"
    r"shave|go easy on|ease off|fall\w*|los(?:e|ing)|sacrific\w+|dial back|rein in"
)
SIGNED = _any(rf"(?P<up>{_UP})|(?P<down>{_DOWN})")
NEGATION = _any(
    r"not|no(?! one| wait)|never|nothing|none|nobody|no one|cannot|\w+n't|without|avoid\w*|stop|prevent\w*|"
    r"keep (?:\S+ ){1,4}from|unless|neither|(?<!# )nor|refuse\w*|nowhere|hardly|barely|the last thing"
)
BAD = _any(
    r"unacceptable|useless|unusable|worthless|pointless|bad|worse|worst|terrible|awful|horrible|problems?|"
    r"deal-?\s?breaker|non-?starter|show-?stopper|reject\w*|fails?|failure|hate|dislike|ruin\w*|kill\w*|"
    r"hurts?|scrap\w*|disaster|trouble|unsafe|illegal|dangerous|off the table|out of the question|ruled out|"
    r"(?:is|are|it's|we're) out(?! of)|complain\w*|waste of|unsell?able|intolerable|sick of|tired of|fed up|"
    r"worr\w+|forbidden"
)
GOOD = _any(
    r"good|great|fine|ok|okay|happy|perfect|ideal\w*|acceptable|enough|nice|best|better|works?|will do|"
    r"love|lovely|win|thrilled|pleased|satisfied"
)
DESIRE = _any(
    r"want\w*|need\w*|must|should\w*|has to|have to|got to|gotta|ought|keep\w*|stay\w*|aim\w*|target\w*|"
    r"goal|make|get|hold|ensure|prefer\w*|like|please|let's|try|require\w*|bring|push|give|go for|"
    r"looking for|after"
)
TOO = _any(rf"(?:too|overly|excessively) (?:(?P<up>{UP_ADJECTIVES})|(?P<down>{DOWN_ADJECTIVES}))")
STATE = _any(
    r"(?:is|are|was|were|it's|that's|seems?|looks?|feels?|been|runs?|running|com\w+ out|came out|got|"
    r"keeps?) (?:\w+ ){0,4}?(?:(?P<up>high(?:er)?|up|rising|climbing|huge)|(?P<down>low(?:er)?|down|"
    r"dropping|falling|tiny))"
)
SHORT_OF = _any(r"(?:not|\w+n't|never|barely|hardly|nowhere near)\b.*\benough|lack\w*|insufficient|short on")
COMPLAINT = _any(
    r"too|currently|right now|at the moment|today|so far|(?:is|was|are|we're|were) (?:still )?(?:at|only)"
)

#: Words that make a bare number a limit, one way or the other, and not an aim.
DEMAND = _any(
    r"need\w*|must|has to|have to|requir\w+|afford|spend|enough|fine|ok|okay|acceptable|allow\w*|can|only|"
    r"handle|fit"
)

INDIFFERENCE = _any(
    r"(?:do(?:es)?|did|could|would)(?:n't| not) (?:really |actually |much |even )?(?:care|matter|mind|"
    r"bother|count|concern)|(?:not|\w+n't|no longer|never) (?:really |actually |that |so |too |very |"
    r"at all |be )*(?:an? |the |my |our )?(?:big |real )?(?:important|concern\w*|issue|priority|factor|"
    r"problem|relevant|constraint|bothered|fussed|worried|matters?|cares?|interested|interests?|object|"
    r"consideration)|(?:don't|do not|stop|no need to|needn't) (?:worry\w*|bother\w*|car\w+|optimi[sz]\w+|"
    r"chas\w+)|(?:no|don't|doesn't|not) need (?:to |a |an )?(?:\S+ ){0,2}(?:high|low|#)(?! ?\d)|irrelevant|"
    r"unimportant|immaterial|ignore|disregard|forget|never ?mind|who cares|no object|no preference|(?:can|"
    r"may) (?:be|go|do|land) (?:whatever|anything|wherever|anywhere(?! (?:from|between)))|regardless of|"
    r"no matter|whatever the|(?:drop|scrap|scratch|remove|lift|cancel|withdraw) (?:the|that|"
    r"my) (?:[\w.]+ ){0,4}(?:requirement|limit|target|constraint|wish|goal|cap|thing|request|rule)|"
    r"any \w+ (?:\w+ )?(?:is|will be|would be) (?:fine|ok|okay)|all the same to"
)
RETRACTION = _any(
    r"(?:scratch|scrap|forget|ignore|disregard|cancel|strike|undo) (?:all )?(?:that|this|it|"
    r"what I (?:just )?said|my (?:last|previous|earlier)(?: \w+)?)|never ?mind|I take (?:that|it) back"
)
REVERSAL = _any(r"the other way|the opposite|the reverse|reverse that|backwards")
CONTENT = _any(
    r"(?:is|are|it's|that's|looks?|seems?|was|were) (?:already |now |all |just |perfectly |totally |"
    r"pretty )*(?:fine|ok|okay|alright|all right|good|acceptable)(?: enough)?(?= as\b| now| already|"
    r" for now| where|\W*$)|as it is|leave (?:\w+ ){1,3}alone|no complaints"
)
ONLY = _any(
    r"all (?:I|we) (?:really )?(?:care|want)|all that matters|nothing else|only thing|only care|"
    r"only .{3,30} matters"
)
CONCESSION = _any(
    r"even (?:if|though|when|at)|at the (?:expense|cost|price) of|(?:happy|willing|prepared|ok|okay|"
    r"fine) to (?:give up|sacrifice|trade|lose|pay|accept)|(?:can|could|will|I'll|we'll|I'd|"
    r"we'd) (?:happily |gladly )?(?:live with|put up with|tolerate|accept|give up|sacrifice|trade)|"
    r"can (?:suffer|slip|give)|(?:fine|ok|okay) if|(?:higher|lower|more|less) # (?:is|are) (?:fine|ok|okay|"
    r"acceptable)"
)
IN_RETURN = re.compile(
    r"(?i)\b(?:in (?:exchange|return) for|for|to get|to gain|if it means|"
    r"if)\b(?<!even if)(?<!fine if)(?<!ok if)(?<!okay if)"
)
THE_REST = _any(r"(?:nothing|anything|everything)(?: else)?|the rest|all else")
#: A direction that goes on past any limit.
UNBOUNDED = _any(
    r"as (?:\w+ ){1,3}(?:as )?(?:possible|can)|the better|is (?:always |even )?better|m[ai][xn]imi[sz]e"
)
#: Splits a clause into what matters more and what matters less.
OUTRANKS = _any(
    r"(?:(?:more (?:important|critical)|(?:matters?|counts?|cares?) (?:\w+ ){0,2}more|(?:higher|"
    r"bigger) (?:priority|concern)|more about)\b.*?\bthan)|(?:comes? )?(?:before|ahead of)|trumps|outweighs|"
    r"beats|(?:takes )?(?:priority|precedence) over|rather than|instead of|over(?! *[\d$€£])"
)
OUTRANKED = _any(
    r"(?:less important|matters? (?:\w+ )?less|less about)\b.*?\bthan|not as important as|second(?:ary)? to"
)
HIGH = _any(
    r"must|mustn't|essential|critical|crucial|vital|paramount|non-?negotiable|mandatory|above all|"
    r"most important\w*|(?:matters?|counts?|care) (?:the |about )?most|most of all|(?:top|first|main|"
    r"highest|number (?:one|1)|biggest|real|the|my|our) (?:priority|concern)|(?:main|key|big) (?:thing|goal|"
    r"aim|one)|the big one|at all costs|deal-?\s?breaker|hard (?:limit|requirement|cap)|comes? first|"
    r"first(?=\W*$)|foremost|prioriti[sz]e|really matters|is (?:king|everything|key)|(?:very|really|"
    r"super) important|mainly|mostly|primarily|especially|whole point|absolutely|above (?:everything|"
    r"anything)|matters (?:\w+ )?more(?=\W*$)|more than anything|overrid\w+"
)
LOW = _any(
    r"nice[- ]to[- ]have|(?:would|'d) (?:also |just )?be (?:a )?(?:nice|plus|welcome|handy)|it'd be nice|"
    r"bonus|if (?:at all )?possible|if (?:you|we) can|secondary|minor|(?:low|lower|lowest|lesser|"
    r"second) (?:priority|concern)|less (?:important|so)|matters? (?:\w+ )?less|"
    r"matters (?:only )?a (?:little|bit)|least important|optional|(?:not|\w+n't) (?:a |an )?(?:essential|"
    r"critical|crucial|vital|must|big deal|deal-?\s?breaker|top priority)|no big deal|tie-?\s?break\w*|"
    r"icing|cherry on top|wouldn't hurt|all else (?:being )?equal|distant second|comes? (?:second|last)|"
    r"slight preference|afterthought|after that"
)
PLEASANTRY = _any(
    r"hi|hello|hey|thanks?|thank you|cheers|bye|goodbye|good (?:morning|afternoon|evening|night)|"
    r"morning(?=\W*$)|see you|talk (?:soon|later|tomorrow)|sorry|how are you|hope you|have a (?:good|nice|"
    r"great)|lol|haha|brb"
)
#: Words that carry no wish, so that a fragment made of them and a name is only that name.
FILLER = frozenset(
    (
        "a an the i we i'd we'd i'm it it's its is does are be to for of on in as about regarding both also "
        "too well and or but keep get make want need like would please my our that this just so now then "
        "ok okay oh actually anyway really right hmm um yeah yes no wait honestly basically wise terms "
        "though however still all"
    ).split()
)
OF_IMPORTANCE = (
    "that's what what's which one thing part here there by far only matters matter important "
    "importance care cares focus priority me us else merely much most more less second next absolute "
    "definitely has have say requirement"
).split()
OF_AMOUNT = (
    "possible can could go going goes at from between somewhere anywhere anything something bit "
    "little lot even instead than do will let i'll we'll you change raise relax tighten update move "
    "thought thoughts on second say sorry meant mean way if any anymore after longer turns out range "
    "somewhat slightly"
).split()
POINTS_BACK = _any(r"these|those|them")
PRONOUN = _any(r"it|its|it's|that|this|them|they|those")
SPELLINGS = (
    "least most more less than under over above below between around about roughly exactly higher "
    "lower high low increase decrease reduce minimise maximise minimize maximize minimum maximum "
    "possible exceed within important care keep want need should must never nothing enough much "
    "better smaller larger bigger longer shorter faster slower cheaper please make stay close target "
    "approximately priority"
).split()

_SMALLER = (
    "less|lower|fewer|smaller|shorter|cheaper|lighter|thinner|cooler|colder|quieter|narrower|sooner|"
    "softer|weaker"
)
_LARGER = (
    "more|higher|greater|bigger|larger|longer|heavier|thicker|hotter|warmer|louder|wider|taller|pricier|"
    "later|stronger"
)
BEFORE_NUMBER = re.compile(
    r"(?<![\w'])(?:(?P<at_least>at (?:the )?(?:very )?least|min(?:imum)?|floor(?= (?:of|is|at))|upwards of|"
    r"lower (?:limit|bound))|(?P<at_most>at (?:the )?(?:very )?most|max(?:imum)?|cap(?:ped)?|ceiling|"
    r"(?:upper )?limit(?:ed)?|budget|within|inside|down to|tops? out)|(?P<below>under|below|beneath|sub|"
    rf"south of|short of|(?:{_SMALLER})\b[^\d]{{0,25}}?\bthan)|(?P<above>over|above|beyond|past|exceed\w*|"
    rf"north of|in excess of|tops?|clears?|(?:{_LARGER})\b[^\d]{{0,25}}?\bthan)|(?P<faster>(?:faster|"
    r"quicker) than)|(?P<slower>slower than)|(?P<about>about|around|roughly|approx\w*|near(?:ly|er|est)?|"
    r"clos(?:e|er|est)|exactly|precisely|circa|right (?:at|on)|spot on|bang on|dead on|ballpark|cent(?:er|"
    r"re)e?d?|sweet spot|hover\w*|neighbou?rhood|region of)|(?P<reach>reach\w*|achiev\w+|attain\w*|"
    r"withstand\w*|surviv\w+|lasts?)|(?P<up_to>up to))(?![\w'])|(?P<le><=?|≤|=<)|(?P<ge>>=?|≥|=>)|"
    r"(?P<tilde>[~≈=])",
    re.IGNORECASE,
)
AFTER_NUMBER = re.compile(
    rf"^\+(?!/?-)(?P<plus>)|(?<![\w'])(?:(?P<above>(?:or|and) (?:{_LARGER}|above|over|up|upwards?|beyond))|"
    rf"(?P<below>(?:or|and) (?:{_SMALLER}|below|under))|(?P<faster>or (?:faster|quicker))|"
    r"(?P<at_least>at (?:the )?(?:very )?least|minimum|(?<=\w )min(?=\W*$)|floor(?=\W*$))|"
    r"(?P<at_most>at (?:the )?(?:very )?most|max(?:imum)?|tops|ceiling|cap|limit|budget)|(?P<about>or so|"
    r"ish|give or take|thereabouts|sweet spot|exactly|spot on|on the dot|is (?:ideal|perfect|"
    r"just right)))(?![\w'])",
    re.IGNORECASE,
)
CONDITION = re.compile(
    r"^\W*(?:if|when|once|whenever|any\w*|above|below|over|under|past|beyond|\w+ than)\b", re.I
)
