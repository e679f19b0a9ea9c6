"""Pictures that are encoded once give what transformers gives from the pixels."""

import pytest
import torch
from peft import PeftModel
from transformers import AutoModelForImageTextToText

from methodlab.backend.errors import ModelError
from methodlab.backend.models import pictures
from methodlab.backend.models.pictures import Picture
from methodlab.backend.training import losses
from methodlab.backend.training.recipe import Recipe
from methodlab.backend.training.seeing import SeeingTrainee
from tests.training import tiny as texts

from . import tiny


def picture(seed):
    return Picture(str(seed), lambda: tiny.photo(seed))


def inputs_of(trainee, question, photo):
    asked = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": question}]}]
    text = trainee.processor.apply_chat_template(asked, add_generation_prompt=True)
    return trainee.processor(text=[text], images=[[photo]], return_tensors="pt")


@pytest.mark.parametrize(
    ("kind", "tiles"), [("idefics3", False), ("idefics3", True), ("llava", False), ("llava_next", False)]
)
def test_scores_and_answers_are_those_of_plain_transformers_and_peft(tmp_path, kind, tiles):
    trainee = SeeingTrainee(tiny.made(tmp_path / "model", kind), tiles=tiles)
    trainee.fresh(Recipe(adapt="all"), 0)
    texts.stir(trainee)
    assert not any("vision" in name or "connector" in name or "projector" in name for name in trainee.trained)
    plain = AutoModelForImageTextToText.from_pretrained(tmp_path / "model")
    plain = PeftModel.from_pretrained(plain, trainee.save(tmp_path / "adapter")).eval()
    drafts = trainee.write([trainee.prompt("What is it?", picture(n)) for n in (0, 1)], 5)
    examples = [trainee.example("What is it?", picture(n), drafts[n].tokens) for n in (0, 1)]
    for n, ours in enumerate(losses.token_log_probs(trainee, examples)):
        inputs = inputs_of(trainee, "What is it?", tiny.photo(n))
        out = plain.generate(
            **inputs, max_new_tokens=5, do_sample=False, output_logits=True, return_dict_in_generate=True
        )
        assert out.sequences[0, -5:].tolist() == drafts[n].tokens
        assert torch.allclose(ours, torch.cat(out.logits).log_softmax(-1).amax(-1), atol=1e-4)
    assert drafts[0].tokens != drafts[1].tokens and trainee.eyes.encoded == 2


def test_embeddings_outlast_memory_and_the_process_and_a_damaged_one_is_made_again(model, home, monkeypatch):
    monkeypatch.setattr(pictures, "MOST_IN_MEMORY", 1)
    eyes = SeeingTrainee(model).eyes
    first = [eyes.embeddings(picture(n)) for n in (0, 1, 0)]
    assert eyes.encoded == 2 and torch.equal(first[0], first[2])
    next((home / "cache" / "pictures").iterdir()).write_bytes(b"cut")
    later = SeeingTrainee(model).eyes
    assert all(torch.equal(later.embeddings(picture(n)), first[n]) for n in (0, 1)) and later.encoded == 1


def test_an_earlier_adapter_is_recalled_and_put_away(model, tmp_path):
    trainee = SeeingTrainee(model)
    trainee.fresh(Recipe(), 0)
    groups = [[trainee.example("What <image> is it?", picture(0), trainee.words("A cat."))]]
    before, earlier = losses.scored(trainee, groups, 99), trainee.save(tmp_path / "earlier")
    texts.stir(trainee)
    after = losses.scored(trainee, groups, 99)
    with trainee.recalling(earlier):
        assert losses.scored(trainee, groups, 99) == before != after
    assert losses.scored(trainee, groups, 99) == after


def test_a_text_model_is_refused(tmp_path):
    with pytest.raises(ModelError, match="'llama' reads no pictures"):
        SeeingTrainee(texts.made(tmp_path))
