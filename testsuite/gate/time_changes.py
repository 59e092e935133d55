"""Times the changes that the gate's tests use, and sets each beside the gate's verdict."""

import re
import sys
import tempfile
from pathlib import Path

from gate.rounds import CHANGES, COMPILERS, changes_in
from harness import DATA, run

THRESHOLD = 1.1
ROUNDS = 20  # the shortest loops run at one of two speeds, which is settled once in a process


def timed_ratio(folder: Path, function: str) -> float:
    command = (folder / "timer", folder / "before.so", folder / "after.so", function)
    rounds = [[float(time) for time in run(*command).stdout.split()] for _ in range(ROUNDS)]
    return min(after for _, after in rounds) / min(before for before, _ in rounds)


def count_disagreements(compiler: str, source: Path, folder: Path) -> int:
    # Else a loop's time would also change with its place in a cache line.
    loops = changes_in(compiler, source, folder, "-fPIC", "-falign-loops=64")
    for side in ("before", "after"):
        run("gcc", "-shared", folder / f"{side}.o", "-o", folder / f"{side}.so")
    disagreements = 0
    for function in re.findall(r"^void (\w+)\(", source.read_text(), re.M):
        own = [loop for loop in loops if loop["function"] == function]
        fails = any(loop["verdict"] == "regressed" for loop in own)
        predicted = max(loop["ratio"] or 0 for loop in own)
        timed = timed_ratio(folder, function)
        agrees = fails == (timed > THRESHOLD)
        disagreements += not agrees
        verdict = ("fails" if fails else "passes") + ("" if agrees else ", wrongly")
        print(f"{compiler:9} {function:34} {timed:7.2f} {predicted:10.2f}  {verdict}", flush=True)
    return disagreements


def main() -> int:
    print(f"{'compiler':9} {'change':34} {'timed':>7} {'predicted':>10}  the gate")
    jobs = [("clang-22", DATA / "gate-pairs.c"), *((compiler, CHANGES) for compiler in COMPILERS)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run("gcc", "-O2", CHANGES.with_name("timer.c"), "-o", folder / "timer")
        wrong = sum(count_disagreements(compiler, source, folder) for compiler, source in jobs)
    print(f"{wrong} verdicts disagree with the timings")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
