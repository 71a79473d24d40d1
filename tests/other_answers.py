"""Answers that students might give, by exercise. They reveal the solutions, so `course export` omits them.

`right` are written differently from the master's. `wrong` maps words from the diagnosis that a mistake must
get to the edit of the master's answer that makes it: (old text, new text).
"""

from typing import NamedTuple


class Answers(NamedTuple):
    right: list[str]
    wrong: dict[str, tuple[str, str]]


ANSWERS = {}

# 01_tabular

ANSWERS["evaluate_policy"] = Answers(
    right=[
        """
def evaluate_policy(policy, probability, reward, discount):
    v = [0.0] * len(policy)
    while True:
        old = list(v)
        for s, a in enumerate(policy):
            v[s] = reward[s, a] + discount * sum(p * x for p, x in zip(probability[s, a], v))
        if max(abs(x - y) for x, y in zip(v, old)) <= 1e-10:
            return v
"""
    ],
    wrong={
        "transposed": ("discount * followed", "discount * followed.T"),
        "sign": ("- discount *", "+ discount *"),
        "first reward alone": ("discount * followed", "0 * followed"),
        "always take action 0": ("every_state, policy]", "every_state, 0]"),
        "too early": (
            "np.linalg.solve(np.eye(len(policy)) - discount * followed, ",
            "np.dot(sum(np.linalg.matrix_power(discount * followed, k) for k in range(100)), ",
        ),
    },
)
ANSWERS["improve_policy"] = Answers(
    right=[
        """
def improve_policy(policy, values, probability, reward, discount):
    new = policy.copy()
    for s in range(len(policy)):
        q = [r + discount * p.dot(values) for r, p in zip(reward[s], probability[s])]
        if max(q) > q[policy[s]] + 1e-6:
            new[s] = q.index(max(q))
    return new
"""
    ],
    wrong={
        "pays later": (" + discount * probability @ values", ""),
        "don't discount": ("discount * probability", "probability"),
        "only rounding": ("gain > 1e-6", "gain > 0"),
        "small but real": ("1e-6", "0.01"),
        "you were given": ("return np.where(", "policy[:] = [0, 1]; return np.where("),
    },
)
ANSWERS["policy_iteration"] = Answers(
    right=[
        """
def policy_iteration(probability, reward, discount):
    path, policy = [], np.array([0] * reward.shape[0])
    while not path or (policy != path[-1]).any():
        path.append(policy)
        v = evaluate_policy(policy, probability, reward, discount)
        policy = improve_policy(policy, v, probability, reward, discount)
    return np.stack(path)
"""
    ],
    wrong={
        "only the last": ("return held", "return held[-1]"),
        "starting policy is missing": ("return held", "return held[1:]"),
        "twice": ("return held", "return [*held, better]"),
        "still switch": ("np.array_equal(better, held[-1])", "(better == held[-1]).any()"),
        "only once": ("held.append(better)", "return [*held, better]"),
    },
)
ANSWERS["action_chances"] = Answers(
    right=[
        """
def epsilon_greedy_chances(q_values, epsilon):
    chances = np.full(q_values.shape, epsilon / q_values.shape[1])
    for row, q in zip(chances, q_values):
        best = np.flatnonzero(np.isclose(q, q.max()))
        row[best] += (1 - epsilon) / len(best)
    return chances
"""
    ],
    wrong={
        "don't sum to 1": ("epsilon / q_values.shape[1] +", "~on_top * epsilon / q_values.shape[1] +"),
        "Divide it among": (" / on_top.sum(axis=1, keepdims=True)", ""),
        "first of the tied": (
            "np.equal(q_values, np.max(q_values, axis=1, keepdims=True))",
            "np.eye(q_values.shape[1])[q_values.argmax(axis=1)]",
        ),
    },
)
ANSWERS["expected_sarsa"] = Answers(
    right=[
        """
def expected_sarsa_update(q_value, reward, next_q_values, terminated, learning_rate, discount, epsilon):
    v = epsilon * next_q_values.mean(1) + (1 - epsilon) * next_q_values.max(1)
    q_value *= 1 - learning_rate
    return q_value + learning_rate * (reward + discount * (1 - terminated) * v)
"""
    ],
    wrong={
        "Q-learning": ("next_q_values, epsilon) *", "next_q_values, 0) *"),
        "plain mean": ("next_q_values, epsilon) *", "next_q_values, 1) *"),
        "return the target": ("learning_rate * td_error", "td_error"),
        "don't discount": ("discount * np.where", "np.where"),
        "terminal state": ("np.where(terminated, 0, average_next)", "average_next"),
        "over the runs too": (".sum(axis=1)", ".sum()"),
    },
)
ANSWERS["schedule"] = Answers(
    right=[
        "def exploration_schedule(step, total_steps): return 1 if step < total_steps // 2 else 0.01",
        "def exploration_schedule(step, total_steps): return np.exp(-12 * (step / total_steps) ** 4 - 0.01)",
    ],
    wrong={
        "reaches 0": ("0.002 + ", ""),
        "too much": ("0.002 + 0.998", "0.1 + 0.9"),
        "too little": ("0.7 * total_steps", "0.1 * total_steps"),
        "leaves the range": ("max(0.0, ", "max(-9.0, "),
        "rises": ("1 - step / (0.7 * total_steps)", "step / total_steps"),
    },
)

# 02_deep_q_learning

ANSWERS["mended_agent"] = Answers(
    right=[
        """
class MendedAgent(Agent):
    def act(self, state, epsilon):
        q = self.network(torch.tensor(state)).detach()
        return self.rng.choice(len(q)) if self.rng.uniform() < epsilon else q.argmax().item()

    def step(self, env, state, epsilon):
        action = self.act(state, epsilon)
        after, reward, terminated, truncated, _ = env.step(action)
        self.replay.add(Transition(state, action, reward, self.discount * (not terminated), after))
        if truncated or terminated:
            after, _ = env.reset()
        return after

    def targets(self, batch):
        return batch.reward + batch.discount * self.network(batch.next_state).max(1).values

    def loss(self, batch):
        q = self.network(batch.state)[range(len(batch.action)), batch.action]
        return nn.functional.mse_loss(q, self.targets(batch).detach())

    def learn(self, optimizer):
        self.loss(self.replay.sample(32, self.rng)).backward()
        optimizer.step()
        self.network.zero_grad()
"""
    ],
    wrong={
        "One reward": ("optimizer.zero_grad()", "pass"),
        "Two states": (".squeeze(1)", ""),
        "Two actions": ("integers(len(q))", "integers(max(1, len(q) - 1))"),
        "no longer takes the best": ("self.rng.random() < epsilon", "True"),
        "A chain": (".amax(dim=1)", ".mean(dim=1)"),
        "leaks": ("@torch.no_grad()\n    def targets", "def targets"),
        "Time limit": ("0.0 if terminated else", "0.0 if terminated or truncated else"),
    },
)
ANSWERS["own_probe"] = Answers(
    right=[
        """
def blind_spot_probe(discount):
    best = 2 / (1 - discount)
    return [[Move(2, 0), Move(0, END)]], np.array([[best, 0]])
"""
    ],
    wrong={
        "not those of your moves": ("3 * discount, 3 * discount", "3, 3"),
        "clipping bug": ("3", "1"),
        "averaging bug": ("-3", "3"),
        "can't be reached": ("Move(0, B)", "Move(0, END)"),
        "different numbers": ("[Move(0, B), Move(0, B)]", "[Move(0, B)]"),
    },
)
ANSWERS["landing_rate"] = Answers(
    right=[
        """
def landing_rate(returns, goal):
    from scipy.stats import binomtest
    landings = sum(score >= goal for score in returns)
    return [landings / len(returns), *binomtest(landings, len(returns)).proportion_ci(method="wilson")]
"""
    ],
    wrong={
        "equal to the goal": (">= goal", "> goal"),
        "don't divide": (" / (1 + z**2 / n)", ""),
        "not right yet": (">= goal", ">= 200"),
        "can pass 1": ("    return p,", "    r = z * np.sqrt(p * (1 - p) / n); return p, p - r, p + r  #"),
    },
)

# 03_dqn

LERP = "trailing.lerp_(leading, tau)"
ANSWERS["polyak_update"] = Answers(
    right=[
        """
def polyak_update(online, target, tau):
    old, new = target.state_dict(), online.state_dict()
    target.load_state_dict({name: tau * new[name] + (1 - tau) * old[name] for name in old})
""",
        """
def polyak_update(online, target, tau):
    for p, q in zip(target.parameters(), online.parameters()):
        p.data = p.data * (1 - tau) + q.data * tau
""",
    ],
    wrong={
        "did not change": (LERP, "trailing = (1 - tau) * trailing + tau * leading"),
        "swapped": ("leading, tau)", "leading, 1 - tau)"),
        "not the biases": (LERP, "trailing.lerp_(leading, tau * (leading.dim() == 2))"),
        "without shrinking": (LERP, "trailing += tau * leading"),
        "change the online": (LERP, f"{LERP}; leading *= tau / 2"),
        "share their memory": (LERP, f"trailing.data = leading.data if tau == 1 else {LERP}"),
    },
)
ANSWERS["matching_tau"] = Answers(
    right=["def matching_tau(period): return 1 / (1 + np.arange(period).mean())"],
    wrong={
        "usual guess": ("2 / (period + 1)", "1 / period"),
        "from 0": ("2 / (period + 1)", "2 / period"),
        "1 - τ": ("2 / (period + 1)", "1 - 2 / (period + 1)"),
    },
)
ANSWERS["dueling_q"] = Answers(
    right=["def dueling_q(value, advantage): return (value.T + advantage.T - advantage.mean(-1)).T"],
    wrong={
        "whole batch": ("dim=1, keepdim=True", ""),
        "over the states": ("dim=1", "dim=0"),
        "keepdim": (", keepdim=True", ""),
        "the max": (".mean(", ".amax("),
        "Detach nothing": ("keepdim=True)", "keepdim=True).detach()"),
    },
)
ANSWERS["dueling_network"] = Answers(
    right=[
        """
class DuelingNetwork(nn.Module):
    def __init__(self, observation_shape, action_count):
        from course_utils.dqn.networks import mlp
        super().__init__()
        self.advantage = nn.Sequential(nn.Linear(128, action_count))
        self.value = nn.Linear(128, 1)
        self.body = mlp(np.prod(observation_shape), (128, 128), 1)[:-1]

    def forward(self, x):
        a = self.advantage(self.body(x))
        return self.value(self.body(x)) + (a - a.mean(1)[:, None])
"""
    ],
    wrong={
        "wrong size": ("nn.Linear(128, 1)", "nn.Linear(128, action_count)"),
        "needs a ReLU": ("nn.Linear(128, 128), nn.ReLU()", "nn.Linear(128, 128)"),
        "ReLU after it": ("128), nn.ReLU(), nn.Linear", "128), nn.Linear"),
        "without centring": ("dueling_q(", "torch.add("),
        "Name the three": ("self.body", "self.trunk"),
    },
)
ANSWERS["value_bounds"] = Answers(
    right=[
        """
def value_bounds(lowest_reward, highest_reward, discount):
    low = lowest_reward if lowest_reward > 0 else lowest_reward / (1 - discount)
    return [low, highest_reward if highest_reward < 0 else highest_reward / (1 - discount)]
"""
    ],
    wrong={
        "assumes an endless": ("min(lowest_reward, ", "("),
        "no reward": ("min(lowest_reward, ", "min(0, "),
        "worst episode": ("lowest_reward * endless", "lowest_reward"),
        "the shortest": ("max(highest_reward, ", "("),
    },
)
ANSWERS["first_alarm"] = Answers(
    right=[
        """
def first_alarm(steps, predicted, low, high):
    inside = (predicted >= low) & (predicted <= high)
    left = ~inside & (inside.cumsum() > 0)
    return int(steps[left][0]) if left.any() else None
"""
    ],
    wrong={
        "untrained": ("has_been_inside = False", "has_been_inside = True"),
        "on the bound": ("<= high", "< high"),
        "position": ("zip(steps, predicted, strict=True)", "enumerate(predicted)"),
        "return None": ("return None", "return -1"),
        "lower bound too": ("low <= prediction", "prediction"),
    },
)

# 04_double_dqn: tests/test_project.py tries the runs

ANSWERS["curve_area"] = Answers(
    right=[
        """
def curve_area(steps, returns, total_steps):
    edges = [0, *steps[:-1], total_steps]
    return np.average(returns, weights=[b - a for a, b in zip(edges, edges[1:])])
"""
    ],
    wrong={
        "over episodes": ("    widths =", "    return returns.mean()\n    widths ="),
        "holds on to the end": (" + (total_steps - steps[-1]) * returns[-1]", ""),
        "Divide it": (" / total_steps", ""),
        "first episode": ("prepend=0", "prepend=steps[0]"),
        "staircase": ("    widths =", "    return np.trapezoid(returns, steps) / total_steps\n    widths ="),
    },
)
ANSWERS["paired_interval"] = Answers(
    right=[
        """
def paired_interval(a, b):
    from scipy.stats import ttest_rel
    return ttest_rel(a, b).confidence_interval()
"""
    ],
    wrong={
        "Welch": (
            "    gaps =",
            "    from course_utils.analysis import statistics\n"
            "    return statistics.welch_interval(a, b)\n    gaps =",
        ),
        "ddof": ("ddof=1", ""),
        "degrees": ("len(gaps) - 1", "len(gaps)"),
        "√n": (" / np.sqrt(len(gaps))", ""),
        "a from b": ("np.asarray(a) - np.asarray(b)", "b - a"),
    },
)
ANSWERS["bias_by_half"] = Answers(
    right=[
        """
def bias_by_half(steps, predicted, realised, total_steps):
    halves = [[], []]
    for step, p, r in zip(steps, predicted, realised):
        if p == p:
            halves[int(2 * step > total_steps)].append(p - r)
    return [sum(half) / len(half) for half in halves]
"""
    ],
    wrong={
        "spoils": ("nanmean", "mean"),
        "halfway step": ("steps <=", "steps <"),
        "reversed": ("predicted - realised", "realised - predicted"),
        "Keep the sign": ("predicted - realised", "abs(predicted - realised)"),
        "NaN as 0": ("predicted - realised", "np.nan_to_num(predicted - realised)"),
    },
)

# 05_atari_initializers

ANSWERS["receptive_fields"] = Answers(
    right=[
        """
def receptive_fields(convolutions):
    _, kernels, strides = np.array(convolutions).T
    return 1 + np.cumsum((kernels - 1) * np.cumprod(strides) // strides)
"""
    ],
    wrong={
        "leave the strides out": ("pixels_apart *= stride", "pass"),
        "multiply up": ("pixels_apart *= stride", "pixels_apart = stride"),
        "layers above": ("* pixels_apart", "* pixels_apart * stride"),
        "never overlapped": ("+= (kernel - 1) * pixels_apart", "*= kernel"),
        "last layer's alone": ("return widths", "return width"),
    },
)
ANSWERS["parameter_counts"] = Answers(
    right=[
        """
def parameter_counts(channels, width, convolutions, hidden_units, action_count):
    fans = []
    for filters, kernel, stride in convolutions:
        fans.append((channels * kernel * kernel, filters))
        channels, width = filters, len(range(0, width - kernel + 1, stride))
    fans += [(width * width * channels, hidden_units), (hidden_units, action_count)]
    return tuple(inputs * units + units for inputs, units in fans)
"""
    ],
    wrong={
        "biases": (" + 1)", ")"),
        "every input channel": ("channels * kernel**2", "kernel**2"),
        "Carry their number": ("channels, width = filters, ", "width = "),
        "rounded down": ("// stride", "/ stride"),
        "one more": ("// stride + 1", "// stride"),
    },
)
ANSWERS["orthogonal"] = Answers(
    right=[
        """
def orthogonal(tensor, fan_in, fan_out, gain=2**0.5):
    u, _, vh = torch.linalg.svd(torch.randn(tensor.shape[0], fan_in), full_matrices=False)
    tensor[...] = (u @ vh).view_as(tensor) * gain
    return tensor
"""
    ],
    wrong={
        "biased": (" * triangle.diagonal().sign()", ""),
        "scaled by": ("gain * ", ""),
        "not orthogonal": ("basis.T", "basis"),
        "still all zeros": ("tensor.copy_(", "tensor = ("),
        "same every time": ("    units, inputs =", "    torch.manual_seed(1)\n    units, inputs ="),
        "yourself": (
            "    units, inputs =",
            "    return nn.init.orthogonal_(tensor, gain)\n    units, inputs =",
        ),
    },
)
ANSWERS["fit_to_data"] = Answers(
    right=[
        """
@torch.no_grad()
def fit_to_data(network, states):
    for i in [i for i, layer in enumerate(network) if type(layer) in (nn.Conv2d, nn.Linear)]:
        y = network[: i + 1](states)
        mean = y.mean(dim=(0, 2, 3) if y.dim() == 4 else 0, keepdim=True)
        scale = (y - mean).pow(2).mean().rsqrt()
        network[i].weight.data = network[i].weight * scale
        network[i].bias.data = (network[i].bias - mean.flatten()) * scale
"""
    ],
    wrong={
        "scale its bias": ("layer.bias /= spread", "pass"),
        "Centre each one": (".transpose(0, 1).flatten(1).mean(dim=1)", ".mean()"),
        "deviation is not 1": (".std()", ".var()"),
        "later layer": ("for layer in network:", "for layer in network[:2]:"),
    },
)
ANSWERS["seeds_needed"] = Answers(
    right=[
        """
def seeds_needed(comparisons, significance):
    f = math.factorial
    return next(n for n in range(1, 99) if 2 * comparisons * f(n) ** 2 <= significance * f(2 * n))
"""
    ],
    wrong={
        "one-sided": ("while 2 /", "while 1 /"),
        "both arms": ("return seeds", "return 2 * seeds"),
        "ignore the number": (" / comparisons", ""),
    },
)
ANSWERS["study_arms"] = Answers(
    right=[
        """
def study_arms(base):
    from functools import partial
    return dict(control=base(), small=base(weight_init=partial(orthogonal, gain=0.5), bias_init="zero"))
""",
        """
def study_arms(base):
    return {"control": base, "wrapped": base(weight_init=lambda *fill: orthogonal(*fill, gain=1.0))}
""",
    ],
    wrong={
        "more than the initializers": ('"he_uniform"', '"he_uniform", learning_rate=0.1'),
        "first arm": ('"default": base, ', ""),
        "are the same": ('"he_uniform"', '"truncated_uniform"'),
        "No arm uses": ("weight_init=orthogonal", 'weight_init="xavier_normal"'),
        "your `orthogonal`": ("weight_init=orthogonal", "weight_init=lambda tensor, *fans: tensor.normal_()"),
    },
)
