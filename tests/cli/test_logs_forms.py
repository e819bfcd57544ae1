"""Ordinary logs are read with nothing configured, however they were saved."""

import bz2
import gzip
import json
import lzma

import pytest
from log_forms import ENTRIES, FORMS, moment, render

# It gives a year or a date to the forms that lack one.
SIBLING = "2025-03-14T12:00:00Z INFO started\n2025-03-14T14:00:00Z INFO stopped\n"


def entries(faultline, *args):
    found = map(json.loads, faultline.run("logs", "--json", *args).stdout.splitlines())
    return [entry for entry in found if entry["file"] != "sibling.log"]


@pytest.mark.parametrize("name", FORMS)
def test_a_form_is_read(faultline, name):
    text, lines = render(FORMS[name])
    faultline.write({"app.log": text, "sibling.log": SIBLING})
    found = entries(faultline, "app.log", "sibling.log")
    assert [entry["line"] for entry in found] == lines
    assert [entry["time"][:19] for entry in found] == [f"{moment(n):%Y-%m-%dT%H:%M:%S}" for n in range(len(lines))]
    levels = [entry["level"].replace("fatal", "error") if entry["level"] else None for entry in found]
    assert levels == [("info", "warn", "error")[level] for level, _, _ in ENTRIES]
    assert found[4]["request"] == "req-1"
    assert [entry["line"] for entry in entries(faultline, "app.log", "--request", "req-1")] == [lines[1], lines[4]]


SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "no-last-line-feed": lambda text: text.rstrip("\n").encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
}


@pytest.mark.parametrize("name", ["log4j", "ecs", "csv-quoted", "json-array", "cri-json"])
def test_saving_a_log_another_way_changes_nothing(faultline, name):
    text, _ = render(FORMS[name])
    faultline.write({"app.log": text})
    expected = entries(faultline, "app.log")
    for how, save in SAVED_AS.items():
        faultline.write({"app.log": save(text)})
        assert entries(faultline, "app.log") == expected, how
