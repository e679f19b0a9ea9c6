import itertools
import random

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab import InputError
from methodlab.backend.methods.genleaf import bayes, embedding, engine, rewards, scripts, search
from methodlab.backend.methods.genleaf.cases import Block, Case, Finger, Pin
from methodlab.backend.methods.genleaf.engine import route
from methodlab.backend.methods.genleaf.scripts import Script
from tests.training import tiny

SEEDS = st.integers(0, 10**6)
ROWS = [["VPWR B Y", "Y A VPWR"], ["VGND B n", "n A Y"]]
NAND = Case(name="nand", rows=[[Finger(*f.split()) for f in row] for row in ROWS], supplies=("VPWR", "VGND"))


def test_lehmer_codes_round_trip():
    assert scripts.from_lehmer([0] * 5) == [0, 1, 2, 3, 4] and scripts.lehmer([2, 0, 1]) == [2, 0, 0]
    for order in (each for n in range(1, 7) for each in itertools.permutations(range(n))):
        assert tuple(scripts.from_lehmer(scripts.lehmer(order))) == order


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("import os\nplace(order=[0,1], flip=[0,0])\nroute()", "Nothing else is allowed"),
        ("place(order=[0,1], flip=[0,0])", "Nothing else is allowed"),
        ("os.place(order=[0,1], flip=[0,0])\nroute()", "Nothing else is allowed"),
        ("place(order=[0,print(1)], flip=[0,0])\nroute()", "only whole numbers"),
        ("place(order=[0,a.b], flip=[0,0])\nroute()", "only whole numbers"),
        ("place(order=range(2), flip=[0,0])\nroute()", "must be a list"),
        ("place(order=[0,0], flip=[0,0])\nroute()", "repeats 0 and lacks 1"),
        ("place(order=[0,2], flip=[0,0])\nroute()", "lacks 1"),
        ("place(order=[0,1,2], flip=[0,0])\nroute()", "3 entries"),
        ("place(order=[0,1], flip=[0,2])\nroute()", "only 0 and 1"),
        ("place(order=[0,1], **x)\nroute()", "order= and flip="),
        ("place(" + "[" * 900, "cannot be parsed"),
        ("\0", "cannot be parsed"),
    ],
)
def test_a_faulty_script_is_refused_with_its_reason(text, reason, capsys):
    with pytest.raises(InputError, match=reason):
        scripts.parse(text, (1, 2))
    assert not capsys.readouterr().out


@given(SEEDS, st.sampled_from([(1, 3), (2, 2), (2, 12)]))
def test_a_scripts_text_reads_back_and_constraints_allow_only_what_parses(seed, shape):
    text = (script := Script.random(shape, rng := random.Random(seed))).text
    assert scripts.parse(f"Here:\n```python\n{text}  # done\n```", shape) == script
    assert all(scripts.begins_one(text[:n], shape) for n in range(len(text) + 1))
    place = rng.choice([n for n, c in enumerate(text) if c.isdigit()])
    changed = text[:place] + rng.choice("0123,") + text[place + 1 :]
    assert scripts.begins_one(changed, shape) == (
        bool(own := scripts.valid(changed, shape)) and own.text == changed
    )
    assert not scripts.begins_one(text + " ", shape)


def test_both_modes_by_hand():
    assert route(NAND, Script.plain((2, 2)))[:4] == (1, 0.46, 2, 1.38)
    # The N row no longer abuts, so a slot is left empty: Y is at points 2 and 4, and n at 2 and 6.
    assert route(NAND, Script(((0, 1), (0, 1)), ((0, 0), (0, 1))))[:4] == (2, 1.38, 4, 1.84)
    block = Block("b", 1000, 2000, (Pin("A", "x", 200, 1000, 3),))
    row = Case(name="row", blocks=(block, block))
    assert route(row, Script.plain((1, 2)))[:4] == (1, 1 + 2 * 1.56, 6, 2)
    assert route(row, Script(((0, 1),), ((1, 0),))).wirelength == pytest.approx(0.4 + 2 * 1.56)


@given(SEEDS)
def test_mirroring_and_renumbering_change_no_metric_and_tracks_equal_the_peak_density(composed, seed):
    rng = random.Random(seed)
    for case in (rng.choice(list(composed.cases.values())), *composed.composed(1, 7, rng)):
        layout = route(case, script := Script.random(case.shape, rng))
        again = case.model_copy(update={"golden": script}).renumbered(rng)
        assert route(again, again.golden)[:4] == layout[:4] and again.signature() == case.signature()
        mirror = route(case, script.mirrored())
        # A net may take another track when read from the right, which changes block mode's stubs alone.
        assert mirror[:4] == layout[:4] if case.rows else (mirror[0], mirror[2]) == (layout[0], layout[2])
        gap, trunks = engine.GRID if case.rows else engine.PITCH, layout.trunks.values()
        assert layout.tracks == max(
            (sum(t.left <= o.left < t.right + gap for t in trunks) for o in trunks), default=0
        )
        assert all(
            a.track != b.track or b.left >= a.right + gap
            for a, b in itertools.combinations(sorted(trunks), 2)
        )


def test_different_circuits_have_different_signatures(composed):
    assert len({case.signature() for case in composed.cases.values()}) == len(composed.cases) > 20


def test_no_search_worsens_or_beats_trying_everything(composed):
    case, rng = composed.case("aoi21"), random.Random(0)
    cost = search.cost_of(case)
    least, start = cost(search.exhaustive(case.shape, cost)), Script.random(case.shape, rng)
    optimiser, bests = bayes.Optimiser(case.shape, lambda found: list(map(cost, found)), rng), []
    for _ in range(5):
        bests.append(cost(optimiser.best))
        optimiser.step()
    assert (
        bests == sorted(bests, reverse=True) and bests[0] > bests[-1] >= least and len(optimiser.seen) == 32
    )
    assert (
        cost(search.annealed(start, cost, 2000, rng))
        == cost(search.polished(start, cost, 2000, rng))
        == least
    )


def test_the_embedding_learns_the_metrics_of_a_cell_it_has_not_seen(composed, tmp_path):
    cases = [composed.case(name) for name in ("aoi21", "aoi3", "oai22", "oai21")]
    layouts = [embedding.placements(case, random.Random(0)) for case in cases]
    torch.manual_seed(0)
    networks = embedding.Embedding(), embedding.fit(cases[:3], layouts[:3], 60, tiny.context(tmp_path))
    before, after = (embedding.Likeness(each, cases[3], layouts[3]) for each in networks)
    assert after.agreement() > max(before.agreement(), 0.6)
    like = after(layouts[3][:5], layouts[3][:5])
    assert like == pytest.approx(like.T, abs=1e-5) and np.diag(like) == pytest.approx(1, abs=1e-5)


def test_advantages_by_hand():
    good, bad = (engine.Layout(t, w, 4, 1, [], {}, {}) for t, w in ((1, 1.0), (3, 2.0)))
    assert rewards.advantages([good, None, bad], [0.9, 0.5]) == pytest.approx([13 / 15, -28 / 15, -13 / 15])
    assert rewards.advantages([good, good], [0.5, 0.5], centred=False).tolist() == [0.5, 0.5]
    assert rewards.advantages([None, None], []).tolist() == [0, 0]
