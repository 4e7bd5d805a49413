#!/usr/bin/env python3
"""Times skillpm beside its peers on a Claude marketplace, and then at ten times the size.

It needs git, npm, GNU time and Python 3.11. Each tool gets the same https:// URL, which git's `insteadOf`
sends to a local mirror, so the network plays no part. SKILLPM may give the path of a binary named `skillpm`,
to use in place of a fresh build.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from long_run import run_cpu_seconds
from scratch import TARGET, Scratch, skillpm_folder
from servers import InstantModel, serve_folder
from workloads import add_conflict, add_large_package, add_overrides

NPM_PEERS = ["@anthropic-ai/claude-code@2.1.358", "skills@1.5.18"]
PIP_PEER = "apm-cli==0.35.0"
HOST = "https://git.example.com/bench/"
URL = f"{HOST}market.git"
INSTALL = f"skillpm install {URL} --all --yes"
HEADER = "| Work | skillpm | Beside | | Ratio |\n|---|---|---|---|---|"
PEERS = TARGET / "bench-peers"
PEER_PATH = [PEERS / "node_modules/.bin", PEERS / "python/bin"]
Trial = Callable[[], float]


def install_peers() -> None:
    if not (PEERS / "python/bin/apm").exists():
        subprocess.run(["npm", "install", "--prefix", PEERS, *NPM_PEERS], check=True)
        subprocess.run([sys.executable, "-m", "venv", PEERS / "python"], check=True)
        subprocess.run([PEERS / "python/bin/pip", "install", "-q", PIP_PEER], check=True)


def in_turn(runs: int, **trials: Trial) -> dict[str, float]:
    """The median of each trial. They take turns, so that a busy moment falls on them all."""
    rounds = [{name: trial() for name, trial in trials.items()} for _ in range(runs)]
    return {name: median(times[name] for times in rounds) for name in trials}


def row(work: str, ours: float, other: str, theirs: float, unit: str = "ms") -> None:
    scale = 1000 if unit == "ms" else 1
    ratio = f"{ours / theirs:.2f} × as much" if ours > theirs / 2 else f"1/{theirs / ours:.1f}"
    print(f"| {work} | {ours * scale:,.1f} {unit} | {other} | {theirs * scale:,.1f} {unit} | {ratio} |")


class Bench:
    def __init__(self, root: Path, source: str, programs: Path, runs: int, yardstick: float | None) -> None:
        """`programs` is the folder that holds `skillpm`."""
        self.root, self.runs, self.path = root, runs, [programs, *PEER_PATH]
        self.yardstick = yardstick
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

    def claude_installs(self) -> list[str]:
        plugins = [f"{entry['name']}@{self.market['name']}" for entry in self.entries]
        installs = [f"claude plugin install {plugin} --scope project" for plugin in plugins]
        return [f"claude plugin marketplace add {URL} --scope project", *installs]

    def beside_claude(self, runs: int, trials: dict[str, Trial]) -> None:
        """Prints a row for each trial, beside `claude plugin list` of the same plugins."""
        times = in_turn(runs, **trials, claude=self.claude_list)
        for work in trials:
            row(work, times[work], "claude plugin list", times["claude"])

    def claude_list(self) -> float:
        if self.yardstick is not None:
            return self.yardstick / 1000
        if not (self.claude.home / ".claude/plugins").exists():
            install_peers()
            for command in self.claude_installs():
                self.claude.run(command, check=False)
        return self.claude.seconds("claude plugin list --json")

    def cold_installs(self) -> None:
        install_peers()
        git, skills, apm = map(self.scratch, ["git", "skills", "apm"])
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

        times = in_turn(
            self.runs,
            skillpm=cold(self.ours, INSTALL),
            git=cold(git, f"git clone -q --depth=1 {URL}"),
            skills=cold(skills, f"skills add {URL} --skill '*' --agent claude-code -y"),
        ) | in_turn(
            min(self.runs, 3),
            claude=cold(self.claude, *self.claude_installs()),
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
        print(f"\n{HEADER}")
        for name in ["git", "skills", "claude", "apm"]:
            row(f"cold install of {len(self.entries)}", times["skillpm"], name, times[name])

    def into_empty(self, command: str) -> float:
        """Times `command` in the project, with nothing installed."""
        shutil.rmtree(self.ours.project / ".claude")
        (self.ours.project / ".claude").mkdir()
        return self.ours.seconds(command)

    def warm_install(self) -> None:
        sources = " ".join(str(self.files / entry["source"]) for entry in self.entries)
        times = in_turn(
            self.runs * 3,
            cp=partial(self.into_empty, f"cp -r {sources} .claude"),
            ours=partial(self.into_empty, "skillpm install --offline"),
        )
        row("install from a warm store", times["ours"], "cp -r", times["cp"])

    def everyday_commands(self) -> None:
        _, agent = self.some_agent()
        self.ours.run("skillpm install")
        commands = {
            "install with nothing to do": "install",
            "list": "list --json",
            "why": f"why {agent}",
            "check": "check",
            "vet": "vet",
        }
        trials: dict[str, Trial] = {
            work: partial(self.ours.seconds, f"skillpm {command}") for work, command in commands.items()
        }
        self.beside_claude(self.runs * 3, trials)

    def some_agent(self) -> tuple[str, str]:
        """The name of an installed package, and that of one of its agents."""
        packages = json.loads(self.ours.run("skillpm list --json"))["packages"]
        package = next(package for package in packages if package["agents"])
        return package["name"], package["agents"][0]

    def redirected_call(self, scratch: Scratch, flags: str = "") -> str:
        """Overrides an agent, and returns a call of it for the hook."""
        package, agent = self.some_agent()
        scratch.run(f"skillpm override {agent} our-own-agent {flags}")
        call = json.dumps({"tool_name": "Agent", "tool_input": {"subagent_type": f"{package}:{agent}"}})
        if "our-own-agent" not in scratch.run("skillpm hook", call):
            raise SystemExit("the hook did not redirect the call")
        return call

    def hook(self) -> None:
        call = self.redirected_call(self.ours)
        times = in_turn(
            self.runs * 60,
            ours=lambda: self.ours.seconds("skillpm hook", call),
            true=lambda: self.ours.seconds("true"),
        )
        row("hook, for a fixed binding", times["ours"], "true", times["true"])

    def conditional_hook(self) -> None:
        scratch = self.scratch("conditional")
        scratch.run(INSTALL)
        for command in ["checkout -qb main", "add -A", "commit -qm packages", "checkout -qb change"]:
            scratch.run(f"git {command}")
        scratch.write("src/new.py", "pass\n")
        call = self.redirected_call(scratch, "--when changed=src/**")
        # Git reads every file that is as new as its index.
        time.sleep(1)
        scratch.run("git status")
        trial = partial(scratch.seconds, "skillpm hook", call)
        self.beside_claude(self.runs * 3, {"hook, for a conditional binding": trial})

    def with_model(self, name: str) -> tuple[Scratch, InstantModel]:
        scratch, model = self.scratch(name), InstantModel()
        scratch.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key"}
        return scratch, model

    def one_turn(self) -> None:
        install_peers()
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

    def long_run(self) -> None:
        short, long = (run_cpu_seconds(*self.with_model("long-run"), turns) for turns in [200, 2000])
        row("CPU time of a run of 2,000 turns", long, "a tenth", short)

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

    def many_overrides(self, tenths: int) -> Callable[[], tuple[Scratch, str]]:
        scratch = self.scratch(f"overrides-{tenths}")
        add_overrides(scratch, tenths * 100)
        return lambda: (scratch, "skillpm check")

    def conflict(self) -> None:
        trials: dict[str, Trial] = {}
        for name, versions in [("few", 100), ("many", 1000)]:
            scratch = self.scratch(f"conflict-{name}")
            add_conflict(scratch, versions)
            error = scratch.run("sh -c 'skillpm install a 2>&1'", check=False)
            if "meets every requirement" not in error:
                raise SystemExit(f"the install met no conflict:\n{error}")
            trials[name] = partial(scratch.seconds, "skillpm install a", check=False)
        times = in_turn(self.runs, **trials)
        work = f"a conflict among 1,000 versions, told in {len(error.splitlines())} lines"
        row(work, times["many"], "a tenth", times["few"])

    def large_package(self) -> None:
        scratch, size = self.scratch("large"), 240
        add_large_package(scratch, size)
        row("memory of check", scratch.mebibytes("skillpm check"), "its one package", size, "MiB")
        scratch.reset()


# Each group of rows, in the order in which they are measured.
ROWS: dict[str, Callable[[Bench], None]] = {
    "cold": Bench.cold_installs,
    "warm": Bench.warm_install,
    "commands": Bench.everyday_commands,
    "conditional-hook": Bench.conditional_hook,
    "hook": Bench.hook,
    "turn": Bench.one_turn,
    "long-run": Bench.long_run,
    "packages": lambda it: it.scaled(f"cold install of {len(it.entries) * 10}", it.many_packages),
    "registry": lambda it: it.scaled(
        "install from a registry of 10,000", partial(it.large_registry, command="install wanted")
    ),
    "search": lambda it: it.scaled("search in it", partial(it.large_registry, command="search wanted")),
    "resume": lambda it: it.scaled("resume after 1,000 turns", it.long_transcript),
    "overrides": lambda it: it.scaled("check of 1,000 overrides", it.many_overrides),
    "conflict": Bench.conflict,
    "large-package": Bench.large_package,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("marketplace", help="its git URL or its folder")
    parser.add_argument("--runs", type=int, default=7, help="of each slow measurement")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), help="measure just these")
    parser.add_argument(
        "--yardstick", type=float, metavar="MS", help="take `claude plugin list` to last this long"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        bench = Bench(
            Path(root), arguments.marketplace, skillpm_folder(), arguments.runs, arguments.yardstick
        )
        if "cold" not in arguments.only:
            bench.ours.run(INSTALL)
            print(HEADER)
        for name, measure in ROWS.items():
            if name in arguments.only:
                measure(bench)


if __name__ == "__main__":
    main()
