#!/usr/bin/env python3
"""Times this skillpm beside another build of it, on the work of speed.py.

SKILLPM may give the path of a binary named `skillpm`, to use in place of a fresh build.
"""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from scratch import Scratch, skillpm_folder
from speed import INSTALL, Bench, Trial

# How soon a binary starts depends on how it lies in the page cache, by as much as a tenth. So each
# row is measured on this many fresh copies.
COPIES = 8


class Build:
    """One binary, with a marketplace and projects of its own."""

    def __init__(self, binary: Path, root: Path, marketplace: str) -> None:
        self.binary, self.copy = binary, root / "bin/skillpm"
        self.copy.parent.mkdir(parents=True)
        self.copy_afresh()
        self.bench = Bench(root, marketplace, self.copy.parent, runs=1, yardstick=None)
        self.bench.ours.run(INSTALL)

    def copy_afresh(self) -> None:
        self.copy.unlink(missing_ok=True)
        shutil.copy(self.binary, self.copy)
        os.sync()


def readied(ready: Callable[[], tuple[Scratch, str]]) -> Trial:
    """Returns a trial that calls `ready` for a project and a command, and times that command."""
    return lambda: Scratch.seconds(*ready())


def one_turn(bench: Bench) -> Trial:
    scratch, _ = bench.with_model("run")
    return partial(scratch.seconds, "skillpm run -p hello")


# Each row, with the number of its runs on each copy.
ROWS: dict[str, tuple[int, Callable[[Bench], Trial]]] = {
    "cold": (3, lambda it: readied(lambda: (it.scratch("cold"), INSTALL))),
    "warm": (4, lambda it: partial(it.into_empty, "skillpm install --offline")),
    "nothing-to-do": (15, lambda it: partial(it.ours.seconds, "skillpm install")),
    "list": (15, lambda it: partial(it.ours.seconds, "skillpm list --json")),
    "hook": (100, lambda it: partial(it.ours.seconds, "skillpm hook", it.redirected_call(it.ours))),
    "turn": (50, one_turn),
    "packages": (1, lambda it: readied(it.many_packages(10))),
    "registry": (10, lambda it: readied(it.large_registry(10, "install wanted"))),
    "search": (10, lambda it: readied(it.large_registry(10, "search wanted"))),
    "resume": (4, lambda it: readied(it.long_transcript(10))),
}


def compare(row: str, builds: list[Build]) -> None:
    runs, make_trial = ROWS[row]
    trials = {build: make_trial(build.bench) for build in builds}
    times: dict[Build, list[float]] = {build: [] for build in builds}
    order = list(builds)
    for _ in range(COPIES):
        for build in order:
            build.copy_afresh()
            # A new binary makes the stamp of a project stale.
            build.bench.ours.run("skillpm install")
        for _ in range(runs):
            order.reverse()
            for build in order:
                times[build].append(trials[build]() * 1000)

    this, other = (median(times[build]) for build in builds)
    print(f"| {row} | {this:,.2f} ms | {other:,.2f} ms | {this / other:.2f} | {COPIES * runs} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("marketplace", help="its git URL or its folder")
    parser.add_argument("other", type=Path, help="the binary to compare with")
    parser.add_argument("--only", nargs="+", choices=ROWS, default=list(ROWS), help="measure just these")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as root:
        builds = [
            Build(skillpm_folder() / "skillpm", Path(root, "a"), arguments.marketplace),
            Build(arguments.other, Path(root, "b"), arguments.marketplace),
        ]
        print("| Work | This build | The other | Ratio | Runs |\n|---|--:|--:|--:|--:|")
        for row in ROWS:
            if row in arguments.only:
                compare(row, builds)


if __name__ == "__main__":
    main()
