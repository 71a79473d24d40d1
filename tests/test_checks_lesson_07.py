from functools import partial

from exercise_helpers import assert_check_diagnoses, edited_answer
from scipy import stats

ERROR = "np.sqrt(np.var(a, ddof=1) / len(a) + np.var(b, ddof=1) / len(b))"
MULTIPLIER = "t_multiplier(degrees_of_freedom(a, b))"
ENDS = "float(gap - margin), float(gap + margin)"


def test_welch_interval():
    edited = partial(edited_answer, "welch_interval")
    assert_check_diagnoses(
        "welch_interval",
        also_right=[
            lambda a, b: stats.ttest_ind(a, b, equal_var=False).confidence_interval(),
            edited(ENDS, "gap + np.array([-1, 1]) * margin"),
        ],
        wrong={
            "ddof=1": edited(", ddof=1", ""),
            "spread of single runs": edited(" / len(a)", "", " / len(b)", ""),
            "differ in size": edited("len(b)", "len(a)"),
            "two standard errors": edited("len(a) + ", "len(a)) + np.sqrt("),
            "Square them": edited("np.var", "np.std"),
            "square it again": edited("ddof=1)", "ddof=1) ** 2"),
            "root is missing": edited(ERROR, ERROR.removeprefix("np.sqrt")),
            "Multiply by t": edited(MULTIPLIER, "1"),
            "1.96": edited(MULTIPLIER, "1.96"),
            "n + m − 2": edited("degrees_of_freedom(a, b)", "len(a) + len(b) - 2"),
            "pooled": lambda a, b: stats.ttest_ind(a, b).confidence_interval(),
            "low end first": edited(ENDS, "gap + margin, gap - margin"),
            "wrong way round": edited("np.mean(a) - np.mean(b)", "np.mean(b) - np.mean(a)"),
            "the two ends": edited(ENDS, "gap, margin"),
            "wrong shape": edited(ENDS, "margin"),
        },
    )
