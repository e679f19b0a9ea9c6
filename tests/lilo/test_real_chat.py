"""Every chat path on a real model. These show that the paths work, not that a small model judges well."""

import warnings

import pytest

import methodlab
from methodlab import InputError, Study
from methodlab.backend.models import hub
from methodlab.backend.models.endpoints import save_endpoint
from tests.serve import TINY_MODEL, transformers_serve

from .conftest import SPEC, rows

pytestmark = pytest.mark.model
GOAL = {"goal": "I want as much gain as possible."}


@pytest.mark.slow
def test_a_model_too_small_to_judge_is_never_trusted_silently():
    with transformers_serve(TINY_MODEL, "--dtype", "float32") as url:
        save_endpoint(name="serve", base_url=url, extra_body={"max_tokens": 24})
        study = Study.create("tiny", SPEC | GOAL, f"serve:{TINY_MODEL}")
        study.import_trials(rows(2))
        with (
            warnings.catch_warnings(),
            pytest.raises((InputError, UserWarning), match=r"could not be read|may be noise|no summary"),
        ):
            warnings.simplefilter("error", UserWarning)
            study.ranking()


@pytest.mark.slow
@pytest.mark.parametrize(("form", "votes", "product"), [("pairwise", 2, "labels"), ("scalar", 1, "ratings")])
def test_a_round_through_a_real_server(form, votes, product):
    with transformers_serve(hub.DEFAULT_CHAT, "--dtype", "float32") as url:
        save_endpoint(name="serve", base_url=url, concurrency=1, timeout=900)
        study = Study.create("real", SPEC | GOAL, f"serve:{hub.DEFAULT_CHAT}", form=form, votes=votes)
        study.import_trials([{k: round(v) for k, v in row.items()} for row in rows(3)])
        if form == "pairwise":
            assert len(study.questions()) == 2
        assert len(study.ranking()) == 3
        exported = study._exported()
        assert exported[product]
        print(exported["summary"], exported[product], exported["checks"])


@pytest.mark.slow
def test_a_local_model_plays_the_decision_maker_and_proposes():
    model = f"local:{hub.DEFAULT_CHAT}"
    run = methodlab.run(
        "lilo.benchmark",
        "smoke",
        judge="builtin-light",
        speaker=model,
        model=model,
        methods=["llm-direct", "llm-two-step"],
        replicates=1,
        batch=2,
        feedback=1,
    )
    print(run.metrics, run.warnings)
    assert run.status == "succeeded" and all(arm["random_fill"]["value"] < 1 for arm in run.metrics.values())
