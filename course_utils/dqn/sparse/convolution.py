"""A layer's sums over the listed entries, forward and backward.

The work goes tile by tile. A tile's weights, for one block of outputs, are copied side by side, where they
fit the fastest cache, and serve every window of every screen before the next tile's are fetched.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from course_utils.dqn.sparse.arrays import Entries, Geometry, Scratch, Sums, Weights
from course_utils.dqn.sparse.lanes import add_scaled, compiled, dot, load, store, unsigned

WIDEST_BLOCK = 64  # floats; more would not fit in the registers


@compiled
def list_visits(
    layer: Geometry, entries: Entries, tile: int, first_screen: int, end_screen: int, room: np.ndarray
) -> np.ndarray:
    """A row for each window with entries under the tile.

    It holds the output cell, the first entry, the end of the entries, and the place of the tile's first row.
    """
    window_row, window_column = divmod(tile * layer.tile_columns, layer.window_columns)
    first, side, count = entries.first, layer.out_side, 0
    for screen in range(first_screen, end_screen):
        for row in range(side):
            line = (screen * layer.rows + row * layer.stride + window_row) * layer.columns
            for column in range(side):
                left = column * layer.stride + window_column
                begin, end = first[unsigned(line + left)], first[unsigned(line + left + layer.tile_columns)]
                visit = unsigned(count)
                room[visit, 0], room[visit, 1] = (screen * side + row) * side + column, begin
                room[visit, 2], room[visit, 3] = end, left * layer.channels
                count += begin < end
    return room[:count]


@compiled
def rows_in_use(layer: Geometry, entries: Entries, visits: np.ndarray) -> np.ndarray:
    """Of a tile's weights. Only the dense layer has so many that leaving some out pays."""
    is_dense = layer.out_side == 1
    used = np.full(layer.tile_columns * layer.channels, not is_dense)
    for visit in range(len(visits) if is_dense else 0):
        for entry in range(visits[visit, 1], visits[visit, 2]):
            used[unsigned(entries.place[unsigned(entry)])] = True
    return np.flatnonzero(used)


@cache
def convolution(width: int) -> tuple[Callable[..., None], Callable[..., None]]:
    """Forward and backward, for blocks of `width` outputs. Each does one half of the work."""

    @compiled
    def forward(
        half: int,
        layer: Geometry,
        entries: Entries,
        weights: Weights,
        bias: np.ndarray,
        sums: Sums,
        scratch: Scratch,
    ) -> None:
        _, place, value, _ = entries
        total, near = sums.value, scratch.near[half]
        cells, outputs, rows = layer.out_side**2, layer.out_channels, layer.tile_columns * layer.channels
        first_screen, end_screen, first_output, end_output = 0, len(sums.touched) // cells, 0, outputs
        if outputs > width:  # so that each half reads only half of the weights
            first_output, end_output = half * outputs // 2, (half + 1) * outputs // 2
        else:
            first_screen, end_screen = half * end_screen // 2, (half + 1) * end_screen // 2
        touched = np.full(len(sums.touched), False)
        for cell in range(cells if first_screen == 0 else 0):
            touched[cell] = True
            for block in range(first_output, end_output, width):
                store(total, cell * outputs + block, load(bias, block, width))
        for tile in range(len(weights.start) // rows):
            visits = list_visits(layer, entries, tile, first_screen, end_screen, scratch.visits[half])
            for cell in visits[:, 0]:
                if not touched[cell]:
                    touched[cell] = True
                    for i in range(cell * outputs + first_output, cell * outputs + end_output):
                        total[unsigned(i)] = 0
            starts, used = weights.start[tile * rows :], rows_in_use(layer, entries, visits)
            for block in range(first_output, end_output, width):
                for row in used:
                    store(near, row * width, load(weights.value, starts[row] + block, width))
                for visit in range(len(visits)):
                    cell, origin = visits[visit, 0], visits[visit, 3]
                    running = load(total, cell * outputs + block, width)
                    for entry in range(visits[visit, 1], visits[visit, 2]):
                        at = (place[unsigned(entry)] - origin) * width
                        running = add_scaled(running, value[unsigned(entry)], load(near, at, width))
                    store(total, cell * outputs + block, running)
        for cell in range(first_screen * cells, end_screen * cells if first_output == 0 else 0):
            sums.touched[cell] = touched[cell]

    @compiled
    def backward(
        half: int,
        layer: Geometry,
        entries: Entries,
        weights: Weights,
        weight_slope: np.ndarray,
        sums: Sums,
        scratch: Scratch,
        deep: bool,
    ) -> None:
        """Adds to `weight_slope`; if `deep`, also finds the entries' slopes."""
        first, place, value, _ = entries
        slope, entry_slope, near = sums.slope, entries.slope[half], scratch.near[half]
        outputs, rows = layer.out_channels, layer.tile_columns * layer.channels
        screens, tiles = len(sums.touched) // layer.out_side**2, len(weights.start) // rows
        for entry in range(first[-1] if deep else 0):
            entry_slope[unsigned(entry)] = 0
        for tile in range(half * tiles // 2, (half + 1) * tiles // 2):
            visits = list_visits(layer, entries, tile, 0, screens, scratch.visits[half])
            starts, used = weights.start[tile * rows :], rows_in_use(layer, entries, visits)
            for block in range(0, outputs, width):
                for row in used:
                    store(near, 2 * row * width, load(weight_slope, starts[row] + block, width))
                    store(near, (2 * row + 1) * width, load(weights.value, starts[row] + block, width))
                for visit in range(len(visits)):
                    cell, origin = visits[visit, 0], visits[visit, 3]
                    arriving = load(slope, cell * outputs + block, width)
                    for entry in range(visits[visit, 1], visits[visit, 2]):
                        at = 2 * (place[unsigned(entry)] - origin) * width
                        store(near, at, add_scaled(load(near, at, width), value[unsigned(entry)], arriving))
                        if deep:
                            entry_slope[unsigned(entry)] += dot(load(near, at + width, width), arriving)
                for row in used:
                    store(weight_slope, starts[row] + block, load(near, 2 * row * width, width))

    return forward, backward
