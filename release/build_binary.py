#!/usr/bin/env python3
"""Builds the binary that is published, as `target/dist/skillpm`.

Most commands are over in a few milliseconds, and much of that goes to loading scattered pages of the
binary. So on x86-64 Linux, the functions that benches/training.py runs are linked side by side. That
needs git, valgrind and rustup's toolchain, which on that platform links with lld. GNU ld takes no order.
"""

import hashlib
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
TARGET = REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target")
BINARY = TARGET / "dist/skillpm"

# With the unwinder linked in, there is one shared library fewer to load.
STATIC_UNWINDER = "-lstatic:-bundle=gcc_eh"

# How callgrind names a function or a called one, the first time: `fn=(12) NAME`. For a recursive call
# it adds the depth, as in `NAME'2`.
FUNCTION = re.compile(r"^c?fn=\(\d+\) ([^\s']+)", re.MULTILINE)


def build(*rustc_flags: str) -> None:
    command = ["cargo", "rustc", "--profile", "dist", "--locked", "--bin", "skillpm", "--", *rustc_flags]
    subprocess.run(command, cwd=REPOSITORY, check=True)


def trace_training(binary: Path) -> list[set[str]]:
    """Returns the functions of each process that `binary` becomes in the training."""
    with tempfile.TemporaryDirectory() as folder:
        callgrind = ["valgrind", "-q", "--tool=callgrind", "--demangle=no"]
        command = [*callgrind, f"--callgrind-out-file={folder}/%p.trace", str(binary)]
        traced = Path(folder, "skillpm")
        traced.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        traced.chmod(0o755)

        subprocess.run([sys.executable, "-B", REPOSITORY / "benches/training.py", traced], check=True)
        return [set(FUNCTION.findall(trace.read_text())) for trace in Path(folder).glob("*.trace")]


def link_order(runs: list[set[str]]) -> list[str]:
    """Returns every function of `runs`, with those that the same runs use side by side.

    The functions of the shortest runs come first, since those runs gain the most.
    """
    runs = sorted(runs, key=len)
    functions = sorted(set().union(*runs))
    # This puts the first run's functions before all others, then splits each part by the second, and so on.
    return sorted(functions, key=lambda function: [function not in run for run in runs])


def main() -> None:
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        build()
        return

    # Without valgrind, it is better to fail before the long build.
    subprocess.run(["valgrind", "--version"], check=True)
    build(STATIC_UNWINDER, "-Cstrip=none")
    functions = "\n".join(link_order(trace_training(BINARY)))

    # Cargo builds again when a flag changes, but not when this file does. So its name holds a hash.
    order = TARGET / f"dist/link-order-{hashlib.sha256(functions.encode()).hexdigest()[:16]}.txt"
    order.write_text(functions)
    build(STATIC_UNWINDER, f"-Clink-arg=-Wl,--symbol-ordering-file={order}")


if __name__ == "__main__":
    main()
