"""The limits in faultline-trace(1), under a cap on memory."""

import gzip
import json
import os

import pytest

HEADING = "a.FooError: x\n"
FRAME = "\tat a.B.c(B.java:1)\n"


def frames(count, method="c"):
    return "".join(f"\tat a.B.{method}(B.java:{line})\n" for line in range(1, count + 1))


def refusal(faultline, start, part, times, **options):
    """The message for a compressed text with many copies of one part."""
    faultline.write({"a.gz": gzip.compress(start.encode()) + gzip.compress(part.encode()) * times})
    return faultline.capped("trace", "a.gz", **options).stderr


def only_trace(faultline, text):
    (trace,) = json.loads(faultline.capped("trace", "--json", stdin=text, status=0).stdout)["traces"]
    return trace


def test_lines_of_a_trace(faultline):
    assert "longer than 1,000,000 lines" in refusal(faultline, HEADING, FRAME * 10_000, 10_000, megabytes=512)


def test_bytes_of_a_trace(faultline):
    piece = "2026-03-14T09:15:00Z stderr P a.java:1" + "x" * (1 << 20) + "\n"
    assert "or 256 MB" in refusal(faultline, "", piece, 4096, megabytes=1024)


def test_bytes_of_a_line(faultline):
    assert "64 MB" in refusal(faultline, HEADING, "x" * (1 << 20), 4096, megabytes=512)


def test_endless_zeroes(faultline):
    assert "/dev/zero" in faultline.capped("trace", "/dev/zero").stderr


def test_distinct_traces(faultline):
    text = "".join(f"Error: x\n    at f{number} (/a.js:1:2)\n" for number in range(100_001))
    assert "more than 100,000 distinct traces" in faultline.capped("trace", stdin=text).stderr


def test_frames_of_all_traces(faultline):
    causes = f"Caused by: a.BarError\n{FRAME}\t... 1000 more\n" * 60
    text = "".join(HEADING + frames(1000, f"m{number}") + causes for number in range(40))
    assert "more than 2,000,000 frames" in faultline.capped("trace", stdin=text).stderr


def test_restored_frames(faultline):
    text = HEADING + frames(2000) + "Caused by: a.BarError\n\t... 2000 more\n"
    cause = only_trace(faultline, text)["chain"][1]
    assert ([frame["line"] for frame in cause["frames"]], cause["omitted"]) == (list(range(1, 1025)), 976)


def test_restored_exceptions(faultline):
    chain = only_trace(faultline, HEADING + FRAME + f"Caused by: a.BarError\n{FRAME}\t... 1 more\n" * 69)["chain"]
    assert [link["omitted"] for link in chain] == [0] * 32 + [1] * 6 + [0] * 32


def test_messages_and_lines_are_cut(faultline):
    def message(text):
        return only_trace(faultline, f"a.FooError: {text}\n{FRAME}")["chain"][0]["message"]

    assert message("x" * 1_000_000) == "x" * 8192
    assert message("first" + "\nmore" * 90) == "first" + "\nmore" * 60
    assert only_trace(faultline, f"a.rb:3:in `f': {'x' * 100_000} (KeyError)\n")["chain"][0]["type"] == "KeyError"


def test_variables_of_a_frame(faultline):
    text = "#0  f () at a.c:3\n" + "".join(f"        v{number} = 1\n" for number in range(201)) + "#1  0x0000 in g ()\n"
    text = "Program received signal SIGSEGV, Segmentation fault.\n" + text
    assert len(only_trace(faultline, text)["chain"][0]["frames"][0]["locals"]) == 200


def test_instances_of_a_group(faultline):
    trace = only_trace(faultline, (HEADING + FRAME) * 1500)
    assert (trace["count"], len(trace["instances"])) == (1500, 1000)


@pytest.mark.parametrize("lines, found", [(99, "a.FooError"), (100, None)])
def test_reach_of_a_message(faultline, lines, found):
    assert only_trace(faultline, HEADING + "more\n" * lines + frames(2))["chain"][0]["type"] == found


@pytest.mark.parametrize("lines, status", [(990, 0), (1010, 1)])
def test_reach_of_a_message_in_a_report(faultline, lines, status):
    text = "1) ATest::testA\nFailed asserting\n" + "more\n" * lines + "/a/ATest.php:4\n"
    assert ("ATest.php:4" in faultline.capped("trace", stdin=text, status=status).stdout) == (status == 0)


@pytest.mark.parametrize("depth, status", [(9, 0), (10, 1)])
def test_depth_of_wrappers(faultline, depth, status):
    pieces = [("P", "a.FooError: x"), ("F", ""), ("P", "\tat a.B.c("), ("F", "B.java:1)")]
    text = "".join("web | " * (depth - 1) + f"2026-03-14T09:15:00Z stderr {tag} {piece}\n" for tag, piece in pieces)
    assert ("a/B.java:1" in faultline.capped("trace", stdin=text, status=status).stdout) == (status == 0)


@pytest.mark.parametrize("depth, status", [(6, 0), (7, 1)])
def test_depth_of_quoted_texts(faultline, depth, status):
    text = HEADING + FRAME
    for _ in range(depth):
        text = json.dumps({"error": text + "\nend"})
    assert ("a/B.java:1" in faultline.capped("trace", stdin=text, status=status).stdout) == (status == 0)


def test_files_of_a_project(faultline):
    """Names are listed in order, so after 100,000 of them z.js is not seen."""
    faultline.write({"a.js": "", "b.js": "", "z.js": ""})
    for number in range(99_998):
        os.link(faultline.folder / ("a.js", "b.js")[number % 2], faultline.folder / f"m{number}")
    trace = only_trace(faultline, "Error: x\n    at f (/srv/a.js:1:2)\n    at g (/srv/z.js:1:2)\n")
    assert [frame["file"] for frame in trace["chain"][0]["frames"]] == ["a.js", "/srv/z.js"]


def test_any_number_of_file_names(faultline):
    """Past the paths that are remembered, the project's files are still found."""
    faultline.write({"shop/a.js": ""})
    text = "".join(
        "Error: x\n" + "".join(f"    at f (/{trace}/{frame}/b.js:1:2)\n" for frame in range(100))
        for trace in range(1010)
    )
    text += "TypeError: y\n    at g (/srv/shop/a.js:3:1)\n"
    assert "Fault: shop/a.js:3" in faultline.capped("trace", stdin=text, status=0).stdout


@pytest.mark.parametrize(
    "part", ["E   x\n\n", "KeyError: 1\n\nDuring handling of the above exception, another exception occurred:\n\n"]
)
def test_many_pieces_with_no_frame(faultline, part):
    assert faultline.capped("trace", stdin=part * 50_000, status=1).stdout == "No stack trace found.\n"
