from functools import partial
from math import sqrt

import cv2
import numpy as np
import pytest
import torch
from exercise_helpers import assert_check_diagnoses, edited_answer
from scipy import stats
from torch import nn

from course_utils.checks.lessons import find_exercise

GREYS = "[(frame @ GREY_WEIGHTS).round() for frame in (previous, current)]"
MAXIMUM = "np.maximum(*greys)"


def preprocess_with_opencv(previous, current):
    greys = [np.rint(np.dot(frame, [0.2989, 0.587, 0.114])).astype(np.uint8) for frame in (previous, current)]
    return cv2.resize(np.max(greys, axis=0), (84, 84), interpolation=cv2.INTER_AREA)


def test_preprocess():
    edited = partial(edited_answer, "preprocess")
    assert_check_diagnoses(
        "preprocess",
        also_right=[
            preprocess_with_opencv,
            edited("WEIGHTS).round()", "WEIGHTS)", MAXIMUM, f"{MAXIMUM}.round()"),
        ],
        wrong={
            "only the current": edited(MAXIMUM, "greys[1]"),
            "only the previous": edited(MAXIMUM, "greys[0]"),
            "You average": edited(MAXIMUM, "np.mean(greys, axis=0)"),
            "darker": edited("np.maximum", "np.minimum"),
            "Weigh the colours": edited("frame @ GREY_WEIGHTS", "frame.mean(axis=2)"),
            "in colour": edited("(previous, current)]", "[np.maximum(previous, current)] * 2]"),
            "whole numbers": edited("WEIGHTS).round()", "WEIGHTS)"),
            "resize after it": edited(
                MAXIMUM, "np.maximum(*map(area_resize, greys))", "area_resize(brighter)", "brighter"
            ),
            "Round the resized": edited(".round().astype", ".astype"),
            "Round the grey": edited("WEIGHTS).round()", "WEIGHTS).astype(np.uint8)"),
            "Round twice": edited("WEIGHTS).round()", "WEIGHTS)", ".round().astype", ".astype"),
            "before each": edited("WEIGHTS).round()", "WEIGHTS).astype(int)", ".round().astype", ".astype"),
            "Return bytes": edited(".round().astype(np.uint8)", ""),
            "from 0 to 255": edited(".round().astype(np.uint8)", " / 255"),
            "wrong shape": edited("area_resize(brighter)", "brighter"),
            "The order is": edited("area_resize(brighter)", "brighter[:168:2, :84]"),
            "You change the frames": edited("    return", "    current[:] = 0\n    return"),
            "one grey picture": edited(GREYS, "previous, current"),
        },
    )


class Scale(nn.Module):
    def forward(self, frames):
        return frames.float() * (1 / 255)


def sequential_cnn(action_count):
    sizes = [(4, 32, 8, 4), (32, 64, 4, 2), (64, 64, 3, 1)]
    convolutions = [part for size in sizes for part in (nn.Conv2d(*size), nn.ReLU())]
    head = [nn.Flatten(), nn.Linear(3136, 512), nn.ReLU(), nn.Linear(512, action_count)]
    return nn.Sequential(Scale(), *convolutions, *head)


def test_nature_cnn():
    edited = partial(edited_answer, "NatureCNN")
    assert_check_diagnoses(
        "NatureCNN",
        also_right=[sequential_cnn],
        wrong={
            "wrong channels": edited("Conv2d(4,", "Conv2d(3,"),
            "wrong size": edited("kernel_size=4", "kernel_size=5"),
            "wrong stride": edited(", stride=2", ""),
            "no padding": edited("stride=1", "padding=1"),
            "store them on": edited("self.conv3 =", "conv3 ="),
            "side × side": edited("64 * 7 * 7", "64"),
            "512 units": edited("512", "256"),
            "differ in their actions": edited("512, action_count", "512, 4"),
            "its bias": edited("stride=1", "bias=False"),
            "Divide the pixels": edited("frames / 255", "frames"),
            "hands you bytes": edited("x = frames / 255", "x = frames; x /= 255"),
            "no ReLU": edited(".relu_()", ""),
            "third convolution needs": edited("conv3(x).relu_()", "conv3(x)"),
            "hidden layer needs": edited("flatten(1)).relu_()", "flatten(1))"),
            "negative Q-values": edited("self.output(x)", "self.output(x).relu()"),
            "softmax": edited("self.output(x)", "self.output(x).softmax(1)"),
            "The order is": edited("relu_", "tanh"),
        },
    )


def uniform(bound):
    return lambda tensor, i, o: tensor.uniform_(-bound(i, o), bound(i, o))


def mistakes_of_any_uniform(name):
    edited, draw = partial(edited_answer, name), "tensor.uniform_(-bound, bound)"
    return {
        "root is missing": edited("sqrt", ""),
        "standard deviation as the bound": edited("6 /", "2 /"),
        "PyTorch's default": uniform(lambda i, o: i**-0.5),
        "whole fraction": edited("sqrt(6 /", "6 / sqrt("),
        "not centred": edited("-bound", "0"),
        "not spread evenly": edited(draw, "tensor.normal_(0, bound / sqrt(3))"),
        "Every weight is the same": edited(draw, "tensor.fill_(bound)"),
        "old values": edited(f"return {draw}", "tensor = torch.rand_like(tensor)"),
        "not the bound": edited(draw, "bound"),
        "`tensor.shape[1]`": edited("bound = ", "fan_out, fan_in = tensor.shape[:2]; bound = "),
        "Draw with PyTorch": edited(
            draw, "torch.tensor(__import__('numpy').random.uniform(-bound, bound, tensor.shape))"
        ),
        "no seed of your own": edited("bound = ", "torch.manual_seed(0); bound = "),
        "Solve u²/3": edited("6 /", "50 /"),
    }


def test_xavier_uniform():
    assert_check_diagnoses(
        "xavier_uniform",
        also_right=[
            lambda tensor, i, o: nn.init.xavier_uniform_(tensor),
            lambda tensor, i, o: (2 * torch.rand(tensor.shape) - 1) * sqrt(3 * 2 / (i + o)),
        ],
        wrong=mistakes_of_any_uniform("xavier_uniform")
        | {
            "He's bound": uniform(lambda i, o: sqrt(6 / i)),
            "forward pass alone": uniform(lambda i, o: sqrt(3 / i)),
            "brackets": uniform(lambda i, o: sqrt(6 / i + o)),
            "half of Xavier's": uniform(lambda i, o: sqrt(3 / (i + o))),
        },
    )


def test_he_uniform():
    assert_check_diagnoses(
        "he_uniform",
        also_right=[
            lambda tensor, i, o: nn.init.kaiming_uniform_(tensor, nonlinearity="relu"),
            edited_answer("he_uniform", "return ", ""),
        ],
        wrong=mistakes_of_any_uniform("he_uniform")
        | {
            "Double it": uniform(lambda i, o: sqrt(3 / i)),
            "Xavier's bound": uniform(lambda i, o: sqrt(6 / (i + o))),
            "divide by fan_out": uniform(lambda i, o: sqrt(6 / o)),
        },
    )


@pytest.mark.parametrize("name", ["NatureCNN", "he_uniform"])
def test_a_check_leaves_the_students_random_numbers_alone(name):
    before, exercise = torch.get_rng_state(), find_exercise(name)
    exercise.judge(exercise.answer)
    assert torch.equal(torch.get_rng_state(), before)


def test_human_normalised():
    assert_check_diagnoses(
        "human_normalised",
        also_right=[lambda s, r, h: 1 - (h - s) / (h - r)],
        wrong={
            "above and below": lambda s, r, h: s / h,
            "human's score as well": lambda s, r, h: (s - r) / h,
            "agent's score as well": lambda s, r, h: s / (h - r),
            "brackets": lambda s, r, h: s - r / h - r,
            "percentage": lambda s, r, h: 100 * (s - r) / (h - r),
            "Don't clip": lambda s, r, h: np.clip((s - r) / (h - r), 0, 1),
            "Keep the sign": lambda s, r, h: abs(s - r) / abs(h - r),
            "measure from the human": lambda s, r, h: (s - h) / (h - r),
            "backwards": lambda s, r, h: (s - h) / (r - h),
        },
    )


def with_scipy(a, b):
    def distance(a, b):
        return abs(a.mean() - b.mean())

    return stats.permutation_test((a, b), distance, alternative="greater").pvalue


def test_permutation_test():
    edited = partial(edited_answer, "permutation_test")
    gap, observed = "abs(first.mean() - second.mean())", "abs(np.mean(a) - np.mean(b))"
    share = "np.mean(np.array(gaps) >= observed - 1e-9)"
    assert_check_diagnoses(
        "permutation_test",
        also_right=[with_scipy],
        wrong={
            "one direction": edited(gap, gap.removeprefix("abs")),
            "observed gap needs": edited(observed, observed.removeprefix("abs")),
            "with their signs": edited("abs(", "("),
            "tie as well": edited(">= observed - 1e-9", "> observed"),
            "a count": edited(share, share.replace("mean", "sum")),
            "smaller gaps": edited(">= observed - 1e-9", "<= observed"),
            "Adding 1": edited(share, f"({share.replace('mean', 'sum')} + 1) / (len(gaps) + 1)"),
            "not medians": edited(
                gap, "abs(np.median(first) - np.median(second))", observed, observed.replace("mean", "median")
            ),
            "not sums": edited(".mean()", ".sum()", observed, observed.replace("mean", "sum")),
            "not half": edited("len(a)", "len(pooled) // 2"),
            "Rounding": edited(" - 1e-9", ""),
        },
    )
