"""The scripted speaker's words, all model-written. They test the built-in judge: never tune it on them.

Each template is a clause. `{0}` and `{1}` are disclosed levels. None opens with `{name}`, because the
first letter of a remark is capitalized and a name must keep its case.
"""

from __future__ import annotations

from typing import NamedTuple


class Phrasings(NamedTuple):
    """Ways to state one wish: in general, and about a trial that missed it on either side."""

    wishes: tuple[str, ...]
    too_low: tuple[str, ...] = ()
    too_high: tuple[str, ...] = ()


JOINS = (", and ", ". Also, ", ". Besides that, ", ". On top of that, ")

TARGET = Phrasings(
    wishes=(
        "I'd like {name} to come out at about {0:g}",
        "the sweet spot for {name} is {0:g}",
        "try to land {name} as near to {0:g} as you can",
        "my target for {name} is {0:g}",
        "ideally {name} would sit right around {0:g}",
        "the closer {name} gets to {0:g}, the happier I am",
    ),
    too_low=(
        "{trial} is the best so far, but {name} should come up to around {0:g}",
        "in {trial} {name} is short of the {0:g} I'm aiming for",
        "I'd like {trial} better with {name} raised to roughly {0:g}",
    ),
    too_high=(
        "{trial} is the best so far, but {name} should come down to around {0:g}",
        "in {trial} {name} overshoots the {0:g} I'm aiming for",
        "I'd like {trial} better with {name} lowered to roughly {0:g}",
    ),
)

THRESHOLD = Phrasings(
    wishes=(
        "I need {name} to be at least {0:g}",
        "please don't let {name} fall below {0:g}",
        "we should get {name} up to {0:g} or more",
        "anything under {0:g} for {name} is a problem",
        "I'm content with {name} once it reaches {0:g}",
        "treat {0:g} as the minimum for {name}",
    ),
    too_low=(
        "{trial} is the best so far, but {name} still has to reach {0:g}",
        "in {trial} {name} is under the minimum of {0:g} that I need",
        "I'd like {trial} better if {name} were {0:g} or higher",
    ),
)

TOP_PRIORITY = Phrasings(
    wishes=(
        "what matters most is that {name} reaches at least {0:g}",
        "above all, keep {name} at {0:g} or higher",
        "my first priority is getting {name} to {0:g} or more",
        "nothing is more important to me than {name} staying above {0:g}",
    ),
    too_low=(
        "{trial} is the best so far, but it misses what matters most, {name} of at least {0:g}",
        "even {trial} falls short on my top priority, which is {name} reaching {0:g}",
        "before anything else, take {trial} and get {name} to {0:g} or higher",
    ),
)

RISE = Phrasings(
    wishes=(
        "I want more {name}",
        "the higher {name} goes, the better",
        "please push {name} up",
        "a result with low {name} is no use to me",
        "we can't afford to let {name} slip",
        "see if you can raise {name}",
    ),
    too_low=(
        "{trial} is the best so far, but its {name} needs to go up",
        "in {trial} {name} is still lower than I'd like",
        "I'd like {trial} better with higher {name}",
    ),
)

# In the order of the room's outcomes. Overall discomfort has no sign, so no clause says warm or cold alone.
SENSATIONS = (
    Phrasings(
        wishes=(
            "overall I want to feel neither too warm nor too cold",
            "I'd like as little thermal discomfort as possible",
            "I don't want to be sweating or shivering in here",
            "the general warmth of the room should stop bothering me",
        ),
        too_high=(
            "{trial} was the best so far, but the overall warmth still felt a little off",
            "in {trial} I still had some thermal discomfort",
            "even in {trial} my body never quite settled at a comfortable temperature",
        ),
    ),
    Phrasings(
        wishes=(
            "I can't stand a strong draught",
            "I don't want air blowing hard on my neck",
            "please keep the room from getting breezy",
            "less draught would suit me",
        ),
        too_high=(
            "{trial} was the best so far, but it was too draughty",
            "in {trial} I kept feeling air rushing over my skin",
            "the breeze in {trial} got on my nerves",
        ),
    ),
    Phrasings(
        wishes=(
            "I dislike having a warm head and cold ankles",
            "the air should feel much the same from my feet to my head",
            "please keep the vertical difference small",
            "I don't want the heat pooling up at head height",
        ),
        too_high=(
            "{trial} was the best so far, but my head was much warmer than my ankles",
            "in {trial} the air felt layered, warm on top and cool below",
            "the gap in warmth between head and ankles bothered me in {trial}",
        ),
    ),
    Phrasings(
        wishes=(
            "I hate being toasted on one side and chilled on the other",
            "the heat from the walls should feel even all around me",
            "I'd like less radiant asymmetry",
            "I don't want one surface beaming heat at me",
        ),
        too_high=(
            "{trial} was the best so far, but one side of me felt warmer than the other",
            "in {trial} the heat seemed to radiate from just one direction",
            "the lopsided warmth from the walls bothered me in {trial}",
        ),
    ),
)

FLOOR = Phrasings(
    wishes=(
        "the floor feels right between {0:g} and {1:g} °C",
        "my feet are happy with a floor of {0:g} to {1:g} degrees",
        "please keep the floor temperature in the range of {0:g} to {1:g} °C",
        "I like the floor no cooler than {0:g} and no warmer than {1:g} degrees",
    ),
    too_low=(
        "my feet were cold in {trial}, so keep the floor between {0:g} and {1:g} °C",
        "the floor in {trial} felt chilly, when I like it at {0:g} to {1:g} degrees",
        "{trial} was the best so far, but warm the floor to somewhere from {0:g} to {1:g} °C",
    ),
    too_high=(
        "my feet were hot in {trial}, so keep the floor between {0:g} and {1:g} °C",
        "the floor in {trial} felt too warm, when I like it at {0:g} to {1:g} degrees",
        "{trial} was the best so far, but cool the floor to somewhere from {0:g} to {1:g} °C",
    ),
)
