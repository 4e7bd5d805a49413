"""A scratch home and project, and commands timed in them with a cleared environment."""

import os
import shlex
import shutil
import subprocess
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", REPOSITORY / "target"))


def skillpm_folder() -> Path:
    """The folder of the binary that SKILLPM names, or else of a fresh build of the published one."""
    if given := os.environ.get("SKILLPM"):
        return Path(given).resolve().parent
    subprocess.run([REPOSITORY / "release/build_binary.py"], check=True)
    return TARGET / "dist"


class Scratch:
    def __init__(self, root: Path, path: list[Path], gitconfig: str = "") -> None:
        self.root, self.home, self.project = root, root / "home", root / "project"
        self.gitconfig = (
            "[user]\nname = bench\nemail = bench@example.com\n[maintenance]\nauto = false\n" + gitconfig
        )
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(self.home),
            "PATH": os.pathsep.join([*map(str, path), os.environ["PATH"]]),
            # Whatever is not on loopback goes to a proxy that is not there.
            "http_proxy": "http://127.0.0.1:9",
            "https_proxy": "http://127.0.0.1:9",
            "no_proxy": "127.0.0.1",
            "DO_NOT_TRACK": "1",
            "DISABLE_TELEMETRY": "1",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        self.reset()

    def reset(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        self.home.mkdir(parents=True)
        self.project.mkdir()
        (self.home / ".gitconfig").write_text(self.gitconfig)
        self.run("git init -q")

    def write(self, path: str, text: str) -> None:
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_text(text)

    def run(self, command: str, stdin: str = "", check: bool = True) -> str:
        done = subprocess.run(
            shlex.split(command),
            check=False,
            cwd=self.project,
            env=self.env,
            input=stdin,
            text=True,
            capture_output=True,
        )
        if check and done.returncode != 0:
            raise SystemExit(f"`{command}` failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def seconds(self, command: str, stdin: str = "", check: bool = True) -> float:
        # Looked up beforehand, so that no program pays for its place on PATH.
        program, _, arguments = command.partition(" ")
        command = f"{shlex.quote(shutil.which(program, path=self.env['PATH']) or program)} {arguments}"
        start = time.perf_counter()
        self.run(command, stdin, check)
        return time.perf_counter() - start

    def mebibytes(self, command: str) -> float:
        """The peak resident memory of its largest process, by GNU time."""
        self.run(f"time -f %M -o ../peak {command}")
        return int((self.root / "peak").read_text()) / 1024
