"""Running the built program from a test."""

import json
import os
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
DATA = ROOT / "tests" / "data"
BINARY = ROOT / os.environ.get("FAULTLINE", "build/faultline")
PYTEST = [sys.executable, "-m", "pytest", "-q"]


def require_tool(*names):
    """A missing tool is a stated skip for users, and a failure in CI."""
    for name in names:
        if not shutil.which(name):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def wait_until(holds, what, seconds=60):
    deadline = time.monotonic() + seconds
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)


class Program:
    def __init__(self, folder: Path):
        self.folder = folder

    def run(self, *args, status=0, stdin=b"", env=None, cwd=None, timeout=300, before=None):
        """Runs it and asserts the exit status. The result's stdout and stderr are text."""
        done = subprocess.run(
            [BINARY, *map(str, args)],
            cwd=cwd or self.folder,
            env={**os.environ, **(env or {})},
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            capture_output=True,
            timeout=timeout,
            preexec_fn=before,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == status, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, verb, *args, **options):
        return json.loads(self.run(verb, "--json", *args, **options).stdout)

    def error(self, *args, **options):
        """The message of a run that must be refused."""
        return self.run(*args, status=2, **options).stderr

    def capped(self, *args, megabytes=256, status=2, **options):
        """Runs it with little memory. Running out aborts, so the status shows that a limit came first."""
        if b"__asan_init" in BINARY.read_bytes():
            pytest.skip("AddressSanitizer cannot start under a cap on memory")
        cap = (megabytes << 20,) * 2
        return self.run(*args, status=status, before=lambda: resource.setrlimit(resource.RLIMIT_DATA, cap), **options)

    def start(self, *args, **options):
        return subprocess.Popen([BINARY, *map(str, args)], cwd=self.folder, stdin=subprocess.DEVNULL, **options)

    def write(self, files):
        """Writes {relative path: text or bytes} into the folder."""
        for name, contents in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def copy(self, source: Path):
        """Copies a folder's contents into the folder."""
        leave_out = shutil.ignore_patterns(".faultline", "__pycache__", ".pytest_cache")
        shutil.copytree(source, self.folder, dirs_exist_ok=True, symlinks=True, ignore=leave_out)

    def git(self, *args):
        return subprocess.run(
            ["git", *args], cwd=self.folder, check=True, capture_output=True, text=True
        ).stdout.strip()
