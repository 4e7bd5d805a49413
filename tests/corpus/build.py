#!/usr/bin/env python3
"""Builds the corpus of real plugins from the repositories that repositories.toml pins.

It keeps only text, and runs nothing that it fetches. It needs Python 3.11 and git.
"""

import argparse
import json
import subprocess
import tarfile
import tempfile
import tomllib
from collections.abc import Callable
from pathlib import Path

from contents import packages_in

# What a repository has for its own developers, and not for those who install it.
DEVELOPERS_FOLDERS = {".claude", ".devcontainer", ".github"}
DEVELOPERS_FILES = {"AGENTS.md", "CLAUDE.md", "package.json"}


def is_plugin_file(path: Path) -> bool:
    if path.parts[0] in DEVELOPERS_FOLDERS or path.name in DEVELOPERS_FILES:
        return False
    return path.suffix in (".md", ".json") or path.stem == "LICENSE"


def is_eval_file(path: Path) -> bool:
    return path.match("evals/*.json") or path == Path("LICENSE")


def check_out(repository: str, commit: str, folder: Path) -> None:
    folder.mkdir()
    git = ["git", "-C", str(folder), "-c", "core.autocrlf=false"]
    url = f"https://github.com/{repository}.git"
    subprocess.run([*git, "init", "--quiet"], check=True)
    subprocess.run([*git, "fetch", "--quiet", "--depth=1", url, commit], check=True)
    subprocess.run([*git, "checkout", "--quiet", commit], check=True)


def prune(folder: Path, is_kept: Callable[[Path], bool], without: list[str]) -> list[Path]:
    """Deletes every link, and every file that is not wanted. Returns the files that are left."""
    kept = []
    for path in sorted(folder.rglob("*")):
        if path.is_dir() and not path.is_symlink():
            continue
        relative = path.relative_to(folder)
        is_left_out = any(relative.is_relative_to(prefix) for prefix in [".git", *without])
        if path.is_symlink() or is_left_out or not is_kept(relative):
            path.unlink()
        else:
            kept.append(path)
    return kept


def pack(folder: Path, files: list[Path], out: Path) -> None:
    """Writes an archive that unpacks to one folder, in which nothing is executable."""
    out.mkdir(parents=True, exist_ok=True)
    with tarfile.open(out / f"{folder.name}.tar.gz", "w:gz") as tar:
        for path in files:
            entry = tarfile.TarInfo(path.relative_to(folder.parent).as_posix())
            entry.size = path.stat().st_size
            with path.open("rb") as content:
                tar.addfile(entry, content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="the folder that SKILLPM_TEST_CORPUS will name")
    out: Path = parser.parse_args().out
    pinned = tomllib.loads(Path(__file__).with_name("repositories.toml").read_text(encoding="utf-8"))

    expected = {}
    for kind, is_kept, destination in [
        ("plugins", is_plugin_file, out),
        ("evals", is_eval_file, out / "evals"),
    ]:
        for repository, pin in pinned[kind].items():
            print(repository, flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch, repository.lower().replace("/", "-"))
                check_out(repository, pin["commit"], folder)
                pack(folder, prune(folder, is_kept, pin.get("without", [])), destination)
                if kind == "plugins" and (packages := packages_in(folder)):
                    expected[folder.name] = packages

    # It is written last, so a corpus that has it is whole.
    (out / "expected.json").write_text(
        json.dumps(expected, indent=1, sort_keys=True) + "\n", encoding="utf-8"
    )


if __name__ == "__main__":
    main()
