"""diagnose and slice on real Python suites, and the tree and rho against scikit-learn and SciPy.

Each suite comes from its PyPI source archive, and gets a one-line fault so that some tests fail. By default the two
quickest are used; FULL=1 uses all, and also runs every test of each with all of its code under either probe.
"""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tarfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from harness import FAULTLINE, FULL, cache, measure, report, run_once


@dataclass
class Suite:
    name: str
    version: str
    tests: str
    file: str
    right: str
    wrong: str


SUITES = [
    Suite("inflection", "0.5.1", "test_inflection.py", "inflection/__init__.py", "in (11, 12, 13)", "in (11, 12)"),
    Suite("semver", "3.0.2", "tests", "src/semver/version.py", "return (a > b) - (a < b)", "return int(a > b)"),
    Suite("toolz", "1.0.0", "toolz", "toolz/itertoolz.py", "if k not in d:", "if k not in d or not k:"),
    Suite("cachetools", "5.5.0", "tests", "src/cachetools/__init__.py", "+ size > maxsize", "+ size >= maxsize > size"),
    Suite("sqlparse", "0.5.1", "tests", "sqlparse/utils.py", "val = val[1:-1]", "val = val[1:]"),
    Suite(
        "tabulate", "0.9.0", "test", "tabulate/__init__.py", "return len(string) - pos - 1", "return len(string) - pos"
    ),
]


def environment() -> str:
    """A Python with pytest and the two peers."""
    folder = cache("explain") / "venv"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "-q", "pytest==8.3.3", "scikit-learn", "scipy"], check=True)
        (folder / "ready").touch()
    return str(folder / "bin/python")


def unpack(suite: Suite) -> Path:
    top = cache("explain")
    folder = top / f"{suite.name}-{suite.version}"
    archive = top / f"{folder.name}.tar.gz"
    if not archive.exists():
        wanted = ["--no-deps", "--no-binary", suite.name, f"{suite.name}=={suite.version}"]
        subprocess.run([sys.executable, "-m", "pip", "download", "-q", "-d", top, *wanted], check=True)
    if not folder.exists():
        with tarfile.open(archive) as source:
            source.extractall(top)
        text = (folder / suite.file).read_text()
        assert suite.right in text, f"{suite.file} is not as expected"
        (folder / suite.file).write_text(text.replace(suite.right, suite.wrong, 1))
    return folder


def pytest_command(suite: Suite) -> list[str]:
    options = ["-q", "--tb=short", "-o", "addopts=", "-o", "pythonpath=src .", "-p", "no:cacheprovider"]
    return [sys.executable, "-m", "pytest", *options, suite.tests]


def verdicts(results: Path) -> dict[str, list[str]]:
    cases = ElementTree.parse(results).iter("testcase")
    found = {f"{case.get('classname')}::{case.get('name')}": [part.tag for part in case] for case in cases}
    results.unlink()
    return found


def prove_unchanged(suite: Suite, folder: Path) -> None:
    """As a failing input, the whole suite runs with every function watched; a slice by line instruments all too."""
    results = folder / "results.xml"
    command = [*pytest_command(suite), f"--junitxml={results}"]
    run_once(command, folder, ok=(1,))
    plain = verdicts(results)
    for name in ("failing", "passing"):
        (folder / name).mkdir(exist_ok=True)
        (folder / name / "input").write_text(name)
    once = ["sh", "-c", 'read kind; [ "$kind" = passing ] || [ -e results.xml ] || "$@"', "sh", *command]
    line = (folder / suite.file).read_text().partition(suite.wrong)[0].count("\n") + 1
    probes = {
        "diagnose": ["--top", "0", "--failing", "failing", "--passing", "passing", "--", *once],
        "slice": ["--at", f"{suite.file}:{line}", "--", *command],
    }
    for verb, arguments in probes.items():
        done = subprocess.run([FAULTLINE, verb, "--json", "--root", ".", *arguments], cwd=folder, capture_output=True)
        answer, probed = json.loads(done.stdout), verdicts(results)
        seen = f"{answer['executed']} lines" if verb == "slice" else f"{len(answer['features'])} features"
        changed = sorted(test for test in plain.keys() | probed.keys() if plain.get(test) != probed.get(test))
        print(f"  all code under {verb} ({seen}): {len(changed)} of {len(plain)} verdicts differ", *changed[:5])
        for note in filter(lambda note: "not observed" in note, answer["notes"]):
            print("  " + note)


def entropy(failing: int, passing: int) -> float:
    from scipy.stats import entropy as of_counts

    return float(of_counts([failing, passing], base=2)) * (failing + passing)


def splits_agreeing(
    node: dict[str, Any], rows: Any, labels: Any, columns: dict[tuple[str, int, str], Any]
) -> list[bool]:
    """At each node of our tree, whether scikit-learn's best split of the same runs leaves the same entropy."""
    import numpy
    from sklearn.tree import DecisionTreeClassifier

    if not node["feature"]:
        return []
    matrix = numpy.array(list(columns.values())).T
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(matrix[rows], labels[rows]).tree_
    left = float(sum(theirs.impurity[1:] * theirs.n_node_samples[1:]))
    ours = sum(entropy(node[side]["failing"], node[side]["passing"]) for side in ("held", "not_held"))
    held = columns[key_of(node["feature"])] == 1
    below = [(node["held"], rows & held), (node["not_held"], rows & ~held)]
    return [abs(left - ours) < 1e-6, *(same for part in below for same in splits_agreeing(*part, labels, columns))]


def key_of(feature: dict[str, Any]) -> tuple[str, int, str]:
    return feature["file"], feature["line"], feature["kind"] + feature["text"]


def compare_with_peers(answer: dict[str, Any], matrix: Path) -> None:
    import numpy
    from scipy.stats import spearmanr

    header, *features = map(json.loads, matrix.read_text().splitlines())
    labels = numpy.array(list(map(int, header["failed"])))
    columns = {key_of(feature): numpy.array(list(map(int, feature["held"]))) for feature in features}
    same = splits_agreeing(answer["tree"], numpy.ones(len(labels), bool), labels, columns)
    listed = [feature for feature in answer["features"] if key_of(feature) in columns and feature["rho"]][:500]
    errors = [abs(spearmanr(columns[key_of(feature)], labels)[0] - feature["rho"]) for feature in listed]
    for summary in filter(lambda summary: summary["rho"], answer["classes"]):
        counts = [(f["ef"], f["ef"] + f["ep"]) for f in answer["features"] if f["kind"] == summary["kind"]]
        errors.append(abs(spearmanr(*zip(*counts))[0] - summary["rho"]))
    print(
        f"  {sum(same)} of {len(same)} splits as scikit-learn's; {len(errors)} rhos within {max(errors):.0e} of SciPy's"
    )


def bench(suite: Suite) -> float:
    folder, command = unpack(suite), pytest_command(suite)
    diagnose = [FAULTLINE, "diagnose", "--root", "."]
    details = ["--json", "--top", "0", "--matrix", "matrix.jsonl"]
    answer = json.loads(subprocess.run([*diagnose, *details, "--", *command], cwd=folder, capture_output=True).stdout)
    plain = measure(command, folder, ok=(1,), runs=3 if FULL else 1)
    ours = measure([*diagnose, "--", *command], folder, ok=(0, 1), runs=3 if FULL else 1, warm_up=False)
    report(f"{suite.name} {suite.version}, diagnose", ours.cpu_seconds, plain.cpu_seconds, "plain pytest", "s of CPU")
    tests = answer["passed"] + answer["failed"] + answer["changed"]
    print(f"  {answer['changed']} of {tests} verdicts changed; {answer['trust']}")
    for line in [rule["text"] for rule in answer["diagnoses"][:1]] + answer["notes"]:
        print("  " + line)
    if answer["tree"]:
        compare_with_peers(answer, folder / "matrix.jsonl")
    if FULL:
        prove_unchanged(suite, folder)
    return ours.cpu_seconds / plain.cpu_seconds


def main() -> None:
    python = environment()
    if sys.prefix != str(Path(python).parent.parent):
        raise SystemExit(subprocess.run([python, __file__, *sys.argv[1:]]).returncode)
    import scipy
    import sklearn

    print(f"Python {sys.version.split()[0]}, scikit-learn {sklearn.__version__}, SciPy {scipy.__version__}")
    chosen = [suite for suite in SUITES if suite.name in sys.argv] or (SUITES if FULL else SUITES[:2])
    median = statistics.median(map(bench, chosen))
    report(f"diagnose, the median of {len(chosen)} suites", median, 1, "plain pytest", "runs", limit=10)


if __name__ == "__main__":
    main()
