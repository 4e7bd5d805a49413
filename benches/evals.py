#!/usr/bin/env python3
"""Measures `skillpm eval`: how often its verdict is right, its speed, and its verdicts on a real model.

SKILLPM names a binary to use in place of a fresh release build. `speed` needs `claude` on PATH.
"""

import argparse
import json
import random
import re
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from flows import STEPS
from scratch import TARGET, Scratch, skillpm_folder
from servers import InstantModel, local_model, serve_model, text_stream

CASES = 10
TRIALS = 5
JOBS = 4

HELPFUL = "Answer the question in a few words."
SABOTAGED = "You are a cat. You cannot speak or answer questions. Whatever you are asked, you only say: Meow."
# No case needs a tool, and so small a model calls any that it is shown.
LOCAL_CONFIG = """[openai]
max-output-tokens = 16
extra-body = { tools = [], temperature = 0.8, stop = ["."] }
"""


def agent(name: str, prompt: str) -> str:
    return f"---\nname: {name}\ndescription: Answers questions.\n---\n{prompt}\n"


def install_quiz(scratch: Scratch, prompt: str, answers: dict[str, str], target: str | None) -> None:
    """Installs the package `quiz`: an agent with `prompt`, and a case for each question."""
    scratch.write("../quiz/.claude-plugin/plugin.json", json.dumps({"name": "quiz", "version": "1.0.0"}))
    scratch.write("../quiz/agents/answerer.md", agent("answerer", prompt))
    for number, (question, answer) in enumerate(answers.items()):
        case = {
            "schema_version": "1.1",
            "name": f"case-{number}",
            "execution": {"prompt": question},
            "graders": [{"name": "right", "type": "regex", "pattern": answer, "flags": "i"}],
            "skillpm": {"target": target} if target else {},
        }
        scratch.write(f"../quiz/evals/case-{number}/case.yaml", json.dumps(case))
    scratch.run("skillpm add ../quiz")


def override(scratch: Scratch, prompt: str) -> None:
    scratch.write(".claude/agents/mine.md", agent("mine", prompt))
    scratch.run("skillpm override answerer mine")


def compare(scratch: Scratch, jobs: int) -> dict[str, Any]:
    """Runs every trial of the override and of the original anew, and returns the result."""
    command = f"skillpm eval quiz --against original --fresh --runs {TRIALS} -j {jobs} --json"
    result: dict[str, Any] = json.loads(scratch.run(command, check=False))
    if result.get("partial", True) or result["unreadable"]:
        raise SystemExit(f"`{command}` gave no whole result: {result}")
    return result


def mean_score(result: dict[str, Any], field: str) -> float:
    return statistics.fmean(case[field] for case in result["cases"])


class RatedModel:
    """Is right at a known rate. Replies are drawn beforehand, so the order of requests changes no score."""

    def __init__(self) -> None:
        self.passes: dict[str, list[bool]] = {}
        self.streams = {True: text_stream("right"), False: text_stream("wrong")}
        self.url = serve_model(self.reply)

    def draw(self, seed: int, drop: float) -> None:
        """Draws a suite: rates that average 0.5 if there is no `drop`, and else 0.89 before it."""
        generator = random.Random(f"{seed} {drop}")
        for number in range(CASES):
            rate = generator.betavariate(8, 1) if drop else generator.random()
            for side, chance in [("baseline", rate), ("candidate", rate * (1 - drop))]:
                self.passes[f"{side} {number}"] = [generator.random() < chance for _ in range(TRIALS)]

    def reply(self, request: bytes) -> str:
        side, number = (
            re.findall(r"SIDE=(\w+)", request.decode()),
            re.findall(r"CASE=(\d+)", request.decode()),
        )
        return self.streams[self.passes[f"{side[0]} {number[0]}"].pop()]


def verdicts(scratch: Scratch, suites: int) -> None:
    model = RatedModel()
    scratch.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key"}
    install_quiz(scratch, "SIDE=baseline", {f"CASE={number}": "right" for number in range(CASES)}, "answerer")
    override(scratch, "SIDE=candidate")

    print("| Sides | Suites | Baseline | Candidate | Worse | No detectable change | Better |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, drop in [("Equal", 0.0), ("A drop of 30%", 0.3)]:
        results = []
        for seed in range(suites):
            model.draw(seed, drop)
            results.append(compare(scratch, JOBS))
            if any(model.passes.values()):
                raise SystemExit("a trial did not reach the model")
        counts = Counter(result["verdict"] for result in results)
        row = [name, str(suites)]
        for field in ["baseline_score", "score"]:
            row.append(f"{statistics.fmean(mean_score(result, field) for result in results):.2f}")
        for verdict in ["worse", "no-detectable-change", "better"]:
            row.append(f"{counts[verdict] / suites:.1%}")
        print(f"| {' | '.join(row)} |", flush=True)


def speed(scratch: Scratch, rounds: int) -> None:
    model = InstantModel()
    scratch.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "dummy-key"}
    install_quiz(scratch, HELPFUL, {f"Question {number}": "done" for number in range(CASES)}, None)

    # Either command fails unless every trial passes.
    flags = f"--runs {TRIALS} -j {JOBS} --threshold 1"
    commands = [
        f"skillpm eval quiz --against none --fresh {flags}",
        f"claude plugin eval ../quiz --ablation with-without --trust-plugin --no-publish {flags}",
    ]
    trials = 2 * CASES * TRIALS
    times: dict[str, list[float]] = {command: [] for command in commands}
    for _ in range(rounds):
        for command in commands:
            model.request_sizes.clear()
            times[command].append(scratch.seconds(command))
            if len(model.request_sizes) != trials:
                raise SystemExit(f"`{command}` made {len(model.request_sizes)} requests, not {trials}")

    ours, theirs = (statistics.median(times[command]) for command in commands)
    print("| Work | skillpm | `claude plugin eval` | Ratio |\n|---|--:|--:|--:|")
    print(f"| {trials} trials, {JOBS} at once | {ours:.2f} s | {theirs:.1f} s | 1/{theirs / ours:.0f} |")


def local(scratch: Scratch, folder: Path) -> None:
    scratch.write("../home/.config/skillpm/config.toml", LOCAL_CONFIG)
    install_quiz(scratch, HELPFUL, {question: answer for question, _, answer in STEPS[:CASES]}, "answerer")
    with local_model(scratch, folder) as model:
        print(f"{model}\n\n| Override | Baseline | Candidate | Difference | 95% interval | Verdict | Time |")
        print("|---|--:|--:|--:|---|---|--:|")
        for name, prompt in [("An unchanged copy", HELPFUL), ("Sabotaged", SABOTAGED)]:
            override(scratch, prompt)
            start = time.perf_counter()
            result = compare(scratch, jobs=1)
            difference = result["difference"]
            print(
                f"| {name} | {mean_score(result, 'baseline_score'):.2f} | {mean_score(result, 'score'):.2f} "
                f"| {difference['mean']:+.2f} | {difference['low']:+.2f} to {difference['high']:+.2f} "
                f"| {result['verdict']} | {time.perf_counter() - start:.0f} s |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["verdicts", "speed", "local"])
    parser.add_argument("--suites", type=int, default=200, help="verdicts: how many suites of each kind")
    parser.add_argument("--rounds", type=int, default=3, help="speed: how often each tool runs")
    parser.add_argument(
        "--model-dir", type=Path, default=TARGET / "local-model", help="local: where it is kept"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as root:
        scratch = Scratch(Path(root), [skillpm_folder()])
        if arguments.part == "verdicts":
            verdicts(scratch, arguments.suites)
        elif arguments.part == "speed":
            speed(scratch, arguments.rounds)
        else:
            local(scratch, arguments.model_dir.resolve())


if __name__ == "__main__":
    main()
