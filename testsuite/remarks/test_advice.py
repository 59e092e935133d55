"""Which loops get which advice, and the trips and latencies that it states."""

import re

import pytest

from harness import analyze
from plugin.compilers import require
from remarks.advice_cases import ADVISED, BOTH, CLANG, DATA, GCC, UNPREDICTABLE, VECTORS

NO_ADVICE = DATA / "no_advice.c"
CASES = [(case, command) for case in ADVISED + UNPREDICTABLE for command in case.compilers]


@pytest.fixture(scope="module")
def advice_for(tmp_path_factory):
    """A function's advice, as the text of each kind. A file is built once for its flags."""
    built = {}

    def find(command, source, flags, function, only_first=False):
        key = (command, source, flags)
        if key not in built:
            folder = tmp_path_factory.mktemp("advice")
            built[key] = require(command).record(folder, *flags.split(), source)
        loops = [loop for loop in built[key] if loop["function"] == function]
        assert loops
        return advice_in(loops[:1] if only_first else loops)

    return find


def advice_in(loops):
    notes = [note for loop in loops for note in loop["notes"]]
    return {note["advice"]: note["text"] for note in notes if note.get("advice")}


def advice_on_assembly(cpu, body):
    return advice_in(analyze(f"--cpu={cpu}", "-", stdin="top:\n" + body.replace("; ", "\n") + "\n"))


def stated_trips(text):
    return int(re.search(r"it pays from about (\d+) (trips|passes)", text)[1])


@pytest.mark.parametrize("case, command", CASES, ids=lambda each: getattr(each, "function", each))
def test_each_kind_is_given_and_goes_away_once_followed(advice_for, case, command):
    function = case.holder or case.function
    before = advice_for(command, case.source, case.flags, function)
    if case.advice is None:
        assert before == {}
        return
    assert case.advice in before
    followed = function if case.advised_flags else f"{function}_advised"
    # A remainder that is written by hand looks like any other loop.
    only_first = case.advice == "accumulators"
    after = advice_for(command, case.source, case.advised_flags or case.flags, followed, only_first)
    assert case.advice not in after


@pytest.mark.parametrize("command", BOTH)
@pytest.mark.parametrize("level", ["-O2", "-O3"])
@pytest.mark.parametrize(
    "function, kind",
    [
        ("transpose", "interchange"),
        ("small_matrix", "interchange"),
        ("one_column", "interchange"),
        ("one_column", "vectorize"),
        ("prefix_sum", "vectorize"),
        ("look_up", "vectorize"),
        ("until_zero", "vectorize"),
        ("intrinsics", "keep-scalar"),
        ("intrinsics", "wider-march"),
        ("fill", "wider-march"),
        ("fill", "vectorize"),
        ("sums_in_callee", "local-variable"),
        ("unfilter", "wider-march"),
        ("integer_sum", "accumulators"),
        ("copy_match", "vectorize"),
    ],
)
def test_advice_that_would_not_help_is_withheld(advice_for, command, level, function, kind):
    assert kind not in advice_for(command, NO_ADVICE, level, function)


@pytest.mark.parametrize("function", ["four_trips", "few_trips_at_most"])
def test_too_few_trips_get_no_advice(advice_for, function):
    assert advice_for(GCC, NO_ADVICE, "-O2", function) == {}


def test_vectors_need_arrays_that_do_not_overlap(advice_for):
    assert "if its arrays do not overlap" in advice_for(GCC, VECTORS, "-O2", "axpy")["vectorize"]


def test_a_loop_that_reads_its_own_output_stays_scalar(advice_for):
    assert "vectorize" in advice_for(CLANG, VECTORS, "-O1", "axpy")
    assert "vectorize" not in advice_for(CLANG, NO_ADVICE, "-O1", "unfilter")


def test_a_counter_is_no_sum(advice_for):
    assert "accumulators" not in advice_for(GCC, NO_ADVICE, "-O3", "counter")


@pytest.mark.parametrize("command", BOTH)
def test_known_trips_need_no_condition(advice_for, command):
    texts = advice_for(command, NO_ADVICE, "-O2", "many_trips").values()
    assert texts and not any("pays from" in text for text in texts)


def test_the_more_passes_fit_in_the_window_the_more_are_needed():
    def needed(terms):
        loop = "addsd (%rdi), %xmm0; " * terms + "add $64, %rdi; cmp %rdi, %rsi; jne top"
        return stated_trips(advice_on_assembly("znver5", loop)["accumulators"])

    assert needed(2) > needed(8)


@pytest.mark.parametrize(
    "cpu, division, latency",
    [
        ("znver5", "divsd %xmm1, %xmm0; dec %rdi; jne top", 3),
        ("haswell", "divsd %xmm1, %xmm0; dec %rdi; jne top", 5),
        ("neoverse-v2", "fdiv d0, d0, d1; subs x0, x0, 1; b.ne top", 3),
        ("neoverse-v2", "udiv x1, x1, x2; subs x0, x0, 1; b.ne top", 7),
    ],
)
def test_latencies_come_from_the_model(cpu, division, latency):
    assert f"about {latency}.0 cycles" in advice_on_assembly(cpu, division)["reciprocal"]


@pytest.mark.parametrize("command", BOTH)
def test_a_variable_stride_is_a_condition(advice_for, command):
    assert "moves 3200 bytes" in advice_for(command, VECTORS, "-O2", "columns")["interchange"]
    assert "moves 3200 bytes" in advice_for(command, VECTORS, "-O2", "product")["interchange"]
    assert "if the stride is" in advice_for(command, VECTORS, "-O2", "any_columns")["interchange"]


@pytest.mark.parametrize("command", BOTH)
def test_a_sum_of_floats_needs_leave_to_be_reordered(advice_for, command):
    text = advice_for(command, VECTORS, "-O2", "float_sum")["vectorize"]
    assert re.match(r"it is not vectorised because .+; '#pragma omp simd reduction'", text)


def test_gcc_gives_its_reason_however_a_loop_walks_its_arrays(tmp_path):
    loops = require(GCC).record(tmp_path, "-O2", DATA / "walks.c")
    assert len(loops) == 8
    for loop in loops:
        assert "not vectorised because" in advice_in([loop]).get("vectorize", ""), loop["function"]


def test_a_wider_march_needs_wider_units(tmp_path):
    compiler = require(GCC)
    arguments = ("-O3", "-S", VECTORS, "-o", tmp_path / "advice.s")
    for cpu, is_wider in (("znver5", True), ("nehalem", False), ("znver1", False)):
        output = compiler.compile(*arguments, options=["function=stencil", f"cpu={cpu}"]).stderr
        assert ("-march=x86-64-v3" in output) == is_wider
