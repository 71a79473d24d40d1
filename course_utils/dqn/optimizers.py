"""Optimizers over one flat vector that holds all of a network's parameters.

A small network's update is mostly per-tensor overhead, and one vector pays it once. Making a
`torch.optim` optimizer would also import the compiler, which takes seconds in every process.
"""

from collections.abc import Sequence

import torch
from torch import Tensor


def views(vector: Tensor, parameters: Sequence[Tensor]) -> list[Tensor]:
    """One piece of the vector per parameter, with that parameter's shape and order in memory."""
    pieces = vector.split([parameter.numel() for parameter in parameters])
    layouts = map(torch.empty_like, parameters)  # the same order, without any gaps
    return [piece.as_strided(x.shape, x.stride()) for piece, x in zip(pieces, layouts, strict=True)]


def flatten(parameters: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """Moves the parameters into one vector, of which they become views; likewise their gradients."""
    vector = parameters[0].new_empty(sum(parameter.numel() for parameter in parameters))
    gradient = torch.zeros_like(vector)
    for parameter, values, slopes in zip(
        parameters, views(vector, parameters), views(gradient, parameters), strict=True
    ):
        parameter.data, parameter.grad = values.copy_(parameter.detach()), slopes
    return vector, gradient


class Optimizer:
    def __init__(self, parameters: Sequence[Tensor]) -> None:
        self.weights, self.gradient = flatten(parameters)
        self.mean = torch.zeros_like(self.weights)  # running mean of the gradient
        self.mean_square = torch.zeros_like(self.weights)  # and of its square
        self.updates = self.weights.new_zeros(())

    def zero_grad(self) -> None:
        self.gradient.zero_()

    def step(self, learning_rate: float | Tensor) -> None:
        raise NotImplementedError


class Adam(Optimizer):
    """Kingma and Ba (2015), through the single-pass kernel behind `torch.optim.Adam(fused=True)`."""

    def __init__(self, parameters: Sequence[Tensor], epsilon: float) -> None:
        super().__init__(parameters)
        self.epsilon = epsilon

    def step(self, learning_rate: float | Tensor) -> None:
        self.updates += 1
        torch._fused_adam_(
            [self.weights],
            [self.gradient],
            [self.mean],
            [self.mean_square],
            [],
            [self.updates],
            lr=learning_rate,
            beta1=0.9,
            beta2=0.999,
            weight_decay=0.0,
            eps=self.epsilon,
            amsgrad=False,
            maximize=False,
        )


class DeepMindRMSProp(Optimizer):
    """Centred RMSProp with its constant inside the root, which `torch.optim.RMSprop` cannot do."""

    def __init__(self, parameters: Sequence[Tensor], batch_size: int) -> None:
        super().__init__(parameters)
        self.epsilon = 0.01 / batch_size**2  # DeepMind's 0.01 is for a summed loss; ours is a mean
        self.spread = torch.empty_like(self.weights)

    def step(self, learning_rate: float | Tensor) -> None:
        self.mean.lerp_(self.gradient, 0.05)
        self.mean_square.mul_(0.95).addcmul_(self.gradient, self.gradient, value=0.05)
        torch.addcmul(self.mean_square, self.mean, self.mean, value=-1, out=self.spread)
        self.spread.add_(self.epsilon).sqrt_()
        if isinstance(learning_rate, Tensor):  # `value` takes only a number
            self.weights.addcdiv_(self.gradient, self.spread.div_(learning_rate), value=-1)
        else:
            self.weights.addcdiv_(self.gradient, self.spread, value=-learning_rate)
