from functools import partial

import pytest
import torch
from exercise_helpers import assert_check_diagnoses, edited_answer

from course_utils.dqn.plain import ReplayBuffer, to_batch

NO_GRAD = "@torch.no_grad()\n"
BOOTSTRAP = "batch.reward + batch.discount * next_value"
POSITIONS = "rng.integers(len(self), size=size)"


class RingBuffer:
    def __init__(self, capacity):
        self.slots, self.added = [None] * capacity, 0

    def __len__(self):
        return min(self.added, len(self.slots))

    def add(self, transition):
        self.slots[self.added % len(self.slots)] = transition
        self.added += 1

    def sample(self, size, rng):
        return to_batch([self.slots[i] for i in rng.choice(len(self), size, replace=False)])


class MixesRows(ReplayBuffer):
    def sample(self, size, rng):
        return super().sample(size, rng)._replace(state=super().sample(size, rng).state)


def test_replay_buffer():
    edit = partial(edited_answer, "ReplayBuffer")
    append = "self.transitions.append(transition)"
    assert_check_diagnoses(
        "ReplayBuffer",
        also_right=[RingBuffer],
        wrong={
            "past its capacity": edit("maxlen=capacity", ""),
            "stored right now": edit("len(self.transitions)", "self.transitions.maxlen"),
            "new ones are lost": edit(append, f"len(self) < self.transitions.maxlen and {append}"),
            "Every batch is the same": edit(POSITIONS, "range(-size, 0)"),
            "never drawn": edit("integers(len(self),", "integers(len(self) - 1,"),
            "consecutive": edit(POSITIONS, "rng.integers(len(self) - size + 1) + np.arange(size)"),
            "must return `to_batch": edit("return to_batch(", "return ("),
            "`size` rows": edit("size=size", "size=len(self)"),
            "removes": edit("self.transitions[position]", "self.transitions.pop()"),
            "mixes": MixesRows,
        },
    )


def slips_in_any_target(name):
    edit = partial(edited_answer, name)
    return {
        "gradient leaks": edit(NO_GRAD, ""),
        "bootstraps from a terminal": edit("batch.discount *", "batch.discount.max() *"),
        "γ = 0.99": edit("batch.discount *", "0.99 *"),
        "undiscounted": edit("batch.discount *", ""),
        "reward is missing": edit("batch.reward +", ""),
        "discount the reward": edit(BOOTSTRAP, "batch.discount * (batch.reward + next_value)"),
        "You value `batch.state`": edit("batch.next_state", "batch.state"),
        "broadcast": edit("* next_value", "* next_value[:, None]"),
        "Return a tensor": edit(BOOTSTRAP, f"({BOOTSTRAP}).numpy()"),
        "changes the batch": edit(BOOTSTRAP, "batch.reward.add_(batch.discount * next_value)"),
    }


@pytest.mark.parametrize(
    ("name", "network", "other", "diagnosis"),
    [("deep_q_target", "online", "target", "no job"), ("dqn_target", "target", "online", "still moves")],
)
def test_targets_that_take_a_max(name, network, other, diagnosis):
    edit = partial(edited_answer, name)
    assert_check_diagnoses(
        name,
        also_right=[edit(NO_GRAD, "", ".amax(dim=1)", ".max(1).values.detach()")],
        wrong=slips_in_any_target(name)
        | {
            diagnosis: edit(f"= {network}(", f"= {other}("),
            "whole batch": edit(".amax(dim=1)", ".max()"),
            "action's number": edit(".amax(", ".argmax("),
            "average": edit(".amax(", ".mean("),
            "action that was taken": edit(".amax(dim=1)", "[range(4), batch.action]"),
            "gives a pair": edit(".amax(", ".max("),
        },
    )


def test_double_dqn_target():
    def row_by_row(batch, online, target):
        values = [target(state)[online(state).argmax()].item() for state in batch.next_state]
        return batch.reward + batch.discount * torch.tensor(values)

    edit = partial(edited_answer, "double_dqn_target")
    assert_check_diagnoses(
        "double_dqn_target",
        also_right=[row_by_row],
        wrong=slips_in_any_target("double_dqn_target")
        | {
            "plain DQN": edit("= online(", "= target("),
            "as in lesson 04": edit("= target(", "= online("),
            "swapped": edit("action = online(", "action = target(", "value = target(", "value = online("),
            "Pick it for the next state": edit("online(batch.next_state)", "online(batch.state)"),
            "action that was taken": edit("gather(1, best_action)", "gather(1, batch.action[:, None])"),
            "every chosen column": edit(".gather(1, best_action).squeeze(1)", "[:, best_action[:, 0]]"),
        },
    )


def test_copy_weights():
    def copying(line):
        loop = f"for source, copy in zip(online.parameters(), target.parameters()): {line}"
        return edited_answer("copy_weights", "target.load_state_dict(online.state_dict())", loop)

    assert_check_diagnoses(
        "copy_weights",
        also_right=[copying("copy.copy_(source)"), copying("copy.data = source.data.clone()")],
        wrong={
            "wrong way": copying("source.copy_(copy)"),
            "unchanged": copying("copy = source.clone()"),
            "only some": copying("source.ndim == 2 and copy.copy_(source)"),
            "exactly": copying("copy.lerp_(source, 0.1)"),
            "share their memory": copying("copy.data = source.data"),
        },
    )


def test_deep_q_learning():
    edit = partial(edited_answer, "deep_q_learning")
    picked = ".gather(1, batch.action.unsqueeze(1)).squeeze(1)"
    target = "compute_target(batch, network, network)"
    ending = "if terminated or truncated:"
    reset = "            state, _ = env.reset()"
    assert_check_diagnoses(
        "deep_q_learning",
        also_right=[
            edit(picked, "[range(len(batch.action)), batch.action]", ".mean()", ".sum() / 2"),
            edit("rng.integers(len(q))", "env.action_space.sample()", ">= settings", "> settings"),
            edit("optimizer.zero_grad()", "", "optimizer.step()", "optimizer.step(); network.zero_grad()"),
        ],
        wrong={
            "plain integer": edit("action = int(", "action = ("),
            "comparison reversed": edit("< settings.epsilon", "> settings.epsilon"),
            "never explores": edit("< settings.epsilon", "< 0"),
            "reach every action": edit("integers(len(q))", "integers(2)"),
            "no such action": edit("integers(len(q))", "integers(4)"),
            "the order is `Transition": edit("discount, next_state)", "next_state, terminated)"),
            "belongs to the probes": edit("else settings.discount", "else 0.5"),
            "any target": edit(
                target, "(batch.reward + batch.discount * network(batch.next_state).amax(1).detach())"
            ),
            "time limit as the task's end": edit("0.0 if terminated", "0.0 if terminated or truncated"),
            "bootstrap from a terminal": edit("0.0 if terminated else ", ""),
            "store a flag": edit("0.0 if terminated else settings.discount", "terminated"),
            "same state twice": edit("Transition(state,", "Transition(next_state,"),
            "exactly one transition": edit("replay.add(", "terminated or replay.add("),
            "sample too early": edit("len(replay) >= settings.batch_size", "True"),
            "at every step": edit(">= settings.batch_size", ">= settings.batch_size and terminated"),
            "pile up": edit("optimizer.zero_grad()", ""),
            "no gradient": edit("loss.backward()", ""),
            "never learns": edit("optimizer.step()", ""),
            "best action's Q-value": edit(picked, ".amax(dim=1)"),
            "broadcast": edit(".squeeze(1)", ""),
            "gradient leaks": edit(
                target, "batch.reward + batch.discount * network(batch.next_state).amax(1)"
            ),
            "climbs": edit("loss = (", "loss = -("),
            "mean squared gap": edit(" ** 2", ""),
            "stays the same": edit("state = next_state", ""),
            "state that `env.reset()` returns": edit(reset, "            env.reset()"),
            "after a time limit": edit(ending, "if terminated:"),
            "after a termination": edit(ending, "if truncated:"),
            "middle of an episode": edit(ending, "if True:"),
            "stops early": edit(reset, "            break"),
            "past `settings.steps`": edit("range(settings.steps)", "range(10 * settings.steps)"),
            "back to 0": edit("            score = 0.0\n", ""),
        },
    )
