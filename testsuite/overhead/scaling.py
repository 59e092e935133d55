"""Times `report` and the plugins on ten times the loops, nesting or callees."""

import argparse
import math
import os
import shlex
import sys
import tempfile
from pathlib import Path
from typing import Callable

from harness import UOPLINT, run
from overhead.overhead import Added, Cost, compare, compile_command, list_modes, measure

MOST_GROWTH = 12
RUNS = 15
SMALL_ROUNDS, LARGE_ROUNDS = 16, 4
OPERATORS = "+-*^|"


def work(index: int) -> str:
    """Thousands of different statements, so that few share a simulation."""
    value = "v[i]"
    for term in range(1, 6):
        index, choice = divmod(index, len(OPERATORS))
        value = f"({value} {OPERATORS[choice]} v[i + {term}])"
    return f"s += {value};"


def loop(index: int) -> str:
    return f"for (int i = 0; i < n; i++) {{ {work(index)} }} v[n] = s;\n"


def function(name: str, body: str) -> str:
    start = f"__attribute__((noipa, noinline)) int {name}(int *v, int n)"
    return f"{start} {{\nint s = n, i = 0;\n{body}return s + i;\n}}\n"


def loops_in_functions(count: int) -> str:
    return "".join(function(f"f{index}", loop(index)) for index in range(count))


def loops_in_one_function(count: int) -> str:
    return function("f", "".join(loop(index) for index in range(count)))


def loops_in_one_loop(count: int) -> str:
    inner = "".join(loop(index) for index in range(count))
    return function("f", f"while (*v != s) {{\n{inner}}}\n")


def nests(depth: int) -> str:
    """Several, since one takes too little time to measure."""

    def nest(first: int) -> str:
        levels = (f"do {{ i++; {work(first + level)} v[i] = s;\n" for level in range(depth))
        ends = (f"}} while (v[{level}] != s);\n" for level in range(depth))
        return "".join(levels) + "".join(f"v[n]++; {end}" for end in ends)

    return "".join(function(f"f{index}", nest(index * depth)) for index in range(20))


def callees_of_one_loop(count: int) -> str:
    callees = "".join(function(f"f{index}", work(index)) for index in range(count))
    calls = "".join(f"s += f{index}(v, s);\n" for index in range(count))
    return callees + function("f", f"for (; i < n; i++) {{\n{calls}}}\n")


def chain_of_callees(count: int) -> str:
    def link(index: int) -> str:
        call = f"s += f{index - 1}(v, s);" if index > 0 else ""
        return function(f"f{index}", f"for (; i < n; i++) {{ {work(index)} {call} }}\n")

    return "".join(link(index) for index in range(count))


Shape = Callable[[int], str]

# The sizes for `report`, and for a compile, where the compiler's own time grows much faster.
SHAPES: list[tuple[Shape, int, int]] = [
    (loops_in_functions, 200, 40),
    (loops_in_one_function, 100, 40),
    (loops_in_one_loop, 100, 40),
    (nests, 6, 3),
    (callees_of_one_loop, 200, 100),
    (chain_of_callees, 100, 40),
]


def cost_of(text: str, folder: Path) -> Cost:
    source, built = folder / "shape.c", folder / "shape.o"
    source.write_text(text)
    flags = shlex.split(run(UOPLINT, "flags", "gcc", "--record", "--remarks=none").stdout)
    run("gcc", "-O1", *flags, "-c", source, "-o", built)
    costs = [measure([str(UOPLINT), "report", "--limit=0", str(built)]) for _ in range(RUNS)]
    return Cost(min(cost.seconds for cost in costs), min(cost.megabytes for cost in costs))


def name_row(shape: Shape, size: int) -> str:
    return f"  {shape.__name__.replace('_', ' '):22} {size:4} -> {10 * size:4}"


def time_reports(folder: Path) -> bool:
    print(f"`uoplint report` on ten times the code (it may take {MOST_GROWTH} times the time):")
    is_met = True
    for shape, size, _ in SHAPES:
        small, large = (cost_of(shape(each), folder) for each in (size, 10 * size))
        growth = large.seconds / small.seconds
        is_met &= growth <= MOST_GROWTH and large.megabytes <= 10 * small.megabytes
        print(
            f"{name_row(shape, size)} {1000 * small.seconds:6.1f} -> {1000 * large.seconds:6.1f}"
            f" ms, {growth:4.1f} times {small.megabytes:5.0f} -> {large.megabytes:3.0f} MB",
            flush=True,
        )
    return is_met


def added_by_plugin(compiler: str, text: str, folder: Path, rounds: int) -> Added:
    source = folder / "shape.c"
    source.write_text(text)
    modes = list_modes(compiler)
    commands = [compile_command(compiler, folder, mode, [*modes[mode], str(source)])
                for mode in ("plain", "record")]
    return compare(commands, rounds)[1][0]


def describe(added: Added) -> str:
    return f"{1000 * added.cost.seconds:5.1f} ± {1000 * added.error:4.1f}"


def time_compiles(compiler: str, folder: Path) -> bool:
    """These are small differences, so a growth fails only if it is two standard errors over."""
    print(f"What the plugin adds to {compiler} -O2, with `record`:")
    is_met = True
    for shape, _, size in SHAPES:
        small = added_by_plugin(compiler, shape(size), folder, SMALL_ROUNDS)
        large = added_by_plugin(compiler, shape(10 * size), folder, LARGE_ROUNDS)
        excess = large.cost.seconds - MOST_GROWTH * small.cost.seconds
        is_met &= excess <= 2 * math.hypot(large.error, MOST_GROWTH * small.error)
        is_met &= large.cost.megabytes <= 10 * small.cost.megabytes
        print(
            f"{name_row(shape, size)} {describe(small)} -> {describe(large)} ms,"
            f" {large.cost.seconds / small.cost.seconds:4.1f} times"
            f" {small.cost.megabytes:5.0f} -> {large.cost.megabytes:3.0f} MB",
            flush=True,
        )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=["report", "gcc", "clang-22"])
    os.environ["CCACHE_DISABLE"] = "1"  # in case a compiler on the PATH is ccache
    is_met = True
    with tempfile.TemporaryDirectory() as name:
        for job in parser.parse_args().jobs:
            if job == "report":
                is_met &= time_reports(Path(name))
            elif run(UOPLINT, "flags", job, status=None).returncode == 0:
                is_met &= time_compiles(job, Path(name))
            else:
                print(f"{job} is skipped, since it has no plugin")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
