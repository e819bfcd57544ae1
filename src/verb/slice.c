/* `faultline slice`: which lines made the wrong value. */
#include "faultline/slice.h"
#include "explain.h"
#include "faultline/collect.h"

static fl_error *parse_place(const fl_call *call, const char *place, struct fl_slice_options *options)
{
	fl_span file;
	if (!fl_span_to_place(fl_span_of(place), &file, &options->line))
		return fl_error_new(FL_EUSAGE, "--at takes FILE:LINE, such as cart.py:12, not '%s'", place);
	FL_AUTO_FREE char *given = fl_span_dup(file);
	FL_AUTO_FREE char *absolute = fl_path_absolute(given);
	options->file = fl_project_resolve(call->project, fl_path_is_file(absolute) ? absolute : given);
	if (!options->file)
		return fl_error_new(FL_EUSAGE, "--at: %s is not a file of the project in %s; check the path, or give --root",
		                    given, fl_project_root(call->project));
	return NULL;
}

static fl_error *parse_hit(const char *hit, int64_t *occurrence)
{
	if (!hit || fl_str_equal(hit, "last"))
		*occurrence = FL_SLICE_LAST;
	else if (fl_str_equal(hit, "all"))
		*occurrence = FL_SLICE_EVERY;
	else if (!fl_span_to_i64(fl_span_of(hit), occurrence) || *occurrence < 1)
		return fl_error_new(FL_EUSAGE, "--hit takes a count from 1, last or all, not '%s'", hit);
	return NULL;
}

static fl_error *parse_options(const fl_call *call, struct fl_slice_options *options)
{
	const char *place = fl_call_value(call, "at"), *hit = fl_call_value(call, "hit");
	options->test = fl_call_value(call, "test");
	options->variable = fl_call_value(call, "var");
	options->input_path = fl_call_value(call, "input");
	if (!place && (options->variable || hit))
		return fl_error_new(FL_EUSAGE, "--%s needs a line; add --at FILE:LINE", hit ? "hit" : "var");
	if (place)
		FL_TRY(parse_place(call, place, options));
	FL_TRY(parse_hit(hit, &options->occurrence));
	FL_TRY(fl_call_seconds(call, "timeout", &options->time_limit));
	return fl_explain_memory(call, &options->memory);
}

/* Finds the first failing test by a quick run, so that only it is run slowly. A script has no tests, and gives none. */
static fl_error *choose_test(fl_call *call, fl_collection *collection, struct fl_slice_options *options)
{
	struct fl_collect_options quick = {.argv = options->argv, .time_limit = options->time_limit};
	FL_AUTO(fl_error) *error = fl_collect(collection, call->task, call->project, &quick);
	if (error)
		return error->code == FL_EINPUT ? NULL : FL_TAKE(error);
	FL_EACH (test, collection->spectrum->tests) {
		if (test->verdict == FL_TEST_FAILED && !options->test)
			options->test = test->id;
	}
	return NULL;
}

/* Why the slow run is not worth making after a quick one that found no failing test, or NULL. */
static const char *quick_run_problem(const fl_collection *collection)
{
	if (collection->outcome.timed_out)
		return "The command ran out of time before any test failed.";
	bool has_tests = collection->spectrum && collection->spectrum->tests.count;
	return has_tests ? "No test failed, so there is no failure to slice." : NULL;
}

static fl_error *require_python(fl_project *project)
{
	FL_EACH (file, *fl_project_files(project)) {
		if (fl_span_ends(fl_span_of(*file), ".py"))
			return NULL;
	}
	return fl_error_new(FL_EUSAGE, "slices need Python, and %s has no .py file; try faultline diagnose, or give --root",
	                    fl_project_root(project));
}

static fl_error *run_slice(fl_call *call)
{
	struct fl_slice_options options = {.memory = FL_SLICE_MEMORY};
	FL_SCOPED(fl_strings) command = {0};
	FL_SCOPED(fl_collection) collection = {0};
	FL_AUTO(fl_slice) *slice = NULL;
	FL_TRY(parse_options(call, &options));
	FL_TRY(require_python(call->project));
	FL_TRY(fl_explain_command(call, &command));
	options.argv = fl_strings_argv(&command);
	if (!options.test && !options.file && !options.input_path)
		FL_TRY(choose_test(call, &collection, &options));
	const char *problem = options.test ? NULL : quick_run_problem(&collection);
	if (problem) {
		slice = FL_NEW(fl_slice);
		slice->problem = problem;
	} else {
		FL_TRY(fl_slice_run(&slice, call->task, call->project, &options));
	}
	if (slice->problem) {
		call->status = 1;
		if (!call->out)
			fl_task_note(call->task, "%s", slice->problem);
		fl_call_answer(call, slice);
		return NULL;
	}
	fl_case_put(call->c, call->task, FL_SLICE, FL_TAKE(slice));
	fl_call_rank_again(call);
	return NULL;
}

const struct fl_verb fl_slice_verb = {
	.name = "slice",
	.summary = "show the lines of a Python program that made a wrong value",
	.usage = "[--test ID] -- COMMAND...\n"
			 "--at FILE:LINE [--var NAME] [--hit N] -- COMMAND...",
	.examples = "faultline slice -- pytest\n"
				"faultline slice --test 'test_middle.py::test_middle[2-1-3]' -- pytest\n"
				"faultline slice --at clean.py:31 --var total --input rows.csv -- python3 clean.py",
	.options =
		(const struct fl_option[]){
			{.name = "test", .value = "ID", .help = "run only this test; by default the first that fails"},
			{.name = "at", .value = "FILE:LINE", .help = "start at this statement", .flags = FL_OPTION_PATH},
			{.name = "var", .value = "NAME", .help = "follow only this variable there"},
			{.name = "hit", .value = "N", .help = "its Nth execution, or all; by default the last"},
			{.name = "input", .value = "FILE", .help = "the command's standard input", .flags = FL_OPTION_PATH},
			{.name = "timeout", .value = "TIME", .help = "end the command after this long"},
			{.name = "memory", .value = "MB", .help = "the bound on the dependence graph (512)"},
			{0},
		},
	.takes_command = true,
	.shows = FL_SLICE,
	.run = run_slice,
};
