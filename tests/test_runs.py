"""Training through `train` and the command line: repeating, resuming, and refusing."""

import json
import os
import signal
import subprocess
import sys
import time

import nbformat
import numpy as np
import psutil
import pytest
import torch
from jupyter_client.manager import start_new_kernel
from nbclient import NotebookClient
from PIL import Image
from safetensors.torch import load_file

from course_utils import CourseError, evaluate, load_runs, recipes, train
from course_utils.dqn.training import TURN_DONE, Trainer
from course_utils.runs import checkpoint
from course_utils.runs.folder import sole_writer
from course_utils.runs.identity import fingerprint, stored_settings
from course_utils.runs.recording import record

SHORT = {
    "total_steps": 4_000,
    "evaluation_period_steps": 2_000,
    "test_episodes": 2,
    "algorithm": "double_dqn",
}
TINY = recipes.cartpole(**SHORT)
COURSE = [sys.executable, "-m", "course_utils"]
LONG_STEPS = 30_000
OWN_TARGET = """
def own_target(batch, online, target):
    best = online(batch.next_state).argmax(1)
    return batch.reward + batch.discount * target(batch.next_state)[range(len(best)), best]
"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def course(*arguments):
    return subprocess.run([*COURSE, *map(str, arguments)], capture_output=True, text=True)


def learning_of(run):
    weights = {name: x.tolist() for name, x in load_file(run.folder / "model.safetensors").items()}
    return run.episodes.drop(columns="seconds").to_numpy().tolist(), weights


def cell(source, name="own_target"):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return namespace[name]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_learnt(folder):
    log = folder / "learning.csv"
    return log.exists() and log.read_text().count("\n") > 1


def assert_resumed_without_gap_or_repeat(folder):
    (run,) = load_runs(folder)
    assert run.result["steps"] >= run.settings["total_steps"]
    assert run.episodes["episode"].tolist() == list(range(1, run.result["episodes"] + 1))
    assert run.episodes["step"].is_monotonic_increasing and run.episodes["seconds"].is_monotonic_increasing
    assert set(np.diff(run.learning["step"] // run.settings["log_period_steps"])) == {1}
    (resumed_at,) = json.loads((folder / "config.json").read_text())["resumed_at_steps"]
    assert 0 < resumed_at < run.settings["total_steps"]
    assert not (folder / "checkpoint.safetensors").exists()


def test_a_seed_gives_the_same_run_alone_or_beside_others():
    (alone,) = train(TINY, seeds=[2], out="alone", workers=1)
    first, second, _ = train(TINY, seeds=[1, 2, 3], out="together")
    assert learning_of(alone) == learning_of(second) != learning_of(first)


def test_evaluating_does_not_change_what_is_learnt():
    config = TINY(keep_best=False)
    assert learning_of(train(config)[0]) == learning_of(train(config(evaluation_period_steps=None))[0])


@pytest.mark.slow
def test_a_target_from_a_notebook_cell_gives_the_same_run_as_the_courses():
    training = f"train(recipes.cartpole(**{SHORT})(algorithm=own_target), seeds=[1, 2], out='cell')"
    sources = ["from course_utils import recipes, train", OWN_TARGET, training]
    NotebookClient(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))).execute()
    assert list(map(learning_of, load_runs("cell"))) == list(map(learning_of, train(TINY, seeds=[1, 2])))


def test_finished_seeds_are_not_trained_again():
    (run,) = train(TINY)
    written = {path: path.stat().st_mtime_ns for path in run.folder.iterdir()}
    assert [run.seed for run in train(TINY, seeds=[1, 2])] == [1, 2]
    assert written == {path: path.stat().st_mtime_ns for path in run.folder.iterdir()}


def test_a_changed_setting_or_function_never_reuses_a_run():
    own, edited = (
        TINY(algorithm=cell(OWN_TARGET)),
        TINY(algorithm=cell(OWN_TARGET.replace("argmax", "argmin"))),
    )
    (run,) = train(own)
    assert learning_of(train(edited)[0]) != learning_of(run)
    for changed, named in ((edited, "algorithm"), (own(discount=0.5), "discount")):
        with pytest.raises(CourseError, match=f"other settings or other code: {named}"):
            train(changed, seeds=[7], out=run.folder.parent)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("    return", "    # a comment\n\n    return", True),
        ("RATE = 0.5", "RATE = 0.6", False),
        ("x + 1", "x + 2", False),
        ("scale=2", "scale=3", False),
        ("UNUSED = 1", "UNUSED = 2", True),
    ],
)
def test_a_fingerprint_follows_helpers_and_globals(old, new, same):
    source = "RATE = 0.5\nUNUSED = 1\ndef helper(x):\n    return x + 1\n"
    source += "def f(x, scale=2):\n    return RATE * helper(x) * scale\n"
    assert (fingerprint(cell(source, "f")) == fingerprint(cell(source.replace(old, new), "f"))) == same


def test_a_checkpoint_holds_the_whole_trainer(tmp_path):
    first, second = Trainer(TINY, 1), Trainer(TINY, 1)
    for report in first.train():
        if report is TURN_DONE and first.clock.steps > 2_500:
            break
    checkpoint.save_checkpoint(tmp_path / "saved", first, {})
    checkpoint.restore_checkpoint(tmp_path / "saved", second)
    assert list(first.train()) == list(second.train())
    torch.testing.assert_close(
        first.learner.online.state_dict(), second.learner.online.state_dict(), rtol=0, atol=0
    )


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="sends POSIX signals")
@pytest.mark.parametrize(("how", "steps"), [("ctrl-c", 15_000), ("kill -9", 50_000)])
def test_a_stopped_command_resumes(how, steps, tmp_path):
    arguments = [
        "train",
        "lander",
        "--set",
        f"total_steps={LONG_STEPS}",
        "steps_per_update=4",
        "--out",
        "run",
    ]
    folder = tmp_path / "run" / "seed-1"
    process = subprocess.Popen(
        [*COURSE, *arguments], start_new_session=True, stderr=subprocess.PIPE, text=True
    )
    if how == "ctrl-c":
        wait_for(lambda: has_learnt(folder))
        os.killpg(process.pid, signal.SIGINT)
    else:
        wait_for((folder / "checkpoint.safetensors").exists)
        size = (folder / "episodes.csv").stat().st_size
        wait_for(lambda: (folder / "episodes.csv").stat().st_size > size)  # rows that must not be repeated
        workers = psutil.Process(process.pid).children()
        process.kill()
        wait_for(lambda: not any(w.is_running() and w.status() != psutil.STATUS_ZOMBIE for w in workers))
    assert "Traceback" not in process.communicate()[1]
    assert not (folder / "result.json").exists()
    assert course(*arguments).returncode == 0
    assert_resumed_without_gap_or_repeat(folder)


@pytest.mark.slow
def test_the_stop_button_saves_and_the_cell_resumes(tmp_path):
    source = (
        f"from course_utils import recipes, train; train(recipes.lander(total_steps={LONG_STEPS}), out='run')"
    )
    manager, client = start_new_kernel(cwd=str(tmp_path))
    try:
        client.execute(source, stop_on_error=False)  # or the kernel may abort the request that follows
        wait_for(lambda: has_learnt(tmp_path / "run" / "seed-1"))
        manager.interrupt_kernel()
        (message,) = client.get_shell_msg(timeout=60)["content"]["traceback"]
        assert "Run the cell again" in message
        assert client.execute(source, reply=True, timeout=300)["content"]["status"] == "ok"
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert_resumed_without_gap_or_repeat(tmp_path / "run" / "seed-1")


def test_a_full_disk_keeps_the_last_checkpoint(tmp_path, monkeypatch):
    def run_until_learning():
        job = (
            TINY(total_steps=LONG_STEPS),
            stored_settings(TINY(total_steps=LONG_STEPS)),
            1,
            tmp_path / "run",
        )
        return list(record(*job, should_stop=lambda: has_learnt(tmp_path / "run")))

    def half_write(tensors, path, metadata):
        path.write_bytes(b"half")
        raise OSError("No space left on device")

    run_until_learning()
    saved = (tmp_path / "run" / "checkpoint.safetensors").read_bytes()
    monkeypatch.setattr(checkpoint, "save_file", half_write)
    with pytest.raises(OSError, match="No space"):
        run_until_learning()
    assert (tmp_path / "run" / "checkpoint.safetensors").read_bytes() == saved


def test_a_second_writer_is_refused(tmp_path):
    with sole_writer(tmp_path / "run" / "seed-1"), pytest.raises(CourseError, match="Another process"):
        train(TINY, out="run")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"env": "LunarLander-v2"}, "Use its current version, LunarLander-v3"),
        ({"env": "LunerLander-v3"}, "Did you mean 'LunarLander-v3'"),
        ({"env": "Pendulum-v1"}, "continuous actions.*Use an environment with Discrete"),
        ({"algorithm": lambda batch, online, target: batch.reward / 0 * 0}, "loss became nan.*Lower"),
        ({"algorithm": lambda batch, online, target: batch.reward[:, None]}, "returned shape.*squeeze"),
        ({"algorithm": lambda batch, online, target: None}, "returned NoneType"),
        ({"replay_steps": 10**13}, r"needs .* GB.*replay_steps=\d+ would fit"),
    ],
)
def test_a_mistake_gets_its_cause_and_fix(changes, message):
    with pytest.raises(CourseError, match=message):
        train(TINY(**changes))


def test_the_command_line_shows_a_mistake_in_one_line():
    result = course("train", "lander", "--set", "gama=0.9", "learning_rat=1")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: Unknown setting 'gama'.") and result.stderr.count("\n") == 1


def test_a_saved_agent_is_evaluated_and_filmed():
    (run,) = train(TINY)
    result = json.loads(
        course("evaluate", run.folder, "--episodes", 5, "--json", "--video", "clip.gif").stdout
    )
    assert result["returns"] == evaluate(run, episodes=5).returns
    assert result["mean_return"] == pytest.approx(np.mean(result["returns"]))
    with Image.open("clip.gif") as clip:
        assert clip.n_frames > 3


def test_logs_that_a_spreadsheet_saved_again_read_the_same():
    (run,) = train(TINY)
    for log in run.folder.glob("*.csv"):
        text = log.read_text().replace(",", ";").replace(".", ",").replace("step", "Step")
        log.write_text(text + ";;;;\n", encoding="utf-8-sig")
    (saved,) = load_runs(run.folder)
    for log in ("episodes", "evaluations", "learning", "diagnostics"):
        np.testing.assert_allclose(getattr(saved, log), getattr(run, log), rtol=1e-12)
    (run.folder / "episodes.csv").write_text("step,episode,return,length,seconds\n1,1,oops,1,1\n")
    with pytest.raises(CourseError, match="line 2: the return 'oops'"):
        load_runs(run.folder)


def test_reading_results_and_help_need_no_pytorch():
    program = "import sys, course_utils.cli, course_utils.analysis.reference; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"
