"""The Atari protocol, on the real emulator."""

import numpy as np
import pytest
import torch

from course_utils import CourseError, evaluate, play, recipes, train
from course_utils.dqn.atari import AtariEnvironments, PausingAtariEnvironments
from course_utils.dqn.networks import NatureCNN
from course_utils.dqn.replay import Replay


def random_play(config, turns):
    envs, rng = AtariEnvironments(config, config.num_envs), np.random.default_rng(0)
    first = envs.reset(range(config.num_envs))
    history = []
    for _ in range(turns):
        action = rng.integers(envs.action_count, size=config.num_envs)
        envs.send(action)
        history.append((action, envs.receive()))
    return first, history


@pytest.mark.parametrize("name", ["River Raid", "riverraid", "Riverraid", "ALE/Riverraid-v5"])
def test_every_spelling_gives_the_same_protocol(name):
    assert recipes.atari_nature(env=name) == recipes.atari_nature(env="riverraid")


@pytest.mark.parametrize(("name", "message"), [("Brekout", "'breakout'"), ("PongNoFrameskip-v4", "protocol")])
def test_other_names_are_refused(name, message):
    with pytest.raises(CourseError, match=message):
        recipes.atari_nature(env=name)


def test_the_replay_rebuilds_the_emulators_own_stacks():
    config = recipes.atari_nature(env="pong", num_envs=2, max_episode_steps=25, replay_steps=200)
    state, history = random_play(config, 60)
    replay = Replay(config, (4, 84, 84), 4, torch.device("cpu"))
    replay.begin(state)
    assert sum(outcome.restarted.sum() for _, outcome in history) >= 4
    for turn, (action, outcome) in enumerate(history):
        replay.add(action, outcome.reward, outcome.terminal, outcome.observation, outcome.restarted)
        stepped = (~outcome.restarted).nonzero()[0]
        batch = replay.gather(2 * turn + stepped)
        assert np.array_equal(batch.state, state[stepped])
        assert np.array_equal(batch.next_state, outcome.observation[stepped])
        assert (batch.discount > 0).all()  # a time limit still bootstraps
        state = outcome.observation


def test_a_lost_life_is_terminal_while_the_game_goes_on_and_scores_stay_raw():
    _, history = random_play(recipes.atari_nature(env="space_invaders", num_envs=1), 1_500)
    outcomes = [outcome for _, outcome in history]
    game = outcomes[: 1 + next(turn for turn, outcome in enumerate(outcomes) if outcome.ended[0])]
    assert sum(outcome.terminal[0] for outcome in game) == 3  # its lives
    assert max(outcome.reward[0] for outcome in game) >= 5


def test_the_nature_cnn_has_its_parameters():
    by_hand = (256 + 1) * 32 + (512 + 1) * 64 + (576 + 1) * 64 + (3136 + 1) * 512 + (512 + 1) * 4
    assert sum(parameter.numel() for parameter in NatureCNN(4).parameters()) == by_hand


@pytest.mark.slow
@pytest.mark.parametrize("recipe", [recipes.atari_nature, recipes.atari_quick], ids=["nature", "quick"])
def test_a_short_run_trains_repeats_and_plays(recipe, tmp_path):
    config = recipe(
        env="Breakout",
        num_envs=4,
        total_steps=240,
        warmup_steps=200,
        replay_steps=500,
        max_episode_steps=40,
        evaluation_period_steps=120,
        evaluation_steps=None,
        evaluation_episodes=1,
        test_episodes=2,
        device="cpu",
    )
    _, beside = train(config, seeds=[1, 2], out=tmp_path / "two")
    (alone,) = train(config, seeds=[2], out=tmp_path / "one")
    assert alone.result["updates"] >= 9
    assert alone.learning["loss"].tolist() == beside.learning["loss"].tolist()
    assert len(evaluate(alone, episodes=2).returns) == 2
    assert len(play(alone).pictures) > 20


def test_games_that_pause_play_as_those_that_share_a_vector():
    config, rng = recipes.atari_nature(env="breakout", max_episode_steps=60), np.random.default_rng(0)
    together, pausing = AtariEnvironments(config, 3), PausingAtariEnvironments(config, 3)
    np.testing.assert_array_equal(pausing.reset([4, 5, 6]), together.reset([4, 5, 6]))
    for turn, actions in enumerate(rng.integers(4, size=(150, 3))):
        active = turn < np.array([150, 40, 100])
        for games in (together, pausing):
            games.send(actions, active)
        for found, expected in zip(pausing.receive(), together.receive(), strict=True):
            np.testing.assert_array_equal(found[active], expected[active])
