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
@pytest.mark.filterwarnings("default::UserWarning")
def test_the_interview_and_both_forms_through_a_real_server():
    with transformers_serve(hub.DEFAULT_CHAT, "--dtype", "float32") as url:
        save_endpoint(name="serve", base_url=url, concurrency=1, timeout=900)
        study = Study.create("real", SPEC | GOAL, f"serve:{hub.DEFAULT_CHAT}")
        study.import_trials([{k: round(v) for k, v in row.items()} for row in rows(3)])
        print(questions := study.questions())
        assert len(questions) == 2
        assert len(study.ranking()) == 3 and study.labels()
        print(study.summary(), study.labels(), study._exported()["checks"])
        study.configure(form="scalar", votes=1)
        assert len(study.ranking()) == 3 and study._exported()["ratings"]
        print(study._exported()["ratings"])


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
