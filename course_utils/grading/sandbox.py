"""Wraps a command so that it sees Python and one folder of its own, and no network."""

import json
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir

from course_utils.classroom.start import PACKAGE
from course_utils.errors import CourseError

SYSTEM_FOLDERS = {
    "linux": "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /etc/alternatives /etc/fonts /etc/ld.so.cache "
    "/etc/localtime /sys/devices/system/cpu",
    "darwin": "/usr /bin /sbin /System/Library /System/Volumes/Preboot /Library/Fonts /opt/homebrew /dev "
    "/private/var/db/dyld /private/var/db/timezone",
}
HOW_TO_GET_ONE = {
    "linux": "Install bubblewrap (`sudo apt install bubblewrap`, or `conda install -c conda-forge "
    "bubblewrap`). If it is there, the system forbids it user namespaces, as Ubuntu 24.04 and containers "
    "can: docs/instructors.md says how to allow them.",
    "darwin": "macOS should have /usr/bin/sandbox-exec. Otherwise grade in a Linux virtual machine.",
    "win32": "On Windows, grade in WSL2, as docs/instructors.md describes.",
}


def libraries() -> list[Path]:
    """Where Python finds installed packages. A checkout on the path is none of these."""
    folders = [Path(entry) for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]
    return [
        folder for folder in dict.fromkeys([*folders, *map(Path, site.getsitepackages())]) if folder.is_dir()
    ]


@dataclass(frozen=True)
class Sandbox:
    program: str
    secret: tuple[Path, ...]  # kept out of sight even if they lie in a folder that Python needs

    def wrap(self, command: list[str], scratch: Path) -> list[str]:
        """`scratch` is the only place that can be written to. It must hold the folder `tmp`."""
        if sys.platform == "darwin":
            return [self.program, "-p", self.seatbelt_profile(scratch), *command]
        return [self.program, *self.bubblewrap_options(scratch), "--", *command]

    def views(self) -> list[tuple[Path, bool]]:
        """Paths and whether each can be seen, outer ones first, so that the innermost rule wins."""
        system = [sys.prefix, sys.base_prefix, *SYSTEM_FOLDERS[sys.platform].split()]
        needed = [*map(Path, system), PACKAGE, *libraries()]
        seen = {form for path in needed if path.exists() for form in (path, path.resolve())}
        secret = {path.resolve() for path in (*self.secret, PACKAGE.parent, Path(gettempdir()))} - seen
        rules = dict.fromkeys(seen, True) | {
            path: False for path in secret if path.exists() and not seen.isdisjoint(path.parents)
        }
        return sorted(rules.items(), key=lambda rule: (len(rule[0].parts), rule[0]))

    def bubblewrap_options(self, scratch: Path) -> list[str]:
        options: list[str | Path] = ["--unshare-all", "--die-with-parent", "--new-session"]
        options += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
        options += ["--bind", scratch / "tmp", "/tmp", "--bind", scratch / "tmp", "/dev/shm"]
        mounted: dict[Path, bool] = {}
        for path, visible in self.views():
            if visible and next((mounted[outer] for outer in path.parents if outer in mounted), False):
                continue
            mounted[path] = visible
            if visible or path.is_file():
                options += ["--ro-bind", path if visible else "/dev/null", path]
            else:
                options += ["--tmpfs", path]
        link = Path(sys.executable)
        while link.is_symlink():  # a virtual environment may reach its Python by way of other folders
            if mounted.keys().isdisjoint(link.parents):
                options += ["--symlink", link.resolve(), link]
            link = link.parent.resolve() / link.readlink()
        options += ["--bind", scratch, scratch]
        for path in [
            Path("/"),
            Path("/dev"),
            *(path for path, visible in mounted.items() if not visible and path.is_dir()),
        ]:
            options += ["--remount-ro", path]  # these live in memory
        return list(map(str, options))

    def seatbelt_profile(self, scratch: Path) -> str:
        def below(path: Path) -> str:
            return f"(subpath {json.dumps(str(path), ensure_ascii=False)})"

        rules = [
            "(version 1) (deny default)",
            "(allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem ipc-posix-shm)",
            "(allow signal process-info* (target same-sandbox))",
            '(allow file-read* (literal "/")) (allow file-write-data (literal "/dev/null"))',
            *(
                f"({'allow' if visible else 'deny'} file-read* {below(path)})"
                for path, visible in self.views()
            ),
            f"(allow file-read-data (literal {json.dumps(str(PACKAGE.parent), ensure_ascii=False)}))",
            f"(allow file-read* file-write* {below(scratch.resolve())})",
        ]
        return "\n".join(rules)


def find_sandbox(secret: Iterable[Path]) -> Sandbox:
    """One that has just been seen to work here."""
    name = {"linux": "bwrap", "darwin": "sandbox-exec"}.get(sys.platform)
    if not name:
        problem = "this system has none"
    elif not (program := shutil.which(name)):
        problem = f"{name} is not installed"
    elif not (problem := _probe(sandbox := Sandbox(program, tuple(secret)))):
        return sandbox
    raise CourseError(
        f"Students' code needs a sandbox, and {problem}. "
        f"{HOW_TO_GET_ONE.get(sys.platform, 'Grade on Linux or macOS.')} "
        "With --no-sandbox their code runs anyway, and can read and change all that you can."
    )


def _probe(sandbox: Sandbox) -> str:
    """What is wrong, or nothing if Python starts inside and cannot read a file outside."""
    with TemporaryDirectory() as folder:
        scratch, outside = Path(folder, "scratch").resolve(), Path(folder, "outside")
        (scratch / "tmp").mkdir(parents=True)
        outside.touch()
        script = f"try: open({str(outside)!r})\nexcept OSError: print('sealed')"
        command = sandbox.wrap([sys.executable, "-I", "-S", "-c", script], scratch)
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if done.stdout.strip() == "sealed":
        return ""
    return f"{Path(sandbox.program).name} does not work here ({done.stderr.strip() or 'it hides nothing'})"
