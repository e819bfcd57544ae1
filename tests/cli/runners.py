"""What the tests of the test runners share. .ci/toolchains installs the tools."""

import hashlib
import os
import subprocess
from pathlib import Path

import pytest
from program import ROOT

PROJECTS = ROOT / "tests" / "projects"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLCHAINS = Path(os.environ.get("TOOLCHAINS") or CACHE / "faultline-toolchains")


def require_path(path):
    """As require_tool, for what is not on PATH."""
    if not Path(path).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{path} is not installed; see .ci/toolchains")
    return path


def link_node_modules(faultline):
    (faultline.folder / "node_modules").symlink_to(require_path(TOOLCHAINS / "node_modules"))


def shell(faultline, line):
    subprocess.run(line, shell=True, cwd=faultline.folder, check=True, capture_output=True)


def rank(faultline, *command, options=(), **settings):
    """The answer from coverage alone, with `counts`: (ef, ep) by "file:line" for all that a failing test ran."""
    tail = ["--", *command] if command else []
    answer = faultline.json("rank", "--formula", "ochiai", "--top", "0", *options, *tail, **settings)
    answer["counts"] = {f"{item['file']}:{item['line']}": (item["ef"], item["ep"]) for item in answer["suspects"]}
    answer["totals"] = (answer["passed"], answer["failed"], answer["skipped"])
    answer["said"] = "\n".join(answer["notes"])
    return answer


def snapshot(folder):
    """Every file's contents and time, but for faultline's own."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".faultline" not in path.parts)
    return {path: (hashlib.sha256(path.read_bytes()).digest(), path.stat().st_mtime_ns) for path in files}
