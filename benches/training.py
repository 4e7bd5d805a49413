#!/usr/bin/env python3
"""Runs the everyday commands of a skillpm, so that release/build_binary.py sees which code they use."""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from scratch import REPOSITORY, Scratch
from servers import InstantModel, serve_folder

MARKETPLACE = "https://git.example.com/market"
PACKAGES = ["one", "two", "three"]


def make_packages(author: Scratch) -> None:
    """Makes the author's project a marketplace, and publishes its packages in `../registry` too."""
    for name in PACKAGES:
        author.run(f"skillpm new {name}")
        author.run(f"skillpm publish {name} --registry ../registry")

    entries = [{"name": name, "source": f"./{name}"} for name in PACKAGES]
    author.write(".claude-plugin/marketplace.json", json.dumps({"name": "market", "plugins": entries}))
    author.run("git add -A")
    author.run("git commit -qm packages")


def use_marketplace(team: Scratch) -> None:
    team.run(f"skillpm install {MARKETPLACE} --all --yes")
    team.run("rm -r .claude")
    team.run("skillpm install --offline")
    team.run("skillpm override one-worker our-worker")
    for command in ["install", "list", "list --json", "why one-worker", "check", "vet", "update"]:
        team.run(f"skillpm {command}")

    for agent in ["one:one-worker", "two:two-worker"]:
        team.run("skillpm hook", json.dumps({"tool_name": "Agent", "tool_input": {"subagent_type": agent}}))


def use_registry(team: Scratch, url: str) -> None:
    for command in [f"registry add ours {url}", "search one", "install one"]:
        team.run(f"skillpm {command}")


def use_model(team: Scratch) -> None:
    model = InstantModel()
    team.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key"}
    team.run("skillpm run -p start")

    team.write("note", "What the model reads.\n")
    model.calls = 1
    team.run("skillpm run --continue -p again")


def train(binary: Path, root: Path) -> None:
    path = [binary.parent]
    author = Scratch(root / "author", path)
    make_packages(author)

    rewrite = f'[url "{author.project.as_uri()}"]\ninsteadOf = {MARKETPLACE}\n'
    use_marketplace(Scratch(root / "marketplace", path, rewrite))
    use_registry(Scratch(root / "registry", path), serve_folder(author.root / "registry", []))
    use_model(Scratch(root / "model", path))
    subprocess.run([REPOSITORY / "release/try-binary.sh", binary], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the path of a program named `skillpm`")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        train(arguments.binary.resolve(), Path(root))


if __name__ == "__main__":
    main()
