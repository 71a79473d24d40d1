from functools import partial

import numpy as np
import torch
from exercise_helpers import assert_check_diagnoses, edited_answer
from torch import nn

from course_utils.checks.lessons import find_exercise
from course_utils.tabular.exploration import greedy


def test_discounted_return():
    edited = partial(edited_answer, "discounted_return")
    assert_check_diagnoses(
        "discounted_return",
        also_right=[
            lambda rewards, discount: np.polyval(rewards[::-1], discount),
            lambda rewards, discount: sum(discount**k * reward for k, reward in enumerate(rewards)),
        ],
        wrong={
            "without discounting": lambda rewards, discount: sum(rewards),
            "first reward too": edited("reward + discount * total", "discount * (reward + total)"),
            "run backwards": edited("reversed(rewards)", "rewards"),
            "same γ": edited("reward + discount * total", "total + discount * reward"),
            "stops shrinking": lambda rewards, discount: rewards[0] + discount * sum(rewards[1:]),
            "inside the loop": lambda rewards, discount: rewards[0],
            "overwrite": lambda rewards, discount: rewards[-1] * discount ** (len(rewards) - 1),
            "Add them up": lambda rewards, discount: [discount**k * r for k, r in enumerate(rewards)],
            "caller's list": edited(
                "for reward in reversed(rewards)", "rewards.reverse()\n    for reward in rewards"
            ),
            "not right yet": edited("discount * total", "0.5 * total"),
        },
    )


def sweep_with_loops(q, probability, reward, discount):
    new_q = np.zeros_like(q)
    for s, a in np.ndindex(q.shape):
        new_q[s, a] = reward[s, a] + discount * sum(p * max(q[t]) for t, p in enumerate(probability[s, a]))
    return new_q


def sweep_within_a_copy(q, probability, reward, discount):
    q = q.copy()
    for s, a in np.ndindex(q.shape):
        q[s, a] = reward[s, a] + discount * probability[s, a] @ q.max(axis=1)
    return q


def test_value_iteration_sweep():
    edited = partial(edited_answer, "value_iteration_sweep")
    assert_check_diagnoses(
        "value_iteration_sweep",
        also_right=[sweep_with_loops, lambda q, p, r, discount: r + discount * (p * q.max(1)).sum(2)],
        wrong={
            "discount is missing": edited("discount * ", ""),
            "reward too": edited(
                "reward + discount * expected_next_value", "discount * (reward + expected_next_value)"
            ),
            "reward is missing": edited("reward + ", ""),
            "You average": edited("q.max", "q.mean"),
            "`argmax`": edited("q.max", "q.argmax"),
            "whole table": lambda q, p, r, discount: r + discount * (p * q.max()).sum(2),
            "same state": edited("probability @ values", "values[:, None]"),
            "one value a state": lambda *model: sweep_with_loops(*model).max(axis=1),
            "add the result": edited("return reward", "return q + reward"),
            "write into": edited("return reward + discount * expected_next_value", "q[:] = reward; return q"),
            "while you fill it": sweep_within_a_copy,
            "ValueError": edited("axis=1", "axis=0"),
        },
    )


def update_with_loops(q_value, reward, next_q_values, terminated, learning_rate, discount):
    for run, ended in enumerate(terminated):
        target = reward[run] if ended else reward[run] + discount * max(next_q_values[run])
        q_value[run] = (1 - learning_rate) * q_value[run] + learning_rate * target
    return q_value


def test_q_learning_update():
    edited = partial(edited_answer, "q_learning_update")
    target = "reward + discount * (1 - terminated) * next_value"
    assert_check_diagnoses(
        "q_learning_update",
        also_right=[update_with_loops, edited("(1 - terminated)", "~terminated")],
        wrong={
            "target itself": edited("q_value + learning_rate * (target - q_value)", "target"),
            "only the change": edited("return q_value + ", "return "),
            "α × target": edited("(target - q_value)", "target"),
            "away from": edited("(target - q_value)", "(q_value - target)"),
            "discount is missing": edited("discount * ", ""),
            "reward too": edited(target, "discount * (reward + (1 - terminated) * next_value)"),
            "one maximum": edited("axis=1", ""),
            "You average": edited(".max(", ".mean("),
            "`argmax`": edited(".max(", ".argmax("),
            "is dropped": edited("(1 - terminated)", "terminated"),
            "bootstraps from a terminal": edited("(1 - terminated) * ", ""),
            "last reward": edited(target, "(1 - terminated) * (reward + discount * next_value)"),
            "stops all": edited("1 - terminated", "1 - terminated.any()"),
            "wrong shape": edited("axis=1", "axis=1, keepdims=True"),
            "`DISCOUNT`": edited("discount * ", "0.95 * "),
            "row by row": edited("(1 - terminated)", "(0 if terminated else 1)"),
        },
    )


def epsilon_greedy_with_loops(q_values, epsilon, rng):
    return [rng.choice(len(row)) if rng.random() < epsilon else greedy(row[None], rng)[0] for row in q_values]


def test_epsilon_greedy():
    edited = partial(edited_answer, "epsilon_greedy")
    assert_check_diagnoses(
        "epsilon_greedy",
        also_right=[
            epsilon_greedy_with_loops,
            lambda q, epsilon, rng: greedy(q * (rng.random((len(q), 1)) >= epsilon), rng),
        ],
        wrong={
            "wrong way round": edited("< epsilon", "> epsilon"),
            "best value": edited("greedy(q_values, rng))", "q_values.max(axis=1))"),
            "never explore": lambda q, epsilon, rng: greedy(q, rng),
            "share one random action": edited(", size=runs", ""),
            "same chance": edited("integers(action_count", "integers(action_count - 1"),
            "four actions": edited("integers(action_count", "integers(4"),
            "rows at once": lambda q, epsilon, rng: [greedy(row, rng) for row in q],
            "One coin": edited("rng.random(runs)", "rng.random()"),
            "too seldom": edited("< epsilon", "< epsilon**2"),
            "Ties": edited("greedy(q_values, rng))", "q_values.argmax(axis=1))"),
            "same seed": edited("rng.random(runs)", "np.random.random(runs)"),
            "must be integers": edited("size=runs)", "size=runs) * 1.0"),
            "wrong shape": lambda q, epsilon, rng: int(q.argmax()),
        },
    )


class NetworkAsAClass(nn.Module):
    def __init__(self, inputs, hidden_units, action_count):
        super().__init__()
        self.first, self.second = nn.Linear(inputs, hidden_units[0]), nn.Linear(*hidden_units)
        self.output = nn.Linear(hidden_units[1], action_count)

    def forward(self, state):
        return self.output(self.second(self.first(state).relu()).relu())


def test_q_network():
    edited = partial(edited_answer, "q_network")
    output = "nn.Linear(second, action_count),"
    assert_check_diagnoses(
        "q_network",
        also_right=[NetworkAsAClass, edited("nn.ReLU()", "nn.ReLU(inplace=True)")],
        wrong={
            "Return a module": edited("nn.Sequential(", "("),
            "three `nn.Linear`": edited("nn.Linear(first, second),", ""),
            "wrong sizes": edited("nn.Linear(first, second)", "nn.Linear(second, first)"),
            "straight line": edited("nn.ReLU(),", ""),
            "second hidden layer": edited("second),\n        nn.ReLU(),", "second),"),
            "first hidden layer": edited("first),\n        nn.ReLU(),", "first),"),
            "negative": edited(output, f"{output} nn.ReLU()"),
            "softmax": edited(output, f"{output} nn.Softmax(dim=1)"),
            "The order should be": edited("nn.ReLU()", "nn.Tanh()"),
            "TypeError": edited("nn.ReLU()", "nn.ReLU"),
        },
    )


def step_that_clears_last(network, optimizer, state, action, target):
    loss = nn.functional.mse_loss(network(state)[range(len(action)), action], target)
    loss.backward()
    optimizer.step()
    network.zero_grad()
    return loss.item()


def test_gradient_step():
    edited = partial(edited_answer, "gradient_step")
    assert_check_diagnoses(
        "gradient_step",
        also_right=[step_that_clears_last],
        wrong={
            "You sum": edited(".mean()", ".sum()"),
            "absolute": edited("((q_value - target) ** 2)", "(q_value - target).abs()"),
            "cancel": edited(" ** 2", ""),
            "best action's": edited(".gather(1, action.unsqueeze(1)).squeeze(1)", ".max(dim=1).values"),
            "broadcast": edited(".squeeze(1)", ""),
            "plain number": edited("loss.item()", "loss"),
            "no gradient": edited("optimizer.step()", "optimizer.zero_grad(); optimizer.step()"),
            "stay put": edited("optimizer.step()", "optimizer.step"),
            "pile up": edited("optimizer.zero_grad()", ""),
            "still tracked": edited("network(state)", "network(state).detach()"),
        },
    )


def test_the_network_checks_leave_the_students_seed_alone():
    before = torch.get_rng_state()
    for exercise in map(find_exercise, ("q_network", "gradient_step")):
        exercise.judge(exercise.answer)
    assert torch.equal(torch.get_rng_state(), before)
