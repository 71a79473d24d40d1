"""The project's checks, on copies of the real runs in solutions/04_runs."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest
from safetensors.torch import load_file, save_file

from course_utils import recipes
from course_utils.analysis.reference import reference, trained_agent
from course_utils.checks.exercise import Mistake
from course_utils.errors import CourseError
from course_utils.grading import notes
from course_utils.grading.batch import find_master, grade_class
from course_utils.grading.submit import submit
from course_utils.homework.models import check_models, play_models
from course_utils.homework.project import check_recipe, checked_runs
from course_utils.homework.seeds import seeds_for

RUNS = Path(__file__).parents[1] / "solutions/04_runs"
NAME = "Model Answer"
SEEDS = seeds_for(NAME)


@pytest.fixture
def home(tmp_path):
    shutil.copytree(RUNS / "cartpole", tmp_path / "cartpole")
    yield tmp_path
    notes.pending.clear()


def folder_of(home, number=0, algorithm="dqn"):
    return home / "cartpole" / algorithm / f"seed-{SEEDS[number]}"


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


def change_all(home, **settings):
    for path in home.rglob("config.json"):
        edit(path, lambda config: config["settings"].update(settings))


def noted(kind):
    return [text for what, text, _ in notes.pending if what == kind]


def diagnosis(home, name=NAME):
    with pytest.raises(Mistake) as caught:
        check_models(checked_runs("cartpole", name, home))
    return caught.value.diagnosis


def test_seeds_follow_the_name_and_not_its_spelling():
    assert SEEDS == [57556500, 57556501, 57556502, 57556503, 57556504] == seeds_for(NAME, 9)[:5]
    assert seeds_for("Aluno Ação") == seeds_for(" aluno  ACAO.") == seeds_for("Aluno Ac\u0327a\u0303o")
    assert len({seeds_for(name)[0] for name in ("Student A", "Student B", "学生一", "学生二")}) == 4
    for name, count in [("", 5), ("...", 5), (None, 5), (NAME, 4), (NAME, 16), (NAME, 5.0)]:
        with pytest.raises(CourseError):
            seeds_for(name, count)


def test_a_sound_comparison_passes_with_other_settings_and_on_other_devices(home):
    change_all(home, learning_rate=0.01)
    edit(folder_of(home) / "config.json", lambda config: config["settings"].update(device="cpu"))
    groups = checked_runs("cartpole", NAME, home)
    assert {label: [run.seed for run in runs] for label, runs in groups.items()} == dict.fromkeys(
        ("DQN", "Double DQN"), SEEDS
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"env": "CartPole-v1"}, "another environment"),
        ({"total_steps": 19_000}, "shorter"),
        ({"evaluation_period_steps": 7_000}, "4 evaluations"),
        ({"evaluation_period_steps": None}, "4 evaluations"),
        ({"test_episodes": 19}, "20 test episodes"),
        ({"weight_init": lambda tensor, *fans: tensor.normal_()}, "holds no code"),
    ],
)
def test_a_recipe_whose_runs_would_fail_is_refused_before_it_trains(change, words):
    just_enough = recipes.lander(env="Acrobot-v1", total_steps=20_000, evaluation_period_steps=6_000)
    check_recipe("third", just_enough)  # the fourth evaluation is the one at the end
    check_recipe("lander", recipes.lander_keras(test_episodes=20))
    with pytest.raises(Mistake, match=words):
        check_recipe("third", just_enough(**change))


def test_runs_of_another_name_fail(home):
    assert "seeds of your name" in diagnosis(home, "Student B")


def test_a_missing_run_fails_and_so_does_a_replaced_one(home):
    edit(folder_of(home, 2) / "config.json", lambda config: config.update(seed=SEEDS[-1] + 1))
    assert "none left out" in diagnosis(home)
    shutil.rmtree(folder_of(home, 2))
    assert "5 runs or more" in diagnosis(home)


@pytest.mark.parametrize(
    ("file", "change", "words"),
    [
        ("config.json", lambda c: c["settings"].update(learning_rate=0.1), "more than the algorithm"),
        ("config.json", lambda c: c["settings"].update(algorithm="double_dqn"), "its folder names"),
        ("config.json", lambda c: c["settings"].pop("discount"), "damaged"),
        ("config.json", lambda c: c.update(settings=[]), "damaged"),
        ("config.json", lambda c: c.update(seed="1"), "damaged"),
        ("config.json", lambda c: c["settings"].update(network="own:mine:0"), "holds no code"),
        ("config.json", lambda c: c["settings"].update(hidden_units=[10**9]), "The limits"),
        ("config.json", lambda c: c["settings"].update(max_episode_steps=10**9), "The limits"),
        ("result.json", lambda r: r.update(steps=1000), "shorter"),
        ("result.json", lambda r: r.update(test_returns=[500]), "test episodes"),
        ("result.json", lambda r: r.pop("test_returns"), "damaged"),
    ],
)
def test_an_unsound_run_gets_its_diagnosis(home, file, change, words):
    edit(folder_of(home) / file, change)
    assert words in diagnosis(home)


@pytest.mark.parametrize(
    ("file", "words"),
    [("result.json", "unfinished"), ("episodes.csv", "missing"), ("model.safetensors", "A model is missing")],
)
def test_a_missing_file_gets_its_diagnosis(home, file, words):
    (folder_of(home) / file).unlink()
    assert words in diagnosis(home)


def test_a_handed_in_environment_is_never_imported(home, monkeypatch):
    (home / "handed_in_package.py").touch()
    monkeypatch.syspath_prepend(home)
    change_all(home, env="handed_in_package:CartPole-v1")
    assert "another environment" in diagnosis(home)
    assert "handed_in_package" not in sys.modules


def test_a_model_must_be_its_runs_network_and_finite(home):
    path = folder_of(home) / "model.safetensors"
    save_file({name: weights / 0 for name, weights in load_file(path).items()}, home / "draft")
    shutil.copyfile(home / "draft", path)
    assert "not finite" in diagnosis(home)
    shutil.copyfile(trained_agent("lander").folder / "model.safetensors", path)
    assert "not its run's network" in diagnosis(home)


def test_a_model_that_belies_its_record_is_flagged_and_costs_no_points(home):
    path = folder_of(home, 1) / "model.safetensors"
    save_file({name: 0 * weights for name, weights in load_file(path).items()}, home / "draft")
    shutil.copyfile(home / "draft", path)
    play_models({"DQN": checked_runs("cartpole", NAME, home)["DQN"][:2]}, seed=1)
    (flag,), (remark,) = noted("flag"), noted("remark")
    assert f"seed-{SEEDS[1]}" in flag and "no less than 500" in flag
    assert remark.startswith("CartPole-v1, DQN: 2 models average 25")


def test_copies_are_flagged_whatever_their_config_says(home, monkeypatch):
    monkeypatch.setenv(notes.STUDENT_VARIABLE, "Student A")
    checked_runs("cartpole", NAME, home)
    assert noted("flag") == [] and len(noted("fingerprint")) == 21

    copied = reference("cartpole")["DQN"][3].episodes.assign(seconds=1)
    copied.to_csv(folder_of(home) / "episodes.csv", sep=";", decimal=",", index=False, lineterminator="\r\n")
    shutil.copyfile(
        trained_agent("lander").folder / "model.safetensors", folder_of(home) / "model.safetensors"
    )
    shutil.copyfile(folder_of(home, 1) / "episodes.csv", folder_of(home, 2) / "episodes.csv")
    checked_runs("cartpole", NAME, home)
    first, second, third = (f"cartpole/dqn/seed-{seed}" for seed in SEEDS[:3])
    assert noted("flag") == [
        f"The curve of {first} is identical to a reference run (cartpole, DQN, seed 104).",
        f"The model of {first} is identical to the shipped agent lander.",
        f"The curve of {third} is identical to that of {second}.",
    ]


@pytest.mark.slow
def test_two_students_who_submit_the_same_runs_are_both_flagged(tmp_path):
    master = find_master("04")
    shutil.copytree(RUNS / "cartpole", tmp_path / "04_runs/cartpole")
    notebook = Path(shutil.copy(master.path, tmp_path))
    (tmp_path / "class").mkdir()
    for student in ("Student A", "Student B"):
        submit(notebook, student)
        shutil.move(next(tmp_path.glob("*.zip")), tmp_path / "class")
    grade_class(master, tmp_path / "class", tmp_path / "out", sandboxed=False)

    with (tmp_path / "out/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row["student"]: row for row in csv.DictReader(file)}
    for student, other in [("Student A", "Student B"), ("Student B", "Student A")]:
        assert float(rows[student]["auto_points"]) == 40  # the three measures, and CartPole
        assert other in rows[student]["flags"]
