"""Small failures for the workbench to open on."""

import os

from program import wait_until

TAX = """\
def rate(region):
    table = {"eu": 21}
    return table[region]  # in rate


def total(order):
    return rate(order)  # in total
"""
CRASH = """\
Traceback (most recent call last):
  File "tax.py", line 7, in total
  File "tax.py", line 3, in rate
KeyError: 'ch'
"""
CRASHED = {"tax.py": TAX, "crash.txt": CRASH}

# The second stage starts a process that ignores SIGTERM, and then waits for ever.
STAGE = """\
[ "$1" = second ] && [ -e stuck ] || exec cat
sh -c 'trap "" TERM; echo $$ >started; mv started grandchild; while :; do sleep 1; done' &
[ ! -t 0 ] && [ ! -t 1 ] && [ ! -t 2 ] && ! (: </dev/tty) 2>/dev/null || : >had-terminal
wait
"""
PIPELINE = ["checkpoints", "--stages", "first,second", "--run", "sh stage.sh {stage}", "--input", "rows.csv"]


def log_of(messages):
    return "".join(f"2025-03-14T10:{n // 60:02}:{n % 60:02}Z INFO {text}\n" for n, text in enumerate(messages))


def crash_in(faultline, source: bytes, line=1):
    """A crash whose source file holds these bytes."""
    trace = f'Traceback (most recent call last):\n  File "odd.py", line {line}, in f\nKeyError: 1\n'
    faultline.write({"odd.py": source, "crash.txt": trace})


def stuck_pipeline(faultline):
    """The arguments of a run whose first stage matches, and whose second never ends."""
    faultline.write({"stage.sh": STAGE, "rows.csv": "id\n1\n2\n"})
    faultline.run(*PIPELINE, "--record", "good.json")
    faultline.write({"stuck": ""})
    return [*PIPELINE, "-i", "--expect", "good.json"]


def grandchild_of(faultline):
    path = faultline.folder / "grandchild"
    wait_until(path.exists, "the stage has started")
    return int(path.read_text())


def state_of(pid):
    """The first letter of a process's state, or "" once it is gone."""
    with os.popen(f"ps -o stat= -p {pid}") as listing:
        return listing.read().strip()[:1].replace("Z", "")
