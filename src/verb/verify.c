/* `faultline verify`: does this change make the failure go, and its absence bring it back? */
#include "faultline/verify.h"

#include "faultline/verb.h"

enum { TRIAL_LIMIT = 1000 };

static fl_error *check_usage(const fl_call *call, const fl_strings *edited, const fl_strings *were)
{
	if (!call->command.count)
		return fl_error_new(FL_EUSAGE, "the test command is missing; give it after '--'");
	if (fl_call_has(call, "patch") + fl_call_has(call, "revert") + (edited->count > 0) > 1)
		return fl_error_new(FL_EUSAGE, "give only one of --patch, --revert and --edited");
	if (fl_call_has(call, "hunk") && !fl_call_has(call, "revert"))
		return fl_error_new(FL_EUSAGE, "--hunk goes with --revert");
	if (edited->count != were->count)
		return fl_error_new(FL_EUSAGE, "each --edited needs its --was");
	return NULL;
}

static fl_error *run(fl_call *call)
{
	FL_SCOPED(fl_strings) hunks = {0};
	FL_SCOPED(fl_strings) edited = {0};
	FL_SCOPED(fl_strings) were = {0};
	FL_SCOPED(fl_strings) tests = {0};
	fl_call_values(call, "hunk", &hunks);
	fl_call_values(call, "edited", &edited);
	fl_call_values(call, "was", &were);
	fl_call_values(call, "test", &tests);
	FL_TRY(check_usage(call, &edited, &were));
	struct fl_verify_options options = {
		.patch = fl_call_value(call, "patch"),
		.revert = fl_call_value(call, "revert"),
		.hunks = fl_strings_argv(&hunks),
		.edited = fl_strings_argv(&edited),
		.were = fl_strings_argv(&were),
		.command = fl_strings_argv(&call->command),
		.tests = fl_strings_argv(&tests),
		.trials = 1,
	};
	FL_TRY(fl_call_count(call, "trials", 1, TRIAL_LIMIT, &options.trials));
	FL_TRY(fl_call_seconds(call, "timeout", &options.time_limit));

	fl_verification *verification = NULL;
	fl_error *error = fl_verify(&verification, call->task, call->project, &options);
	if (verification) {
		call->status = verification->status != FL_CAUSALLY_SUPPORTED;
		fl_call_continue_case(call, 0);
		fl_case_put(call->c, call->task, FL_VERIFICATION, verification);
	}
	return error;
}

static const struct fl_option options[] = {
	{"patch", "FILE", "the change is this unified diff, applied already or not", 0, FL_OPTION_PATH},
	{"revert", "REV", "the change is undoing this commit", 0, 0},
	{"hunk", "FILE:LINE", "undo only this hunk of the commit (repeats)", 0, FL_OPTION_PATH},
	{"edited", "FILE", "the change is an edit of this file (repeats)", 0, FL_OPTION_PATH},
	{"was", "COPY", "what the edited file held before", 0, FL_OPTION_PATH},
	{"test", "ID", "the failure is this test only (repeats; default: all that fail)", 0, 0},
	{"trials", "N", "run each step N times, for a test that may be flaky", 0, 0},
	{"timeout", "TIME", "a test that takes longer has failed", 0, 0},
	{0},
};

const struct fl_verb fl_verify_verb = {
	.name = "verify",
	.summary = "prove a cause: the failure goes with a change and returns without it",
	.usage = "[OPTION...] -- CMD...   (the change is your uncommitted work)\n"
			 "--patch FILE -- CMD...\n"
			 "--revert REV [--hunk FILE:LINE]... -- CMD...",
	.examples = "faultline verify -- pytest\n"
				"faultline verify --patch fix.diff -- npm test\n"
				"faultline verify --revert 4be91c0 --hunk shop/region.py:18 -- pytest",
	.options = options,
	.takes_command = true,
	.shows = FL_VERIFICATION,
	.run = run,
};
