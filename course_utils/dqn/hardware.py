"""Which device and threads a run uses, and whether its replay fits there."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf

import psutil
import torch

from course_utils.dqn.config import Config
from course_utils.dqn.footprint import replay_bytes
from course_utils.errors import CourseError

USABLE_MEMORY_SHARE = 0.8


def mps_works() -> bool:
    """A virtual Mac may report Apple's GPU, and then fail at its first use."""
    try:
        return torch.backends.mps.is_available() and torch.ones(2, device="mps").sum().item() == 2
    except RuntimeError:
        return False


def choose_device(config: Config) -> torch.device:
    present = {"cuda": torch.cuda.is_available, "mps": mps_works, "cpu": lambda: True}
    if config.device == "auto":
        # A small network spends longer on reaching a GPU than on its arithmetic.
        return torch.device(next(kind for kind in present if present[kind]()) if config.is_atari else "cpu")
    device = torch.device(config.device)
    if not present[device.type]() or (
        device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count()
    ):
        raise CourseError(f"PyTorch finds no {config.device} here. Use device=auto, or see `course doctor`.")
    return device


@contextmanager
def one_thread() -> Iterator[None]:
    """PyTorch's spare threads spin while they wait, on cores that the emulators need."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def usable_bytes(device: torch.device) -> int:
    """How much of the device's memory replays may take now."""
    if device.type == "cuda":
        return int(USABLE_MEMORY_SHARE * torch.cuda.mem_get_info(device.index or 0)[0])
    return int(USABLE_MEMORY_SHARE * min(psutil.virtual_memory().available, slurm_allowance()))


def slurm_allowance() -> float:
    """In bytes. A job that takes more is killed, however much the node has free."""
    per_node, per_cpu, cpus = (
        int(os.environ.get(f"SLURM_{name}", 0)) for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    return 2**20 * (per_node or per_cpu * cpus or inf)


def refuse_unfitting_replay(config: Config, observation_shape: tuple[int, ...], device: torch.device) -> None:
    needed, usable = replay_bytes(config, observation_shape), usable_bytes(device)
    if needed > usable:
        fitting = int(float(f"{0.9 * usable / needed * config.replay_steps:.2g}"))
        raise CourseError(
            f"A replay of {config.replay_steps:,} steps needs {needed / 1e9:.1f} GB, and the {device.type} "
            f"can spare {usable / 1e9:.1f} GB. replay_steps={fitting} would fit."
        )
