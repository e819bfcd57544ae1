"""What collecting costs: the whole of `faultline rank -- COMMAND` against COMMAND, on real suites.

The Python suites are sdists from PyPI. For other languages, point BENCH_SUITES at a file with a line for each project
that you have checked out: `LANGUAGE FOLDER COMMAND...`, where LANGUAGE is one of js, java, c, go and rust.
"""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
from importlib import metadata
from pathlib import Path

from harness import FAULTLINE, FULL, cache, measure, report, run_once

PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]
# The distribution, its version, its package, and whether it is slow.
PYTHON_SUITES = [
    ("sqlparse", "0.5.1", "sqlparse", False),
    ("markdown", "3.7", "markdown", False),
    ("more-itertools", "10.5.0", "more_itertools", True),
]
# The target: so many times the plain run, plus so many seconds a test.
TARGETS = {"js": (4, 0.0), "java": (4, 0.0), "c": (3, 0.02), "go": (3, 0.02), "rust": (3, 0.1)}
FAILING_OR_NOT = (0, 1, 2, 8, 101)
RUNS = 3 if FULL else 1


def fetch(name: str, version: str) -> Path:
    folder = cache("collect") / f"{name}-{version}"
    if not folder.exists():
        download = ["download", "-q", "--no-deps", "--no-binary", name, "-d", str(folder.parent), f"{name}=={version}"]
        subprocess.run([sys.executable, "-m", "pip", *download], check=True, capture_output=True)
        with tarfile.open(f"{folder}.tar.gz") as archive:
            archive.extractall(folder.parent, filter="data")
    return folder


def observed(folder: Path, command: list[str]) -> list[str]:
    return [FAULTLINE, "rank", "--json", "--root", str(folder), "--", *command]


def count_tests(folder: Path, command: list[str]) -> int:
    answer = json.loads(subprocess.run(observed(folder, command), cwd=folder, capture_output=True).stdout)
    return int(answer["passed"] + answer["failed"] + answer["skipped"])


def python_suite(name: str, version: str, package: str) -> None:
    folder = fetch(name, version)
    command = [*PYTEST, "tests"]
    plain = measure(command, folder, ok=FAILING_OR_NOT, runs=RUNS)
    shutil.rmtree(folder / ".faultline", ignore_errors=True)
    first = run_once(observed(folder, command), folder, ok=FAILING_OR_NOT)
    ours = measure(observed(folder, command), folder, ok=FAILING_OR_NOT, runs=RUNS, warm_up=False)
    contexts = [*command, f"--cov={package}", "--cov-context=test", "--cov-report="]
    coverage = measure(contexts, folder, ok=FAILING_OR_NOT, runs=RUNS, warm_up=False)
    title = f"{name} {version}"
    report(f"{title}, first run", first.cpu_seconds, plain.cpu_seconds, "pytest", "CPU s", 2)
    report(title, ours.cpu_seconds, plain.cpu_seconds, "pytest", "CPU s", 2)
    report(title, ours.seconds, plain.seconds, "pytest", "s", 2)
    report(title, ours.cpu_seconds, coverage.cpu_seconds, "pytest --cov-context=test", "CPU s", 1)


def other_suite(language: str, folder: Path, command: list[str]) -> None:
    """The first run, which counts the tests, also builds what is kept. C is rebuilt every time, and that is counted."""
    times, per_test = TARGETS[language]
    tests = count_tests(folder, command)
    plain = measure(command, folder, ok=FAILING_OR_NOT, runs=RUNS)
    ours = measure(observed(folder, command), folder, ok=FAILING_OR_NOT, runs=RUNS, warm_up=False)
    limit = round(times + per_test * tests / plain.cpu_seconds, 1)
    title = f"{folder.name}, {tests} tests"
    report(title, ours.cpu_seconds, plain.cpu_seconds, shlex.join(command), "CPU s", limit)


def main() -> None:
    print(
        f"Python {sys.version.split()[0]}, pytest {metadata.version('pytest')}, coverage {metadata.version('coverage')}"
    )
    for name, version, package, slow in PYTHON_SUITES:
        if FULL or not slow:
            python_suite(name, version, package)
    listing = os.environ.get("BENCH_SUITES")
    for line in Path(listing).read_text().splitlines() if listing else []:
        language, folder, *command = shlex.split(line)
        other_suite(language, Path(folder).resolve(), command)


if __name__ == "__main__":
    main()
