"""One runner process, watched from outside: the code in it cannot catch or switch off these limits."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty, SimpleQueue
from tempfile import TemporaryDirectory, TemporaryFile
from threading import Event, Thread
from time import monotonic
from typing import IO

import psutil
from pydantic import BaseModel, ValidationError

from course_utils.classroom.start import PACKAGE
from course_utils.grading.notebook import Refusal
from course_utils.grading.notes import STUDENT_VARIABLE
from course_utils.grading.sandbox import Sandbox, libraries

MB = 2**20
MEMORY_MB = 2048
OUTPUT_MB = 20  # a cell
DISK_MB = 500
MOST_PROCESSES = 32
POLL_SECONDS = 0.1
START_SECONDS = 120
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
CRASH = "It made Python exit or crash."


class Outcome(BaseModel):
    """How one cell ended."""

    stopped: str = ""  # why the process had to go
    error: str = ""  # the exception's type
    message: str = ""
    evidence: str = ""
    frames: list[tuple[int, int, str]] = []  # step, line number and line, outermost first
    notes: list[tuple[str, str, str]] = []

    @property
    def failed(self) -> bool:
        return bool(self.stopped or self.error)


@dataclass(frozen=True)
class Conditions:
    """Where and how a notebook runs. The defaults suit a student's own machine."""

    cell_seconds: float
    sandbox: Sandbox | None = None
    caches: Path | None = None  # Matplotlib's and Numba's. With them, the environment is a clean one
    fill_caches: bool = False  # only the master may; a submission gets a copy
    student: str = ""
    memory_mb: int = MEMORY_MB
    cancelled: Event = field(default_factory=Event)


class Cancelled(Exception):
    pass


class Kernel:
    def __init__(
        self, process: subprocess.Popen[bytes], output: IO[bytes], scratch: Path, conditions: Conditions
    ) -> None:
        self.process, self.output, self.scratch, self.conditions = process, output, scratch, conditions
        self.family = [psutil.Process(process.pid)]
        self.seconds = 0.0  # charged to the cells so far
        self.weighed = monotonic()
        self.replies: SimpleQueue[bytes] = SimpleQueue()

    def run(self, number: int, source: str, listed: bool) -> Outcome:
        request = json.dumps([number, source, listed]).encode() + b"\n"
        return self.exchange(request, self.conditions.cell_seconds)

    def exchange(self, request: bytes, limit: float) -> Outcome:
        """Time counts while the code computes or sleeps, not while a busy machine keeps it waiting."""
        Thread(target=self._converse, args=[request], daemon=True).start()
        printed, (cpu, _), spent = self._printed(), self._usage(), 0.0
        started = polled = monotonic()
        while True:
            try:
                reply = self.replies.get(timeout=POLL_SECONDS)
            except Empty:
                reply = None
                self._find_family()
            if self.conditions.cancelled.is_set():
                raise Cancelled
            before, (cpu, memory) = cpu, self._usage()
            now = monotonic()
            step = cpu - before if cpu > before else min(now - polled, POLL_SECONDS) * self._asleep()
            polled, spent, self.seconds = now, spent + step, self.seconds + step
            if memory > self.conditions.memory_mb * MB:
                return Outcome(stopped=f"It took over {self.conditions.memory_mb:,} MB of memory.")
            if self._printed() - printed > OUTPUT_MB * MB:
                return Outcome(stopped=f"It printed over {OUTPUT_MB} MB of output. Is a loop endless?")
            if self._wrote_too_much():
                return Outcome(stopped=f"It wrote over {DISK_MB} MB of files.")
            if reply is not None or self.process.poll() is not None:
                with suppress(ValidationError):
                    return Outcome.model_validate_json(reply or b"")
                return Outcome(stopped=CRASH)
            if len(self.family) > MOST_PROCESSES:
                return Outcome(stopped=f"It started over {MOST_PROCESSES} processes.")
            if spent > limit or now - started > 60 + 20 * limit:
                return Outcome(stopped=f"It ran out of time, after {limit:g} seconds. Is a loop endless?")

    def _converse(self, request: bytes) -> None:
        """In a thread, because the other side may neither read nor answer."""
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            self.replies.put(self.process.stdout.readline(MB))
        except (OSError, ValueError):
            self.replies.put(b"")

    def _printed(self) -> int:
        return os.fstat(self.output.fileno()).st_size

    def _wrote_too_much(self) -> bool:
        """Looks once a second, because there may be thousands of files."""
        if monotonic() - self.weighed < 1:
            return False
        self.weighed = monotonic()
        return _size(self.scratch) > DISK_MB * MB

    def _find_family(self) -> None:
        with suppress(psutil.Error):
            self.family[1:] = self.family[0].children(recursive=True)

    def _usage(self) -> tuple[float, int]:
        """CPU seconds and bytes of memory, over all its processes."""
        cpu, memory = 0.0, 0
        for member in self.family:
            with suppress(psutil.Error):
                cpu += sum(member.cpu_times()[:4])
                memory += member.memory_info().rss
        return cpu, memory

    def _asleep(self) -> bool:
        if not psutil.LINUX:  # elsewhere a sleeping process is reported as running
            return True
        with suppress(psutil.Error):
            return not {member.status() for member in self.family} & {"running", "disk-sleep"}
        return False

    def start(self) -> None:
        if self.exchange(b"", START_SECONDS).failed:
            self.output.seek(0)
            said = self.output.read()[-500:].decode(errors="replace").strip()
            raise Refusal("grader_error", f"The grader's own Python did not start: {said}")
        self._find_family()
        self.seconds = 0.0

    def kill(self) -> None:
        self._find_family()
        for member in self.family:
            with suppress(psutil.Error):
                member.kill()
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.process.pid, 9)  # orphans too
        self.process.wait()
        for pipe in filter(None, (self.process.stdin, self.process.stdout)):
            with suppress(OSError):
                pipe.close()


@contextmanager
def started_kernel(conditions: Conditions, folders: list[Path]) -> Iterator[Kernel]:
    """A fresh process in a fresh folder, which holds a copy of each of `folders`."""
    with (
        TemporaryDirectory(prefix="course-", ignore_cleanup_errors=True) as temporary,
        TemporaryFile() as output,
    ):
        scratch = Path(temporary).resolve()
        for name in ("work", "tmp", "home"):
            (scratch / name).mkdir()
        for folder in folders:
            shutil.copytree(folder, scratch / "work" / folder.name)
        process = subprocess.Popen(
            _command(conditions, scratch),
            cwd=scratch / "work",
            env=_environment(conditions, scratch),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,  # Ctrl-C must not reach it, and pass for the student's error
        )
        kernel = Kernel(process, output, scratch, conditions)
        try:
            kernel.start()
            yield kernel
        finally:
            kernel.kill()


def _command(conditions: Conditions, scratch: Path) -> list[str]:
    limits = {"RLIMIT_CORE": 0, "RLIMIT_FSIZE": DISK_MB * MB}
    if conditions.sandbox:  # a fork bomb is faster than the watch. The system counts the user's other tasks
        limits["RLIMIT_NPROC"] = _tasks() + 512
    paths = [str(path) for path in (*libraries(), PACKAGE.parent)]
    script = (
        f"import sys; sys.path += {paths!r}; from course_utils.grading.runner import serve; serve({limits})"
    )
    command = [sys.executable, "-P", "-c", script]
    return conditions.sandbox.wrap(command, scratch) if conditions.sandbox else command


def _tasks() -> int:
    if psutil.LINUX:  # threads count there
        return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    return len(psutil.pids())


def _environment(conditions: Conditions, scratch: Path) -> dict[str, str]:
    settings = dict.fromkeys(ONE_THREAD, "1") | {
        "CUDA_VISIBLE_DEVICES": "",
        "IPYTHONDIR": str(scratch / "home"),
        "MPLBACKEND": "agg",
        "PYTHONHASHSEED": "0",
        "PYTHONUTF8": "1",
        STUDENT_VARIABLE: conditions.student,
    }
    if conditions.caches is None:
        return os.environ | settings
    caches = conditions.caches
    if not conditions.fill_caches:
        caches = shutil.copytree(caches, scratch / "caches")
    return (
        settings
        | {name: os.environ[name] for name in ["SYSTEMROOT"] if name in os.environ}
        | dict.fromkeys(("HOME", "USERPROFILE"), str(scratch / "home"))
        | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch / "tmp"))
        | dict.fromkeys(("MPLCONFIGDIR", "NUMBA_CACHE_DIR"), str(caches))
        | dict.fromkeys(("USER", "USERNAME"), "student")
        | {"PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath])}
    )


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total
