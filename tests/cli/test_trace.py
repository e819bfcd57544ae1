"""`faultline trace`: recorded traces in every envelope, the checkout's part, groups, and bad input."""

import gzip
import json
import sys

import pytest
from program import DATA, ROOT

sys.path.insert(0, str(ROOT / "tests" / "bench"))
from trace_corpus import COMBINATIONS, ENVELOPES, Case, cases, mistake, wrapped

CASES = {case.name: case for case in cases()}
ONE_OF_EACH_FAMILY = [
    "python-raise-from",
    "java-caused-by-more",
    "js-error-cause",
    "go-nested-panic",
    "rust-backtrace-std-location",
    "native-asan-use-after-free",
    "ruby-cause",
    "php-next-chain",
]
AWKWARD_PAIRS = [
    *((inner, "mail-wrapped") for inner in ["docker", "json-field", "logfmt", "compose", "journald", "logger"]),
    ("json-field", "mail-wrapped", "quoted"),
    ("docker", "logger"),
    ("json-lines", "buildkit"),
    ("json-lines", "clock", "markdown"),
    ("cri-split", "actions"),
    ("cri-split", "clock"),
    ("syslog", "journald"),
]


def traceback(*frames, error="KeyError: 'ch'"):
    lines = [f'  File "{file}", line {line}, in {function}\n    {source}\n' for file, line, function, source in frames]
    return f"Traceback (most recent call last):\n{''.join(lines)}{error}\n"


def only_trace(faultline, text, *options):
    (trace,) = faultline.json("trace", *options, stdin=text)["traces"]
    return trace


def place(frame):
    return f"{frame['file']}:{frame['line']}"


@pytest.mark.parametrize("language", ["python", "java", "js", "go", "rust", "native", "ruby", "php"])
def test_recorded_traces(faultline, language):
    mistakes = {}
    for case in CASES.values():
        if case.truth["language"] == language:
            answer = faultline.json("trace", DATA / "trace" / f"{case.name}.txt", status=int(not case.truth["traces"]))
            mistakes[case.name] = mistake(answer["traces"], case.truth)
    assert len(mistakes) >= 10
    assert {name: what for name, what in mistakes.items() if what} == {}


@pytest.mark.parametrize("envelopes", [(name,) for name in ENVELOPES] + COMBINATIONS + AWKWARD_PAIRS, ids="+".join)
def test_every_family_in_an_envelope(faultline, envelopes):
    faultline.write({name: wrapped(CASES[name], envelopes) for name in ONE_OF_EACH_FAMILY})
    traces = faultline.json("trace", *ONE_OF_EACH_FAMILY)["traces"]
    assert [mistake([trace], CASES[name].truth) for trace, name in zip(traces, ONE_OF_EACH_FAMILY)] == [None] * 8
    assert len(traces) == 8


def test_traces_of_all_families_in_one_log_keep_their_order(faultline):
    lines = [line for name in ONE_OF_EACH_FAMILY for line in [*CASES[name].lines, "GET /healthz 200"]]
    traces = faultline.json("trace", stdin=wrapped(Case("all", lines, {}), ("compose",)))["traces"]
    assert [trace["language"] for trace in traces] == [name.split("-")[0] for name in ONE_OF_EACH_FAMILY]


def test_the_text_answer(faultline):
    text = traceback(("/srv/app/tax.py", 2, "rate", "RATES[code]"), ("/usr/lib/python3.11/os.py", 9, "get", "raise"))
    text += "\nThe above exception was the direct cause of the following exception:\n\n"
    text += traceback(("/srv/app/main.py", 7, "total", "raise Failed from e"), error="Failed: no \x1b]0;total")
    assert faultline.run("trace", stdin=text).stdout == (
        "Trace 1 of 1: python, crash, from line 1 of (standard input)\n"
        "Failed: no ^[]0;total\n"
        "    /srv/app/main.py:7  total\n"
        "caused by KeyError: 'ch'  (root cause)\n"
        "  + 1 library frame  boundary: get\n"
        "  * /srv/app/tax.py:2  rate\n"
        "      RATES[code]\n"
        "Fault: /srv/app/tax.py:2 in rate\n"
        "Next: Follow the bad value back from the fault: faultline slice --at /srv/app/tax.py:2 -- COMMAND\n"
    )


@pytest.mark.parametrize("path", ["/srv/app/shop/tax.py", r"C:\ci\shop\tax.py", "/v/lib/site-packages/shop/tax.py"])
def test_foreign_paths_resolve_to_the_checkout(faultline, path):
    faultline.write({"shop/tax.py": "def rate(code):\n    return RATES[code]\n"})
    trace = only_trace(faultline, traceback((path, 2, "rate", "return RATES[code]")))
    assert place(trace["fault"]) == "shop/tax.py:2"
    assert not trace["chain"][0]["frames"][0]["moved"]


def test_moved_source_is_reported(faultline):
    faultline.write({"tax.py": "import os\n\ndef rate(code):\n    return RATES[code]\n"})
    text = traceback(("/srv/tax.py", 1, "main", "gone()"), ("/srv/tax.py", 2, "rate", "return RATES[code]"))
    frames = only_trace(faultline, text)["chain"][0]["frames"]
    assert [(frame["moved"], frame["moved_to"]) for frame in frames] == [(True, 4), (True, None)]
    assert "the source has moved, to line 4" in faultline.run("trace", stdin=text).stdout


def test_a_dependency_under_the_root_is_not_the_application(faultline):
    faultline.write({"node_modules/a/index.js": "", "index.js": ""})
    text = "".join(f"\n    at f ({faultline.folder}/{name}:1:1)" for name in ["node_modules/a/index.js", "index.js"])
    trace = only_trace(faultline, "Error: x" + text)
    assert (place(trace["fault"]), place(trace["boundary"])) == ("index.js:1", "node_modules/a/index.js:1")


JAVA = """java.lang.IllegalStateException: empty
\tat java.base/java.util.Optional.get(Optional.java:1)
\tat com.vendor.Pool.take(Pool.java:2)
\tat com.shop.Tax$Table.rate(Tax.java:3)
\tat com.shop.web.Api.post(Api.java:4)
"""


def test_classes_resolve_and_the_others_are_libraries(faultline):
    assert place(only_trace(faultline, JAVA)["fault"]) == "com/vendor/Pool.java:2"
    faultline.write({"src/main/java/com/shop/Tax.java": "", "src/main/java/com/shop/Optional.java": ""})
    assert place(only_trace(faultline, JAVA)["fault"]) == "src/main/java/com/shop/Tax.java:3"


def test_the_flag_and_the_settings_override(faultline):
    assert only_trace(faultline, JAVA, "--app", "com.shop.web")["fault"]["line"] == 4
    faultline.write({"faultline.ini": "[project]\nlibrary = com.vendor, com.shop\napp = com.shop.web\n"})
    assert only_trace(faultline, JAVA)["fault"]["line"] == 4
    assert only_trace(faultline, JAVA, "--app", "java.util")["fault"]["line"] == 1


def test_a_path_prefix_leaves_out_the_dependencies_under_it(faultline):
    text = traceback(*((f"/srv/app/{name}", 1, "f", "f()") for name in ["a/x.py", "b/y.py", ".venv/lib/z.py"]))
    assert only_trace(faultline, text, "--app", "/srv/app")["fault"]["file"] == "/srv/app/b/y.py"
    assert only_trace(faultline, text, "--app", "a/")["fault"]["file"] == "/srv/app/a/x.py"


def test_instances_group_with_their_times_and_requests(faultline):
    def entry(second, request, line, error):
        header = f"2026-03-14 09:15:0{second},000 ERROR request_id={request} failed\n"
        return header + traceback(("tax.py", line, "rate", "f()"), error=error)

    log = entry(1, "r-1", 2, "KeyError: 'ch'") + entry(2, "r-2", 9, "ValueError: bad")
    log += entry(3, "r-3", 5, "KeyError: 'de'") + entry(4, "r-4", 2, "KeyError: no such user")
    faultline.write({"api.log.gz": gzip.compress(log.encode())})
    first, second = faultline.json("trace", "api.log.gz", env={"TZ": "Europe/Berlin"})["traces"]
    assert (first["count"], second["count"]) == (3, 1)
    assert (first["first_time"], first["last_time"]) == ("2026-03-14T08:15:01.000Z", "2026-03-14T08:15:04.000Z")
    assert first["requests"] == ["r-1", "r-3", "r-4"]
    assert [(each["line"], each["fault_line"], each["message"]) for each in first["instances"]] == [
        (2, 2, "'ch'"),
        (12, 5, "'de'"),
        (17, 2, "no such user"),
    ]


def test_locals_of_a_test_run_reach_the_trace(faultline):
    faultline.write({"a.py": "def half(n):\n    by = 0\n    return n / by\n"})
    faultline.write({"test_a.py": "import a\n\ndef test_half():\n    a.half(8)\n"})
    answer = faultline.run("--", sys.executable, "-m", "pytest", "-q").stdout
    assert "n = 8\n" in answer and "by = 0\n" in answer


def test_no_trace_is_status_1_with_a_document(faultline):
    assert json.loads(faultline.run("trace", "--json", stdin="ValueError is not caught\n", status=1).stdout) == {
        "traces": []
    }
    assert faultline.run("trace", status=1).stdout == "No stack trace found.\n"


def test_bad_input_is_refused(faultline):
    faultline.write({"core": b"\x7fELF" + bytes(range(32)) * 40, "logs/a.log": ""})
    assert "core is binary data" in faultline.error("trace", "core")
    assert "logs is a folder" in faultline.error("trace", "logs")
    assert "nowhere.txt" in faultline.error("trace", "nowhere.txt")
