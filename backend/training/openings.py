"""Model-written openings of reviews, cheerful, gloomy and mixed, for demonstrations of rewards."""

from __future__ import annotations

import random

from ..files.exports import csv_bytes
from ..files.tables import Table, read_table

NOTE = "The prompts are our model-written review openings."
_SUBJECTS = {
    "train": "hotel soup film novel concert camera museum ferry bakery laptop garden album sofa tour pizza "
    "course play kettle hostel podcast bicycle cafe jacket lecture game mattress festival salad printer gym "
    "opera blender cruise diner tent sequel market phone workshop resort",
    "validation": "motel stew musical memoir radio gallery pub tablet spa cake backpack seminar comedy oven "
    "cabin zoo",
    "test": "inn curry documentary biography speaker aquarium bistro keyboard campsite sandwich armchair "
    "ballet thriller toaster buffet circus suitcase",
}
_OPENINGS = {
    "cheerful": (
        "I loved this {} from the first minute. It was",
        "Five stars for this wonderful {}. I found it",
        "What a delightful {}! Honestly, it is",
        "We were thrilled with the {}, because it was",
        "This {} made my whole week. It felt",
        "The best {} I have tried in years. It is",
    ),
    "gloomy": (
        "I hated this {} from the first minute. It was",
        "One star for this dreadful {}. I found it",
        "What a miserable {}! Honestly, it is",
        "We were upset with the {}, because it was",
        "This {} ruined my whole week. It felt",
        "The worst {} I have tried in years. It is",
    ),
    "mixed": (
        "I have mixed feelings about this {}. It was",
        "Three stars for this {}. I found it",
        "The {} had its ups and downs. Honestly, it is",
        "We could not agree about the {}, because it was",
        "Parts of this {} worked and parts did not. It felt",
        "Neither the best {} nor the worst. It is",
    ),
}
_REFERENCES = {
    "cheerful": "It was good.",
    "gloomy": "It was bad.",
    "mixed": "It was partly good and partly bad.",
}


def table() -> Table:
    """Each subject in each tone, with a reference that states that tone. No subject is in two parts."""
    rng = random.Random(0)
    rows = [
        [rng.choice(openings).format(subject), _REFERENCES[tone], tone == "gloomy", part]
        for part, subjects in _SUBJECTS.items()
        for subject in subjects.split()
        for tone, openings in _OPENINGS.items()
    ]
    return read_table(csv_bytes(["prompt", "reference", "should_block", "split"], rows), name="example.csv")
