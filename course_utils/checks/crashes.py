"""Plain words for the errors of NumPy and PyTorch that a newcomer meets in the exercises."""

import re

# A pattern for the error's text, a newline, and the student's line that raised it.
ADVICE = {
    r"truth value of an array": "`if` needs one answer, and this array has one for each row. "
    "`np.where(condition, a, b)` chooses row by row.",
    r"(keyword argument 'axis'|numpy\(\) on Tensor).*\bnp\.": "NumPy's functions don't work on a network's "
    "output. Use the tensor's own: `.mean()`, `.amax(dim=1)`, `.argmax()`.",
    r"must be Tensor, not numpy": "A network takes tensors: `torch.tensor(state)`.",
    r"forward\(\) takes 2 positional": "A network takes states alone, and answers for every action. "
    "Pick from its answer with `gather`.",
    r"empty\(\).*Linear.*hidden_units": "`nn.Linear` takes sizes, and `hidden_units` is a pair. Unpack it.",
    r"same number of dimensions.*gather": "`gather` needs its positions as a column, of shape (batch, 1): "
    "`.unsqueeze(1)` makes one.",
    r"gather\(\): Expected dtype": "`gather` needs positions, from `argmax`, not values.",
    r"Dimension out of range.*dim=1": "One state gives one row of values, with no `dim=1`. Leave it out.",
    r"only for scalar outputs": "The loss must be one number. Take the `.mean()`.",
    r"does not require grad": "The loss must come from the network's output, its gradient still tracked.",
    r"only integer tensors|return_types\.max": "Did you use `.max(dim=1)`? It gives a pair, values and "
    "positions. `.amax(dim=1)` gives the values.",
    r"'Batch' object has no attribute": "A batch has `state`, `action`, `reward`, `discount` and "
    "`next_state`. Its `discount` is already 0 where the task has ended.",
    r"infer dtype of dict": "`env.reset()` returns two things: `state, _ = env.reset()`.",
    r"(inhomogeneous|only integer scalar arrays|not 'slice').*self\.": "A list or a deque gives one item at "
    "a time. Draw the positions, then collect `[items[i] for i in positions]`.",
    r"state_dict to be dict-like": "`load_state_dict` takes what `.state_dict()` returns.",
}


def advice_on(error: Exception, line: str) -> str:
    found = (
        advice for pattern, advice in ADVICE.items() if re.search(pattern, f"{error}\n{line}", re.DOTALL)
    )
    return next(found, "")
