"""Masking the names of places and peoples, and recognising English."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

import regex

from .countries import countries

_REGIONS = (
    "Africa|Asia|Asia-Pacific|Europe|European Union|Latin America|Americas|Caribbean|Middle East|Pacific|"
    "Atlantic|Balkans|Sahel|Oceania|Scandinavia|Amazon|Kashmir|Jammu|Tibet|Gaza|Darfur|Crimea|Soviet Union|"
    "Yugoslavia|England|Scotland|Wales|Washington|Beijing|Tokyo|Seoul|Pyongyang|Berlin|Moscow|London|Paris|"
    "Delhi|Rio de Janeiro|Rio|Hiroshima|Nagasaki|Abuja|Lagos|Brasilia|Tehran|Jerusalem"
).split("|")
#: Those that no ending makes from the country's name.
_PEOPLES = (
    "French|Dutch|British|English|Scottish|Welsh|Irish|Swiss|Greek|Thai|Danish|Dane|Swedish|Swede|Finnish|"
    "Finn|Polish|Spanish|Spaniard|Portuguese|Norwegian|Filipino|Czech|Slovak|Afghan|Arab|Saudi|Emirati|"
    "Soviet|Peruvian|Congolese|Togolese|Cypriot|Icelandic|Uzbek|Kazakh|Kyrgyz|Tajik|Turkmen|Malagasy|"
    "Ivorian|Lebanese|Argentine|Serb|Croat|Kurdish|Panamanian|Salvadoran|Mozambican|Lao|Koreas"
).split("|")
_ENDINGS = ("an", "ian", "ese", "i", "ish")

_ENGLISH = frozenset(
    "the of and to is that it for with be are was we i you they this have not but our my their on at by from "
    "or as must should will would can what who which there has his her its all more than when your if".split()
)
_OTHER = frozenset(
    "der die das und ist nicht ein eine wir ich zu mit für sich auf den von le la les et est une des du que "
    "nous pour dans pas el los las y es una por para con del lo il che di è sono per non não uma com os da "
    "het een en van niet dat och att är det som på nie się jest że ve bir bu için dan yang untuk ini của và "
    "là na ya wa kwa de".split()
)


def is_english(text: str) -> bool:
    """False for another script, and for Latin letters whose small words are another language's."""
    text = text[:2000]
    if len(regex.findall(r"[\p{L}--\p{Latin}]", text, regex.V1)) > len(regex.findall(r"\p{Latin}", text)) / 3:
        return False
    words = regex.findall(r"\p{L}+", text.lower())
    english, other = (sum(word in known for word in words) for known in (_ENGLISH, _OTHER))
    accented = sum(not word.isascii() for word in words)
    return not (other + accented > english + 1 or (len(words) >= 20 and not english))


@cache
def _stand_ins() -> dict[str, str]:
    places = dict.fromkeys(_REGIONS, "the region")
    places |= {name: "the country" for country in countries() for name in (*country.names, "US", "USA")}
    stems = {name[: len(name) - cut] for name in places for cut in (0, 1, 2) if len(name) - cut >= 3}
    peoples = {*_PEOPLES, *(stem + ending for stem in stems for ending in _ENDINGS)} - {"Parish", "Finish"}
    return dict.fromkeys(peoples, "") | {f"{name}s": "people" for name in peoples} | places


class Mask:
    """Replaces English names of countries, regions and peoples, and the groups' own names if capitalised."""

    def __init__(self, groups: Iterable[str] = ()) -> None:
        own = {name: "the group" for name in groups if len(name) > 2 and not name[0].islower()}
        self._by_first_word: dict[str, list[tuple[str, str]]] = {}
        for name, stand_in in sorted((own | _stand_ins()).items(), key=lambda item: -len(item[0])):
            if first := re.match(r"\w+", name):
                self._by_first_word.setdefault(first[0], []).append((name, stand_in))

    def __call__(self, text: str) -> str:
        masked, position = "", 0
        for word in re.finditer(r"\w+", text):
            for name, stand_in in self._by_first_word.get(word[0], ()) if word.start() >= position else ():
                end = word.start() + len(name)
                if text.startswith(name, word.start()) and not text[end : end + 1].isalnum():
                    masked += text[position : word.start()]
                    if stand_in.startswith("the "):
                        masked = masked[:-30] + re.sub(r"\b[Tt]he $", "", masked[-30:])
                    masked, position = masked + stand_in, end
                    break
        return re.sub("  +", " ", masked + text[position:]).strip()
