"""Defining, planning, following and reporting on a study. These tests train nothing."""

import codecs
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from study_helpers import course, quick_study

from course_utils import CourseError
from course_utils.analysis.published import thesis_scores
from course_utils.analysis.run import LOG_COLUMNS
from course_utils.analysis.study_tables import main_effect, ranking
from course_utils.runs.folder import describe_run
from course_utils.runs.identity import stored_settings
from course_utils.study import Study, load_results, plan_text, preset, read_study, write_report
from course_utils.study.budget import NATURE_CNN_PARAMETERS
from course_utils.study.files import PRESETS
from course_utils.study.folder import note_failure
from course_utils.study.results import is_full_study
from course_utils.study.running import folder_by_content, refuse_other_runs, store, unfinished
from course_utils.study.stages import every_run
from course_utils.study.status import status_text
from course_utils.study.timing import Speed, projected_seconds


def fabricate(study, out, runs, score):
    """Run folders with made-up scores, in place of training."""
    out.mkdir(exist_ok=True)
    store(study, out)
    description = describe_run({}, 0, "none")
    for run in runs:
        (folder := out / run.folder).mkdir(parents=True)
        settings = stored_settings(run.config(study))
        (folder / "config.json").write_text(
            json.dumps(description | {"settings": settings, "seed": run.seed})
        )
        for log, columns in LOG_COLUMNS.items():
            rows = [columns, ["1"] * len(columns), ["2"] * len(columns)]
            (folder / f"{log}.csv").write_text("".join(",".join(row) + "\n" for row in rows))
        (folder / "result.json").write_text(json.dumps({"test_returns": [score(run)]}))


def fabricate_all(study, out, score):
    """Returns the runs that each round asked for."""
    rounds = []
    while due := unfinished(study, out):
        fabricate(study, out, due, score)
        rounds.append(due)
    return rounds


def test_plan_without_options_lists_the_full_study_and_loads_no_torch():
    code = (
        "import sys; from course_utils.cli import app; app(['study', 'plan'], standalone_mode=False); "
        "assert 'torch' not in sys.modules"
    )
    text = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert re.findall(r"(\d+) new runs of ([\d,]+)", text) == [
        ("80", "40,000,000"),
        ("20", "40,000,000"),
        ("16", "200,000,000"),
    ]
    for fact in (
        "full scale: 116 runs",
        "7,200,000,000 of training",
        "11,088,000,000",
        "7.1 GB of replay",
        "Disk:",
    ):
        assert fact in text


def test_the_plan_counts_the_real_network():
    from course_utils.dqn.networks import NatureCNN

    assert sum(weights.numel() for weights in NatureCNN(18).parameters()) == NATURE_CNN_PARAMETERS


def test_the_projection_counts_whole_waves_of_each_stage():
    least, most = projected_seconds(preset("thesis"), Speed(16, 1_000, "any"))
    assert least == pytest.approx((5 + 2) * 10_000 + 50_000)
    assert most == pytest.approx(1.54 * least)


@pytest.mark.parametrize(
    ("name", "runs"),
    {"thesis": 116, "gpu-hour": 24, "classroom": 24, "tiny-atari": 8, "lander-grid": 320}.items(),
)
def test_every_preset_has_its_size_and_only_one_is_called_the_full_study(name, runs):
    planned = every_run(preset(name))
    assert len({run.folder for run in planned}) == len(planned) == runs
    assert ("full scale" in plan_text(preset(name))) == (name == "thesis")
    assert len(PRESETS) == 5


@pytest.mark.parametrize(
    "changes",
    [{"frames": 5e6}, {"seeds": [1, 2]}, {"final_games": []}, {"settings": {"algorithm": "double_dqn"}}],
)
def test_a_changed_thesis_is_no_longer_the_full_study(changes):
    assert not is_full_study(preset("thesis")(**changes))
    assert preset("thesis")(frames=5e6).final_frames == 25_000_000


def test_given_the_thesis_s_scores_the_stages_ask_for_exactly_its_116_runs(tmp_path):
    scores = thesis_scores().set_index(["weight_init", "bias_init", "game", "seed"])["score"]
    rounds = fabricate_all(
        preset("thesis"),
        tmp_path,
        lambda run: int(scores[run.weight_init, run.bias_init, run.game, run.seed]),
    )
    assert list(map(len, rounds)) == [80, 20, 16]
    final = rounds[2][0].config(preset("thesis"))
    assert (final.weight_init, final.bias_init, final.total_steps) == (
        "truncated_uniform",
        "zero",
        50_000_000,
    )
    assert [run.seed for run in rounds[0]] == sorted(run.seed for run in rounds[0])

    page = write_report(load_results(tmp_path), tmp_path / "report").read_text("utf-8")
    assert re.findall(r"<h3>Table (4\.\d+)", page) == [f"4.{number}" for number in range(1, 12)]
    assert re.findall(r"<h3>Figure (4\.\d)", page) == ["4.2", "4.3", "4.4"]
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    beside = pd.read_csv(tmp_path / "report" / "table-4.9.csv")
    assert beside["Mean"].equals(beside["Thesis's winner"])


def test_later_stages_follow_the_winner_and_a_control_cannot_win(tmp_path):
    study = quick_study(final_games=["Acrobot-v1"], controls={"Fast": {"learning_rate": 0.1}})
    rounds = fabricate_all(
        study, tmp_path, lambda run: 500 if run.control else 100 * (run.weight_init == "he_uniform")
    )
    assert [[run.folder for run in due] for due in rounds[1:]] == [
        ["selection/cartpole-v1/he_uniform+zero/seed-1"],
        ["final/acrobot-v1/he_uniform+truncated_uniform/seed-1"],  # a tie keeps the first biases
    ]
    assert len(load_results(tmp_path).scores) == 5


def test_a_crossed_study_finds_a_planted_effect_and_no_other(tmp_path):
    study = quick_study(
        seeds=range(6), crossed=True, conditions={"plain": {}, "wide": {"hidden_units": [32]}}
    )
    rng = np.random.default_rng(0)
    rounds = fabricate_all(study, tmp_path, lambda run: rng.normal(200 + 60 * (run.bias_init == "zero"), 20))
    assert list(map(len, rounds)) == [48]
    grid = load_results(tmp_path).grid
    assert grid.runs["he_uniform + zero", "wide"][0].settings["hidden_units"] == [32]
    zero = main_effect(grid, "bias_init").loc["zero"]
    assert zero["Gap low"] < 60 / (475 - 22) < zero["Gap high"]
    assert zero["p"] < 0.001 < 0.05 < main_effect(grid, "weight_init").loc["he_uniform", "p"]


def test_a_partial_study_has_no_winner_and_its_report_says_why(tmp_path):
    study = quick_study(name="<b>mine</b>", seeds=[1, 2], games=["CartPole-v1", "Acrobot-v1"])
    *done, broken = [run for run in unfinished(study, tmp_path) if run.game == "CartPole-v1"]
    fabricate(study, tmp_path, [], None)
    assert "0 of 12 runs" in write_report(load_results(tmp_path), tmp_path / "report").read_text("utf-8")
    lonely = next(run for run in unfinished(study, tmp_path) if run.game == "Acrobot-v1")
    fabricate(study, tmp_path, [*done, lonely], lambda run: 100 + run.seed)
    note_failure(tmp_path / broken.folder, ValueError("<script>odd</script>"))

    results = load_results(tmp_path)
    (stage,) = results.stages
    assert stage.winner is None
    assert ranking(stage)["Runs"].tolist() == [2, 1]  # the game that only one arm has reached is left out
    assert f"{broken.folder}: ValueError" in status_text(study, tmp_path)
    page = write_report(results, tmp_path / "report").read_text("utf-8")
    assert "Unfinished: 4 of 12 runs" in page
    assert "&lt;script&gt;odd" in page
    assert "<b>mine" not in page


def test_a_folder_takes_more_seeds_but_no_other_settings_and_no_other_study(tmp_path):
    study = quick_study()
    fabricate(study, tmp_path, unfinished(study, tmp_path), lambda run: 1)
    refuse_other_runs(study(seeds=[1, 2], settings={"device": "cpu"}), tmp_path)
    with pytest.raises(CourseError, match="total_steps"):
        refuse_other_runs(study(frames=400), tmp_path)
    with pytest.raises(CourseError, match="another study"):
        refuse_other_runs(preset("classroom"), tmp_path)


def test_a_changed_function_gets_a_new_default_folder():
    def with_own(function):
        return folder_by_content(quick_study(weights=["mine"], initializers={"mine": function}))

    assert with_own(lambda w, i, o: w.fill_(1)) == with_own(lambda w, i, o: w.fill_(1))
    assert with_own(lambda w, i, o: w.fill_(1)) != with_own(lambda w, i, o: w.fill_(2))


def test_he_with_a_small_output_has_the_default_s_q_values_under_he_s_hidden_layers():
    import torch

    from course_utils.dqn.networks import build_network

    def network(weights):
        torch.manual_seed(0)
        return build_network(preset("gpu-hour").config_for("breakout", weights, "zero"), (4, 84, 84), 4)

    default, he, control = map(network, ["truncated_uniform", "he_uniform", "he_small_output"])
    frames = torch.rand(2, 4, 84, 84) * 255
    assert torch.equal(control.hidden.weight, he.hidden.weight)
    torch.testing.assert_close(control(frames), default(frames))


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = 'preset = "thesis"\ngames = ["River Raid", "ALE/Boxing-v5"]\nframes = 1e6\n'
    text += '[settings]\nalgorithm = "double_dqn"\n'
    (tmp_path / "mine.toml").write_bytes(codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode())
    expected = preset("thesis")(
        name="mine", games=["riverraid", "boxing"], frames=10**6, settings={"algorithm": "double_dqn"}
    )
    assert read_study(tmp_path / "mine.toml").stored() == expected.stored()
    assert Study(**json.loads(json.dumps(expected.stored()))).stored() == expected.stored()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("seed = [1]", "Did you mean 'seeds'"),
        ("seeds = 4", "square brackets"),
        ("seeds = []", "at least 1"),
        ("seeds = [1, 1]", "twice"),
        ("seeds = [1,", "not valid TOML"),
        (f"seeds = {list(range(201))}", "at most 200 seeds"),
        ('algorithm = "dqn"', r"under \[settings\]"),
        ('weights = ["he_unifrom"]', "Did you mean 'he_uniform'"),
        ('games = ["brekout"]', "Did you mean 'breakout'"),
        ('games = ["Breakout", "breakout"]', "twice"),
        ('games = ["air_raid"]', r"\[baselines\]"),
        ('preset = "thesis"\nframes = inf', "inf for frames"),
        ("frames = 100", "warmup_steps"),
        ("[settings]\ntotal_steps = 5", "frames"),
        ("[settings]\nself = 5", "Unknown setting"),
        ("[settings]\ntest_episodes = 0", "test_episodes"),
        ("[settings]\nseeds = [1]", "above the first table"),
        ('[controls]\n"=1+1" = {}', "starts with a letter"),
        ('[initializers]\nmine = "absent.py:mine"', "no file"),
        ('[initializers]\nmine = "own.py"', "FILE.py:FUNCTION"),
        ('[initializers]\nmine = "own.py:flatt"', "Did you mean 'flat'"),
        ('[initializers]\nzero = "own.py:flat"', "built in"),
    ],
)
def test_a_faulty_study_is_refused_with_its_cause(text, cause, tmp_path):
    (tmp_path / "own.py").write_text("def flat(tensor, fan_in, fan_out): ...")
    (tmp_path / "study.toml").write_text(text)
    with pytest.raises(CourseError, match=cause):
        plan_text(read_study(tmp_path / "study.toml"))


def test_the_command_line_changes_a_preset(tmp_path):
    options = ["--seeds", 1, 2, "--games", "Pong, River Raid", "--final-games", "none", "--frames", "2e6"]
    text = course("study", "plan", *options, "--set", "algorithm=double_dqn", cwd=tmp_path).stdout
    for fact in ("not the thesis's study: 20 runs and 40,000,000", "pong; riverraid", "algorithm=double_dqn"):
        assert fact in text
