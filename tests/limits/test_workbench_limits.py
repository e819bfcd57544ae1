"""The workbench's limits. It needs a terminal, so the cap on memory is set by the shell that starts it."""

import gzip
import json
import shlex

import pytest
from program import BINARY
from scenes import CRASH, CRASHED, crash_in
from terminal import Terminal


@pytest.fixture
def capped(faultline):
    if b"__asan_init" in BINARY.read_bytes():
        pytest.skip("AddressSanitizer cannot start under a cap on memory")
    terminal = Terminal(faultline.folder)

    def start(*args, env=None):
        return terminal.shell(f"ulimit -d {256 << 10}; faultline {shlex.join(args)}", size=(240, 32), env=env)

    yield start
    terminal.close()


@pytest.mark.parametrize(
    ("unit", "megabytes", "message"),
    [(b"x", 400, "over the limit of 33,554,432 bytes"), (b"\n", 30, "over the limit of 1,000,000 lines")],
)
def test_a_huge_source_is_refused(faultline, capped, unit, megabytes, message):
    crash_in(faultline, gzip.compress(unit * (1 << 20)) * megabytes)
    capped("crash.txt").shows(message).quit()


def test_a_source_at_the_limit_of_lines_is_shown(faultline, capped):
    crash_in(faultline, b"\n" * 999_999 + b"the last\n", line=1_000_000)
    capped("crash.txt").shows("1000000* the last").quit()


def test_a_huge_entry_unfolds_in_part_and_only_its_start_is_scanned(faultline, capped):
    def entry(lines, error):
        stack = f"{'detail':50}\n" * lines + CRASH.replace("KeyError", error)
        return json.dumps({"time": "2025-03-14T10:00:00Z", "level": "info", "msg": "failed", "stack": stack}) + "\n"

    faultline.write({"app.log": entry(6000, "LateError") + entry(3000, "EarlyError")})
    terminal = capped("logs", "-i", "app.log").shows("1 of 2", "No stack trace yet").idle()
    terminal.press("End").shows("EarlyError").press("Enter", "End").shows("only 2,000 lines unfold").quit()


def test_a_full_prompt_says_so_and_shows_its_end(faultline, capped):
    faultline.write({**CRASHED, "pasted": "x" * ((16 << 10) - 4) + "kept" + "lost"})
    terminal = capped("crash.txt").shows("# in rate").idle().press(":").shows("Tab complete")
    terminal.tmux("load-buffer", "pasted", ";", "paste-buffer", "-p")
    terminal.shows("A prompt holds 16 kB", "xkept\n").press("Escape").quit()


def test_a_huge_history_is_left_alone(faultline, capped, sparse):
    faultline.write(CRASHED)
    history = faultline.folder / "state/faultline/history"
    sparse(history, "", 1 << 30)
    terminal = capped("crash.txt", env={"XDG_STATE_HOME": faultline.folder / "state"}).shows("# in rate").idle()
    terminal.type("/rate\rm").shows("history is not kept", "16,777,216").press("q").quit()
    assert history.stat().st_size == 1 << 30


def test_an_endless_theme_is_refused(faultline, capped):
    faultline.write(CRASHED)
    capped("crash.txt", "--theme", "/dev/zero").ends(2).shows("over the limit of 1,048,576 bytes")


def test_a_chain_of_themes_may_be_eight_long(faultline, capped):
    faultline.write({**CRASHED, "9.ini": "", **{f"{n}.ini": f"[theme]\ninherits = {n + 1}.ini\n" for n in range(1, 9)}})
    capped("crash.txt", "--theme", "2.ini").shows("# in rate").quit()
    capped("crash.txt", "--theme", "1.ini").ends(2).shows("8.ini:2", "a chain of more than 8")


def test_an_action_may_have_eight_keys(faultline, capped):
    faultline.write({**CRASHED, "config/faultline/faultline.ini": "[keys]\nzoom = F1 F2 F3 F4 F5 F6 F7 F8 F9\n"})
    terminal = capped("crash.txt", env={"XDG_CONFIG_HOME": faultline.folder / "config"}).shows("# in rate").idle()
    terminal.press("m").shows('"F9" is not a key, or is past the limit of 8').press("q").quit()
