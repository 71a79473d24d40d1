"""A trainer's whole state in one safetensors file, with Atari frames beside it. Nothing is pickled."""

import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor
from zstandard import ZstdError

from course_utils.dqn.optimizers import views
from course_utils.dqn.schedules import Clock
from course_utils.dqn.training import Trainer
from course_utils.drafts import draft_of, replacing
from course_utils.errors import CourseError
from course_utils.runs.frame_files import Segment, delete_other_frames, restore_frames, save_frames

OBSERVATIONS = "replay.observations"


def live_tensors(trainer: Trainer) -> dict[str, Tensor]:
    """Views of the trainer's memory: saving reads them and restoring fills them."""
    learner = trainer.learner
    groups = {
        "online": learner.online.state_dict(),
        "target": learner.target.state_dict(),
        "best": trainer.best.state_dict(),
        "optimizer": {"updates": learner.optimizer.updates},
        "replay": trainer.replay.arrays(),
    }
    return {
        f"{group}.{name}": tensor for group, tensors in groups.items() for name, tensor in tensors.items()
    }


def live_moments(trainer: Trainer) -> dict[str, list[Tensor]]:
    """The optimizer's vectors, by parameter. The file has them in logical order, whatever the layout here."""
    optimizer = trainer.learner.optimizer
    parameters = [parameter for parameter in trainer.learner.online.parameters() if parameter.requires_grad]
    return {
        "optimizer.mean": views(optimizer.mean, parameters),
        "optimizer.mean_square": views(optimizer.mean_square, parameters),
    }


def save_tensors(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str] | None = None) -> None:
    # safetensors refuses views of one vector, as the weights are. The replay is too large to copy.
    separate = {
        name: x if name.startswith("replay.") else x.clone().contiguous() for name, x in tensors.items()
    }
    with replacing(path) as draft:
        try:
            save_file(separate, draft, metadata)
        except SafetensorError as error:
            raise OSError(str(error)) from error


def save_checkpoint(path: Path, trainer: Trainer, notes: dict[str, Any]) -> None:
    """If `path` exists, it must be an earlier checkpoint of this run: its frames are not written again."""
    tensors, segments = live_tensors(trainer) | {"torch_rng": torch.get_rng_state()}, []
    for name, pieces in live_moments(trainer).items():
        tensors[name] = torch.cat([piece.flatten() for piece in pieces])
    if trainer.replay.stacked_frames:
        del tensors[OBSERVATIONS]
        saved = stored_segments(read_state(path)) if path.exists() else []
        segments = save_frames(frames_folder(path), trainer.replay, saved)
    state = {
        "seed": trainer.seed,
        "clock": asdict(trainer.clock),
        "rng": trainer.rng.bit_generator.state,
        "replay_turns": trainer.replay.turns,
        "frames": segments,
        "best_score": trainer.best_score,
        "evaluating": trainer.evaluating,
        "notes": notes,
    }
    save_tensors(path, tensors, {"state": json.dumps(state)})
    if segments:
        delete_other_frames(frames_folder(path), segments)  # only now does no checkpoint need them


def restore_checkpoint(path: Path, trainer: Trainer) -> dict[str, Any]:
    """Returns the notes that were saved with it."""
    try:
        state = read_state(path)
        if state.get("seed", trainer.seed) != trainer.seed:
            raise ValueError(f"it was saved by seed {state['seed']}")
        trainer.replay.turns = state["replay_turns"]
        tensors = live_tensors(trainer)
        if segments := stored_segments(state):
            del tensors[OBSERVATIONS]
            restore_frames(frames_folder(path), trainer.replay, segments)
        with safe_open(path, framework="pt") as file:
            for name, tensor in tensors.items():
                tensor.copy_(shaped(file, name, tensor.shape))
            for name, pieces in live_moments(trainer).items():
                sizes = [piece.numel() for piece in pieces]
                for piece, values in zip(pieces, shaped(file, name, (sum(sizes),)).split(sizes), strict=True):
                    piece.copy_(values.view(piece.shape))
            torch.set_rng_state(file.get_tensor("torch_rng"))
    except (SafetensorError, ZstdError, FileNotFoundError, ValueError) as error:
        raise CourseError(
            f"{path} is damaged, or is not this run's ({error}). Delete it to train this seed from the start."
        ) from error
    trainer.clock = Clock(**state["clock"])
    trainer.rng.bit_generator.state = state["rng"]
    trainer.best_score, trainer.evaluating = state["best_score"], state.get("evaluating", False)
    return state["notes"]


def shaped(file: Any, name: str, shape: tuple[int, ...]) -> Tensor:
    tensor = file.get_tensor(name)
    if tensor.shape != shape:  # copy_ might broadcast it
        raise ValueError(f"{name} has the shape {list(tensor.shape)}, where the run has {list(shape)}")
    return tensor


def delete_checkpoint(path: Path) -> None:
    for file in (path, draft_of(path)):
        file.unlink(missing_ok=True)
    shutil.rmtree(frames_folder(path), ignore_errors=True)


def read_state(path: Path) -> dict[str, Any]:
    with safe_open(path, framework="pt") as file:
        metadata = file.metadata() or {}
    if "state" not in metadata:
        raise ValueError("it holds no trainer")
    return json.loads(metadata["state"])


def stored_segments(state: dict[str, Any]) -> list[Segment]:
    """There are none if the checkpoint holds the observations itself."""
    return [Segment(*turns) for turns in state.get("frames", [])]


def frames_folder(path: Path) -> Path:
    return path.with_name(f"{path.stem}-frames")
