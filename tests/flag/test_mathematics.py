import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from methodlab.backend.methods.flag import diffusion, scores, tiles
from methodlab.backend.methods.flag.networks import Flag, Joint
from methodlab.backend.methods.flag.settings import Shape

RNG = np.random.default_rng(0)
PLACES = RNG.uniform(0, 10, (150, 2))
TRUE = np.sin(PLACES @ RNG.normal(size=(2, 8))) + RNG.normal(size=(150, 8)) * np.linspace(0.1, 2, 8) + 5
WEIGHTS = scores.neighbours(PLACES, 8)


def test_the_truth_scores_one_whatever_each_genes_scale():
    exact = scores.of(TRUE, TRUE, WEIGHTS)
    assert [exact[name] for name in ("pcc", "gsc", "ssc", "mse")] == pytest.approx([1, 1, 1, 0])
    noisy = TRUE + RNG.normal(size=TRUE.shape)
    plain, scaled = (scores.of(each, TRUE, WEIGHTS) for each in (noisy, noisy * np.arange(1, 9) - 3))
    assert all(
        plain[name] == pytest.approx(scaled[name]) and plain[name] < 0.999 for name in ("pcc", "gsc", "ssc")
    )
    assert plain["pcc"] == pytest.approx(np.diag(np.corrcoef(noisy.T, TRUE.T)[:8, 8:]).mean())


def test_shuffling_spots_keeps_gsc_and_removes_morans_i():
    shuffles = [np.random.default_rng(n).permutation(TRUE) for n in range(300)]
    assert scores.of(shuffles[0], TRUE, WEIGHTS)["gsc"] == pytest.approx(1)
    assert np.mean([scores.morans(each, WEIGHTS) for each in shuffles]) == pytest.approx(-1 / 149, abs=0.003)


def test_morans_i_of_a_line_by_hand():
    line = scores.neighbours(np.array([[0, 0], [1, 0], [2.1, 0], [3.3, 0]]), 1)
    assert line.toarray().tolist() == (np.eye(4, k=1) + np.eye(4, k=-1)).tolist()
    assert scores.morans(np.array([[1, 1], [2, 0], [3, 1], [4, 0.0]]), line) == pytest.approx([1 / 3, -1])


@pytest.mark.slow
def test_morans_i_is_scanpys():
    import scanpy
    from scipy.sparse import csr_matrix

    assert scores.morans(TRUE, WEIGHTS) == pytest.approx(scanpy.metrics.morans_i(csr_matrix(WEIGHTS), TRUE.T))


def test_a_constant_gene_is_left_out_and_not_scored_zero():
    flat = np.c_[TRUE[:, :7], np.ones(150)]
    assert scores.of(flat, TRUE, WEIGHTS)["pcc"] == pytest.approx(1)
    assert scores.averaged([scores.jackknifed(np.ones((1, 150, 8)), TRUE, PLACES, 8)])["pcc"].value is None


def test_the_sampler_recovers_a_gaussian_from_its_exact_denoiser():
    assert diffusion.sigma(torch.tensor([0.0, 1.0])).tolist() == pytest.approx([0.01, 10])
    start = 2 + torch.randn(20_000, generator=torch.Generator().manual_seed(0)) * (0.5**2 + 100) ** 0.5
    found = diffusion.sample(lambda x, t: 2 + (x - 2) * 0.25 / (0.25 + diffusion.sigma(t) ** 2), start, 50)
    assert (found.mean().item(), found.std().item()) == pytest.approx((2, 0.5), abs=0.015)


def test_alignment_skips_genes_with_no_embedding():
    projected = torch.tensor([[[2.0, 0], [0, 1], [5, 5]]])
    assert diffusion.misalignment(projected, torch.tensor([[1.0, 0], [1, 0], [0, 0]])).item() == -0.5


@given(st.integers(0, 999), st.floats(0.5, 12))
def test_every_spot_is_in_exactly_one_tile(seed, side):
    found = tiles.cut(PLACES, side, np.random.default_rng(seed).random(2))
    assert sorted(np.concatenate(found)) == list(range(150))
    assert all(np.ptp(PLACES[each], axis=0).max() < side for each in found)


def stirred(network):
    torch.manual_seed(0)
    for parameter in network.parameters():
        parameter.data.normal_(std=0.3)
    return network.eval()


def output(network, *groups):
    batch = tiles.Tiles.of([PLACES[g] / 5 for g in groups], [TRUE[g, :3] - 5 for g in groups], "cpu")
    x = tiles.padded([TRUE[g] - 5 for g in groups], "cpu")
    return network(x, torch.full((len(groups),), 0.4), batch)[0].detach().numpy()


def test_order_and_padding_change_nothing_and_only_the_graph_links_spots():
    network, rows = stirred(Flag(Shape(width=16), 8, 3)), np.arange(6)
    alone = output(network, rows)[0]
    assert output(network, rows[::-1])[0] == pytest.approx(alone[::-1], abs=1e-4)
    assert output(network, rows, np.arange(20))[0, :6] == pytest.approx(alone, abs=1e-4)
    assert np.isfinite(lone := output(network, rows[:1])[0, 0]).all() and np.abs(lone - alone[0]).max() > 0.01
    unlinked = stirred(Flag(Shape(width=16), 8, 3, linked=False))
    assert output(unlinked, rows[:1])[0, 0] == pytest.approx(output(unlinked, rows)[0, 0], abs=1e-4)


def test_joint_diffusion_denoises_the_correlations_between_spots():
    x = torch.tensor(TRUE[None, :5], dtype=torch.float32)
    assert diffusion.between_spots(x)[0].numpy() == pytest.approx(np.corrcoef(TRUE[:5]), abs=1e-5)
    network, batch = (
        stirred(Joint(Shape(width=16), 8, 3)),
        tiles.Tiles.of([PLACES[:5]], [TRUE[:5, :3]], "cpu"),
    )
    diffusion.joint_loss(network, x, torch.tensor([0.5]), batch).backward()
    assert network.edges.weight.grad.any() and network.nodes.weight.grad.any()
