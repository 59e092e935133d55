"""Measures the CPU time and memory that the plugins add to a compile.

A machine's speed drifts by more than they add. So the compiles of one round run at the same time on
one processor, where they take turns every few milliseconds and meet the same conditions."""

import argparse
import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import UOPLINT, run

DATA = Path(__file__).parent / "data"
MOST_PERCENT = {"record": 2, "remarks": 1}
MOST_MEGABYTES, MOST_EMPTY_MILLISECONDS = 20, 1.5
EMPTY_ROUNDS = 200

Command = list[str]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def start(command: Command, processor: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                            preexec_fn=lambda: os.sched_setaffinity(0, {processor}))


def finish(process: subprocess.Popen[bytes]) -> Cost:
    """User and system time, and peak memory, of a command and its children."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise SystemExit(f"failed: {process.args!r}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(command: Command) -> Cost:
    return finish(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))


def measure_round(commands: list[Command], first: int, are_together: bool) -> list[Cost]:
    order = [(first + offset) % len(commands) for offset in range(len(commands))]
    if not are_together:
        costs = {index: measure(commands[index]) for index in order}
        return [costs[index] for index in range(len(commands))]
    processor = max(os.sched_getaffinity(0))
    processes = {index: start(commands[index], processor) for index in order}
    return [finish(processes[index]) for index in range(len(commands))]


@dataclass(frozen=True)
class Added:
    cost: Cost
    error: float  # the standard error of the seconds


def summarize(plain: list[Cost], loaded: list[Cost]) -> Added:
    seconds = [after.seconds - before.seconds for before, after in zip(plain, loaded)]
    memory = [after.megabytes - before.megabytes for before, after in zip(plain, loaded)]
    return Added(Cost(statistics.mean(seconds), statistics.median(memory)),
                 statistics.stdev(seconds) / math.sqrt(len(seconds)))


def compare(commands: list[Command], rounds: int,
            are_together: bool = True) -> tuple[float, list[Added]]:
    """The seconds of the first command, and what each other one adds."""
    results = [measure_round(commands, first, are_together) for first in range(rounds)]
    plain, *loaded = (list(costs) for costs in zip(*results))
    return (statistics.mean(cost.seconds for cost in plain),
            [summarize(plain, costs) for costs in loaded])


def count_instructions(command: Command) -> int:
    """In user mode, with those of its children."""
    result = run("valgrind", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes",
                 "--cachegrind-out-file=/dev/null", *command)
    counts = re.findall(r"^==\d+== I +refs: +([\d,]+)$", result.stderr, re.MULTILINE)
    return sum(int(count.replace(",", "")) for count in counts)


def write_inputs(folder: Path) -> dict[str, Command]:
    """The libraries are read as the user's own code, and not as system headers."""
    shutil.copy("/usr/include/xxhash.h", folder)
    return {
        "stb": ["-I/usr/include/stb", str(DATA / "stb.c")],
        "xxHash": [f"-I{folder}", str(DATA / "xxhash.c")],
        "Eigen": ["-I/usr/include/eigen3", "-DNDEBUG", str(DATA / "eigen.cc")],
    }


def print_row(compiler: str, job: str, seconds: float, added: str, memory: float,
              is_met: bool, instructions: str = "") -> None:
    print(f"{compiler:10} {job:15} {seconds:7.3f} s {added:>18} {memory:+7.1f} MB"
          f" {instructions:>12}  {'ok' if is_met else 'over'}", flush=True)


def compile_command(compiler: str, folder: Path, name: str, flags: Command) -> Command:
    return [compiler, "-O2", "-c", "-o", str(folder / f"{name}.o"), *flags]


def benchmark_input(compiler: str, job: str, commands: dict[str, Command],
                    arguments: argparse.Namespace) -> None:
    # A short compile is noisier, and more of them fit in the same time.
    once = measure(commands["plain"]).seconds
    seconds, results = compare(list(commands.values()), max(3, round(arguments.seconds / once)))
    counts = {mode: count_instructions(command) for mode, command in commands.items()
              if arguments.instructions}
    for mode, added in zip(MOST_PERCENT, results):
        percent = 100 * added.cost.seconds / seconds
        is_met = percent <= MOST_PERCENT[mode] and added.cost.megabytes <= MOST_MEGABYTES
        print_row(compiler, f"{job}, {mode}", seconds,
                  f"{percent:+.2f}% ± {100 * added.error / seconds:.2f}", added.cost.megabytes,
                  is_met, f"{counts[mode] / counts['plain'] - 1:+.2%}" if counts else "")


def benchmark_empty(compiler: str, folder: Path, flags: Command) -> None:
    """Such a compile is over in a turn or two, so these run one after the other."""
    empty = [str(DATA / "empty.c")]
    seconds, [added] = compare([compile_command(compiler, folder, "plain", empty),
                                compile_command(compiler, folder, "record", flags + empty)],
                               EMPTY_ROUNDS, are_together=False)
    is_met = 1000 * added.cost.seconds <= MOST_EMPTY_MILLISECONDS
    print_row(compiler, "empty, record", seconds,
              f"{1000 * added.cost.seconds:+.2f} ms ± {1000 * added.error:.2f}",
              added.cost.megabytes, is_met)


def list_modes(compiler: str) -> dict[str, Command]:
    return {
        # The plugin has Clang track locations, as any -Rpass does.
        "plain": ["-Rpass=nothing"] if "clang" in compiler else [],
        "record": shlex.split(run(UOPLINT, "flags", compiler, "--record").stdout),
        "remarks": shlex.split(run(UOPLINT, "flags", compiler).stdout),
    }


def benchmark(compiler: str, folder: Path, arguments: argparse.Namespace) -> None:
    found = run(UOPLINT, "flags", compiler, status=None)
    if found.returncode != 0:
        print(f"{compiler:10} skipped: {found.stderr.strip()}")
        return
    modes = list_modes(compiler)
    for job, inputs in write_inputs(folder).items():
        if arguments.input in (None, job):
            commands = {mode: compile_command(compiler, folder, mode, flags + inputs)
                        for mode, flags in modes.items()}
            benchmark_input(compiler, job, commands, arguments)
    if arguments.input is None:
        benchmark_empty(compiler, folder, modes["record"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compilers", nargs="*", default=["gcc", "clang-22"])
    parser.add_argument("--input", choices=["stb", "xxHash", "Eigen"])
    parser.add_argument("--seconds", type=float, default=20,
                        help="of CPU time for each way to compile each input")
    parser.add_argument("--instructions", action="store_true",
                        help="count them too, under Valgrind")
    arguments = parser.parse_args()
    os.environ["CCACHE_DISABLE"] = "1"  # in case a compiler on the PATH is ccache
    print(f"Compiles at -O2. Limits: {MOST_PERCENT['record']}% CPU time with `record` and "
          f"{MOST_PERCENT['remarks']}% with remarks alone, {MOST_MEGABYTES} MB, "
          f"{MOST_EMPTY_MILLISECONDS} ms on an empty file.")
    print(f"{'compiler':10} {'input':15} {'without':>9} {'added CPU time':>18} {'memory':>10}"
          f" {'instructions' if arguments.instructions else '':>12}")
    with tempfile.TemporaryDirectory() as folder:
        for compiler in arguments.compilers:
            benchmark(compiler, Path(folder), arguments)


if __name__ == "__main__":
    main()
