"""DeepMind's RMSProp in one pass over memory, where the plain one takes seven."""

import numpy as np
from torch import Tensor

from course_utils.dqn.agent import Learner
from course_utils.dqn.halves import both_halves
from course_utils.dqn.optimizers import DeepMindRMSProp
from course_utils.dqn.sparse.lanes import compiled, unsigned

KEPT, NEW = np.float32(0.95), np.float32(0.05)


class FusedRMSProp(DeepMindRMSProp):
    def zero_grad(self) -> None:
        """`step` has done that on its way."""

    def step(self, learning_rate: float | Tensor) -> None:
        vectors = (x.numpy() for x in (self.weights, self.gradient, self.mean, self.mean_square))
        both_halves(descend, *vectors, np.float32(learning_rate), np.float32(self.epsilon))


class FusedLearner(Learner):
    rmsprop = FusedRMSProp


@compiled
def descend(
    half: int,
    weights: np.ndarray,
    gradient: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    rate: float,
    epsilon: float,
) -> None:
    middle = len(weights) // 2
    for signed in range(half * middle, len(weights) if half else middle):
        i = unsigned(signed)
        slope, gradient[i] = gradient[i], 0
        mean[i] = m = KEPT * mean[i] + NEW * slope
        square[i] = v = KEPT * square[i] + NEW * slope * slope
        weights[i] -= rate * slope / np.sqrt(v - m * m + epsilon)
