"""`uoplint run` and the reports of its profile, as a user sees them."""

import json
import os
import pty
import random
import re
import shutil
import signal
import struct
import subprocess
from pathlib import Path

import pytest

from harness import UOPLINT, analyze, environment_for, run
from plugin.compilers import line_of

DATA = Path(__file__).parent / "data"
SOURCE = "<b>parts|.c"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A folder with the program, its profile on two CPUs, and the summary of that run."""
    folder = tmp_path_factory.mktemp("a run")
    shutil.copy(DATA / "parts.c", folder / SOURCE)
    run("gcc", "-O2", "-g", "-shared", "-fPIC", DATA / "library.c", "-o", "libpart.so", cwd=folder)
    run("gcc", "-O2", "-g", "-fno-tree-vectorize", SOURCE, "-o", "parts", "-L.", "-lpart",
        f"-Wl,-rpath,{folder}", cwd=folder)
    summary = run(UOPLINT, "run", "--cpu=znver5,skylake", "--", "./parts", "work", cwd=folder)
    assert summary.stdout == ""
    (folder / "summary").write_text(summary.stderr)
    return folder


def shown(folder, *options):
    return run(UOPLINT, "report", "parts.profile", *options, cwd=folder).stdout


def reported(folder, *options):
    return json.loads(shown(folder, "--format=json", *options))


def profiled(folder, *words):
    run(UOPLINT, "run", "--cpu=znver5", "-o", "parts.profile", *words, cwd=folder)
    return reported(folder)


def by_name(entries):
    return {entry["function"]: entry for entry in entries}


def test_the_summary_has_each_total_and_what_is_not_counted(built):
    summary = (built / "summary").read_text()
    assert re.findall(r"'./parts work' takes [\d.]+M cycles on (\w+)", summary) == [
        "znver5", "skylake"]
    assert re.search(r"not counted: the kernel's work in \d+ system calls", summary)
    assert "wrote parts.profile" in summary and "\033" not in summary


def test_functions_add_up_to_the_run(built):
    report = reported(built, "--cpu=skylake")
    total, functions = report["run"], report["functions"]
    assert total["cpu"] == "skylake" and sum(total["causes"].values()) == pytest.approx(1, abs=1e-3)
    assert sum(each["instructions"] for each in functions) == total["instructions"]
    assert sum(each["cycles"] for each in functions) == pytest.approx(total["cycles"], rel=1e-3)
    assert [each["cycles"] for each in functions] == sorted(
        (each["cycles"] for each in functions), reverse=True)


def test_functions_have_their_calls_places_and_causes(built):
    functions = by_name(reported(built, "--cpu=znver5")["functions"])
    expected = {"sum": 800, "from_library": 800, "from_library@plt": 800, "keep_positive": 30,
                "count_down": 30, "with_cold_part": 30, "rarely": 15000}
    assert {name: functions[name]["calls"] for name in expected} == expected
    assert "with_cold_part.cold" in run("nm", built / "parts").stdout
    assert "with_cold_part.cold" not in functions
    assert functions["from_library"]["object"] == "libpart.so"
    assert functions["sum"]["line"] == line_of(DATA / "parts.c", "float sum(")
    assert functions["sum"]["causes"]["core"] > 0.8
    assert functions["keep_positive"]["causes"]["mispredicts"] > 0.5


def test_hot_loops_and_lines(built):
    report = reported(built, "--cpu=znver5", "--function=sum")
    [function], [loop] = report["functions"], report["loops"]
    assert loop["trips"] == 500 and loop["bottleneck"]["kind"] == "latency"
    assert loop["share"] == pytest.approx(function["share"], rel=0.1)
    assert 0 < loop["measured"]["gain"] < loop["share"]
    lines = {line["line"] for line in report["lines"][:2]}
    assert line_of(DATA / "parts.c", "its addition") in lines
    assert sum(line["share"] for line in report["lines"]) == pytest.approx(function["share"], 0.01)


def test_filters_choose_from_every_list(built):
    report = reported(built, "--file=library.c")
    assert [each["cpu"] for each in report["runs"]] == ["znver5", "skylake"]
    for entries in ("functions", "loops", "lines"):
        assert {(each["function"], each["cpu"]) for each in report[entries]} == {
            ("from_library", "znver5"), ("from_library", "skylake")}
    report = reported(built, "--limit=2", "--cpu=ZNVER5")
    assert [len(report[entries]) for entries in ("functions", "lines")] == [2, 2]
    assert "choose nothing" in shown(built, "--function=absent")
    refusal = run(UOPLINT, "report", "parts.profile", "--cpu=alderlake", cwd=built, status=2)
    assert "has figures for znver5, skylake" in refusal.stderr


def test_every_format_has_the_total_and_the_loops(built):
    text = shown(built, "--cpu=znver5")
    [total] = re.findall(r"takes \S+ cycles on znver5, for \S+ instructions", text)
    assert "total += from[i];" in text
    for name in ("text", "sarif", "github", "markdown", "html"):
        output = shown(built, f"--format={name}")
        assert total in output and re.search(r"\d%(25)? of the run: loop takes", output), name
    results = json.loads(shown(built, "--format=sarif"))["runs"][0]["results"]
    assert results[0]["ruleId"] == "run" and all(result["locations"] for result in results)
    assert {"mispredicts", "latency"} <= {result["ruleId"] for result in results}
    assert "<b>" not in shown(built, "--format=markdown") + shown(built, "--format=html")


def test_the_same_run_gives_the_same_bytes(built, tmp_path):
    for name in ("first", "second"):
        run(UOPLINT, "run", "--collect=sum", "-o", tmp_path / name, "./parts", "work", cwd=built)
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()
    report = json.loads(run(UOPLINT, "report", "--format=json", tmp_path / "first").stdout)
    assert [each["function"] for each in report["functions"]] == ["sum"]
    assert report["run"]["collect"] == "sum"


def test_stripped_code_is_named_by_address_or_by_its_debugging_file(built, tmp_path):
    [address] = re.findall(r"^0*(\w+) T sum$", run("nm", built / "parts").stdout, re.M)
    run("strip", built / "parts", "-o", tmp_path / "parts")
    report = profiled(tmp_path, "./parts", "work")
    assert by_name(report["functions"])[f"sub_{address}"]["calls"] == 800
    assert by_name(report["loops"])[f"sub_{address}"]["trips"] == 500

    run("objcopy", "--only-keep-debug", built / "parts", tmp_path / "parts.debug")
    run("objcopy", "--add-gnu-debuglink=parts.debug", "parts", cwd=tmp_path)
    function = by_name(profiled(tmp_path, "./parts", "work")["functions"])["sum"]
    assert function["line"] == line_of(DATA / "parts.c", "float sum(")


@pytest.mark.parametrize("part, name", [("generate", "[generated code]"),
                                        ("vanish", "[unknown code]")])
def test_code_without_a_file_still_counts(built, tmp_path, part, name):
    shutil.copy(built / "parts", tmp_path)
    functions = by_name(profiled(tmp_path, "./parts", part)["functions"])
    assert functions[name]["instructions"] == pytest.approx(200000, rel=0.01)


def test_a_short_repeat_costs_the_same_over_two_lines_as_over_three(built, tmp_path):
    two, three = (
        profiled(tmp_path, "--collect=clear_words", built / "parts", "clear", offset)["run"]
        for offset in "17"
    )
    assert three["cycles"] == pytest.approx(two["cycles"], rel=0.02)


def test_the_program_keeps_its_options_input_and_output(built, tmp_path):
    result = run(UOPLINT, "run", built / "parts", "echo", "--help", stdin="x", cwd=tmp_path)
    assert result.stdout == "--help x\n"
    assert os.listdir(tmp_path) == ["parts.profile"]


@pytest.mark.parametrize("words, cause", [
    (["PARTS", "fail"], "7"),
    (["PARTS", "crash"], "(?i)SEGV|segmentation"),
    (["--collect=rarely", "PARTS"], "rarely"),
    (["--cpu=neoverse-v2", "PARTS"], "neoverse-v2"),
    (["--cpu=skylak", "PARTS"], "skylake"),
    (["./absent/parts"], "absent"),
])
def test_a_failure_leaves_no_profile_not_even_an_older_one(built, tmp_path, words, cause):
    shutil.copy(built / "parts.profile", tmp_path)
    words = [built / "parts" if word == "PARTS" else word for word in words]
    result = run(UOPLINT, "run", *words, cwd=tmp_path, status=2)
    assert re.search(cause, result.stderr.partition("uoplint: error: ")[2])
    assert not list(tmp_path.glob("*.profile*"))


def test_a_failure_spares_a_file_that_is_no_profile(built, tmp_path):
    (tmp_path / "notes").write_text("mine")
    run(UOPLINT, "run", "-o", "notes", built / "parts", "fail", cwd=tmp_path, status=2)
    assert (tmp_path / "notes").read_text() == "mine"


@pytest.mark.parametrize("output", ["absent/parts.profile", ".", "ran"])
def test_an_unwritable_output_is_refused_before_the_program_runs(built, tmp_path, output):
    (tmp_path / "ran").write_text("an input")
    result = run(UOPLINT, "run", "-o", output, built / "parts", "echo", "ran", stdin="x",
                 cwd=tmp_path, status=2)
    assert f"cannot write {output}: " in result.stderr and result.stdout == ""


def heed_ctrl_c():
    """A shell starts a background job with the signal ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_a_terminal_shows_progress_until_ctrl_c(built, tmp_path):
    shutil.copy(built / "parts.profile", tmp_path)
    ours, theirs = pty.openpty()
    with subprocess.Popen([UOPLINT, "run", built / "parts", "spin"], cwd=tmp_path, stdout=theirs,
                          stderr=theirs, stdin=subprocess.DEVNULL,
                          env=environment_for(UOPLINT, "run"),
                          preexec_fn=heed_ctrl_c) as process:
        os.close(theirs)
        seen = b""
        try:
            while not re.search(rb"uoplint: about \S+ instructions", seen):
                seen += os.read(ours, 4096)
        finally:
            process.send_signal(signal.SIGINT)
        while b"uoplint: error: " not in seen:
            seen += os.read(ours, 4096)
        assert process.wait() == 130
    os.close(ours)
    assert os.listdir(tmp_path) == []


def test_damage_is_named(built, tmp_path):
    whole = (built / "parts.profile").read_bytes()
    seeded = random.Random(13)
    cases = [(b"", "empty"), (b"text\n", "not a profile"), (whole + b"\0", "damaged"),
             (whole[:8] + struct.pack("<I", 99) + whole[12:], "newer format")]
    cases += [(whole[:size], "truncated") for size in (3, 20, len(whole) // 2, len(whole) - 1)]
    for place in [16, *seeded.sample(range(24, len(whole)), 20)]:
        flipped = whole[place] ^ 1 << seeded.randrange(8)
        cases.append((whole[:place] + bytes([flipped]) + whole[place + 1:], "damaged"))
    for content, cause in cases:
        (tmp_path / "bad.profile").write_bytes(content)
        result = run(UOPLINT, "report", "bad.profile", cwd=tmp_path, status=2)
        assert re.match(f"uoplint: error: bad.profile: .*{cause}", result.stderr)
        assert result.stdout == ""


def test_a_landing_pad_costs_no_more_than_a_nop():
    """Distributions start every function of a library with one."""
    pad, nop = analyze("--hex", "--cpu=znver5", "-", stdin="f30f1efa\n0f1f4000\n")
    assert pad["cycles_per_pass"] == pytest.approx(nop["cycles_per_pass"], rel=0.1)
