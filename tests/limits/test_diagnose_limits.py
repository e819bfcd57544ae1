"""The limits of faultline-diagnose(1) and faultline-slice(1)."""

import json
import sys


def lines_of(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def run(number, verdict, **more):
    return {"kind": "run", "id": str(number), "verdict": verdict, **more}


def slice_of(faultline, script):
    faultline.write({"script.py": script})
    done = faultline.capped("slice", "--json", "--input", "/dev/null", "--", sys.executable, "script.py", status=0)
    return json.loads(done.stdout)


def test_a_line_of_features_and_the_depth(faultline):
    assert "limit of 64 MB" in faultline.capped("diagnose", "--features", "/dev/zero").stderr
    assert "1 to 8" in faultline.capped("diagnose", "--depth", "9", "--features", "/dev/null").stderr


def test_many_runs_after_many_places_stay_within_the_bound(faultline):
    """Without the bound, the runs of these places would take 100 MB."""
    places = range(1, 20_001)
    records = [{"kind": "line", "id": line, "file": "a.rb", "line": line} for line in places]
    records += [run(number, "passed") for number in range(40_000)]
    records += [run(-1, "failed", saw={"true": [*places]}), run(-2, "failed", saw={"true": [1]})]
    options = {"stdin": lines_of(records), "megabytes": 64, "status": 0}
    answer = json.loads(faultline.capped("diagnose", "--json", "--memory", "16", "--features", "-", **options).stdout)
    assert answer["partial"] and answer["diagnoses"][0]["text"].startswith("fails when a.rb:1 runs (2 of 2 failing")


def test_runs_that_alone_are_past_the_bound(faultline):
    runs = lines_of(run(number, "passed") for number in range(20_000))
    message = faultline.capped("diagnose", "--memory", "1", "--features", "-", stdin=runs).stderr
    assert "need more than 1 MB; raise --memory" in message


def test_values_are_sampled_after_the_first_200(faultline):
    script = "for n in range(int(input())):\n    square = n * n\n"
    faultline.write({"loop.py": script, "good/1": "2", "bad/1": "1000"})
    flags = ["--passing", "good", "--failing", "bad", "--", sys.executable, "loop.py"]
    assert "ran over 200 times in one run" in faultline.capped("diagnose", *flags, status=0).stdout


def test_the_steps_of_a_slice(faultline):
    answer = slice_of(faultline, "n = 0\nfor _ in range(5000):\n    n = n + 1\nassert n == 0\n")
    assert len(answer["steps"]) == 4000 and any(step["cut"] for step in answer["steps"])
    assert [place["line"] for place in answer["lines"]] == [1, 2, 3, 4]


def test_the_inputs_and_the_value_of_a_step(faultline):
    names = [f"v{number}" for number in range(60)]
    script = "".join(f"{name} = 'ab'\n" for name in names) + f"text = {' + '.join(names)}\nassert not text\n"
    answer = slice_of(faultline, script)
    step = next(step for step in answer["steps"] if step["name"] == "text")
    assert (len(step["inputs"]), step["cut"], len(answer["lines"])) == (50, True, 62)
    assert step["value"].startswith("'abab") and len(step["value"]) <= 80
