"""Comparing a build with another build, by source loops."""

import json
import re
import shutil

import pytest

from gate.rounds import CHANGES, COMPILERS, baseline_of, check, write
from harness import UOPLINT, run
from plugin.compilers import require

CASES = {
    case: source
    for source in (CHANGES.with_name("restructured.c"), CHANGES.with_name("paths.c"))
    for case in re.findall(r"^#ifdef ((?:SLOWER|SAME)_\w+)", source.read_text(), re.M)
}
LOOP = """unsigned {name}(const unsigned *x, long n, unsigned m) {{
  unsigned sum = 1;
  {pragma}
  for (long i = 0; i < n; i++) sum = (sum + x[i]) {step} m;
  return sum;
}}
"""


def loop(name="fold", step="&", pragma=""):
    return LOOP.format(name=name, step=step, pragma=pragma)


def record(source, output, *flags, compiler="gcc", options=()):
    output.parent.mkdir(parents=True, exist_ok=True)
    arguments = ("-O2", *flags, "-c", source, "-o", output)
    require(compiler).compile(*arguments, options=["record", "remarks=none", *options])
    return output


def side(folder, name, text, *flags, **settings):
    """A checkout of its own with one source file, and its build folder."""
    source = write(folder / name / "fold.c", text)
    return record(source, folder / name / "build" / "fold.o", *flags, **settings).parent


def against(new, old, *arguments, status=0):
    return run(UOPLINT, "check", new, "--against", old, *arguments, status=status)


def verdicts(new, old, *arguments, status=0):
    return json.loads(against(new, old, "--format=json", *arguments, status=status).stdout)["loops"]


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_change_gets_the_right_verdict(compiler, case, tmp_path):
    old = record(CASES[case], tmp_path / "old.o", f"-D{case}", compiler=compiler)
    new = record(CASES[case], tmp_path / "new.o", f"-D{case}", "-DCHANGED", compiler=compiler)
    status = int(case.startswith("SLOWER"))
    result = against(new, old, status=None)
    assert result.returncode == status, result.stdout + result.stderr
    assert result.stdout.count(": error: ") == status
    check(baseline_of(old), new, status=status)


def test_a_message_says_where_the_loop_was_and_what_changed(tmp_path):
    old = side(tmp_path, "old", loop())
    new = side(tmp_path, "new", "\n\n" + loop(step="*"))
    for output in (against(new, old, status=1), check(baseline_of(old), new, status=1)):
        [error] = [line for line in output.stdout.splitlines() if ": error: " in line]
        assert "fold.c:6:" in error and "fold.c:4" in error
        assert "'andl' became 'imull'" in error


UNLIKE_COPIES = """
static inline unsigned each(const unsigned *x, long n, unsigned (*step)(unsigned)) {
  unsigned sum = 1;
  for (long i = 0; i < n; i++) sum = step(sum + x[i]);
  return sum;
}
unsigned elsewhere(unsigned);
static unsigned divide(unsigned x) { return 77777 / x; }
unsigned calls(const unsigned *x, long n) { return each(x, n, elsewhere); }
unsigned divides(const unsigned *x, long n) { return each(x, n, divide); }
"""


def test_another_program_with_the_same_unlike_copies_is_no_regression(tmp_path):
    built = side(tmp_path, "tree", UNLIKE_COPIES, "-fPIC") / "fold.o"
    programs = [tmp_path / "first.so", tmp_path / "second.so"]
    for program in programs:
        run("gcc", "-shared", built, f"-Wl,-soname,{program.name}", "-o", program)
    output = run(UOPLINT, "check", *programs, "--against", programs[0]).stdout
    assert "passed: 1 unchanged" in output


def test_a_stale_library_does_not_make_a_moved_loop_new(tmp_path):
    old = side(tmp_path, "tree", loop()).rename(tmp_path / "old")
    new = side(tmp_path, "tree", "\n\n" + loop(step="%"))
    run("gcc", "-shared", old / "fold.o", "-o", new / "libfold.so")
    assert "libfold.so holds an older build of 'fold'" in against(new, old, status=3).stderr
    run("gcc", "-shared", new / "fold.o", "-o", new / "libfold.so")
    against(new, old, status=1)


def probing(step):
    tests = "".join(f'if (x[i] & {1 << n}) __asm__ volatile("add ${n + 1}, %0" : "+r"(seen));\n'
                    for n in range(8))
    return f"""unsigned probe(const unsigned *x, unsigned i, unsigned size) {{
      unsigned seen = 0;
      while (x[i]) {{ {tests} i = (x[i] * 77777 + i) {step} size; }}
      return seen;
    }}"""


def test_a_loop_that_is_far_slower_on_all_of_its_many_paths_fails(tmp_path):
    old = side(tmp_path, "old", probing("&"))
    new = side(tmp_path, "new", probing("%"))
    assert "'probe' regressed" in against(new, old, status=1).stdout
    check(baseline_of(old), new, status=1)


def test_a_loop_that_has_not_moved_has_no_old_place(tmp_path):
    old = side(tmp_path, "old", loop())
    new = side(tmp_path, "new", loop(step="*"))
    assert "it was" not in against(new, old, status=1).stdout


def callers(count, step):
    uses = "".join(
        f"unsigned use{i}(unsigned *x, long n, unsigned m) {{ return fold(x + {i}, n, m); }}\n"
        for i in range(count)
    )
    return "static inline __attribute__((always_inline)) " + loop(step=step) + uses


def test_copies_share_one_message_and_one_entry(tmp_path):
    one, many = (side(tmp_path, f"by{count}", callers(count, "&")) for count in (1, 40))
    lengths = [len(baseline_of(each / "fold.o").read_text().splitlines()) for each in (one, many)]
    assert lengths[0] == lengths[1]
    slower = side(tmp_path, "slower", callers(40, "*"))
    baseline = many / "uoplint.baseline"
    for output in (against(slower, many, status=1), check(baseline, slower, status=1)):
        assert output.stdout.count(": error: ") == 1
        assert "40 of its 40 copies are slower" in output.stdout


def test_a_passing_change_has_few_notes(tmp_path):
    old = side(tmp_path, "old", loop())
    more = "".join(loop(f"fold{i}", f"* {i + 3} +") for i in range(30))
    output = against(side(tmp_path, "new", loop() + more), old).stdout
    assert output.count(" is new ") == 5 and "30 new" in output


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_template_is_followed_to_its_new_arguments(compiler, tmp_path):
    text = """template <class T> __attribute__((noinline)) T sum(const int *x, int n) {
      T total = 0;
      for (int i = 0; i < n; i++) total += x[i];
      return total;
    }
    double use(const int *x, int n) { return sum<TYPE>(x, n); }
    """
    source = write(tmp_path / "sum.cc", text)
    old = record(source, tmp_path / "old.o", "-DTYPE=int", compiler=compiler)
    new = record(source, tmp_path / "new.o", "-DTYPE=double", compiler=compiler)
    assert [each["verdict"] for each in verdicts(new, old, status=1)] == ["regressed"]


def test_each_use_of_a_standard_algorithm_is_a_loop_of_its_own(tmp_path):
    text = """#include <numeric>
    float first(const float *x, int n) { return std::accumulate(x, x + n, 0.f); }
    float second(const float *x, int n) {
      return std::accumulate(x, x + n, 1.f, [](float a, float b) { return a STEP b; });
    }
    """
    source = write(tmp_path / "sum.cc", text)
    old = record(source, tmp_path / "old.o", "-DSTEP=-")
    new = record(source, tmp_path / "new.o", "-DSTEP=/")
    found = {each["line"]: each["verdict"] for each in verdicts(new, old, status=1)}
    assert found == {2: "unchanged", 4: "regressed"}


def test_builds_for_two_cpus_are_costed_on_the_new_one(tmp_path):
    old = side(tmp_path, "old", loop(), "-march=skylake")
    [same] = verdicts(side(tmp_path, "same", loop(), "-march=znver3"), old)
    assert (same["cpu"], same["verdict"]) == ("znver3", "unchanged")
    against(side(tmp_path, "new", loop(step="*"), "-march=znver3"), old, status=1)


def test_a_build_of_an_earlier_release_gets_todays_costs(tmp_path):
    release = CHANGES.parents[2] / "compatibility" / "data" / "0.1.0"
    old = shutil.copy(release / "gcc-x86-64" / "loops.o", tmp_path)
    source = release / "sources" / "loops.c"
    new = record(source, tmp_path / "new.o", "-O3", "-march=x86-64-v3", options=["cpu=znver5"])
    found = [each["verdict"] for each in verdicts(new, old)]
    assert found.count("unchanged") > 5


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    "before_function, before_loop, status",
    [
        ('UOPLINT_EXEMPT("only at start-up")', "", 0),
        ("", 'UOPLINT_EXEMPT("only at start-up")', 0),
        ("", 'UOPLINT_THRESHOLD(150%, "only at start-up")', 0),
        ('#pragma uoplint threshold(50%, "only at start-up")', "", 1),
        ('UOPLINT_EXEMPT("only at start-up") int other(void) { return 1; }', "", 1),
    ],
)
def test_the_source_can_allow_a_slowdown(compiler, before_function, before_loop, status, tmp_path):
    old = side(tmp_path, "old", loop(), compiler=compiler)
    text = f"#include <uoplint.h>\n{before_function}\n" + loop(step="*", pragma=before_loop)
    include = f"-I{CHANGES.parents[3] / 'core' / 'include'}"
    output = against(side(tmp_path, "new", text, include, compiler=compiler), old, status=status)
    assert ("only at start-up" in output.stdout) == (status == 0)


def test_an_exemption_needs_a_reason(tmp_path):
    source = write(tmp_path / "fold.c", loop(pragma="#pragma uoplint exempt()"))
    result = run("gcc", *require("gcc").flags(), "-O2", "-c", source, cwd=tmp_path, status=1)
    assert "a reason in quotes" in result.stderr


def test_one_check_can_allow_a_slowdown(tmp_path):
    old = side(tmp_path, "old", loop() + loop("other", "^"))
    new = side(tmp_path, "new", loop(step="*") + loop("other", "/"))
    against(new, old, "--exempt=other", status=1)
    found = verdicts(new, old, "--exempt=other", "--exempt=fold.c:4")
    assert [each["verdict"] for each in found] == ["excused"] * 2


def test_a_baseline_keeps_its_allowances(tmp_path):
    baseline = baseline_of(side(tmp_path, "old", loop() + loop("other", "^")))
    new = side(tmp_path, "new", loop(step="*") + loop("other", "/"))
    accept = (UOPLINT, "accept", "-b", baseline)
    assert "--reason" in run(*accept, "other", new, "--exempt", status=2).stderr
    run(*accept, "other", new, "--exempt", "--reason=for debugging")
    run(*accept, "fold.c:4", new, "--threshold=50%", "--reason=noisy")
    check(baseline, new, status=1)
    run(*accept, "fold.c:4", new, "--threshold=150%", "--reason=noisy")
    run(UOPLINT, "baseline", tmp_path / "old" / "build", "-o", baseline)
    output = check(baseline, new).stdout
    assert "it is exempt: for debugging" in output and "its threshold is 150%: noisy" in output
    assert baseline.read_text().count("\nallow ") == 2


def test_only_a_baseline_is_overwritten(tmp_path):
    build = side(tmp_path, "old", loop())
    source = tmp_path / "old" / "fold.c"
    assert "left as it is" in run(UOPLINT, "baseline", build, "-o", source, status=2).stderr
    assert source.read_text() == loop()


def test_two_configurations_are_each_held_to_their_own_cost(tmp_path):
    source = write(tmp_path / "fold.c", loop(step="+ 0 *"))
    levels = {"old": ("-O2", "-O3"), "same": ("-O2", "-O2"), "swapped": ("-O3", "-O2")}
    for name, (small, fast) in levels.items():
        record(source, tmp_path / name / "small" / "fold.o", small)
        record(source, tmp_path / name / "fast" / "fold.o", fast)
    baseline = baseline_of(tmp_path / "old")
    assert "different builds of the same code" in check(baseline, tmp_path / "old").stdout
    for name in ("same", "swapped"):
        against(tmp_path / name, tmp_path / "old", status=1)
        check(baseline, tmp_path / name, status=1)


MAIN = """unsigned fold(const unsigned *x, long n, unsigned m) __attribute__((weak));
int main(int count, char **words) {
  unsigned sum = 0;
  while (count--) sum ^= *words[count];
  return fold((void *)words, sum, sum);
}
"""


@pytest.fixture
def two_files(tmp_path):
    """An old build of two files, and a new one of only the first so far."""
    main = write(tmp_path / "main.c", MAIN)
    record(write(tmp_path / "fold.c", loop()), tmp_path / "old" / "fold.o")
    for name in ("old", "new"):
        record(main, tmp_path / name / "main.o")
    return tmp_path


def test_a_missing_object_is_an_error_unless_its_source_is_gone(two_files):
    old, new = two_files / "old", two_files / "new"
    baseline = baseline_of(old)
    assert "fold.c is still there" in against(new, old, status=3).stderr
    assert "fold.c is still there" in check(baseline, new, status=3).stderr
    against(new, old, "--exempt=fold.c")
    (two_files / "fold.c").unlink()
    assert "1 vanished" in against(new, old).stdout
    check(baseline, new)


def test_an_lto_object_without_the_plugin_is_an_error(two_files):
    run("gcc", "-O2", "-flto", "-c", "fold.c", "-o", "new/fold.o", cwd=two_files)
    (two_files / "fold.c").unlink()
    assert "compiled for LTO" in against(two_files / "new", two_files / "old", status=3).stderr


def test_a_stripped_program_cannot_hide_a_file_without_records(two_files):
    def link(name, *inputs):
        run("gcc", "-O2", "-s", *inputs, "-o", name, cwd=two_files)
        return two_files / name

    old = link("before", "old/main.o", "old/fold.o")
    hiding = link("hiding", "new/main.o", "fold.c")
    assert "have no record" in against(hiding, old, status=3).stderr
    check(baseline_of(old), hiding, status=3)
    assert "1 vanished" in against(link("without", "new/main.o"), old).stdout


PROGRAM = """{hot}{cold}
int main(void) {{
  static unsigned x[4096];
  unsigned sum = cold(x, 16, 3);
  for (int i = 0; i < 200; i++) x[i] = sum += hot(x, 4096, sum | 1);
  return sum == 1;
}}
"""


def test_a_profile_weighs_each_change(tmp_path):
    def version(name, hot, cold):
        apart = "__attribute__((noipa)) "
        text = PROGRAM.format(hot=apart + loop("hot", hot), cold=apart + loop("cold", cold))
        return side(tmp_path, name, text, "-g")

    old = version("old", "&", "^")
    run("gcc", old / "fold.o", "-o", tmp_path / "program")
    run(UOPLINT, "run", "-o", "old.profile", "--", "./program", cwd=tmp_path)
    profile = f"--profile={tmp_path / 'old.profile'}"
    cold = version("cold", "&", "/")
    against(cold, old, status=1)
    result = json.loads(against(cold, old, profile, "--format=json").stdout)
    assert result["summary"]["excused"] == 1 and result["coverage"] > 0.7
    output = against(version("hot", "*", "/"), old, profile, status=1).stdout
    assert output.count(": error: ") == 1 and "cover" in output
    other = side(tmp_path, "other", loop())
    assert "ran none of the functions" in against(other, other, profile, status=3).stderr
