"""Checks for lesson 03: a Q-network and one gradient step."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn

from course_utils.checks.compare import expect, expect_shape
from course_utils.checks.exercise import Exercise, Mistake
from course_utils.tabular.fitting import gradient_step, q_network


@torch.no_grad()
def verify_q_network(attempt: Callable[..., Any]) -> None:
    with torch.random.fork_rng(devices=[]):  # a check must not disturb the student's own seed
        torch.manual_seed(0)
        for inputs, hidden_units, action_count in ((3, (16, 12), 2), (8, (10, 20), 4)):
            _verify_layers(attempt(inputs, hidden_units, action_count), inputs, hidden_units, action_count)


def _verify_layers(network: Any, inputs: int, hidden_units: tuple[int, int], action_count: int) -> None:
    if not isinstance(network, nn.Module):
        raise Mistake("Return a module, such as `nn.Sequential(...)`.", f"Got {type(network).__name__}.")
    layers = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    sizes = [(layer.in_features, layer.out_features) for layer in layers]
    wanted = list(zip((inputs, *hidden_units), (*hidden_units, action_count), strict=True))
    evidence = f"For q_network({inputs}, {hidden_units}, {action_count}): got {sizes}, expected {wanted}."
    if len(layers) != len(wanted):
        raise Mistake("Two hidden layers and an output make three `nn.Linear` layers.", evidence)
    if sizes != wanted:
        raise Mistake(
            "The layers have the wrong sizes. Each takes in what the one before gives out.", evidence
        )

    first, second, output = layers
    state = 10 * torch.randn(32, inputs)
    got = network(state)
    expect_shape(got, (32, action_count), "For a batch of 32 states")
    right = output(second(first(state).relu()).relu())
    variants = {
        "There is no ReLU, so the three layers add up to one straight line.": output(second(first(state))),
        "The second hidden layer needs its ReLU too.": output(second(first(state).relu())),
        "The first hidden layer needs its ReLU too.": output(second(first(state)).relu()),
        "A ReLU on the output forbids negative Q-values. End with `nn.Linear`.": right.relu(),
        "A softmax makes probabilities, and Q-values are returns. End with `nn.Linear`.": right.softmax(1),
    }
    if not torch.allclose(got, right, atol=1e-5):
        known = (diagnosis for diagnosis, wrong in variants.items() if torch.allclose(got, wrong, atol=1e-5))
        raise Mistake(
            next(known, "The order should be Linear, ReLU, Linear, ReLU, Linear, and nothing else.")
        )


class Descent:
    """`torch.optim.SGD` with steps of 0.1. A process's first real optimizer takes over a second to make."""

    def __init__(self, network: nn.Module) -> None:
        self.network, self.zero_grad = network, network.zero_grad

    @torch.no_grad()
    def step(self) -> None:
        for weights in self.network.parameters():
            if weights.grad is not None:
                weights.sub_(0.1 * weights.grad)


def verify_gradient_step(attempt: Callable[..., Any]) -> None:
    start = torch.tensor([[1.0], [3.0]])
    network = nn.utils.skip_init(nn.Linear, 1, 2, bias=False)  # Q(s) = [s, 3s]
    network.weight = nn.Parameter(start.clone())
    optimizer = Descent(network)
    state, action = torch.tensor([[1.0], [2.0], [-1.0]]), torch.tensor([1, 0, 1])
    target = torch.tensor([0.0, 5.0, -2.0])
    taken = torch.tensor([3.0, 2.0, -3.0])
    case = "For Q(s) = [s, 3s], states [1, 2, -1], actions [1, 0, 1] and targets [0, 5, -2]"

    def step() -> Any:
        return attempt(network, optimizer, state.clone(), action.clone(), target.clone())

    loss = step()
    expect(
        loss,
        19 / 3,
        given=f"{case}, the loss",
        mistakes={
            "You sum the squared errors. Take their mean.": 19,
            "You take absolute errors. Square them.": 7 / 3,
            "Errors of opposite sign cancel. Square each before the mean.": (taken - target).mean(),
            "You use the best action's Q-value. Use that of the action given.": 11 / 3,
            "Shapes (batch, 1) and (batch,) broadcast to a square, so every Q-value meets every target. "
            "Add `.squeeze(1)`.": ((taken[:, None] - target) ** 2).mean(),
        },
    )
    if isinstance(loss, torch.Tensor):
        raise Mistake("Return a plain number, `loss.item()`. A tensor keeps its whole history in memory.")
    gradient = torch.tensor([[-4.0], [8 / 3]])
    if torch.equal(network.weight, start):
        raise Mistake(_why_nothing_moved(network.weight.grad))
    after_one = start - 0.1 * gradient
    expect(network.weight, after_one, f"{case}, the weights after one step of size 0.1")

    second_gradient = torch.tensor([[-44 / 15], [104 / 45]])
    step()
    expect(
        network.weight,
        after_one - 0.1 * second_gradient,
        given=f"{case}, the weights after two steps",
        mistakes={
            "Gradients pile up from one step to the next. Clear them with `optimizer.zero_grad()`.": (
                after_one - 0.1 * (gradient + second_gradient)
            )
        },
    )


def _why_nothing_moved(gradient: torch.Tensor | None) -> str:
    if gradient is None or not gradient.any():
        return "There was no gradient to follow. The order is `zero_grad()`, `backward()`, `step()`."
    return "The gradient is there, but the weights stay put. Call `optimizer.step()` after `backward()`."


EXERCISES = [
    Exercise(
        q_network,
        verify_q_network,
        hints={
            "Where do I start?": "`first, second = hidden_units`, then an `nn.Sequential` of five parts.",
            "ReLU is not a Module subclass?": "The brackets are missing: `nn.ReLU()` makes the layer.",
            "Which sizes go where?": "`nn.Linear(size_in, size_out)`. The sizes form a chain: "
            "inputs, first, second, action_count.",
        },
    ),
    Exercise(
        gradient_step,
        verify_gradient_step,
        hints={
            "How do I pick one Q-value a row?": "`network(state).gather(1, action.unsqueeze(1)).squeeze(1)` "
            "has shape (batch,), like the target.",
            "What follows the loss?": "Clear the old gradients, compute the new ones, let the optimizer move "
            "the weights, and return `loss.item()`.",
        },
    ),
]
