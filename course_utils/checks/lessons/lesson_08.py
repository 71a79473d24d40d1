"""Checks for lesson 08: the preprocessing and the Nature CNN."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from course_utils.checks.compare import as_numbers, expect_shape
from course_utils.checks.exercise import Exercise, Mistake
from course_utils.dqn.networks import NatureCNN
from course_utils.dqn.preprocessing import GREY_WEIGHTS, SIDE, area_resize, preprocess

TIES = 0.01  # the share of pixels that may be off by one: libraries round a mean that ends in .5 either way
CUTS = "`astype` cuts 99.9 down to 99."
CONVOLUTIONS = [(4, 32, 8, 4), (32, 64, 4, 2), (64, 64, 3, 1)]


def verify_preprocess(attempt: Callable[..., Any]) -> None:
    # Coloured blocks, as in a game: noise would average out to grey whatever the mistake.
    blocks = np.random.default_rng(0).integers(256, size=(2, 30, 32, 3), dtype=np.uint8)
    previous, current = frames = blocks.repeat(7, axis=1).repeat(5, axis=2)
    given = frames.copy()
    result = attempt(*given)
    expect_shape(result, (SIDE, SIDE), "For two frames of shape (210, 160, 3)")
    got, right = as_numbers(result), preprocess(previous, current)
    if not _matches(got, right):
        if got.max() <= 1:
            raise Mistake("Keep the pixels from 0 to 255. The network divides by 255 itself.")
        known = (
            diagnosis
            for diagnosis, wrong in _mistaken_pictures(frames).items()
            if _matches(got.round(), wrong)
        )
        if not _matches(got.round(), right):
            differing = (
                f"{np.mean(got != right):.0%} of the pixels differ, by up to {abs(got - right).max():.3g}."
            )
            raise Mistake(next(known, "The order is: grey, round, maximum, `area_resize`, round."), differing)
    if not (isinstance(result, np.ndarray) and result.dtype == np.uint8):
        raise Mistake(
            "Return bytes, with `.round().astype(np.uint8)`. Floats take four or eight times the room.",
            f"Got {getattr(result, 'dtype', type(result).__name__)}.",
        )
    if not np.array_equal(given, frames):
        raise Mistake("You change the frames that you were given. Leave them as they are.")


def _matches(got: np.ndarray, wanted: np.ndarray) -> bool:
    return bool(abs(got - wanted).max() <= 1 and np.mean(got != wanted) <= TIES)


def _mistaken_pictures(frames: np.ndarray) -> dict[str, np.ndarray]:
    exact = frames @ GREY_WEIGHTS
    greys = exact.round()
    before_resizing = {
        "You use only the current frame, and lose what flickers. Take the maximum of both.": greys[1],
        "You use only the previous frame. Take the maximum of both.": greys[0],
        "You average the two frames, which dims what flickers. Take their maximum.": greys.mean(axis=0),
        "You keep the darker pixel. Keep the brighter.": greys.min(axis=0),
        "Green looks brighter than blue. Weigh the colours with `GREY_WEIGHTS`.": frames.mean(axis=3)
        .round()
        .max(axis=0),
        "You take the maximum in colour, as the paper does. The emulator turns each frame grey first.": (
            (frames.max(axis=0) @ GREY_WEIGHTS).round()
        ),
        "Nearly. The emulator's grey frames hold whole numbers: round them before you resize.": exact.max(
            axis=0
        ),
    }
    pictures = {diagnosis: area_resize(picture).round() for diagnosis, picture in before_resizing.items()}
    return pictures | {
        "Take the maximum first, and resize after it.": np.maximum(*map(area_resize, greys)).round(),
        f"{CUTS} Round the resized picture first.": area_resize(greys.max(axis=0)) // 1,
        f"{CUTS} Round the grey frames first.": area_resize(exact.max(axis=0) // 1).round(),
        f"{CUTS} Round twice: the grey frames, and the resized picture.": area_resize(exact.max(axis=0)) // 1,
        f"{CUTS} Put `.round()` before each `astype`.": area_resize(exact.max(axis=0) // 1) // 1,
    }


@torch.no_grad()
def verify_nature_cnn(attempt: Callable[..., Any]) -> None:
    with torch.random.fork_rng(devices=[]):  # a check must not disturb the student's own seed
        torch.manual_seed(0)
        for action_count in (4, 18):
            network = attempt(action_count)
            _verify_forward(network, _checked_layers(network, action_count), action_count)


def _checked_layers(network: Any, action_count: int) -> list[nn.Module]:
    if not isinstance(network, nn.Module):
        raise Mistake("The class must inherit from `nn.Module`.", f"Got {type(network).__name__}.")
    convolutions = [layer for layer in network.modules() if isinstance(layer, nn.Conv2d)]
    linear = [layer for layer in network.modules() if isinstance(layer, nn.Linear)]
    if (len(convolutions), len(linear)) != (3, 2):
        raise Mistake(
            "Make three `nn.Conv2d` and two `nn.Linear` layers in `__init__`, and store them on `self`. "
            "PyTorch does not see those in a plain list.",
            f"Found {len(convolutions)} and {len(linear)}.",
        )
    for layer, wanted in zip(convolutions, CONVOLUTIONS, strict=True):
        _verify_convolution(layer, *wanted)
    hidden, output = linear
    evidence = (
        f"For {action_count} actions: got {[(each.in_features, each.out_features) for each in linear]}."
    )
    if hidden.in_features != 64 * 7 * 7:
        raise Mistake(
            "The hidden layer takes all that the last convolution gives: 64 × side × side.", evidence
        )
    if hidden.out_features != 512 or output.in_features != 512:
        raise Mistake("The hidden layer has 512 units.", evidence)
    if output.out_features != action_count:
        raise Mistake("Games differ in their actions. Give the output `action_count` units.", evidence)
    if any(layer.bias is None for layer in (*convolutions, *linear)):
        raise Mistake("Every layer keeps its bias.")
    return [*convolutions, *linear]


def _verify_convolution(layer: nn.Conv2d, inputs: int, filters: int, size: int, stride: int) -> None:
    evidence = f"Got {layer}, expected Conv2d({inputs}, {filters}, kernel_size={size}, stride={stride})."
    if (layer.in_channels, layer.out_channels) != (inputs, filters):
        raise Mistake("A convolution has the wrong channels. Each takes in what the last gave out.", evidence)
    if layer.kernel_size != (size, size):
        raise Mistake("A convolution's filters have the wrong size.", evidence)
    if layer.stride != (stride, stride):
        raise Mistake("A convolution has the wrong stride. It is 1 unless you pass `stride=`.", evidence)
    if layer.padding not in ("valid", (0, 0)):
        raise Mistake("The Nature CNN uses no padding.", evidence)


def _verify_forward(network: nn.Module, layers: Sequence[nn.Module], action_count: int) -> None:
    def forward(x: Tensor, without_relu: Sequence[int] = ()) -> Tensor:
        for index, layer in enumerate(layers[:-1]):
            x = layer(x.flatten(1) if isinstance(layer, nn.Linear) else x)
            x = x if index in without_relu else x.relu()
        return layers[-1](x)

    frames = torch.randint(256, (2, 4, SIDE, SIDE), dtype=torch.uint8)
    got, right = network(frames.float()), forward(frames / 255)
    expect_shape(got, (2, action_count), "For a batch of 2 states")
    if not torch.allclose(got, right, atol=1e-6):
        variants = {
            "Divide the pixels by 255 before the first layer.": forward(frames.float()),
            "There is no ReLU, so the five layers add up to one linear map.": forward(frames / 255, range(4)),
            **{
                f"The {name} needs its ReLU too.": forward(frames / 255, [index])
                for index, name in enumerate(
                    ("first convolution", "second convolution", "third convolution", "hidden layer")
                )
            },
            "A ReLU on the output forbids negative Q-values. End with the linear layer.": right.relu(),
            "A softmax makes probabilities, and Q-values are returns. Leave it out.": right.softmax(1),
        }
        known = (diagnosis for diagnosis, wrong in variants.items() if torch.allclose(got, wrong, atol=1e-6))
        raise Mistake(next(known, "The order is: / 255, three convolutions, flatten, two linear layers."))
    try:
        network(frames)
    except RuntimeError as error:
        raise Mistake(
            "The replay hands you bytes, which `/=` cannot divide. Write `x = frames / 255`.",
            str(error),
        ) from None


EXERCISES = [
    Exercise(
        preprocess,
        verify_preprocess,
        hints={
            "How do I make a frame grey?": "`frame @ GREY_WEIGHTS` sums over the last axis, the colours.",
            "Which maximum?": "`np.maximum(a, b)` compares pixel by pixel. `np.max` gives one number.",
            "How do I get bytes?": "`picture.round().astype(np.uint8)`",
        },
    ),
    Exercise(
        NatureCNN,
        verify_nature_cnn,
        hints={
            "How do I write a convolution?": "`self.conv1 = nn.Conv2d(4, 32, kernel_size=8, stride=4)`",
            "How many inputs has the hidden layer?": "Apply (side − size) / stride + 1 three times, from 84. "
            "The last convolution gives 64 maps of that side.",
            "How do I get from maps to a row?": "`x.flatten(1)` joins every axis but the batch's.",
        },
    ),
]
