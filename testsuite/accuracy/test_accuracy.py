import sys

import pytest

from accuracy.predictors import predict_with_uoplint, score
from accuracy.timings import OWN_FILES, read_rows
from harness import DATA, ROOT, run

# The most mean error and the least share within 10%, with each loop's place known and without.
# Tighten them whenever accuracy improves.
LIMITS = {
    "zen5-loops.tsv": {True: (0.033, 0.89), False: (0.040, 0.86)},
    "zen5-more-loops.tsv": {True: (0.033, 0.90), False: (0.042, 0.86)},
    "zen5-library-loops.tsv": {True: (0.032, 0.90), False: (0.042, 0.86)},
}
HARD_CASES = read_rows(DATA / "hard-cases.tsv")


def compare(*arguments, status=0):
    return run(sys.executable, "-m", "accuracy.compare", *arguments, status=status,
               env={"PYTHONPATH": str(ROOT / "testsuite")})


@pytest.mark.parametrize("path", OWN_FILES[:-1], ids=lambda path: path.name)
@pytest.mark.parametrize("is_placed", [True, False], ids=["placed", "unplaced"])
def test_accuracy_is_no_worse(path, is_placed):
    rows = read_rows(path)
    result = score(list(zip(rows, predict_with_uoplint(rows, is_placed=is_placed))))
    most_error, least_share = LIMITS[path.name][is_placed]
    assert result.mean_error <= most_error
    assert result.share_within_tenth >= least_share


@pytest.mark.parametrize("row", HARD_CASES, ids=lambda row: f"line{row.line}-{row.cpu}")
def test_hard_case_is_within_a_tenth(row):
    assert predict_with_uoplint([row]) == [pytest.approx(row.cycles, rel=0.1)]


def test_each_zen5_mechanism_gives_its_time():
    rows = read_rows(DATA / "mechanisms.tsv")
    predicted = dict(zip(rows, predict_with_uoplint(rows)))
    assert predicted == {row: pytest.approx(row.cycles, rel=0.05) for row in rows}


def test_all_builds_of_a_kernel_are_in_one_part():
    parts = {}
    for row in read_rows(DATA / "zen5-loops.tsv"):
        parts.setdefault(row.label.split()[0], set()).add(row.is_held_out)
    assert {frozenset(part) for part in parts.values()} == {frozenset([True]), frozenset([False])}


def test_report_scores_both_tools_on_any_file(tmp_path):
    path = tmp_path / "my blocks.tsv"
    imul = "480fafc0"  # 3 cycles
    path.write_bytes(f"\ufeffHex\tCycles\r\n{imul}\t3\r\n\r\n{imul * 2}\t12\r\n".encode())
    last = compare("--cpu", "skylake", path).stdout.splitlines()[-1].split()
    assert last[2:] == ["all", "2", "25.0%", "50%", "25.4%", "50%"]


def test_bad_row_is_named(tmp_path):
    path = tmp_path / "skylake.tsv"
    path.write_text("hex\tcycles\n90\t1\n90\t0\n")
    assert f"{path}:3: 'cycles' must be more than 0" in compare(path, status=2).stderr
