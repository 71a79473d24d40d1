"""Chooses how a run acts and learns on a CPU. Every choice takes the steps of the plain `Learner`."""

from course_utils.dqn.agent import Learner
from course_utils.dqn.config import Config
from course_utils.dqn.fast_mlp import FastMLPLearner
from course_utils.dqn.networks import NatureCNN, QNetwork
from course_utils.dqn.replay import Replay


def has_fast_route(config: Config, network: QNetwork) -> bool:
    return config.accelerate and next(network.parameters()).is_cpu


def fastest_network(config: Config, network: QNetwork) -> QNetwork:
    if not (has_fast_route(config, network) and type(network) is NatureCNN):
        return network
    from course_utils.dqn.sparse.network import SparseNatureCNN  # Numba takes a moment to import

    return SparseNatureCNN(network)


def fastest_learner(config: Config, online: QNetwork, action_count: int, replay: Replay) -> Learner:
    fast = has_fast_route(config, online)
    if fast and config.network == "mlp":
        return FastMLPLearner(config, online, action_count, replay)
    if fast and config.network == "nature_cnn":
        from course_utils.dqn.sparse.rmsprop import FusedLearner

        return FusedLearner(config, online, action_count)
    return Learner(config, online, action_count)
