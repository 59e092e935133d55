"""A compile costs few of its loops, and shows the remarks that costing them all would."""

import pytest

from compilers import findings, require

# Each function alone, so that no loop with more to gain can hide a missing remark.
APART = """
#define LOOP(name, type, body) \\
  void name(type *restrict out, type *in, type *total, type k, int n) { \\
    for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) { body; } }
"""
BODIES = [
    "*total += in[i]",
    "k += in[i]; out[j] = k",
    "out[i] = in[i] / k",
    "out[i] = in[i] * k + 1",
    "if (in[i] > k) out[j++] = in[i]",
    "out[i * n + j] += 1",
    "total[i] = in[i] + *in",
    "__atomic_fetch_add((int *)total, 1, __ATOMIC_RELAXED)",
    "((char *)total)[1] = i; out[i] = ++*total",
]
COPIES = """
static inline __attribute__((always_inline)) float sum(const float *v, int n, int step) {
  float s = 0;
  for (int i = 0; i < n; i++)
    s += step ? v[i] : v[i] / v[0] / v[i + 1] / v[i + 2];
  return s;
}
float first(const float *v, int n) { return sum(v, n, 0); }
float second(const float *v, int n) { return sum(v, n, 1); }
"""
# Each pass keeps only the low byte that it loads, but waits for the last one's products.
OUTER_CHAIN = """
void outer(char *in, int n) {
  for (int j = 0; j < n; j++) {
    __asm__ volatile("movb (%0), %%r11b; movzbl %%r11b, %%r11d\\n"
                     ".rept 16; imull %%r11d, %%r11d; .endr" :: "r"(in) : "r11");
    for (int i = 0; i < n; i++)
      __asm__ volatile("nop");
  }
}
"""


def compile_both_ways(command, *arguments, folder):
    """An optimisation record needs every finding."""
    compiler = require(command)
    arguments = (*arguments, "-g", "-c", "-o", folder / "built.o")
    few, every = (
        compiler.compile(*arguments, *more, options=["cpu=znver5"], cwd=folder).stderr
        for more in ([], ["-fsave-optimization-record"])
    )
    assert few == every
    return few


@pytest.mark.parametrize("command", ["gcc", "clang-22"])
def test_each_kind_of_gain_is_still_found(command, tmp_path):
    source = tmp_path / "loops.c"
    shown = 0
    for body in BODIES:
        loops = [f"LOOP(of_{kind}, {kind}, {body})" for kind in ("int", "float")]
        source.write_text(APART + "\n".join(loops) + "\n")
        shown += bool(findings(compile_both_ways(command, "-O2", source, folder=tmp_path)))
    assert shown >= 6


@pytest.mark.parametrize("command", ["gcc", "clang-22"])
def test_a_copy_with_nothing_to_gain_is_counted(command, tmp_path):
    source = tmp_path / "copies.c"
    source.write_text(COPIES)
    assert "one of 2 copies" in compile_both_ways(command, "-O2", source, folder=tmp_path)


@pytest.mark.parametrize("command", ["gcc", "clang-22"])
def test_a_false_dependence_around_an_inner_loop_is_found(command, tmp_path):
    source = tmp_path / "outer.c"
    source.write_text(OUTER_CHAIN)
    assert "a false dependence" in compile_both_ways(command, "-O2", source, folder=tmp_path)


@pytest.mark.parametrize("command", ["gcc", "clang-22"])
def test_a_library_gets_the_same_remarks(command, tmp_path):
    source = tmp_path / "writer.c"
    source.write_text("#define STB_IMAGE_WRITE_IMPLEMENTATION\n#include <stb_image_write.h>\n")
    output = compile_both_ways(command, "-O2", "-I/usr/include/stb", source, folder=tmp_path)
    assert findings(output)
