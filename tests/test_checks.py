"""The machinery behind `check`, whatever the exercise."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from exercise_helpers import assert_check_diagnoses, edited_answer

from course_utils.checks.checker import Checker
from course_utils.checks.compare import expect, show
from course_utils.checks.exercise import Mistake
from course_utils.checks.lessons import all_exercises, find_exercise
from course_utils.checks.note import Note
from course_utils.errors import CourseError

NAME = "discounted_return"
EXERCISE = find_exercise(NAME)
RIGHT = edited_answer(NAME)
WRONG = edited_answer(NAME, "discount * total", "total")
BLANK = edited_answer(NAME, "total = 0.0", "raise NotImplementedError")


@pytest.fixture
def check(monkeypatch):
    monkeypatch.delenv("COURSE_FALLBACK", raising=False)
    return Checker()


@pytest.mark.parametrize(
    ("attempt", "said"),
    [
        (RIGHT, "✓ Your `discounted_return` passes."),
        (BLANK, "○ Your `discounted_return` is not written yet."),
        (WRONG, "without discounting them.\nFor rewards [1, 3, 8] and γ = 0.5: got 12, expected 4.5."),
        (EXERCISE.answer, "is the course's version"),
    ],
)
def test_check_says_how_the_attempt_stands(check, capsys, attempt, said):
    check(attempt)
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(
    ("attempt", "chosen", "said"),
    [
        (RIGHT, RIGHT, "Using your"),
        (BLANK, EXERCISE.answer, "yours is not written yet"),
        (WRONG, EXERCISE.answer, "yours is not right yet"),
        (EXERCISE.answer, EXERCISE.answer, "Using the course's"),
    ],
)
def test_choose_says_whose_function_it_returns(check, capsys, attempt, chosen, said):
    assert check.choose(attempt) is chosen
    assert said in capsys.readouterr().out


@pytest.mark.parametrize(("attempt", "cause"), [(BLANK, "not written"), (WRONG, "without discounting")])
def test_with_the_fallback_off_only_a_right_attempt_goes_on(monkeypatch, attempt, cause):
    monkeypatch.setenv("COURSE_FALLBACK", "off")
    strict = Checker()
    assert strict.choose(RIGHT) is RIGHT
    for call in (strict, strict.choose):
        with pytest.raises(CourseError, match=cause):
            call(attempt)


@pytest.mark.parametrize("exercise", [NAME, f"my_{NAME}", BLANK])
def test_the_answer_is_the_courses_own_source(check, capsys, exercise):
    check.answer(exercise)
    assert "for reward in reversed(rewards)" in capsys.readouterr().out


def test_a_misspelt_name_gets_the_nearest(check):
    with pytest.raises(CourseError, match="Did you mean 'discounted_return'"):
        check.answer("discount_return")


@pytest.mark.parametrize("value", [4.5, None, NAME])
def test_a_value_in_place_of_the_function_is_explained(check, value):
    with pytest.raises(CourseError, match="function or class itself"):
        check(value)


def test_stopping_a_check_stops_the_notebook_with_one_line():
    def discounted_return(rewards, discount):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        Checker()(discounted_return)
    (line,) = stop.value._render_traceback_()
    assert "discounted_return" in line


def test_a_stop_in_any_cell_is_one_line_and_other_errors_keep_their_traceback(tmp_path):
    cells = ["raise KeyboardInterrupt", "Checker()(discounted_return)", "1 / 0"]
    code = f"""
from IPython import InteractiveShell
from course_utils.checks.checker import Checker
from course_utils.display.style import use_style
def discounted_return(rewards, discount):
    raise KeyboardInterrupt
shell = InteractiveShell.instance(user_ns=globals(), ipython_dir={str(tmp_path)!r})
use_style()
assert not any(shell.run_cell(cell).success for cell in {cells})
"""
    shown = subprocess.run([sys.executable, "-X", "utf8", "-c", code], capture_output=True, check=True).stdout
    anywhere, in_a_check, *traceback = shown.splitlines()
    assert anywhere.startswith(b"Stopped. Run") and in_a_check.startswith(b"Stopped while checking")
    assert len(traceback) > 3 and b"ZeroDivisionError" in shown


def test_prints_do_not_bury_the_verdict(check, capsys):
    chatty = edited_answer("random_agent", "return int", "print('called')\n    return int")
    check(chatty)
    shown = capsys.readouterr().out
    assert shown.count("called") == 20 and "2,000 lines in all" in shown and "still prints" in shown
    assert check.choose(chatty) is chatty
    shown = capsys.readouterr().out
    assert "called" not in shown and "still prints" in shown


@pytest.mark.filterwarnings("error")
def test_a_librarys_warning_gives_way_to_the_diagnosis():
    edits = (".squeeze(1)", "", "((q_value - target) ** 2).mean()", "nn.functional.mse_loss(q_value, target)")
    assert "squeeze" in find_exercise("gradient_step").judge(edited_answer("gradient_step", *edits)).diagnosis


def test_a_half_written_class_is_told_which_method_is_left():
    attempt = edited_answer("ReplayBuffer", "positions = ", "raise NotImplementedError  # ")
    verdict = find_exercise("ReplayBuffer").judge(attempt)
    assert verdict.status == "unattempted" and "`sample`" in verdict.evidence


@pytest.mark.parametrize(
    ("name", "old", "new", "advice"),
    [
        ("q_network", "inputs, first", "inputs, hidden_units", "Unpack"),
        ("gradient_step", "((q_value - target) ** 2).mean()", "np.mean(q_value)", "tensor's own"),
        ("gradient_step", ".unsqueeze(1)", "", "as a column"),
        ("gradient_step", ".mean()", "", "one number"),
        ("ReplayBuffer", "rng.integers(len(self),", "rng.choice(self.transitions,", "one item at a time"),
        ("ReplayBuffer", "[position]", "[positions]", "one item at a time"),
        ("ReplayBuffer", "[position]", "[-size:]", "one item at a time"),
        ("deep_q_target", "batch.discount", "batch.terminated", "already 0"),
        ("deep_q_learning", "torch.tensor(state)", "state", "takes tensors"),
        ("deep_q_learning", "q.argmax()", "q.argmax(dim=1)", "Leave it out"),
        ("deep_q_learning", "state, _ = env.reset()", "state = env.reset()", "two things"),
        ("copy_weights", "online.state_dict()", "online", "`.state_dict()` returns"),
        ("double_dqn_target", ".argmax(", ".amax(", "not values"),
        ("double_dqn_target", "target(batch.next_state)", "target(batch.next_state, best_action)", "alone"),
    ],
)
def test_a_librarys_cryptic_error_is_put_in_plain_words(name, old, new, advice):
    verdict = find_exercise(name).judge(edited_answer(name, old, new))
    assert advice in verdict.diagnosis and verdict.evidence.startswith("Your code raised")


def test_a_crash_is_reported_with_the_students_own_line():
    def attempt(rewards, discount):
        return np.reshape(rewards, (2, 2))

    verdict = EXERCISE.judge(attempt)
    assert verdict.diagnosis.startswith("Your code raised ValueError")
    assert verdict.evidence.endswith("return np.reshape(rewards, (2, 2))")


def test_changed_arguments_are_explained():
    assert "Keep the names and the arguments" in EXERCISE.judge(lambda rewards: 0).diagnosis


def test_a_librarys_not_implemented_error_is_a_mistake_and_not_a_blank():
    assert EXERCISE.judge(lambda rewards, discount: torch.nn.Module()(rewards)).status == "wrong"


def test_the_stop_button_gets_through_a_check():
    def attempt(rewards, discount):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        EXERCISE.judge(attempt)


@pytest.mark.parametrize(
    ("got", "diagnosis"),
    [
        (None, "`return` missing"),
        ([[0.1], [2]], "wrong shape"),
        (0.1, "wrong shape"),
        ([np.nan, 2], "NaN"),
        ({"a": 1}, "a dict"),
        (["0.1", "2"], "where numbers were expected"),
        ((value for value in (0.1, 2)), "a generator"),
        ([2, 0.1], "Swapped"),
        ([0.1, 2.01], "not right yet"),
    ],
)
def test_expect_diagnoses(got, diagnosis):
    for right in ([0.1, 2], np.float32([0.1, 2]), torch.tensor([0.1, 2], requires_grad=True)):
        expect(right, [0.1, 2], "Given")
    with pytest.raises(Mistake) as raised:
        expect(got, [0.1, 2], "Given", mistakes={"Swapped": [2, 0.1]})
    assert diagnosis in raised.value.diagnosis


def test_a_large_result_is_shown_on_one_short_line():
    assert "\n" not in (text := show(np.ones((84, 84)))) and len(text) < 250


def test_a_note_escapes_what_it_quotes_and_folds_its_hints():
    html = Note("wrong", "Your `f`", ("a <b> c",), {"Why?": "Use `x < 1`"})._repr_html_()
    assert "<code>f</code>" in html and "a &lt;b&gt; c" in html
    assert "<details><summary>Hint: Why?</summary>Use <code>x &lt; 1</code></details>" in html


def test_exercises_have_hints_and_names_of_their_own():
    exercises = list(all_exercises())
    assert all(exercise.hints for exercise in exercises)
    assert len({exercise.name for exercise in exercises}) == len(exercises)


def test_checks_in_numpy_do_not_wait_for_pytorch():
    answers = "check.answer('epsilon_greedy'); check.answer('welch_interval')"
    code = f"import sys; from course_utils import check; {answers}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("also_right", "wrong"),
    [
        ([WRONG], {"without": WRONG}),
        ([RIGHT], {"without": RIGHT}),
        ([RIGHT], {"without": WRONG, "add": WRONG}),
    ],
)
def test_the_test_helper_rejects_a_check_that_misjudges_or_repeats_itself(also_right, wrong):
    with pytest.raises(AssertionError):
        assert_check_diagnoses(NAME, also_right=also_right, wrong=wrong)
