"""What the two tracers hand over, what counts, and how a run fails."""

import json
import os
import select
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, run

SHOW_TRACE = BUILD / "test" / "show-trace"
SOURCES = Path(__file__).parent / "data"
CROSS = "aarch64-linux-gnu-"
HAS_QEMU = all(map(shutil.which, ["qemu-aarch64", f"{CROSS}gcc", f"{CROSS}g++-12"]))
NEEDS_QEMU = pytest.mark.skipif(not HAS_QEMU, reason="qemu-user or a cross compiler is missing")


@pytest.fixture(autouse=True)
def without_preloaded_sanitizer(monkeypatch):
    """The sanitized tests preload ASan for compilers' sake, and no tracer can run it."""
    monkeypatch.delenv("LD_PRELOAD", raising=False)


class Trace:
    def __init__(self, folder, *words, status=0, **options):
        output = folder / "trace.jsonl"
        self.result = run(SHOW_TRACE, output, *words, status=status, **options)
        *self.rows, self.totals = map(json.loads, output.read_text().splitlines())

    def count_at(self, path, address):
        place = (str(path), address)
        return sum(row["count"] for row in self.rows if (row["object"], row["address"]) == place)


class Target:
    """Builds and traces programs of one architecture."""

    def __init__(self, prefix, folder):
        self.prefix = prefix
        self.folder = folder
        self.scenes = self.build("scenes", "scenes.c")

    def build(self, name, source, *flags):
        compiler = self.prefix + ("g++-12" if source.endswith(".cc") else "gcc")
        run(compiler, "-O2", *flags, SOURCES / source, "-lm", "-o", self.folder / name)
        return self.folder / name

    def symbols(self, program):
        lines = run(f"{self.prefix}nm", "--defined-only", program).stdout.splitlines()
        return {line.split()[2]: int(line.split()[0], 16) for line in lines}

    def trace(self, *words, **options):
        return Trace(self.folder, *words, **options)

    def ticks(self, *words, program=None):
        program = program or self.scenes
        return self.trace(*words).count_at(program, self.symbols(program)["tick"])

    def error(self, *words, **options):
        return self.trace(*words, status=1, **options).result.stderr


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    return Target("", tmp_path_factory.mktemp("native, with a space"))


@pytest.fixture(scope="module")
def foreign(tmp_path_factory):
    return Target(CROSS, tmp_path_factory.mktemp("foreign, with a space"))


@pytest.fixture(params=["native", pytest.param("foreign", marks=NEEDS_QEMU)])
def target(request):
    return request.getfixturevalue(request.param)


def test_counts_are_exact_and_two_runs_give_the_same_events(target):
    first, second = (target.trace(target.scenes, "ticks", "300000") for _ in range(2))
    assert first.count_at(target.scenes, target.symbols(target.scenes)["tick"]) == 300000
    assert first.totals == second.totals
    assert first.totals["system_calls"] > 0
    objects = {Path(row["object"]).name for row in first.rows}
    assert "libc.so.6" in objects and not any("vgpreload" in name for name in objects)


def events_of_probe(target, source):
    """Blocks as (instructions, continues), and accesses to `area` with their offsets."""
    program = target.build("accesses", source, "-no-pie")
    area = target.symbols(program)["area"]
    events = []
    for row in target.trace("--events", "--collect=probe", program).rows:
        if "access" not in row:
            events.append((row["instructions"], row["continues"]))
        elif 0 <= row["access"][3] - area < 2048:
            events.append((*row["access"][:3], row["access"][3] - area))
    return events


def test_x86_accesses(native):
    lines = [
        event
        for offset, repeats in [(0, 63), (64, 64), (128, 64), (192, 8)]
        for event in [
            (1, 1), (0, "load", 64, 1024 + offset + repeats - 1), (0, "store", 64, 512 + offset)
        ]
    ]
    assert events_of_probe(native, "accesses-x86.s") == [
        (12, 0),
        *[(1, "load", 4, 4), (1, "store", 4, 4), (2, "load", 8, 8), (2, "store", 8, 8)],
        *[(3, "load", 32, 32), (5, "store", 32, 64)],
        *[(7, "load", 4, offset) for offset in (160, 120, 200, 240)],
        *[(11, "load", 1, 1024), (11, "store", 1, 512), *lines],
        (1, 0),  # `rep stosb` with a count of zero
        *[(4, 0), (1, "load", 1, 300)],
    ]


@NEEDS_QEMU
def test_aarch64_accesses(foreign):
    events = events_of_probe(foreign, "accesses-aarch64.s")
    assert events[:4] == [(128, 0), (2, "load", 16, 16), (3, "store", 32, 32), (4, "load", 16, 64)]
    assert sum(event[0] for event in events if len(event) == 2) == 307
    assert events[-1] == (events[-2][0] - 2, "store", 1, 3)


def test_the_program_keeps_its_streams_and_environment(target):
    for preload in [], ["LD_PRELOAD=libm.so.6"]:
        variables = [f"PATH={os.environ['PATH']}", "WORDS=two words", *preload]
        command = [SHOW_TRACE, target.folder / "out", target.scenes, "exec", target.scenes, "echo"]
        variables.append("ASAN_OPTIONS=detect_leaks=0:verify_asan_link_order=0")
        result = run("env", "-i", *variables, *command, stdin="text\n")
        assert result.stdout == "text\n"
        assert sorted(result.stderr.splitlines()) == sorted(variables)


def test_threads_and_children(target):
    scenes = target.scenes
    assert target.ticks(scenes, "threads") == 303000
    assert target.trace(scenes, "threads").totals["threads"] == 4
    assert target.ticks(scenes, "fork") == 223
    assert target.ticks(scenes, "exec", scenes, "ticks", "40") == 41
    assert target.trace(scenes, "exec", scenes, "ticks", "1").totals["threads"] == 1
    assert target.ticks(scenes, "spawn", scenes, "ticks", "40") == 40


def test_processes_take_long_turns_but_none_starves(native):
    totals = native.trace(native.scenes, "workers").totals
    assert totals["processes"] == 4
    assert totals["switches"] < 40  # of some 100 buffers
    assert native.ticks(native.scenes, "spin") == 300000


def test_a_fused_multiply_add_rounds_once(native):
    assert native.trace(native.scenes, "fuse").result.stdout == "-0x1p-100 -0x1p-40\n"


def test_scripts_and_pipelines_share_blocks(native):
    script = native.folder / "script"
    totals = []
    for count in 1, 5:
        script.write_text("#!/bin/sh\nyes | head -1\n" + f"'{native.scenes}' ticks 3\n" * count)
        script.chmod(0o755)
        trace = native.trace(script)
        assert (trace.result.stdout, trace.result.stderr) == ("y\n", "")
        assert trace.count_at(native.scenes, native.symbols(native.scenes)["tick"]) == 3 * count
        totals.append(trace.totals)
    assert totals[1]["processes"] == totals[0]["processes"] + 4
    assert totals[1]["blocks"] < totals[0]["blocks"] + 200


@NEEDS_QEMU
def test_a_host_program_under_qemu_is_reported(foreign):
    assert foreign.trace(foreign.scenes, "spawn", "/bin/true").totals["untraced"] == 1


def test_loaded_stripped_static_and_generated_code(target):
    library = target.build("library.so", "scenes.c", "-shared", "-fPIC")
    assert target.ticks("--collect=work", target.scenes, "dlopen", library, program=library) == 6
    program = target.build("static", "scenes.c", "-static")
    tick = target.symbols(program)["tick"]
    run(f"{target.prefix}strip", program)
    assert target.trace(program, "ticks", "9").count_at(program, tick) == 9
    rows = target.trace(target.scenes, "generate").rows
    made = [(row["instructions"], row["count"]) for row in rows if not row["object"]]
    assert made == [(3, 5), (2, 5)]


def test_signals(target):
    assert target.ticks(target.scenes, "fault") == 5
    trace = target.trace("--collect=work", target.scenes, "alarms")
    tick = target.symbols(target.scenes)["tick"]
    assert trace.count_at(target.scenes, tick) == int(trace.result.stdout)


@pytest.mark.parametrize(
    "functions, scene, ticks",
    [
        ("work", "calls", 37),
        ("tail", "calls", 31),
        ("recurse cloned", "calls", 16),
        ("leave", "calls", 2),
        ("stay", "calls", 4),
        ("work", "threads", 300000),
        ("spawn_threads", "threads", 0),
        ("split", "fork", 23),
    ],
)
def test_collect(target, functions, scene, ticks):
    assert any(name.startswith("cloned.") for name in target.symbols(target.scenes))
    options = [f"--collect={function}" for function in functions.split()]
    assert target.ticks(*options, target.scenes, scene) == ticks


def test_collect_with_exceptions(target):
    program = target.build("throw", "throw.cc")
    assert target.ticks("--collect=codec::decode", program, program=program) == 5
    assert target.ticks("--collect=recover", program, program=program) == 4


@pytest.mark.parametrize(
    "script, ticks",
    [
        ("1[2]4[8]1", 10),
        ("1]2[4", 5),
        ("1t2t4t8t1", 10),
        ("1[2t4t8]", 4),
        ("1z2z4", 4),
        ("wz2dwz4dw", 6),
        ("wdwz[2]dwz[4]dw", 6),  # as CodSpeed has them
    ],
)
def test_client_requests(target, script, ticks):
    assert target.ticks(target.scenes, "requests", script) == ticks


def test_client_requests_with_functions_and_children(native):
    scenes = native.scenes
    assert native.ticks("--collect=follow", scenes, "requests", "1t2t4") == 5
    commands = '"$0" requests wz2d; "$0" ticks 9; "$0" requests wz4d'
    assert native.ticks("sh", "-c", commands, scenes) == 6
    assert "cannot add up" in native.error(scenes, "requests", "z1dwd")
    assert "cannot add up" in native.error(scenes, "requests", "z1dzwz1d")
    assert "nothing was counted" in native.error("--collect=work", scenes, "requests", "w[1]")


def test_a_function_that_never_ran(native):
    error = native.error("--collect=work", "--collect=unused", native.scenes, "ticks", "1")
    assert "'unused' of --collect never ran" in error
    assert "no symbol has that name" in native.error("--collect=absent", native.scenes, "calls")


def test_a_program_that_fails(target):
    trace = target.trace(target.scenes, "exit", "3", status=1)
    assert "exited with status 3" in trace.result.stderr and trace.totals["status"] == 3
    for fatal in signal.SIGABRT, signal.SIGKILL:
        trace = target.trace(target.scenes, "raise", str(int(fatal)), status=1)
        assert fatal.name in trace.result.stderr and trace.totals["status"] == 128 + fatal
        error = target.error(target.scenes, "kill-child", str(int(fatal)))
        assert "a child of" in error and "was killed" in error
    assert "SIGSEGV" in target.error(target.scenes, "crash")
    assert "profile=perf.data" in target.error(target.scenes, "too-new")


def test_only_a_refused_instruction_is_blamed_on_the_tracer(native):
    error = native.error("sh", "-c", '"$0" too-new; true', native.scenes)
    assert "vaddps" in error and "AVX-512" in error and str(native.scenes) in error
    error = native.error(native.scenes, "trap")
    assert "SIGILL" in error and "AVX-512" not in error


def test_a_program_that_cannot_start(native, tmp_path):
    assert "No such file" in native.error(tmp_path / "absent")
    assert "no such command" in native.error("uoplint-absent")
    assert "try './scenes'" in native.error("scenes", cwd=native.folder, env={"PATH": "/usr/bin"})
    assert "Is a directory" in native.error(tmp_path)
    script = tmp_path / "script"
    script.write_bytes(b"#!/bin/sh\r\n")
    assert "Permission denied" in native.error(script)
    script.chmod(0o755)
    assert "carriage return" in native.error(script)
    script.write_bytes(b"\x7fELF\x01" + bytes(100))
    assert "not a 64-bit program" in native.error(script)


def test_a_missing_tracer(target, tmp_path):
    package = "qemu-user" if target.prefix else "valgrind"
    assert f"install the package {package}" in target.error(target.scenes, env={"PATH": "/absent"})
    assert f"in {tmp_path}; install" in target.error(f"--folder={tmp_path}", target.scenes)


@NEEDS_QEMU
def test_missing_foreign_libraries(foreign, tmp_path):
    assert "cross C library" in foreign.error(foreign.scenes, env={"QEMU_LD_PREFIX": str(tmp_path)})


def test_the_build_goes_on_without_valgrind(tmp_path):
    run("make", "-C", ROOT, f"BUILD={tmp_path}", "tracers", env={"PKG_CONFIG_LIBDIR": "/absent"})
    assert os.listdir(tmp_path / "lib" / "uoplint" / "tracers") == ["qemu-plugin.so"]


def test_tracers_work_from_any_folder(target, tmp_path):
    folder = shutil.copytree(BUILD / "lib" / "uoplint" / "tracers", tmp_path / "a, b: [c]")
    words = [target.scenes, "exec", target.scenes, "ticks", "2"]
    trace = target.trace(f"--folder={folder}", *words)
    assert trace.count_at(target.scenes, target.symbols(target.scenes)["tick"]) == 3
    assert trace.result.stderr == ""


def test_an_interrupt_leaves_nothing_behind(target, tmp_path):
    command = [SHOW_TRACE, target.folder / "out", target.scenes, "hang"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        cwd=tmp_path,
        env={**os.environ, "TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        programs = [os.pidfd_open(int(process.stdout.readline())) for _ in range(2)]
        process.send_signal(signal.SIGINT)
        assert b"interrupted by SIGINT" in process.communicate(timeout=60)[1]
    for program in programs:
        assert select.select([program], [], [], 60)[0]
        os.close(program)
    assert process.returncode == 1 and not list(tmp_path.iterdir())


def test_a_damaged_stream(native, tmp_path):
    flags = ["-D_GNU_SOURCE", f"-I{ROOT}/core", f"-I{ROOT}/tracer", ROOT / "tracer" / "stream.c"]
    shutil.move(native.build("false-tracer", "false-tracer.c", *flags), tmp_path / "valgrind")
    path = {"PATH": str(tmp_path)}
    assert native.trace(native.scenes, "none", env=path).count_at("", 4096) == 1
    for damage in "no-thread no-block block instruction definition path request length".split():
        assert "is damaged" in native.error(native.scenes, damage, env=path), damage
    assert "end of its trace is lost" in native.error(native.scenes, "cut", env=path)
    assert "could not start" in native.error(native.scenes, "silence", env=path)
