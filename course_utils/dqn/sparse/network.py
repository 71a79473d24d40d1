"""`NatureCNN` with the same parameters, whose first four layers run on the sparse kernels."""

from collections import defaultdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from course_utils.dqn.halves import both_halves
from course_utils.dqn.networks import NatureCNN
from course_utils.dqn.sparse import listing
from course_utils.dqn.sparse.arrays import Entries, Geometry, Scratch, Sums, Weights
from course_utils.dqn.sparse.convolution import WIDEST_BLOCK, convolution

# A cell of the first layer is 4 × 4 pixels of four frames. The dense layer takes its 7 × 7 as one column.
LAYERS = (
    Geometry(21, 21, 64, 2, 2, stride=1, tile_columns=2, out_side=20, out_channels=32),
    Geometry(20, 20, 32, 4, 4, stride=2, tile_columns=2, out_side=9, out_channels=64),
    Geometry(9, 9, 64, 3, 3, stride=1, tile_columns=1, out_side=7, out_channels=64),
    Geometry(49, 1, 64, 49, 1, stride=1, tile_columns=1, out_side=1, out_channels=512),
)
SCREEN_SHAPE = (4, 84, 84)
Workspace = list[tuple[Entries, Sums, Scratch]]
spare_workspaces: dict[int, list[Workspace]] = defaultdict(list)  # by batch size; fresh memory is slow


class SparseNatureCNN(NatureCNN):
    def __init__(self, plain: NatureCNN) -> None:
        """Takes the plain network's layers over."""
        torch.nn.Module.__init__(self)
        for name, module in plain.named_children():
            self.add_module(name, module)
        self.body: tuple[Any, ...] = (self.conv1, self.conv2, self.conv3, self.hidden)
        self.starts = []  # see `Weights`
        for layer, geometry in zip(self.body, LAYERS, strict=True):
            weight: Any = layer.weight
            weight.data = in_kernel_order(weight.data).contiguous().permute(restoring_order(weight))
            addresses = torch.arange(weight.numel()).as_strided(weight.shape, weight.stride())[0]
            window = addresses if addresses.ndim == 3 else addresses.view(geometry.channels, 7, 7)
            if layer is self.conv1:  # to (row, column and frame within a cell; cell row; cell column)
                window = window.view(4, 2, 4, 2, 4).permute(2, 4, 0, 1, 3).flatten(0, 2)
            self.starts.append(window.permute(1, 2, 0).flatten().int().numpy())

    def forward(self, frames: Tensor) -> Tensor:
        watched = torch.overrides.has_torch_function([frames])  # by diagnostics, which need every layer
        if watched or frames.dtype != torch.uint8 or frames.shape[1:] != SCREEN_SHAPE or not len(frames):
            return super().forward(frames)
        # The weight is passed only so that autograd knows that there is something to learn.
        return self.output(Body.apply(frames, self, torch.is_grad_enabled(), self.hidden.weight).relu_())


def in_kernel_order(weight: Tensor) -> Tensor:
    return weight.permute(2, 3, 1, 0) if weight.ndim == 4 else weight.T


def restoring_order(weight: Tensor) -> tuple[int, ...]:
    return (3, 2, 0, 1) if weight.ndim == 4 else (1, 0)


def storage(weight: Tensor) -> np.ndarray:
    """The tensor's own memory, flat. Raises if the layout was lost, since the kernels check nothing."""
    return in_kernel_order(weight.detach()).view(-1).numpy()


def new_workspace(screens: int) -> Workspace:
    workspace = []
    for layer in LAYERS:
        cells, out_cells = screens * layer.rows * layer.columns, screens * layer.out_side**2
        first, place = np.empty(cells + 1, np.int32), np.empty(cells * layer.channels + 1, np.int32)
        entries = Entries(
            first, place, np.empty(len(place), np.float32), np.empty((2, len(place)), np.float32)
        )
        sums = torch.empty(2, out_cells * layer.out_channels).numpy()  # aligned to cache lines
        near = torch.empty(2, 2 * layer.tile_columns * layer.channels * WIDEST_BLOCK).numpy()
        scratch = Scratch(np.empty((2, out_cells, 4), np.int32), near)
        workspace.append((entries, Sums(np.empty(out_cells, bool), *sums), scratch))
    return workspace


class Body(torch.autograd.Function):
    """From screens to the hidden layer's sums. Going back, it adds straight to the parameters' `grad`."""

    @staticmethod
    def forward(context: Any, frames: Tensor, network: SparseNatureCNN, learning: bool, _: Tensor) -> Tensor:
        spare = spare_workspaces[len(frames)]
        workspace = spare.pop() if spare else new_workspace(len(frames) + 1)
        listing.list_pixels(frames.contiguous().numpy(), workspace[0][0])
        for depth, (layer, (entries, sums, scratch)) in enumerate(zip(network.body, workspace, strict=True)):
            if depth:
                listing.list_activations(workspace[depth - 1][1], LAYERS[depth], entries)
            convolve = convolution(min(LAYERS[depth].out_channels, WIDEST_BLOCK))[0]
            weights = Weights(network.starts[depth], storage(layer.weight))
            both_halves(convolve, LAYERS[depth], entries, weights, layer.bias.detach().numpy(), sums, scratch)
        hidden = sums.value.reshape(len(frames) + 1, -1)
        hidden[~sums.touched] = 0
        if learning and any(context.needs_input_grad):
            context.network, context.workspace = network, workspace
        else:
            spare.append(workspace)
        return torch.from_numpy(hidden[0] + hidden[1:])

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[None, ...]:
        network, workspace = context.network, context.workspace
        torch.cat(
            [slope.sum(0, keepdim=True), slope], out=torch.from_numpy(workspace[-1][1].slope).view(-1, 512)
        )
        for depth in reversed(range(len(LAYERS))):
            layer, geometry, (entries, sums, scratch) = network.body[depth], LAYERS[depth], workspace[depth]
            for parameter in (layer.weight, layer.bias):
                if parameter.grad is None:
                    parameter.grad = torch.zeros_like(parameter)
            background = sums.slope.reshape(len(slope) + 1, -1, geometry.out_channels)[0]
            layer.bias.grad += torch.from_numpy(background).sum(0)
            convolve_backward = convolution(min(geometry.out_channels, WIDEST_BLOCK))[1]
            weights = Weights(network.starts[depth], storage(layer.weight))
            weight_slope = storage(layer.weight.grad)
            both_halves(convolve_backward, geometry, entries, weights, weight_slope, sums, scratch, depth > 0)
            if depth:
                listing.activations_backward(workspace[depth - 1][1], LAYERS[depth], entries)
        spare_workspaces[len(slope)].append(context.__dict__.pop("workspace"))
        return None, None, None, None
