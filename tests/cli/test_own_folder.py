"""A project can come with a .faultline of its own. Links in it must not lead to the user's files."""

import pytest
from program import PYTEST

PROJECT = {
    "tax.py": "def rate():\n    return 19\n",
    "test_tax.py": "import tax\n\n\ndef test_rate():\n    assert tax.rate() == 19\n",
    "mine/passing/notes.txt": "precious\n",
}


def link(faultline, name, target):
    path = faultline.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(faultline.folder / target)


def assert_untouched(faultline):
    files = [path for path in (faultline.folder / "mine").rglob("*") if path.is_file()]
    assert [(path.name, path.read_text()) for path in files] == [("notes.txt", "precious\n")]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        (".faultline", "mine"),
        (".faultline/passing", "mine/passing"),
        (".faultline/passing/run.json", "mine/passing/notes.txt"),
        (".faultline/cases/last", "mine/passing/notes.txt"),
    ],
)
def test_running_the_tests_follows_no_link(faultline, name, target):
    faultline.write(PROJECT)
    link(faultline, name, target)
    assert faultline.json("rank", "--", *PYTEST, status=1)["passed"] == 1
    assert_untouched(faultline)


def test_a_reduction_follows_no_link(faultline):
    faultline.write({**PROJECT, "input": "ax"})
    link(faultline, ".faultline/reduced/input", "mine/passing/notes.txt")
    faultline.run("reduce", "input", "--", "sh", "-c", "! grep -q x")
    assert (faultline.folder / ".faultline/reduced/input").read_text() == "x"
    assert_untouched(faultline)
