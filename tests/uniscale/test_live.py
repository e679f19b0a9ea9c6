import re

import pytest

import methodlab
from methodlab import InputError, Router
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.uniscale import figures
from methodlab.backend.methods.uniscale.live import read_questions
from methodlab.backend.methods.uniscale.settings import SMALL, Live
from methodlab.backend.store import runs
from tests.chat_server import ChatServer, completion, error, prompt_of

MODELS = [{"name": f"openai:{n}", "price_in": p, "price_out": p} for n, p in (("weak", 1e3), ("strong", 1e4))]


def reply(body):
    """The weak model is one out. A search takes two steps, and the judge knows the answer."""
    prompt = prompt_of(body)
    number = int(re.search(r"Double (\d+)", prompt)[1])
    if "To be judged" in prompt:
        return f'{{"score": {9 if str(2 * number) in prompt else 1}}}'
    result = 2 * number + (body["model"] == "weak")
    if "next step" in prompt and "Steps so far" not in prompt:
        return f"{number} * 2 = {result}\n\nAnd on it goes."
    return f"{number} + {number} = {result}\n\nAnswer: {result}"


@pytest.fixture
def server(monkeypatch):
    with ChatServer(reply) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.url)
        yield running


@pytest.fixture
def live(server, tmp_path):
    def run(answers=True, **settings):
        rows = [f"Double {n}.,{2 * n if answers else ''}" for n in range(20, 30)]
        (tmp_path / "questions.csv").write_text("\n".join(["Question,Answer", *rows]))
        fixed = {"questions": tmp_path / "questions.csv", "models": MODELS, "trees": [1], "candidates": [1]}
        return methodlab.run("uniscale.live", **(fixed | settings))

    return run


def value(run, arm, metric):
    return run.metrics[arm][metric]["value"]


def test_it_learns_the_better_model_and_goes_on_from_its_policy(live):
    run = live(compare="all")
    assert [value(run, arm, "accuracy") for arm in ("cheapest", "largest", "best-fixed")] == [0, 1, 1]
    assert value(run, "largest", "cost") == pytest.approx(0.15)
    assert all(figure.data for figure in figures.figures(runs.get(run.id)))
    again = live(policy=run.artifacts["policy"], compare="none")
    assert value(again, "uniscale", "accuracy") == 1
    assert all(figure.data for figure in figures.figures(runs.get(again.id)))
    router = Router.load(again.artifacts["policy"])
    choice = router.answer("Double 50.")
    assert choice.text.endswith("Answer: 100")
    router.learn(choice.id)


def test_a_search_pays_for_its_steps_and_its_judge(live, server):
    judge = {"name": "openai:judge", "price_in": 100, "price_out": 100, "answers": False}
    run = live(
        models=[MODELS[1], judge], verifier="openai:judge", candidates=[2], kept=[1], compare="all", count=1
    )
    point = runs.get(run.id).data["fixed"][1]
    # Two steps of two candidates. The two are alike, and so are judged in one call.
    assert point["accuracy"] == 1 and point["cost"] == pytest.approx(4 * 0.15 + 2 * 0.0015)
    assert not any("on it goes" in prompt_of(body) for body in server.requests)


def test_without_answers_the_verifier_teaches_it(live):
    run = live(answers=False)
    assert value(run, "uniscale", "accuracy") is None
    assert value(run, "uniscale", "reward") > value(run, "cheapest", "reward") + 0.3
    assert figures.frontier(runs.get(run.id)).data
    with pytest.raises(InputError, match="row 2 has no answer"):
        live(answers=False, verifier="none")


def test_a_failed_call_is_no_wrong_answer_and_another_model_steps_in(live, server):
    server.reply = lambda body: error(400, "too long") if body["model"] == "weak" else reply(body)
    run = live(verifier="none")
    assert value(run, "uniscale", "accuracy") == 1 and value(run, "uniscale", "failures") == 0
    assert value(run, "cheapest", "accuracy") is None and value(run, "cheapest", "failures") == 10
    assert any("None counts as a wrong answer" in warning for warning in run.warnings)
    assert all(figure.data for figure in figures.figures(runs.get(run.id)))


def test_after_an_outage_no_finished_call_is_repeated(live, server):
    server.reply = lambda body: error(401, "bad key") if "Double 25" in prompt_of(body) else reply(body)
    stopped = live(compare="none")
    assert stopped.status == "failed" and "HTTP 401" in stopped.error
    server.reply, before = reply, len(server.requests)
    assert live(compare="none").status == "succeeded" and len(server.requests) - before == 5


def test_the_budget_is_kept_and_what_was_learnt_is_saved(live, server):
    run = live(budget=1.5, max_tokens=8)
    paid = sum(0.15 if body["model"] == "strong" else 0.015 for body in server.requests)
    assert 0 < paid <= 1.5 and runs.get(run.id).data["spent"] == pytest.approx(paid)
    assert "Stopped after" in run.warnings[0] and Router.load(run.artifacts["policy"]).models


def test_cut_off_replies_are_pointed_out(live, server):
    server.reply = lambda body: completion(reply(body), "length")
    assert "1 of 1 attempt had a reply cut off. Raise max_tokens." in live(count=1, compare="none").warnings


def test_right_answers_are_read_as_the_table_writes_numbers():
    table = read_table(b"question;answer\na;1,5\nb;1.200\nc;n/a")
    assert [gold for _, gold in read_questions(table, Live())] == ["1.5", "1200", None]


def test_units_are_never_mixed(live):
    with pytest.raises(InputError, match="every model a price, or every model a size"):
        live(models=[MODELS[0], "openai:other-7b"])


@pytest.mark.slow
@pytest.mark.model
def test_a_real_model_answers_searches_and_judges():
    run = methodlab.run("uniscale.live", preset="smoke", compare="all", count=1, verifier=SMALL.name)
    assert all(point["cost"] > 0 for point in runs.get(run.id).data["fixed"])
    assert value(run, "uniscale", "failures") == 0 and not any("failed" in each for each in run.warnings)
