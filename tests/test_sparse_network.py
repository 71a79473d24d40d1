"""The sparse Nature CNN against PyTorch's own convolutions."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from course_utils import recipes
from course_utils.dqn import halves
from course_utils.dqn.atari import AtariEnvironments
from course_utils.dqn.networks import NatureCNN, build_network
from course_utils.dqn.optimizers import DeepMindRMSProp
from course_utils.dqn.sparse.network import SparseNatureCNN
from course_utils.dqn.sparse.rmsprop import FusedRMSProp
from course_utils.dqn.training import Trainer


def twins(seed=0, **changes):
    """The plain network in float64, so that only the sparse one's rounding counts."""
    torch.manual_seed(seed)
    network = build_network(recipes.atari_nature(**changes), (4, 84, 84), 6)
    return deepcopy(network).double(), SparseNatureCNN(network)


def assert_same_values_and_gradients(plain, sparse, screens):
    slope = torch.randn(len(screens), 6)
    expected, found = plain(screens.double()), sparse(screens)
    torch.testing.assert_close(found, expected.float(), atol=1e-5, rtol=1e-4)
    expected.backward(slope.double())
    found.backward(slope)
    for (name, wanted), got in zip(plain.named_parameters(), sparse.parameters(), strict=True):
        # By norm: a unit within rounding of 0 may be on for one network and off for the other.
        assert (got.grad - wanted.grad).norm() <= 2e-3 * wanted.grad.norm() + 1e-7, name


@pytest.mark.parametrize("game", ["pong", "space_invaders", "enduro"])
def test_real_screens(game):
    games, rng = AtariEnvironments(recipes.atari_nature(env=game), 2), np.random.default_rng(0)
    screens = [games.reset([1, 2]).copy()]  # three of their four frames are black
    for _ in range(60):
        games.send(rng.integers(games.action_count, size=2))
        screens.append(games.receive().observation.copy())
    assert_same_values_and_gradients(*twins(), torch.from_numpy(np.concatenate(screens[::20])))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    count=st.integers(1, 5),
    changed=st.sampled_from([0, 0.0002, 0.01, 1]),
    black=st.booleans(),
    weight_init=st.sampled_from(["truncated_uniform", "he_uniform"]),
    bias_init=st.sampled_from(["truncated_uniform", "zero"]),
)
def test_any_screens(seed, count, changed, black, weight_init, bias_init):
    networks = twins(seed, weight_init=weight_init, bias_init=bias_init)
    background = torch.randint(1 if black else 256, (4, 84, 84), dtype=torch.uint8)
    noise = torch.randint(256, (count, 4, 84, 84), dtype=torch.uint8)
    assert_same_values_and_gradients(*networks, noise.where(torch.rand(noise.shape) < changed, background))


def test_units_that_equal_the_background_by_accident_still_get_their_own_gradient():
    plain, sparse = twins()
    for network in (plain, sparse):
        network.conv1.weight.data.zero_()
    assert_same_values_and_gradients(plain, sparse, torch.randint(256, (3, 4, 84, 84), dtype=torch.uint8))


def test_other_passes_between_forward_and_backward_do_no_harm():
    plain, sparse = twins()
    first, second = torch.randint(256, (2, 2, 4, 84, 84), dtype=torch.uint8)
    (plain(first.double()) * plain(second.double())).sum().backward()
    product = sparse(first) * sparse(second)
    with torch.no_grad():
        sparse(255 - first)
    product.sum().backward()
    torch.testing.assert_close(
        sparse.conv2.weight.grad, plain.conv2.weight.grad.float(), atol=1e-6, rtol=1e-3
    )


def test_a_second_core_changes_no_bit(monkeypatch):
    screens, results = torch.randint(256, (5, 4, 84, 84), dtype=torch.uint8), []
    for is_free in (False, True):
        monkeypatch.setattr(halves, "second_core_is_free", is_free)
        sparse = twins()[1]
        optimizer = FusedRMSProp(list(sparse.parameters()), 32)
        sparse(screens).square().sum().backward()
        gradient = optimizer.gradient.clone()
        optimizer.step(1e-3)
        results.append(torch.cat([gradient, optimizer.weights]))
    assert torch.equal(*results)


def test_its_weights_load_into_the_plain_network():
    sparse, plain = twins()[1], NatureCNN(6)
    plain.load_state_dict(sparse.state_dict())
    screens = torch.randint(256, (2, 4, 84, 84), dtype=torch.uint8)
    torch.testing.assert_close(plain(screens), sparse(screens))
    torch.testing.assert_close(plain(screens), sparse(screens.float()))


def test_the_fused_optimizer_takes_the_plain_steps():
    torch.manual_seed(0)
    plain, fused = (
        kind([torch.nn.Parameter(torch.ones(1001))], 32) for kind in (DeepMindRMSProp, FusedRMSProp)
    )
    for gradient in torch.randn(50, 1001) * torch.logspace(-6, 1, 1001):
        for optimizer in (plain, fused):
            optimizer.gradient.copy_(gradient)
            optimizer.step(2.5e-4)
    torch.testing.assert_close(fused.weights, plain.weights, atol=1e-6, rtol=0)
    assert (plain.weights - 1).abs().max() > 1e-3


@pytest.mark.parametrize(
    ("recipe", "algorithm"),
    [("atari-nature", "deep_q"), ("atari-nature", "dqn"), ("atari-quick", "double_dqn")],
)
def test_accelerated_training_agrees_with_plain_training(recipe, algorithm):
    config = recipes.named(recipe)(
        algorithm=algorithm,
        device="cpu",
        num_envs=2,
        total_steps=140,
        warmup_steps=100,
        batch_size=8,
        replay_steps=200,
        target_period_updates=4,
        evaluation_period_steps=None,
        keep_best=False,
    )
    moves = []
    for accelerate in (False, True):
        trainer = Trainer(config(accelerate=accelerate), seed=1)
        assert isinstance(trainer.learner.online, SparseNatureCNN) == accelerate
        before = deepcopy(trainer.learner.online.state_dict())
        list(trainer.train())
        after = trainer.learner.online.state_dict()
        moves.append(torch.cat([(after[name] - before[name]).flatten() for name in before]))
    assert 0 < (moves[1] - moves[0]).norm() < 0.01 * moves[0].norm()
