"""Finds and runs the built programs, for the tests and the benchmarks."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any, Optional, Union

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("UOPLINT_BUILD", ROOT / "build"))
DATA = ROOT / "testsuite" / "data"
UOPLINT = BUILD / "bin" / "uoplint"
LLVM_MCA = "llvm-mca-22"

Argument = Union[str, Path]


def environment_for(*command: Argument) -> dict[str, str]:
    """The sanitized tests preload ASan for compilers' sake, and no tracer can run it."""
    environment = {**os.environ, "LC_ALL": "C"}
    if (UOPLINT, "run") in zip(command, command[1:]):
        environment.pop("LD_PRELOAD", None)
    return environment


def run(
    *command: Argument,
    status: Optional[int] = 0,
    stdin: Optional[str] = None,
    cwd: Optional[Path] = None,
    env: Optional[dict[str, str]] = None,
) -> "subprocess.CompletedProcess[str]":
    """Runs a command, and fails unless it exits with `status` (None accepts any)."""
    result = subprocess.run(
        [str(word) for word in command],
        input=stdin,
        cwd=cwd,
        env={**environment_for(*command), **(env or {})},
        capture_output=True,
        text=True,
        errors="replace",
        timeout=900,
    )
    if status is not None and result.returncode != status:
        raise AssertionError(
            f"{' '.join(result.args)} exited with {result.returncode}\n"
            f"{result.stdout[-2000:]}{result.stderr[-4000:]}"
        )
    return result


def analyze(*arguments: Argument, stdin: Optional[str] = None) -> list[dict[str, Any]]:
    """The loops that `uoplint analyze` reports."""
    output = run(UOPLINT, "analyze", "--format=json", *arguments, stdin=stdin).stdout
    loops: list[dict[str, Any]] = json.loads(output)["loops"]
    return loops
