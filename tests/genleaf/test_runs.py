import json
import random
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from safetensors.numpy import load_file

import methodlab
from methodlab import InputError
from methodlab.backend import running, submitting
from methodlab.backend.experiment import Context
from methodlab.backend.methods.genleaf import choosing, example, figures, scripts, writing
from methodlab.backend.methods.genleaf.cases import Case
from methodlab.backend.methods.genleaf.engine import route
from methodlab.backend.methods.genleaf.settings import Train
from methodlab.backend.methods.genleaf.training import Card
from methodlab.backend.models.chat import Reply
from methodlab.backend.store import runs
from methodlab.backend.training import cards, grpo
from methodlab.backend.training.examples import Example, Speaker
from methodlab.backend.training.recipe import SMALL
from methodlab.backend.training.rollouts import Rollout
from tests.training import tiny


@pytest.fixture
def given(tmp_path):
    return {"model": tiny.made(tmp_path / "model"), "examples": 4, "embedding_steps": 2}


@pytest.fixture
def scripted(monkeypatch):
    """A tiny random model writes nothing valid, so GRPO's groups are drawn under constraints."""

    def sample(trainee, tasks, each, most, seed, depths, show):
        speaker = Speaker(trainee.model, 1000)
        drafts = [writing._Held(t.tokens, (2, 2), speaker, 1.0, n) for t in tasks for n in range(each)]
        with trainee.writing() as model:
            list(model.write(drafts))
        return [
            Rollout(
                tasks[n // each],
                n // each,
                trainee.model.decode(d.tokens),
                Example(d.prompt + d.tokens, len(d.prompt)),
            )
            for n, d in enumerate(drafts)
        ]

    monkeypatch.setattr(grpo, "sample", sample)


def test_a_held_out_circuit_is_not_trained_on_under_another_name(composed):
    cases = [case for case in composed.cases.values() if case.rows]
    twin = composed.case("aoi21").renumbered(random.Random(0)).model_copy(update={"name": "twin"})
    training, held = choosing.divided(composed, [*cases, twin], Train(held_out=["AOI21"]), 0)
    assert [case.name for case in held] == ["aoi21"] and len(training) == len(cases) - 1
    training, held = choosing.divided(composed, cases, Train(held_out=["aoi21"], evaluate_on="validation"), 0)
    assert "aoi21" not in [case.name for case in (*training, *held)]


def test_a_prompt_tells_nothing_of_the_golden_order(composed):
    case = composed.case("aoi221")
    goldens = [scripts.Script.plain(case.shape), scripts.Script.random(case.shape, random.Random(1))]
    asked = [
        writing.request(case.model_copy(update={"golden": g}).renumbered(random.Random(0))) for g in goldens
    ]
    assert asked[0] == asked[1] != writing.request(case.renumbered(random.Random(1)))
    assert "A1" not in asked[0][0]["content"]


def test_a_run_trains_resumes_and_its_adapter_lays_out_new_cells(given, scripted, cancel_at, tmp_path):
    given |= {"grpo_steps": 2, "grpo_batch": 1, "group": 3}
    whole = methodlab.run("genleaf.train", "smoke", **given)
    assert whole.metrics["genleaf"]["valid_rate"]["value"] == 0 and "under constraints" in whole.warnings[0]
    wire = {
        arm: whole.metrics[arm]["wirelength"]["value"] for arm in ("genleaf", "random", "annealing", "golden")
    }
    assert min(wire.values()) == wire["golden"] and "comes from annealing" in whole.data["notes"][0]
    taught = [json.loads(line) for line in Path(whole.artifacts["dataset"]).read_text().splitlines()]
    assert all(scripts.valid(row["script"], (2, 2)) for row in taught)
    assert whole.data["layouts"][0]["case"]["name"] not in {row["cell"] for row in taught}
    weights = load_file(f"{whole.artifacts['adapter']}/adapter_model.safetensors")
    assert all(
        each.shape[1] == 32 and each.any(0).all() for name, each in weights.items() if "lora_B" in name
    )

    cancel_at(lambda state: state["stage"] == "GRPO")
    assert methodlab.run("genleaf.train", "smoke", **given).status == "cancelled"
    resumed = running.work_on(submitting.retry(runs.latest()[0].id).id)
    again = load_file(f"{resumed.artifacts['adapter']}/adapter_model.safetensors")
    assert all(again[name] == pytest.approx(each, abs=1e-4) for name, each in weights.items())

    (tmp_path / "a.zip").write_bytes(cards.zipped(Path(whole.artifacts["adapter"])))
    new = {"adapter": tmp_path / "a.zip", "cells": example.write(tmp_path), "constrained": True}
    made = methodlab.run("genleaf.generate", "smoke", **new, only=["aoi21"])
    (own,) = made.data["layouts"]
    assert len(own["candidates"]) == 2 and "no cell with over 2 units" in made.warnings[0]
    assert made.metrics["genleaf"]["valid_rate"]["value"] is None
    with pytest.raises(InputError, match="trained in finger mode"):
        methodlab.run("genleaf.generate", **new, only=["half_adder"])


def test_block_mode_trains_on_composed_circuits_and_exports_gds(given):
    run = methodlab.run("genleaf.train", "smoke", **given, composed=4, most_units=3)
    assert "GRPO changed nothing" in run.warnings[0]
    archive = zipfile.ZipFile(run.artifacts["gds"])
    (name,) = json.loads(archive.read("connectivity.json"))["layouts"]
    assert name.endswith("local-search.gds") and archive.read(name).startswith(b"\0\6\0\2")


def test_a_layout_is_scored_beside_a_script_of_your_own():
    text = scripts.Script.plain((1, 5)).mirrored().text
    run = methodlab.run("genleaf.score", "smoke", script=text)
    assert (
        run.metrics["script"]["vias"]
        == run.metrics["golden"]["vias"]
        == {"value": 36, "low": None, "high": None}
    )
    case = Case.model_validate(run.data["layouts"][0]["case"])
    assert len(figures.drawing(case, route(case, case.golden), 9).data) == 7


def test_a_chat_models_scripts_are_parsed_and_none_is_made_up_for_it(monkeypatch):
    replies = [Reply(text=f"```python\n{scripts.Script.plain((2, 2)).text}\n```"), Reply(text="exit()")]
    chat = SimpleNamespace(complete=lambda asked, progress: replies * (len(asked) // 2))
    monkeypatch.setattr(Context, "chat", lambda context, name: chat)
    run = methodlab.run("genleaf.generate", "smoke", writer="openai:x", only=["aoi2", "aoi21"])
    assert (
        run.metrics["genleaf"].keys() == {"valid_rate"}
        and run.metrics["genleaf"]["valid_rate"]["value"] == 0.25
    )
    assert ["genleaf" in each["scripts"] for each in run.data["layouts"]] == [True, False]
    assert "no valid script for 1 cell, such as aoi21" in run.warnings[0]


@pytest.mark.slow
@pytest.mark.model
def test_the_smoke_preset_and_a_chat_writer_run_on_real_models():
    assert methodlab.run("genleaf.generate", "smoke").metrics["genleaf"]["wirelength"]["value"] > 0
    run = methodlab.run("genleaf.generate", "smoke", writer=SMALL, only=["aoi2"])
    assert run.metrics["genleaf"]["valid_rate"]["high"] > 0


def test_a_card_of_format_1_is_read():
    card = Card.read(Path(__file__).parent.parent / "formats" / "genleaf-card-1")
    assert (card.mode, card.most_units) == ("finger", 5)
