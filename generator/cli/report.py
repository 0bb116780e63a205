"""What configure tells its user."""

import shlex
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..epilogues.definition import Epilogue
from ..filters.selection import Selection, spell
from .goals import SUITES
from .options import Options

MOST_NOTES = 10


def listing(selection: Selection) -> Iterator[str]:
    """A line for each kernel and target, name first."""
    width = max(len(str(kernel.name)) for kernel, _ in selection.instances)
    for kernel, _ in selection.instances:
        yield (
            f"{kernel.name!s:{width}}  shared={kernel.shared_bytes:<6}  stages={kernel.stages:<2}  "
            f"threads={kernel.threads:<4}  instruction={kernel.instruction!s:<9}  "
            f"arch={kernel.target.number}{_formula(kernel.name.definition)}"
        )


def _formula(epilogue: Epilogue | None) -> str:
    """All that a manifest decides beyond the name, so that equal lists mean equal kernels."""
    if not epilogue or not epilogue.formula:
        return ""
    inputs = ",".join(f"{one.name}:{one.form}" for one in epilogue.inputs)
    return f"  inputs={inputs}  formula={' '.join(epilogue.formula.text.split())}"


def summary(options: Options, selection: Selection, left_out: Iterable[str] = ()) -> Iterator[str]:
    yield f"Architecture: {spell(options.targets)} ({options.targets_source})"
    count = f"{selection.count:,} of {selection.offered:,}"
    if not options.kernels and not options.kernels_files and not options.tuned:
        count += " (the default set)"
    if len(options.targets) > 1:
        counts = Counter(kernel.target for kernel, _ in selection.instances)
        count += "; " + ", ".join(f"{counts[t]:,} for {t}" for t in options.targets)
    yield f"Kernels:      {count}"
    notes = selection.notes[:MOST_NOTES]
    if tuning := selection.tuning:
        built, gpu = len(selection.tuned_choices), tuning.gpu
        yield f"Tuned:        {built:,} of {len(tuning.choices):,} choices, for {gpu.name}"
        if built < len(tuning.choices):
            notes.append(
                f"the choices whose kernel is excluded, or not built for --arch {gpu.architecture}"
            )
    if len(selection.notes) > MOST_NOTES:
        notes.append(f"{len(selection.notes) - MOST_NOTES:,} more of the same kind")
    for note in (*notes, *left_out):
        yield f"Left out:     {note}"


def next_step(options: Options, ninja: Path) -> Iterator[str]:
    top, products = options.layout.top, options.layout.products
    program = "ninja" if shutil.which("ninja") else _short(ninja)
    command = shlex.join([program, *([] if top == Path.cwd() else ["-C", _short(top)])])
    if built := [goal for goal in options.goals if goal not in SUITES.values()]:
        yield f"Built:        {', '.join(built)}, in {_short(products)}"
    if passed := [suite for suite, goal in SUITES.items() if goal in options.goals]:
        yield f"Tests passed: {', '.join(passed)} (the suites are {', '.join(SUITES)})"
    if not options.goals:
        yield f"Next:         {command}   (or only a part: library, profiler)"
        yield f"To test:      {command} test"


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
