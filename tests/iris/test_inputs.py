import json

import pytest

from methodlab.backend.errors import InputError
from methodlab.backend.methods.iris.questions import collected, divided
from methodlab.backend.methods.iris.settings import QUESTION, Sift
from tests.training.tiny import context

from . import tiny


def read(album, files, **settings):
    (album / "labels.csv").unlink(missing_ok=True)
    for name, content in files.items():
        (album / name).write_text(content if isinstance(content, str) else json.dumps(content))
    found = collected(Sift(images=album, **settings), told := context(album), ())
    return {each.image: each for each in found.questions}, " ".join(told.warnings)


COCO = {"images": [{"id": 7, "file_name": "0.png"}], "categories": [{"id": 1, "name": "bed"}]}
TALK = [{"from": "human", "value": f"<image>\n{QUESTION}"}, {"from": "gpt", "value": "A cat."}]


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "File name;Caption;Objects\n0.PNG;A cat.;Beds"},
        {"a.csv": "image,answer,objects\n0,['A cat.'],\"['bed', 'kitten']\""},
        {"a.jsonl": {"image": "elsewhere/0.png", "captions": ["A cat."], "objects": ["bed"]}},
        {"a.json": [{"image": "0.png", "conversations": TALK, "objects": "cat|bed"}]},
        {"0.txt": "A cat.\n", "1.txt": "3 0.5 0.5", "a.csv": "photo,labels\n0.png,bed", "other.json": ["x"]},
        {
            "captions_train2017.json": COCO | {"annotations": [{"image_id": 7, "caption": "A cat. "}]},
            "instances_train2017.json": COCO | {"annotations": [{"image_id": 7, "category_id": 1}]},
        },
    ],
)
def test_every_layout_gives_the_same_question(album, files):
    (album / "z.csv").write_text("image,objects\n2.png,cat\n3.png,none")
    found, warned = read(album, files)
    first = found["0.png"]
    assert (first.text, first.answers, first.objects) == (QUESTION, ("A cat.",), {"cat", "bed"})
    assert (found["1.png"].answers, found["1.png"].objects, found["3.png"].objects) == ((), None, set())
    assert len(found) == 6 and not warned


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": "image,answer\nx.png,A cat."}, "they name 'x.png', and it holds '0.png'"),
        ({"a.csv": "image,answer\n0.png,A cat.\n,A dog."}, "row 3, column 'image' names no photo"),
        ({"a.csv": "image,split\n0.png,later"}, "'later' is none of train"),
        ({"a.json": COCO | {"annotations": [{"image_id": 7, "category_id": 2}]}}, "not a whole COCO"),
        ({f"{n}.png": "text" for n in range(4)}, "4 of 6 photos cannot be read. 0.png is damaged"),
    ],
)
def test_bad_labels_and_photos_are_named(album, files, cause):
    with pytest.raises(InputError, match=cause):
        read(album, files)


def test_a_few_corrupt_or_missing_photos_are_left_out_with_their_names(album):
    found, warned = read(album, {"1.png": "text", "a.csv": "image,answer\n0.png,A cat.\n9.png,A dog."})
    assert len(found) == 5 and "1.png is damaged" in warned and "lacks 1 labelled photo: '9.png'" in warned
    assert "has no column 'image'" in read(album, {"a.csv": "what,answer\n0.png,A cat."})[1]
    assert read(album, {}, columns={"image": "what"})[0]["0.png"].answers == ("A cat.",)


@pytest.mark.parametrize("evaluate_on", ["test", "validation"])
def test_no_held_out_photo_trains_even_as_a_copy_or_with_another_question(album, evaluate_on):
    (album / "copy.bmp").write_bytes(tiny.saved(tiny.photo(4), "BMP"))
    rows = [f"{n}.png,Why?,So." for n in range(6)] + ["copy.bmp,Why?,So."]
    (album / "more.csv").write_text("\n".join(["image,question,answer", *rows]))
    settings = Sift(images=album, evaluate_on=evaluate_on)
    questions = collected(settings, context(album), ()).questions
    parts = divided(questions, settings, 0)
    training = {each.image for each in (*parts.warm_up, *parts.sifted)}
    assert len(training) == 4 - (evaluate_on != "test") and not any(each.answers for each in parts.sifted)
    assert not training & {"4.png", "5.png", "copy.bmp", *(each.image for each in parts.held)}
