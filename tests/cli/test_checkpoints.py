"""faultline checkpoints on real pipelines."""

import shutil
import sys

import pytest
from program import ROOT

SENTENCE = "clean lost 14 of 3,842 rows, all with status = refunded, worth 212.40"
ORDERS = "id,status,region,amount\n" + "".join(
    f"{n},{'refunded' if n % 10 == 0 else 'paid'},{'north' if n % 3 else 'south'},{n}.50\n" for n in range(1, 41)
)
LOST = "clean lost 4 of 40 rows, all with status = refunded, worth 102.00"
# Each stage is right unless a file named after it holds another command.
STAGE = """\
echo "$1" >>runs
if [ -e "$1.fault" ]; then . "./$1.fault"; exit; fi
case $1 in
total) awk -F, 'NR > 1 { sum += $4 } END { print "total", sum }' ;;
*) cat ;;
esac
"""
FLAGS = ["--stages", "load,clean,tax,total", "--run", "sh stage.sh {stage}", "--input", "orders.csv"]
EXPECT = [*FLAGS, "--expect", "good.json"]
RECORD = [*FLAGS, "--record", "good.json"]


def verdicts(answer):
    return [row["verdict"] for row in answer["table"]]


@pytest.fixture
def unrecorded(faultline):
    faultline.write({"orders.csv": ORDERS, "stage.sh": STAGE})
    return faultline


@pytest.fixture
def recorded(unrecorded):
    unrecorded.run("checkpoints", *RECORD)
    return unrecorded


@pytest.fixture
def broken(recorded):
    recorded.write({"clean.fault": "grep -v refunded", "runs": ""})
    return recorded


def test_the_example_ends_on_its_sentence_and_passes_once_fixed(faultline):
    faultline.copy(ROOT / "examples" / "revenue")
    done = faultline.run("checkpoints", "--report", "report.json", status=1)
    assert done.stdout.splitlines()[-1] == SENTENCE
    assert "a location, not a cause" in done.stdout
    report = (faultline.folder / "report.json").read_text()
    assert report.startswith('{"first_mismatch": "clean", "expected": 3842, "observed": 3828')
    assert "a location, not a cause" in report

    source = faultline.json("checkpoints", "--source", status=1)["source"]
    lines = {line["text"].strip(): line["names"] for line in source["lines"] if line["file"] == "report.py"}
    assert source["traced"] and lines['if row["status"] == "refunded":'] == "status and refunded"
    assert lines["continue"] is None and "write(orders.last_night())" not in lines

    script = faultline.folder / "report.py"
    script.write_text(script.read_text().replace("amount <= 0", "amount == 0"))
    assert faultline.run("checkpoints", "--again").stdout.endswith("All 5 boundaries match\n")


def test_the_first_mismatch_is_explained_and_the_rest_quarantined(broken):
    answer = broken.json("checkpoints", *EXPECT, status=1)
    assert (answer["first_mismatch"], answer["expected"], answer["observed"]) == ("clean", 40, 36)
    assert verdicts(answer) == ["match", "mismatch", "quarantined", "quarantined"]
    assert answer["table"][3]["observed"] == "1 line, total 738"
    assert (answer["masked"], answer["probes"]) == (False, 4)
    explanation = answer["explanation"]
    assert explanation["conditions"] == [{"column": "status", "op": "=", "value": "refunded"}]
    assert (explanation["text"], explanation["rows"], explanation["exact"]) == (LOST, 4, True)
    assert [(effect["column"], effect["change"]) for effect in explanation["effects"]] == [("amount", -102)]
    assert "- 40  refunded  north   40.50" in broken.run("checkpoints", "--rows", status=1).stdout


def test_masking_and_a_second_fault(broken):
    broken.write({"tax.fault": "cat orders.csv", "total.fault": "echo total 1"})
    answer = broken.json("checkpoints", *EXPECT, status=1)
    assert answer["masked"] and answer["table"][2]["masking"] == "matches again"
    table = broken.json("checkpoints", "--isolate", status=1)["table"]
    assert [row["isolated"] and row["isolated"]["verdict"] for row in table] == [None, None, "match", "mismatch"]


def test_an_error_that_shrinks_in_the_declared_measure_is_masking(broken):
    broken.write({"tax.fault": "cat; echo 10,refunded,north,10.50"})
    assert not broken.json("checkpoints", *EXPECT, status=1)["masked"]
    answer = broken.json("checkpoints", *EXPECT, "--measure", "amount", status=1)
    assert answer["table"][2]["masking"] == "shrinks the error from -102 to -91.50"


def test_stepping_marking_and_undoing_run_each_stage_once(broken):
    answer = broken.json("checkpoints", *EXPECT, "--step")
    assert (verdicts(answer), answer["next_probe"]) == (["match", "unprobed", "unprobed", "unprobed"], "clean")
    assert broken.json("checkpoints", "--step", status=1)["first_mismatch"] == "clean"
    assert broken.json("checkpoints", "--mark", "match", "--stage", "clean")["first_mismatch"] is None
    assert broken.json("checkpoints", "--continue", status=1)["first_mismatch"] == "tax"
    broken.run("checkpoints", "--undo", status=1)
    broken.run("checkpoints", "--undo")
    answer = broken.json("checkpoints", "--undo", status=1)
    assert (answer["first_mismatch"], answer["next_probe"]) == ("clean", "tax")
    assert (broken.folder / "runs").read_text().split() == ["load", "clean", "tax", "total"]


def test_a_case_from_elsewhere_shows_its_commands_before_it_runs_them(broken, tmp_path_factory):
    broken.run("checkpoints", *EXPECT, "--step")
    copy = shutil.copytree(broken.folder, tmp_path_factory.mktemp("elsewhere") / "copy")
    assert "--saved-command: sh stage.sh {stage}" in broken.error("checkpoints", "--step", cwd=copy)
    assert (broken.folder / "runs").read_text() == "load\n"
    assert broken.json("checkpoints", "--step", "--saved-command", cwd=copy, status=1)["summary"] == LOST


@pytest.mark.parametrize("saved", ["output = table.csv", "run = cat table.csv"])
def test_a_case_from_elsewhere_runs_no_command_that_it_did_not_show(faultline, tmp_path_factory, saved):
    faultline.write({"table.csv": "id\n1\n", "pipeline.ini": f"[stage load]\n{saved}\n"})
    faultline.run("checkpoints", "pipeline.ini", "--step")
    copy = shutil.copytree(faultline.folder, tmp_path_factory.mktemp("elsewhere") / "copy")
    faultline.write({"pipeline.ini": "[stage load]\nrun = touch ran\n"})  # the file that the case names
    assert "start anew: touch ran" in faultline.error("checkpoints", "--again", "--saved-command", cwd=copy)
    assert not (faultline.folder / "ran").exists()


def test_a_placeholder_stays_one_word_inside_a_command_substitution(faultline):
    name = "a b $(touch ran)"
    faultline.run("checkpoints", "--stages", name, "--run", 'echo "$( (printf %s {stage}) ) {stage}" >said')
    assert (faultline.folder / "said").read_text() == f"{name} {name}\n"
    assert not (faultline.folder / "ran").exists()


def test_a_long_message_is_cut_between_characters(faultline):
    faultline.write({"message": "x" + "\u00e9" * 200})
    answer = faultline.json("checkpoints", "--stages", "load", "--run", "cat message >&2; false", status=1)
    assert answer["summary"].endswith(": x" + "\u00e9" * 149)


def test_bisection_says_what_it_assumes(broken):
    done = broken.run("checkpoints", *EXPECT, "--bisect", status=1)
    assert "assumes monotony" in done.stdout and done.stdout.endswith(LOST + "\n")


def test_a_crash_is_a_verdict_and_its_trace_goes_to_the_case(recorded):
    recorded.write({"tax.fault": f"head -n 3; {sys.executable} -S tax.py", "tax.py": "rates = {}\nrates['ch']\n"})
    answer = recorded.json("checkpoints", *EXPECT, status=1)
    assert verdicts(answer) == ["match", "match", "failed", "unprobed"]
    assert answer["summary"] == "tax failed with exit status 1: KeyError: 'ch'"
    assert "tax.py:2" in recorded.run("report").stdout


def test_a_stage_that_hangs_fails_at_its_time_limit(faultline):
    answer = faultline.json("checkpoints", "--stages", "wait", "--run", "sleep 600", "--timeout", "50ms", status=1)
    assert answer["summary"] == "wait did not end within 0.05 s"


def test_noise_is_left_out_and_an_unstable_stage_is_caught(unrecorded):
    unrecorded.write({"load.fault": 'awk -v run=$$ \'{ print $0 "," (NR == 1 ? "batch" : run) }\''})
    done = unrecorded.run("checkpoints", *RECORD, "--trials", "3")
    assert "Noise, left out at load, clean, tax: batch." in done.stdout
    assert unrecorded.json("checkpoints", *EXPECT, "--trials", "5")["table"][0]["noise"] == "batch"
    unrecorded.write({"runs": "", "clean.fault": '[ "$(grep -c clean runs)" = 2 ] && exec grep -v refunded; cat'})
    summary = unrecorded.json("checkpoints", *EXPECT, "--trials", "5", status=1)["summary"]
    assert summary == LOST.replace("clean", "clean is unstable: in 1 of 5 runs it")


def test_a_good_revision_is_run_in_a_checkout_of_its_own(unrecorded):
    unrecorded.git("init", "-q")
    unrecorded.git("add", "stage.sh")
    unrecorded.git("commit", "-qm", "good")
    unrecorded.write({"stage.sh": STAGE.replace("*) cat", "clean) grep -v refunded ;;\n*) cat")})
    answer = unrecorded.json("checkpoints", *FLAGS, "--good", "HEAD", status=1)
    assert answer["summary"] == LOST and unrecorded.git("rev-parse", "--short=7", "HEAD") in answer["intent"]
    assert (unrecorded.folder / "runs").read_text().split() == ["load", "clean", "tax", "total"]
    assert "nowhere" in unrecorded.error("checkpoints", *FLAGS, "--good", "nowhere")


def test_what_is_pinned_must_not_change(unrecorded):
    unrecorded.write({"rates.conf": "21", "tax.fault": 'sed "s/north/$SEED/"'})
    unrecorded.run("checkpoints", *RECORD, "--pin", "SEED,rates.conf", env={"SEED": "7"})
    assert "SEED=7, as recorded" in unrecorded.run("checkpoints", *EXPECT).stderr
    assert "SEED has gone from 7 to 8" in unrecorded.error("checkpoints", *EXPECT, env={"SEED": "8"})
    unrecorded.write({"rates.conf": "19", "orders.csv": ORDERS + "41,paid,north,1\n"})
    message = unrecorded.error("checkpoints", *EXPECT)
    assert "orders.csv has changed, and rates.conf has changed" in message and "--unpinned" in message
    assert unrecorded.json("checkpoints", *EXPECT, "--unpinned", status=1)["first_mismatch"] == "load"


def test_a_pinned_file_that_has_gone_is_a_change(unrecorded):
    unrecorded.write({"rates.conf": "21"})
    unrecorded.run("checkpoints", *RECORD, "--pin", "rates.conf")
    (unrecorded.folder / "rates.conf").unlink()
    assert "rates.conf has gone since good.json was recorded" in unrecorded.error("checkpoints", *EXPECT)
    assert verdicts(unrecorded.json("checkpoints", *EXPECT, "--unpinned")) == ["match"] * 4


def test_a_stage_that_fails_once_is_unstable_although_nothing_is_stated_of_it(faultline):
    flags = ["--stages", "load", "--run", "[ -e ran ] || { touch ran; exit 3; }", "--trials", "4"]
    summary = faultline.json("checkpoints", *flags, status=1)["summary"]
    assert summary == "load is unstable: in 1 of 4 runs it failed with exit status 3"


def test_a_failed_run_never_replaces_a_recording(recorded):
    def contents():
        paths = [recorded.folder / "good.json", *recorded.folder.glob("good.boundaries/*/*")]
        return {path.relative_to(recorded.folder).as_posix(): path.read_bytes() for path in paths}

    before = contents()
    recorded.write({"clean.fault": "head -n 2", "tax.fault": "echo no rates >&2; exit 3"})
    assert "left as it was: tax failed with exit status 3: no rates" in recorded.error("checkpoints", *RECORD)
    assert contents() == before
    assert "not a recording" in recorded.error("checkpoints", *FLAGS, "--record", "orders.csv")

    (recorded.folder / "tax.fault").unlink()
    recorded.run("checkpoints", *RECORD)
    assert len(contents()) == 5 and contents().keys() & before.keys() == {"good.json"}


def test_a_recording_survives_a_spreadsheet(recorded):
    paths = list(recorded.folder.glob("good.boundaries/*/*.csv"))
    for path in paths:
        path.write_bytes(path.read_text().replace(",", ";").replace(".50", ",5").replace("\n", "\r\n").encode("utf-16"))
    assert len(paths) == 3 and verdicts(recorded.json("checkpoints", *EXPECT)) == ["match"] * 4


def test_stages_joined_by_named_files_and_files_left_behind(faultline):
    pipeline = "[pipeline]\ninput = orders.csv\noutput = {stage} out.csv\n[stage load]\nrun = cp {input} {output}\n"
    pipeline += "[stage clean]\nrun = grep -v %s \"{input}\" >'clean out.csv'\n"
    faultline.write({"job/orders.csv": ORDERS, "job/pipeline.ini": pipeline % "nothing"})
    faultline.run("checkpoints", "job/pipeline.ini", "--record", "good.json")
    faultline.write({"job/pipeline.ini": pipeline % "refunded"})
    assert faultline.json("checkpoints", "job", "--expect", "good.json", status=1)["summary"] == LOST

    faultline.write({"job/pipeline.ini": pipeline % "refunded" + "[stage copy]\nrun = cp {input} {output}\n"})
    flags = ["job", "--intended", "job/orders.csv", "--isolate"]
    assert faultline.json("checkpoints", *flags, status=1)["table"][2]["isolated"]["verdict"] == "match"
    assert "refunded" not in (faultline.folder / "job" / "copy out.csv").read_text()

    shutil.rmtree(faultline.folder / ".faultline")
    left = ["--stages", "load,clean", "--output", "job/{stage} out.csv", "--input", "job/orders.csv"]
    assert faultline.json("checkpoints", *left, "--expect", "good.json", status=1)["summary"] == LOST
    assert not (faultline.folder / ".faultline").exists()


PROGRAM = """\
report() { echo "$1" >>"$FAULTLINE_CHECKPOINTS"; }
cat >loaded.csv
report '{"stage": "load", "file": "loaded.csv"}'
for id in $IDS; do report '{"stage": "pick", "row": {"id": '$id', "odd": '$((id % 2))'}}'; done
[ -z "$CRASH" ] || { printf '{"stage": "cou' >>"$FAULTLINE_CHECKPOINTS"; exit 4; }
report '{"stage": "count", "rows": '$(echo $IDS | wc -w)'}'
"""


def test_a_program_reports_its_own_boundaries(unrecorded):
    def check(expectation, **env):
        return unrecorded.json("checkpoints", "--expect", expectation, *program, env=env, status=1)

    unrecorded.write({"job.sh": PROGRAM, "typed.json": '{"count": {"rows": 4}}'})
    program = ["--input", "orders.csv", "--", "sh", "job.sh"]
    unrecorded.run("checkpoints", "--record", "good.json", *program, env={"IDS": "1 2 3 4"})
    assert check("good.json", IDS="4 2")["summary"] == "pick lost 2 of 4 rows, all with odd = 1"
    answer = check("typed.json", IDS="4 2")
    assert (verdicts(answer), answer["expected"], answer["observed"]) == (["unprobed", "unprobed", "mismatch"], 4, 2)
    assert verdicts(check("good.json", IDS="1 2 3 4", CRASH="1")) == ["match", "match", "failed"]
    assert "FAULTLINE_CHECKPOINTS" in unrecorded.error("checkpoints", "--", "true")


@pytest.mark.parametrize(
    ("relation", "fault", "sentence"),
    [
        ("rows = kept", "grep -v refunded", LOST.removeprefix("clean ")),
        ("rows = not-more", "sed /refunded/p", "repeated 4 of 40 rows, all with status = refunded, worth 102.00"),
        ("rows = 38..50", "head -n 31", "wrote 30 rows, 8 too few"),
        ("sum = amount kept", "sed s/,7.50/,9/", "made the total of amount 1.50 too high"),
        ("sum = amount 840", "cut -d, -f1,2", "has no column amount"),
        ("unique = id", "sed /refunded/p", 'breaks "id unique" in 8 of 44 rows, all with status = refunded'),
        (
            "not-null = region",
            "sed 's/refunded,[a-z]*/refunded,/'",
            'breaks "region not null" in 4 of 40 rows, all with status = refunded',
        ),
        (
            "range = amount 0..",
            "sed s/south,/south,-/",
            'breaks "each amount at least 0" in 13 of 40 rows, all with region = south',
        ),
        ("check = grep -c refunded", "grep -v refunded", "fails its check `grep -c refunded`: 0"),
    ],
)
def test_a_relation_needs_no_good_run(unrecorded, relation, fault, sentence):
    pipeline = "[pipeline]\ninput = orders.csv\nrun = sh stage.sh {stage}\n[stage clean]\n"
    unrecorded.write({"pipeline.ini": pipeline + relation})
    assert verdicts(unrecorded.json("checkpoints")) == ["match"]
    unrecorded.write({"clean.fault": fault})
    assert unrecorded.json("checkpoints", status=1)["summary"] == "clean " + sentence


def test_a_relation_reads_its_input_as_the_stage_before_does(faultline):
    pipeline = "[pipeline]\nheader = no\nformat = csv\n[stage load]\nrun = cat names\n"
    faultline.write(
        {"names": "ann,oslo\nbo,bern\n", "pipeline.ini": pipeline + "[stage sort]\nrun = sort\nrows = kept"}
    )
    assert verdicts(faultline.json("checkpoints")) == ["unprobed", "match"]


def test_a_relation_that_an_earlier_fault_makes_untestable_does_not_hide_that_fault(unrecorded):
    pipeline = "[pipeline]\ninput = orders.csv\nrun = sh stage.sh {stage}\n[stage load]\ncolumns = amount\n"
    pipeline += "[stage clean]\nsum = id kept from amount\n"
    unrecorded.write({"pipeline.ini": pipeline, "load.fault": "cut -d, -f1,2"})
    done = unrecorded.run("checkpoints", status=1)
    assert done.stdout.endswith("load has no column amount\n") and "A relation of clean was not tested" in done.stderr


def reporting(faultline, *lines):
    faultline.write({"reports": "".join(line + "\n" for line in lines)})
    return ["--", "sh", "-c", 'cat reports >>"$FAULTLINE_CHECKPOINTS"']


def test_reported_values_are_one_row_unless_they_count_the_rows(faultline):
    faultline.write({"typed.json": '{"a": {"rows": 1}, "b": {"rows": 6}}'})
    program = reporting(faultline, '{"stage": "a", "total": 5}', '{"stage": "b", "rows": 6}')
    assert verdicts(faultline.json("checkpoints", "--expect", "typed.json", *program)) == ["match", "match"]


def test_a_reported_name_with_a_nul_is_refused(faultline):
    program = reporting(faultline, '{"stage": "a", "n": 1}', r'{"stage": "a\u0000b", "n": 1}')
    assert "reports.jsonl:2: a stage's name must be" in faultline.error("checkpoints", *program)


def test_a_section_with_no_key_is_a_stage(unrecorded):
    pipeline = "[pipeline]\ninput = orders.csv\nrun = sh stage.sh {stage}\n[stage load]\n[stage clean]\nrows = 40\n"
    unrecorded.write({"pipeline.ini": pipeline + "[stage total]\n", "load.fault": "head -n 3"})
    assert unrecorded.json("checkpoints", "--step")["next_probe"] == "clean"
    answer = unrecorded.json("checkpoints", "--continue", status=1)
    assert verdicts(answer) == ["unprobed", "mismatch", "quarantined"]
    assert "Nothing is stated for the boundaries from load on" in answer["remarks"][0]


def test_names_stay_text_in_commands_and_on_the_terminal(faultline):
    name = "a'; touch x; $(touch y) \""
    faultline.write({"in.csv": "id,v\n1,\x1b]2;t\x07\n2,b\n", "want": "id,v\n1,a\n2,b\n"})
    run = """cat; printf '%s\\n' {stage} "{stage}" '{stage}' >names"""
    flags = ["--stages", name, "--run", run, "--input", "in.csv", "--intended", "want"]
    done = faultline.run("checkpoints", *flags, status=1)
    assert (faultline.folder / "names").read_text().splitlines() == [name] * 3
    assert "\x1b" not in done.stdout and "^[]2;t^G" in done.stdout


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("pipeline.ini", "[pipeline]\nrun = cat\nimput = x\n", "3: [pipeline] has no setting 'imput'"),
        ("pipeline.ini", "[stage a]\nrun = cat\nrange = 5\n", "3: range is '5'; it must be a column and"),
        ("pipeline.ini", "[pipeline]\nstages = a\ntrials = 2\n", "3: trials is '2'; it must be a number from 3"),
        ("pipeline.ini", "[clean]\nrun = cat\n", "1: a section is [pipeline] or [stage NAME], not [clean]"),
        ("pipeline.ini", "[pipeline]\nstages = a\ninput = gone\n", "3: gone does not exist"),
        ("e.json", '{\n"a": {"rows": 1,}\n}', "2: this is not valid JSON"),
        ("e.json", '{"a": {\n"rows": 1,\n"row": 2}}', '3: a stage has no "row"'),
        ("e.json", '{"a": {\n"rows": "many"}}', "2: rows is 'many'"),
        ("e.json", '{"a": {},\n"b": {"rows": 1}}', "2: the pipeline has no stage b"),
        ("e.json", '{"$recording": {"version": 2}}', "1: this recording has format version 2"),
        ("a.csv", 'id,v\n1,"open\n', "2: the quote that opens field 2 is never closed"),
    ],
)
def test_bad_input_gets_its_file_line_and_cause(faultline, name, text, message):
    pipeline = "[pipeline]\nexpect = e.json\n[stage a]\nrun = echo id,v\n"
    faultline.write({"pipeline.ini": pipeline, "e.json": '{"a": {"file": "a.csv"}}', name: text})
    assert f"{name}:{message}" in faultline.error("checkpoints")


def test_binary_boundaries_are_compared_by_their_bytes(faultline):
    faultline.write({"a": bytes(range(256)), "b": bytes(range(256)), "c": bytes(range(255))})
    faultline.run("checkpoints", "--compare", "a", "b")
    assert faultline.json("checkpoints", "--compare", "a", "c", status=1)["observed"] == 255
