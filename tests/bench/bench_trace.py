"""Scanning for traces: speed beside ripgrep, growth with the size of one trace, and answers in every envelope."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from harness import FAULTLINE, FULL, cache, measure, peer, report
from trace_corpus import COMBINATIONS, ENVELOPES, cases, mistake, wrapped

HEADING = "a.FooError: x\n\tat a.B.c(B.java:1)\n"
SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "bytes in a line": (1_000_000, lambda size: f"a.FooError: {'x' * size}\n\tat a.B.c(B.java:1)\n"),
    "frames": (100_000, lambda size: HEADING + "".join(f"\tat a.B.c(B.java:{i})\n" for i in range(size))),
    "nested causes": (10_000, lambda size: HEADING + f"Caused by: {HEADING}\t... 1 more\n" * size),
}


def large_log(folder: Path) -> Path:
    """200 MB of JSON, text and logfmt lines, with about 2,000 Java traces."""
    log = folder / "all.log"
    if not log.exists():
        generator = Path(__file__).with_name("genlogs.py")
        subprocess.run([sys.executable, generator, folder, "--size", "200M"], check=True, capture_output=True)
        # Copied in pieces, since a child's peak memory starts from this process's.
        with log.open("wb") as whole:
            for name in ("gateway.jsonl", "orders.log", "payments.logfmt"):
                with (folder / name).open("rb") as part:
                    shutil.copyfileobj(part, whole)
                (folder / name).unlink()
    return log


def speed(folder: Path) -> None:
    log = str(large_log(folder))
    ours = measure([FAULTLINE, "trace", "--json", log], folder, runs=5)
    print(f"200 MB log: {ours.seconds:.3f} s, {ours.peak_megabytes:.0f} MB")
    if rg := peer("rg"):
        theirs = measure([rg, "-c", "-F", "Exception", log], runs=5)
        report("200 MB log", ours.seconds, theirs.seconds, "rg -c", "s", limit=15)
        report("200 MB log, processor time", ours.cpu_seconds, theirs.cpu_seconds, "rg -c", "s")


def growth(folder: Path) -> None:
    path = folder / "large.txt"
    for what, (size, make) in SHAPES.items():
        for scaled in (size, 4 * size):
            path.write_text(make(scaled))
            cost = measure([FAULTLINE, "trace", str(path)], folder)
            print(f"{scaled:,} {what}: {cost.cpu_seconds:.2f} s, {cost.peak_megabytes:.0f} MB")


def accuracy(folder: Path) -> None:
    """The dialects were written against these traces, so this guards against losses and predicts nothing."""
    recorded = list(cases())
    for envelopes in [(name,) for name in ENVELOPES] + COMBINATIONS if FULL else [("plain",), ("docker",)]:
        right = 0
        for case in recorded:
            text = wrapped(case, envelopes).encode()
            done = subprocess.run([FAULTLINE, "trace", "--json"], input=text, capture_output=True, cwd=folder)
            right += mistake(json.loads(done.stdout)["traces"], case.truth) is None
        print(f"recorded traces, {' in '.join(envelopes)}: {right} of {len(recorded)} right")


if __name__ == "__main__":
    for part in (speed, growth, accuracy):
        part(cache("trace"))
