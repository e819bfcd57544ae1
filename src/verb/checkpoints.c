/* faultline checkpoints: the first stage of a pipeline that goes wrong. */
#include "checkpoints.h"

#include "faultline/trace.h"

#define TRACE_LABEL "stage "

static const struct fl_option options[] = {
	{.name = "stages", .value = "A,B,...", .help = "the stages, in the order in which they run"},
	{.name = "run", .value = "CMD", .help = "a stage's shell command, with {stage}, {input} and {output}"},
	{.name = "input", .value = "FILE", .help = "what the first stage reads", .flags = FL_OPTION_PATH},
	{.name = "output",
     .value = "FILE",
     .help = "the file that {stage} writes, or left behind",
     .flags = FL_OPTION_PATH},
	{.name = "timeout", .value = "TIME", .help = "a stage that takes longer has failed"},
	{.name = "record", .value = "FILE", .help = "record this run as the good one", .flags = FL_OPTION_PATH},
	{.name = "expect", .value = "FILE", .help = "a recording, or typed values", .flags = FL_OPTION_PATH},
	{.name = "good", .value = "REV", .help = "expect what the pipeline does at a git revision"},
	{.name = "intended", .value = "FILE", .help = "the file that {stage} should equal", .flags = FL_OPTION_PATH},
	{.name = "compare", .help = "compare two files: the intended one, then the observed one"},
	{.name = "trials", .value = "N", .help = "good runs to find noise in; the most runs for a verdict"},
	{.name = "pin", .value = "NAME", .help = "a variable, NAME=VALUE or a file that must stay the same"},
	{.name = "unpinned", .help = "compare although something pinned has changed"},
	{.name = "key", .value = "COLUMNS", .help = "what identifies a row; by default it is inferred"},
	{.name = "ignore", .value = "COLUMNS", .help = "columns to leave out; * and ? match as in a shell"},
	{.name = "text", .value = "COLUMNS", .help = "columns in which 007 is not 7"},
	{.name = "measure", .value = "COLUMNS", .help = "the column whose total to follow through the stages"},
	{.name = "tolerance", .value = "RATIO", .help = "how far apart equal numbers may be, relative to their size"},
	{.name = "absolute-tolerance", .value = "AMOUNT", .help = "the same, as an amount"},
	{.name = "ordered", .help = "the order of rows matters"},
	{.name = "format", .value = "auto|csv|json|jsonl|text|bytes", .help = "how to read the boundaries"},
	{.name = "header", .value = "yes|no", .help = "whether CSV boundaries start with their columns' names"},
	{.name = "bisect", .help = "halve the stages in place of walking them"},
	{.name = "step", .help = "make one probe; without a pipeline, go on with the last"},
	{.name = "continue", .help = "make the remaining probes"},
	{.name = "mark", .value = "match|mismatch", .help = "give a verdict by hand"},
	{.name = "undo", .help = "take back the last probe or verdict"},
	{.name = "again", .help = "run the last pipeline again, after a fix"},
	{.name = "isolate", .help = "give later stages their known-good input"},
	{.name = "rows", .help = "show a stage's row difference"},
	{.name = "source", .help = "show a stage's source; a Python stage runs again for its lines"},
	{.name = "stage", .value = "NAME", .help = "the stage for --step, --mark, --rows and --source"},
	FL_SAVED_COMMAND_OPTION,
	{.name = "report", .value = "FILE", .help = "also write the JSON there", .flags = FL_OPTION_PATH},
	{0},
};

static bool has_any(const fl_call *call, const char *const *names)
{
	while (*names && !fl_call_has(call, *names))
		names++;
	return *names;
}

static bool asks_to_run(const fl_call *call)
{
	return has_any(call, FL_ARGV("step", "continue", "again", "isolate", "source"));
}

/* The stage that --stage names, else `otherwise`. */
static fl_error *choose_stage(size_t *out, const fl_call *call, const fl_stages *stages, size_t otherwise)
{
	const char *name = fl_call_value(call, "stage");
	*out = name ? fl_stages_find(stages, name) : otherwise;
	return name && *out == FL_NONE ? fl_error_new(FL_EUSAGE, "--stage: the pipeline has no stage %s", name) : NULL;
}

/* The stage that was just probed if nothing could judge it, else the next. */
static size_t stage_to_mark(const fl_stages *stages)
{
	size_t last = stages->steps.count ? stages->steps.items[stages->steps.count - 1].stage : FL_NONE;
	return last != FL_NONE && !fl_stage_own_verdict(&stages->all.items[last]) ? last : fl_stages_next(stages);
}

static fl_error *judge_by_hand(const fl_call *call, fl_stages *stages)
{
	if (fl_call_has(call, "undo") && !fl_stages_undo(stages))
		return fl_error_new(FL_EUSAGE, "there is no probe or verdict to take back");
	if (!fl_call_has(call, "mark"))
		return NULL;
	size_t stage;
	FL_TRY(choose_stage(&stage, call, stages, stage_to_mark(stages)));
	if (stage == FL_NONE)
		return fl_error_new(FL_EUSAGE, "every stage has been probed; say which one to mark with --stage");
	fl_stages_mark(stages, stage,
	               fl_str_equal(fl_call_value(call, "mark"), "match") ? FL_STAGE_MATCH : FL_STAGE_MISMATCH);
	return NULL;
}

static fl_error *probe(const fl_call *call, fl_driver *driver, const fl_stages *stages, bool is_new)
{
	size_t stage = FL_NONE;
	if (fl_call_has(call, "step")) {
		FL_TRY(choose_stage(&stage, call, stages, fl_stages_next(stages)));
		return stage == FL_NONE ? NULL : fl_driver_probe(driver, stage);
	}
	bool walks = fl_call_has(call, "continue") || (is_new && !fl_call_has(call, "mark"));
	/* A stage that fails before the one asked for may be a stage that was already judged: then there is no way on. */
	for (size_t last = FL_NONE; walks && (stage = fl_stages_next(stages)) != FL_NONE && stage != last; last = stage)
		FL_TRY(fl_driver_probe(driver, stage));
	return NULL;
}

static fl_error *find_source(const fl_call *call, fl_driver *driver, const fl_stages *stages)
{
	size_t stage = fl_stages_first(stages);
	if (!fl_call_has(call, "source"))
		return stage == FL_NONE || stage == stages->source.stage ? NULL : fl_driver_find_source(driver, stage, false);
	FL_TRY(choose_stage(&stage, call, stages, stage));
	if (stage == FL_NONE)
		return NULL;
	FL_TRY(fl_driver_find_source(driver, stage, true));
	if (stages->source.stage == FL_NONE)
		fl_task_note(call->task, "The command of %s names no source file; set `source` for that stage.",
		             stages->all.items[stage].name);
	return NULL;
}

static void show_progress(void *user, const fl_stages *stages)
{
	const fl_call *call = user;
	fl_case_preview(call->c, FL_STAGES, fl_stages_copy(stages));
}

static fl_error *search(fl_call *call, fl_stages *stages, bool is_new)
{
	/* Each preview copies the whole search, and only the workbench looks at them. */
	struct fl_pipeline_context context = {call->task, call->project, call->out ? NULL : show_progress, call};
	FL_AUTO(fl_driver) *driver = NULL;
	FL_TRY(fl_driver_new(&driver, stages, &context));
	if (fl_call_has(call, "record")) {
		FL_AUTO_FREE char *path = fl_path_absolute(fl_call_value(call, "record"));
		return fl_driver_record(driver, path);
	}
	if (is_new || asks_to_run(call))
		FL_TRY(fl_driver_prepare(driver));
	FL_TRY(judge_by_hand(call, stages));
	FL_TRY(probe(call, driver, stages, is_new));
	if (fl_call_has(call, "isolate"))
		FL_TRY(fl_driver_isolate(driver));
	return find_source(call, driver, stages);
}

static bool has_stage_traces(const fl_call *call)
{
	FL_AUTO(fl_evidence) *evidence = fl_case_get(call->c, FL_TRACES);
	const fl_traces *traces = fl_evidence_data(evidence);
	return traces && traces->all.count && traces->all.items[0].instances.count &&
	       fl_span_starts(fl_span_of(traces->all.items[0].instances.items[0].input), TRACE_LABEL);
}

/* Those of an earlier run go once its crash is fixed. */
static fl_error *put_traces(const fl_call *call, const fl_stages *stages)
{
	FL_AUTO(fl_trace_scanner) *scanner = fl_trace_scanner_new(call->task, call->project, NULL);
	FL_EACH (stage, stages->all) {
		FL_AUTO_FREE char *label = fl_format(TRACE_LABEL "%s", stage->name);
		if (stage->errors)
			FL_TRY(fl_trace_scan_text(scanner, &(struct fl_trace_origin){.input = label}, fl_span_of(stage->errors)));
	}
	FL_AUTO(fl_traces) *traces = fl_trace_scanner_finish(scanner);
	if (traces->all.count || has_stage_traces(call))
		fl_case_put(call->c, call->task, FL_TRACES, traces->all.count ? FL_TAKE(traces) : NULL);
	return NULL;
}

static fl_error *write_report(const fl_call *call, const fl_stages *stages)
{
	const char *path = fl_call_value(call, "report");
	if (!path)
		return NULL;
	json_auto_t *document = fl_stages_json(stages);
	FL_AUTO_FREE char *json = json_dumps(document, JSON_REAL_PRECISION(15) | JSON_ENSURE_ASCII);
	FL_AUTO_FREE char *line = fl_format("%s\n", json);
	return fl_file_write(path, fl_span_of(line));
}

static fl_error *print_details(fl_call *call, const fl_stages *stages)
{
	size_t stage;
	FL_TRY(choose_stage(&stage, call, stages, fl_stages_first(stages)));
	if (stage == FL_NONE || !call->out)
		return NULL;
	if (call->json) {
		json_t *document = fl_stages_json(stages);
		json_t *difference = stages->all.items[stage].finding.difference;
		json_object_set(document, "difference", difference ? difference : json_null());
		fl_call_print_json(call, document);
		return NULL;
	}
	FL_SCOPED(fl_buf) text = {0};
	if (fl_call_has(call, "rows"))
		fl_stages_add_details(stages, stage, &text);
	if (fl_call_has(call, "source") && stages->source.stage != FL_NONE)
		fl_stages_add_source(stages, &text);
	call->answered = text.size;
	fl_call_print(call, fl_buf_span(&text));
	return NULL;
}

static fl_error *open_search(fl_stages **out, fl_call *call, bool *is_new)
{
	bool goes_on =
		!fl_checkpoints_names_pipeline(call) && (asks_to_run(call) || has_any(call, FL_ARGV("mark", "undo", "rows")));
	if (goes_on)
		FL_TRY(fl_checkpoints_resume(out, call, asks_to_run(call)));
	goes_on = *out;
	if (!goes_on)
		FL_TRY(fl_checkpoints_start(out, call));
	*is_new = !goes_on || fl_call_has(call, "again");
	(*out)->bisect |= fl_call_has(call, "bisect");
	FL_AUTO_FREE char *commands = fl_stages_commands(*out);
	if (!goes_on && (*commands || has_any(call, FL_ARGV("step", "mark"))))
		fl_case_keep(call->c, call->task);
	return NULL;
}

static fl_error *run(fl_call *call)
{
	FL_AUTO(fl_stages) *stages = NULL;
	bool is_new;
	FL_TRY(open_search(&stages, call, &is_new));
	FL_AUTO(fl_evidence) *before = fl_case_get(call->c, FL_STAGES);
	FL_AUTO(fl_error) *error = search(call, stages, is_new);
	if (error && error->code != FL_ECANCELLED && !stages->steps.count) {
		/* Nothing was learnt, so what the case knew stays. */
		fl_case_preview(call->c, FL_STAGES, before ? fl_stages_copy(fl_evidence_data(before)) : NULL);
		return FL_TAKE(error);
	}
	if (!error)
		error = put_traces(call, stages);
	fl_case_put(call->c, call->task, FL_STAGES, fl_stages_copy(stages));
	FL_TRY(FL_TAKE(error));
	call->status = fl_stages_first(stages) != FL_NONE;
	FL_TRY(write_report(call, stages));
	return has_any(call, FL_ARGV("rows", "source")) ? print_details(call, stages) : NULL;
}

const struct fl_verb fl_checkpoints_verb = {
	.name = "checkpoints",
	.summary = "find the first stage of a pipeline that goes wrong, and the rows that explain it",
	.usage = "[PIPELINE.ini] [--record FILE | --expect FILE | --good REV]\n"
			 "--stages A,B,... --run 'CMD {stage}' --input FILE [--record FILE | --expect FILE | --good REV]\n"
			 "[--record FILE | --expect FILE | --good REV] -- PROGRAM...\n"
			 "--compare INTENDED OBSERVED\n"
			 "--step | --continue | --mark VERDICT | --undo | --again | --isolate | --rows | --source",
	.examples =
		"faultline checkpoints --stages load,clean,total --run 'python3 etl.py {stage}' --input in.csv --good HEAD~3\n"
		"faultline checkpoints pipeline.ini --record known-good.json --trials 3\n"
		"faultline checkpoints pipeline.ini --expect known-good.json --isolate\n"
		"faultline checkpoints --compare yesterday.csv today.csv",
	.options = options,
	.takes_operands = true,
	.takes_command = true,
	.shows = FL_STAGES,
	.run = run,
};
