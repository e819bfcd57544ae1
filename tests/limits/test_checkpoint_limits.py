"""The limits of faultline-checkpoints(1) and faultline-pipeline(5)."""

import gzip
import json

import pytest
from bombs import MB, bomb

REPORTING = ["--", "sh", "-c", 'cat reports >>"$FAULTLINE_CHECKPOINTS"']


def refusal(faultline, *args):
    return faultline.capped("checkpoints", *args).stderr


def compare(faultline, suffix, intended, observed, status=1):
    faultline.write({f"a.{suffix}": intended, f"b.{suffix}": observed})
    done = faultline.capped("checkpoints", "--json", "--compare", f"a.{suffix}", f"b.{suffix}", status=status)
    return done.stderr if status == 2 else json.loads(done.stdout)


def test_a_thousand_stages_are_compared(faultline):
    faultline.write({"out": "1\n"})
    flags = ["--stages", ",".join(map(str, range(1000))), "--output", "out", "--intended", "out", "--bisect"]
    table = json.loads(faultline.capped("checkpoints", "--json", *flags, status=0).stdout)["table"]
    assert (len(table), table[-1]["verdict"]) == (1000, "match")


def test_more_stages_are_refused_from_any_source(faultline):
    names = [f"s{number}" for number in range(1001)]
    faultline.write(
        {
            "many.ini": "".join(f"[stage {name}]\n" for name in names),
            "many.json": json.dumps({name: {} for name in names}),
            "reports": "".join(json.dumps({"stage": name, "rows": 1}) + "\n" for name in names),
        }
    )
    for args in (
        ["--stages", ",".join(names), "--run", "cat"],
        ["many.ini"],
        ["--expect", "many.json", "--output", "out"],
        REPORTING,
    ):
        assert "more than 1000 stages" in refusal(faultline, *args)


def test_names_and_trials(faultline):
    faultline.write({"long.ini": f"[stage {'x' * 44}]\n"})
    assert "name is over 49 bytes" in refusal(faultline, "long.ini")
    assert "1 to 200 bytes" in refusal(faultline, "--stages", "x" * 201, "--run", "cat")
    assert "from 3 to 100" in refusal(faultline, "--stages", "a", "--run", "cat", "--trials", "101")


def test_endless_settings_expectations_and_pins(faultline):
    stage = ["--stages", "a", "--run", "cat"]
    assert "1,048,576 bytes" in refusal(faultline, "/dev/zero")
    assert "16,777,216 bytes" in refusal(faultline, *stage, "--expect", "/dev/zero")
    assert "/dev/zero is not a regular file" in refusal(
        faultline, *stage, "--record", "good.json", "--pin", "/dev/zero"
    )
    assert "/dev/zero is not a regular file" in refusal(faultline, "--compare", "/dev/zero", "/dev/zero")


@pytest.mark.parametrize(
    ("suffix", "small", "wide"),
    [
        ("csv", "a,b\n", ",".join(f"c{number}" for number in range(10_001)) + "\n"),
        ("jsonl", "{}\n", "".join(f'{{"c{number}": 1}}\n' for number in range(10_001))),
        ("csv.gz", gzip.compress(b"a,b\n"), bomb("a,b\n" * 70_000 + "x", ",", 20, "x\n")),
    ],
    ids=["header", "members", "row"],
)
def test_columns(faultline, suffix, small, wide):
    assert "more than 10,000 columns" in compare(faultline, suffix, small, wide, status=2)


def test_a_line(faultline):
    long = bomb("a,b\n1,", "x", 1000)
    assert "limit of 64 MB" in compare(faultline, "csv.gz", gzip.compress(b"a,b\n"), long, status=2)


def test_a_quoted_field(faultline):
    long = gzip.compress(b'a,b\n1,"') + gzip.compress((b"x" * 1023 + b"\n") * 1024) * 1000
    summary = compare(faultline, "csv.gz", gzip.compress(b"a,b\n"), long)["summary"]
    assert "b.csv.gz:2: the quote that opens field 2 is not closed within 16 MB" in summary


def test_a_json_document(faultline, sparse):
    sparse("huge.json", "[\n" + '{"id": 1},\n' * 1000, 2048 * MB + 1)
    assert "2,147,483,648 bytes" in refusal(faultline, "--compare", "huge.json", "huge.json")


def test_json_nesting(faultline):
    deep = "[" * 100_000 + "]" * 100_000
    assert "nesting over 512 deep" in compare(faultline, "json", "[1]", deep)["summary"]


@pytest.mark.parametrize(
    ("around", "column"),
    [
        (lambda value: [0] * 63 + [value], "v[63]"),
        (lambda value: [0] * 64 + [value], "v"),
        (lambda value: dict.fromkeys(map(str, range(255)), 0) | {"last": value}, "v.last"),
        (lambda value: dict.fromkeys(map(str, range(256)), 0) | {"last": value}, "v"),
        (lambda value: json.loads("[" * 20 + str(value) + "]" * 20), "v" + "[0]" * 11),
        (lambda value: {"k" * 1000: {"inner": value}}, "v." + "k" * 1000),
    ],
    ids=["elements", "more-elements", "members", "more-members", "depth", "path"],
)
def test_large_parts_of_a_json_row_are_one_value(faultline, around, column):
    intended, observed = (json.dumps({"id": 1, "v": around(value)}) + "\n" for value in (1, 2))
    assert compare(faultline, "jsonl", intended, observed)["difference"]["changed_columns"] == [column]


def table_with(position, name, values, last):
    """Its first `position` columns are the same in every row."""
    rows = [[*(f"c{number}" for number in range(position)), name, "v"]]
    rows += [[*["x"] * position, value, str(amount)] for value, amount in zip(values, last)]
    return "".join(",".join(row) + "\n" for row in rows)


@pytest.mark.parametrize(("position", "key"), [(63, ["id"]), (64, [])])
def test_the_columns_that_can_be_a_key(faultline, position, key):
    intended, observed = (table_with(position, "id", "abc", last) for last in ([1, 1, 1], [1, 1, 2]))
    assert compare(faultline, "csv", intended, observed)["difference"]["key"] == key


@pytest.mark.parametrize(("position", "predicate"), [(255, "kind = b"), (256, None)])
def test_the_columns_that_can_explain(faultline, position, predicate):
    intended, observed = (table_with(position, "kind", kinds, [1] * 4) for kinds in ("aabb", "aa"))
    explanation = compare(faultline, "csv", intended, observed)["explanation"]
    assert (explanation and explanation["predicate"]) == predicate


def test_a_table_is_streamed(faultline):
    rows = gzip.compress(b"id,note\n") + gzip.compress((b"1," + b"x" * 1021 + b"\n") * 1024) * 100
    faultline.write({"a.csv.gz": rows})
    done = faultline.capped("checkpoints", "--compare", "a.csv.gz", "a.csv.gz", megabytes=64, status=0)
    assert "102,400 rows" in done.stdout


def test_the_lines_of_a_source(faultline):
    faultline.write({"long.sh": "true\n" * 3000 + "false\n"})
    done = faultline.capped("checkpoints", "--json", "--stages", "a", "--run", "sh long.sh", status=1)
    assert len(json.loads(done.stdout)["source"]["lines"]) == 2000
