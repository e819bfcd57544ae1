/* `faultline diagnose`: when the failure happens. */
#include "faultline/diagnose.h"
#include "explain.h"

#define DEFAULT_DEPTH 3
#define DEFAULT_TOP 20

static fl_error *read_feature_files(fl_call *call, fl_observations *observations)
{
	FL_SCOPED(fl_strings) paths = {0};
	if (call->command.count || fl_call_has(call, "passing") || fl_call_has(call, "failing"))
		return fl_error_new(FL_EUSAGE, "--features reads runs that are over; leave out the command and its inputs");
	fl_call_values(call, "features", &paths);
	FL_EACH (path, paths)
		FL_TRY(fl_observations_read(observations, call->task, *path, NULL));
	return NULL;
}

static fl_error *observe_command(fl_call *call, fl_observations *observations, fl_slice **slice)
{
	FL_SCOPED(fl_strings) command = {0};
	struct fl_observe_options options = {
		.passing = fl_call_value(call, "passing"),
		.failing = fl_call_value(call, "failing"),
		.build = fl_call_value(call, "build"),
	};
	if (!options.passing != !options.failing)
		return fl_error_new(FL_EUSAGE, "give both --passing and --failing: a diagnosis compares the two");
	if (options.build && !options.failing)
		return fl_error_new(
			FL_EUSAGE, "--build goes with --passing and --failing; a suite under make or ctest is rebuilt without it");
	FL_TRY(fl_call_seconds(call, "timeout", &options.time_limit));
	FL_TRY(fl_explain_command(call, &command));
	options.argv = fl_strings_argv(&command);
	return fl_observe(observations, slice, call->task, call->project, &options);
}

static fl_error *run_diagnose(fl_call *call)
{
	const char *matrix_path = fl_call_value(call, "matrix");
	FL_SCOPED(fl_buf) matrix = {0};
	struct fl_diagnose_options options = {
		.depth = DEFAULT_DEPTH, .top = DEFAULT_TOP, .project = call->project, .matrix = matrix_path ? &matrix : NULL};
	size_t memory = FL_DIAGNOSE_MEMORY;
	FL_TRY(fl_call_count(call, "depth", 1, FL_DEPTH_LIMIT, &options.depth));
	FL_TRY(fl_call_count(call, "top", 0, SIZE_MAX, &options.top));
	FL_TRY(fl_explain_memory(call, &memory));

	FL_AUTO(fl_observations) *observations = fl_observations_new(memory);
	FL_AUTO(fl_slice) *slice = NULL;
	FL_AUTO(fl_diagnosis) *diagnosis = NULL;
	FL_TRY(fl_call_has(call, "features") ? read_feature_files(call, observations)
	                                     : observe_command(call, observations, &slice));
	options.slice = slice;
	FL_TRY(fl_diagnose(&diagnosis, call->task, observations, &options));
	call->status = !diagnosis->rules.count;
	if (slice)
		fl_case_put(call->c, call->task, FL_SLICE, FL_TAKE(slice));
	fl_case_put(call->c, call->task, FL_DIAGNOSIS, FL_TAKE(diagnosis));
	if (matrix_path)
		FL_TRY(fl_file_write(matrix_path, fl_buf_span(&matrix)));
	fl_call_rank_again(call);
	return NULL;
}

const struct fl_verb fl_diagnose_verb = {
	.name = "diagnose",
	.summary = "say when the failure happens, in terms of the program's values",
	.usage = "-- TEST_COMMAND...\n"
			 "--passing FOLDER --failing FOLDER [--build LINE] -- COMMAND...\n"
			 "--features FILE",
	.examples = "faultline diagnose -- pytest\n"
				"faultline diagnose --passing good --failing bad -- python3 parse.py {}\n"
				"faultline diagnose --build make --passing good --failing bad -- ./parse",
	.options =
		(const struct fl_option[]){
			{.name = "passing", .value = "FOLDER", .help = "inputs that work", .flags = FL_OPTION_PATH},
			{.name = "failing", .value = "FOLDER", .help = "inputs that do not", .flags = FL_OPTION_PATH},
			{.name = "build", .value = "LINE", .help = "the shell line that builds a C or C++ command"},
			{.name = "features", .value = "FILE", .help = "read runs as JSON lines; repeats", .flags = FL_OPTION_PATH},
			{.name = "depth", .value = "N", .help = "at most this many conditions in a diagnosis (3)"},
			{.name = "top", .value = "N", .help = "how many features --json lists (20); 0 for all"},
			{.name = "matrix", .value = "FILE", .help = "write what the tree was trained on", .flags = FL_OPTION_PATH},
			{.name = "timeout", .value = "TIME", .help = "end a test or an input after this long"},
			{.name = "memory", .value = "MB", .help = "the bound on the observations (512)"},
			{0},
		},
	.takes_command = true,
	.shows = FL_DIAGNOSIS,
	.run = run_diagnose,
};
