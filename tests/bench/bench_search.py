"""Bisection beside `git bisect run`, and reduction beside C-Vise, on generated cases with known answers.

The figure that matters is the number of test runs, which each test counts for itself.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from harness import FAULTLINE, FULL, cache, peer, report

HERE = Path(__file__).parent
# A traceback names the culprit's line for seed 1, and not even its file for seed 5.
SEEDS = (1, 2, 3, 4, 5) if FULL else (1, 5)
HISTORIES = ("linear", "merges", "skips", "traced", "flaky") if FULL else ("linear", "traced", "flaky")
INPUTS = ("lines", "chars", "json", "csv", "code", "slippage") if FULL else ("chars", "slippage")
CVISE_SECONDS = 300 if FULL else 10


@dataclass
class Result:
    runs: int
    seconds: float
    answer: str


def generate(script: str, kind: str, seed: int) -> tuple[Path, dict[str, Any]]:
    folder = cache(f"search/{kind}-{seed}")
    if not (folder / "truth.json").exists():
        subprocess.run([sys.executable, HERE / script, kind, folder, "--seed", str(seed)], check=True)
    return folder, json.loads((folder / "truth.json").read_text())


def counted(folder: Path, command: list[str], cwd: Path, limit: float | None = None) -> Result:
    log = folder / "runs.log"
    log.write_text("")
    start = time.perf_counter()
    with subprocess.Popen(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True, start_new_session=True
    ) as child:
        try:
            output = child.communicate(timeout=limit)[0]
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)
            output = "stopped"
    return Result(len(log.read_text().splitlines()), time.perf_counter() - start, output)


def our_bisection(folder: Path, truth: dict[str, Any], kind: str) -> Result:
    flags = ["--flaky"] if kind == "flaky" else []
    command = [FAULTLINE, "bisect", "--json", "--good", truth["good"], *flags, "--", str(folder / "test.sh")]
    result = counted(folder, command, folder / "repo")
    result.answer = " ".join(sorted(json.loads(result.answer)["candidates"]))
    return result


def gits_bisection(folder: Path, truth: dict[str, Any]) -> Result:
    script = 'git bisect start "$1" "$2" && git bisect run "$3"; git bisect reset'
    result = counted(
        folder, ["sh", "-c", script, "-", truth["bad"], truth["good"], str(folder / "test.sh")], folder / "repo"
    )
    result.answer = " ".join(sorted(re.findall(r"^([0-9a-f]{40})(?: is the first bad commit)?$", result.answer, re.M)))
    return result


def compare_bisections(kind: str) -> None:
    ours, theirs, answers = [], [], []
    for seed in SEEDS:
        folder, truth = generate("genrepo.py", kind, seed)
        answers.append(" ".join(sorted(truth["candidates"] or [truth["first_bad"]])))
        ours.append(our_bisection(folder, truth, kind))
        theirs.append(gits_bisection(folder, truth))
    right = [sum(result.answer == answer for result, answer in zip(side, answers)) for side in (ours, theirs)]
    print(f"bisect {kind}: right on {right[0]} of {len(SEEDS)}; git: {right[1]}")
    runs = [mean(result.runs for result in side) for side in (ours, theirs)]
    report("  mean runs, with both ends", runs[0], runs[1], "git, which tests neither", "runs")
    pace = [1000 * sum(r.seconds for r in side) / sum(r.runs for r in side) for side in (ours, theirs)]
    report("  time for each run", pace[0], pace[1], "git", "ms")


def cvise_reduction(cvise: str, folder: Path, truth: dict[str, Any]) -> tuple[Result, int]:
    """C-Vise gets a script that checks the failure's message, and leaves out its passes for C unless the input is C."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        shutil.copy(folder / truth["input"], work)
        script = work / "interesting.sh"
        script.write_text(f"#!/bin/sh\n{folder}/test.sh {truth['input']} 2>&1 | grep -qF '{truth['signature']}'\n")
        script.chmod(0o755)
        flags = [] if truth["input"].endswith(".c") else ["--not-c"]
        command = ["env", f"TMPDIR={work}", cvise, "--n", "1", *flags, str(script), truth["input"]]
        return counted(folder, command, work, CVISE_SECONDS), (work / truth["input"]).stat().st_size


def compare_reductions(kind: str, cvise: str | None) -> None:
    folder, truth = generate("genreduce.py", kind, 1)
    ours = counted(folder, [FAULTLINE, "reduce", truth["input"], "-o", "small", "--", "./test.sh", "{}"], folder)
    size = (folder / "small").stat().st_size
    least = truth["minimal_bytes"]
    print(f"reduce {kind}: {size} bytes, of a possible {least}, in {ours.runs} runs and {ours.seconds:.1f} s")
    if cvise:
        theirs, their_size = cvise_reduction(cvise, folder, truth)
        stopped = ", when it was stopped" if theirs.answer == "stopped" else ""
        print(f"  C-Vise: {their_size} bytes, in {theirs.runs} runs and {theirs.seconds:.1f} s{stopped}", flush=True)


def main() -> None:
    if peer("git"):
        for kind in HISTORIES:
            compare_bisections(kind)
    cvise = peer("cvise")
    for kind in INPUTS:
        compare_reductions(kind, cvise)


if __name__ == "__main__":
    main()
