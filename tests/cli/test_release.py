"""Installing and packaging the program under test, which make is told not to rebuild."""

import os
import subprocess

import pytest
from program import BINARY, PYTEST, ROOT, require_tool


@pytest.fixture
def make(tmp_path_factory):
    build = tmp_path_factory.mktemp("build")
    (build / "faultline").symlink_to(BINARY)

    def run(*args):
        subprocess.run(["make", "-s", "-C", ROOT, f"BUILD={build}", "-o", build / "faultline", *args], check=True)
        return build

    return run


def finds_the_bug(program, faultline):
    faultline.copy(ROOT / "examples/shop")
    return b"shop/region.py:" in subprocess.check_output([program, "rank", "--", *PYTEST], cwd=faultline.folder)


def test_install_and_uninstall(faultline, make, tmp_path_factory):
    stage = tmp_path_factory.mktemp("stage")
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/f")
    assert finds_the_bug(stage / "opt/f/bin/faultline", faultline)
    assert (stage / "opt/f/share/man/man7/faultline-tutorial.7").is_file()
    make("uninstall", f"DESTDIR={stage}", "PREFIX=/opt/f")
    assert [name for _, _, names in os.walk(stage) for name in names] == []


def test_the_package_runs_and_names_its_libraries(faultline, make, tmp_path_factory):
    require_tool("dpkg-shlibdeps")
    if b"__asan_init" in BINARY.read_bytes():
        pytest.skip("a build with sanitizers is not packaged")
    (package,) = make("deb").glob("faultline_*.deb")
    assert b"libgit2" in subprocess.check_output(["dpkg-deb", "-f", package, "Depends"])
    unpacked = tmp_path_factory.mktemp("unpacked")
    subprocess.run(["dpkg-deb", "-x", package, unpacked], check=True)
    assert finds_the_bug(unpacked / "usr/bin/faultline", faultline)
