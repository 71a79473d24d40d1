"""Lists a layer's inputs that differ from the background's: the pixels, and then each ReLU's outputs."""

import numpy as np

from course_utils.dqn.sparse.arrays import Entries, Geometry, Sums
from course_utils.dqn.sparse.lanes import compiled, unsigned

ZERO = np.float32(0)


@compiled
def median_screen(screens: np.ndarray) -> np.ndarray:
    """Of five of the screens, pixel by pixel: the picture without what moves."""
    count = len(screens)
    a, b, c = screens[0], screens[count // 4], screens[count // 2]
    d, e = screens[3 * count // 4], screens[count - 1]
    median = np.empty_like(a)
    for i in range(len(median)):
        one, other = max(min(a[i], b[i]), min(c[i], d[i])), min(max(a[i], b[i]), max(c[i], d[i]))
        median[i] = max(min(one, other), min(max(one, other), e[i]))
    return median


@compiled
def list_pixels(screens: np.ndarray, entries: Entries) -> None:
    """A cell is 4 × 4 pixels in each of the four frames. Four side by side compare as one 32-bit word."""
    first, place, value, _ = entries
    count, side = len(screens), screens.shape[-1]
    flat, area, columns = screens.reshape(count, -1), side * side, side // 4
    median = median_screen(flat)
    black = np.zeros_like(median)
    differs = np.empty(area // 4, np.uint32)
    cell = end = 0
    for screen in range(count + 1):
        pixels, base = (flat[screen - 1], median) if screen else (median, black)
        words, base_words = pixels.view(np.uint32), base.view(np.uint32)
        differs[:] = 0
        for frame_start in range(0, area, area // 4):
            for i in range(len(differs)):
                differs[i] |= words[unsigned(frame_start + i)] ^ base_words[unsigned(frame_start + i)]
        for top in range(0, side, 4):
            for column in range(columns):
                first[unsigned(cell)] = end
                cell += 1
                for down in range(4):
                    word = (top + down) * columns + column
                    if not differs[unsigned(word)]:
                        continue
                    for across in range(4):
                        for frame in range(4):
                            pixel = unsigned(frame * area + 4 * word + across)
                            change = np.int32(pixels[pixel]) - np.int32(base[pixel])
                            # Written always and kept sometimes: a branch here would be mispredicted.
                            place[unsigned(end)] = 64 * column + 16 * down + 4 * across + frame
                            value[unsigned(end)] = np.float32(change) * np.float32(1 / 255)
                            end += change != 0
    first[cell] = end


@compiled
def list_activations(sums: Sums, reader: Geometry, entries: Entries) -> None:
    """The ReLU between two layers. A unit is listed if it is on, for this screen or for the background."""
    first, place, value, _ = entries
    touched, total, _ = sums
    cells, channels = reader.rows * reader.columns, reader.channels
    end = 0
    for cell in range(len(touched)):
        first[unsigned(cell)] = end
        if touched[unsigned(cell)]:
            base_start, column_start = cell % cells * channels, cell % reader.columns * channels
            for channel in range(channels):
                base = total[unsigned(base_start + channel)] if cell >= cells else ZERO
                own = base + total[unsigned(cell * channels + channel)]
                place[unsigned(end)] = column_start + channel
                value[unsigned(end)] = max(own, ZERO) - max(base, ZERO)
                end += not ((own <= 0) & (base <= 0))
    first[len(touched)] = end


@compiled
def activations_backward(sums: Sums, reader: Geometry, entries: Entries) -> None:
    """From the entries' slopes to the sums'. The background's sums are part of every screen's."""
    first, place, _, entry_slope = entries
    touched, total, slope = sums
    cells, channels = reader.rows * reader.columns, reader.channels
    for cell in range(len(touched)):  # the background comes first, and is cleared before others add to it
        if not touched[cell]:
            continue
        for i in range(cell * channels, (cell + 1) * channels):
            slope[unsigned(i)] = 0
        row_start = cell - cell % reader.columns
        own_row, base_row = row_start * channels, row_start % cells * channels
        for entry in range(first[cell], first[cell + 1]):
            own = unsigned(own_row + place[unsigned(entry)])
            base = unsigned(base_row + place[unsigned(entry)])
            arriving = entry_slope[0, unsigned(entry)] + entry_slope[1, unsigned(entry)]
            if cell < cells:
                slope[own] = arriving
            else:
                slope[own] = arriving * np.float32(total[base] + total[own] > 0)
                slope[base] += slope[own] - arriving * np.float32(total[base] > 0)
