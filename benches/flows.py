#!/usr/bin/env python3
"""Runs one skill of twelve steps on a small local model: as prose, and as a flow.

Each step asks for one word, which is looked for in what the model wrote.
Usage: [SIZE=360M|1.7B] flows.py [MODEL_DIR]
"""

import json
import sys
import tempfile
from pathlib import Path

from scratch import TARGET, Scratch, skillpm_folder
from servers import local_model

# Each step's question, a word that shows that the model has turned to it, and its answer.
STEPS = [
    ("What is the capital of France?", "france", "paris"),
    ("Which planet is the largest in the solar system?", "planet", "jupiter"),
    ("What colour is a ripe banana?", "banana", "yellow"),
    ("What is the capital of Japan?", "japan", "tokyo"),
    ("Which day comes after Monday?", "monday", "tuesday"),
    ("What is the opposite of hot?", "opposite", "cold"),
    ("Who wrote Hamlet?", "hamlet", "shakespeare"),
    ("Which ocean is the largest?", "ocean", "pacific"),
    ("What is the capital of Italy?", "italy", "rome"),
    ("Which month comes after March?", "march", "april"),
    ("What do bees make?", "bees", "honey"),
    ("Which language is spoken in Brazil?", "brazil", "portuguese"),
]
SKILL = (
    "---\ndescription: A quiz.\n---\nDo every step, in order. Begin each answer with its step's number.\n"
    + "".join(
        f"\n## Step {number}\n\nAnswer in one word: {question}\n"
        for number, (question, _, _) in enumerate(STEPS, 1)
    )
)
# No step needs a tool, and so small a model calls any that it is shown.
CONFIG = "[openai]\nmax-output-tokens = 600\nextra-body = { tools = [] }\n"


def measure(scratch: Scratch, name: str, flags: str) -> None:
    output = scratch.run(f"skillpm run quiz --tools= --output-format stream-json {flags}", check=False)
    events = [json.loads(line) for line in output.splitlines()]
    steps, end = [event for event in events if event.get("subtype") == "step"], events[-1]
    print(name, json.dumps([end["result"], *(step["summary"] for step in steps)]), file=sys.stderr)
    started = right = 0
    for number, (_, topic, answer) in enumerate(STEPS, 1):
        own = [step for step in steps if step["step"] == str(number) and step["status"] != "pending"]
        text = (" ".join(step["summary"] for step in own) if steps else end["result"]).lower()
        right += answer in text
        started += bool(own if steps else answer in text or topic in text)
    usage = end["usage"]
    read = sum(count for key, count in usage.items() if key.endswith("input_tokens"))
    print(f"| {name} | {started} | {right} | {read:,} | {usage['output_tokens']:,} | {end['stop_reason']} |")


def main(model: Path) -> None:
    with tempfile.TemporaryDirectory() as root:
        scratch = Scratch(Path(root), [skillpm_folder()])
        scratch.write(".claude/skills/quiz/SKILL.md", SKILL)
        scratch.write("../home/.config/skillpm/config.toml", CONFIG)
        with local_model(scratch, model) as name:
            print(f"{name}\n\n| | Started | Right | Tokens in | Tokens out | Stop |")
            print("|---|---|---|---|---|---|")
            measure(scratch, "prose", "")
            measure(scratch, "flow", "--steps")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else TARGET / "local-model")
