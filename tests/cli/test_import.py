"""Importing coverage and results. tests/data/spectrum holds artefacts of the real tools, with model-labelled counts."""

import gzip
import json
import subprocess

import pytest
from program import DATA, PYTEST

CASES = sorted(path.name for path in (DATA / "spectrum").iterdir())


def counts(faultline, coverage, results):
    flags = [f"--coverage={path}" for path in coverage] + [f"--results={path}" for path in results]
    found = faultline.json("rank", "--formula", "ochiai", "--top", "0", *flags)
    lines = {(row["file"], row["line"]): (row["ef"], row["ep"]) for row in found["suspects"]}
    return found["passed"], found["failed"], lines


def lcov(**tests):
    return "".join(f"TN:{name}\nSF:a.c\nDA:{line},1\nend_of_record\n" for name, line in tests.items())


@pytest.mark.parametrize("saved_by_windows", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_real_artefacts(faultline, case, saved_by_windows):
    faultline.copy(DATA / "spectrum" / case)
    truth = json.loads((faultline.folder / "expected.json").read_text())
    for path in faultline.folder.rglob("*") if saved_by_windows else []:
        if path.suffix in (".xml", ".json", ".info", ".tap", ".out", ".txt", ".csv"):
            path.write_text(path.read_text().replace("\n", "\r\n"), encoding="utf-16")
    passed, failed, lines = counts(faultline, truth["coverage"], truth["results"])
    assert (passed, failed) == (truth["passed"], truth["failed"])
    for want in truth["lines"]:
        assert lines.get((want["file"], want["line"])) == ((want["ef"], want["ep"]) if want["ef"] else None)


def test_coverage_py_arcs_and_cobertura_from_the_real_tool(faultline):
    pytest.importorskip("pytest_cov")
    faultline.write(
        {
            "sign.py": "def sign(n):\n    if n < 0:\n        return 1\n    return 1\n",
            "test_sign.py": "from sign import sign\n\ndef test_minus():\n    assert sign(-1) == -1\n\n"
            "def test_plus():\n    assert sign(1) == 1\n",
        }
    )

    def measure(*flags):
        subprocess.run(["env", "COVERAGE_CORE=ctrace", *PYTEST, "--cov=sign", *flags], cwd=faultline.folder)

    measure("--cov-branch", "--cov-context=test", "--junitxml=junit.xml")
    assert counts(faultline, [".coverage"], ["junit.xml"]) == (1, 1, {("sign.py", 2): (1, 1), ("sign.py", 3): (1, 0)})
    for name in ("test_minus", "test_plus"):
        measure(f"test_sign.py::{name}", f"--cov-report=xml:cov/test_sign.py__{name}.xml")
    assert counts(faultline, ["cov"], ["junit.xml"])[2][("sign.py", 3)] == (1, 0)


def test_nested_tap_counts_leaves_only(faultline):
    tap = """TAP version 14
# Subtest: cart
    # Subtest: adds
        ok 1 - one \\# item
        not ok 2 - two
          ---
          message: |
            not ok 9 - quoted
          ...
        1..2
    not ok 1 - adds
    not ok 2 - later # TODO
    1..2
not ok 1 - cart
ok 2 - two
1..2
"""
    faultline.write({"r.tap": tap, "c.info": lcov(cart_adds_one_item=1, cart_adds_two=1, two=2, cart_later=1)})
    assert counts(faultline, ["c.info"], ["r.tap"]) == (2, 1, {("a.c", 1): (1, 1)})


def test_older_defects4j_matrix(faultline):
    faultline.write({"matrix": "1 1 0 -\n1 0 1 +\n", "spectra": "a.B#1\na.B$C#2\na.B#3\n", "src/a/B.java": "\n\n\n"})
    lines = {("src/a/B.java", 1): (1, 1), ("src/a/B.java", 2): (1, 0)}
    assert counts(faultline, ["matrix", "spectra"], []) == (1, 1, lines)


def test_a_name_that_fits_two_tests_is_not_guessed(faultline):
    faultline.write({"r.tap": "ok 1 - a-b\nok 2 - a.b\nnot ok 3 - c\n", "c.info": lcov(a_b=1, c=1, x_c=2)})
    assert counts(faultline, ["c.info"], ["r.tap"])[2] == {("a.c", 1): (1, 0)}
    done = faultline.run("rank", "--coverage", "c.info", "--results", "r.tap")
    assert "2 sets of lines matched no single result" in done.stdout + done.stderr


ENTITY = '<?xml version="1.0"?>\n<!DOCTYPE t [<!ENTITY a "b">]>\n<testsuite><testcase name="&a;"/></testsuite>'


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ("SF:a.c\nDA:1,1\nend_of_record\n", "bad: this coverage is merged over all tests"),
        ("TN:a\nSF:a.c\nDA:1,1\n", "bad:3: the file is cut short"),
        ("TN:a\nSF:a.c\nDA:x\n", "bad:3: expected DA:LINE,HITS"),
        ("TN:a\nSF:a.c\n  DA:1,1\nend_of_record\n", "bad:3: this DA line is indented"),
        ("mode: set\na.go:1.1,\n", "bad:2: this is not a block"),
        ('{"a.js": {"statementMap":\n{', "bad:2: the JSON is cut short"),
        ("<testsuite>\n<testcase", "bad:2: the XML is cut short"),
        ("1..3\nok 1 - a\n", "bad:2: the file is cut short"),
        (ENTITY, "bad:2: the file declares an XML entity"),
        ("Dear diary\n", "bad:1: this is neither coverage nor test results"),
        (gzip.compress(lcov(a=1).encode(), mtime=0)[:-6], "the file is cut short"),
    ],
)
def test_bad_artefacts_are_named(faultline, contents, message):
    faultline.write({"bad": contents, "r.tap": "not ok 1 - a\nok 2 - b\n"})
    assert message in faultline.error("rank", "--coverage", "bad", "--results", "r.tap")


def test_buffered_subtests_belong_to_the_point_before_them(faultline):
    tap = """not ok 1 - cart # time=3ms {
    not ok 1 - adds {
        not ok 1 - one
    }
    ok 2 - empties
    1..2
}
ok 2 - tax
1..2
"""
    faultline.write({"r.tap": tap, "c.info": lcov(cart_adds_one=1, cart_empties=2, tax=1)})
    assert counts(faultline, ["c.info"], ["r.tap"]) == (2, 1, {("a.c", 1): (1, 1)})


def test_joined_lcov_files_may_each_have_a_bom(faultline):
    faultline.write({"r.tap": "not ok 1 - a\nok 2 - b\n", "c.info": f"\ufeff{lcov(a=1)}\ufeff{lcov(b=2)}"})
    assert counts(faultline, ["c.info"], ["r.tap"]) == (1, 1, {("a.c", 1): (1, 0)})


def test_a_matrix_column_with_no_line_is_no_suspect(faultline):
    faultline.write({"matrix": "1 1 -\n0 0 +\n", "spectra": "a.B#0\na.B#2\n"})
    assert counts(faultline, ["matrix"], []) == (1, 1, {("a/B.java", 2): (1, 0)})
