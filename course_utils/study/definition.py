"""What a study compares, on which games and for how long. docs/study.md lists the keys."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from math import isfinite
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from course_utils.analysis.published import published_scores
from course_utils.analysis.tasks import TASKS
from course_utils.dqn import recipes
from course_utils.dqn.atari import FRAMES_PER_STEP
from course_utils.dqn.config import NAMED_PARTS, Config, Count
from course_utils.dqn.games import canonical_name, is_game
from course_utils.errors import CourseError, unknown_name
from course_utils.study.initializers import CONTROL_INITIALIZERS, FROM_A_NOTEBOOK, load_initializer

MOST_SEEDS, MOST_RUNS = 200, 5_000
# Names become folders, legends and spreadsheet cells, so none may read as a path, as TeX or as a formula.
Name = Annotated[str, Field(pattern=r"^[^\W_][\w ,.:()/-]{0,59}$")]
Names = Annotated[tuple[Name, ...], Field(min_length=1)]
Settings = dict[str, Any]
KEY_OF_SETTING = {"env": "games", "total_steps": "frames", "weight_init": "weights", "bias_init": "biases"}


class Game(NamedTuple):
    """An environment under one condition: the unit within which arms are compared."""

    env: str
    settings: Settings
    frames: int

    @property
    def frames_per_step(self) -> int:
        return FRAMES_PER_STEP if is_game(self.env) else 1


class Study(BaseModel):
    """Call it to get a copy with some keys changed: `preset("classroom")(seeds=[1, 2])`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str = "study"
    recipe: str = "atari-nature"
    settings: Settings = {}  # changes to the recipe, for every run
    seeds: Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)] = (1, 2, 3, 4)
    weights: Names = NAMED_PARTS["weight_init"]  # stage 1's arms
    biases: Names = NAMED_PARTS["bias_init"]  # stage 2's arms; stage 1 uses the first
    games: tuple[Name, ...] = ()  # of stages 1 and 2; none means the recipe's own
    frames: Count | None = None  # a run's length there; None means the recipe's
    final_games: tuple[Name, ...] = ()  # of stage 3
    final_frames: Count | None = None  # None means as long as `frames`
    crossed: bool = False  # train every pair of weights and biases, not only the winner's
    conditions: dict[Name, Settings] = {}  # every game is played once under each
    controls: dict[Name, Settings] = {}  # further arms of stage 1, which cannot win
    initializers: dict[Name, str | Callable[..., Any]] = {}  # your own: "FILE.py:FUNCTION", or the function
    baselines: dict[Name, tuple[float, float]] = {}  # the scores that count as 0 and as 1, by game
    slurm: Settings = {}

    def __init__(self, /, **keys: Any) -> None:
        for key in keys:
            if key not in Study.model_fields:
                raise unknown_key(key)
        try:
            super().__init__(**keys)
        except ValidationError as error:
            first = error.errors()[0]
            problem = first["msg"]
            if first["type"] == "string_pattern_mismatch":
                problem = (
                    "a name starts with a letter or digit, and has at most 60 of those, spaces and _,.:()/-"
                )
            elif first["type"] == "tuple_type":
                problem = "it should be a list, in square brackets"
            raise CourseError(f"Cannot use {first['input']!r} for {first['loc'][0]}: {problem}.") from None

    def __call__(self, /, **changes: Any) -> "Study":
        """Settings are added to the study's own, and stage 3 keeps its proportion to the other two."""
        keys = {name: getattr(self, name) for name in Study.model_fields}
        for table in ("settings", "slurm"):
            if isinstance(changes.get(table), dict):
                changes[table] = keys[table] | changes[table]
        frames = changes.get("frames")
        if self.frames and self.final_frames and isinstance(frames, int | float) and isfinite(frames):
            keys["final_frames"] = round(self.final_frames * frames / self.frames)
        return Study(**keys | changes)

    @property
    def stage_numbers(self) -> list[int]:
        return [1, *([2] if len(self.biases) > 1 else []), *([3] if self.final_games else [])]

    def games_of(self, stage: int) -> dict[str, Game]:
        """By label."""
        recipe = recipes.named(self.recipe)
        envs = self.final_games if stage == 3 else self.games or (str(recipe.env),)
        frames = (self.final_frames if stage == 3 else None) or self.frames
        if not frames:
            if not recipe.total_steps:
                raise CourseError(f"The recipe {self.recipe} counts episodes. Give the study its frames.")
            frames = recipe.total_steps * (FRAMES_PER_STEP if recipe.is_atari else 1)
        if not self.conditions:
            return {env: Game(env, {}, frames) for env in envs}
        return {
            f"{env}, {condition}" if len(envs) > 1 or stage == 3 else condition: Game(env, settings, frames)
            for env in envs
            for condition, settings in self.conditions.items()
        }

    def control_pair(self, control: str) -> tuple[str, str]:
        settings = self.controls[control]
        return settings.get("weight_init", self.weights[0]), settings.get("bias_init", self.biases[0])

    def plain_config(self, game: Game, control: str | None = None) -> Config:
        """Everything about a run but its initializers. It runs no code of the student's."""
        own = self.controls[control] if control else {}
        changes = self.settings | game.settings | {k: v for k, v in own.items() if k not in KEY_OF_SETTING}
        steps = game.frames // game.frames_per_step
        return recipes.named(self.recipe)(**changes, env=game.env, total_steps=steps)

    def config_for(
        self, game: str, weight_init: str, bias_init: str, stage: int = 1, control: str | None = None
    ) -> Config:
        games, functions = self.games_of(stage), self.functions
        if game not in games:
            raise unknown_name("game", game, games)
        return self.plain_config(games[game], control)(
            weight_init=functions.get(weight_init, weight_init), bias_init=functions.get(bias_init, bias_init)
        )

    @cached_property
    def functions(self) -> dict[str, Callable[..., Any]]:
        own = self.initializers.items()
        return CONTROL_INITIALIZERS | {name: f if callable(f) else load_initializer(f) for name, f in own}

    @cached_property
    def scale(self) -> dict[str, tuple[float, float]]:
        """By environment, the score of random play, and that of a human or of a solved task."""
        atari = published_scores()[["random", "human_30min"]].itertuples()
        tasks = {env: (task.random_score or 0.0, task.solved_score or 0.0) for env, task in TASKS.items()}
        own = {canonical_name(env): scores for env, scores in self.baselines.items()}
        return {game: (random, human) for game, random, human in atari} | tasks | own

    def stored(self) -> dict[str, Any]:
        """As JSON values."""
        own = {name: FROM_A_NOTEBOOK if callable(f) else f for name, f in self.initializers.items()}
        return self.model_dump(mode="json", exclude={"initializers"}) | {"initializers": own}

    @field_validator("games", "final_games")
    @classmethod
    def _one_spelling_per_game(cls, games: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(canonical_name, games))

    @model_validator(mode="after")
    def _refuse_senseless_studies(self) -> Self:
        self._check_size()
        self._check_arms()
        for stage in (1, 3):
            for game in self.games_of(stage).values():
                self._check_game(game)
        return self

    def _check_size(self) -> None:
        if len(self.seeds) > MOST_SEEDS:
            raise CourseError(
                f"A study has at most {MOST_SEEDS} seeds, and this one has {len(self.seeds):,}."
            )
        arms = len(self.controls) + len(self.weights)
        arms += (len(self.biases) - 1) * (len(self.weights) if self.crossed else 1)
        games = (arms * (len(self.games) or 1) + len(self.final_games)) * (len(self.conditions) or 1)
        if (runs := games * len(self.seeds)) > MOST_RUNS:
            raise CourseError(f"A study has at most {MOST_RUNS:,} runs, and this one has {runs:,}.")
        for key in ("seeds", "biases", "games", "final_games", "conditions"):
            refuse_repeats(key, getattr(self, key))
        refuse_repeats("weights and controls", [*self.weights, *self.controls])

    def _check_arms(self) -> None:
        pairs = [self.control_pair(control) for control in self.controls]
        used = {
            "weight_init": [*self.weights, *(weights for weights, _ in pairs)],
            "bias_init": [*self.biases, *(biases for _, biases in pairs)],
        }
        for setting, names in used.items():
            built_in = [*NAMED_PARTS[setting], *(CONTROL_INITIALIZERS if setting == "weight_init" else ())]
            if taken := set(built_in) & set(self.initializers):
                raise CourseError(f"{taken.pop()} is built in. Give your initializer another name.")
            for name in names:
                if name not in (known := [*built_in, *self.initializers]):
                    raise unknown_name("initializer", str(name), known)
        fixed = [name for table in (self.settings, *self.conditions.values()) for name in table]
        fixed += [name for table in self.controls.values() for name in table if name not in used]
        if unknown := set(fixed) - Config.model_fields.keys():
            raise unknown_name("setting", min(unknown), Config.model_fields)
        if setting := next((name for name in fixed if name in KEY_OF_SETTING), ""):
            raise CourseError(
                f"In a study, {setting} is not a setting. Use its key {KEY_OF_SETTING[setting]}."
            )
        if any(map(callable, self.settings.values())):
            raise CourseError("Of your own functions, a study takes only initializers.")

    def _check_game(self, game: Game) -> None:
        for control in (None, *self.controls):
            if not self.plain_config(game, control).test_episodes:
                raise CourseError("A run's score is its test: set test_episodes to 1 or more.")
        if game.env not in self.scale:
            raise CourseError(
                f"The course has no random and human scores to put {game.env} on a common scale. Check its "
                f'name, or give them under [baselines], as "{game.env}" = [RANDOM, HUMAN].'
            )
        random, human = self.scale[game.env]
        if human <= random:
            raise CourseError(f"The baselines of {game.env} are [RANDOM, HUMAN], and the second is higher.")


def unknown_key(key: str) -> CourseError:
    if key in Config.model_fields:
        place = f"Use {KEY_OF_SETTING[key]}" if key in KEY_OF_SETTING else "Put it under [settings]"
        return CourseError(f"{key} is a setting of a run, not a key of a study. {place}.")
    return unknown_name("study key", key, [*Study.model_fields, "preset"])


def folder_name(name: str) -> str:
    return re.sub(r"[^\w+]+", "-", name).strip("-").lower()


def refuse_repeats(key: str, values: Iterable[Any]) -> None:
    seen = set()
    for value in values:
        if (folder := folder_name(str(value))) in seen:
            raise CourseError(f"{value!r} stands twice in {key}, or differs only in case or punctuation.")
        seen.add(folder)
