import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import distributions

from methodlab.backend.methods.n2m import arm, poses, scenes, views
from methodlab.backend.methods.n2m.collisions import Obstacles, under
from methodlab.backend.methods.n2m.network import Mixture, Network
from methodlab.backend.methods.n2m.poses import DEFAULT_CAMERA as CAMERA
from methodlab.backend.methods.n2m.rollouts import Rollout
from methodlab.backend.methods.n2m.settings import Robot, Shape

SCENE = scenes.scene(np.random.default_rng(0))
ROLLOUT = Rollout("one", SCENE.cloud, arm.nominal(SCENE), SCENE.target)
POSES = st.tuples(st.floats(-5, 5), st.floats(-5, 5), st.floats(-3, 3), st.floats(0, 1)).map(np.array)


@given(POSES, POSES)
def test_a_label_leads_back_to_its_pose(base, pose):
    assert poses.absolute(base[:3], poses.relative(base[:3], pose)) == pytest.approx(pose, abs=1e-6)


def test_a_label_by_hand():
    assert poses.relative(np.array([1, 0, math.pi / 2]), np.array([1, 2, math.pi / 2])) == pytest.approx(
        [2, 0, 0]
    )
    assert poses.wrapped(np.array([-math.pi, 7.0])) == pytest.approx([math.pi, 7 - math.tau])


def test_a_view_has_one_point_a_pixel_inside_the_frustum_and_none_behind_a_wall():
    behind = SCENE.cloud[SCENE.cloud[:, 2] > 1.2][::50] * [1, 0.2, 0.5, 1, 1, 1] + [0.4, 0, 0, 0, 0, 0]
    cloud = np.concatenate([SCENE.cloud, behind])
    bases = views.viewpoints(ROLLOUT, CAMERA, Robot(), 6, 60, np.random.default_rng(0))
    assert not under(Robot(), bases, SCENE.cloud[SCENE.cloud[:, 2] > 0.05]).any()
    for base, mask in zip(bases, views.visible(cloud, bases, CAMERA), strict=True):
        seen = CAMERA.seen(poses.points_in(base, cloud[mask]))
        assert CAMERA.shows(seen).all() and mask.sum() > 2000 and not mask[len(SCENE.cloud) :].any()
        assert (
            len(np.unique(np.floor(seen[:, :2] / seen[:, 2:] * 100.69), axis=0)) >= mask.sum() - 2
        )  # rounding
        assert (cloud[mask, 3] - cloud[mask, 4] > 0.5).any()  # the red box


def test_augmentation_keeps_each_point_where_the_label_sees_it_and_keeps_the_small_target():
    own = views.Views.of(ROLLOUT, CAMERA, Robot(), 5, 64, np.random.default_rng(0))
    clouds, labels = views.batch([own], 8, 180, 1, np.random.default_rng(1))
    expected = poses.points_in(ROLLOUT.pose, own.scene[np.unique(own.rows)])
    for cloud in poses.points_in(labels[:, None], clouds):
        assert np.abs(cloud[:, None] - expected)[..., :3].max(2).min(1).max() < 1e-4
        assert (cloud[:, 3] - cloud[:, 4] > 0.3).sum() >= 2
    assert sorted(set(views.picked(np.zeros(3, int), 8, np.random.default_rng(0)))) == [0, 1, 2]


@pytest.mark.parametrize("shape", [Shape(components=3), Shape(components=2, anchored=False)])
def test_the_mixture_is_torchs_and_ignores_the_order_of_points(shape):
    torch.manual_seed(0)
    network, clouds, labels = Network(shape, 4).eval(), torch.rand(5, 40, 6), torch.randn(5, 4) / 2
    own = network(clouds)
    assert own.log_weights.exp().sum(1).tolist() == pytest.approx([1] * 5)
    assert (torch.linalg.eigvalsh(own.covariances) > 0).all()
    weights, parts = (
        distributions.Categorical(logits=own.log_weights),
        distributions.MultivariateNormal(own.means, own.covariances),
    )
    plain = -distributions.MixtureSameFamily(weights, parts).log_prob(labels).mean()
    assert own.loss(labels, 0, 0).item() == pytest.approx(plain.item(), rel=1e-5)
    whole = plain - 0.3 * weights.entropy().mean() + 0.2 * (weights.probs * parts.entropy()).sum(1).mean()
    assert own.loss(labels + torch.tensor([0, 0, math.tau, 0]), 0.3, 0.2).item() == pytest.approx(
        whole.item(), rel=1e-5
    )
    assert torch.allclose(network(clouds.flip(1)).means, own.means, atol=1e-5)


def test_the_grouped_transformer_moves_with_its_cloud():
    torch.manual_seed(0)
    network, cloud = Network(Shape(encoder="grouped"), 3).eval(), torch.rand(1, 64, 6)
    gap = network(cloud + torch.tensor([1.0, 2, 0, 0, 0, 0])).means - network(cloud).means
    assert gap.flatten().tolist() == pytest.approx([1, 2, 0], abs=1e-3)


def fitted(labels, components, tightness):
    torch.manual_seed(0)
    free = [torch.zeros(1, components), torch.randn(1, components, 3) / 3, torch.zeros(1, components, 3, 3)]
    optimiser = torch.optim.LBFGS(
        [each.requires_grad_() for each in free], max_iter=60, line_search_fn="strong_wolfe"
    )

    def mixture():
        return Mixture(free[0].log_softmax(-1), free[1], (free[2] + free[2].mT) / 2)

    def loss():
        optimiser.zero_grad()
        (total := mixture().loss(labels, 0.1, tightness)).backward()
        return total

    optimiser.step(loss)
    return mixture()


def test_tightness_shrinks_the_covariance_and_two_components_find_two_clusters():
    labels = torch.randn(200, 3, generator=torch.Generator().manual_seed(0)) * torch.tensor([0.3, 0.2, 0.1])
    assert torch.allclose(
        fitted(labels, 1, 0.5).covariances[0, 0], labels.T.cov(correction=0) / 1.5, atol=1e-3
    )
    assert np.mean(
        [plain.covers(each) for plain in [fitted(labels, 1, 0)] for each in labels]
    ) == pytest.approx(0.95, abs=0.03)
    labels[:, 1] += torch.tensor([-1, 1]).repeat(100)
    assert sorted(fitted(labels, 2, 0.1).means[0, :, 1].tolist()) == pytest.approx([-1, 1], abs=0.06)
    assert fitted(labels, 1, 0.1).means[0, 0, 1].item() == pytest.approx(0, abs=0.06)


def test_the_footprint_lies_mostly_behind_and_a_stray_point_blocks_nothing():
    post = np.c_[np.zeros((60, 2)), np.linspace(0.1, 1.3, 60)]
    obstacles = Obstacles(np.r_[post, [[3, 3, 1], [5, 5, 0.01], [7, 7, 2.5]]], Robot())
    tried = [
        [-0.1, 0, 0],
        [-0.2, 0, 0],
        [0.5, 0, 0],
        [0.5, 0, math.pi],
        [0, 0.3, 0],
        [3, 3, 0],
        [5, 5, 0],
        [7, 7, 0],
    ]
    assert obstacles.hit(np.array(tried)).tolist() == [1, 0, 1, 0, 0, 0, 0, 0]
    assert Obstacles(post[::10], Robot()).hit(np.zeros((1, 3))).all()  # a sparse cloud is not erased


def test_the_cloned_policy_works_only_near_its_demonstrations():
    assert arm.joints(arm.inverse(np.array([[0.5, 0.2]]), np.array([0.3])))[0, -1] == pytest.approx(
        [0.5, 0.2]
    )
    offsets = np.array([[0, 0, 0], [0.04, -0.04, 0.05], [0, 0.5, 0], [0, 0, 0.5], [-0.4, 0, 0]])
    assert arm.Policy(0).succeeds(SCENE, ROLLOUT.pose + offsets).tolist() == [1, 1, 0, 0, 0]
