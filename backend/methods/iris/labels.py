"""What is known of each photo: from a table, COCO's annotation files, or text files beside the photos."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ...errors import InputError
from ...files import splits
from ...files.albums import Album
from ...files.cells import listed, quoted
from ...files.conversations import CHAT, PROMPT, REPLY, Columns, Roles, turns
from ...files.decoding import decode
from ...files.tables import read_table
from ...wording import count
from .cells import items_in, texts_in

ROLES: Roles = {
    "image": ("image", "photo", "file name", "file", "path", "image path", "picture", "images", "image id"),
    "question": PROMPT,
    "answer": ("answer", "answers", "caption", "captions", *REPLY, "description", "text"),
    "objects": ("objects", "object", "labels", "classes", "categories", "tags"),
    "messages": CHAT["messages"],
    "credit": ("credit", "flickr url", "attribution"),
    "licence": ("licence", "license"),
}
EXPECTED = [names[0] for names in ROLES.values()]
_TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
_NOTHING = ("none", "nothing", "-")
_COCO_PARTS = {"train": splits.TRAIN, "val": splits.TEST, "test": splits.TEST}

Warn = Callable[[str], object]


@dataclass
class Label:
    #: As it was written, until it has been found among the photos.
    image: str
    #: Empty for a caption.
    question: str = ""
    answers: list[str] = field(default_factory=list)
    #: None where nobody listed them.
    objects: list[str] | None = None
    part: str = splits.TRAIN
    credit: str = ""


def labels_of(album: Album, file: Path | None, columns: Mapping[str, str], warn: Warn) -> list[Label]:
    """At least one for each photo. Without a `file`, those among the photos are read."""
    given = list(_read(file.name, file, columns)) if file else list(_beside(album, columns, warn))
    found, missing = [], []
    for label in given:
        if path := album.find(label.image):
            label.image = path
            found.append(label)
        else:
            missing.append(quoted(label.image))
    if missing := list(dict.fromkeys(missing)):
        if not found:
            raise InputError(
                f"None of the labels' photos is in {album.name}: they name {listed(missing, 3)}, and it "
                f"holds {listed([quoted(path) for path in album.photos], 3)}."
            )
        warn(f"{album.name} lacks {count(len(missing), 'labelled photo')}: {listed(missing)}.")
    named = {label.image for label in found}
    return found + [Label(path) for path in album.photos if path not in named]


def tables_in(album: Album) -> list[str]:
    return [path for path in album.others if path.lower().endswith(_TABLES)]


def _beside(album: Album, columns: Mapping[str, str], warn: Warn) -> Iterator[Label]:
    stems = {str(PurePosixPath(path).with_suffix("")): path for path in album.photos}
    for path in album.others:
        if path.lower().endswith(".txt") and (photo := stems.get(path[:-4])):
            lines = decode(album.content(path), path)[0].splitlines()
            # A detector's box files have the same names, and only numbers in them.
            yield Label(photo, answers=[line.strip() for line in lines if re.search(r"[^\W\d_]{2}", line)])
    unread, read = [], False
    for path in tables_in(album):
        try:
            found = list(_read(path, album.content(path), columns))
        except _NoImageColumn as error:
            unread.append(str(error))
            continue
        read, folder = True, PurePosixPath(path).parent
        for label in found:  # train/metadata.csv means the photos in train/
            label.image = near if album.holds(near := str(folder / label.image)) else label.image
        yield from found
    if unread and not read:
        warn(f"No table of labels was read. {unread[0]}")


class _NoImageColumn(InputError):
    """A table that is about something else."""


def _read(name: str, source: Path | bytes, chosen: Mapping[str, str]) -> Iterator[Label]:
    if (document := coco_document(name, source)) is not None:
        try:
            return iter(_coco(document, name))
        except (LookupError, TypeError, AttributeError) as error:
            raise InputError(f"{name} is not a whole COCO annotation file ({error!r:.80}).") from None
    table = read_table(source, name=name, expect=[*filter(None, chosen.values()), *EXPECTED, "split"])
    about = chosen.get("image") or table.find(*ROLES["image"])
    try:
        table.require(*[about] if about else ROLES["image"][:3])
    except InputError as error:
        raise _NoImageColumn(str(error)) from None
    return _rows(Columns(table, ROLES, chosen))


def coco_document(name: str, source: Path | bytes) -> dict[str, Any] | None:
    with suppress(ValueError, RecursionError, OSError):  # the table reader names the cause
        if name.lower().endswith(".json"):
            document = json.loads(source if isinstance(source, bytes) else source.expanduser().read_bytes())
            if isinstance(document, dict) and {"images", "annotations"} <= document.keys():
                return document
    return None


def _coco_part(text: str) -> str:
    """COCO's test labels are not public, so its val photos are the held-out ones."""
    found = re.search(r"(train|val|test)20\d\d", text.lower())
    return _COCO_PARTS[found[1]] if found else splits.TRAIN


def _coco(document: Mapping[str, Any], name: str) -> list[Label]:
    classes = {each["id"]: str(each["name"]) for each in document.get("categories", [])}
    boxes = any("category_id" in each for each in document["annotations"])
    licences = {each.get("id"): each.get("name", "") for each in document.get("licenses", [])}
    labels = {
        each["id"]: Label(
            str(each["file_name"]),
            objects=[] if boxes else None,
            part=_coco_part(name),
            credit=_credit([each.get("flickr_url"), licences.get(each.get("license"))]),
        )
        for each in document["images"]
    }
    for each in document["annotations"]:
        if label := labels.get(each["image_id"]):
            label.answers += [each["caption"].strip()] if each.get("caption") else []
            if label.objects is not None and "category_id" in each:
                label.objects.append(classes[each["category_id"]])
    return list(labels.values())


def _credit(parts: Sequence[object]) -> str:
    return ", ".join(str(part) for part in parts if part)


def _rows(columns: Columns) -> Iterator[Label]:
    columns.require("image")
    table, cells = columns.table, {role: columns.texts(role) for role in ROLES}
    if not (parts := splits.named(table)):
        coco = table.find("coco split")
        parts = [_coco_part(text or "") for text in (table.texts(coco) if coco else [""] * len(table))]
    for row, part in enumerate(parts):
        own = {role: texts[row] for role, texts in cells.items()}
        if len(images := texts_in(own["image"])) != 1:
            fault = "names several photos, and a row takes one" if images else "names no photo"
            raise InputError(f"{columns.where(row, 'image')} {fault}.")
        question, answers = own["question"], texts_in(own["answer"])
        # LLaVA's layout. Later turns rest on the earlier ones, so only the first exchange stands alone.
        if said := turns(own["messages"], columns.where(row, "messages")):
            question = next((each["content"] for each in said if each["role"] == "user"), "")
            answers = [each["content"] for each in said if each["role"] == "assistant"][:1]
        objects = [each for each in items_in(own["objects"]) if each.casefold() not in _NOTHING]
        yield Label(
            images[0],
            question.replace("<image>", "").strip(),
            list(filter(None, answers)),
            objects if own["objects"] else None,
            part,
            _credit([own["credit"], own["licence"]]),
        )
