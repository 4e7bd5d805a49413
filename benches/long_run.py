"""The CPU time of a long run, in which every request sends the whole conversation again."""

import resource

from scratch import Scratch
from servers import InstantModel


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_cpu_seconds(scratch: Scratch, model: InstantModel, turns: int) -> float:
    """Of one run that reads a file in each turn but the last. The model's own time is not counted."""
    scratch.write("note", "A line of the kind that a tool returns.\n" * 20)
    model.calls = turns - 1
    model.request_sizes.clear()

    before = children_cpu_seconds()
    scratch.run("skillpm run -p read")
    seconds = children_cpu_seconds() - before

    if len(model.request_sizes) != turns:
        raise SystemExit(f"the run made {len(model.request_sizes)} requests, and not {turns}")
    return seconds
