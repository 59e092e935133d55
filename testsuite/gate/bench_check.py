"""Times the gate on 100,000 loops: the records of a real library, under many names."""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gate.rounds import build, write
from harness import BUILD, UOPLINT, Argument, run
from plugin.compilers import records

LOOPS = 100_000
MOST_SECONDS = 6  # on two cores, since it costs every loop
MOST_MEGABYTES = 550
RUNS = 3
SLOWED_EVERY = 100


def multiply(record: Path, copies: int, folder: Path) -> None:
    folder.mkdir()
    part = folder.with_suffix(".record")
    assembly = f'.section .uoplint\n.incbin "{part}"\n'
    for copy in range(copies):
        command = [str(BUILD / "test" / "multiply_record"), str(copy)]
        with record.open("rb") as source, part.open("wb") as target:
            subprocess.run(command, stdin=source, stdout=target, check=True)
        run("as", "-o", folder / f"part{copy}.o", stdin=assembly)


def make_some_faster(baseline: Path, copy: Path) -> None:
    """Halves every hundredth cost, so that the build seems to have regressed."""
    numbers = itertools.count()

    def halve(cost: re.Match[str]) -> str:
        return cost[0] if next(numbers) % SLOWED_EVERY else f"{float(cost[0]) / 2:g}"

    copy.write_text(re.sub(r"(?<=cycles_per_iteration=)[\d.]+", halve, baseline.read_text()))


def measure(job: str, expected: int, *arguments: Argument) -> bool:
    """Prints the best of a few runs, and says whether it is within the limits."""
    results = []
    for _ in range(RUNS):
        start = time.perf_counter()
        process = subprocess.Popen(
            [UOPLINT, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode == expected, f"{job} exited with {process.returncode}"
        elapsed = time.perf_counter() - start
        results.append((elapsed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    seconds, cpu, megabytes = (min(column) for column in zip(*results))
    print(f"  {job:28} {seconds:5.2f} s ({cpu:.2f} s of CPU) {megabytes:5.0f} MB")
    return bool(seconds <= MOST_SECONDS and megabytes <= MOST_MEGABYTES)


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        text = "#define STB_IMAGE_IMPLEMENTATION\n#include <stb/stb_image.h>\n"
        library = build("gcc", write(folder / "image.c", text), "-O2")
        record = folder / "record"
        run("objcopy", "--dump-section", f".uoplint={record}", library)
        loops = sum(loop["role"] == "main" for loop in records(library))
        copies = -(-LOOPS // loops)
        objects = folder / "objects"
        multiply(record, copies, objects)
        print(f"the gate on {copies * loops} loops in {copies} objects", end=" ")
        print(f"(check may take {MOST_SECONDS} s and {MOST_MEGABYTES} MB):")
        baseline = folder / "baseline"
        run(UOPLINT, "baseline", objects, "-o", baseline)
        measure("baseline", 0, "baseline", objects)
        is_met = measure("check, unchanged", 0, "check", objects, "-b", baseline)
        make_some_faster(baseline, folder / "faster")
        slower = ("check", objects, "-b", folder / "faster")
        is_met &= measure("check, 1% regressed", 1, *slower)
        is_met &= measure("the same, as JSON", 1, *slower, "--format=json")
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
