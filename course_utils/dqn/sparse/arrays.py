"""What the compiled loops read and write.

Screen 0 is the background, and holds whole values. Every other screen holds differences from it. An image
is a grid of cells with `channels` numbers each, and the arrays are flat.
"""

from typing import NamedTuple

import numpy as np


class Geometry(NamedTuple):
    """A convolution; a dense layer is one whose window is the whole image."""

    rows: int
    columns: int
    channels: int
    window_rows: int
    window_columns: int
    stride: int
    tile_columns: int  # a tile is this many cells of a window row
    out_side: int
    out_channels: int


class Weights(NamedTuple):
    """Stored with the output channel running fastest."""

    start: np.ndarray  # per (window row, window column, channel): where its output channels begin
    value: np.ndarray


class Entries(NamedTuple):
    """The inputs of a layer that can differ from the background's, in reading order."""

    first: np.ndarray  # per (screen, row, column): where that cell's entries begin
    place: np.ndarray  # per entry: column * channels + channel
    value: np.ndarray
    slope: np.ndarray  # per (half, entry): the loss's derivative by the value, in two parts


class Sums(NamedTuple):
    """A layer's outputs before the ReLU."""

    touched: np.ndarray  # per (screen, row, column): whether the window held an entry; if not, ignore it
    value: np.ndarray  # per (screen, row, column, channel)
    slope: np.ndarray


class Scratch(NamedTuple):
    """Room for one tile at a time, for each half of the work."""

    visits: np.ndarray  # (half, window, 4): see `list_visits`
    near: np.ndarray  # (half, floats): the tile's weights and their slopes
