"""The skills, agents and commands of a repository, named as Claude Code names them.

The tests compare skillpm with this, so it shares no code with it. It reads only the corpus's layouts.
"""

import json
import re
from pathlib import Path
from typing import Any

# The names of a package's `skills`, `agents` and `commands`.
Contents = dict[str, list[str]]


def packages_in(root: Path) -> dict[str, Contents]:
    marketplace = root / ".claude-plugin/marketplace.json"
    if not marketplace.is_file():
        contents = bare_contents(root)
        return {root.name: contents} if any(contents.values()) else {}

    packages = {}
    for entry in json.loads(marketplace.read_bytes())["plugins"]:
        # A source that is not a path is another repository.
        if isinstance(entry["source"], str) and has_files(root / entry["source"]):
            packages[entry["name"]] = plugin_contents(root / entry["source"], entry)
    return packages


def bare_contents(root: Path) -> Contents:
    """Reads a repository with no manifest. Its folders of categories are no part of a name."""
    skills = [path.parent.name for path in root.glob("skills/**/SKILL.md")]
    if (root / "SKILL.md").is_file():
        skills.append(declared_name(root / "SKILL.md"))
    agents = {declared_name(path) for path in markdown_in(root / "agents")}
    return {"skills": sorted(skills), "agents": sorted(agents), "commands": []}


def plugin_contents(folder: Path, entry: dict[str, Any]) -> Contents:
    manifest_file = folder / ".claude-plugin/plugin.json"
    manifest = json.loads(manifest_file.read_bytes()) if manifest_file.is_file() else {}
    fields = {**entry, **manifest}

    skills = set()
    for place in places(folder, fields, "skills"):
        for path in [*place.glob("SKILL.md"), *place.glob("*/SKILL.md")]:
            skills.add(path.parent.name)

    agents = set()
    for place in places(folder, fields, "agents"):
        for path in markdown_in(place):
            agents.add(qualified(declared_name(path), path, place))

    commands = set()
    for place in places(folder, fields, "commands"):
        for path in markdown_in(place):
            commands.add(qualified(path.stem, path, place))

    return {"skills": sorted(skills), "agents": sorted(agents), "commands": sorted(commands)}


def places(folder: Path, fields: dict[str, Any], kind: str) -> list[Path]:
    """Returns the files and folders that a manifest lists for `kind`, or else the usual folder."""
    listed = fields.get(kind, kind)
    if isinstance(listed, str):
        listed = [listed]
    return [folder / path for path in listed]


def has_files(folder: Path) -> bool:
    return any(path.is_file() for path in folder.rglob("*"))


def markdown_in(place: Path) -> list[Path]:
    return [place] if place.is_file() else list(place.rglob("*.md"))


def qualified(name: str, path: Path, place: Path) -> str:
    """Puts the folders between `place` and `path` before `name`."""
    return ":".join([*path.relative_to(place).parts[:-1], name])


def declared_name(path: Path) -> str:
    """Returns the frontmatter's `name`, or else the file's. Many a frontmatter is not valid YAML."""
    frontmatter = re.match(r"---\n(.*?)\n---", path.read_text(encoding="utf-8-sig"), re.DOTALL)
    if frontmatter and (name := re.search(r"^name:(.+)$", frontmatter[1], re.MULTILINE)):
        return name[1].strip().strip("\"'")
    return path.stem
