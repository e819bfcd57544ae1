"""The limits that hold for every verb: lines, settings, a command's output, snapshots, patches and cases."""

import sqlite3

import pytest
from bombs import bomb


@pytest.mark.parametrize("verb", ["open", "trace", "logs"])
def test_an_endless_line_in_a_small_compressed_file(faultline, verb):
    faultline.write({"bomb.gz": bomb("", "a", 4096)})
    assert "limit of 64 MB" in faultline.capped(verb, "bomb.gz").stderr


@pytest.mark.parametrize(
    ("settings", "limit"),
    [("a = b\n" * 200_000, "limit of 1,048,576"), ("a = " + "b" * 70_000, "64 kB"), ("a" * 191 + "= b", "190 bytes")],
    ids=["file", "line", "key"],
)
def test_settings(faultline, settings, limit):
    faultline.write({"faultline.ini": settings})
    assert limit in faultline.capped("case").stderr


def test_a_command_that_floods_its_output(faultline):
    faultline.git("init", "-q")
    faultline.write({"state": "new\n", "was": "old\n"})
    flood = ["sh", "-c", "grep -q new state || { head -c 300000000 /dev/zero; exit 1; }"]
    done = faultline.capped("verify", "--edited", "state", "--was", "was", "--", *flood, status=0)
    assert "causally supported" in done.stdout


def test_a_snapshot(faultline, sparse):
    sparse("ci.env", b"A=1\n" * 1000, 1 << 32)
    assert "limit of 16,777,216" in faultline.capped("env", "--against", "ci.env", megabytes=2048).stderr


def test_a_patch(faultline, sparse, tmp_path_factory):
    faultline.git("init", "-q")
    patch = tmp_path_factory.mktemp("patch") / "fix.diff"
    sparse(patch, b"@@ -1 +1 @@\n" * 1000, 1 << 32)
    assert "limit of 268,435,456" in faultline.capped("verify", "--patch", patch, "--", "false").stderr


def test_a_case_nested_without_end(faultline):
    faultline.run("note", "one")
    with sqlite3.connect(faultline.folder / ".faultline/cases/1.case") as case:
        case.execute("UPDATE documents SET body = ? WHERE name = 'notebook'", ["[" * 1_000_000])
    assert "maximum parsing depth" in faultline.capped("report").stderr


def test_a_pipe_with_no_end_of_line(faultline):
    assert "/dev/zero: a line is over the limit of 64 MB" in faultline.capped("/dev/zero").stderr
