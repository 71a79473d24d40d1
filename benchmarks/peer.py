"""Stable-Baselines3, set up for each comparison. The other scripts run it with a job and its arguments."""

import json
import sys
from time import perf_counter
from typing import Any

import ale_py
import gymnasium as gym
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack


def zoo_lander(seed: int) -> dict[str, Any]:
    """RL Zoo's tuned DQN settings for LunarLander. Only training is timed."""
    model = DQN(
        "MlpPolicy",
        "LunarLander-v3",
        learning_rate=6.3e-4,
        batch_size=128,
        buffer_size=50_000,
        learning_starts=0,
        target_update_interval=250,
        train_freq=4,
        gradient_steps=-1,
        exploration_fraction=0.12,
        exploration_final_eps=0.1,
        policy_kwargs={"net_arch": [256, 256]},
        seed=seed,
        device="cpu",
    )
    seconds = timed_learning(model, 100_000)
    score, _ = evaluate_policy(model, Monitor(gym.make("LunarLander-v3")), n_eval_episodes=100)
    return {"seconds": seconds, "score": score}


def lander_keras(seed: int, steps: int) -> dict[str, Any]:
    """The network, batch, replay, exploration and update rate of `lander-keras`."""
    model = DQN(
        "MlpPolicy",
        gym.make("LunarLander-v3", max_episode_steps=1_500),
        learning_rate=1e-3,
        batch_size=64,
        buffer_size=10_000,
        learning_starts=64,
        target_update_interval=500,
        train_freq=1,
        exploration_fraction=459 / steps,
        exploration_final_eps=0.01,
        policy_kwargs={"net_arch": [512, 256], "optimizer_kwargs": {"eps": 1e-7}},
        seed=seed,
        device="cpu",
    )
    return {"seconds": timed_learning(model, steps)}


def nature_dqn(
    seed: int, game: str, warmup: int, steps: int, envs: int, threads: int, processes: bool, device: str
) -> dict[str, Any]:
    """The network, batch and update rate of `atari-nature`, timed after the warm-up.

    It gets fused Adam, its fastest optimizer, and acts at random as the course does early on, which spares
    both most forward passes.
    """
    torch.set_num_threads(threads)
    gym.register_envs(ale_py)
    emulators = make_atari_env(
        f"ale_py:ALE/{game.title().replace('_', '')}-v5",
        envs,
        seed,
        env_kwargs={"frameskip": 1, "repeat_action_probability": 0.0},
        vec_env_cls=SubprocVecEnv if processes else DummyVecEnv,
    )
    model = DQN(
        "CnnPolicy",
        VecFrameStack(emulators, 4),
        buffer_size=warmup + steps,
        learning_starts=warmup,
        batch_size=32,
        train_freq=max(4 // envs, 1),
        gradient_steps=max(envs // 4, 1),
        exploration_final_eps=1.0,
        policy_kwargs={"optimizer_kwargs": {"fused": True}},
        seed=seed,
        device=device,
    )
    model.learn(warmup + 64)  # with the first, slow updates
    before = model.num_timesteps
    seconds = timed_learning(model, steps)
    return {"steps_per_second": (model.num_timesteps - before) / seconds}


def timed_learning(model: DQN, steps: int) -> float:
    start = perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    return perf_counter() - start


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)  # as the course's workers do
    print(json.dumps(globals()[sys.argv[1]](*map(json.loads, sys.argv[2:]))))
