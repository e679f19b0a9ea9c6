import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from methodlab import InputError
from methodlab.backend.files.tables import read_table
from methodlab.backend.methods.caft import components, example
from methodlab.backend.methods.caft.ablation import ablating, projected
from methodlab.backend.methods.caft.autoencoders import Autoencoder
from methodlab.backend.methods.caft.contrasts import Contrast
from methodlab.backend.methods.caft.directions import basis, chosen
from methodlab.backend.methods.caft.finding import Search
from methodlab.backend.methods.caft.settings import Find
from methodlab.backend.training import losses
from tests.training import tiny


def search(models, tmp_path, kind="llama"):
    return Search(Find(model=models[kind], example_rows=8, epochs=1, batch=4), tiny.context(tmp_path))


@given(st.integers(0, 999), st.integers(1, 5))
def test_the_projection_is_one_and_duplicates_add_nothing(seed, rank):
    rng = np.random.default_rng(seed)
    vectors, h = rng.normal(size=(rank, 12)), torch.tensor(rng.normal(size=(3, 12)), requires_grad=True)
    q = torch.tensor(basis(np.vstack([vectors, -2 * vectors, vectors.sum(0)])))
    assert torch.allclose(q.T @ q, torch.eye(rank).double())
    once = projected(h, q)
    assert torch.allclose(projected(once, q), once) and (once @ q).norm() < 1e-12 * h.norm()
    (slope,) = torch.autograd.grad(once.sin().sum(), h)
    assert slope.norm() > 0.1 and (slope @ q).norm() < 1e-12
    assert torch.allclose(projected(h, q, 3.0) @ q, torch.tensor(3.0).double())


@pytest.mark.parametrize("kind", ["llama", "gpt2", "opt"])
def test_the_stream_loses_the_direction_and_no_hook_outlives_a_failure(models, tmp_path, kind):
    own = search(models, tmp_path, kind)
    trainee, examples, vector = (
        own.trainee,
        own.task.examples[:2],
        np.random.default_rng(0).normal(size=(1, 32)),
    )
    before = trainee.states(examples, [0, 2])[0]
    with pytest.raises(ZeroDivisionError), ablating(trainee, {0: vector, 2: vector}):
        inside = trainee.states(examples, [0, 2])[0]
        raise ZeroDivisionError
    assert np.abs(inside[:, 1:].numpy() @ vector.T).max() < 1e-3 < np.abs(before.numpy() @ vector.T).max()
    assert torch.equal(inside[:, 0], before[:, 0])  # the first token is left alone
    assert torch.equal(trainee.states(examples, [0, 2])[0], before)


def test_with_no_directions_training_is_plain(models, tmp_path):
    own, found = search(models, tmp_path), []
    for removed in (None, {}, {1: np.ones((1, 32))}):
        own.trainee.fresh(own.settings, 0)
        with own.trainee.tapped({}) if removed is None else ablating(own.trainee, removed):
            own.fit(tiny.context(tmp_path))
        found.append(torch.nn.utils.parameters_to_vector(own.trainee.trained.values()))
    assert torch.equal(found[0], found[1]) and not torch.equal(found[0], found[2])


def test_pca_finds_a_planted_direction_and_says_when_there_is_none():
    rng = np.random.default_rng(0)
    base, (varying, shift) = rng.normal(size=(1, 400, 8)), np.eye(8)[[2, 5]]
    tuned = base + 3 * rng.normal(size=(1, 400, 1)) * varying + 9 * shift + 0.05 * rng.normal(size=base.shape)
    halves = [(base[:, :150], tuned[:, :150]), (base[:, 150:], tuned[:, 150:])]
    first, _, mean = components.principal(iter(halves), [4], 8, 2)
    assert (first.id, mean.id) == ("4-component-1", "4-shift")
    assert first.vector @ varying > 0.999 and mean.vector @ shift > 0.99
    with pytest.raises(InputError, match="no difference"):
        components.principal(iter([(base, base)]), [4], 8, 2)


def test_contrast_directions_make_the_class_means_equal_at_the_marked_word(models, tmp_path):
    own = search(models, tmp_path)
    contrast, decode = own.contrast, own.trainee.model.decode
    assert decode(contrast.examples[0].tokens[: contrast.places[0][0].stop]).endswith(": She")
    with ablating(own.trainee, chosen(contrast.directions(own.trainee, [0, 2]))):
        states = contrast.states(own.trainee, [2])[~contrast.held]
    she = contrast.labels[~contrast.held] == "she"
    assert np.abs(states[she].mean(0) - states[~she].mean(0)).max() < 1e-3
    with pytest.raises(InputError, match="Mark as many"):
        Contrast.read(
            read_table(b"text,label\n[a] [b],x\n[c],y", name="c.csv"), own.task.speaker, own.settings
        )


def test_an_attribution_is_the_slope_of_scaling_its_latent(models, tmp_path):
    own, rng = search(models, tmp_path), np.random.default_rng(0)
    encoder, decoder = rng.normal(size=(2, 5, 32)).astype("f")
    save_file({"W_enc": encoder.T.copy(), "W_dec": decoder}, tmp_path / "lens")
    np.savez(tmp_path / "linear.npz", **{"encoder.weight": encoder, "decoder.weight": decoder.T})
    sae, other = (Autoencoder.read(tmp_path / name, 32, 0) for name in ("lens", "linear.npz"))
    assert (sae.encoder == other.encoder).all() and (sae.decoder == other.decoder).all()
    trainee, items = own.trainee, own.task.train[:3]
    found = sae.attributions(trainee, items, 1, 999, lambda done: None)
    trainee.network.double()

    def margin(size):
        def tap(h):
            active = torch.relu(h @ torch.tensor(encoder[3]).double())
            active[:, 0] = 0
            return h + size * active[..., None] * torch.tensor(decoder[3])

        with trainee.tapped({1: tap}):
            return sum(a - b for a, b in losses.scored(trainee, [item.options for item in items], 999))

    assert found[3] and found[3] == pytest.approx((margin(1e-5) - margin(-1e-5)) / 2e-5, rel=0.02)
    with pytest.raises(InputError, match="width is 16"):
        Autoencoder.read(tmp_path / "lens", 16, 0)


def test_the_examples_conflict_rows_conflict_and_are_new():
    table = example.table(256)
    rows = list(zip(*map(table.texts, ("prompt", "label", "split")), strict=True))
    assert all(
        (prompt.startswith("Review: She") == (label == "A")) != ("ood" in part)
        for prompt, label, part in rows
    )
    assert len({prompt.split(" ", 2)[2] for prompt, *_ in rows}) == len(rows)
    assert [label for _, label, part in rows if part == "ood"].count("A") == 80
