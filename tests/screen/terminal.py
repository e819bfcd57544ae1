"""Driving the workbench in a real terminal: one tmux server a test, on a socket of its own."""

import os
import shlex
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from program import BINARY, require_tool

PATIENCE = float(os.environ.get("SCREEN_PATIENCE", 60))
EXPECTED = Path(__file__).parent / "expected"


class Terminal:
    """Nothing here sleeps and hopes: after `press`, say what the screen must come to show or hide."""

    def __init__(self, folder: Path):
        require_tool("tmux")
        self.folder = folder
        # A socket's path must be short, and the project's folder must hold only the test's files.
        self.private = tempfile.TemporaryDirectory(prefix="screen")
        self.state = Path(self.private.name)

    def start(self, *args, size=(120, 32), env=None):
        """Runs faultline with these arguments."""
        return self.shell(shlex.join(["faultline", *map(str, args)]), size=size, env=env)

    def shell(self, line, size=(120, 32), env=None):
        """Runs a shell line, in which `faultline` is the built program. None in `env` unsets."""
        if (self.state / "status").exists():  # a second start, after the first has ended
            self.close()
            self.__init__(self.folder)
        program = self.state / "faultline"
        program.write_text(f'#!/bin/sh\necho $$ >{self.state}/pid\nexec {shlex.quote(str(BINARY))} "$@"\n')
        program.chmod(0o755)
        settings = {"PATH": f"{self.state}:{os.environ['PATH']}", "TERM": "xterm-256color"}
        settings |= {"XDG_STATE_HOME": str(self.state), **(env or {})}
        exports = "".join(
            f"unset {name}; " if value is None else f"export {name}={shlex.quote(str(value))}; "
            for name, value in settings.items()
        )
        script = (
            f"{exports}stty -g >{self.state}/before; {line}\n"
            f"status=$?; stty -g >{self.state}/after; echo $status >{self.state}/status; exec sleep 600"
        )
        self.tmux(
            *("set", "-g", "set-clipboard", "on", ";", "set", "-g", "status", "off", ";"),
            *("new-session", "-d", "-x", size[0], "-y", size[1], "sh", "-c", script),
        )
        return self

    def tmux(self, *args):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.state / "socket", *map(str, args)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, errors="replace").stdout

    def close(self):
        self.tmux("kill-server")
        self.private.cleanup()

    def screen(self, colours=False):
        return self.tmux("capture-pane", "-p", *(["-e"] if colours else []))

    def line_with(self, text, colours=False):
        """The first line that holds the text, once one does."""
        self.shows(text)
        pairs = zip(self.screen().splitlines(), self.screen(colours).splitlines())
        return next(line for plain, line in pairs if text in plain)

    def flag(self, name):
        """One of tmux's formats, such as alternate_on."""
        return self.tmux("display", "-p", f"#{{{name}}}").strip()

    def wait(self, holds, what):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, f"gave up waiting until {what}\n{self.screen()}"
            time.sleep(0.03)
        return self

    def shows(self, *texts):
        """Waits until all the texts are on the screen at once."""

        def all_there():
            screen = self.screen()
            return all(text in screen for text in texts)

        return self.wait(all_there, f"the screen shows {texts}")

    def hides(self, text):
        return self.wait(lambda: text not in self.screen(), f"the screen lacks {text!r}")

    def idle(self):
        """Waits until the workbench is open and no job is running."""

        def settled():
            screen = self.screen()
            return " quit" in screen and " cancels." not in screen and "Cancelling." not in screen

        return self.wait(settled, "no job is running")

    def matches(self, name):
        """Compares the whole screen with expected/NAME.txt. UPDATE_SCREENS=1 writes that file instead."""
        path = EXPECTED / f"{name}.txt"
        if os.environ.get("UPDATE_SCREENS"):
            time.sleep(1)
            path.write_text(self.screen())
        return self.wait(lambda: self.screen() == path.read_text(), f"the screen is\n{path.read_text()}\nbut it is")

    def press(self, *keys):
        """Keys by tmux's names: "j", "Enter", "Escape", "C-c", "BTab"."""
        self.tmux("send-keys", "--", *(r"\;" if key == ";" else key for key in keys))
        return self

    def type(self, text):
        """Text or bytes, exactly as given."""
        data = text.encode() if isinstance(text, str) else text
        self.tmux("send-keys", "-H", *(f"{byte:02x}" for byte in data))
        return self

    def command(self, line):
        """Runs a verb from the `:` prompt."""
        return self.type(f":{line}\r")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)
        return self

    def clipboard(self):
        self.wait(lambda: self.tmux("list-buffers"), "something is copied")
        return self.tmux("show-buffer", ";", "delete-buffer")

    @property
    def pid(self):
        return int((self.state / "pid").read_text())

    def kill(self, number=signal.SIGTERM):
        os.kill(self.pid, number)
        return self

    def ends(self, status=0):
        """Waits for the shell line to end with that status, and the terminal to be as it was found."""
        ended = self.state / "status"
        self.wait(lambda: ended.exists() and ended.read_text(), "the program ends")
        assert int(ended.read_text()) == status, self.screen()
        assert (self.state / "after").read_text() == (self.state / "before").read_text()
        return self.is_restored()

    def is_restored(self):
        flags = "alternate_on}#{mouse_any_flag}#{keypad_cursor_flag}#{cursor_flag"
        return self.wait(lambda: self.flag(flags) == "0001", "the screen, mouse, keypad and cursor are restored")

    def quit(self):
        """Quits once no job runs. Under the sanitizers, this is also where a leak fails the test."""
        return self.idle().press("q").ends()
