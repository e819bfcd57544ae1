"""What the benchmarks share: timing commands side by side, and printing ratios."""

from __future__ import annotations

import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
FAULTLINE = str(ROOT / os.environ.get("FAULTLINE", "build/faultline"))
FULL = bool(os.environ.get("FULL"))


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float


def cache(name: str) -> Path:
    """A folder for generated inputs, kept between runs."""
    folder = Path(os.environ.get("BENCH_CACHE", ROOT / "build" / "bench")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def peer(name: str, version_flag: str = "--version") -> str | None:
    """A peer's path, from $NAME or PATH. Prints its version, or that it is missing."""
    path = shutil.which(os.environ.get(name.upper(), name))
    if path is None:
        print(f"{name} is not installed, so its figures are left out")
        return None
    done = subprocess.run([path, version_flag], capture_output=True, text=True)
    print(f"{name}: {(done.stdout + done.stderr).splitlines()[0]}")
    return path


def run_once(
    command: Sequence[str], cwd: Path | None = None, env: Mapping[str, str] | None = None, ok: Sequence[int] = (0,)
) -> Cost:
    """Output goes to a pipe's reader, since some tools do less when they write to /dev/null."""
    start = time.perf_counter()
    with subprocess.Popen(
        command,
        cwd=cwd,
        env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as child:
        assert child.stdout is not None
        tail = b""
        while block := child.stdout.read(1 << 16):
            tail = block
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if child.returncode not in ok:
        raise SystemExit(f"{' '.join(command)} exited {child.returncode}: {tail[-400:].decode(errors='replace')}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(
    command: Sequence[str],
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    ok: Sequence[int] = (0,),
    runs: int = 3,
    warm_up: bool = True,
) -> Cost:
    """The medians of several runs."""
    if warm_up:
        run_once(command, cwd, env, ok)
    costs = [run_once(command, cwd, env, ok) for _ in range(runs)]
    return Cost(
        statistics.median(cost.seconds for cost in costs),
        statistics.median(cost.cpu_seconds for cost in costs),
        statistics.median(cost.peak_megabytes for cost in costs),
    )


def report(what: str, ours: float, theirs: float, peer_name: str, unit: str, limit: float | None = None) -> None:
    """One line: both figures, their ratio, and whether the ratio is within its target."""
    ratio = ours / theirs
    verdict = "" if limit is None else f"; target {limit:g}x: {'met' if ratio <= limit else 'MISSED'}"
    print(f"{what}: {ours:.4g} {unit}; {peer_name}: {theirs:.4g} {unit}; {ratio:.2f}x{verdict}", flush=True)
