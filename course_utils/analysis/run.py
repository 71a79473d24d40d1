"""Reads a run folder, finished or not. docs/run-format.md describes its files."""

import io
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from course_utils.analysis.spreadsheet import read_named_columns
from course_utils.errors import CourseError

FORMAT_VERSION = 1
EXECUTION_SETTINGS = ("device", "accelerate")  # where and how fast a run goes, not what it learns
LOG_COLUMNS = {
    "episodes": ("step", "episode", "return", "length", "seconds"),
    "evaluations": ("step", "mean_return", "episodes", "predicted_q", "realised_return", "seconds"),
    "learning": ("step", "update", "epsilon", "loss", "mean_q", "seconds"),
    "diagnostics": (
        "step",
        "update",
        "q_spread",
        "weight_norm",
        "update_ratio",
        "dormant_share",
        "dormant_first_layer",
        "dormant_last_layer",
        "seconds",
    ),
}
OPTIONAL_LOGS = ("diagnostics",)  # a finished run is whole without these
JSON_TYPES = {"a number": (int, float), "text": (str,), "a list": (list,), "an object": (dict,)}


def empty_log(name: str) -> pd.DataFrame:
    return pd.DataFrame(columns=list(LOG_COLUMNS[name]), dtype=float)


@dataclass(frozen=True, eq=False)
class Run:
    """One seed's record: its settings and four logs, with the columns of `LOG_COLUMNS`."""

    settings: dict[str, Any]
    seed: int | None
    episodes: pd.DataFrame
    evaluations: pd.DataFrame = field(default_factory=lambda: empty_log("evaluations"))
    learning: pd.DataFrame = field(default_factory=lambda: empty_log("learning"))
    result: dict[str, Any] | None = None  # steps, episodes, updates, seconds, test_returns; once finished
    folder: Path | None = None
    parts: dict[str, Any] = field(default_factory=dict)  # a student's own callables, which no file holds
    diagnostics: pd.DataFrame = field(default_factory=lambda: empty_log("diagnostics"))

    @property
    def finished(self) -> bool:
        return self.result is not None

    @property
    def test_score(self) -> float:
        """The kept agent's mean return over the fresh episodes played after training."""
        returns = self.result["test_returns"] if self.result else []
        return sum(returns) / len(returns) if returns else float("nan")

    def __repr__(self) -> str:
        state = f"test score {self.test_score:.1f}" if self.finished else "unfinished"
        return f"<Run seed {self.seed}: {len(self.episodes):,} episodes, {state}>"


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise CourseError(f"{path} is damaged: it is not JSON ({error}).") from error
    if not isinstance(content, dict):
        raise CourseError(f"{path} is damaged: it should hold one JSON object.")
    return content


def require_types(path: Path, content: dict[str, Any], **kinds: str) -> None:
    """Each of these keys that the content has must hold its kind of `JSON_TYPES`."""
    for key, kind in kinds.items():
        if key in content and type(content[key]) not in JSON_TYPES[kind]:
            raise CourseError(f"{path} is damaged: {key} should be {kind}, not {content[key]!r:.40}.")


def read_description(folder: Path) -> dict[str, Any]:
    """A run's config.json."""
    path = folder / "config.json"
    if not path.is_file():
        raise CourseError(f"{folder} is not a run: it has no config.json.")
    description = read_json(path)
    if not {"format_version", "settings", "seed"} <= description.keys():
        raise CourseError(
            f"{path} was not written by this course: it lacks format_version, settings or seed."
        )
    require_types(path, description, format_version="a number")
    if description["format_version"] != FORMAT_VERSION:
        raise CourseError(
            f"{path} has format version {description['format_version']!r}, and this course reads version "
            f"{FORMAT_VERSION}. Update the course."
        )
    require_types(path, description, settings="an object", seed="a number", resumed_at_steps="a list")
    require_types(path, description["settings"], env="text", num_envs="a number")
    description.setdefault("resumed_at_steps", [])
    return description


def read_result(folder: Path) -> dict[str, Any] | None:
    """A run's result.json, which only a finished run has."""
    path = folder / "result.json"
    if not path.exists():
        return None
    result = read_json(path)
    require_types(path, result, steps="a number")
    returns = result.get("test_returns")
    if not (isinstance(returns, list) and all(isinstance(value, int | float) for value in returns)):
        raise CourseError(f"{path} is damaged: it should have test_returns, a list of numbers.")
    return result


def read_log(folder: Path, name: str, finished: bool) -> pd.DataFrame:
    path = folder / f"{name}.csv"
    if name in OPTIONAL_LOGS and not path.exists():
        return empty_log(name)
    content = path.read_bytes() if finished or path.exists() else b""
    if not finished:
        content = content[: content.rfind(b"\n") + 1]  # the trainer may be halfway through a line
        if not content:
            return empty_log(name)
    columns = list(LOG_COLUMNS[name])
    try:
        return pd.read_csv(io.BytesIO(content), usecols=columns, dtype=float).dropna(how="all")
    except ValueError:
        return read_named_columns(path, columns)  # slower, but knows how spreadsheets save


def load_run(folder: Path | str) -> Run:
    folder = Path(folder)
    description, result = read_description(folder), read_result(folder)
    try:
        logs = {name: read_log(folder, name, finished=result is not None) for name in LOG_COLUMNS}
    except FileNotFoundError as error:
        raise CourseError(f"The run in {folder} is incomplete: {error.filename} is missing.") from error
    return Run(
        description["settings"],
        description["seed"],
        logs["episodes"],
        logs["evaluations"],
        logs["learning"],
        result,
        folder,
        diagnostics=logs["diagnostics"],
    )


def load_runs(folder: Path | str) -> list[Run]:
    """Every run in a folder of `seed-N` folders, by seed; or the one run that the folder is."""
    folder = Path(folder)
    found = [*folder.glob("config.json"), *folder.glob("*/config.json")]
    if not found:
        raise CourseError(f"There are no runs in {folder}: no config.json in it or in its subfolders.")
    return sorted((load_run(path.parent) for path in found), key=lambda run: run.seed or 0)
