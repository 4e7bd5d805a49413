#!/usr/bin/env python3
"""Times skillpm beside its peers on a Claude marketplace, and then at ten times the size.

It needs git, npm, GNU time and Python 3.11. Each tool gets the same https:// URL, which git's `insteadOf`
sends to a local mirror, so the network plays no part.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from scratch import TARGET, Scratch, skillpm_folder
from servers import InstantModel, serve_folder

NPM_PEERS = ["@anthropic-ai/claude-code@2.1.358", "skills@1.5.18"]
PIP_PEER = "apm-cli==0.35.0"
HOST = "https://git.example.com/bench/"
URL = f"{HOST}market.git"
INSTALL = f"skillpm install {URL} --all --yes"
Trial = Callable[[], float]


def install_peers() -> list[Path]:
    folder = TARGET / "bench-peers"
    if not (folder / "python/bin/apm").exists():
        subprocess.run(["npm", "install", "--prefix", folder, *NPM_PEERS], check=True)
        subprocess.run([sys.executable, "-m", "venv", folder / "python"], check=True)
        subprocess.run([folder / "python/bin/pip", "install", "-q", PIP_PEER], check=True)
    return [folder / "node_modules/.bin", folder / "python/bin"]


def in_turn(runs: int, **trials: Trial) -> dict[str, float]:
    """The median of each trial. They take turns, so that a busy moment falls on them all."""
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(runs)]
    return {name: median(times[name] for times in rounds) for name in trials}


def row(work: str, ours: float, other: str, theirs: float, unit: str = "ms") -> None:
    scale = 1000 if unit == "ms" else 1
    ratio = f"{ours / theirs:.2f} × as much" if ours > theirs / 2 else f"1/{theirs / ours:.1f}"
    print(f"| {work} | {ours * scale:,.1f} {unit} | {other} | {theirs * scale:,.1f} {unit} | {ratio} |")


class Bench:
    def __init__(self, root: Path, source: str, runs: int) -> None:
        self.root, self.runs, self.path = root, runs, [skillpm_folder(), *install_peers()]
        self.files = root / "source"
        if Path(source).is_dir():
            shutil.copytree(source, self.files, ignore=shutil.ignore_patterns(".git"))
        else:
            subprocess.run(["git", "clone", "-q", "--depth=1", source, self.files], check=True)
            shutil.rmtree(self.files / ".git")
        self.market = json.loads((self.files / ".claude-plugin/marketplace.json").read_bytes())
        self.entries = [entry for entry in self.market["plugins"] if isinstance(entry["source"], str)]
        self.mirror(self.files, "market.git")
        self.ours, self.claude = self.scratch("skillpm"), self.scratch("claude")

    def scratch(self, name: str) -> Scratch:
        rewrite = f'[url "{(self.root / "mirrors").as_uri()}/"]\ninsteadOf = {HOST}\n'
        return Scratch(self.root / name, self.path, rewrite)

    def mirror(self, files: Path, name: str) -> None:
        scratch, bare = self.scratch("mirroring"), self.root / "mirrors" / name
        scratch.run(f"git init -q --bare -b main {bare}")
        for command in ["config uploadpack.allowFilter true", "add -A", "commit -qm files", "gc -q"]:
            scratch.run(f"git --git-dir {bare} --work-tree {files} {command}")

    def cold_installs(self) -> None:
        git, skills, apm = map(self.scratch, ["git", "skills", "apm"])
        plugins = [f"{entry['name']}@{self.market['name']}" for entry in self.entries]
        needs = [{"git": URL, "path": os.path.normpath(entry["source"])} for entry in self.entries]
        manifest = {
            "name": "bench",
            "version": "1.0.0",
            "targets": ["claude"],
            "dependencies": {"apm": needs},
        }

        def cold(scratch: Scratch, *commands: str) -> Trial:
            def trial() -> float:
                scratch.reset()
                if scratch is apm:
                    scratch.write("apm.yml", json.dumps(manifest))
                # A peer may refuse a plugin. What each installed is counted afterwards.
                return sum(scratch.seconds(command, check=scratch is self.ours) for command in commands)

            return trial

        installs = [f"claude plugin install {plugin} --scope project" for plugin in plugins]
        times = in_turn(
            self.runs,
            skillpm=cold(self.ours, INSTALL),
            git=cold(git, f"git clone -q --depth=1 {URL}"),
            skills=cold(skills, f"skills add {URL} --skill '*' --agent claude-code -y"),
        ) | in_turn(
            min(self.runs, 3),
            claude=cold(self.claude, f"claude plugin marketplace add {URL} --scope project", *installs),
            apm=cold(apm, "apm install"),
        )
        print("| Tool | Skills | Agents | Commands |\n|---|---|---|---|")
        for name, folder in [
            ("skillpm", self.ours.project / ".claude/skills"),
            ("skills", skills.project / ".claude"),
            ("claude", self.claude.home / ".claude/plugins/cache"),
            ("apm", apm.project / ".claude"),
        ]:
            # A skill may have an `agents` folder of its own, which holds no agent.
            material = {skill.parent for skill in folder.rglob("SKILL.md")}
            counts = [len(material)] + [
                sum(material.isdisjoint(file.parents) for file in folder.rglob(f"{kind}/**/*.md"))
                for kind in ["agents", "commands"]
            ]
            print(f"| {name} | {' | '.join(map(str, counts))} |")
        print("\n| Work | skillpm | Beside | | Ratio |\n|---|---|---|---|---|")
        for name in ["git", "skills", "claude", "apm"]:
            row(f"cold install of {len(plugins)}", times["skillpm"], name, times[name])

    def warm_install(self) -> None:
        sources = " ".join(str(self.files / entry["source"]) for entry in self.entries)

        def into_empty(command: str) -> Trial:
            def trial() -> float:
                shutil.rmtree(self.ours.project / ".claude")
                (self.ours.project / ".claude").mkdir()
                return self.ours.seconds(command)

            return trial

        times = in_turn(
            self.runs * 3,
            cp=into_empty(f"cp -r {sources} .claude"),
            ours=into_empty("skillpm install --offline"),
        )
        row("install from a warm store", times["ours"], "cp -r", times["cp"])

    def nothing_to_do(self) -> None:
        times = in_turn(
            self.runs * 3,
            install=lambda: self.ours.seconds("skillpm install"),
            list=lambda: self.ours.seconds("skillpm list --json"),
            claude=lambda: self.claude.seconds("claude plugin list --json"),
        )
        row("install with nothing to do", times["install"], "claude plugin list", times["claude"])
        row("list", times["list"], "claude plugin list", times["claude"])

    def hook(self) -> None:
        packages = json.loads(self.ours.run("skillpm list --json"))["packages"]
        package = next(package for package in packages if package["agents"])
        self.ours.run(f"skillpm override {package['agents'][0]} our-own-agent")
        name = f"{package['name']}:{package['agents'][0]}"
        call = json.dumps({"tool_name": "Agent", "tool_input": {"subagent_type": name}})
        if "our-own-agent" not in self.ours.run("skillpm hook", call):
            raise SystemExit("the hook did not redirect the call")
        times = in_turn(
            self.runs * 60,
            ours=lambda: self.ours.seconds("skillpm hook", call),
            true=lambda: self.ours.seconds("true"),
        )
        row("hook, for a fixed binding", times["ours"], "true", times["true"])

    def with_model(self, name: str) -> tuple[Scratch, InstantModel]:
        scratch, model = self.scratch(name), InstantModel()
        scratch.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key"}
        return scratch, model

    def one_turn(self) -> None:
        (ours, our_model), (claude, their_model) = self.with_model("run"), self.with_model("claude-run")
        times = in_turn(
            self.runs * 3,
            ours=lambda: ours.seconds("skillpm run -p hello"),
            claude=lambda: claude.seconds("claude -p hello"),
            our_memory=lambda: ours.mebibytes("skillpm run -p hello"),
            their_memory=lambda: claude.mebibytes("claude -p hello"),
        )
        row("one turn", times["ours"], "claude -p", times["claude"])
        row("its memory", times["our_memory"], "claude -p", times["their_memory"], "MiB")
        sizes = our_model.request_sizes[0] / 1024, their_model.request_sizes[0] / 1024
        row("its first request", sizes[0], "claude -p", sizes[1], "KiB")

    def scaled(self, work: str, prepare: Callable[[int], Callable[[], tuple[Scratch, str]]]) -> None:
        """`prepare` takes the size in tenths, and returns what readies each trial and names its command."""
        small, large = prepare(1), prepare(10)
        for measure, unit in [(Scratch.seconds, "ms"), (Scratch.mebibytes, "MiB")]:
            rounds = [(measure(*small()), measure(*large())) for _ in range(self.runs)]
            row(work, median(it[1] for it in rounds), "a tenth", median(it[0] for it in rounds), unit)

    def many_packages(self, tenths: int) -> Callable[[], tuple[Scratch, str]]:
        files, entries = self.root / f"market-{tenths}", []
        for copy in range(tenths):
            for entry in self.entries:
                name = f"{entry['name']}-{copy}"
                shutil.copytree(self.files / entry["source"], files / name)
                # Every file differs from its copies, or git would send it once.
                for file in (files / name).rglob("*.md"):
                    file.write_bytes(file.read_bytes() + f"\n{name}\n".encode())
                entries.append({"name": name, "source": f"./{name}"})
        (files / ".claude-plugin").mkdir()
        (files / ".claude-plugin/marketplace.json").write_text(json.dumps({"name": "m", "plugins": entries}))
        self.mirror(files, f"{tenths}.git")
        return lambda: (self.scratch("many"), f"skillpm install {HOST}{tenths}.git --all --yes")

    def large_registry(self, tenths: int, command: str) -> Callable[[], tuple[Scratch, str]]:
        author, folder = self.scratch("author"), self.root / f"registry-{tenths}-{command.split()[0]}"
        author.run("skillpm new wanted")
        author.run(f"skillpm publish wanted --registry {folder}")
        catalogue = json.loads((folder / "catalogue.json").read_bytes())
        for name in (f"other-{number}" for number in range(tenths * 1000 - 1)):
            (folder / f"index/{name}.json").write_text((folder / "index/wanted.json").read_text())
            catalogue["packages"].append({**catalogue["packages"][0], "name": name})
        (folder / "catalogue.json").write_text(json.dumps(catalogue))
        asked: list[str] = []
        url = serve_folder(folder, asked)

        def ready() -> tuple[Scratch, str]:
            if any("other" in path for path in asked):
                raise SystemExit("the registry was asked about a package that is not needed")
            scratch = self.scratch("consumer")
            scratch.write("skillpm.toml", f'registries.large = "{url}"\n')
            return scratch, f"skillpm {command}"

        return ready

    def long_transcript(self, tenths: int) -> Callable[[], tuple[Scratch, str]]:
        scratch, model = self.with_model(f"transcript-{tenths}")
        scratch.write("note", "A line of the kind that a tool returns.\n" * 20)
        model.calls = tenths * 100 - 1
        scratch.run("skillpm run -p read")
        return lambda: (scratch, "skillpm run --continue -p more")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("marketplace", help="its git URL or its folder")
    parser.add_argument("--runs", type=int, default=7, help="of each slow measurement")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        bench = Bench(Path(root), arguments.marketplace, arguments.runs)
        bench.cold_installs()
        bench.warm_install()
        bench.nothing_to_do()
        bench.hook()
        bench.one_turn()
        bench.scaled(f"cold install of {len(bench.entries) * 10}", bench.many_packages)
        bench.scaled("install from a registry of 10,000", lambda n: bench.large_registry(n, "install wanted"))
        bench.scaled("search in it", lambda n: bench.large_registry(n, "search wanted"))
        bench.scaled("resume after 1,000 turns", bench.long_transcript)


if __name__ == "__main__":
    main()
