"""Recorded traces with their truths, the envelopes that they travel in, and scoring an answer against a truth."""

from __future__ import annotations

import json
import random
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CORPUS = Path(__file__).resolve().parent.parent / "data" / "trace"
NOISE = ["GET /healthz 200 1ms", "cache refreshed: 826 entries, 0 errors", "queue depth=32"]
COLOUR = re.compile(r"\x1b\[[0-9;]*m")

Lines = list[str]
Envelope = Callable[[Lines, random.Random], Lines]


@dataclass
class Case:
    name: str
    lines: Lines
    truth: dict[str, Any]


def cases(folder: Path = CORPUS) -> Iterator[Case]:
    for path in sorted(folder.glob("*.txt")):
        data = path.read_bytes()
        text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig").replace("\r\n", "\n")
        yield Case(path.stem, text.rstrip("\n").split("\n"), json.loads(path.with_suffix(".json").read_text()))


def stamp(index: int) -> str:
    return f"2026-03-14T09:15:{index // 1000 % 60:02}.{index % 1000:03}000000Z"


def with_noise(lines: Lines, rng: random.Random) -> Iterator[tuple[bool, str]]:
    """Each line, and whether it is the trace's own or another writer's."""
    for line in lines:
        if rng.random() < 0.2:
            yield False, rng.choice(NOISE)
        yield True, line


def prefixed(own: str, other: str | None = None) -> Envelope:
    """{t} in a prefix is a full time, and {c} the time of day."""

    def wrap(lines: Lines, rng: random.Random) -> Lines:
        mixed = with_noise(lines, rng) if other else ((True, line) for line in lines)
        return [
            (own if is_own else other or "").format(t=stamp(i), c=stamp(i)[11:23]) + line
            for i, (is_own, line) in enumerate(mixed)
        ]

    return wrap


def docker(lines: Lines, rng: random.Random) -> Lines:
    return [
        json.dumps({"log": line + "\n", "stream": "stderr" if is_own else "stdout", "time": stamp(i)})
        for i, (is_own, line) in enumerate(with_noise(lines, rng))
    ]


def cri_split(lines: Lines, _: random.Random) -> Lines:
    return [
        f"{stamp(i)} stderr {'F' if at + 70 >= len(line) else 'P'} {line[at : at + 70]}"
        for i, line in enumerate(lines)
        for at in range(0, max(len(line), 1), 70)
    ]


def journald(lines: Lines, rng: random.Random) -> Lines:
    kept = [line for line in lines if line.strip()]
    return prefixed("Mar 14 09:15:00 app1 shop[41]: ", "Mar 14 09:15:00 app1 cron[7]: ")(kept, rng)


def syslog(lines: Lines, _: random.Random) -> Lines:
    escaped = re.sub(r"[\0-\x1f]", lambda match: f"#{ord(match[0]):03o}", "\n".join(lines))
    return [f"Mar 14 09:15:00 app1 shop[41]: {escaped}"]


def json_field(lines: Lines, _: random.Random) -> Lines:
    return [json.dumps({"time": stamp(0), "level": "error", "msg": "failed", "error": {"stack": "\n".join(lines)}})]


def json_lines(lines: Lines, _: random.Random) -> Lines:
    return [json.dumps({"timestamp": stamp(i), "message": line}) for i, line in enumerate(lines)]


def logfmt(lines: Lines, _: random.Random) -> Lines:
    return [f"ts={stamp(0)} level=error msg=failed trace=" + json.dumps("\n".join(lines), ensure_ascii=False)]


def markdown(lines: Lines, _: random.Random) -> Lines:
    return ["1. It stops with:", "", "   ```", *("   " + line for line in lines), "   ```", "", "Any idea?"]


def quoted(lines: Lines, _: random.Random) -> Lines:
    return ["On Monday, the build wrote:", *(("> " + line).rstrip() for line in lines), "", "Still failing."]


def mail_wrapped(lines: Lines, _: random.Random) -> Lines:
    wrapper = textwrap.TextWrapper(
        72, expand_tabs=False, replace_whitespace=False, break_long_words=False, break_on_hyphens=False
    )
    return [piece for line in lines for piece in wrapper.wrap(COLOUR.sub("", line)) or [""]]


def shared_stream(lines: Lines, rng: random.Random) -> Lines:
    """Another thread logs to the same stream, and nothing marks its lines."""
    mixed = []
    for line in lines:
        mixed += [f"2026-03-14 09:15:00,123 INFO {rng.choice(NOISE)}"] * (rng.random() < 0.1) + [line]
    return mixed


ENVELOPES: dict[str, Envelope] = {
    "plain": lambda lines, _: lines,
    "crlf": lambda lines, _: [line + "\r" for line in lines],
    "docker": docker,
    "cri-split": cri_split,
    "compose": prefixed("\x1b[36mweb-1  | \x1b[0m", "\x1b[33mdb-1   | \x1b[0m"),
    "kubectl": prefixed("[pod/web-7d9/app] {t} ", "[pod/web-7d9/proxy] {t} "),
    "actions": prefixed("{t} "),
    "journald": journald,
    "syslog": syslog,
    "json-field": json_field,
    "json-lines": json_lines,
    "logfmt": logfmt,
    "markdown": markdown,
    "quoted": quoted,
    "clock": prefixed("[{c}] "),
    "logger": prefixed("2026-03-14 {c} ERROR [stderr] (worker-1) ", "2026-03-14 {c} INFO  [stdout] (worker-2) "),
    "buildkit": prefixed("#12 3.456 "),
    "mail-wrapped": mail_wrapped,
    "shared-stream": shared_stream,
}
COMBINATIONS = [
    ("json-field", "docker"),
    ("json-field", "cri-split"),
    ("json-field", "json-field"),
    ("logfmt", "compose"),
    ("compose", "actions"),
    ("docker", "quoted"),
    ("quoted", "quoted", "crlf"),
    ("clock", "markdown"),
    ("journald", "markdown"),
    ("clock", "docker"),
    ("syslog", "quoted"),
    ("mail-wrapped", "quoted"),
]


def wrapped(case: Case, names: tuple[str, ...]) -> str:
    """The case's text in those envelopes, innermost first."""
    rng = random.Random(case.name)
    lines = case.lines
    for name in names:
        lines = ENVELOPES[name](lines, rng)
    return "\n".join(lines) + "\n"


def last_name(name: str | None) -> str:
    return re.split(r"[.:\\/]", name or "")[-1]


def mistake(traces: list[dict[str, Any]], truth: dict[str, Any]) -> str | None:
    """What is wrong with an answer: its number of traces, or the first one's language, chain or fault."""
    if len(traces) != truth["traces"]:
        return f"{len(traces)} traces, not {truth['traces']}"
    if not traces:
        return None
    first = traces[0]
    if (first["language"], len(first["chain"])) != (truth["language"], len(truth["chain"])):
        return f"{first['language']} with the chain {[link['type'] for link in first['chain']]}"
    for found, wanted in zip(first["chain"], truth["chain"]):
        if wanted["type"] and last_name(found["type"]) != last_name(wanted["type"]):
            return f"the type {found['type']}, not {wanted['type']}"
        if wanted["message"] not in found["message"]:
            return f"the message {found['message'][:80]!r}, without {wanted['message']!r}"
    fault = first["fault"] and {"file": re.split(r"[\\/]", first["fault"]["file"])[-1], "line": first["fault"]["line"]}
    return None if fault == truth["fault"] else f"the fault {fault}, not {truth['fault']}"
