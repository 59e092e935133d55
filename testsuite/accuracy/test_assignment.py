"""How dispatch assigns ports, where code lies, and the Intel models against published timings."""

import pytest

from harness import UOPLINT, analyze, run

# Cycles a byte of the scalar code in dot-asm/cryptogams, from its comments. A block of 64 bytes is
# ten double rounds, and about 20 cycles outside them.
CHACHA = {"haswell": 5.92, "skylake": 5.87, "rocketlake": 5.86}
WORDS = "eax ebx ecx edx r8d r9d r10d r11d esi edi esi edi r12d r13d r14d r15d".split()

# Cycles an element on Haswell, from Bryant and O'Hallaron's Computer Systems, chapter 5.
REDUCTIONS = {
    "imul (%rdi), %rax": 3.01,
    "vaddsd (%rdi), %xmm0, %xmm0": 3.01,
    "vmulsd (%rdi), %xmm0, %xmm0": 5.01,
}


def cycles(cpu, code, *options):
    (loop,) = analyze(f"--cpu={cpu}", *options, "-", stdin=code.replace(";", "\n") + "\n")
    return loop["cycles_per_pass"]


def quarter_round(words):
    a, b, c, d = (f"%{WORDS[word]}" for word in words)
    for total, term, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
        yield f"add {term}, {total}; xor {total}, {mixed}; rol ${bits}, {mixed}"


def double_round():
    """Two quarter rounds at a time, with half of the third row on the stack."""
    columns = [(i, 4 + i, 8 + i, 12 + i) for i in range(4)]
    diagonals = [(i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4) for i in range(4)]
    lines = []
    for rounds, out, back in (columns, 0, 8), (diagonals, 8, 0):
        for first in 0, 2:
            for pair in zip(quarter_round(rounds[first]), quarter_round(rounds[first + 1])):
                lines += pair
            if first == 0:
                lines += [f"mov %esi, {out}(%rsp); mov %edi, {out + 4}(%rsp)",
                          f"mov {back}(%rsp), %esi; mov {back + 4}(%rsp), %edi"]
    return f"top: {'; '.join(lines)}; dec %ebp; jnz top"


def model_file(folder, cpu, lines):
    path = folder / "model.ini"
    path.write_text(f"[model]\nformat = 1\ncpus = {cpu}\ninclude = {cpu}\n{lines}\n")
    return f"--model={path}"


@pytest.mark.parametrize("cpu", CHACHA)
def test_scalar_chacha_takes_its_published_time_only_with_assigned_ports(cpu, tmp_path):
    published = (CHACHA[cpu] * 64 - 20) / 10
    assert cycles(cpu, double_round()) == pytest.approx(published, rel=0.1)
    unassigned = model_file(tmp_path, cpu, "[assignment]\nALUs = none")
    assert cycles(cpu, double_round(), unassigned) < 0.8 * published


def test_the_remark_says_what_clashes_cost():
    output = run(UOPLINT, "analyze", "--cpu=skylake", "-", stdin=double_round()).stdout
    assert "bound by dispatch" in output
    assert "micro-ops that clash at one port while another is idle add " in output


@pytest.mark.parametrize("step", REDUCTIONS)
def test_a_reduction_on_haswell_takes_its_published_time(step):
    code = f"top: {step}; add $8, %rdi; cmp %rdi, %rsi; jne top"
    assert cycles("haswell", code) == pytest.approx(REDUCTIONS[step], rel=0.02)


@pytest.mark.parametrize("line, cause", [
    ("ALUs = at random: ALU0 ALU1", "expected 'none', or 'in turn'"),
    ("ALUs = emptiest: ALU", "expected at least two lanes"),
    ("ALUs = emptiest: ALU MUL", "with no port in two"),
    ("ALUs = emptiest: MUL SHIFTS", "did you mean 'SHIFT'?"),
    ("others = in turn: ALU0 ALU1", "with no port in two"),
])
def test_a_bad_assignment_is_named(line, cause, tmp_path):
    model = model_file(tmp_path, "znver5", f"[assignment]\n{line}")
    error = run(UOPLINT, "analyze", model, "-", stdin="nop\n", status=2).stderr
    assert "model.ini:6: " in error and cause in error


def test_a_model_with_the_fitted_losses_of_earlier_releases_still_opens(tmp_path):
    lines = "[machine]\ntaken_branch_uses = ALU\n[memory]\nstore_conflict_interval = 3"
    assert cycles("znver5", "imul %rax, %rax", model_file(tmp_path, "znver5", lines)) == 3


def nops(count):
    """A loop of that many four-byte nops, and a fused decrement and branch."""
    return "0f1f4000" * count + f"48ffc975{256 - 4 * count - 5:02x}"


def placed(*rows):
    table = "".join(f"{code}\t{offset}\n" for code, offset in rows)
    return analyze("--hex", "--cpu=znver5", "-", stdin="hex\tline_offset\n" + table)


def test_where_a_loop_lies_gives_its_time_on_zen5():
    timed = {(11, 0): 1.5, (11, 16): 2.0, (11, 40): 1.5, (12, 0): 3.0, (12, 12): 4.0, (16, 0): 4.0,
             (16, 16): 2.12, (18, 40): 3.0, (18, 52): 4.0, (22, 40): 4.0, (22, 56): 2.88,
             (6, 36): 2.0, (6, 40): 1.0}
    loops = placed(*((nops(count), offset) for count, offset in timed))
    assert [loop["cycles_per_pass"] for loop in loops] == pytest.approx([*timed.values()], rel=0.02)


def test_an_unknown_place_is_taken_to_be_good():
    assert [loop["cycles_per_pass"] for loop in placed((nops(16), ""))] == [2.125]


def test_a_bad_line_offset_is_named():
    result = run(UOPLINT, "analyze", "--hex", "-", stdin="hex,line_offset\n90,64\n", status=2)
    assert "<stdin>:2: line_offset must be a number from 0 to 63, not '64'" in result.stderr


def test_a_loop_has_a_place_only_once_it_is_linked(tmp_path):
    source = tmp_path / "dense.s"
    source.write_text(".globl f\n.type f, @function\n.p2align 6\nf:\n1:\n" + "nop\n" * 13 +
                      "dec %rcx\njnz 1b\nret\n.size f, .-f\n")
    run("gcc", "-c", source, "-o", tmp_path / "dense.o")
    run("gcc", "-shared", "-nostdlib", tmp_path / "dense.o", "-o", tmp_path / "dense.so")
    outputs = [run(UOPLINT, "analyze", "--cpu=znver5", tmp_path / name).stdout
               for name in ("dense.o", "dense.so")]
    assert "loop takes 2.0 cycles" in outputs[0]
    assert "loop takes 3.0 cycles" in outputs[1] and "bound by front-end" in outputs[1]
    assert "at this address, 0 bytes into a 64-byte line; otherwise 1.8" in outputs[1]


def test_loads_of_addresses_loosen_the_turns_on_zen_5():
    look_up = "movslq (%rsi,%rax,4), %rcx; vmulss (%rdi,%rcx,4), %xmm0, %xmm1; vmovss %xmm1, (%rdx)"
    loop = f"top: {'; '.join([look_up] * 8)}; add $8, %rax; cmp %rax, %r8; jne top"
    assert cycles("znver5", loop) == pytest.approx(6.5, rel=0.1)
