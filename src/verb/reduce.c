/* faultline reduce: the smallest input that fails the same way. */
#include "faultline/reduce.h"

#include "probing.h"

#define TRIALS_LIMIT 10000
#define SAVE_SECONDS 2

struct watcher {
	fl_call *call;
	double saved_at; /* 0 until the failure is pinned */
};

/* The result itself is on disk after every gain, so the case need not be. */
static void show(void *user, const fl_reduction *reduction)
{
	struct watcher *watcher = user;
	bool due = watcher->saved_at == 0 || fl_clock() - watcher->saved_at > SAVE_SECONDS;
	fl_probing_publish(watcher->call, FL_REDUCTION, reduction, due);
	if (due)
		watcher->saved_at = fl_clock();
}

static fl_error *choose_output(fl_call *call, char **out)
{
	if ((*out = fl_strdup(fl_call_value(call, "output"))))
		return NULL;
	FL_AUTO_FREE char *folder = NULL;
	FL_TRY(fl_project_state_folder(call->project, "reduced", &folder));
	if (!fl_path_below(fl_project_root(call->project), folder))
		return fl_error_new(FL_EUSAGE, "%s cannot be written; say where the result goes with --output",
		                    fl_project_root(call->project));
	FL_AUTO_FREE char *path = fl_path_join(folder, fl_path_name(call->operands.items[0]));
	if (fl_path_is_link(path)) /* it came with the project, and may lead anywhere */
		fl_tree_remove(path);
	FL_AUTO_FREE char *here = fl_path_absolute(".");
	const char *below = fl_path_below(here, path);
	*out = fl_strdup(below ? below : path);
	return NULL;
}

static fl_error *read_options(fl_call *call, struct fl_reduce_options *options, fl_pattern **match)
{
	if (call->operands.count != 1 || !call->command.count)
		return fl_error_new(FL_EUSAGE, "reduce needs one file and the command that fails on it: "
		                               "faultline reduce input.json -- ./program {}");
	*options = (struct fl_reduce_options){.input = call->operands.items[0],
	                                      .command = fl_strings_argv(&call->command),
	                                      .interesting = fl_call_has(call, "interesting"),
	                                      .trials = 1,
	                                      .jobs = 1};
	if (options->interesting && fl_call_has(call, "match"))
		return fl_error_new(FL_EUSAGE, "--match and --interesting each say what the failure is; give only one");
	FL_TRY(fl_call_count(call, "trials", 1, TRIALS_LIMIT, &options->trials));
	FL_TRY(fl_call_count(call, "jobs", 1, FL_JOBS_LIMIT, &options->jobs));
	FL_TRY(fl_call_seconds(call, "timeout", &options->time_limit));
	if (fl_call_has(call, "match"))
		FL_TRY(fl_error_wrap(fl_pattern_new(match, fl_call_value(call, "match"), FL_PATTERN_LINES), "--match"));
	options->match = *match;
	return NULL;
}

static fl_error *run(fl_call *call)
{
	struct fl_reduce_options options;
	FL_AUTO(fl_pattern) *match = NULL;
	FL_AUTO(fl_launcher) *launcher = NULL;
	FL_AUTO_FREE char *output = NULL;
	FL_TRY(read_options(call, &options, &match));
	FL_TRY(choose_output(call, &output));
	FL_TRY(fl_probing_launcher(call, fl_call_value(call, "launcher"), fl_call_value(call, "shared"), &launcher));
	fl_call_continue_case(call, FL_KIND_BIT(FL_REDUCTION));

	FL_AUTO(fl_evidence) *earlier = fl_call_has(call, "restart") ? NULL : fl_case_get(call->c, FL_REDUCTION);
	FL_AUTO(fl_reduction) *reduction = FL_NEW(fl_reduction);
	struct watcher watcher = {.call = call};
	options.output = output;
	options.launcher = launcher;
	options.earlier = fl_evidence_data(earlier);
	options.changed = show;
	options.user = &watcher;
	fl_error *error = fl_reduce_file(call->task, &options, reduction);
	call->status = reduction->state == FL_REDUCTION_NO_FAILURE;
	if (!error || watcher.saved_at != 0)
		fl_probing_publish(call, FL_REDUCTION, reduction, true);
	return error;
}

static const struct fl_option options[] = {
	{.name = "output",
     .value = "FILE",
     .help = "where the result goes (default .faultline/reduced/)",
     .letter = 'o',
     .flags = FL_OPTION_PATH},
	{.name = "match", .value = "RE", .help = "the failure is any output that matches, whatever the exit status"},
	{.name = "interesting", .help = "CMD is a C-Reduce test: 0 means that the bug is present"},
	{.name = "trials", .value = "N", .help = "for a noisy test: a candidate fails if any of N runs does"},
	{.name = "timeout", .value = "TIME", .help = "limit each run (default: from the first); a hang can be the failure"},
	{.name = "restart", .help = "start from FILE, though an earlier run was stopped"},
	FL_PROBING_OPTIONS,
	{0},
};

const struct fl_verb fl_reduce_verb = {
	.name = "reduce",
	.summary = "shrink an input to the smallest that fails the same way",
	.usage = "FILE [OPTION...] -- CMD...",
	.examples = "faultline reduce orders.csv -- python3 import.py {}\n"
				"faultline reduce big.json -o small.json -j 8 -- jq .total\n"
				"faultline reduce crash.c --interesting -- ./test.sh",
	.options = options,
	.takes_operands = true,
	.takes_command = true,
	.shows = FL_REDUCTION,
	.run = run,
};
