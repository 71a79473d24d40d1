"""A run's or a study's file that is well formed but wrong is refused by name, and never misread."""

import json
import shutil
from pathlib import Path

import pytest
from study_helpers import quick_study

from course_utils import CourseError, load_runs
from course_utils.dqn.config import Config
from course_utils.dqn.training import Trainer
from course_utils.runs.agents import load_agent
from course_utils.runs.checkpoint import restore_checkpoint, save_checkpoint
from course_utils.study import load_results
from course_utils.study.running import store

RELEASED = Path(__file__).parent / "data" / "release-0.1.0"
MODEL, CHECKPOINT = RELEASED / "seed-1" / "model.safetensors", RELEASED / "seed-2" / "checkpoint.safetensors"
CONFIG = Config(**load_runs(RELEASED)[0].settings)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(RELEASED / "seed-1", tmp_path / "run")


def edit(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


@pytest.mark.parametrize(
    ("file", "change", "cause"),
    [
        ("config.json", lambda c: c.update(seed="1"), "seed should be a number, not '1'"),
        ("config.json", lambda c: c.update(settings=None), "settings should be an object"),
        ("config.json", lambda c: c["settings"].update(env=["CartPole-v1"]), "env should be text"),
        ("config.json", lambda c: c["settings"].update(discount="high"), "discount='high'"),
        ("config.json", lambda c: c["settings"].pop("evaluation_epsilon"), "lacks .* evaluation_epsilon"),
        ("result.json", lambda r: r.update(steps=None), "steps should be a number"),
        ("result.json", lambda r: r.update(test_returns=["500"]), "a list of numbers"),
        ("result.json", lambda r: r.clear(), "test_returns"),
    ],
)
def test_a_wrong_or_missing_value_in_a_run(folder, file, change, cause):
    edit(folder / file, change)
    with pytest.raises(CourseError, match=f"{file}.*{cause}"):
        load_agent(*load_runs(folder))


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda s: s["study"].pop("frames"), "lacks frames"), (lambda s: s["study"].update(seeds=4), "seeds")],
)
def test_a_wrong_or_missing_value_in_a_study(tmp_path, change, cause):
    store(quick_study(), tmp_path)
    edit(tmp_path / "study.json", change)
    with pytest.raises(CourseError, match=f"study.json.*{cause}"):
        load_results(tmp_path)


@pytest.mark.parametrize(
    ("source", "size", "cause"), [(MODEL, -9, "is damaged"), (CHECKPOINT, None, "not this run's network")]
)
def test_a_cut_or_foreign_model(folder, source, size, cause):
    (folder / "model.safetensors").write_bytes(source.read_bytes()[:size])
    with pytest.raises(CourseError, match=cause):
        load_agent(*load_runs(folder))


@pytest.mark.parametrize(
    ("source", "size", "changes", "cause"),
    [
        (CHECKPOINT, -9, {}, "is damaged"),
        (MODEL, None, {}, "holds no trainer"),
        (CHECKPOINT, None, {"hidden_units": (3,)}, "has the shape"),
    ],
)
def test_a_cut_or_foreign_checkpoint(tmp_path, source, size, changes, cause):
    (path := tmp_path / "checkpoint.safetensors").write_bytes(source.read_bytes()[:size])
    with pytest.raises(CourseError, match=f"{cause}.*Delete it"):
        restore_checkpoint(path, Trainer(CONFIG(**changes), 2))


def test_another_seed_s_checkpoint(tmp_path):
    save_checkpoint(path := tmp_path / "checkpoint.safetensors", Trainer(CONFIG, 1), {})
    with pytest.raises(CourseError, match="saved by seed 1"):
        restore_checkpoint(path, Trainer(CONFIG, 2))
