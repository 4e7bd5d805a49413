"""Projects of a chosen size, for the rows of speed.py that ask how skillpm's costs grow."""

import json
import random
import shutil

from scratch import Scratch


def definition(name: str) -> str:
    return f"---\nname: {name}\ndescription: A sample.\n---\nDo the work.\n"


def add_overrides(scratch: Scratch, count: int) -> None:
    """Installs a package of `count` agents, and overrides each with one of the project's."""
    manifest = '[dependencies]\nkit = { path = "kit" }\n[overrides]\n'
    for number in range(count):
        scratch.write(f"kit/agents/theirs-{number}.md", definition(f"theirs-{number}"))
        scratch.write(f".claude/agents/ours-{number}.md", definition(f"ours-{number}"))
        manifest += f'theirs-{number} = "ours-{number}"\n'
    scratch.write("skillpm.toml", manifest)
    scratch.run("skillpm install")


def add_conflict(scratch: Scratch, count: int) -> None:
    """Adds a registry where each of `count` versions of `a` needs its own `b`, which needs a missing `c`."""
    scratch.write("registry/config.json", '{"version": 1}')
    for name, needed, major in [("a", "b", 1), ("b", "c", 9), ("c", None, 0)]:
        releases = [
            {
                "version": f"1.{minor}.0",
                "digest": "sha256:" + "0" * 64,
                "dependencies": [{"name": needed, "version": f"={major}.{minor}.0"}] if needed else [],
            }
            for minor in range(count)
        ]
        index = {"version": 1, "name": name, "releases": releases}
        scratch.write(f"registry/index/{name}.json", json.dumps(index))
    scratch.run("skillpm registry add many ./registry")


def add_large_package(scratch: Scratch, mebibytes: int) -> None:
    """Installs a skill with that much data, in six files, from a git repository."""
    source = scratch.root / "large"
    skill = source / "skills/large"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text(definition("large"))
    for number in range(6):
        # One block over and over, which git packs quickly.
        block = random.Random(number).randbytes(1024)
        (skill / f"data-{number}.bin").write_bytes(block * (mebibytes * 1024 // 6))
    for command in ["init -q", "add -A", "commit -qm files"]:
        scratch.run(f"git -C {source} {command}")
    scratch.run(f"skillpm install {source.as_uri()} --yes")
    shutil.rmtree(source)
