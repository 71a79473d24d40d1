"""Brings a saved agent back."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file

from course_utils.analysis.run import Run
from course_utils.dqn.agent import Policy
from course_utils.dqn.config import Config
from course_utils.dqn.networks import build_network
from course_utils.dqn.setup import make_environments
from course_utils.errors import CourseError
from course_utils.runs.identity import OWN_PART

NEEDED_TO_PLAY = ("env", "network")


def playing_config(run: Run) -> Config:
    """The run's config, with the course's own parts standing in for any that only training needs."""
    path, settings = Path(run.folder or "", "config.json"), dict(run.settings)
    if missing := Config.model_fields.keys() - settings.keys():  # with a default it could play differently
        raise CourseError(f"{path} is damaged: it lacks the setting {min(missing)}.")
    for name, value in run.settings.items():
        if not str(value).startswith(OWN_PART):
            continue
        if name not in NEEDED_TO_PLAY:
            del settings[name]
        elif name in run.parts:
            settings[name] = run.parts[name]
        else:
            raise CourseError(
                f"This agent's {name} is your own {value.split(':')[1]}, and a run folder holds no code. "
                "Call train(...) again where it is defined, which only reloads the run, and use its result."
            )
    try:
        return Config(**settings)
    except CourseError as error:
        raise CourseError(f"{path}: {error}") from None


def load_agent(run: Run) -> tuple[Config, Policy]:
    path = Path(run.folder or "") / "model.safetensors"
    if run.folder is None:
        raise CourseError("This run comes as curves only, without its agent. Train one with train(...).")
    if not path.is_file():
        raise CourseError(f"{run.folder} has no model.safetensors yet. Train it again to let it finish.")
    config = playing_config(run)
    envs = make_environments(config, 1)
    network = build_network(config, envs.observation_shape, envs.action_count)
    try:
        network.load_state_dict(load_file(path))
    except SafetensorError as error:
        raise CourseError(f"{path} is damaged ({error}).") from error
    except RuntimeError as error:
        raise CourseError(f"{path} is not this run's network: its layers do not fit config.json.") from error
    return config, Policy(network.eval(), envs.action_count)
